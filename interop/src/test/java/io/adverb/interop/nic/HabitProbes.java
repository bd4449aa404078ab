package io.adverb.interop.nic;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.adverb.Access;
import io.adverb.AddressVector;
import io.adverb.Batch;
import io.adverb.Capability;
import io.adverb.Completion;
import io.adverb.CompletionQueue;
import io.adverb.Connection;
import io.adverb.ConnectionEvent;
import io.adverb.ConnectionEventChannel;
import io.adverb.ConnectionId;
import io.adverb.ConnectionOptions;
import io.adverb.ConnectionParameters;
import io.adverb.Device;
import io.adverb.Limit;
import io.adverb.Listener;
import io.adverb.PortSpace;
import io.adverb.ProtectionDomain;
import io.adverb.QueuePair;
import io.adverb.QueuePairAttributes;
import io.adverb.QueuePairOptions;
import io.adverb.RdmaException;
import io.adverb.Region;
import io.adverb.RejectedException;
import io.adverb.RemoteRegion;
import io.adverb.SharedReceiveQueue;
import io.adverb.Status;
import io.adverb.conformance.Suite;
import io.adverb.testkit.network.Wiring;
import java.lang.foreign.Arena;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Meets the habits of real drivers on a device, through the public API, and prints a line for each probe named. */
final class HabitProbes {
    private static final Duration PATIENCE = Duration.ofSeconds(20);
    private static final Duration LATE_TIMEOUT = Duration.ofSeconds(1);
    private static final long WORD = 0x0102030405060708L;

    /** So large that closing it unmaps it. */
    private static final int REGION_BYTES = 1 << 20;

    private final Device device;
    private final InetAddress address;
    private final ProtectionDomain domain;
    private final Region region;

    private record Pair(Connection near, Connection far) {}

    private record Late(ConnectionEventChannel events, QueuePair near, Connection far) {
        String end(Duration limit) throws InterruptedException {
            ConnectionEvent event = events.poll(limit);
            return event == null ? "no end" : event.explanation().replaceFirst(":.*", "");
        }
    }

    private HabitProbes(Device device, InetAddress address) {
        this.device = device;
        this.address = address;
        domain = device.defaultDomain();
        region = domain.allocate(4096, Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC);
        region.segment().set(JAVA_LONG, 0, WORD);
    }

    /** Takes a device's name, its address, and the names of methods here. */
    public static void main(String[] arguments) throws Exception {
        for (String probe : List.of(arguments).subList(2, arguments.length)) {
            try (Device device = Device.open(arguments[0])) {
                HabitProbes probes = new HabitProbes(device, InetAddress.ofLiteral(arguments[1]));
                System.out.println(probe + ": "
                        + HabitProbes.class.getDeclaredMethod(probe).invoke(probes));
            }
        }
    }

    int quickSuite() {
        return Suite.run(List.of(device.name(), address.getHostAddress(), "--quick"));
    }

    String choice() {
        try (Device any = Device.open();
                Device serving = Device.openFor(InetAddress.ofLiteral("10.9.0.1"))) {
            return any.name() + " " + serving.name();
        }
    }

    // ---- Short messages that a poll copies.

    Status closeAfterAReceive() throws Exception {
        Pair pair = connect();
        Region inbox = domain.allocate(REGION_BYTES);
        pair.far.receive(1, inbox, 0, 8);
        pair.near.send(2, region, 0, 8);
        sent(pair.near);
        inbox.close();
        return received(pair.far).status();
    }

    boolean closeBeforeAMessage() throws Exception {
        Pair pair = connect();
        try (Arena arena = Arena.ofShared()) {
            pair.far.receive(
                    1, domain.register(arena.allocate(64 * REGION_BYTES).asSlice(0, 8)), 0, 8);
        }
        pair.near.send(2, region, 0, 8);
        // The close would report a failed send that nobody has looked at.
        Status _ = pair.near.sendCompletions().take(PATIENCE).status();
        return received(pair.far).isSuccess();
    }

    String closeUnderASharedReceive() throws Exception {
        SharedReceiveQueue shared = domain.createSharedReceiveQueue(4, 1);
        ConnectionOptions sharing =
                ConnectionOptions.defaults().queues(QueuePairOptions.defaults().sharedReceives(shared));
        Pair pair = connect(ConnectionOptions.defaults(), sharing);
        try (Region inbox = domain.allocate(REGION_BYTES)) {
            shared.receive(1, inbox, 0, 8);
        }
        pair.near.send(2, region, 0, 8);
        boolean delivered = pair.near.sendCompletions().take(PATIENCE).isSuccess();
        pair.far.close();
        QueuePair next = domain.createQueuePair(QueuePairOptions.defaults().sharedReceives(shared));
        return delivered + ", " + refusal(() -> new Wiring().start(next, AddressVector.to(address), next.number()));
    }

