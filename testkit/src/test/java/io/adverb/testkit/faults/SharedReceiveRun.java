package io.adverb.testkit.faults;

import io.adverb.Access;
import io.adverb.Batch;
import io.adverb.Completion;
import io.adverb.CompletionQueue;
import io.adverb.ProtectionDomain;
import io.adverb.QueuePair;
import io.adverb.QueuePairOptions;
import io.adverb.Region;
import io.adverb.SharedReceiveQueue;
import io.adverb.Window;
import io.adverb.testkit.network.Network;
import io.adverb.testkit.network.Node;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/** Queue pairs that compete for a few shared receives each deliver every send once, and each invalidation runs once. */
final class SharedReceiveRun extends SeededRun {
    private static final int MOST_MESSAGES = 8;
    private static final int INVALIDATES_NOTHING = 0;

    private final class Sender {
        final QueuePair queuePair;
        final Region source;
        final int[] lengths = random.ints(random.nextInt(1, MOST_MESSAGES + 1), 0, roomBytes + 1)
                .toArray();
        final int[] keys = new int[lengths.length];
        int completed;
        int delivered;

        Sender(QueuePair queuePair) {
            this.queuePair = queuePair;
            source = region(queuePair.domain(), (long) roomBytes + MOST_MESSAGES);
            source.segment().copyFrom(Weather.noise(random, (int) source.length()));
        }
    }

    private final Node server = addNode();
    private final int roomBytes = 4 * mtuBytes;
    private final int depth = random.nextInt(1, 5);
    private final ProtectionDomain domain = server.device().defaultDomain();
    private final SharedReceiveQueue shared = own(domain.createSharedReceiveQueue(depth, 1));
    private final CompletionQueue arrivals = own(server.device().createCompletionQueue(depth));
    private final Region buffers = region(domain, (long) depth * roomBytes, Access.WINDOW_BIND);
    private final List<Sender> senders = new ArrayList<>();
    private final ArrayDeque<Long> freeBuffers = new ArrayDeque<>();
    private int expected;
    private int seen;

    SharedReceiveRun(Network network) {
        super(network);
    }

    @Override
    void play() throws InterruptedException {
        Weather.start(network, random);
        Node client = addNode();
        for (int count = random.nextInt(2, 4); count > 0; count--) {
            start(random.nextInt(4) == 0 ? addNode() : client);
        }
        for (long buffer = 0; buffer < depth; buffer++) {
            freeBuffers.add(buffer);
        }
        drive(this::turn, () -> seen == expected);
        network.faults().heal();
        while (!freeBuffers.isEmpty()) {
            repost();
        }
        network.runFor(Duration.ofMillis(100));
        check(turn() == expected, "late copies complete nothing");
    }

    private void start(Node client) throws InterruptedException {
        QueuePairOptions queues =
                QueuePairOptions.defaults().sendDepth(MOST_MESSAGES).receiveDepth(0);
        Sender sender = new Sender(queuePair(client, queues));
        QueuePair receiver = queuePair(server, queues.sharedReceives(shared).receiveCompletions(arrivals));
        receiver.setAttachment(sender);
        wiring().join(sender.queuePair, addressOf(client), receiver, addressOf(server));
        Batch batch = new Batch();
        for (int id = 0; id < sender.lengths.length; id++) {
            batch.send(id, sender.source, id, sender.lengths[id]);
            if (random.nextInt(3) == 0) {
                Window window = own(domain.createWindow(Window.Type.TYPE_2));
                receiver.bind(0, window, buffers, 0, 1, Access.REMOTE_READ);
                receiver.sendCompletions().take(PATIENCE).orThrow();
                sender.keys[id] = window.remote().key();
                batch.withInvalidate(sender.keys[id]);
            }
        }
        expected += 2 * sender.queuePair.post(batch);
        senders.add(sender);
    }

    private int turn() {
        while (!freeBuffers.isEmpty() && random.nextBoolean()) {
            repost();
        }
        seen += arrivals.poll(this::onArrival, depth);
        for (Sender sender : senders) {
            seen += sender.queuePair
                    .sendCompletions()
                    .poll(
                            completion -> check(
                                    completion.orThrow().id() == sender.completed++,
                                    "sends complete once and in order"),
                            MOST_MESSAGES);
        }
        return seen;
    }

    private void repost() {
        long buffer = freeBuffers.remove();
        check(shared.receive(buffer, buffers, buffer * roomBytes, roomBytes), "a completed receive frees its place");
    }

    private void onArrival(Completion completion) {
        Sender sender = (Sender) completion.orThrow().queuePair().attachment();
        int id = sender.delivered++;
        check(
                id < sender.lengths.length && !freeBuffers.contains(completion.id()),
                "a message arrives once",
                completion);
        MemorySegment bytes = buffers.segment().asSlice(completion.id() * roomBytes, completion.length());
        check(
                bytes.mismatch(sender.source.segment().asSlice(id, sender.lengths[id])) < 0,
                "a message keeps its bytes",
                completion);
        int key = completion.hasInvalidatedKey() ? completion.invalidatedKey() : INVALIDATES_NOTHING;
        check(key == sender.keys[id], "a message invalidates the key that it names", completion);
        bytes.fill((byte) 0);
        freeBuffers.add(completion.id());
    }
}
