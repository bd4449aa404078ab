package io.adverb.testkit.soak;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.adverb.Access;
import io.adverb.Completion;
import io.adverb.CompletionQueue;
import io.adverb.Connection;
import io.adverb.ConnectionOptions;
import io.adverb.ConnectionRequest;
import io.adverb.Device;
import io.adverb.RdmaException;
import io.adverb.Region;
import io.adverb.RemoteRegion;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;

/**
 * Both ends of a conversation in which every byte is checked. In each round the client writes noise and says so, the
 * server checks it and puts other noise in its place, and the client reads that.
 *
 * <p>Wrong data or a hang is an {@link AssertionError}, and a connection that ends is an {@link RdmaException}.
 */
final class Exchange implements AutoCloseable {
    static final int MOST_BYTES = 256 << 10;

    private static final Duration HANG = Duration.ofSeconds(45);

    /** Short enough for the soak's longest pauses to end connections. */
    private static final Duration PEER_TIMEOUT = Duration.ofSeconds(7);

    private static final int NOTE_BYTES = 2 * Long.BYTES;
    private static final MemorySegment NOISE =
            MemorySegment.ofArray(new SplittableRandom(1).longs(MOST_BYTES / 4).toArray());

    final Connection connection;

    private final Region data;
    private final Region note;

    private Exchange(Connection connection, Region data) {
        this.connection = connection;
        this.data = data;
        note = connection.domain().allocate(NOTE_BYTES);
    }

    static Exchange connect(Device device, InetSocketAddress server) throws InterruptedException {
        return connect(device, server, ConnectionOptions.defaults());
    }

    static Exchange connect(Device device, InetSocketAddress server, ConnectionOptions options)
            throws InterruptedException {
        Connection connection = device.connect(server, options.connectTimeout(Duration.ofSeconds(20)));
        return new Exchange(connection, device.defaultDomain().allocate(MOST_BYTES));
    }

    static Exchange accept(Device device, ConnectionRequest request) throws InterruptedException {
        Region data = device.defaultDomain().allocate(MOST_BYTES, Access.REMOTE_READ, Access.REMOTE_WRITE);
        try {
            return new Exchange(
                    request.accept(ConnectionOptions.defaults()
                            .peerTimeout(PEER_TIMEOUT)
                            .privateData(data.remote().toBytes())),
                    data);
        } catch (RdmaException e) {
            data.close();
            throw e;
        }
    }

    /** Plays the client's round. */
    void ask(RandomGenerator random, int bytes) throws InterruptedException {
        RemoteRegion remote = RemoteRegion.fromBytes(connection.peerPrivateData());
        int from = random.nextInt(MOST_BYTES - 1);
        data.segment().copyFrom(NOISE.asSlice(from, bytes));
        note.segment().setAtIndex(JAVA_LONG, 0, from);
        note.segment().setAtIndex(JAVA_LONG, 1, bytes);
        connection.receive(0, note, 0, 0);
        connection.write(1, data, 0, bytes, remote, 0);
        connection.send(2, note, 0, NOTE_BYTES);
        expect(connection.sendCompletions(), 1);
        expect(connection.sendCompletions(), 2);
        expect(connection.receiveCompletions(), 0);
        read(bytes);
        verify(from + 1L, bytes);
    }

    void read(int bytes) throws InterruptedException {
        connection.read(3, data, 0, bytes, RemoteRegion.fromBytes(connection.peerPrivateData()), 0);
        expect(connection.sendCompletions(), 3);
    }

    /** Plays the server's round, and returns how many bytes it checked. */
    long answer() throws InterruptedException {
        connection.receive(0, note, 0, NOTE_BYTES);
        expect(connection.receiveCompletions(), 0);
        long from = note.segment().getAtIndex(JAVA_LONG, 0);
        long bytes = note.segment().getAtIndex(JAVA_LONG, 1);
        verify(from, bytes);
        data.segment().copyFrom(NOISE.asSlice(from + 1, bytes));
        connection.send(1, note, 0, 0);
        expect(connection.sendCompletions(), 1);
        return bytes;
    }

    @Override
    public void close() {
        try (data;
                note) {
            connection.close();
        }
    }

    private void verify(long from, long bytes) {
        long wrong = data.segment().asSlice(0, bytes).mismatch(NOISE.asSlice(from, bytes));
        if (wrong >= 0) {
            throw new AssertionError("byte " + wrong + " of " + bytes + " is wrong on " + connection);
        }
    }

    private void expect(CompletionQueue queue, long id) throws InterruptedException {
        Completion[] taken = new Completion[1];
        if (queue.poll(completion -> taken[0] = completion.copy(), 1, HANG) == 0) {
            throw new AssertionError("request " + id + " hangs on " + connection + ": " + connection.counters());
        }
        if (taken[0].orThrow().id() != id) {
            throw new AssertionError("request " + taken[0].id() + " completed in the place of " + id);
        }
    }
}
