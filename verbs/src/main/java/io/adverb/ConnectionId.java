package io.adverb;

import io.adverb.spi.ConnectionIdDriver;
import io.adverb.spi.ConnectionListener;
import io.adverb.spi.ConnectionNotice;
import io.adverb.spi.TimerCodes;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The connection manager's handle, much like a socket that never blocks: {@code rdma_cm_id}. Each step's outcome arrives
 * on its {@link ConnectionEventChannel}.
 *
 * <p>A client resolves the address and the route, attaches a queue pair and connects. A server binds and listens, then
 * attaches a queue pair to each request's ID and accepts. {@link Device#connect} and {@link Device#listen} do all that.
 */
public final class ConnectionId implements AutoCloseable {
    final EventRoute route;
    final QueuePairTransitions transitions = new QueuePairTransitions();
    private final Device device;
    private final PortSpace space;
    private final ConnectionListener events = new Events();
    private final ConnectionIdDriver driver;

    /** What the peer asked for, if this ID came from a request. */
    private volatile ConnectionParameters requested = ConnectionParameters.defaults();

    private volatile int trafficClass;
    private volatile boolean reuseAddress;
    private volatile boolean ipv6Only;
    private volatile @Nullable Duration ackTimeout;
    private volatile Duration peerTimeout = ConnectionIdDriver.DEFAULT_PEER_TIMEOUT;
    private volatile @Nullable Object attachment;
    private volatile boolean closed;

    /** Makes a new ID, or one around a request's driver. */
    ConnectionId(ConnectionEventChannel channel, PortSpace space, @Nullable ConnectionIdDriver request) {
        device = channel.device;
        this.space = space;
        route = new EventRoute(this, channel);
        driver = request != null ? request : device.driver.createConnectionId(space, events);
        channel.ids.add(this);
    }

    /**
     * Takes a local address, which may be a wildcard, and a port, which may be 0 for any free one.
     *
     * @throws RdmaException if the address is not this host's or the port is in use
     */
    public void bind(InetSocketAddress local) {
        driver().bind(resolved(local));
    }

    /** Finds the local address for a destination. Bind first to choose it. Ends in an {@code ADDRESS_} event. */
    public void resolveAddress(InetSocketAddress destination) {
        driver().resolveAddress(null, resolved(destination));
    }

    /** Finds the path to the resolved address. Ends in a {@code ROUTE_} event. */
    public void resolveRoute() {
        driver().resolveRoute();
    }

    /** Starts listening. While {@code backlog} requests wait in the channel, others are ignored until they are resent. */
    public void listen(int backlog) {
        driver().listen(Arguments.range("backlog", backlog, 1, Integer.MAX_VALUE));
    }

    /**
     * Has this ID move a new queue pair through its states, as {@code rdma_create_qp} does. Receives can be posted at once,
     * and a datagram queue pair can send. The program still owns the queue pair, and closes it.
     */
    public void attachQueuePair(QueuePair queuePair) {
        synchronized (device.control) {
            queuePair.lifetime.checkUsableOn(device);
            QueuePair.Type fitting = space == PortSpace.RELIABLE ? QueuePair.Type.RELIABLE : QueuePair.Type.DATAGRAM;
            if (queuePair.type() != fitting) {
                throw new IllegalArgumentException(
                        "this ID takes a " + fitting + " queue pair, not a " + queuePair.type() + " one");
            }
            if (transitions.queuePair() != null || queuePair.managedBy != null) {
                throw new IllegalStateException("the ID or the queue pair is attached already: use one for each other");
            }
            transitions.adopt(queuePair, driver());
            queuePair.managedBy = this;
        }
    }

    /** Asks the peer for a connection, or for its datagram service. Ends in {@code ESTABLISHED} or a failure event. */
    public void connect(ConnectionParameters parameters) {
        QueuePair queuePair = transitions.queuePair();
        driver().connect(complete(parameters, queuePair), queuePair != null && queuePair.sharesReceives());
    }

    /** Accepts this ID's request, with no more reads in flight than the peer asked for. A connection ends in an event. */
    public void accept(ConnectionParameters parameters) {
        QueuePair queuePair = transitions.queuePair();
        ConnectionParameters agreed = complete(parameters, queuePair);
        agreed = agreed.incomingReadDepth(Math.min(agreed.incomingReadDepth(), requested.incomingReadDepth()))
                .outgoingReadDepth(Math.min(agreed.outgoingReadDepth(), requested.outgoingReadDepth()));
        // The queue pair may be ready already, from an accept that was refused for its private data.
        if (queuePair != null && queuePair.state() == QueuePair.State.INIT) {
            transitions.activate(queuePair, driver(), agreed);
        }
        driver().accept(agreed, queuePair != null && queuePair.sharesReceives());
    }

