package io.adverb.nic.kernel;

import io.adverb.AddressVector;
import io.adverb.ConnectionEvent;
import io.adverb.ConnectionParameters;
import io.adverb.PortSpace;
import io.adverb.QueuePair.State;
import io.adverb.QueuePairAttributes;
import io.adverb.RdmaException;
import io.adverb.RdmaException.Reason;
import io.adverb.abi.Codes;
import io.adverb.abi.Ucma;
import io.adverb.abi.Uverbs;
import io.adverb.linux.Errno;
import io.adverb.linux.ErrnoException;
import io.adverb.spi.AttributeCodes;
import io.adverb.spi.ConnectionIdDriver;
import io.adverb.spi.ConnectionListener;
import io.adverb.spi.ConnectionNotice;
import io.adverb.spi.PrivateData;
import io.adverb.spi.TimerCodes;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A connection ID. It knows its phase, because out of order librdmacm crashes and the kernel says only EINVAL. */
final class KernelConnectionId extends KernelObject implements ConnectionIdDriver {
    private enum Phase {
        NEW,
        BOUND,
        LISTENING,
        RESOLVING_ADDRESS,
        ADDRESS_RESOLVED,
        RESOLVING_ROUTE,
        ROUTE_RESOLVED,
        CONNECTING,
        RESPONDED,
        REQUESTED,
        ACCEPTED,
        CONNECTED,
        DISCONNECTED,
        /** Refused, failed, or done with a datagram service's one exchange. */
        FINISHED
    }

    /** Linux asks for the longest delay there is, 655 ms, which would stall a send that comes a moment early. */
    private static final Duration RNR_DELAY = Duration.ofNanos(640_000);

    private final KernelCmChannels manager;
    private final CmId raw;
    private final PortSpace space;
    private final Map<InetAddress, KernelCmChannels.Membership> groups = new HashMap<>(0);
    private @Nullable ConnectionListener listener;
    private @Nullable ListenerChannel backlog;
    private Phase phase = Phase.NEW;
    private boolean disconnectAsked;
    private boolean ackTimeoutSet;
    private Duration peerTimeout = DEFAULT_PEER_TIMEOUT;

    /** The queue pair that its handshake named, and what watches the peer through it while they are connected. */
    private @Nullable KernelQueuePair queuePair;

    private @Nullable IdleProbe keepAlive;

    // The steps of setting up a CloseMark: this side's wish, the client's bit, the server's offer, and the result.
    private boolean tellsClosesFromAborts;
    private boolean peerAsksForMark;
    private long offeredMark;
    private @Nullable CloseMark closeMark;

    /** Whether a client holds back the handshake's last message, until the server has the name of its mark. */
    private volatile boolean confirmationDue;

    /** The address that stands in for a loopback one, and from which alone a listener then takes requests. */
    private @Nullable InetAddress loopbackStandIn;

    KernelConnectionId(KernelDevice device, KernelCmChannels manager, CmId raw, PortSpace space) {
        super(device, "connection ID");
        this.manager = manager;
        this.raw = raw;
        this.space = space;
    }

    void reportTo(ConnectionListener newListener) {
        listener = newListener;
    }

    @Override
    public void bind(InetSocketAddress local) {
        step("bind", EnumSet.of(Phase.NEW), () -> {
            InetSocketAddress actual = withoutLoopback(local);
            try {
                raw.bind(actual);
            } catch (ErrnoException failure) {
                throw bindFailure(actual, failure);
            }
            loopbackStandIn = actual.equals(local) ? null : actual.getAddress();
            phase = Phase.BOUND;
            if (queryRoute().isForeignTo(device)) {
                phase = Phase.FINISHED;
                throw new RdmaException(Reason.ADDRESS_NOT_LOCAL, queryRoute().otherDevice());
            }
        });
    }

    @Override
    public void resolveAddress(@Nullable InetSocketAddress source, InetSocketAddress destination) {
        step("resolve an address", EnumSet.of(Phase.NEW, Phase.BOUND), () -> {
            if (source != null) {
                bind(source);
            }
            try {
                raw.resolveAddress(withoutLoopback(destination));
                phase = Phase.RESOLVING_ADDRESS;
            } catch (ErrnoException failure) {
                if (failure.errno() == Errno.EINVAL) {
                    throw failure;
                }
                fail(ConnectionEvent.Type.ADDRESS_ERROR, -failure.errno());
            }
        });
    }

