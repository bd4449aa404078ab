package io.adverb.messaging;

import io.adverb.messaging.MessagingException.Reason;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One connection's messages, from their arrival until they are handled and answered. The peer's window bounds them.
 *
 * <p>Frames collect in one queue, under the lock, while a task shows those of the other to the handler without it. What has
 * arrived is handled even after the connection has ended.
 */
final class Inbox implements Runnable {
    private static final MemorySegment EMPTY = MemorySegment.ofArray(new byte[0]);

    private static final String UNANSWERED =
            "the handler returned without answering: call reply, or replyLater to answer from another thread";

    /** As many requests as the window can hold. */
    private static final int MOST_CANCELLED = (int) (FrameCodec.WINDOW_BYTES / FrameCodec.charge(0));

    private final PeerConnection connection;
    private final MessengerLoop loop;
    private final MessageHandler handler;
    private final Message message;
    private final ArrayDeque<Assembly> assemblies = new ArrayDeque<>(0);
    private final Map<Long, Deferred> deferred = new HashMap<>(0);

    /** Requests that are cancelled, from the one being handled on. */
    private final TreeSet<Long> cancelled = new TreeSet<>();

    private ByteQueue filling = new ByteQueue();
    private ByteQueue draining = new ByteQueue();
    private volatile boolean hasCancelled;
    private boolean isScheduled;

    /** Whether the handler took long the last time. Only then is it timed. */
    private boolean isSlow;

    /** Whether the connection has ended, and the handler has yet to finish. */
    private boolean isLeftOver;

    /** Whether the request being handled keeps its charge. */
    private boolean isDeferred;

    private long lastRequest;
    private volatile long lastHandledRequest;

    /** What the peer believes to be in the window, and how much of that is free. */
    private long chargedBytes;

    private long freedBytes;

    /** The charge of all that the handler has finished with, which it counts without the lock, and how much of it is freed. */
    private final AtomicLong handledBytes = new AtomicLong();

    private long collectedBytes;

    Inbox(PeerConnection connection, MessageHandler handler) {
        this.connection = connection;
        this.handler = handler;
        loop = connection.loop;
        message = new Message(this, connection.peer);
    }

    /** Takes the short messages at the front of a queue, in one copy. */
    void addShort(ByteQueue in) {
        int runBytes = 0;
        try {
            for (int length; (length = FrameCodec.shortMessageBytes(in, runBytes)) >= 0; ) {
                admit(FrameCodec.number(in, runBytes), length);
                runBytes += FrameCodec.HEADER_BYTES + length;
            }
        } finally {
            in.moveTo(filling, runBytes);
            schedule();
        }
    }

    Assembly addLong(long number, int lengthBytes) {
        admit(number, lengthBytes);
        Assembly assembly = new Assembly(
                connection, number, lengthBytes, connection.buffers.takeForMessage(lengthBytes), this::onAssembled);
        assemblies.add(assembly);
        FrameCodec.add(filling, FrameType.LONG_MESSAGE, number).addLong(lengthBytes);
        return assembly;
    }

    void onCancel(long number) {
        Deferred reply = deferred.remove(number);
        if (reply != null) {
            giveUp(reply);
        } else if (isScheduled || !draining.isEmpty() || !filling.isEmpty()) {
            cancelled.add(number);
            if (cancelled.size() > MOST_CANCELLED) {
                cancelled.removeFirst();
            }
            hasCancelled = true;
        }
    }

    /** Tells whether there is something to report, or will be when the handler returns. */
    boolean hasUnreported() {
        return freedBytes > 0 || isScheduled;
    }

    boolean hasUnhandledRequest() {
        return lastHandledRequest != lastRequest;
    }

    /** Tells the peer what is free, if it might otherwise have to wait or if the connection has gone quiet. */
    void report(ByteQueue out, boolean isQuiet) {
        long handled = handledBytes.getAcquire();
        freedBytes += handled - collectedBytes;
        collectedBytes = handled;
        if (freedBytes > 0 && (isQuiet || chargedBytes >= FrameCodec.WINDOW_BYTES / 4)) {
            FrameCodec.add(out, FrameType.HANDLED, freedBytes);
            chargedBytes -= freedBytes;
            freedBytes = 0;
        }
    }

    boolean isLarge() {
        return filling.isLarge() || draining.isLarge();
    }

    void trim() {
        if (!isScheduled) {
            filling.trim();
            draining.trim();
        }
    }

    /** Hears that the device has stopped. Long messages that are not whole are dropped, and all that follows one. */
    void close() {
        assemblies.forEach(Assembly::cutOff);
        deferred.values().forEach(this::giveUp);
        deferred.clear();
        if (!assemblies.isEmpty()) {
            schedule();
        }
        if (isScheduled) {
            isLeftOver = true;
            connection.messenger.leftOver.add(this);
        }
    }

