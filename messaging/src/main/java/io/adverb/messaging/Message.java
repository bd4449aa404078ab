package io.adverb.messaging;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * A message or a request, as its handler sees it. The object and its memory are reused when the handler returns, and only
 * the handler's thread may use it: keep its {@link #bytes}.
 */
public final class Message {
    private static final MemorySegment EMPTY = MemorySegment.ofArray(new byte[0]);

    private final Inbox inbox;
    private final Peer peer;
    private @Nullable Thread handling;
    private MemorySegment memory = EMPTY;
    private int offset;
    private int length;
    private long number;
    private boolean isShown;
    private boolean isAnswered;

    Message(Inbox inbox, Peer peer) {
        this.inbox = inbox;
        this.peer = peer;
    }

    /** Returns the sender, which may be kept, sent to and called. */
    public Peer peer() {
        return peer;
    }

    /** Tells whether the sender waits for a reply. */
    public boolean isRequest() {
        checkCurrent();
        return number != 0;
    }

    /** Returns the length in bytes. */
    public int length() {
        checkCurrent();
        return length;
    }

    /** Returns a copy to keep. */
    public byte[] bytes() {
        byte[] bytes = new byte[length()];
        copyTo(MemorySegment.ofArray(bytes), 0);
        return bytes;
    }

    /** Returns the bytes where they lie, read-only and unaligned, until the handler returns. */
    public MemorySegment segment() {
        checkCurrent();
        return memory.asSlice(offset, length).asReadOnly();
    }

    /** Copies the bytes, and allocates nothing. */
    public void copyTo(MemorySegment target, long targetOffset) {
        checkCurrent();
        MemorySegment.copy(memory, offset, target, targetOffset, length);
    }

    /** Answers the request, as {@link #reply(MemorySegment)} does. */
    public void reply(byte[] data) throws InterruptedException {
        reply(MemorySegment.ofArray(data));
    }

    /** Answers the request with a buffer's remaining bytes, as {@link #reply(MemorySegment)} does. */
    public void reply(ByteBuffer data) throws InterruptedException {
        reply(MemorySegment.ofBuffer(data));
    }

    /**
     * Answers the request, and waits if the peer is slow to take the reply. If the peer has gone, the reply is dropped.
     *
     * @throws IllegalStateException if this is a one-way message, or has been answered
     * @throws MessagingException if the reply is too long
     */
    public void reply(MemorySegment data) throws InterruptedException {
        checkUnanswered();
        inbox.reply(number, data);
        isAnswered = true;
    }

    /**
     * Answers the request when a stage completes, with its array or its exception, and lets the peer's next message be
     * handled meanwhile. The array must not change afterwards. The stage is never cancelled, so requests may share one.
     * Until it completes or the caller stops waiting, the request counts towards the 2 MiB at which its sender is held back.
     *
     * @throws IllegalStateException if this is a one-way message, or has been answered
     */
    public void replyLater(CompletionStage<byte[]> data) {
        defer(data, null);
    }

    /**
     * Answers as {@link #replyLater(CompletionStage)} does, and runs an action if the caller cancels, times out or is
     * disconnected before the stage completes. The action runs at most once, on a thread that runs handlers.
     */
    public void replyLater(CompletionStage<byte[]> data, Runnable onCancel) {
        defer(data, Objects.requireNonNull(onCancel, "onCancel"));
    }

    @Override
    public String toString() {
        return "Message[" + length + " bytes from " + peer.name() + "]";
    }

    /** Sets where the next messages lie, and their thread. Storing references costs too much to do it for each. */
    void open(MemorySegment shown) {
        handling = Thread.currentThread();
        memory = shown;
    }

    void close() {
        handling = null;
        memory = EMPTY;
    }

    void show(long requestNumber, int shownOffset, int shownLength) {
        isShown = true;
        number = requestNumber;
        offset = shownOffset;
        length = shownLength;
        isAnswered = false;
    }

    /** Ends the handler's use, and tells whether it answered. */
    boolean hide() {
        isShown = false;
        return isAnswered;
    }

    boolean isOnThisThread() {
        return Thread.currentThread().equals(handling);
    }

    private void defer(CompletionStage<byte[]> data, @Nullable Runnable onCancel) {
        checkUnanswered();
        inbox.replyLater(number, length, Objects.requireNonNull(data, "data"), onCancel);
        isAnswered = true;
    }

    private void checkCurrent() {
        if (!isShown || !isOnThisThread()) {
            throw new IllegalStateException("a message is only for its handler's thread, until the handler returns:"
                    + " keep its bytes(), and answer with replyLater");
        }
    }

    private void checkUnanswered() {
        if (!isRequest() || isAnswered) {
            throw new IllegalStateException(
                    isAnswered
                            ? "the request has been answered: reply only once"
                            : "nobody waits for a reply to a one-way message: check isRequest(), or use peer().send");
        }
    }
}