    /** Refuses this ID's request, with up to 148 bytes for the peer, or 136 for a datagram service. They are copied. */
    public void reject(byte[] privateData) {
        driver().reject(QueuePairTransitions.CONSUMER_REJECT, privateData.clone());
    }

    /** Finishes the handshake after {@code CONNECT_RESPONSE}, for a program that moves its own queue pair. */
    public void establish() {
        driver().establish();
    }

    /** Says that data has come before the handshake's last message, as {@link DeviceEvent.Type#ESTABLISHED} tells. */
    public void notifyEstablished() {
        driver().notifyEstablished();
    }

    /**
     * Ends the connection and flushes an attached queue pair, as {@code rdma_disconnect} does. Both sides get {@code
     * DISCONNECTED}, which the peer takes for a clean end, so wait for your sends first. Repeating is harmless.
     */
    public void disconnect() {
        driver().disconnect();
        transitions.end();
    }

    /** Returns what a queue pair that the program moves itself needs to enter a state, up to {@code READY_TO_SEND}. */
    public QueuePairAttributes attributesFor(QueuePair.State state) {
        return driver().attributesFor(state);
    }

    /** Joins a group, to send and to receive, from a bound or resolved ID. Ends in a {@code MULTICAST_} event. */
    public void joinGroup(InetAddress group) {
        join(group, false);
    }

    /** Joins a group only to send to it. Ends in a {@code MULTICAST_} event. */
    public void joinGroupToSend(InetAddress group) {
        join(group, true);
    }

    /** Leaves a group and detaches the queue pair from it, or throws {@link IllegalArgumentException} if not joined. */
    public void leaveGroup(InetAddress group) {
        ConnectionIdDriver open = driver();
        if (transitions.groups.remove(group) == null) {
            throw new IllegalArgumentException("this ID has not joined " + group.getHostAddress() + ": it has joined "
                    + transitions.groups.keySet());
        }
        open.leave(group);
        transitions.detach(group);
    }

    /** Moves this ID, with its undelivered events, to another channel of the same device. */
    public void moveTo(ConnectionEventChannel channel) {
        synchronized (device.control) {
            driver();
            channel.lifetime.checkUsableOn(device);
            route.moveTo(channel);
        }
    }

    /** Returns the channel that owns this ID. */
    public ConnectionEventChannel channel() {
        return route.channel();
    }

    /** Returns the attached queue pair, or null. */
    public @Nullable QueuePair queuePair() {
        return transitions.queuePair();
    }

    /** Returns the local address and port, or null while there is none. */
    public @Nullable InetSocketAddress localAddress() {
        return driver().localAddress();
    }

    /** Returns the peer's address and port, or null while there is none. */
    public @Nullable InetSocketAddress remoteAddress() {
        return driver().remoteAddress();
    }

    /** Returns the path to the peer, or null until the route is resolved. */
    public @Nullable AddressVector addressVector() {
        return driver().route();
    }

    /** Returns the path's MTU, or 0 until the route is resolved. */
    public int pathMtuBytes() {
        return driver().pathMtuBytes();
    }

    /** Returns the traffic class that was set. */
    public int trafficClass() {
        return trafficClass;
    }

    /** Sets the connection's traffic class, which is IPv4's TOS byte. Set it before resolving the route. */
    public void setTrafficClass(int value) {
        driver().setTypeOfService(Arguments.range("trafficClass", value, 0, 255));
        trafficClass = value;
    }

    /** Tells whether address reuse was set. */
    public boolean reuseAddress() {
        return reuseAddress;
    }

    /** Lets IDs that all set this share a port, so long as none listens. Set it before binding. */
    public void setReuseAddress(boolean reuse) {
        driver().setReuseAddress(reuse);
        reuseAddress = reuse;
    }

    /** Tells whether IPv6 only was set. */
    public boolean ipv6Only() {
        return ipv6Only;
    }

    /** Keeps the IPv6 wildcard from covering IPv4 too. Set it before binding. */
    public void setIpv6Only(boolean only) {
        driver().setIpv6Only(only);
        ipv6Only = only;
    }

    /** Returns the ACK timeout that was set, as rounded, or null if the device chooses. */
    public @Nullable Duration ackTimeout() {
        return ackTimeout;
    }

    /** Sets the queue pair's {@linkplain QueuePairAttributes#ackTimeout(Duration) ACK timeout}, before connecting or accepting. */
    public void setAckTimeout(Duration timeout) {
        Duration rounded = TimerCodes.ackTimeout(TimerCodes.ackTimeoutCode(timeout));
        driver().setAckTimeout(rounded);
        ackTimeout = rounded;
    }

    /** Returns how long the peer may be silent. */
    public Duration peerTimeout() {
        return peerTimeout;
    }