    @Override
    public void resolveRoute() {
        step("resolve the route", EnumSet.of(Phase.ADDRESS_RESOLVED), () -> {
            try {
                raw.resolveRoute();
                phase = Phase.RESOLVING_ROUTE;
            } catch (ErrnoException failure) {
                fail(ConnectionEvent.Type.ROUTE_ERROR, -failure.errno());
            }
        });
    }

    @Override
    public void listen(int size) {
        step("listen", EnumSet.of(Phase.NEW, Phase.BOUND), () -> {
            try {
                backlog = new ListenerChannel(device, manager, raw, size, this::onEvent);
            } catch (ErrnoException failure) {
                InetSocketAddress local = queryRoute().local();
                throw local == null ? failure : bindFailure(local, failure);
            }
            phase = Phase.LISTENING;
        });
    }

    @Override
    public void requestTaken() {
        act("take a request", () -> Objects.requireNonNull(backlog).onTaken());
    }

    @Override
    public void connect(ConnectionParameters parameters, boolean sharedReceives) {
        step("connect", EnumSet.of(Phase.ROUTE_RESOLVED), () -> {
            PrivateData.REQUEST.check(space, parameters.privateData());
            queuePair = device.queuePairs.get(parameters.queuePairNumber());
            try {
                MemorySegment encoded = CmEventCodec.encode(parameters, sharedReceives);
                Ucma.ConnParam.FLOW_CONTROL.set(encoded, tellsClosesFromAborts ? 1 : 0);
                raw.connect(encoded);
                phase = Phase.CONNECTING;
            } catch (ErrnoException failure) {
                // siw makes its TCP connection inside the call.
                ConnectionNotice refusal = isIwarp() ? Iwarp.ofFailedConnect(failure.errno()) : null;
                if (refusal == null) {
                    throw failure;
                }
                phase = Phase.FINISHED;
                report(refusal);
            }
        });
    }

    @Override
    public void accept(ConnectionParameters parameters, boolean sharedReceives) {
        step("accept", EnumSet.of(Phase.REQUESTED), () -> {
            PrivateData.ACCEPT.check(space, parameters.privateData());
            queuePair = device.queuePairs.get(parameters.queuePairNumber());
            if (!isReliable() && parameters.queueKey() != 0 && parameters.queueKey() != Codes.RDMA_UDP_QKEY) {
                throw new UnsupportedOperationException(
                        "Linux answers for every datagram service with the Q_Key 0x01234567: leave queueKey at 0");
            }
            try {
                raw.accept(CmEventCodec.encode(offerMark(parameters), sharedReceives));
            } catch (ErrnoException failure) {
                throw unlessWithdrawn(failure);
            }
            phase = isReliable() ? Phase.ACCEPTED : Phase.FINISHED;
        });
    }

    @Override
    public void establish() {
        step("establish", EnumSet.of(Phase.RESPONDED), () -> {
            closeMark = offeredMark == 0 || queuePair == null ? null : queuePair.openCloseMark();
            if (closeMark != null) {
                closeMark.answer(offeredMark);
                confirmationDue = true;
            } else if (!isIwarp()) {
                try {
                    raw.establish();
                } catch (ErrnoException failure) {
                    throw failure.errno() == Errno.EINVAL ? peerGone(failure) : failure;
                }
            }
            phase = Phase.CONNECTED;
            watchPeer();
        });
    }

    @Override
    public boolean finishHandshake() {
        if (!confirmationDue) {
            return true;
        }
        KernelQueuePair naming = Objects.requireNonNull(queuePair);
        naming.takeCompletions();
        if (!naming.sends().hasDeliveredHidden()) {
            return false;
        }
        act("establish", () -> {
            try {
                raw.establish();
            } catch (ErrnoException failure) {
                // With EINVAL the server has left already, and an event says how.
                if (failure.errno() != Errno.EINVAL) {
                    throw failure;
                }
            }
            confirmationDue = false;
        });
        return true;
    }

    @Override
    public void reject(int rejectCode, byte[] privateData) {
        step("reject", EnumSet.of(Phase.REQUESTED, Phase.RESPONDED), () -> {
            PrivateData.REJECTION.check(space, privateData);
            try {
                raw.reject(privateData);
            } catch (ErrnoException failure) {
                throw unlessWithdrawn(failure);
            }
            phase = Phase.FINISHED;
        });
    }

