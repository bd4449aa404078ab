package io.adverb.messaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.adverb.Device;
import io.adverb.DeviceOptions;
import io.adverb.LinkType;
import io.adverb.messaging.MessagingException.Reason;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Opens messengers in real time, each on a software adapter of its own, and closes them after the test. */
final class Messengers implements AfterEachCallback {
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    static final Duration PATIENCE = Duration.ofSeconds(60);
    static final MessageHandler ECHO = request -> request.reply(request.segment());

    private final ArrayDeque<Messenger> opened = new ArrayDeque<>();

    /** Adds an empty reply to a handler that gives none. */
    static MessageHandler answering(MessageHandler handler) {
        return message -> {
            handler.handle(message);
            if (message.isRequest()) {
                message.reply(new byte[0]);
            }
        };
    }

    Messenger open() {
        return open(MessengerOptions.defaults());
    }

    Messenger open(MessengerOptions options) {
        return open(LinkType.AUTOMATIC, options);
    }

    Messenger open(LinkType link, MessengerOptions options) {
        Device device = Device.open(DeviceOptions.defaults().name("soft").link(link));
        opened.push(Messenger.open(options.device(device)));
        return opened.element();
    }

    /** Returns a new client's peer for a new server. */
    Peer serve(MessageHandler handler) {
        return serve(LinkType.AUTOMATIC, handler);
    }

    Peer serve(LinkType link, MessageHandler handler) {
        Service service = open(link, MessengerOptions.defaults()).listen(ANY_PORT, handler);
        return open(link, MessengerOptions.defaults()).connect(service.localAddress());
    }

    @Override
    public void afterEach(ExtensionContext context) {
        for (Messenger messenger : opened) {
            try (Device _ = messenger.device()) {
                messenger.close();
                assertThat(messenger.counters())
                        .containsEntry("buffer_bytes", 0L)
                        .containsEntry("lease_bytes", 0L);
            }
        }
    }

    static byte[] noise(int length) {
        byte[] bytes = new byte[length];
        new SplittableRandom(length).nextBytes(bytes);
        return bytes;
    }

    static void await(BooleanSupplier condition) {
        long endNanos = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.getAsBoolean()) {
            assertThat(System.nanoTime() - endNanos).as("time past the limit").isNegative();
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
        }
    }

    /** Checks that an action, or the future that it gets, fails for a reason and says something. */
    static void assertFails(Reason reason, String text, ThrowingCallable action) {
        Throwable thrown = catchThrowable(action);
        assertThat(thrown instanceof ExecutionException ? thrown.getCause() : thrown)
                .isInstanceOfSatisfying(
                        MessagingException.class,
                        e -> assertThat(e.reason()).as(e.getMessage()).isEqualTo(reason))
                .hasMessageContaining(text);
    }
}
