package io.adverb.soft.local;

import io.adverb.AddressVector;
import io.adverb.RdmaException;
import io.adverb.linux.AbstractSockets;
import io.adverb.linux.DescriptorPassing;
import io.adverb.linux.Descriptors;
import io.adverb.linux.Epoll;
import io.adverb.linux.Errno;
import io.adverb.linux.ErrnoException;
import io.adverb.linux.SealedFile;
import io.adverb.linux.Syscall;
import io.adverb.soft.link.Counter;
import io.adverb.soft.link.Counters;
import io.adverb.soft.link.Link;
import io.adverb.soft.memory.Grant;
import io.adverb.soft.memory.KeyObserver;
import io.adverb.soft.queue.CompletionRing;
import io.adverb.soft.queue.Destination;
import io.adverb.soft.queue.PortState;
import io.adverb.soft.queue.QueuePairContext;
import io.adverb.soft.queue.QueuePairSettings;
import io.adverb.soft.queue.QueuePairTable;
import io.adverb.soft.queue.QueuePairTransport;
import io.adverb.soft.time.Timer;
import io.adverb.soft.time.Timers;
import io.adverb.spi.IntMap;
import java.lang.foreign.Arena;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A device's part in the local transport: the files that it shares, its sockets to other devices, and its local queue
 * pairs. Unless a method says otherwise, its caller holds the engine's lock.
 */
public final class LocalTransport implements KeyObserver {
    private static final int BACKLOG = 1024;
    private static final long SHORTAGE_REST_NANOS = 20_000_000;
    private static final int MOST_EPOLL_ROUNDS = 64;
    private static final List<Integer> LASTING_REFUSALS =
            List.of(Errno.EFBIG, Errno.EPERM, Errno.EACCES, Errno.ENOSYS, Errno.EOPNOTSUPP);

    final LocalOptions options;
    final LocalHost host;
    final Link link;
    final Timers timers;
    final Counters counters;
    final QueuePairTable table;
    final PortState port;
    final ActiveQueuePairs active;
    final long user = Syscall.GETEUID.call();
    final DescriptorPassing sending = new DescriptorPassing(ControlSocket.MESSAGE_BYTES);
    final DescriptorPassing receiving = new DescriptorPassing(ControlSocket.MESSAGE_BYTES);

    /** Run latest first, at the close or if opening fails. */
    private final Deque<Runnable> cleanUps = new ArrayDeque<>();

    private final SealedFile doorbellFile;
    private final SealedFile keyFile;
    private final KeyTable keys;
    private final PeerDirectory directory;
    private final Epoll epoll;
    private final int listener;
    private final Timer restOver;

    /** Sockets that are out of the epoll set until descriptors may be free again. */
    private final BitSet resting = new BitSet();

    private final IntMap<ControlSocket> watched = new IntMap<>(1);
    private final List<ControlSocket> sockets = new ArrayList<>();
    private final List<LocalQueuePair> queuePairs = new ArrayList<>();
    private boolean readingSockets;

    private LocalTransport(
            LocalOptions options, LocalHost host, Link link, Timers timers, QueuePairTable table, PortState port) {
        this.options = options;
        this.host = host;
        this.link = link;
        this.timers = timers;
        this.table = table;
        this.port = port;
        counters = link.counters();
        directory = new PeerDirectory(this, link);
        restOver = timers.create(this::watchResting);
        try {
            Arena arena = Arena.ofShared();
            cleanUps.push(arena::close);
            doorbellFile = createFile("adverb-doorbell", Doorbell.FILE_BYTES);
            doorbellFile.reserve(0, Doorbell.FILE_BYTES);
            active = new ActiveQueuePairs(
                    this, new Doorbell(SharedMapping.of(doorbellFile, Doorbell.FILE_BYTES, true, arena)));
            keyFile = createFile("adverb-keys", KeyTable.FILE_BYTES);
            keys = new KeyTable(keyFile, arena);
            epoll = new Epoll();
            cleanUps.push(link.watch(epoll.descriptor(), this::readReadySockets)::close);
            listener = listen();
            epoll.add(listener, listener);
        } catch (ErrnoException e) {
            cleanUps.forEach(Runnable::run);
            throw e;
        }
    }

    /**
     * Listens for this user's other devices. Returns null if this process may never share memory, as under a small limit
     * on the size of files: its peers then find nobody listening, and use RoCE too. A shortage is an {@link RdmaException}.
     */
    public static @Nullable LocalTransport open(
            LocalOptions options, LocalHost host, Link link, Timers timers, QueuePairTable table, PortState port) {
        try {
            return new LocalTransport(options, host, link, timers, table, port);
        } catch (ErrnoException e) {
            if (options.required() || !LASTING_REFUSALS.contains(e.errno())) {
                throw shortage("shared memory cannot be set up for the device", e);
            }
            link.counters().increment(Counter.SHARED_MEMORY_FAILURES);
            return null;
        }
    }

