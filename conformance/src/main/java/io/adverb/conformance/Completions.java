package io.adverb.conformance;

import static io.adverb.Capability.COMPLETION_QUEUE_RESIZE;
import static io.adverb.conformance.Expect.badArgument;
import static io.adverb.conformance.Expect.badState;
import static io.adverb.conformance.Expect.check;
import static io.adverb.conformance.Expect.completes;
import static io.adverb.conformance.Expect.equal;
import static io.adverb.conformance.Expect.fails;
import static io.adverb.conformance.Expect.present;
import static io.adverb.conformance.Expect.received;
import static io.adverb.conformance.Expect.refused;
import static io.adverb.conformance.Expect.sent;

import io.adverb.Completion;
import io.adverb.CompletionChannel;
import io.adverb.CompletionQueue;
import io.adverb.DeviceEvent;
import io.adverb.Limit;
import io.adverb.QueuePair;
import io.adverb.QueuePair.State;
import io.adverb.QueuePairAttributes;
import io.adverb.RdmaException.Reason;
import io.adverb.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;

/** Completion queues and their channels. */
final class Completions extends Area {
    Completions(Rig rig) {
        super(rig);
    }

    @Checks
    void aSharedQueueNamesEachCompletionsQueuePair() throws InterruptedException {
        CompletionQueue shared = near.device.createCompletionQueue(16);
        check(shared.capacity() >= 16, "the queue has its capacity");
        for (int id = 0; id < 3; id++) {
            QueuePair queuePair = wire(QUEUES.completions(shared), QUEUES).near;
            queuePair.setAttachment(id);
            queuePair.post(batch.clear().write(id));
        }
        for (int count = 0; count < 3; count++) {
            Completion completion = shared.take(PATIENCE);
            equal(completion.queuePair().attachment(), (Object) (int) completion.id(), "the attachment");
        }
    }

    @Checks
    void aPollKeepsToItsLimitAndLosesNothingIfTheHandlerThrows() throws InterruptedException {
        CompletionQueue queue = flushedReceives(40).receiveCompletions();
        List<Long> ids = new ArrayList<>();
        equal(queue.poll(completion -> ids.add(completion.id()), 1, PATIENCE), 1, "the count shown");
        refused(
                ArithmeticException.class,
                () -> queue.poll(
                        completion -> {
                            ids.add(completion.id());
                            throw new ArithmeticException();
                        },
                        30,
                        PATIENCE));
        while (ids.size() < 40) {
            int shown = queue.poll(completion -> ids.add(completion.id()), 17, PATIENCE);
            check(shown > 0 && shown <= 17, "a poll shows at most its limit");
        }
        equal(ids, LongStream.range(0, 40).boxed().toList(), "the order");
        equal(queue.poll(completion -> {}, 1), 0, "the count shown by an empty queue");
        badArgument(() -> queue.poll(completion -> {}, 0), "limit");
    }

    @Checks
    void aHandlerMayPostPollAndClose() throws InterruptedException {
        Pair<QueuePair> pair = wire();
        CompletionQueue queue = pair.near.sendCompletions();
        pair.near.post(batch.write(1));
        int shown = queue.poll(
                completion -> {
                    pair.near.post(batch.clear().write(2));
                    while (!rig.isSimulated() && queue.poll(inner -> equal(inner.id(), 2, "the inner id"), 1) == 0) {
                        Thread.onSpinWait();
                    }
                    equal(completion.id(), 1, "the outer id, after the inner poll");
                    near.device.close();
                },
                8,
                PATIENCE);
        equal(shown, 1, "the count shown");
    }

    @Checks
    void anOverrunIsReportedAfterTheCompletionsThatFitted() throws InterruptedException {
        CompletionQueue small = near.device.createCompletionQueue(4);
        int capacity = small.capacity();
        Pair<QueuePair> pair = wire(QUEUES.sendDepth(capacity + 4).sendCompletions(small), QUEUES);
        for (int id = 0; id < capacity + 4; id++) {
            batch.write(id);
        }
        pair.near.post(batch);
        near.hears(DeviceEvent.Type.COMPLETION_QUEUE_ERROR, small);
        if (isSoftware()) {
            near.hears(DeviceEvent.Type.QUEUE_PAIR_FATAL, pair.near);
            equal(pair.near.state(), State.ERROR, "the state");
        }
        for (int id = 0; id < capacity; id++) {
            sent(pair.near, id);
        }
        fails(Reason.OVERRUN, () -> small.take(PATIENCE));
        pair.near.close();
        small.close();
    }

    @Checks(needs = COMPLETION_QUEUE_RESIZE)
    void resizingKeepsTheCompletions() throws InterruptedException {
        CompletionQueue queue = far.device.createCompletionQueue(8);
        Pair<QueuePair> pair = wire(QUEUES, QUEUES.receiveCompletions(queue));
        deliver(pair, 0, 5);
        for (int id = 0; id < 5; id++) {
            received(pair.far, id);
        }
        // These wrap around the end of a ring.
        deliver(pair, 5, 12);
        try {
            queue.resize(2);
            check(queue.capacity() >= 7, "a queue that was not refused a smaller size still holds its completions");
        } catch (IllegalArgumentException tooSmall) {
            check(queue.capacity() >= 8, "a refusal leaves the capacity");
        }
        queue.resize(100);
        check(queue.capacity() >= 100, "the queue has its new capacity");
        deliver(pair, 12, 100);
        for (int id = 5; id < 100; id++) {
            received(pair.far, id);
        }
        queue.resize(2);
        carriesAMessage(pair);
    }