    String receiveFromAStaleBatch() throws Exception {
        Pair pair = connect();
        Batch batch = new Batch();
        try (Region inbox = domain.allocate(REGION_BYTES)) {
            batch.receive(1, inbox, 0, 8);
        }
        return refusal(() -> pair.far.post(batch));
    }

    String receiveAtAddressZero() throws Exception {
        Pair pair = connect();
        Region inbox = domain.registerAt(0, domain.allocate(4096).segment());
        try {
            pair.far.receive(1, inbox, 0, 8);
        } catch (UnsupportedOperationException refused) {
            return refused.getMessage();
        }
        pair.near.send(2, region, 0, 8);
        received(pair.far).orThrow();
        return Long.toHexString(inbox.segment().get(JAVA_LONG, 0));
    }

    String closeAfterAReadAndAnAtomic() throws Exception {
        Pair pair = connect();
        Region answers = domain.allocate(REGION_BYTES);
        pair.far.receive(1, region, 100, 100);
        pair.near.read(2, answers, 0, 8, region.remote(), 0);
        pair.near.fetchAndAdd(3, answers, 8, region.remote(), 0, 1);
        pair.near.post(new Batch().send(4).fenced().unsignalled());
        received(pair.far).orThrow();
        answers.close();
        return sent(pair.near).operation() + " " + sent(pair.near).operation();
    }

    // ---- Requests that are used again.

    String emptyAfterFull() throws Exception {
        Pair pair = connect();
        RemoteRegion remote = region.remote();
        pair.near.post(new Batch().write(1, region, 0, 8, remote, 8));
        pair.near.write(2, region, 0, 0, remote, 16);
        pair.near.write(3, region, 0, 8, remote, 24);
        pair.near.post(new Batch().writeInline(4, region.segment(), 0, 0, remote, 32));
        pair.far.receive(5, region, 100, 100);
        pair.near.post(new Batch().send(6));
        long length = received(pair.far).orThrow().length();
        return region.segment().get(JAVA_LONG, 16) + " " + region.segment().get(JAVA_LONG, 32) + " " + length;
    }

    // ---- Addresses.

    String trafficClass() throws Exception {
        ConnectionOptions defaults = ConnectionOptions.defaults();
        return connect().near.query().addressVector().trafficClass() + " "
                + connect(defaults.trafficClass(0), defaults)
                        .near
                        .query()
                        .addressVector()
                        .trafficClass();
    }

    String replyByLid() throws Exception {
        QueuePair queuePair = domain.createQueuePair(QueuePairOptions.defaults().type(QueuePair.Type.DATAGRAM));
        AddressVector self = AddressVector.to(InetAddress.ofLiteral("::"))
                .destinationLid(device.ports().getFirst().lid());
        new Wiring().start(queuePair, self, 0);
        queuePair.receive(1, region, 100, 100);
        queuePair.sendTo(2, region, 0, 8, domain.createAddressHandle(self), queuePair.number(), Wiring.QUEUE_KEY);
        Completion arrival = received(queuePair).orThrow();
        region.segment().asSlice(100, QueuePair.DATAGRAM_HEADER_BYTES).fill((byte) 0);
        AddressVector back = arrival.replyVector(region, 100);
        queuePair.receive(3, region, 200, 100);
        queuePair.sendTo(
                4, region, 0, 8, domain.createAddressHandle(back), arrival.sourceQueuePairNumber(), Wiring.QUEUE_KEY);
        return back.destinationLid() + " " + received(queuePair).status();
    }

    // ---- Capabilities and limits.

    String risky() {
        return device.capabilities().stream()
                .map(Capability::name)
                .filter(name -> name.matches("WINDOWS.*|COMPLETION.*"))
                .toList()
                .toString();
    }

    String deepest() {
        int depth = (int) device.limit(Limit.QUEUE_DEPTH);
        QueuePairOptions deepest = QueuePairOptions.defaults().sendDepth(depth);
        domain.createQueuePair(deepest).close();
        return depth + ", " + refusal(() -> domain.createQueuePair(deepest.inlineBytes(512)));
    }

    String longestInline() throws Exception {
        int bytes = (int) device.limit(Limit.INLINE_BYTES);
        ConnectionOptions options = ConnectionOptions.defaults();
        Pair pair = connect(options.queues(QueuePairOptions.defaults().inlineBytes(bytes)), options);
        pair.far.receive(1, region, 1024, 1024);
        pair.near.sendInline(2, region.segment(), 0, bytes);
        return received(pair.far).orThrow().length() + " " + pair.far.inlineBytes();
    }