    @Override
    public void disconnect() {
        step("disconnect", EnumSet.of(Phase.ACCEPTED, Phase.CONNECTED, Phase.DISCONNECTED), () -> {
            if (!disconnectAsked) {
                takeLeave();
            }
            disconnectAsked = true;
            watchPeer();
        });
    }

    @Override
    public void notifyEstablished() {
        step("note the first data", EnumSet.of(Phase.ACCEPTED, Phase.CONNECTED), () -> {
            try {
                raw.notifyEstablished();
            } catch (ErrnoException failure) {
                if (failure.errno() != Errno.EISCONN) {
                    throw failure;
                }
            }
        });
    }

    @Override
    public QueuePairAttributes attributesFor(State state) {
        if (state.compareTo(State.INIT) < 0 || state.compareTo(State.READY_TO_SEND) > 0) {
            throw new IllegalArgumentException(
                    "an ID has no attributes for " + state + ": ask for INIT, READY_TO_RECEIVE or READY_TO_SEND");
        }
        return ask("find the attributes for " + state, () -> {
            if (!isReliable() && state != State.INIT) {
                QueuePairAttributes bare = QueuePairAttributes.to(state);
                return state == State.READY_TO_SEND ? bare.sendPsn(0) : bare;
            }
            if (isIwarp()) {
                return Iwarp.attributesFor(state, queryRoute().port());
            }
            MemorySegment encoded = encodedAttributesFor(state);
            Uverbs.QpAttr.QP_STATE.set(encoded, AttributeCodes.stateCode(state));
            QueuePairAttributes attributes =
                    AttributeCodec.decode(encoded, Uverbs.QpAttr.QP_ATTR_MASK.getInt(encoded), device.ports);
            if (attributes.has(QueuePairAttributes.Name.ACK_TIMEOUT) && !ackTimeoutSet) {
                attributes = attributes.ackTimeout(IdleProbe.ackTimeoutFor(peerTimeout));
            }
            if (attributes.has(QueuePairAttributes.Name.RETRIES)) {
                attributes = attributes.retries(Math.min(attributes.retries(), device.quirks.mostRetries()));
            }
            return attributes.has(QueuePairAttributes.Name.RNR_DELAY) ? attributes.rnrDelay(RNR_DELAY) : attributes;
        });
    }

    @Override
    public @Nullable InetSocketAddress localAddress() {
        return currentRoute().local();
    }

    @Override
    public @Nullable InetSocketAddress remoteAddress() {
        return currentRoute().remote();
    }

    @Override
    public @Nullable AddressVector route() {
        return currentRoute().vector();
    }

    @Override
    public int pathMtuBytes() {
        return currentRoute().pathMtuBytes();
    }

    @Override
    public void setTypeOfService(int typeOfService) {
        act("set the type of service", () -> raw.setOption(Ucma.RDMA_OPTION_ID_TOS, typeOfService, Byte.BYTES));
    }

    @Override
    public void setReuseAddress(boolean reuse) {
        step(
                "set address reuse",
                EnumSet.of(Phase.NEW),
                () -> raw.setOption(Ucma.RDMA_OPTION_ID_REUSEADDR, reuse ? 1 : 0, Integer.BYTES));
    }

    @Override
    public void setIpv6Only(boolean ipv6Only) {
        step(
                "set IPv6 only",
                EnumSet.of(Phase.NEW),
                () -> raw.setOption(Ucma.RDMA_OPTION_ID_AFONLY, ipv6Only ? 1 : 0, Integer.BYTES));
    }

    @Override
    public void setAckTimeout(Duration timeout) {
        int code = TimerCodes.ackTimeoutCode(timeout);
        act("set the ACK timeout", () -> {
            raw.setOption(Ucma.RDMA_OPTION_ID_ACK_TIMEOUT, code, Byte.BYTES);
            ackTimeoutSet = true;
        });
    }

    @Override
    public void tellClosesFromAborts() {
        act("prepare the handshake", () -> tellsClosesFromAborts = !isIwarp());
    }

    @Override
    public void setPeerTimeout(Duration timeout) {
        act("set the peer timeout", () -> {
            peerTimeout = timeout;
            watchPeer();
        });
    }