    /** Returns a number that rises with each message that is handled. */
    long progress() {
        return handledBytes.getAcquire() + lastHandledRequest;
    }

    boolean isOnThisThread() {
        return message.isOnThisThread();
    }

    /** Shows the waiting messages to the handler, as far as they have arrived. */
    @Override
    public void run() {
        long reliefsBefore;
        long startNanos = 0;
        synchronized (loop) {
            reliefsBefore = loop.reliefs;
            if (isSlow) {
                loop.handOver();
                startNanos = loop.nowNanos();
            }
            if (draining.isEmpty()) {
                ByteQueue full = filling;
                filling = draining;
                draining = full;
            }
        }
        boolean isBlocked = false;
        try {
            while (!draining.isEmpty() && !isBlocked) {
                showShort();
                isBlocked = !draining.isEmpty() && !showLong();
            }
        } finally {
            message.close();
            boolean tookLong = isSlow && loop.nowNanos() - startNanos >= MessengerLoop.SLOW_NANOS;
            synchronized (loop) {
                isSlow = isSlow ? tookLong : loop.reliefs != reliefsBefore;
                isScheduled = false;
                if (isBlocked ? assemblies.element().hasEnded() : !draining.isEmpty() || !filling.isEmpty()) {
                    schedule();
                } else if (isLeftOver) {
                    connection.messenger.leftOver.remove(this);
                }
                connection.advance();
                loop.advanceAll();
            }
        }
    }

    void reply(long number, MemorySegment data) throws InterruptedException {
        Outgoing outgoing;
        synchronized (loop) {
            if (!connection.takesReplies()) {
                return;
            }
            if (connection.sender.offerReply(number, data)) {
                connection.flush();
                return;
            }
            Copies.checkAlive(data);
            checkLength(data.byteSize());
            outgoing = connection.sender.replies.add(number, data);
            outgoing.mayLend = connection.messenger.sendMemory.holds(data);
        }
        try {
            outgoing.await(connection.peer);
        } catch (MessagingException disconnected) {
            // The caller has heard that from its own side.
        }
    }

    void replyLater(long number, int requestBytes, CompletionStage<byte[]> stage, @Nullable Runnable onCancel) {
        Deferred reply = new Deferred(this, number, FrameCodec.charge(requestBytes), onCancel);
        isDeferred = true;
        synchronized (loop) {
            if (!connection.takesReplies() || cancelled.contains(number)) {
                giveUp(reply);
                return;
            }
            deferred.put(number, reply);
        }
        CompletionStage<?> _ = stage.whenComplete(reply);
    }

    /** The request keeps its place in the window until its reply has left, which bounds the replies that wait. */
    private void answerDeferred(long number, long chargeBytes, byte @Nullable [] data, @Nullable Throwable thrown) {
        if (deferred.remove(number) == null) {
            return;
        }
        freedBytes += chargeBytes;
        if (!connection.takesReplies()) {
            return;
        }
        if (thrown != null) {
            Throwable cause = thrown.getCause();
            fail(number, thrown instanceof CompletionException && cause != null ? cause : thrown);
            return;
        }
        MemorySegment reply = data == null ? EMPTY : MemorySegment.ofArray(data);
        try {
            checkLength(reply.byteSize());
        } catch (MessagingException e) {
            fail(number, e);
            return;
        }
        freedBytes -= chargeBytes;
        connection.sender.replies.add(number, reply).onFinished = _ -> freedBytes += chargeBytes;
    }

    private void checkLength(long lengthBytes) {
        connection.peer.checkLength(lengthBytes);
        MessagingException refusal = connection.sender.refusalOf(lengthBytes);
        if (refusal != null) {
            throw refusal;
        }
    }

    private void admit(long number, int lengthBytes) {
        if (chargedBytes >= FrameCodec.WINDOW_BYTES) {
            throw MessagingException.violation("a message beyond the window");
        }
        if (number != 0 && number <= lastRequest) {
            throw MessagingException.violation("a request whose number does not rise");
        }
        lastRequest = Math.max(lastRequest, number);
        chargedBytes += FrameCodec.charge(lengthBytes);
    }

    /** Nothing can tell the sender that one one-way message found no memory, so the connection ends. */
    private void onAssembled(Assembly assembly) {
        schedule();
        MessagingException failure = assembly.failure();
        if (failure != null && assembly.number == 0) {
            throw failure;
        }
    }

    private void schedule() {
        if (!isScheduled) {
            isScheduled = true;
            loop.execute(this);
        }
    }

    /** Shows the short messages at the front. Each leaves the queue first, so that no failure can show it again. */
    private void showShort() {
        message.open(draining.memory());
        for (int length; (length = FrameCodec.shortMessageBytes(draining, 0)) >= 0; ) {
            long number = FrameCodec.number(draining, 0);
            int offset = draining.front() + FrameCodec.HEADER_BYTES;
            draining.skip(FrameCodec.HEADER_BYTES + length);
            show(number, offset, length);
        }
    }

