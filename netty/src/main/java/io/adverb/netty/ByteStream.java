package io.adverb.netty;

import io.adverb.Access;
import io.adverb.Batch;
import io.adverb.Completion;
import io.adverb.CompletionHandler;
import io.adverb.CompletionQueue;
import io.adverb.Device;
import io.adverb.Operation;
import io.adverb.ProtectionDomain;
import io.adverb.QueuePair;
import io.adverb.QueuePairOptions;
import io.adverb.RdmaException;
import io.adverb.Region;
import io.adverb.RemoteRegion;
import io.adverb.Status;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.ProtocolException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A byte stream each way over one queue pair. Every message is a write with an immediate value, and is sent only when
 * the peer is known to have both a receive and room for it.
 *
 * <p>One thread serves a stream at a time, but the JVM's exit may step in at any moment. So each step holds the stream's
 * lock, and none calls a pipeline.
 */
final class ByteStream {
    private static final ValueLayout.OfLong WIRE_LONG = ValueLayout.JAVA_LONG.withOrder(ByteOrder.BIG_ENDIAN);
    private static final int DEPTH = Protocol.RECEIVES;
    private static final int REPOST_AT = Protocol.CREDITS / 4;
    private static final int RETURN_AT = Protocol.CREDITS / 2;

    /** Where written bytes come from. */
    interface Source {
        /** Puts the next bytes into the room, at most as many as fit. */
        void fill(ByteBuffer room) throws IOException;
    }

    private enum Ending {
        NOT_ASKED,
        ASKED,
        POSTED
    }

    final CompletionQueue completions;
    final QueuePair queuePair;

    private final ReceiveBuffer inbox;
    private final SendBuffer outbox;
    private final ArrayDeque<Runnable> cleanUp = new ArrayDeque<>(6);
    private final CompletionHandler handler = this::onCompletion;
    private final IntSupplier receiveLimitBytes;
    private final Region pages;
    private RemoteRegion peerPage = new RemoteRegion(0, 0, 0);

    private int credits = Protocol.CREDITS;
    private int creditsToRepost;
    private int creditsToReturn;
    private int controlsToRepost = Protocol.RECEIVES - Protocol.CREDITS;
    private int sendsInFlight;
    private boolean ringAnswerDue;
    private Ending ending = Ending.NOT_ASKED;
    private volatile boolean peerReady;
    private volatile boolean halted;
    private boolean closed;

    /** The rule that the peer broke. Nothing that it sends afterwards counts. */
    private @Nullable ProtocolException violation;

    /** Why the connection ended, unless the peer ended it in order. */
    private @Nullable IOException breakdown;

    ByteStream(Device device, RingMemory memory, IntSupplier receiveLimitBytes) {
        this.receiveLimitBytes = receiveLimitBytes;
        try {
            // A domain to itself, so that no other peer can reach this memory even with the key.
            ProtectionDomain domain = device.createDomain();
            cleanUp.push(domain::close);
            pages = domain.allocate(2L * Protocol.PAGE_BYTES, Access.REMOTE_WRITE);
            cleanUp.push(pages::close);
            inbox = new ReceiveBuffer(pages, memory);
            cleanUp.push(inbox::close);
            outbox = new SendBuffer(new StreamRing(pages, Protocol.PAGE_BYTES, Protocol.PAGE_BYTES), memory);
            cleanUp.push(outbox::close);
            completions = device.createCompletionQueue(2 * DEPTH);
            cleanUp.push(completions::close);
            queuePair = domain.createQueuePair(QueuePairOptions.defaults()
                    .completions(completions)
                    .sendDepth(DEPTH)
                    .receiveDepth(DEPTH)
                    .maxPieces(1)
                    .inlineBytes(RemoteRegion.BYTES));
            cleanUp.push(queuePair::close);
        } catch (RuntimeException e) {
            cleanUp.forEach(Runnable::run);
            throw e;
        }
    }

    /** Posts the receives, and returns the private data that tells the peer where to write. */
    synchronized byte[] greet(Batch batch) {
        postReceives(batch, Protocol.CREDITS + controlsToRepost);
        controlsToRepost = 0;
        return Protocol.greeting(pages.remote().slice(0, Protocol.PAGE_BYTES));
    }

    synchronized void onGreeting(RemoteRegion page) {
        peerPage = page;
        outbox.aimAt(page.slice(Protocol.FIRST_RING_START, Protocol.FIRST_RING_BYTES));
    }

    synchronized void onEstablished() {
        outbox.sizeWritesFor(queuePair.link());
        peerReady = true;
    }

    boolean isPeerReady() {
        return peerReady;
    }

    synchronized int unreadBytes() {
        return inbox.unreadBytes();
    }