    /** Returns the transport for a reliable queue pair, which takes the destination over, or null if it is to use RoCE. */
    public @Nullable QueuePairTransport attach(
            QueuePairContext context, QueuePairSettings settings, Destination destination) {
        AddressVector vector = destination.vector();
        try {
            OutboundPeer peer = directory.dial(
                    vector.source(), vector.destination(), QueuePairTable.slotOf(settings.remoteQueuePair));
            LocalQueuePair queuePair =
                    new LocalQueuePair(this, context, destination, peer, peer.createEnd(link.random()));
            queuePair.placeInList = queuePairs.size();
            queuePairs.add(queuePair);
            return queuePair;
        } catch (PeerDirectory.NotLocal e) {
            if (options.required()) {
                throw new RdmaException(
                        RdmaException.Reason.UNREACHABLE,
                        "memory cannot be shared with the peer at "
                                + vector.destination().getHostAddress() + " (" + e.getMessage()
                                + "): choose the link auto or udp");
            }
            return null;
        } catch (ErrnoException e) {
            counters.increment(Counter.SHARED_MEMORY_FAILURES);
            throw shortage("memory cannot be shared with the peer", e);
        }
    }

    /** Tells whether traffic is likelier to come this way than by RoCE: it has lately, or no queue pair uses RoCE. */
    public boolean isLikelyNext() {
        return !active.isEmpty() || (!queuePairs.isEmpty() && queuePairs.size() == table.size());
    }

    /** Tells whether a {@link #turn} is needed for the doorbell. Needs no lock. */
    public boolean isRung() {
        return active.isRung();
    }

    /** Does a piece of the work of the busy queue pairs, but for those that other threads poll. Needs no lock. */
    public void pollUnlessOthersDo() {
        active.pollUnlessOthersDo();
    }

    /** Does a piece of the work of the busy queue pairs that no poll has served since the last call. Needs no lock. */
    public void pollNeglected() {
        active.pollNeglected();
    }

    /**
     * Blocks briefly, and cheaply, until the peer of the device's only busy queue pair writes or the doorbell rings. The
     * sockets wait. Returns false if there is no such queue pair on the completion queue, or nothing came. Needs no lock.
     */
    public boolean nap(CompletionRing queue, long mostNanos) {
        return active.nap(queue, mostNanos);
    }

    /** Returns how many queue pairs have had traffic lately. Needs no lock. */
    public int activeCount() {
        return active.size();
    }

    /** Returns how much it did. */
    public int turn() {
        return active.poll() + active.answerDoorbell();
    }

    /** See {@link ActiveQueuePairs#prepareToSleep}. */
    public boolean prepareToSleep(boolean othersPoll) {
        return active.prepareToSleep(othersPoll);
    }

    /** Takes in the offers and first requests that were made before now, which the connection manager must not overtake. */
    public void catchUp() {
        readSockets();
        active.answerDoorbell();
    }

    /** Sends the acknowledgements that are held, and passes on a change of the port's state. */
    public void announceAll() {
        queuePairs().forEach(queuePair -> queuePair.pairing.announce());
    }

    /** Brings the device's counters up to date. */
    public void count() {
        queuePairs.forEach(LocalQueuePair::countReceived);
    }

    public void close() {
        queuePairs().forEach(LocalQueuePair::stop);
        // The listener goes first, so that a peer that sees its socket close does not dial again.
        cleanUps.pop().run();
        List.copyOf(sockets).forEach(ControlSocket::close);
        cleanUps.forEach(Runnable::run);
    }

    @Override
    public void onGranted(Grant grant) {
        int chunksBefore = keys.chunks.size();
        keys.publish(grant);
        if (keys.chunks.size() > chunksBefore) {
            for (ControlSocket socket : sockets) {
                if (socket instanceof OutboundPeer peer) {
                    peer.shareNewChunks(keys.chunks);
                }
            }
        }
    }

    @Override
    public void onWithdrawn(Grant grant) {
        keys.withdraw(grant);
    }

    @Override
    public void awaitQueuePairs() {
        for (int index = 0; index < queuePairs.size(); index++) {
            queuePairs.get(index).awaitStep();
        }
    }

