package io.adverb.bench.probes;

import io.adverb.Connection;
import io.adverb.Region;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** Virtual threads that each send a message and wait for its echo, over and over. */
public final class VirtualThreads {
    /** One for all, since nobody looks at the bytes. */
    private @Nullable Region shared;

    private VirtualThreads() {}

    public static void main(String[] args) throws InterruptedException, ExecutionException {
        Crowd.measure(args, Thread.ofVirtual(), new VirtualThreads()::stepOn);
    }

    private Crowd.Step stepOn(Connection connection) {
        if (shared == null) {
            shared = connection.domain().allocate(2 * EchoServer.MESSAGE_BYTES);
        }
        Region memory = shared;
        return () -> {
            FirstMessage.exchange(connection, memory);
            return 1;
        };
    }
}