    /** Sets how long the peer may be silent before the connection ends. The default is 120 s. */
    public void setPeerTimeout(Duration timeout) {
        driver().setPeerTimeout(Arguments.positive("peerTimeout", timeout));
        peerTimeout = timeout;
    }

    /** Returns what the program attached, or null. */
    public @Nullable Object attachment() {
        return attachment;
    }

    /** Attaches anything, to find through {@link ConnectionEvent#id}. */
    public void setAttachment(@Nullable Object value) {
        attachment = value;
    }

    /**
     * Rejects or disconnects the peer, leaves the groups, frees the port and drops this ID's undelivered events. An
     * attached queue pair is flushed and stays open.
     */
    @Override
    public void close() {
        try (HeapReserve _ = HeapReserve.lend()) {
            synchronized (device.control) {
                if (closed) {
                    return;
                }
                closed = true;
                try {
                    driver.close();
                    transitions.groups.keySet().forEach(transitions::detach);
                    transitions.end();
                } finally {
                    // The channel's close goes on until every ID has left it.
                    releaseQueuePair();
                    route.close().forEach(ConnectionId::close);
                }
            }
        }
    }

    @Override
    public String toString() {
        return "ConnectionId@" + Integer.toHexString(hashCode());
    }

    void onRequestTaken() {
        QueuePairTransitions.unlessGone(driver::requestTaken);
    }

    /** Ends the connection, unless it has ended, so that both sides know that it did not end well. */
    void abort(int status, String cause) {
        if (transitions.recordEnd(ConnectionNotice.disconnected(status, cause))) {
            try {
                QueuePairTransitions.unlessGone(() -> driver().abort(status == ConnectionNotice.FAILED));
            } finally {
                transitions.end();
            }
        }
    }

    void tellClosesFromAborts() {
        driver().tellClosesFromAborts();
    }

    boolean finishHandshake() {
        return driver().finishHandshake();
    }

    void onQueuePairFailed(String cause) {
        if (space == PortSpace.RELIABLE) {
            abort(ConnectionNotice.FAILED, cause);
        }
    }

    void onQueuePairClosing() {
        if (space == PortSpace.RELIABLE) {
            QueuePairTransitions.unlessGone(this::disconnect);
        }
        releaseQueuePair();
    }

    private void releaseQueuePair() {
        QueuePair queuePair = transitions.queuePair();
        if (queuePair != null) {
            queuePair.managedBy = null;
            transitions.abandon();
        }
    }

    private void join(InetAddress group, boolean sendOnly) {
        Memberships.checkGroup(device, group);
        ConnectionIdDriver open = driver();
        if (transitions.groups.putIfAbsent(group, sendOnly) != null) {
            throw new IllegalStateException(
                    "this ID has joined " + group.getHostAddress() + " already: leave it first");
        }
        try {
            open.join(group, sendOnly);
        } catch (RuntimeException e) {
            transitions.groups.remove(group);
            throw e;
        }
    }

    /** Fills in the queue pair's number, and lowers the read depths to what the device has. */
    private ConnectionParameters complete(ConnectionParameters parameters, @Nullable QueuePair queuePair) {
        int most = (int) device.limit(Limit.READ_DEPTH);
        return parameters
                .incomingReadDepth(Math.min(parameters.incomingReadDepth(), most))
                .outgoingReadDepth(Math.min(parameters.outgoingReadDepth(), most))
                .queuePairNumber(queuePair == null ? parameters.queuePairNumber() : queuePair.number());
    }

    private ConnectionIdDriver driver() {
        if (closed) {
            throw new IllegalStateException("the connection ID is closed: make a new one");
        }
        return driver;
    }

    private static InetSocketAddress resolved(InetSocketAddress address) {
        if (address.isUnresolved()) {
            throw new RdmaException(
                    RdmaException.Reason.UNREACHABLE,
                    "the name '" + address.getHostString()
                            + "' has no address: check its spelling, or give an IP address");
        }
        return address;
    }

    private final class Events implements ConnectionListener {
        @Override
        public void onEvent(ConnectionNotice notice) {
            AtomicInteger arriving = route.channel().arriving;
            arriving.incrementAndGet();
            try {
                route.deliver(new ConnectionEvent(ConnectionId.this, null, transitions.react(notice, driver, space)));
            } finally {
                arriving.decrementAndGet();
            }
        }

        @Override
        public ConnectionListener onRequest(ConnectionIdDriver request, ConnectionNotice notice) {
            synchronized (route) {
                ConnectionId child = new ConnectionId(route.channel(), space, request);
                child.requested = notice.parameters();
                route.deliver(new ConnectionEvent(child, ConnectionId.this, notice));
                return child.events;
            }
        }
    }
}
