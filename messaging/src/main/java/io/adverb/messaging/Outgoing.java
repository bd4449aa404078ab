package io.adverb.messaging;

import io.adverb.Region;
import io.adverb.messaging.Alarms.Alarm;
import java.lang.foreign.MemorySegment;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A message or a reply that could not leave at once. Its memory is the caller's, who waits, or a copy. */
final class Outgoing {
    /** Messages, or replies, that leave one after another. */
    static final class Lane {
        private final LinkedHashSet<Outgoing> queue = new LinkedHashSet<>(0);
        private long chargeBytes;

        boolean isEmpty() {
            return queue.isEmpty();
        }

        Outgoing first() {
            return queue.getFirst();
        }

        List<Outgoing> snapshot() {
            return List.copyOf(queue);
        }

        /** Tells whether a message may be copied to wait here, so that its sender need not. */
        boolean hasRoomFor(long lengthBytes) {
            return chargeBytes + FrameCodec.charge(lengthBytes) <= FrameCodec.WINDOW_BYTES;
        }

        boolean holdsOneWay() {
            return queue.stream().anyMatch(outgoing -> outgoing.number == 0);
        }

        Outgoing add(long number, MemorySegment data) {
            Outgoing outgoing = new Outgoing(this, number, data);
            queue.add(outgoing);
            chargeBytes += FrameCodec.charge(data.byteSize());
            return outgoing;
        }

        void failAll(RuntimeException cause) {
            while (!isEmpty()) {
                first().finish(cause);
            }
        }
    }

    final long number;
    final MemorySegment data;

    /** How much has been announced in parts. It is negative until the peer has been told of the message. */
    long sentBytes = -1;

    /** Whether the peer may read the data where it lies. Only a sender without a deadline can wait for that. */
    boolean mayLend;

    /** The data's registration, while the peer reads it. */
    @Nullable
    Region loan;

    /** Hears of the end, with the failure if there was one. */
    @Nullable
    Consumer<@Nullable RuntimeException> onFinished;

    private final Lane lane;
    private boolean isFinished;
    private @Nullable RuntimeException failure;
    private @Nullable Pending<@Nullable Void> waiter;

    private Outgoing(Lane lane, long number, MemorySegment data) {
        this.lane = lane;
        this.number = number;
        this.data = data;
    }

    boolean isFinished() {
        return isFinished;
    }

    /** Leaves the lane. The data is not touched afterwards. */
    void finish(@Nullable RuntimeException cause) {
        if (isFinished) {
            return;
        }
        isFinished = true;
        failure = cause;
        endLoan();
        lane.queue.remove(this);
        lane.chargeBytes -= FrameCodec.charge(data.byteSize());
        wakeSender();
        if (onFinished != null) {
            onFinished.accept(cause);
        }
    }

    void endLoan() {
        if (loan != null) {
            loan.close();
            loan = null;
        }
    }

    void wakeSender() {
        if (waiter != null) {
            waiter.succeed(null);
        }
    }

    /**
     * Waits until all the data has been copied, doing that on this thread where it can, as it must for confined memory.
     * An interrupt withdraws the message, unless it has left.
     */
    void await(Peer peer) throws InterruptedException {
        try {
            awaitEnd(peer);
        } catch (InterruptedException e) {
            if (withdraw(peer)) {
                throw e;
            }
            Thread.currentThread().interrupt();
        }
        if (failure != null) {
            throw failure instanceof MessagingException known ? known.rethrown() : failure;
        }
    }

    private void awaitEnd(Peer peer) throws InterruptedException {
        while (true) {
            Pending<@Nullable Void> turn;
            synchronized (peer.loop) {
                waiter = null;
                peer.advance();
                if (isFinished) {
                    return;
                }
                turn = new Pending<>(peer.loop, false);
                waiter = turn;
            }
            turn.await();
        }
    }

    /** Returns false if it has ended otherwise. A read with a withdrawn key ends the connection, so a loan has a grace. */
    @SuppressWarnings("ReferenceEquality")
    private boolean withdraw(Peer peer) {
        RuntimeException interrupted = new IllegalStateException("the sending thread was interrupted");
        Alarm grace = new Alarm(() -> {
            finish(interrupted);
            peer.stir();
        });
        Pending<@Nullable Void> end = new Pending<>(peer.loop, false);
        synchronized (peer.loop) {
            if (loan == null) {
                finish(interrupted);
                peer.advance();
                return failure == interrupted;
            }
            waiter = end;
            peer.loop.set(grace, LeaseTable.GRACE_NANOS);
        }
        end.join();
        synchronized (peer.loop) {
            peer.loop.cancel(grace);
            return failure == interrupted;
        }
    }
}
