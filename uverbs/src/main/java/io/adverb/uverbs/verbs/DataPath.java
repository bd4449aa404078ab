package io.adverb.uverbs.verbs;

import io.adverb.soft.SoftDevice;
import java.util.ArrayDeque;
import java.util.Queue;

/** Moves requests from programs' rings to the adapter, and completions back. Idle queues cost it nothing. */
final class DataPath {
    final Staging staging = new Staging();
    private final SoftDevice device;
    private final Queue<NativeQueuePair> toFetch = new ArrayDeque<>();
    private final Queue<CompletionRing> toPublish = new ArrayDeque<>();

    DataPath(SoftDevice device) {
        this.device = device;
        // A program may exit as soon as it sees a completion, and this process with it.
        device.engine().stopHoldingAcks();
    }

    void fetchSoon(NativeQueuePair queuePair) {
        if (!queuePair.listed) {
            queuePair.listed = true;
            toFetch.add(queuePair);
        }
    }

    void publishSoon(CompletionRing queue) {
        toPublish.add(queue);
    }

    /** Runs a turn of the adapter, and returns true if another should follow at once. */
    boolean turn() {
        boolean fetched = fetch();
        int work = device.turn();
        publish();
        return fetched || work > 0;
    }

    /** Shows programs what has been received and completed. */
    void publish() {
        staging.flush();
        for (CompletionRing queue = toPublish.poll(); queue != null; queue = toPublish.poll()) {
            queue.publish();
        }
    }

    private boolean fetch() {
        if (toFetch.isEmpty()) {
            return false;
        }
        // One step, so that all the packets leave together.
        device.engine().enter();
        try {
            for (int count = toFetch.size(); count > 0; count--) {
                NativeQueuePair queuePair = toFetch.remove();
                queuePair.listed = false;
                queuePair.fetch();
            }
        } finally {
            device.engine().exit();
        }
        return true;
    }
}