    @Override
    public void join(InetAddress group, boolean sendOnly) {
        step("join " + group.getHostAddress(), EnumSet.of(Phase.BOUND, Phase.ADDRESS_RESOLVED), () -> {
            InetSocketAddress local = queryRoute().local();
            if (isReliable() || local == null || local.getAddress().isAnyLocalAddress()) {
                throw new IllegalStateException("only a DATAGRAM ID with a specific local address can join a group");
            }
            groups.put(group, manager.join(this, raw, group, sendOnly));
        });
    }

    @Override
    public void leave(InetAddress group) {
        act("leave " + group.getHostAddress(), () -> {
            KernelCmChannels.Membership membership = groups.remove(group);
            if (membership != null) {
                manager.leave(raw, membership);
            }
        });
    }

    @Override
    void destroy() {
        // librdmacm frees a membership only when it is left.
        List.copyOf(groups.keySet()).forEach(this::leave);
        KernelErrors.unlessRemoved(raw::destroy);
        manager.forget(raw);
        phase = Phase.FINISHED;
        watchPeer();
        if (backlog != null) {
            backlog.close();
        }
    }

    void onEvent(CmChannel.Event event) {
        ConnectionNotice notice = CmEventCodec.decode(event, space, device.ports);
        if (notice == null) {
            return;
        }
        if (isIwarp()) {
            notice = Iwarp.adapt(notice, phase == Phase.CONNECTING);
        }
        if (notice.type() == ConnectionEvent.Type.REJECTED && phase == Phase.CONNECTED && closeMark != null) {
            // That is how a server leaves before the handshake's last message has reached it.
            notice = ConnectionNotice.of(ConnectionEvent.Type.DISCONNECTED);
        }
        if (event.request() != null) {
            onRequest(
                    event.request(),
                    notice,
                    isReliable() && Ucma.ConnParam.FLOW_CONTROL.getInt(event.parameters()) != 0);
        } else if (notice.type() == ConnectionEvent.Type.ADDRESS_RESOLVED
                && queryRoute().isForeignTo(device)) {
            phase = Phase.FINISHED;
            report(ConnectionNotice.of(
                    ConnectionEvent.Type.ADDRESS_ERROR,
                    -Errno.ENODEV,
                    queryRoute().otherDevice()));
        } else if (phase != Phase.DISCONNECTED || notice.type() != ConnectionEvent.Type.DISCONNECTED) {
            if (phase == Phase.ACCEPTED && notice.type() == ConnectionEvent.Type.ESTABLISHED && disconnectAsked) {
                sendDisconnect();
            }
            phase = phaseAfter(notice.type());
            if (closeMark != null) {
                closeMark.onHandshakeOver();
            }
            watchPeer();
            report(withMark(notice));
        }
    }

    void onGroupEvent(CmChannel.Event event, InetAddress group) {
        ConnectionNotice notice = Objects.requireNonNull(CmEventCodec.decode(event, space, device.ports));
        AddressVector vector =
                notice.vector() == null ? AddressVector.to(group) : device.ports.joined(group, notice.vector());
        report(new ConnectionNotice(notice.type(), notice.status(), notice.detail(), notice.parameters(), vector));
    }

    private void onRequest(CmId rawRequest, ConnectionNotice notice, boolean asksForMark) {
        KernelConnectionId request = manager.adopt(rawRequest, space);
        request.peerAsksForMark = asksForMark;
        request.phase = Phase.REQUESTED;
        if (admits(request)) {
            Objects.requireNonNull(backlog).onReported();
            request.listener = Objects.requireNonNull(listener).onRequest(request, notice);
        } else {
            request.close();
        }
    }

    /** The kernel's wildcard listeners hear every device, but our queue pairs are on one. */
    private boolean admits(KernelConnectionId request) {
        try {
            request.raw.moveTo(manager.sharedChannel());
            ResolvedRoute route = request.queryRoute();
            InetSocketAddress peer = route.remote();
            return peer != null
                    && !route.isForeignTo(device)
                    && (loopbackStandIn == null || loopbackStandIn.equals(peer.getAddress()));
        } catch (ErrnoException deviceGone) {
            return false;
        }
    }

