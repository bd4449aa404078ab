package io.adverb.bench.messaging;

import io.adverb.bench.support.Figures;
import io.adverb.bench.support.Meter;
import io.adverb.bench.support.Servers;
import io.adverb.messaging.Message;
import io.adverb.messaging.Messenger;
import io.adverb.messaging.Peer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;

/** Either end of a {@link MessagingWork}, on default options. Each message carries its number, which is checked. */
public final class MessagingMain {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    /** A stream is timed by a request after each run of about this many bytes, which shows that all have arrived. */
    private static final int RUN_BYTES = 64 << 20;

    private static final int MOST_IN_A_RUN = 100_000;

    private final Messenger messenger = Messenger.open();
    private final MessagingWork work;
    private long number;

    private MessagingMain(MessagingWork work) {
        this.work = work;
    }

    /** A server takes WORK, and a client also SIZE PORT WARM_UP_SECONDS SECONDS. */
    public static void main(String[] args) {
        MessagingMain end = new MessagingMain(MessagingWork.valueOf(args[0]));
        if (args.length == 1) {
            end.serve();
            return;
        }
        Servers.exitWithParent();
        Peer peer = end.messenger.connect(loopback(Integer.parseInt(args[2])));
        Meter meter = new Meter(Figures.nanos(args[3]), Figures.nanos(args[4]));
        try {
            end.measure(peer, Integer.parseInt(args[1]), meter);
        } catch (InterruptedException | RuntimeException e) {
            System.err.println(e);
        }
        // The meter ends a run that succeeds.
        System.exit(1);
    }

    private void serve() {
        Servers.announce(
                messenger.listen(loopback(0), this::handle).localAddress().getPort());
        while (work == MessagingWork.SPINNING) {
            messenger.poll();
        }
    }

    private void handle(Message message) throws InterruptedException {
        if (message.isRequest()) {
            message.reply(message.bytes());
        } else if (message.segment().get(ValueLayout.JAVA_LONG_UNALIGNED, message.length() - Long.BYTES) != number++) {
            System.err.println("message " + (number - 1) + " is wrong");
            System.exit(1);
        }
    }

    private void measure(Peer peer, int sizeBytes, Meter meter) throws InterruptedException {
        boolean isAllocated = work == MessagingWork.ALLOCATED_STREAM;
        boolean streams = isAllocated || work == MessagingWork.STREAM;
        MemorySegment data = isAllocated
                ? messenger.allocate(sizeBytes).segment()
                : Arena.global().allocate(sizeBytes);
        ByteBuffer request = ByteBuffer.allocate(streams ? Long.BYTES : sizeBytes);
        int run = streams ? Math.min(MOST_IN_A_RUN, RUN_BYTES / sizeBytes) : 0;
        while (true) {
            for (int index = 0; index < run; index++) {
                send(peer, data);
            }
            exchange(peer, request.putLong(0, request.getLong(0) + 1).array());
            meter.onReply(Math.max(run, 1), sizeBytes);
        }
    }

    private void send(Peer peer, MemorySegment data) throws InterruptedException {
        data.set(ValueLayout.JAVA_LONG_UNALIGNED, data.byteSize() - Long.BYTES, number++);
        peer.send(data);
    }

    private void exchange(Peer peer, byte[] request) {
        CompletableFuture<byte[]> reply = peer.callAsync(request, TIMEOUT);
        while (work == MessagingWork.SPINNING && !reply.isDone()) {
            messenger.poll();
        }
        if (!Arrays.equals(reply.join(), request)) {
            throw new IllegalStateException("a reply is wrong");
        }
    }

    private static InetSocketAddress loopback(int port) {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
    }
}