    /** Tells whether the peer has ended its stream, and all of it has been read. */
    synchronized boolean isReadToEnd() {
        return inbox.hasEnded() && inbox.unreadBytes() == 0;
    }

    /** Moves bytes into a buffer, as many as fit, and returns how many. */
    synchronized int readInto(ByteBuf target) {
        return inbox.readInto(target);
    }

    /** Drops what has arrived and whatever comes. */
    synchronized void discardInput() {
        inbox.discard();
    }

    /** Accepts some of the wanted bytes, as far as the send buffer's limit allows, and returns how many. */
    synchronized int write(Source source, long wantedBytes, int limitBytes, Batch batch) throws IOException {
        ByteBuffer room = outbox.room(wantedBytes, limitBytes);
        int start = room.position();
        if (room.hasRemaining()) {
            source.fill(room);
        }
        int bytes = room.position() - start;
        outbox.accept(bytes);
        if (outbox.holdsFullWrite()) {
            transmit(batch);
        }
        return bytes;
    }

    synchronized boolean hasRoomToWrite() {
        return outbox.freeBytes() > 0;
    }

    synchronized long acceptedBytes() {
        return outbox.accepted();
    }

    synchronized long deliveredBytes() {
        return outbox.delivered();
    }

    synchronized long undeliveredBytes() {
        return outbox.accepted() - outbox.delivered();
    }

    /**
     * Returns how many accepted bytes are lost if the stream ends now. Those on their way to a peer that has closed in
     * order do not count: it would have dropped them on arrival.
     */
    synchronized long lostBytes() {
        return halted && failure() == null ? outbox.unpostedBytes() : undeliveredBytes();
    }

    /** See {@link SendBuffer#isEnlarged}. */
    synchronized boolean isEnlarged() {
        return outbox.isEnlarged();
    }

    /** See {@link SendBuffer#trim}. */
    synchronized void trim() {
        outbox.trim();
    }

    /** Takes in some of what has completed, and returns whether there was any. */
    synchronized boolean poll() {
        try {
            return !closed && completions.poll(handler, 2 * DEPTH) > 0;
        } catch (RdmaException e) {
            fail(SocketExceptions.asIo(e));
            return false;
        }
    }

    /** Takes in all that has completed. */
    synchronized void pollAll() {
        while (poll()) {
            // One poll may stop short of the last completion.
        }
    }

    /** Replaces used receives, if enough have gathered, and then transmits. */
    synchronized void settle(Batch batch) {
        if (!halted && (creditsToRepost >= REPOST_AT || controlsToRepost > 0)) {
            postReceives(batch, creditsToRepost + controlsToRepost);
            creditsToReturn += creditsToRepost;
            creditsToRepost = 0;
            controlsToRepost = 0;
        }
        transmit(batch);
    }

    /** Posts all that is due and allowed, with one doorbell. */
    synchronized void transmit(Batch batch) {
        if (halted || !peerReady) {
            return;
        }
        batch.clear();
        // A resize or its answer invites the next, for which the receive must be back first.
        boolean mayResize = controlsToRepost == 0;
        if (ringAnswerDue && mayResize && hasSendRoom()) {
            ringAnswerDue = false;
            addControl(batch, Protocol.RING, Protocol.RING_SLOT, inbox.remote().toBytes());
        }
        // The last credit is kept for returning the peer's, or both ends could wait for each other.
        while (credits > 1 && hasSendRoom() && outbox.addWrite(batch)) {
            stamp(batch, Protocol.DATA);
        }
        if (ending != Ending.POSTED && hasSendRoom()) {
            if (ending == Ending.ASKED && outbox.unpostedBytes() == 0) {
                ending = Ending.POSTED;
                stamp(batch.write(outbox.posted()), Protocol.END);
            } else if (mayResize && outbox.isResizeDue()) {
                byte[] size = ByteBuffer.allocate(Long.BYTES)
                        .putLong(outbox.beginResize())
                        .array();
                addControl(batch, Protocol.RESIZE, Protocol.RESIZE_SLOT, size);
            }
        }
        boolean returnDue = creditsToReturn >= RETURN_AT || inbox.isReportDue();
        if (returnDue && credits > (creditsToReturn > 0 ? 0 : 1) && hasSendRoom()) {
            stamp(batch.write(outbox.posted()), Protocol.DATA);
        }
        assert credits >= 0 && sendsInFlight <= DEPTH : credits + " credits, " + sendsInFlight + " sends in flight";
        post(batch);
    }

    /** Ends this direction after what has been accepted. */
    synchronized void end() {
        if (ending == Ending.NOT_ASKED) {
            ending = Ending.ASKED;
        }
    }

    /** Tells whether the peer has the stream up to a position, and its end if {@link #end} was called. */
    synchronized boolean isDeliveredUpTo(long position) {
        return ending == Ending.NOT_ASKED
                ? outbox.delivered() >= position
                : ending == Ending.POSTED && sendsInFlight == 0;
    }