    private Phase phaseAfter(ConnectionEvent.Type event) {
        return switch (event) {
            case ADDRESS_RESOLVED, ROUTE_ERROR -> Phase.ADDRESS_RESOLVED;
            case ADDRESS_ERROR -> Phase.BOUND;
            case ROUTE_RESOLVED -> Phase.ROUTE_RESOLVED;
            case CONNECT_RESPONSE -> Phase.RESPONDED;
            case ESTABLISHED -> isReliable() ? Phase.CONNECTED : Phase.FINISHED;
            case DISCONNECTED -> Phase.DISCONNECTED;
            case CONNECT_ERROR, UNREACHABLE, REJECTED, DEVICE_REMOVED -> Phase.FINISHED;
            default -> phase;
        };
    }

    private ConnectionParameters offerMark(ConnectionParameters parameters) {
        if (tellsClosesFromAborts
                && peerAsksForMark
                && queuePair != null
                && CloseMark.fitsBeside(parameters.privateData())) {
            closeMark = queuePair.openCloseMark();
        }
        return closeMark == null ? parameters : parameters.privateData(closeMark.withOffer(parameters.privateData()));
    }

    /** Takes a server's offer out of its reply, and turns an end without the peer's mark into an abort. */
    private ConnectionNotice withMark(ConnectionNotice notice) {
        if (notice.type() == ConnectionEvent.Type.CONNECT_RESPONSE && tellsClosesFromAborts) {
            byte[] privateData = notice.parameters().privateData();
            offeredMark = CloseMark.offerIn(privateData);
            if (offeredMark != 0) {
                ConnectionParameters theirs = notice.parameters().privateData(CloseMark.withoutOffer(privateData));
                return new ConnectionNotice(notice.type(), notice.status(), notice.detail(), theirs, null);
            }
        } else if (notice.type() == ConnectionEvent.Type.DISCONNECTED
                && !disconnectAsked
                && closeMark != null
                && closeMark.isMissing()) {
            return ConnectionNotice.disconnected(
                    ConnectionNotice.ABORTED,
                    "the peer aborted it, failed or exited, so its last messages may be missing");
        }
        return notice;
    }

    /** Starts the keep-alive afresh if the connection is up, and otherwise stops it. */
    private void watchPeer() {
        KernelQueuePair watched = queuePair;
        if (watched == null) {
            return;
        }
        if (keepAlive != null) {
            device.pump.keepAlives.remove(keepAlive);
            keepAlive = null;
            watched.peerTimeoutListener = null;
        }
        if (phase == Phase.CONNECTED && !disconnectAsked) {
            keepAlive = new IdleProbe(watched, peerTimeout);
            device.pump.keepAlives.add(keepAlive);
            watched.peerTimeoutListener = this::onPeerTimeout;
            watched.wasConnected = true;
        }
    }

    /** The kernel would report the end only after a minute of unanswered disconnect requests. */
    private void onPeerTimeout() {
        phase = Phase.DISCONNECTED;
        watchPeer();
        if (closeMark != null && closeMark.hasArrived()) {
            report(ConnectionNotice.of(ConnectionEvent.Type.DISCONNECTED));
        } else {
            report(ConnectionNotice.disconnected(
                    ConnectionNotice.SILENT, "the peer stopped answering: check its host and the network"));
        }
    }

    /**
     * Until the handshake's last message the kernel sends no disconnection request, so that message's event does it. With
     * a mark it may never come, since a stopped queue pair acknowledges no name. Then a rejection tells the peer.
     */
    private void takeLeave() {
        if (closeMark != null && phase == Phase.ACCEPTED) {
            // Linux's cm_destroy_id rejects too, and cancels the reply. After a plain rejection it would wait for that.
            close();
        } else if (confirmationDue) {
            try {
                raw.reject(new byte[0]);
            } catch (ErrnoException serverGone) {
                // The server has left first.
            }
        } else if (phase != Phase.ACCEPTED) {
            sendDisconnect();
        }
    }

    private void sendDisconnect() {
        try {
            raw.disconnect();
        } catch (ErrnoException alreadyOver) {
            // The kernel refuses only when it has no connection left, and an event says so.
        }
    }

