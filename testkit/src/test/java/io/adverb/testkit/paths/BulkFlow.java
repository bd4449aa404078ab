package io.adverb.testkit.paths;

import io.adverb.Access;
import io.adverb.Completion;
import io.adverb.CompletionQueue;
import io.adverb.Operation;
import io.adverb.QueuePair;
import io.adverb.QueuePairOptions;
import io.adverb.Region;
import io.adverb.RemoteRegion;
import io.adverb.soft.link.Counter;
import io.adverb.soft.link.Route;
import io.adverb.testkit.network.Node;
import io.adverb.testkit.network.Wiring;

/** A connection that keeps writes or reads posted, by default 32 MiB. */
final class BulkFlow {
    final Node requester;
    long deliveredBytes;

    private final Operation operation;
    private final int messageBytes;
    private final int depth;
    private final CompletionQueue completions;
    private final QueuePair queuePair;
    private final Region local;
    private final RemoteRegion remote;

    BulkFlow(Node from, Node to, Operation operation) {
        this(from, to, operation, 64 << 10, 512);
    }

    /** The data goes from the first node to the second, whichever asks for that. */
    BulkFlow(Node from, Node to, Operation operation, int messageBytes, int depth) {
        this.messageBytes = messageBytes;
        this.depth = depth;
        this.operation = operation;
        requester = operation == Operation.READ ? to : from;
        Node responder = operation == Operation.READ ? from : to;
        completions = requester.device().createCompletionQueue(2 * depth);
        queuePair = requester
                .device()
                .defaultDomain()
                .createQueuePair(QueuePairOptions.defaults().sendDepth(depth).completions(completions));
        Wiring wiring = new Wiring();
        wiring.pathMtuBytes = Route.pathMtuBytes(from.host().mtuBytes());
        wiring.readDepth = 16;
        wiring.join(
                queuePair,
                requester.host().ipv4(),
                responder.device().defaultDomain().createQueuePair(QueuePairOptions.defaults()),
                responder.host().ipv4());
        local = requester.device().defaultDomain().allocate(messageBytes);
        remote = responder
                .device()
                .defaultDomain()
                .allocate(messageBytes, Access.REMOTE_READ, Access.REMOTE_WRITE)
                .remote();
    }

    /** Counts what has completed, and posts as much again. */
    void refill() {
        deliveredBytes += (long) messageBytes * completions.poll(Completion::orThrow, depth);
        boolean posted = true;
        while (posted) {
            posted = operation == Operation.READ
                    ? queuePair.read(0, local, 0, messageBytes, remote, 0)
                    : queuePair.write(0, local, 0, messageBytes, remote, 0);
        }
    }

    /** Returns the share of all the requester's packets so far that were sent again. */
    double resentShare() {
        return (double) requester.count(Counter.PACKETS_RESENT) / (double) requester.count(Counter.PACKETS_SENT);
    }
}
