package io.adverb.bench.plain;

import io.adverb.Access;
import io.adverb.Batch;
import io.adverb.Connection;
import io.adverb.ConnectionOptions;
import io.adverb.Device;
import io.adverb.Listener;
import io.adverb.Region;
import io.adverb.RemoteRegion;
import io.adverb.bench.support.Figures;
import io.adverb.bench.support.Servers;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Arrays;

/**
 * Either end of a plain program. The arguments are the work, the bytes in a message, the number of buffers, the number of
 * idle connections and the server's address; and for the client then its port, the seconds of warm-up and of measurement,
 * and the {@link System#nanoTime} at which it was started, which on Linux all processes share.
 */
public final class PlainMain {
    private static final int ROUNDS_PER_CLOCK_READING = 16;
    private static final int BATCH = 32;
    private static final int IDLE_CONNECTIONS_PER_DEVICE = 100;
    private static final long READ_WORD = 0x0123_4567_89ab_cdefL;
    private static final long SECOND_NANOS = 1_000_000_000;

    private final PlainWork work;
    private final int messageBytes;
    private final int buffers;
    private final int idleConnections;
    private final Device device = Device.open("soft");
    private final long[] sampleNanos = new long[1 << 20];
    private int samples;

    private PlainMain(String[] args) {
        work = PlainWork.valueOf(args[0]);
        messageBytes = Integer.parseInt(args[1]);
        buffers = Integer.parseInt(args[2]);
        idleConnections = Integer.parseInt(args[3]);
    }

    public static void main(String[] args) throws InterruptedException {
        InetAddress address = InetAddress.ofLiteral(args[4]);
        if (args.length == 5) {
            new PlainMain(args).serve(address);
        } else {
            InetSocketAddress server = new InetSocketAddress(address, Integer.parseInt(args[5]));
            new PlainMain(args)
                    .measure(server, Figures.nanos(args[6]), Figures.nanos(args[7]), Long.parseLong(args[8]));
        }
    }

    private void serve(InetAddress address) throws InterruptedException {
        Listener listener = device.listen(new InetSocketAddress(address, 0));
        Region readable = device.defaultDomain().allocate(messageBytes, Access.REMOTE_READ);
        readable.segment().set(ValueLayout.JAVA_LONG, 0, READ_WORD);
        Servers.announce(listener.localAddress().getPort());
        for (int count = 0; count < idleConnections; count++) {
            listener.accept();
        }
        PlainEnd end = endOf(listener.accept(
                ConnectionOptions.defaults().privateData(readable.remote().toBytes())));
        if (work == PlainWork.PING_PONG || work == PlainWork.WAITING_PING_PONG) {
            for (end.receive(1); !end.isOver; end.receive(1)) {
                end.send();
            }
        }
        while (!end.isOver) {
            end.receive(PlainEnd.POLL_LIMIT);
        }
    }

    private void measure(InetSocketAddress server, long warmUpNanos, long measuredNanos, long jvmStartNanos)
            throws InterruptedException {
        connectIdle(server);
        PlainEnd end = endOf(device.connect(server));
        RemoteRegion remote = RemoteRegion.fromBytes(end.connection.peerPrivateData());
        long warmAtNanos = System.nanoTime() + warmUpNanos;
        runUntil(end, remote, jvmStartNanos + SECOND_NANOS);
        long earlyRounds = runUntil(end, remote, Math.min(warmAtNanos, jvmStartNanos + 3 * SECOND_NANOS));
        runUntil(end, remote, warmAtNanos);

        long startNanos = System.nanoTime();
        long rounds = runUntil(end, remote, startNanos + measuredNanos);
        double perSecond = 1e9 * (double) rounds / (double) (System.nanoTime() - startNanos);
        end.connection.close();

        int kept = Math.min(samples, sampleNanos.length);
        Arrays.sort(sampleNanos, 0, kept);
        double roundMicros = (double) sampleNanos[kept / 2] / 1e3 / ROUNDS_PER_CLOCK_READING;
        double messagesPerSecond = work == PlainWork.BATCHED_STREAM ? perSecond * BATCH : perSecond;
        Figures.print("round_trip_us", roundMicros);
        Figures.print("p50_us", roundMicros / 2);
        Figures.print("mean_us", 1e6 / perSecond / 2);
        Figures.print("msg_per_s", messagesPerSecond);
        Figures.print("gb_per_s", messagesPerSecond * messageBytes / 1e9);
        Figures.print("early_share", (double) earlyRounds / 2 / perSecond);
    }

    /** Each has carried one request, and then stays idle. */
    private void connectIdle(InetSocketAddress server) throws InterruptedException {
        Device other = device;
        Batch emptyWrite = new Batch().write(0);
        for (int count = 0; count < idleConnections; count++) {
            other = count % IDLE_CONNECTIONS_PER_DEVICE == 0 ? Device.open("soft") : other;
            Connection idle = other.connect(server);
            idle.post(emptyWrite);
            idle.sendCompletions().take(Duration.ofSeconds(60)).orThrow();
        }
    }

    private PlainEnd endOf(Connection connection) {
        return new PlainEnd(connection, messageBytes, buffers, work == PlainWork.WAITING_PING_PONG);
    }

    /** Returns the number of rounds, and keeps the time of each group of them. */
    private long runUntil(PlainEnd end, RemoteRegion remote, long endNanos) throws InterruptedException {
        samples = 0;
        for (long lastNanos = System.nanoTime(); lastNanos - endNanos < 0; ) {
            runGroup(end, remote);
            long nowNanos = System.nanoTime();
            sampleNanos[samples++ & (sampleNanos.length - 1)] = nowNanos - lastNanos;
            lastNanos = nowNanos;
        }
        return (long) samples * ROUNDS_PER_CLOCK_READING;
    }

    private void runGroup(PlainEnd end, RemoteRegion remote) throws InterruptedException {
        for (int round = 0; round < ROUNDS_PER_CLOCK_READING; round++) {
            switch (work) {
                case PING_PONG, WAITING_PING_PONG -> {
                    end.send();
                    end.receive(1);
                }
                case STREAM -> end.send();
                case BATCHED_STREAM -> end.sendBatch(BATCH);
                case READS -> end.read(remote, READ_WORD);
            }
        }
    }
}
