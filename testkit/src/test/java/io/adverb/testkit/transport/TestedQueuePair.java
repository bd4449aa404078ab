package io.adverb.testkit.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Access;
import io.adverb.AddressVector;
import io.adverb.DeviceEvent;
import io.adverb.Operation;
import io.adverb.QueuePair;
import io.adverb.QueuePair.State;
import io.adverb.QueuePairAttributes;
import io.adverb.spi.CompletionQueueDriver;
import io.adverb.spi.CompletionRecord;
import io.adverb.spi.QueuePairDriver;
import io.adverb.spi.QueuePairSpec;
import io.adverb.spi.WorkRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.function.UnaryOperator;

/** A queue pair under test, with one completion queue and a record of its events. */
final class TestedQueuePair {
    static final int DEPTH = 64;
    static final int PIECES = 4;
    static final int INLINE_BYTES = 64;
    static final int QUEUE_KEY = 0x1111;

    final List<DeviceEvent.Type> events = new ArrayList<>();
    final CompletionQueueDriver queue;
    final QueuePairDriver driver;

    private final Script script;
    private final QueuePair.Type type;

    TestedQueuePair(Script script, QueuePair.Type type, int completionCapacity) {
        this.script = script;
        this.type = type;
        queue = script.device.createCompletionQueue(completionCapacity, 0, () -> {}, (event, _) -> events.add(event));
        driver = script.domain.createQueuePair(
                new QueuePairSpec(type, queue, queue, null, DEPTH, DEPTH, PIECES, PIECES, INLINE_BYTES),
                (event, _) -> events.add(event));
    }

    /** Walks from RESET to READY_TO_SEND, with the usual attributes as changed. */
    TestedQueuePair ready(UnaryOperator<QueuePairAttributes> changes) {
        QueuePairAttributes all = changes.apply(usualAttributes());
        QueuePairAttributes init =
                QueuePairAttributes.to(State.INIT).port(1).partitionKeyIndex(all.partitionKeyIndex());
        QueuePairAttributes receiving = QueuePairAttributes.to(State.READY_TO_RECEIVE);
        QueuePairAttributes sending =
                QueuePairAttributes.to(State.READY_TO_SEND).sendPsn(all.sendPsn());
        if (type != QueuePair.Type.DATAGRAM) {
            receiving = receiving
                    .addressVector(all.addressVector())
                    .pathMtuBytes(all.pathMtuBytes())
                    .remoteQueuePairNumber(all.remoteQueuePairNumber())
                    .receivePsn(all.receivePsn());
        }
        if (type == QueuePair.Type.RELIABLE) {
            receiving = receiving.incomingReadDepth(all.incomingReadDepth()).rnrDelay(all.rnrDelay());
            sending = sending.ackTimeout(all.ackTimeout())
                    .retries(all.retries())
                    .rnrRetries(all.rnrRetries())
                    .outgoingReadDepth(all.outgoingReadDepth());
        }
        driver.modify(type == QueuePair.Type.DATAGRAM ? init.queueKey(QUEUE_KEY) : init.access(all.access()));
        driver.modify(receiving);
        driver.modify(sending);
        return this;
    }

    /** Sends it packets from the peer, which arrive together. */
    void in(Frame... frames) {
        for (Frame frame : frames) {
            script.peer.send(script.node.host().ipv4(), frame.to(driver.number()));
        }
    }

    void post(WorkRequest... requests) {
        assertThat(driver.postSends(requests, 0, requests.length)).isEqualTo(requests.length);
    }

    void post(Operation operation, long id, long lengthBytes) {
        post(script.request(operation, id, lengthBytes));
    }

    /** Posts a receive at the start of the blank region. */
    void receive(long id, int lengthBytes) {
        receive(script.request(Operation.RECEIVE, id, lengthBytes));
    }

    void receive(WorkRequest request) {
        assertThat(driver.postReceives(new WorkRequest[] {request}, 0, 1)).isOne();
    }

    void moveTo(State state) {
        driver.modify(QueuePairAttributes.to(state));
    }

    State state() {
        return driver.query().state();
    }

    List<CompletionRecord> completions() {
        script.network.settle();
        List<CompletionRecord> all = new ArrayList<>();
        CompletionRecord[] one = {new CompletionRecord()};
        while (queue.poll(one, 1) == 1) {
            all.add(one[0]);
            one[0] = new CompletionRecord();
        }
        return all;
    }

    /** Takes every completion, each named by its id and status: "1 SUCCESS". */
    void expectCompleted(String... described) {
        assertThat(completions()).map(one -> one.id + " " + one.status).containsExactly(described);
    }

    private QueuePairAttributes usualAttributes() {
        return QueuePairAttributes.none()
                .partitionKeyIndex(0)
                .access(EnumSet.allOf(Access.class))
                .addressVector(AddressVector.to(script.peer.host().ipv4()))
                .pathMtuBytes(Script.MTU)
                .remoteQueuePairNumber(script.peer.queuePairNumber(7))
                .receivePsn(0)
                .sendPsn(0)
                .incomingReadDepth(4)
                .outgoingReadDepth(4)
                .rnrDelay(Duration.ofNanos(640_000))
                .ackTimeout(Duration.ofSeconds(1))
                .retries(7)
                .rnrRetries(7);
    }
}
