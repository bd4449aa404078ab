package io.adverb.soft.engine;

import io.adverb.LinkType;
import io.adverb.Operation;
import io.adverb.QueuePair;
import io.adverb.soft.cm.CmDevice;
import io.adverb.soft.cm.ConnectionManager;
import io.adverb.soft.cm.InfinibandCm;
import io.adverb.soft.journal.Journal;
import io.adverb.soft.link.Counter;
import io.adverb.soft.link.Envelope;
import io.adverb.soft.link.Flow;
import io.adverb.soft.link.Link;
import io.adverb.soft.link.Receiver;
import io.adverb.soft.local.LocalHost;
import io.adverb.soft.local.LocalOptions;
import io.adverb.soft.local.LocalQueuePair;
import io.adverb.soft.local.LocalTransport;
import io.adverb.soft.memory.KeyObserver;
import io.adverb.soft.memory.Keys;
import io.adverb.soft.queue.CompletionRing;
import io.adverb.soft.queue.Destination;
import io.adverb.soft.queue.Limits;
import io.adverb.soft.queue.PortState;
import io.adverb.soft.queue.QueuePairContext;
import io.adverb.soft.queue.QueuePairSettings;
import io.adverb.soft.queue.QueuePairTable;
import io.adverb.soft.queue.QueuePairTransport;
import io.adverb.soft.roce.Management;
import io.adverb.soft.roce.RoceQueuePair;
import io.adverb.soft.roce.RoceTransport;
import io.adverb.soft.time.Timers;
import io.adverb.soft.wire.PacketBuffer;
import io.adverb.spi.OutOfLine;
import io.adverb.spi.WorkRequest;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Joins a link, the two transports and the connection manager under one lock. All that they do, but for the local
 * transport's data path, happens in a turn or a step under that lock, on whichever thread comes by.
 *
 * <p>The lock is a monitor, so that no {@link Error} can leave it held. A step that must not allocate is written out as
 * {@link #runIfOpen} is.
 */
public final class Engine implements CmDevice, LocalHost {
    /** The longest that closing waits for peers: time for five copies of a disconnection request. */
    private static final long LINGER_NANOS = 500_000_000;

    private static final long LINGER_PAUSE_NANOS = 100_000;

    /** For this long after a packet, every empty poll reads the sockets. */
    private static final long NETWORK_BUSY_NANOS = 1_000_000;

    public final Object lock = new Object();
    public final PortState port = new PortState();
    public final QueuePairContext.Adapter adapter;

    private final Link link;
    private final Timers timers = new Timers();
    private final Cork cork = new Cork();
    private final Inbound inbound = new Inbound();
    private final Runnable sendQueued = this::sendQueued;
    private final RoceTransport roce;
    private final @Nullable LocalTransport local;
    private final ConnectionManager connectionManager;
    private final Runner runner;
    private final Runnable onAddressesChanged;
    private final long guid;

    /** A simulation's clock stands still while its thread waits, so it cannot linger. */
    private final boolean lingers;

    // Hints that keep a spinning poller from hogging the monitor. Any later step sets a stale one right.
    private volatile boolean wanted;
    private volatile boolean entered;

    private volatile boolean holdsAcks;
    private volatile boolean networkQuiet;
    private volatile boolean closed;
    private long packetsSeen;
    private long networkBusyUntilNanos;

    public Engine(EngineConfiguration configuration, Runnable onAddressesChanged) {
        this.onAddressesChanged = onAddressesChanged;
        link = configuration.link();
        holdsAcks = !configuration.servesNativePrograms();
        lingers = configuration.hasThreads() || configuration.servesNativePrograms();
        // A locally administered EUI-64.
        guid = 0x02L << 56 | link.random().nextLong() >>> 8;
        QueuePairTable table = new QueuePairTable(link.slot(), link.random());
        roce = new RoceTransport(link, timers, table, port, inbound);
        roce.setNowNanos(link.nanoTime());
        connectionManager = new InfinibandCm(this);
        if (configuration.servesNativePrograms()) {
            connectionManager.waitForReturningListeners();
        }
        runner = configuration.hasThreads() ? new ThreadRunner(this) : new InlineRunner(this);
        LocalOptions options = configuration.local();
        local = options == null ? null : LocalTransport.open(options, this, link, timers, table, port);
        Keys keys = new Keys(link.random(), local == null ? KeyObserver.NONE : local);
        adapter = new QueuePairContext.Adapter(table, keys, link.counters(), this::attach);
    }

    public void start() {
        if (runner instanceof ThreadRunner threads) {
            threads.start();
        }
    }

    public Runner runner() {
        return runner;
    }

    public RoceTransport roce() {
        return roce;
    }

    public ConnectionManager connectionManager() {
        return connectionManager;
    }

    @Override
    public boolean runIfOpen(Runnable step) {
        boolean outermost = announce();
        synchronized (lock) {
            if (!begin(outermost)) {
                return false;
            }
            try {
                step.run();
                return true;
            } finally {
                end(outermost, false);
            }
        }
    }

    @Override
    public void run(Runnable step) {
        checkOpen(runIfOpen(step));
    }

    @Override
    public <T> T call(Supplier<T> step) {
        boolean outermost = announce();
        synchronized (lock) {
            checkOpen(begin(outermost));
            try {
                return step.get();
            } finally {
                end(outermost, false);
            }
        }
    }

    /** Posts to a queue pair whose data path runs under this lock. */
    public int postSends(QueuePairContext queuePair, WorkRequest[] requests, int from, int to) {
        boolean outermost = announce();
        synchronized (lock) {
            checkOpen(begin(outermost));
            boolean held = false;
            try {
                int posted = queuePair.postSends(requests, from, to);
                long bytes = 0;
                for (int index = from; index < from + posted; index++) {
                    bytes += requests[index].lengthBytes;
                }
                held = posted == to - from && holds(queuePair, posted, bytes);
                return posted;
            } finally {
                end(outermost, held);
            }
        }
    }

    /** Posts to a queue pair whose data path runs under this lock. See {@link io.adverb.spi.QueuePairDriver#postSend}. */
    public boolean postSend(
            QueuePairContext queuePair,
            Operation operation,
            long id,
            int key,
            long address,
            long bytes,
            int remoteKey,
            long remoteAddress) {
        boolean outermost = announce();
        synchronized (lock) {
            checkOpen(begin(outermost));
            boolean held = false;
            try {
                boolean posted = queuePair.postSend(operation, id, key, address, bytes, remoteKey, remoteAddress);
                held = posted && holds(queuePair, 1, bytes);
                return posted;
            } finally {
                end(outermost, held);
            }
        }
    }

    /** Runs one turn, and returns how much it did. */
    public int turnIfOpen() {
        boolean outermost = announce();
        synchronized (lock) {
            if (!begin(outermost)) {
                return 0;
            }
            try {
                return turn();
            } finally {
                end(outermost, false);
            }
        }
    }

    /** Returns when the next turn is due even if nothing arrives, or {@link Long#MAX_VALUE}. */
    public long deadlineNanos() {
        synchronized (lock) {
            return Math.min(Math.min(timers.deadlineNanos(), roce.deadlineNanos()), link.deadlineNanos());
        }
    }

    /**
     * Sends what is held and asks local peers for a wake-up, for a thread that is about to block on the link. Returns until
     * when it may block.
     *
     * @param othersPoll whether other threads may still be polling
     */
    public long prepareToSleep(boolean othersPoll) {
        boolean outermost = announce();
        synchronized (lock) {
            if (!begin(outermost)) {
                return 0;
            }
            boolean idle;
            try {
                roce.acks.sendHeld();
                idle = local == null || local.prepareToSleep(othersPoll);
            } finally {
                end(outermost, false);
            }
            return idle ? deadlineNanos() : nowNanos();
        }
    }

    /**
     * Tells whether only the local transport has had traffic lately, so that a poller can spare itself a turn, whose system
     * call outlasts a local round trip. Needs no lock.
     */
    public boolean mayPutOffTurn() {
        return networkQuiet && local != null && !local.isRung();
    }

    /** Tells whether only the local transport has had traffic lately. Needs no lock. */
    public boolean isNetworkQuiet() {
        return networkQuiet;
    }

    /** See {@link LocalTransport#nap}. */
    public boolean nap(CompletionRing queue, long mostNanos) {
        return local != null && networkQuiet && local.nap(queue, mostNanos);
    }

    /** Returns how many local queue pairs have had traffic lately. Needs no lock. */
    public int activeLocalCount() {
        return local == null ? 0 : local.activeCount();
    }

    /** Sends the acknowledgements that are held, and tells local peers the port's state. The lock is held. */
    public void announceToPeers() {
        roce.acks.sendAll();
        if (local != null) {
            local.announceAll();
        }
    }

    /** Returns the device's counts by name. The lock is held. */
    public Map<String, Long> counters() {
        if (local != null) {
            local.count();
        }
        return link.counters().snapshot();
    }

    public void close() {
        finishDisconnections();
        announce();
        synchronized (lock) {
            if (!begin(true)) {
                return;
            }
            try {
                roce.acks.sendAll();
                link.flush();
            } finally {
                closed = true;
                entered = false;
            }
        }
        runner.stop();
        synchronized (lock) {
            try {
                if (local != null) {
                    local.close();
                }
            } finally {
                link.close();
            }
        }
    }

    @Override
    public Link link() {
        return link;
    }

    @Override
    public Timers timers() {
        return timers;
    }

    @Override
    public long nowNanos() {
        return roce.nowNanos();
    }

    @Override
    public long guid() {
        return guid;
    }

    @Override
    public int maxReadDepth() {
        return Limits.READ_DEPTH;
    }

    @Override
    public void sendMad(Flow flow, MemorySegment mad) {
        roce.sendMad(flow, mad);
    }

    @Override
    public long packetsHeard(int queuePairNumber) {
        RoceQueuePair queuePair = roce.find(queuePairNumber);
        return queuePair == null ? -1 : queuePair.packetsHeard();
    }

    @Override
    public boolean probe(int queuePairNumber) {
        RoceQueuePair queuePair = roce.find(queuePairNumber);
        return queuePair != null && queuePair.probe();
    }

    @Override
    public boolean needsKeepAlive(int queuePairNumber) {
        QueuePairContext queuePair = adapter.table().find(queuePairNumber);
        return queuePair == null || !(queuePair.transport() instanceof LocalQueuePair);
    }

    @Override
    public void outlastSilence(int queuePairNumber) {
        RoceQueuePair queuePair = roce.find(queuePairNumber);
        if (queuePair != null) {
            queuePair.outlastSilence();
        }
    }

    @Override
    public int expectedPsn(int queuePairNumber) {
        RoceQueuePair queuePair = roce.find(queuePairNumber);
        return queuePair == null ? -1 : queuePair.expectedPsn();
    }

    @Override
    public void acknowledgeBefore(int queuePairNumber, int psn) {
        RoceQueuePair queuePair = roce.find(queuePairNumber);
        if (queuePair != null) {
            queuePair.acknowledgeBefore(psn);
        }
    }

    @Override
    public void blame(int queuePairNumber, String cause) {
        QueuePairContext queuePair = adapter.table().find(queuePairNumber);
        if (queuePair != null && queuePair.spec.type() == QueuePair.Type.RELIABLE && queuePair.isSending()) {
            queuePair.diagnosis.onFailure(cause);
        }
    }

    @Override
    public boolean holdsAcks() {
        return holdsAcks;
    }

    @Override
    public void onFirstRequest(int queuePairNumber) {
        connectionManager.onFirstPacket(queuePairNumber);
    }

    @Override
    public boolean onPeerGone(int queuePairNumber) {
        return connectionManager.onPeerGone(queuePairNumber);
    }

    /** From now on, acknowledges what arrives before the program sees it. */
    void stopHoldingAcks() {
        holdsAcks = false;
        runIfOpen(this::announceToPeers);
    }

    boolean isClosed() {
        return closed;
    }

    /** Tells whether another thread is in the engine or wants to be, in which case a poller has no need to. */
    boolean isInUse() {
        return wanted || entered;
    }

    /** See {@link LocalTransport#pollUnlessOthersDo}. */
    void pollLocal() {
        if (local != null) {
            local.pollUnlessOthersDo();
        }
    }

    /** See {@link LocalTransport#pollNeglected}. */
    public void pollNeglectedLocal() {
        if (local != null) {
            local.pollNeglected();
        }
    }

    /** Tells whether a {@link #turn} would do more than poll the local queue pairs. The lock is held. */
    boolean needsTurn() {
        return !mayPutOffTurn() || deadlineNanos() <= nowNanos() || link.hasInput();
    }

    /** Comes before taking the lock, and tells whether the step that follows is the thread's outermost. */
    boolean announce() {
        if (Thread.holdsLock(lock)) {
            return false;
        }
        wanted = true;
        return true;
    }

    /** Comes after taking the lock. It reads the clock, or returns false if the device is closed. */
    boolean begin(boolean outermost) {
        if (outermost) {
            wanted = false;
            entered = !closed;
            roce.setNowNanos(link.nanoTime());
        }
        return !closed;
    }

    /**
     * Sends what a step queued. A step within another leaves that to the outer one.
     *
     * @param held whether the step was a post that waits for the next
     */
    void end(boolean outermost, boolean held) {
        if (!outermost) {
            return;
        }
        try {
            if (!held) {
                OutOfLine.run(sendQueued);
            }
        } finally {
            endTurn();
        }
    }

    /** Ends a step that was a {@link #turn}, which has sent all that {@link #end} would, or else the next one will. */
    void endTurn() {
        entered = false;
        runner.onDeadlineChanged();
    }

    /** Takes in what has come, then runs timers, so that a process that was paused hears its peers before it doubts them. */
    int turn() {
        int work = local == null ? 0 : local.turn();
        int received = link.receive(inbound, nowNanos());
        work += received + timers.runDue(nowNanos()) + roce.transmit();
        if (!holdsAcks) {
            roce.acks.sendAll();
        } else if (received == 0) {
            roce.acks.sendHeld();
        }
        cork.onTurn();
        flush();
        if (local != null) {
            judgeNetwork(local);
        }
        return work;
    }

    /** Runs a turn for a thread that has no caller to tell of a failure, and must go on. */
    void turnOrLog() {
        try {
            turn();
        } catch (RuntimeException e) {
            link.counters().increment(Counter.INTERNAL_ERRORS);
            Journal.bug("a turn of the software adapter failed", e);
        }
    }

    private static void checkOpen(boolean open) {
        if (!open) {
            throw new IllegalStateException("the device is closed: open a new one");
        }
    }

    private QueuePairTransport attach(QueuePairContext queuePair, QueuePairSettings settings) {
        QueuePair.Type type = queuePair.spec.type();
        if (type == QueuePair.Type.DATAGRAM) {
            return new RoceQueuePair(roce, queuePair, settings, null);
        }
        Destination peer =
                Destination.ofConnection(link, type, settings.attributes.addressVector(), settings.pathMtuBytes);
        try {
            QueuePairTransport near =
                    local != null && type == QueuePair.Type.RELIABLE ? local.attach(queuePair, settings, peer) : null;
            return near != null ? near : new RoceQueuePair(roce, queuePair, settings, peer);
        } catch (RuntimeException e) {
            peer.close();
            throw e;
        }
    }

    /** Tells whether a post's requests wait for the next post's. Those of the other types complete as they are sent. */
    private boolean holds(QueuePairContext queuePair, int requests, long bytes) {
        return queuePair.spec.type() == QueuePair.Type.RELIABLE
                && link.type() == LinkType.UDP
                && holdsAcks
                && !networkQuiet
                && runner.willTurnSoon()
                && cork.holds(requests, bytes, queuePair.sends().tail - queuePair.sends().head, nowNanos());
    }

    private void judgeNetwork(LocalTransport near) {
        long packets = roce.sentPackets() + inbound.packets;
        if (packets != packetsSeen) {
            packetsSeen = packets;
            networkBusyUntilNanos = nowNanos() + NETWORK_BUSY_NANOS;
        }
        boolean quiet = near.isLikelyNext() && nowNanos() >= networkBusyUntilNanos;
        if (quiet != networkQuiet) {
            networkQuiet = quiet;
        }
    }

    /** Linux does not probe its peers, so one that never hears of a disconnection keeps its end open for ever. */
    private void finishDisconnections() {
        long deadlineNanos = link.nanoTime() + (lingers ? LINGER_NANOS : 0);
        while (link.nanoTime() < deadlineNanos && isDisconnecting() && runIfOpen(this::turnOrLog)) {
            LockSupport.parkNanos(LINGER_PAUSE_NANOS);
        }
    }

    private boolean isDisconnecting() {
        synchronized (lock) {
            return connectionManager.isDisconnecting();
        }
    }

    private void sendQueued() {
        long packetsBefore = roce.sentPackets();
        roce.transmit();
        flush();
        if (networkQuiet && roce.sentPackets() != packetsBefore) {
            networkQuiet = false;
        }
    }

    private void flush() {
        cork.onFlush();
        link.flush();
    }

    private final class Inbound implements Receiver, Management {
        long packets;

        @Override
        public void onPacket(PacketBuffer buffer, long offset, int packetBytes, Envelope envelope) {
            packets++;
            roce.onPacket(buffer, offset, packetBytes, envelope);
        }

        @Override
        public void onUnreachable(InetAddress destination, boolean portClosed) {
            connectionManager.onUnreachable(destination, portClosed);
        }

        @Override
        public void onAddressesChanged() {
            connectionManager.onAddressesChanged();
            onAddressesChanged.run();
        }

        @Override
        public void onMad(MemorySegment buffer, long offset, Envelope envelope) {
            if (local != null) {
                local.catchUp();
            }
            connectionManager.onMad(buffer, offset, envelope);
        }

        @Override
        public void onFirstPacket(int queuePairNumber) {
            connectionManager.onFirstPacket(queuePairNumber);
        }

        @Override
        public void onUnanswered(int queuePairNumber) {
            connectionManager.onUnanswered(queuePairNumber);
        }
    }
}