    @Checks(tier = Tier.QUICK)
    void eachArmingGivesOneEvent() throws InterruptedException {
        CompletionChannel channel = far.device.createCompletionChannel();
        CompletionQueue queue = channel.createCompletionQueue(16, 0);
        Pair<QueuePair> pair = wire(QUEUES, QUEUES.receiveCompletions(queue));
        deliver(pair, 0, 1);
        equal(channel.poll(MOMENT), null, "the event of a queue that is not armed");
        for (int round = 0; round < 2; round++) {
            queue.poll(completion -> {}, 16);
            queue.arm();
            queue.arm();
            deliver(pair, 0, 3);
            equal(channel.poll(PATIENCE), queue, "the event's queue");
            equal(channel.poll(MOMENT), null, "a second event");
        }
    }

    @Checks
    void armingForSolicitedIgnoresOtherSuccesses() throws InterruptedException {
        CompletionChannel channel = far.device.createCompletionChannel();
        CompletionQueue queue = channel.createCompletionQueue(16, 0);
        Pair<QueuePair> pair = wire(QUEUES, QUEUES.receiveCompletions(queue));
        queue.armForSolicited();
        deliver(pair, 0, 2);
        equal(channel.poll(MOMENT), null, "the event for a plain send");
        pair.far.post(batch.clear().receive(1, far.region, 0, 3000).receive(2).receive(3));
        pair.near.post(batch.clear().send(1, near.region, 0, 3000).solicited());
        equal(channel.poll(PATIENCE), queue, "the event for a solicited send");
        queue.armForSolicited();
        pair.near.post(batch.clear().write(2).withImmediate(0).solicited());
        equal(channel.poll(PATIENCE), queue, "the event for a solicited write");
        queue.armForSolicited();
        pair.far.modify(QueuePairAttributes.to(State.ERROR));
        equal(channel.poll(Case.patience()), queue, "the event for a failure");
    }

    @Checks
    void queuesShareAChannelAndCloseWithEventsUnread() throws InterruptedException {
        CompletionChannel channel = far.device.createCompletionChannel();
        int vectors = (int) far.device.limit(Limit.COMPLETION_VECTORS);
        badArgument(() -> channel.createCompletionQueue(4, vectors), "vector");
        List<Pair<QueuePair>> pairs = new ArrayList<>();
        for (int index = 0; index < 3; index++) {
            CompletionQueue queue = channel.createCompletionQueue(4, index % vectors);
            queue.arm();
            pairs.add(wire(QUEUES, QUEUES.receiveCompletions(queue)));
            deliver(pairs.getLast(), 0, 1);
        }
        badState(channel::close, "CompletionQueue");
        pairs.get(1).far.close();
        pairs.get(1).far.receiveCompletions().close();
        equal(
                Set.of(present(channel.poll(PATIENCE), "one event"), present(channel.poll(PATIENCE), "another event")),
                Set.of(pairs.get(0).far.receiveCompletions(), pairs.get(2).far.receiveCompletions()),
                "the events' queues");
        equal(channel.poll(), null, "the closed queue's event");
    }

    @Checks
    void armingAndWaitingNeedTheirKindOfQueue() {
        badState(near.device.createCompletionQueue(4)::arm, "channel");
        badState(
                () -> near.device
                        .createCompletionChannel()
                        .createCompletionQueue(4, 0)
                        .take(MOMENT),
                "channel");
    }

    @Checks
    void completionsOutliveTheirQueuePair() throws InterruptedException {
        CompletionQueue queue = far.device.createCompletionQueue(8);
        Pair<QueuePair> pair = wire(QUEUES, QUEUES.completions(queue));
        deliver(pair, 0, 2);
        pair.far.close();
        equal(completes(queue, 0, Status.SUCCESS).queuePair(), pair.far, "the queue pair");
        completes(queue, 1, Status.SUCCESS);
    }

    /** Completes receives with these ids at the far end, and leaves them unpolled. */
    private void deliver(Pair<QueuePair> pair, int from, int to) throws InterruptedException {
        for (int id = from; id < to; id++) {
            pair.far.post(batch.clear().receive(id));
            pair.near.post(batch.clear().send(id));
        }
        for (int id = from; id < to; id++) {
            sent(pair.near, id);
        }
    }

    private QueuePair flushedReceives(int count) {
        QueuePair queuePair = wire().near;
        for (int id = 0; id < count; id++) {
            queuePair.receive(id, near.region, 0, 8);
        }
        queuePair.modify(QueuePairAttributes.to(State.ERROR));
        return queuePair;
    }
}
