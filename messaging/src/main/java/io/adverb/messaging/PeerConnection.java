package io.adverb.messaging;

import io.adverb.Completion;
import io.adverb.ConnectionId;
import io.adverb.ConnectionParameters;
import io.adverb.Operation;
import io.adverb.ProtectionDomain;
import io.adverb.QueuePair;
import io.adverb.QueuePairOptions;
import io.adverb.Status;
import io.adverb.messaging.Alarms.Alarm;
import io.adverb.messaging.BufferPool.Buffer;
import io.adverb.messaging.MessagingException.Reason;
import java.lang.foreign.MemorySegment;
import java.security.MessageDigest;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One connection to a peer, from its queue pair's making to its end.
 *
 * <p>To open, the client and then the server send a hello. To close, each side sends the messages that it has queued and a
 * close. It sends a done once all of the other's messages have arrived, and after its last reply. So a close that succeeds
 * has delivered every message.
 */
final class PeerConnection {
    /** The most completions that one connection can have waiting. */
    static final int COMPLETIONS = 2 * PacketStream.MOST_RECEIVES + RemoteReader.DEPTH;

    private static final long QUIET_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** How long the connection is kept to tell the peer why it ends. */
    private static final long FAREWELL_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** More than the answers to all that the protocol lets a peer ask at a time. */
    private static final int MOST_BACKLOG_BYTES = 8 << 20;

    /** A close looks for progress this often within the peer timeout. */
    private static final int PATIENCE_LOOKS = 8;

    private enum State {
        OPENING,
        OPEN,
        /** It takes no new messages. */
        CLOSING,
        /** It has sent its close. */
        CLOSED,
        /** It has failed, and is telling the peer why. */
        FAILED,
        ENDED
    }

    final Messenger messenger;
    final MessengerLoop loop;
    final Peer peer;
    final BufferPool.Account buffers;
    final Buffer packets;
    final PacketStream stream;
    final Sender sender;
    final RemoteReader reader;
    final FrameReceiver receiver;
    final Inbox inbox;
    final Lessor lessor;
    final Lessee lessee;

    /** Whether the loop will advance it. */
    boolean isStirred;

    /** Whether its last advance stopped between two parts. The next report of a fetched part would resume it. */
    boolean hasMoreToCopy;

    /** Whether its close waits for the handler to answer the requests that have arrived. */
    boolean answersBeforeClosing;

    private final ConnectionId id;
    private final QueuePair queuePair;
    private final boolean isClient;
    private final Greeting greeting;
    private final Alarm quiet = new Alarm(this::onQuiet);
    private final Alarm patience = new Alarm(this::onPatienceOver);
    private @Nullable Greeting peerGreeting;
    private State state = State.OPENING;
    private boolean hasSentDone;
    private boolean hasHeardDone;
    private boolean isFlushed;

    /** Why it must end, found while completions were being polled. */
    private @Nullable MessagingException failure;

    private boolean tellsPeer;
    private long activity;
    private long activityAtQuiet;
    private long activityAtPatience;
    private int idleLooks;

    /** Takes over the ID, unless it throws. */
    PeerConnection(Messenger messenger, Peer peer, ConnectionId id, boolean isClient) {
        this.messenger = messenger;
        this.peer = peer;
        this.id = id;
        this.isClient = isClient;
        loop = messenger.loop;
        messenger.makeRoomForConnection();
        ProtectionDomain domain = messenger.device.createDomain();
        buffers = messenger.buffers.new Account(domain);
        Buffer madePackets = null;
        QueuePair madeQueuePair = null;
        try {
            packets = madePackets = buffers.takeForPackets();
            queuePair = madeQueuePair = domain.createQueuePair(QueuePairOptions.defaults()
                    .completions(loop.completions)
                    .sendDepth(PacketStream.MOST_RECEIVES + RemoteReader.DEPTH)
                    .receiveDepth(PacketStream.MOST_RECEIVES)
                    .maxPieces(1)
                    .inlineBytes(0));
            id.attachQueuePair(queuePair);
            stream = new PacketStream(queuePair, packets.region);
            stream.postReceives();
        } catch (RuntimeException e) {
            if (madeQueuePair != null) {
                madeQueuePair.close();
            }
            if (madePackets != null) {
                madePackets.giveBack();
            }
            buffers.close();
            throw e;
        }
        int scrapBytes = stream.packetBytes / 2;
        int scrapOffset = stream.scrapOffset();
        sender = new Sender(
                peer.messages, stream, new BufferRing(buffers, packets.region, scrapOffset, scrapBytes), domain);
        reader = new RemoteReader(
                queuePair, new BufferRing(buffers, packets.region, scrapOffset + scrapBytes, scrapBytes));
        receiver = new FrameReceiver(this, peer.expectations, peer.options.maxMessageBytes);
        inbox = new Inbox(this, peer.handler);
        lessor = new Lessor(this, messenger.leases);
        lessee = new Lessee(this);
        greeting = Greeting.of(stream.receives, stream.packetBytes, peer.options);
        queuePair.setAttachment(this);
        messenger.connections.add(this);
    }