    /** That is the state of a queue pair whose connection was refused. */
    String sendAfterFailingEarly() throws Exception {
        QueuePair queuePair = domain.createQueuePair(QueuePairOptions.defaults());
        queuePair.modify(new Wiring().toInit(QueuePair.Type.RELIABLE));
        queuePair.modify(QueuePairAttributes.to(QueuePair.State.ERROR));
        return queuePair.send(1, region, 0, 8)
                ? queuePair.sendCompletions().take(PATIENCE).status().name()
                : "full";
    }

    String fewPieces() throws Exception {
        Connection near = connect().near;
        return near.maxPieces() + ", "
                + refusal(() -> near.post(
                        new Batch().read(1, region, 8, 8, region.remote(), 0).and(region, 16, 8)));
    }

    // ---- The provider's own requests.

    /** More regions than the provider has places for, both before and after connecting, leave the program its depth. */
    String ownMemory() throws Exception {
        ConnectionOptions options =
                ConnectionOptions.defaults().queues(QueuePairOptions.defaults().sendDepth(16));
        List<Region> own = new ArrayList<>();
        Consumer<Connection> allocate =
                far -> IntStream.range(0, 16).forEach(_ -> own.add(far.allocate(64, Access.REMOTE_WRITE)));
        Pair pair = connect(options, options.beforeHandshake(allocate));
        long posted = IntStream.range(0, 16)
                .filter(id -> pair.far.write(id, region, 0, 8, region.remote(), 8))
                .count();
        long completed = 0;
        while (completed < posted && sent(pair.far).id() == completed) {
            completed++;
        }
        allocate.accept(pair.far);
        List<Object> seen = new ArrayList<>(
                List.of(posted, completed, pair.far.sendCompletions().poll(_ -> {}, 1)));
        for (Region target : own) {
            pair.near.write(1, region, 0, 8, target.remote(), 0);
            sent(pair.near);
        }
        seen.add(own.stream()
                .filter(target -> target.segment().get(JAVA_LONG, 0) == WORD)
                .count());
        for (Region target : List.of(own.getFirst(), own.getLast())) {
            Connection stranger = connect().near;
            stranger.write(1, region, 0, 8, target.remote(), 8);
            seen.add(stranger.sendCompletions().take(PATIENCE).status());
        }
        return seen.toString();
    }

    long closeAfterAnUnsignalledSend() throws Exception {
        Pair pair = connect();
        pair.near.post(new Batch().send(1, region, 0, 8).unsignalled());
        CompletableFuture.delayedExecutor(100, TimeUnit.MILLISECONDS).execute(() -> pair.far.receive(2, region, 8, 8));
        pair.near.close();
        return received(pair.far).orThrow().length();
    }

    /** The first peer takes an unsignalled send before it leaves, and the second does not. */
    String closeAfterThePeerLeft() throws Exception {
        List<String> seen = new ArrayList<>();
        for (boolean takes : List.of(true, false)) {
            Pair pair = connect();
            pair.near.post(new Batch().send(1, region, 0, 8).unsignalled());
            if (takes) {
                pair.far.receive(2, region, 8, 8);
                received(pair.far).orThrow();
                // Time for the acknowledgement, which nothing shows.
                Thread.sleep(100);
            }
            pair.far.close();
            pair.near.awaitDisconnect(PATIENCE);
            seen.add(refusal(pair.near::close));
        }
        return String.join(" | ", seen);
    }

    /** Closes one queue pair and resets another, each in the middle of a shared receive. Returns what becomes of those. */
    String leaveWhileFilling() throws Exception {
        SharedReceiveQueue shared = domain.createSharedReceiveQueue(4, 1);
        CompletionQueue completions = device.createCompletionQueue(512);
        ConnectionOptions sharing = ConnectionOptions.defaults()
                .queues(QueuePairOptions.defaults().sharedReceives(shared).receiveCompletions(completions));
        List<String> seen = new ArrayList<>();
        Consumer<Connection> reset = far -> far.modify(QueuePairAttributes.to(QueuePair.State.RESET));
        int id = 0;
        for (Consumer<Connection> leave : List.of(Connection::close, reset)) {
            Pair pair = connect(ConnectionOptions.defaults(), sharing);
            shared.receive(++id, region, 8, 8);
            pair.near.send(0, region, 0, 8);
            sent(pair.near);
            leave.accept(pair.far);
            completions.poll(completion -> seen.add(completion.id() + " " + completion.status()), 4);
        }
        return seen.toString();
    }