    private MemorySegment encodedAttributesFor(State state) {
        boolean known = switch (phase) {
            case RESPONDED, REQUESTED, ACCEPTED, CONNECTED -> true;
            case BOUND, ADDRESS_RESOLVED, RESOLVING_ROUTE, ROUTE_RESOLVED, CONNECTING -> state == State.INIT;
            default -> !isReliable() && phase == Phase.FINISHED;
        };
        String early = "the ID is " + phaseName() + ", and has no attributes for " + state
                + ": INIT needs a specific local address, and the others the peer's request or response";
        if (!known) {
            throw new IllegalStateException(early);
        }
        try {
            return raw.attributesFor(AttributeCodes.stateCode(state));
        } catch (ErrnoException failure) {
            boolean tooEarly = phase != Phase.REQUESTED && failure.errno() == Errno.EINVAL;
            throw tooEarly ? new IllegalStateException(early, failure) : unlessWithdrawn(failure);
        }
    }

    /** The kernel reports nothing of a request until it is accepted, so a withdrawal shows only as a refused answer. */
    private RuntimeException unlessWithdrawn(ErrnoException failure) {
        if (failure.errno() != Errno.EINVAL && failure.errno() != Errno.ECONNRESET) {
            return failure;
        }
        if (phase == Phase.REQUESTED) {
            phase = Phase.FINISHED;
            fail(ConnectionEvent.Type.REJECTED, CmEventCodec.REJECTED_BY_TIMEOUT);
        }
        return peerGone(failure);
    }

    private static IllegalStateException peerGone(ErrnoException failure) {
        return new IllegalStateException("the peer has given up: close the ID", failure);
    }

    /** A NIC has no loopback address, so the device's own stands in, and programs that use localhost run unchanged. */
    private InetSocketAddress withoutLoopback(InetSocketAddress address) {
        InetAddress host = address.getAddress();
        List<InetAddress> own = host.isLoopbackAddress() ? device.ports.addresses() : List.of(host);
        if (own.contains(host)) {
            return address;
        }
        return own.stream()
                .min(Comparator.comparing(InetAddress::isLinkLocalAddress)
                        .thenComparing(candidate -> candidate.getClass() != host.getClass()))
                .map(standIn -> new InetSocketAddress(standIn, address.getPort()))
                .orElse(address);
    }

    private RuntimeException bindFailure(InetSocketAddress local, ErrnoException failure) {
        String host = local.getAddress().getHostAddress();
        // Linux also says "not available" of a port that is taken, if either address is a wildcard.
        boolean taken = failure.errno() == Errno.EADDRNOTAVAIL
                && (local.getAddress().isAnyLocalAddress()
                        || device.sysfs.addresses().contains(local.getAddress()));
        return switch (taken ? Errno.EADDRINUSE : failure.errno()) {
            case Errno.EADDRINUSE ->
                new RdmaException(
                        Reason.ADDRESS_IN_USE,
                        "port " + local.getPort() + " is in use on " + host
                                + ": choose another, or see who has it with 'rdma resource show cm_id'",
                        failure);
            case Errno.EADDRNOTAVAIL, Errno.ENODEV ->
                new RdmaException(
                        Reason.ADDRESS_NOT_LOCAL,
                        host + " is not an address of " + device.name() + ": use a wildcard or one of "
                                + device.sysfs.addresses().stream()
                                        .map(InetAddress::getHostAddress)
                                        .toList(),
                        failure);
            case Errno.EACCES ->
                new RdmaException(
                        Reason.SYSTEM, "port " + local.getPort() + " needs privilege: use 1024 or above", failure);
            default -> failure;
        };
    }

    private void step(String action, Set<Phase> allowed, Runnable operation) {
        act(action, () -> {
            if (!allowed.contains(phase)) {
                throw new IllegalStateException(
                        "the ID cannot " + action + " when it is " + phaseName() + ": it must be one of "
                                + allowed.toString().toLowerCase(Locale.ROOT).replace('_', ' '));
            }
            operation.run();
        });
    }

    private void fail(ConnectionEvent.Type type, int status) {
        report(ConnectionNotice.of(type, status, CmEventCodec.detail(type, status)));
    }

    private void report(ConnectionNotice notice) {
        Objects.requireNonNull(listener).onEvent(notice);
    }

    private ResolvedRoute currentRoute() {
        return ask("query the route", this::queryRoute);
    }

    private ResolvedRoute queryRoute() {
        return new ResolvedRoute(raw.queryRoute());
    }

    private String phaseName() {
        return phase.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }

    private boolean isIwarp() {
        return device.quirks.iwarp();
    }

    private boolean isReliable() {
        return space == PortSpace.RELIABLE;
    }
}