    ConnectionParameters parameters() {
        return ConnectionParameters.defaults().privateData(greeting.toBytes());
    }

    /** Tells whether both sides have said hello, and it has not ended. */
    boolean isReady() {
        return state == State.OPEN || state == State.CLOSING || state == State.CLOSED;
    }

    boolean isOpen() {
        return state == State.OPEN;
    }

    boolean takesReplies() {
        return isReady() && !hasSentDone;
    }

    void onGreeting(Greeting heard) {
        peerGreeting = heard;
        stream.open(heard);
        sender.open(heard);
        if (isClient) {
            sayHello();
            loop.stir(this);
        }
    }

    void onHello(byte[] proof) {
        if (!MessageDigest.isEqual(proof, proof(!isClient))) {
            throw new MessagingException(
                    Reason.NOT_AUTHENTICATED,
                    "the two sides do not hold the same secret: check MessengerOptions.secret");
        }
        if (!isClient) {
            sayHello();
        }
        state = State.OPEN;
        peer.onConnected();
    }

    void onDone() {
        if (state != State.CLOSED) {
            throw MessagingException.violation("confirming a close that was not sent");
        }
        hasHeardDone = true;
        // No reply will come now, and a handler that waits for one would hold up the close.
        peer.failWaiting(disconnected("it was closed", null), peer.reconnects());
    }

    void onCompletion(Completion completion) {
        if (state == State.ENDED) {
            return;
        }
        loop.stir(this);
        activity++;
        if (!completion.isSuccess()) {
            // A flush is followed by the connection manager's event, which says more.
            if (completion.status() != Status.FLUSHED) {
                failLater(disconnected(completion.explanation(), null), false);
            } else if (!isFlushed) {
                isFlushed = true;
                loop.set(patience, QUIET_NANOS);
            }
            return;
        }
        try {
            if (completion.operation() == Operation.SEND) {
                stream.onSent();
            } else if (failure == null && completion.operation() == Operation.READ) {
                messenger.bytesRead += reader.onRead();
            } else if (failure == null) {
                stream.onReceived(completion);
                receiver.takeFrames(stream.in);
            }
        } catch (FrameReceiver.Farewell farewell) {
            failLater(farewell.reason, false);
        } catch (MessagingException e) {
            failLater(e, true);
        } catch (RuntimeException | OutOfMemoryError e) {
            failLater(disconnected(e.toString(), e), false);
        }
    }

    /** Does whatever has become possible. */
    void advance() {
        hasMoreToCopy = false;
        try {
            if (state == State.FAILED) {
                stream.flush();
                if (stream.isDelivered()) {
                    release();
                }
            } else if (state != State.ENDED && failure == null) {
                move();
            }
        } catch (RuntimeException | OutOfMemoryError e) {
            end(disconnected(e.toString(), e));
        }
        if (failure != null && tellsPeer) {
            abort(failure);
        } else if (failure != null) {
            end(failure);
        }
    }

    /** Sends what is in the stream, which is all that a short message needs. */
    void flush() {
        try {
            stream.flush();
        } catch (RuntimeException e) {
            end(disconnected(e.toString(), e));
            loop.advanceAll();
        }
    }

    void beginClosing() {
        if (state == State.OPEN) {
            state = State.CLOSING;
            if (peer.reconnects()) {
                sender.holdMessages();
            }
            activityAtPatience = activity;
            loop.set(patience, isFlushed ? QUIET_NANOS : peer.options.peerTimeoutNanos / PATIENCE_LOOKS);
            loop.stir(this);
        }
    }

    /** Fails the connection now, and keeps it just long enough to tell the peer why. */
    private void abort(MessagingException cause) {
        if (state == State.FAILED || state == State.ENDED) {
            return;
        }
        failure = cause;
        tellsPeer = true;
        MessengerLoop.LOG.log(System.Logger.Level.WARNING, "disconnecting {0}: {1}", peer.name(), cause.getMessage());
        FrameCodec.addFailure(stream.out, FrameType.ERROR, 0, cause.reason(), String.valueOf(cause.getMessage()));
        stop(cause);
        loop.set(patience, FAREWELL_NANOS);
        loop.stir(this);
    }

    void onDisconnected(String explanation) {
        end(failure != null ? failure : disconnected(explanation, null));
    }