    /** Shows the first message, which is long, or returns false if it is still on its way. */
    private boolean showLong() {
        Assembly assembly;
        synchronized (loop) {
            assembly = assemblies.element();
            if (!assembly.hasEnded()) {
                return false;
            }
            MessagingException failure = assembly.failure();
            if (failure != null && assembly.number != 0) {
                sendFailure(assembly.number, failure.reason(), String.valueOf(failure.getMessage()));
            } else if (failure != null || (!assembly.isWhole() && !assembly.isAbandoned())) {
                dropAll();
                return true;
            }
            assemblies.remove();
        }
        draining.skip(FrameCodec.HEADER_BYTES + Long.BYTES);
        try {
            if (assembly.isWhole()) {
                message.open(assembly.memory());
                show(assembly.number, 0, assembly.lengthBytes);
            } else {
                finish(assembly.number, assembly.lengthBytes);
            }
        } finally {
            synchronized (loop) {
                assembly.release();
                assembly.discard();
                // The peer may be waiting to send the next one.
                connection.advance();
            }
        }
        return true;
    }

    /** A message is lost, so none after it may be handled. */
    private void dropAll() {
        assemblies.forEach(Assembly::release);
        assemblies.clear();
        draining.skip(draining.size());
        filling.skip(filling.size());
    }

    private void show(long number, int offset, int lengthBytes) {
        try {
            if (number == 0 || !hasCancelled || !isCancelled(number)) {
                handle(number, offset, lengthBytes);
            }
        } finally {
            finish(number, lengthBytes);
        }
    }

    private void finish(long number, int lengthBytes) {
        if (!isDeferred) {
            handledBytes.setRelease(handledBytes.getPlain() + FrameCodec.charge(lengthBytes));
        }
        isDeferred = false;
        if (number != 0) {
            lastHandledRequest = number;
        }
        loop.noteProgress();
    }

    private void handle(long number, int offset, int lengthBytes) {
        Throwable thrown = null;
        message.show(number, offset, lengthBytes);
        try {
            handler.handle(message);
        } catch (Exception | Error e) {
            thrown = e;
        }
        boolean isAnswered = message.hide();
        if (number != 0 && !isAnswered) {
            synchronized (loop) {
                fail(number, thrown != null ? thrown : new IllegalStateException(UNANSWERED));
                connection.advance();
            }
        } else if (thrown != null) {
            MessengerLoop.LOG.log(System.Logger.Level.WARNING, "the handler of " + message + " failed", thrown);
        }
    }

    private boolean isCancelled(long number) {
        synchronized (loop) {
            cancelled.headSet(number).clear();
            hasCancelled = !cancelled.isEmpty();
            return cancelled.contains(number);
        }
    }

    private void fail(long number, Throwable thrown) {
        boolean isTooLong = thrown instanceof MessagingException known && known.reason() == Reason.TOO_LONG;
        sendFailure(number, isTooLong ? Reason.TOO_LONG : Reason.HANDLER_FAILED, describe(thrown));
    }

    private static String describe(Throwable thrown) {
        try {
            return Objects.requireNonNull(thrown.toString());
        } catch (RuntimeException | StackOverflowError e) {
            return thrown.getClass().getName();
        }
    }

    private void sendFailure(long number, Reason reason, String text) {
        if (connection.takesReplies()) {
            FrameCodec.addFailure(connection.stream.out, FrameType.FAILURE, number, reason, text);
        }
    }

    /** Frees the request's place in the window, since its stage may never complete. */
    private void giveUp(Deferred reply) {
        freedBytes += reply.chargeBytes;
        reply.inbox = null;
        if (reply.onCancel != null) {
            loop.execute(reply.onCancel);
        }
    }

    /** A request that waits for a stage. Once it is given up, a stage that lives on does not keep the connection's memory. */
    private static final class Deferred implements BiConsumer<byte @Nullable [], @Nullable Throwable> {
        final long number;
        final long chargeBytes;
        final @Nullable Runnable onCancel;
        volatile @Nullable Inbox inbox;

        Deferred(Inbox inbox, long number, long chargeBytes, @Nullable Runnable onCancel) {
            this.inbox = inbox;
            this.number = number;
            this.chargeBytes = chargeBytes;
            this.onCancel = onCancel;
        }

        @Override
        public void accept(byte @Nullable [] data, @Nullable Throwable thrown) {
            Inbox waiting = inbox;
            if (waiting != null) {
                synchronized (waiting.loop) {
                    waiting.answerDeferred(number, chargeBytes, data, thrown);
                    waiting.loop.stir(waiting.connection);
                    waiting.loop.advanceAll();
                }
            }
        }
    }
}