    /** Without its peer's queue pair, a connection is as silent as if the host had died. */
    String idleUntilThePeerIsSilent() throws Exception {
        Duration timeout = Duration.ofSeconds(1);
        Pair pair = connect(ConnectionOptions.defaults().peerTimeout(timeout), ConnectionOptions.defaults());
        boolean endedEarly = pair.near.awaitDisconnect(timeout);
        pair.far.modify(QueuePairAttributes.to(QueuePair.State.RESET));
        pair.near.awaitDisconnect(PATIENCE);
        return endedEarly + " " + pair.near.endCause().reason() + " "
                + pair.near.sendCompletions().poll(_ -> {}, 1);
    }

    /** A request that may be waiting for a receive is no silence. Any other is, long before the device's 17 s. */
    String timeoutSetAfterConnecting() throws Exception {
        Late patient = connectThenSetTimeout(ConnectionParameters.defaults());
        patient.near.writeWithImmediate(1, region, 0, 8, region.remote(), 8, 0);
        patient.near.send(2, region, 0, 8);
        String whileWaiting = patient.end(LATE_TIMEOUT);
        patient.far.receive(3, region, 0, 0);
        sent(patient.near);
        whileWaiting += ", " + patient.end(LATE_TIMEOUT);
        patient.far.receive(4, region, 8, 8);
        sent(patient.near);
        patient.far.modify(QueuePairAttributes.to(QueuePair.State.RESET));

        // Netty's connections are like this one.
        Late credited = connectThenSetTimeout(ConnectionParameters.defaults().rnrRetries(0));
        credited.far.modify(QueuePairAttributes.to(QueuePair.State.RESET));
        credited.near.writeWithImmediate(5, region, 0, 8, region.remote(), 8, 0);
        Duration limit = LATE_TIMEOUT.multipliedBy(8);
        return whileWaiting + ", " + patient.end(limit) + ", " + credited.end(limit);
    }

    private Late connectThenSetTimeout(ConnectionParameters servers) throws Exception {
        ConnectionEventChannel events = device.createConnectionEventChannel();
        ConnectionId id = events.createId(PortSpace.RELIABLE);
        QueuePair near = domain.createQueuePair(QueuePairOptions.defaults());
        try (Listener listener = device.listen(new InetSocketAddress(address, 0))) {
            id.resolveAddress(listener.localAddress());
            events.poll(PATIENCE);
            id.resolveRoute();
            events.poll(PATIENCE);
            id.attachQueuePair(near);
            id.connect(ConnectionParameters.defaults());
            Connection far = listener.accept(ConnectionOptions.defaults().parameters(servers));
            events.poll(PATIENCE);
            id.setPeerTimeout(LATE_TIMEOUT);
            return new Late(events, near, far);
        }
    }

    /** Each side leaves as soon as it has the connection. Returns what the other makes of that. */
    String leaveAtOnce() throws Exception {
        List<String> seen = new ArrayList<>();
        for (Consumer<Connection> leave : List.<Consumer<Connection>>of(Connection::close, Connection::disconnect)) {
            seen.add(endSeen(leave, _ -> {}, true));
            seen.add(endSeen(_ -> {}, leave, false));
        }
        return seen.toString();
    }

    /** Returns what a server makes of a close and of an abort, when it learns of them only by probing. */
    String leaveUnheard() throws Exception {
        ConnectionOptions options = ConnectionOptions.defaults();
        List<String> seen = new ArrayList<>();
        for (Consumer<Connection> leave : List.<Consumer<Connection>>of(Connection::close, Connection::disconnect)) {
            Pair pair = connect(options, options.peerTimeout(LATE_TIMEOUT));
            leave.accept(pair.near);
            seen.add(endOf(pair.far));
        }
        return seen.toString();
    }

    private static String endOf(Connection stayer) throws InterruptedException {
        stayer.awaitDisconnect(PATIENCE);
        RdmaException cause = stayer.endCause();
        return stayer.isConnected() ? "no end" : cause == null ? "clean" : "" + cause.reason();
    }

    private String endSeen(Consumer<Connection> server, Consumer<Connection> client, boolean byClient)
            throws Exception {
        try (Listener listener = device.listen(new InetSocketAddress(address, 0))) {
            FutureTask<Connection> accepted = new FutureTask<>(() -> {
                Connection far = listener.accept();
                server.accept(far);
                return far;
            });
            Thread.ofPlatform().daemon().start(accepted);
            Connection near = device.connect(listener.localAddress());
            client.accept(near);
            return endOf(byClient ? near : accepted.get());
        } catch (RejectedException rejected) {
            return "" + rejected.reason();
        }
    }

