package io.adverb.testkit.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Operation;
import io.adverb.QueuePair;
import io.adverb.QueuePairAttributes;
import io.adverb.soft.SoftDevice;
import io.adverb.soft.SoftDomain;
import io.adverb.soft.link.Counter;
import io.adverb.spi.RegionDriver;
import io.adverb.spi.Rights;
import io.adverb.spi.WorkRequest;
import io.adverb.testkit.network.Network;
import io.adverb.testkit.network.Node;
import io.adverb.testkit.network.ScriptedDevice;
import io.adverb.testkit.network.SimulatedPacket;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;

/** One adapter, used through its raw drivers, facing a peer that the test plays packet by packet. */
abstract class Script {
    static final int MTU = 1024;
    static final int ALL_RIGHTS =
            Rights.LOCAL_WRITE | Rights.REMOTE_READ | Rights.REMOTE_WRITE | Rights.REMOTE_ATOMIC | Rights.WINDOW_BIND;

    /** The address of a region that holds the pattern. */
    static final long FULL = 0x100_0000;

    /** The address of a region that starts as zeros. */
    static final long BLANK = 0x200_0000;

    static final int REGION_BYTES = 256 << 10;
    static final long FAR_ADDRESS = 0x7000_0000_0000L;
    static final int FAR_KEY = 0x1234;

    private static final MemorySegment PATTERN =
            Arena.ofAuto().allocateFrom(ValueLayout.JAVA_BYTE, Frame.pattern(0, REGION_BYTES));

    final Network network = new Network(1);
    final ScriptedDevice peer = network.addHost().addPeer();
    final Node node;
    final SoftDomain domain;
    final MemorySegment blank = Arena.ofAuto().allocate(REGION_BYTES, Long.BYTES);
    final RegionDriver fullRegion;
    final int fullKey;
    final int blankKey;
    SoftDevice device;

    /** Stops the network from running the adapter's turns, for a script that runs them itself. */
    boolean turnedByHand;

    Script() {
        node = network.addHost()
                .addNode(
                        link -> device = SoftDevice.withoutThreads(link),
                        soft -> turnedByHand ? 0 : soft.turn(),
                        soft -> turnedByHand ? Long.MAX_VALUE : soft.deadlineNanos());
        domain = device.createDomain();
        fullRegion = domain.register(PATTERN, FULL, Rights.REMOTE_READ | Rights.WINDOW_BIND, () -> {});
        fullKey = fullRegion.localKey();
        blankKey = domain.register(blank, BLANK, ALL_RIGHTS, () -> {}).localKey();
    }

    @AfterEach
    void checkInvariantsAndClose() {
        try (network) {
            assertThat(count(Counter.INTERNAL_ERRORS)).isZero();
        }
    }

    /** Returns a reliable queue pair that is ready to send, with both PSNs at 0. */
    TestedQueuePair connect() {
        return connect(attributes -> attributes);
    }

    TestedQueuePair connect(UnaryOperator<QueuePairAttributes> changes) {
        return new TestedQueuePair(this, QueuePair.Type.RELIABLE, TestedQueuePair.DEPTH * 2).ready(changes);
    }

    /** Has another connection to the peer stream for a while, so that the shared window is past its cautious first flight. */
    void openWindow() {
        TestedQueuePair other = connect();
        for (int round = 0; round < 3; round++) {
            other.post(Operation.WRITE, round, REGION_BYTES);
            for (List<SimulatedPacket> flight = packets(); !flight.isEmpty(); flight = packets()) {
                other.in(Frame.ack(flight.getLast().psn()));
            }
        }
    }

    TestedQueuePair open(QueuePair.Type type) {
        return new TestedQueuePair(this, type, TestedQueuePair.DEPTH * 2).ready(attributes -> attributes);
    }

    /** Lets the adapter take what was sent to it, polls it once more, and returns all that the peer has been sent. */
    List<SimulatedPacket> packets() {
        network.settle();
        device.progress();
        return peer.drain();
    }

    void expect(String... described) {
        assertThat(packets()).map(Op::describe).containsExactly(described);
    }

    void runMillis(long millis) {
        network.runFor(Duration.ofMillis(millis));
    }

    long count(Counter counter) {
        return node.count(counter);
    }

    byte[] landed(int offset, int length) {
        return blank.asSlice(offset, length).toArray(ValueLayout.JAVA_BYTE);
    }

    void expectNothingLanded() {
        assertThat(blank.mismatch(MemorySegment.ofArray(new byte[REGION_BYTES])))
                .isEqualTo(-1);
    }

    /** Returns a signalled request, which sends from the full region or fetches into the blank one. */
    WorkRequest request(Operation operation, long id, long lengthBytes) {
        boolean sends = operation == Operation.SEND || operation == Operation.WRITE;
        return request(operation, id, sends ? fullKey : blankKey, sends ? FULL : BLANK, lengthBytes);
    }

    static WorkRequest request(Operation operation, long id, int key, long address, long lengthBytes) {
        WorkRequest request = new WorkRequest();
        request.reset(operation, id, WorkRequest.SIGNALLED);
        request.addPiece(key, address, lengthBytes);
        request.remoteAddress = FAR_ADDRESS;
        request.remoteKey = FAR_KEY;
        return request;
    }

    static WorkRequest flagged(WorkRequest request, int flags) {
        request.flags |= flags;
        return request;
    }
}
