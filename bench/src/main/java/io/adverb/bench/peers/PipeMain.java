package io.adverb.bench.peers;

import io.adverb.bench.support.Figures;
import io.adverb.bench.support.Servers;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;

/**
 * Either end of a {@link Pipe}, measured as {@code adverb perf} measures. A message starts with its number, which the
 * server checks, and a bit that asks for it back.
 */
public final class PipeMain {
    private static final long WANTS_ECHO = 1;
    private static final int MESSAGES_IN_A_STEP = 64;
    private static final long SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final Pipe pipe;
    private final ByteBuffer outgoing;
    private final ByteBuffer incoming;
    private final Histogram roundTripNanos = new Histogram(TimeUnit.HOURS.toNanos(1), 3);
    private long messages;

    private PipeMain(Pipe pipe, int sizeBytes) {
        this.pipe = pipe;
        outgoing = ByteBuffer.allocateDirect(sizeBytes).order(ByteOrder.nativeOrder());
        incoming = ByteBuffer.allocateDirect(sizeBytes).order(ByteOrder.nativeOrder());
    }

    /** A server takes KIND SIZE HOST, and a client KIND SIZE ADDRESS IS_PING_PONG WARM_UP_SECONDS SECONDS. */
    public static void main(String[] args) throws IOException {
        PipeKind kind = PipeKind.valueOf(args[0]);
        int sizeBytes = Integer.parseInt(args[1]);
        if (args.length == 3) {
            PipeMain server = new PipeMain(kind.serve(args[2], sizeBytes), sizeBytes);
            while (true) {
                server.serveSome();
            }
        }
        // A client that spins for a server that has gone would never end.
        Servers.exitWithParent();
        PipeMain client = new PipeMain(kind.connect(args[2], sizeBytes), sizeBytes);
        client.measure(Boolean.parseBoolean(args[3]), Figures.nanos(args[4]), Figures.nanos(args[5]));
        System.exit(0);
    }

    private void serveSome() throws IOException {
        for (int i = 0; i < MESSAGES_IN_A_STEP; i++) {
            pipe.receive(incoming);
            long header = incoming.getLong(0);
            if ((header & WANTS_ECHO) != 0) {
                pipe.send(incoming);
            }
            expect(header, messages++);
        }
    }

    private void measure(boolean isPingPong, long warmUpNanos, long wantedNanos) throws IOException {
        for (long warmNanos = 0; warmNanos < warmUpNanos; ) {
            warmNanos += runFor(isPingPong, SLICE_NANOS);
        }
        roundTripNanos.reset();
        long before = messages;
        long elapsedNanos = runFor(isPingPong, wantedNanos);
        double rate = 1e9 * (double) (messages - before) / (double) elapsedNanos;
        Figures.print("msg_per_s", rate);
        Figures.print("gb_per_s", rate * outgoing.capacity() / 1e9);
        if (isPingPong) {
            Figures.print("p50_us", (double) roundTripNanos.getValueAtPercentile(50) / 2e3);
            Figures.print("mean_us", roundTripNanos.getMean() / 2e3);
        }
    }

    /** Ends with a round trip, so that every message counted has arrived, and returns the time taken. */
    private long runFor(boolean isPingPong, long nanos) throws IOException {
        long startNanos = System.nanoTime();
        while (System.nanoTime() - startNanos < nanos) {
            if (isPingPong) {
                pingSome();
            } else {
                streamSome();
            }
        }
        ping();
        return System.nanoTime() - startNanos;
    }

    private void pingSome() throws IOException {
        long beforeNanos = System.nanoTime();
        for (int i = 0; i < MESSAGES_IN_A_STEP; i++) {
            ping();
            long nowNanos = System.nanoTime();
            roundTripNanos.recordValue(nowNanos - beforeNanos);
            beforeNanos = nowNanos;
        }
    }

    private void streamSome() throws IOException {
        for (int i = 0; i < MESSAGES_IN_A_STEP; i++) {
            pipe.send(outgoing.putLong(0, messages++ << 1));
        }
    }

    private void ping() throws IOException {
        pipe.send(outgoing.putLong(0, messages << 1 | WANTS_ECHO));
        pipe.receive(incoming);
        expect(incoming.getLong(0), messages++);
    }

    private static void expect(long header, long number) throws IOException {
        if (header >> 1 != number) {
            throw new IOException("message " + (header >> 1) + " came in place of " + number);
        }
    }
}
