package io.adverb.nic.uverbs;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.adverb.abi.CmCommand;
import io.adverb.abi.Codes;
import io.adverb.abi.Field;
import io.adverb.abi.Ucma;
import io.adverb.abi.Ucma.Accept;
import io.adverb.abi.Ucma.Bind;
import io.adverb.abi.Ucma.Connect;
import io.adverb.abi.Ucma.CreateIdResp;
import io.adverb.abi.Ucma.DestroyId;
import io.adverb.abi.Ucma.Disconnect;
import io.adverb.abi.Ucma.InitQpAttr;
import io.adverb.abi.Ucma.JoinMcast;
import io.adverb.abi.Ucma.Listen;
import io.adverb.abi.Ucma.MigrateId;
import io.adverb.abi.Ucma.Notify;
import io.adverb.abi.Ucma.Query;
import io.adverb.abi.Ucma.Reject;
import io.adverb.abi.Ucma.ResolveAddr;
import io.adverb.abi.Ucma.ResolveRoute;
import io.adverb.abi.Ucma.SetOption;
import io.adverb.linux.InetSockets;
import io.adverb.nic.kernel.CmChannel;
import io.adverb.nic.kernel.CmId;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.function.Consumer;

/** A connection ID, known by the kernel's number. */
final class UcmaId implements CmId {
    /** The kernel drops the events of an ID whose user value is 0. */
    static final long WANTS_EVENTS = 1;

    private final int id;
    private UcmaChannel channel;

    UcmaId(UcmaChannel channel, int id) {
        this.channel = channel;
        this.id = id;
    }

    @Override
    public long key() {
        return id;
    }

    @Override
    public void bind(InetSocketAddress local) {
        run(CmCommand.BIND, Bind.ID, request -> setAddress(request, Bind.ADDR, Bind.ADDR_SIZE, local));
    }

    @Override
    public void resolveAddress(InetSocketAddress destination) {
        run(CmCommand.RESOLVE_ADDR, ResolveAddr.ID, request -> {
            ResolveAddr.TIMEOUT_MS.set(request, RESOLVE_TIMEOUT_MILLIS);
            setAddress(request, ResolveAddr.DST_ADDR, ResolveAddr.DST_SIZE, destination);
        });
    }

    @Override
    public void resolveRoute() {
        run(CmCommand.RESOLVE_ROUTE, ResolveRoute.ID, ResolveRoute.TIMEOUT_MS, RESOLVE_TIMEOUT_MILLIS);
    }

    @Override
    public void listen(int backlog) {
        run(CmCommand.LISTEN, Listen.ID, Listen.BACKLOG, backlog);
    }

    @Override
    public void connect(MemorySegment parameters) {
        run(
                CmCommand.CONNECT,
                Connect.ID,
                request -> Connect.CONN_PARAM.slice(request).copyFrom(parameters));
    }

    @Override
    public void accept(MemorySegment parameters) {
        run(CmCommand.ACCEPT, Accept.ID, request -> {
            Accept.UID.set(request, WANTS_EVENTS);
            Accept.CONN_PARAM.slice(request).copyFrom(parameters);
        });
    }

    /** An accept without parameters answers a response. */
    @Override
    public void establish() {
        run(CmCommand.ACCEPT, Accept.ID, _ -> {});
    }

    @Override
    public void reject(byte[] privateData) {
        run(CmCommand.REJECT, Reject.ID, request -> {
            Reject.PRIVATE_DATA_LEN.set(request, privateData.length);
            Reject.PRIVATE_DATA.setBytes(request, privateData);
        });
    }

    @Override
    public void disconnect() {
        run(CmCommand.DISCONNECT, Disconnect.ID, _ -> {});
    }

    @Override
    public void notifyEstablished() {
        run(CmCommand.NOTIFY, Notify.ID, Notify.EVENT, Codes.IBV_EVENT_COMM_EST);
    }

    @Override
    public MemorySegment attributesFor(int state) {
        return run(CmCommand.INIT_QP_ATTR, InitQpAttr.ID, InitQpAttr.QP_STATE, state);
    }

    @Override
    public MemorySegment queryRoute() {
        return run(CmCommand.QUERY_ROUTE, Query.ID, _ -> {});
    }

    @Override
    public void setOption(int name, int value, int valueBytes) {
        try (Arena arena = Arena.ofConfined()) {
            long word = arena.allocateFrom(JAVA_INT, value).address();
            run(CmCommand.SET_OPTION, SetOption.ID, request -> {
                SetOption.OPTVAL.set(request, word);
                SetOption.LEVEL.set(request, Ucma.RDMA_OPTION_ID);
                SetOption.OPTNAME.set(request, name);
                SetOption.OPTLEN.set(request, valueBytes);
            });
        }
    }

    @Override
    public long join(InetAddress group, boolean sendOnly, long tag) {
        int role = sendOnly ? Ucma.RDMA_MC_JOIN_FLAG_SENDONLY_FULLMEMBER : Ucma.RDMA_MC_JOIN_FLAG_FULLMEMBER;
        return CreateIdResp.ID.getLong(run(CmCommand.JOIN_MCAST, JoinMcast.ID, request -> {
            JoinMcast.UID.set(request, tag);
            JoinMcast.JOIN_FLAGS.set(request, role);
            setAddress(request, JoinMcast.ADDR, JoinMcast.ADDR_SIZE, new InetSocketAddress(group, 0));
        }));
    }

    @Override
    public void leave(InetAddress group, long membership) {
        channel.run(CmCommand.LEAVE_MCAST, request -> DestroyId.ID.set(request, membership));
    }

    @Override
    public void moveTo(CmChannel target) {
        UcmaChannel next = (UcmaChannel) target;
        next.run(CmCommand.MIGRATE_ID, request -> {
            MigrateId.ID.set(request, id);
            MigrateId.FD.set(request, channel.descriptor());
        });
        channel = next;
    }

    @Override
    public void destroy() {
        run(CmCommand.DESTROY_ID, DestroyId.ID, _ -> {});
    }

    private MemorySegment run(CmCommand command, Field idField, Field field, int value) {
        return run(command, idField, request -> field.set(request, value));
    }

    private MemorySegment run(CmCommand command, Field idField, Consumer<MemorySegment> filler) {
        return channel.run(command, filler.andThen(request -> idField.set(request, id)));
    }

    private static void setAddress(MemorySegment request, Field field, Field size, InetSocketAddress address) {
        byte[] encoded = InetSockets.encode(address);
        field.setBytes(request, encoded);
        size.set(request, encoded.length);
    }
}