    // ---- Other transports.

    String everyIwarpVerb() throws Exception {
        ConnectionOptions options = ConnectionOptions.defaults();
        Pair pair =
                connect(options, options.privateData(region.remote().toBytes()).beforeHandshake(far -> {
                    far.receive(1, region, 8, 8);
                    far.receive(2, region, 0, 0);
                    far.receive(3, region, 100, 8);
                }));
        RemoteRegion remote = RemoteRegion.fromBytes(pair.near.peerPrivateData());
        pair.near.send(4, region, 0, 8);
        pair.near.send(5, region, 0, 0);
        pair.near.write(6, region, 0, 8, remote, 16);
        pair.near.read(7, region, 24, 8, remote, 16);
        for (int id = 4; id <= 7; id++) {
            sent(pair.near);
        }
        List<Object> seen = new ArrayList<>(
                List.of(received(pair.far).length(), received(pair.far).length(), pair.far.state()));
        seen.add(Stream.of(8, 16, 24).allMatch(offset -> region.segment().get(JAVA_LONG, offset) == WORD));
        pair.near.close();
        seen.add(pair.far.awaitDisconnect(PATIENCE));
        seen.add(received(pair.far).status());
        pair.far.receive(8, region, 0, 8);
        seen.add(received(pair.far).status());
        return seen.toString();
    }

    String whatIwarpLacks() throws Exception {
        Connection near = connect().near;
        QueuePair byHand = domain.createQueuePair(QueuePairOptions.defaults());
        return String.join(
                " | ",
                refusal(() -> near.sendWithImmediate(1, region, 0, 8, 1)),
                refusal(() -> near.writeWithImmediate(1, region, 0, 8, region.remote(), 8, 1)),
                refusal(() -> domain.createQueuePair(QueuePairOptions.defaults().type(QueuePair.Type.DATAGRAM))),
                refusal(() -> new Wiring().start(byHand, AddressVector.to(address), byHand.number())));
    }

    String rejections() throws Exception {
        List<String> seen = new ArrayList<>();
        InetSocketAddress server;
        try (Listener listener = device.listen(new InetSocketAddress(address, 0))) {
            server = listener.localAddress();
            Thread.ofPlatform().start(new FutureTask<>(() -> {
                listener.poll(PATIENCE).reject(new byte[] {42});
                return null;
            }));
            seen.add(rejectionBy(server));
        }
        seen.add(rejectionBy(server));
        return seen.toString();
    }

    String onlyDatagrams() {
        QueuePairOptions options = QueuePairOptions.defaults();
        return domain.createQueuePair(options.type(QueuePair.Type.DATAGRAM)).type() + " | "
                + refusal(() -> domain.createQueuePair(options)) + " | "
                + refusal(() -> device.listen(new InetSocketAddress(address, 0)));
    }

    String aSecondDevice() throws Exception {
        Pair pair = connect();
        pair.near.read(1, region, 8, 8, region.remote(), 0);
        try (Device second = Device.open(device.name())) {
            return sent(pair.near).status() + ", " + refusal(() -> second.listen(new InetSocketAddress(address, 0)));
        }
    }

    private String rejectionBy(InetSocketAddress server) throws InterruptedException {
        try {
            return "accepted " + device.connect(server);
        } catch (RejectedException rejected) {
            return rejected.rejectCode() + ":"
                    + (rejected.peerPrivateData().length == 0 ? 0 : rejected.peerPrivateData()[0]);
        }
    }

    private Pair connect() throws Exception {
        return connect(ConnectionOptions.defaults(), ConnectionOptions.defaults());
    }

    private Pair connect(ConnectionOptions near, ConnectionOptions far) throws Exception {
        try (Listener listener = device.listen(new InetSocketAddress(address, 0))) {
            FutureTask<Connection> accepted = new FutureTask<>(() -> listener.accept(far));
            Thread.ofPlatform().daemon().start(accepted);
            return new Pair(device.connect(listener.localAddress(), near), accepted.get());
        }
    }

    private static Completion sent(QueuePair queuePair) throws InterruptedException {
        return queuePair.sendCompletions().take(PATIENCE).orThrow();
    }

    private static Completion received(QueuePair queuePair) throws InterruptedException {
        return queuePair.receiveCompletions().take(PATIENCE);
    }

    private static String refusal(Runnable attempt) {
        try {
            attempt.run();
            return "no refusal";
        } catch (RuntimeException refused) {
            return refused.getMessage();
        }
    }
}
