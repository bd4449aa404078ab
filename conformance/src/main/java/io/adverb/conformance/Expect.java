package io.adverb.conformance;

import static io.adverb.conformance.Area.MOMENT;

import io.adverb.Completion;
import io.adverb.CompletionQueue;
import io.adverb.ConnectionEvent;
import io.adverb.ConnectionEventChannel;
import io.adverb.QueuePair;
import io.adverb.RdmaException;
import io.adverb.Status;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The suite's assertions. It uses no test library, so that it starts quickly and needs nothing installed. */
final class Expect {
    /** Something that should throw. */
    interface Attempt {
        void run() throws Exception;
    }

    private Expect() {}

    static void check(boolean holds, String rule) {
        if (!holds) {
            throw new AssertionError("it is not true that " + rule);
        }
    }

    static void equal(@Nullable Object actual, @Nullable Object expected, String what) {
        if (!Objects.equals(actual, expected)) {
            throw new AssertionError(what + " is " + actual + ", not " + expected);
        }
    }

    static void equal(long actual, long expected, String what) {
        equal(Long.valueOf(actual), Long.valueOf(expected), what);
    }

    static <T> T present(@Nullable T value, String what) {
        if (value == null) {
            throw new AssertionError(what + " is missing");
        }
        return value;
    }

    /** Expects an exception whose message has all of the words, in any letter case. */
    static <T extends Throwable> T refused(Class<T> type, Attempt attempt, String... words) {
        try {
            attempt.run();
        } catch (Exception e) {
            if (!type.isInstance(e)) {
                throw new AssertionError("expected " + type.getSimpleName() + ", not " + e, e);
            }
            String message = String.valueOf(e.getMessage()).toLowerCase(Locale.ROOT);
            for (String word : words) {
                check(message.contains(word.toLowerCase(Locale.ROOT)), "'" + message + "' mentions " + word);
            }
            return type.cast(e);
        }
        throw new AssertionError("expected " + type.getSimpleName() + ", but nothing was thrown");
    }

    static void badArgument(Attempt attempt, String... words) {
        refused(IllegalArgumentException.class, attempt, words);
    }

    static void badState(Attempt attempt, String... words) {
        refused(IllegalStateException.class, attempt, words);
    }

    static void fails(RdmaException.Reason reason, Attempt attempt, String... words) {
        RdmaException failure = refused(RdmaException.class, attempt, words);
        equal(failure.reason(), reason, "the reason of '" + failure.getMessage() + "'");
    }

    static Completion completes(CompletionQueue queue, long id, Status status) throws InterruptedException {
        Completion completion = queue.take(Case.patience());
        if (completion.id() != id || completion.status() != status) {
            throw new AssertionError("expected request " + id + " to end in " + status + ", not " + completion);
        }
        return completion;
    }

    static Completion sent(QueuePair queuePair, long id) throws InterruptedException {
        return sent(queuePair, id, Status.SUCCESS);
    }

    static Completion sent(QueuePair queuePair, long id, Status status) throws InterruptedException {
        return completes(queuePair.sendCompletions(), id, status);
    }

    static Completion received(QueuePair queuePair, long id) throws InterruptedException {
        return received(queuePair, id, Status.SUCCESS);
    }

    static Completion received(QueuePair queuePair, long id, Status status) throws InterruptedException {
        return completes(queuePair.receiveCompletions(), id, status);
    }

    static void staysEmpty(CompletionQueue queue) throws InterruptedException {
        queue.poll(completion -> equal(completion, null, "the next completion"), 1, MOMENT);
    }

    static ConnectionEvent event(ConnectionEventChannel channel, ConnectionEvent.Type type)
            throws InterruptedException {
        ConnectionEvent event = present(channel.poll(Case.patience()), "the event " + type);
        equal(event.type(), type, "the type of " + event);
        return event;
    }
}
