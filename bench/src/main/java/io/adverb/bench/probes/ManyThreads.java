package io.adverb.bench.probes;

import io.adverb.Batch;
import io.adverb.Completion;
import io.adverb.Connection;
import io.adverb.Region;
import io.adverb.RemoteRegion;
import java.util.concurrent.ExecutionException;

/** Platform threads that stream small writes in batches, with the waiting poll since they may outnumber the cores. */
public final class ManyThreads implements Crowd.Step {
    private static final int BATCH = 32;

    private final Connection connection;
    private final Batch batch = new Batch();
    private int room;

    private ManyThreads(Connection connection) {
        this.connection = connection;
        room = connection.sendDepth();
        Region memory = connection.domain().allocate(EchoServer.MESSAGE_BYTES);
        RemoteRegion remote = RemoteRegion.fromBytes(connection.peerPrivateData());
        while (batch.size() < BATCH - 1) {
            batch.write(0, memory, 0, EchoServer.MESSAGE_BYTES, remote, 0).unsignalled();
        }
        batch.write(0, memory, 0, EchoServer.MESSAGE_BYTES, remote, 0);
    }

    public static void main(String[] args) throws InterruptedException, ExecutionException {
        Crowd.measure(args, Thread.ofPlatform().daemon(), ManyThreads::new);
    }

    @Override
    public long take() throws InterruptedException {
        while (room >= BATCH) {
            room -= connection.post(batch);
        }
        int completed = BATCH * connection.sendCompletions().poll(Completion::orThrow, BATCH, Loopback.PATIENCE);
        room += completed;
        return completed;
    }
}