    /** Returns a copy, since working on one queue pair may end others. */
    List<LocalQueuePair> queuePairs() {
        return List.copyOf(queuePairs);
    }

    void remove(LocalQueuePair queuePair) {
        LocalQueuePair last = queuePairs.removeLast();
        if (queuePair.placeInList < queuePairs.size()) {
            last.placeInList = queuePair.placeInList;
            queuePairs.set(last.placeInList, last);
        }
    }

    OutboundPeer greet(OutboundPeer peer) {
        watch(peer);
        peer.send(ControlSocket.HELLO, link.slot(), options.processIdentity(), doorbellFile.descriptor());
        peer.send(ControlSocket.KEYS, 0, 0, keyFile.descriptor());
        peer.shareNewChunks(keys.chunks);
        return peer;
    }

    @Nullable
    PeerEnd findOffer(int remoteQueuePair) {
        for (ControlSocket socket : sockets) {
            PeerEnd end = socket instanceof InboundPeer peer ? peer.offerOf(remoteQueuePair) : null;
            if (end != null) {
                return end;
            }
        }
        return null;
    }

    void onOffer(PeerEnd end) {
        QueuePairContext context = table.find(end.destinationQueuePair);
        if (context != null && context.transport() instanceof LocalQueuePair queuePair) {
            queuePair.pairing.consider(end);
        }
    }

    /** Reads all that the sockets hold, within a bound. */
    void readSockets() {
        for (int round = 0; round < MOST_EPOLL_ROUNDS && readReadySockets() > 0; round++) {}
    }

    void stopWatching(ControlSocket socket) {
        epoll.remove(socket.socket);
        watched.remove(socket.socket);
        resting.clear(socket.socket);
    }

    /** What a socket holds must wait for a free descriptor, and would keep every turn busy until then. */
    void restForShortage(int socket) {
        counters.increment(Counter.SHARED_MEMORY_FAILURES);
        epoll.remove(socket);
        resting.set(socket);
        if (!restOver.isSet()) {
            restOver.setAt(host.nowNanos() + SHORTAGE_REST_NANOS);
        }
    }

    void forget(ControlSocket socket) {
        stopWatching(socket);
        sockets.remove(socket);
        if (socket instanceof OutboundPeer peer) {
            directory.forget(peer);
        }
    }

    private static RdmaException shortage(String what, ErrnoException e) {
        return new RdmaException(
                RdmaException.Reason.LIMIT_REACHED,
                what + " (" + e.getMessage()
                        + "): raise the limits on open files, file size and memory, or choose the link udp",
                e);
    }

    private SealedFile createFile(String label, long bytes) {
        SealedFile file = SealedFile.create(label, bytes);
        cleanUps.push(file::close);
        return file;
    }

    private int listen() {
        int socket = AbstractSockets.claim(options.socketName(link.slot()));
        if (socket < 0) {
            throw new ErrnoException("taking the name " + options.socketName(link.slot()), Errno.EADDRINUSE);
        }
        cleanUps.push(() -> Descriptors.close(socket));
        AbstractSockets.listen(socket, BACKLOG);
        return socket;
    }

    private void watch(ControlSocket socket) {
        sockets.add(socket);
        try {
            epoll.add(socket.socket, socket.socket);
        } catch (ErrnoException e) {
            socket.close();
            throw e;
        }
        watched.put(socket.socket, socket);
    }

    private int readReadySockets() {
        // A message can lead to a program's callback, which can connect a queue pair.
        if (readingSockets) {
            return 0;
        }
        readingSockets = true;
        try {
            int ready = epoll.await(0);
            for (int index = 0; index < ready; index++) {
                ControlSocket socket = watched.get((int) epoll.key(index));
                if (socket != null) {
                    socket.read();
                } else if (epoll.key(index) == listener) {
                    accept();
                }
            }
            return ready;
        } finally {
            readingSockets = false;
        }
    }

    private void accept() {
        int socket = AbstractSockets.accept(listener);
        try {
            if (socket != -Errno.EAGAIN && ErrnoException.check("accept", socket) >= 0) {
                if (AbstractSockets.peerUser(socket) == user) {
                    watch(new InboundPeer(this, socket));
                } else {
                    Descriptors.close(socket);
                }
            }
        } catch (ErrnoException e) {
            restForShortage(listener);
        }
    }

    private void watchResting() {
        for (int socket = resting.nextSetBit(0); socket >= 0; socket = resting.nextSetBit(socket + 1)) {
            try {
                epoll.add(socket, socket);
                resting.clear(socket);
            } catch (ErrnoException e) {
                restForShortage(socket);
            }
        }
    }
}