    /** Ends it at once. After the peer's done that is a clean end, whatever the cause. */
    void end(MessagingException cause) {
        if (state != State.FAILED && state != State.ENDED) {
            stop(hasHeardDone && receiver.hasEverything() ? null : cause);
        }
        release();
    }

    private void move() {
        if (isReady()) {
            if (state == State.OPEN) {
                lessee.advance();
            }
            // A read waits for the sends before it to arrive, so it goes first.
            reader.advance();
            receiver.report(stream.out);
            inbox.report(stream.out, false);
            hasMoreToCopy = sender.advance();
            if (state != State.OPEN) {
                moveToClose();
            }
            if (!quiet.isSet() && (inbox.hasUnreported() || isLarge())) {
                loop.set(quiet, QUIET_NANOS);
            }
        }
        // Sending may make room in the backlog for what waits in the lanes.
        if (stream.flush() && isReady()) {
            hasMoreToCopy = sender.advance();
        }
        if (stream.out.size() > MOST_BACKLOG_BYTES) {
            failLater(MessagingException.violation("asking for more answers than it takes"), false);
        } else if (hasSentDone && hasHeardDone && stream.isDelivered()) {
            end(disconnected("it was closed", null));
        }
    }

    private void moveToClose() {
        if (state == State.CLOSING && !sender.hasMessages()) {
            state = State.CLOSED;
            FrameCodec.add(stream.out, FrameType.CLOSE, 0);
        }
        if (state == State.CLOSED
                && !hasSentDone
                && receiver.hasEverything()
                && sender.isFetched()
                && !(answersBeforeClosing && inbox.hasUnhandledRequest())) {
            hasSentDone = true;
            FrameCodec.add(stream.out, FrameType.DONE, 0);
        }
    }

    private boolean isLarge() {
        return stream.out.isLarge() || stream.in.isLarge() || inbox.isLarge();
    }

    /** Confirms what has been handled and gives memory back, once a while has passed without traffic. */
    private void onQuiet() {
        if (activity != activityAtQuiet) {
            activityAtQuiet = activity;
            loop.set(quiet, QUIET_NANOS);
            return;
        }
        stream.in.trim();
        stream.out.trim();
        inbox.trim();
        inbox.report(stream.out, true);
        if (inbox.hasUnreported()) {
            loop.set(quiet, QUIET_NANOS);
        }
        flush();
    }

    private void onPatienceOver() {
        idleLooks = activity == activityAtPatience ? idleLooks + 1 : 0;
        activityAtPatience = activity;
        if (isFlushed) {
            end(disconnected(Objects.requireNonNullElse(queuePair.failure(), "its queue pair failed"), null));
        } else if (state != State.FAILED && idleLooks < PATIENCE_LOOKS) {
            loop.set(patience, peer.options.peerTimeoutNanos / PATIENCE_LOOKS);
        } else {
            long millis = TimeUnit.NANOSECONDS.toMillis(peer.options.peerTimeoutNanos);
            end(disconnected("nothing was taken or answered for " + millis + " ms while closing", null));
        }
    }

    private void failLater(MessagingException cause, boolean tells) {
        if (failure == null || !tells) {
            failure = failure == null ? cause : failure;
            tellsPeer = tells;
        }
    }

    /** Ends the connection as the program sees it. The cause is null for a clean close. */
    private void stop(@Nullable MessagingException cause) {
        boolean wasReady = isReady();
        state = State.FAILED;
        loop.cancel(quiet);
        // Its events no longer concern the peer, which may make another connection.
        id.setAttachment(null);
        MessagingException reason = cause != null ? cause : disconnected("it was closed", null);
        sender.replies.failAll(reason);
        lessee.close(reason);
        peer.onEnded(wasReady, cause, reason, cause != null && !hasHeardDone && sender.hasUnconfirmed());
    }

    /** The device is done with every buffer once the queue pair is closed. */
    private void release() {
        if (state == State.ENDED) {
            return;
        }
        state = State.ENDED;
        loop.cancel(patience);
        id.close();
        queuePair.close();
        reader.close();
        sender.close();
        inbox.close();
        lessor.close();
        packets.giveBack();
        buffers.close();
        messenger.connections.remove(this);
    }

    private void sayHello() {
        FrameCodec.add(stream.out, FrameType.HELLO, 0, MemorySegment.ofArray(proof(isClient)));
    }

    private byte[] proof(boolean byClient) {
        Greeting other = Objects.requireNonNull(peerGreeting);
        return Greeting.proof(peer.options.secret, byClient, isClient ? greeting : other, isClient ? other : greeting);
    }

    private MessagingException disconnected(String why, @Nullable Throwable cause) {
        return state == State.OPENING
                ? peer.unreachable(why, cause)
                : new MessagingException(
                        Reason.DISCONNECTED, "the connection with " + peer.name() + " ended: " + why, cause);
    }
}
