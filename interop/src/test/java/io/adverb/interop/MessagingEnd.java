package io.adverb.interop;

import io.adverb.messaging.LeaseHandle;
import io.adverb.messaging.LeaseRange;
import io.adverb.messaging.MessageHandler;
import io.adverb.messaging.Messenger;
import io.adverb.messaging.MessengerOptions;
import io.adverb.messaging.Peer;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;

/**
 * One of two messengers, each of which calls the other and reads its file. A server takes HOST 0, and a client HOST PORT and
 * how many further connections to make.
 */
final class MessagingEnd {
    private static final Duration TIMEOUT = Duration.ofSeconds(200);
    private static final int FILE_BYTES = 1_200_000;
    private static final int LENT_BYTES = 100_000;

    /** Fits in a kernel device's default lease budget. */
    private static final int IN_PLACE_BYTES = 140_000;

    private MessagingEnd() {}

    static void main(String[] args) throws IOException, InterruptedException {
        InetSocketAddress address = new InetSocketAddress(InetAddress.ofLiteral(args[0]), Integer.parseInt(args[1]));
        Path file = Files.write(Files.createTempFile("leased", null), noise(FILE_BYTES));
        try (Messenger messenger = Messenger.open(MessengerOptions.defaults().connectTimeout(TIMEOUT))) {
            byte[] handle = messenger.offer(file).handle().toBytes();
            MemorySegment allocated = messenger.allocate(LENT_BYTES).segment();
            allocated.copyFrom(MemorySegment.ofArray(noise(LENT_BYTES)));
            CompletableFuture<Peer> caller = new CompletableFuture<>();
            MessageHandler handler = message -> {
                if (message.length() == 2) {
                    message.reply(allocated);
                } else if (message.isRequest()) {
                    message.reply(message.length() == 1 ? handle : message.bytes());
                } else {
                    caller.complete(message.peer());
                }
            };
            if (address.getPort() == 0) {
                IO.println("port "
                        + messenger.listen(address, handler).localAddress().getPort());
                use(caller.join());
                caller.join().close();
            } else {
                Peer peer = messenger.connect(address, handler);
                use(peer);
                List<CompletableFuture<byte[]>> replies = new ArrayList<>();
                for (int index = 0; index < Integer.parseInt(args[2]); index++) {
                    replies.add(messenger.connect(address).callAsync(noise(10_000), TIMEOUT));
                }
                replies.forEach(reply -> check(reply.join(), 10_000));
                peer.send(new byte[0]);
                peer.closed().join();
            }
            IO.println(messenger + " " + messenger.counters());
        } finally {
            Files.delete(file);
        }
    }

    private static void use(Peer peer) throws InterruptedException {
        for (int length : new int[] {0, 64, 8192, 8193, 600_000}) {
            check(peer.call(noise(length), TIMEOUT), length);
        }
        check(peer.call(new byte[2], TIMEOUT), LENT_BYTES);
        LeaseHandle file = LeaseHandle.fromBytes(peer.call(new byte[1], TIMEOUT));
        byte[] contents = new byte[FILE_BYTES];
        peer.read(file, 0, MemorySegment.ofArray(contents), TIMEOUT);
        check(contents, FILE_BYTES);
        MemorySegment inPlace = Arena.ofAuto().allocate(IN_PLACE_BYTES);
        peer.readInPlace(List.of(new LeaseRange(file, 0, IN_PLACE_BYTES)), inPlace, TIMEOUT)
                .join();
        if (inPlace.mismatch(MemorySegment.ofArray(contents)) != IN_PLACE_BYTES) {
            throw new AssertionError("the bytes that were read in place are wrong");
        }
    }

    private static void check(byte[] bytes, int length) {
        if (!Arrays.equals(bytes, noise(length))) {
            throw new AssertionError("the " + length + " bytes are wrong");
        }
    }

    private static byte[] noise(int length) {
        byte[] bytes = new byte[length];
        new SplittableRandom(length).nextBytes(bytes);
        return bytes;
    }
}
