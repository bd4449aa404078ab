package io.adverb.run.cm;

import io.adverb.ConnectionEvent;
import io.adverb.PortSpace;
import io.adverb.abi.Nldev;
import io.adverb.linux.InetSockets;
import io.adverb.run.device.NetlinkAttributes;
import io.adverb.spi.ConnectionIdDriver;
import io.adverb.spi.ConnectionListener;
import io.adverb.spi.ConnectionNotice;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A program's connection ID. The adapter's callbacks are put off until it has finished what it was doing. */
final class ProgramCmId implements ConnectionListener {
    /** A multicast group that the ID has joined. */
    static final class Group {
        final int handle;
        final long uid;
        final InetAddress address;
        int eventsReported;

        Group(int handle, long uid, InetAddress address) {
            this.handle = handle;
            this.uid = uid;
            this.address = address;
        }
    }

    // Of enum rdma_cm_state in Linux's cma_priv.h.
    private static final int STATE_ADDR_RESOLVED = 2;
    private static final int STATE_ROUTE_RESOLVED = 4;
    private static final int STATE_CONNECT = 5;
    private static final int STATE_ADDR_BOUND = 7;
    private static final int STATE_LISTEN = 8;

    private static final int SOCKADDR_STORAGE_BYTES = 128;

    final int handle;
    final int portSpace;
    final List<Group> groups = new ArrayList<>();

    /** Joins are answered in order. */
    final Deque<Group> joining = new ArrayDeque<>();

    /** What the program calls this ID. A requested ID has none until it is accepted. */
    long uid;

    int eventsReported;

    /** The process that made it, or its listener. */
    final int processId;

    boolean isListening;

    /** Whether a request has been sent or received. */
    boolean isConnecting;

    /** Null until the ID has a place, and again once it is closed. */
    @Nullable
    Channel channel;

    private final PortSpace kind;
    private final CmAgent agent;
    private @Nullable ConnectionIdDriver driver;

    ProgramCmId(CmAgent agent, int portSpace, PortSpace kind, int processId) {
        this.kind = kind;
        this.processId = processId;
        this.agent = agent;
        this.portSpace = portSpace;
        handle = agent.newHandle();
    }

    ConnectionIdDriver driver() {
        return Objects.requireNonNull(driver);
    }

    boolean isDatagram() {
        return kind == PortSpace.DATAGRAM;
    }

    /** Describes it for {@code rdma resource}, as {@code fill_res_cm_id_entry} in Linux's {@code nldev.c} does. */
    NetlinkAttributes describe() {
        InetSocketAddress local = driver().localAddress();
        InetSocketAddress remote = driver().remoteAddress();
        int unconnected = remote == null
                ? STATE_ADDR_BOUND
                : driver().route() == null ? STATE_ADDR_RESOLVED : STATE_ROUTE_RESOLVED;
        NetlinkAttributes entry = new NetlinkAttributes()
                .u32(Nldev.RDMA_NLDEV_ATTR_RES_CM_IDN, handle)
                .u32(Nldev.RDMA_NLDEV_ATTR_RES_PID, processId)
                .u32(Nldev.RDMA_NLDEV_ATTR_RES_PS, portSpace)
                .u8(
                        Nldev.RDMA_NLDEV_ATTR_RES_STATE,
                        isListening ? STATE_LISTEN : isConnecting ? STATE_CONNECT : unconnected);
        if (local != null) {
            entry.add(
                    Nldev.RDMA_NLDEV_ATTR_RES_SRC_ADDR,
                    Arrays.copyOf(InetSockets.encode(local), SOCKADDR_STORAGE_BYTES));
            if (!local.getAddress().isAnyLocalAddress()) {
                entry.u32(Nldev.RDMA_NLDEV_ATTR_PORT_INDEX, 1);
            }
        }
        if (remote != null) {
            entry.add(
                    Nldev.RDMA_NLDEV_ATTR_RES_DST_ADDR,
                    Arrays.copyOf(InetSockets.encode(remote), SOCKADDR_STORAGE_BYTES));
        }
        return entry;
    }

    void open(ConnectionIdDriver adapterId, Channel place) {
        driver = adapterId;
        channel = place;
        place.add(this);
    }

    @Override
    public void onEvent(ConnectionNotice notice) {
        agent.loop().execute(() -> {
            boolean isJoin = notice.type() == ConnectionEvent.Type.MULTICAST_JOINED
                    || notice.type() == ConnectionEvent.Type.MULTICAST_ERROR;
            Group group = isJoin ? joining.poll() : null;
            if (channel != null && (!isJoin || groups.contains(group))) {
                agent.onNotice(notice);
                channel.post(new Event(this, this, group, notice));
            }
        });
    }

    @Override
    public ConnectionListener onRequest(ConnectionIdDriver request, ConnectionNotice notice) {
        ProgramCmId requested = new ProgramCmId(agent, portSpace, kind, processId);
        requested.isConnecting = true;
        agent.loop().execute(() -> {
            if (channel == null) {
                request.close();
            } else {
                requested.open(request, channel);
                channel.post(new Event(this, requested, null, notice));
            }
        });
        return requested;
    }

    void close() {
        Channel place = channel;
        if (place != null) {
            channel = null;
            for (Event unread : place.remove(this)) {
                if (unread.isRequest()) {
                    unread.subject().close();
                }
            }
            groups.forEach(group -> agent.groupSources().forget(group.address));
            driver().close();
        }
    }
}