    /** Notes that nothing more can pass, which is a failure unless the peer had ended its stream. */
    void halt() {
        halted = true;
    }

    boolean isHalted() {
        return halted;
    }

    /** Halts, for a cause other than the peer's orderly close. The first cause is kept. */
    synchronized void fail(IOException cause) {
        halt();
        if (breakdown == null) {
            breakdown = cause;
        }
    }

    /** Returns why the stream halted, or null if it has not, or if both directions were whole by then. */
    @Nullable
    IOException failure() {
        return halted ? failureOfHalt() : null;
    }

    synchronized void close() {
        halt();
        closed = true;
        while (!cleanUp.isEmpty()) {
            cleanUp.pop().run();
        }
    }

    private synchronized @Nullable IOException failureOfHalt() {
        if (violation != null) {
            return violation;
        }
        if (inbox.hasEnded()) {
            return undeliveredBytes() > 0 ? breakdown : null;
        }
        if (breakdown != null) {
            return breakdown;
        }
        // When this side's queue pair fails, the event waits for the peer to confirm the disconnection.
        String cause = queuePair.failure();
        return new SocketException(cause == null ? "Connection reset by peer" : "Connection reset: " + cause);
    }

    private void onCompletion(Completion completion) {
        if (violation != null) {
            return;
        }
        try {
            if (completion.status() == Status.FLUSHED) {
                halt();
            } else if (completion.orThrow().operation() == Operation.WRITE) {
                sendsInFlight--;
                outbox.onDelivered(completion.id());
            } else {
                onMessage(completion);
            }
        } catch (ProtocolException e) {
            violation = e;
            halt();
        } catch (RdmaException e) {
            fail(SocketExceptions.asIo(e));
        }
    }

    private void onMessage(Completion message) throws ProtocolException {
        Protocol.require(message.operation() != Operation.RECEIVE, "it sent a message that is not a write");
        peerReady = true;
        int immediate = message.immediate();
        credits += Protocol.credits(immediate);
        Protocol.require(credits <= Protocol.CREDITS, "it returned credit that was not spent");
        outbox.onFreed(Protocol.freedBytes(immediate));
        switch (Protocol.kind(immediate)) {
            case Protocol.DATA -> {
                creditsToRepost++;
                Protocol.require(creditsToRepost + creditsToReturn <= Protocol.CREDITS, "it wrote without credit");
                inbox.onData(message.length());
            }
            case Protocol.END -> {
                Protocol.require(message.length() == 0, "the end of its stream carried bytes");
                inbox.onEnd();
            }
            case Protocol.RESIZE -> {
                Protocol.require(!ringAnswerDue, "it asked for two rings at once");
                long wantedBytes =
                        slot(message, Protocol.RESIZE_SLOT, Long.BYTES).get(WIRE_LONG, 0);
                inbox.resize(wantedBytes, receiveLimitBytes.getAsInt());
                ringAnswerDue = true;
            }
            default -> {
                MemorySegment ring = slot(message, Protocol.RING_SLOT, RemoteRegion.BYTES);
                outbox.onRing(Protocol.readRegion(ring.toArray(ValueLayout.JAVA_BYTE)));
            }
        }
    }

    /** Returns what a control message wrote, and notes that its receive is to be replaced. */
    private MemorySegment slot(Completion message, int offset, int bytes) throws ProtocolException {
        Protocol.require(message.length() == bytes, "a control message had the wrong length");
        controlsToRepost++;
        return pages.segment().asSlice(offset, bytes);
    }

    private boolean hasSendRoom() {
        return sendsInFlight < DEPTH;
    }

    private void addControl(Batch batch, int kind, int slot, byte[] body) {
        stamp(batch.writeInline(outbox.posted(), MemorySegment.ofArray(body), 0, body.length, peerPage, slot), kind);
    }

    /** Finishes the batch's last write. Every message returns all the credit and room that is owed. */
    private void stamp(Batch batch, int kind) {
        batch.withImmediate(Protocol.immediate(kind, creditsToReturn, inbox.report()));
        creditsToReturn = 0;
        sendsInFlight++;
        if (kind == Protocol.DATA) {
            credits--;
        }
    }

    private void postReceives(Batch batch, int count) {
        batch.clear();
        for (int i = 0; i < count; i++) {
            batch.receive(0);
        }
        post(batch);
    }

    private void post(Batch batch) {
        try {
            if (queuePair.post(batch) < batch.size()) {
                fail(new SocketException("the device took fewer requests than its queue has room for"));
            }
        } catch (RdmaException e) {
            fail(SocketExceptions.asIo(e));
        }
    }
}
