package io.adverb.messaging;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Checks each frame that a connection receives against the protocol's state, and passes it to whom it concerns. */
final class FrameReceiver {
    /** What waits for the answer to a request or an ask. */
    interface Expectation {
        /** Returns the longest reply that the peer may send. */
        int mostBytes();

        void onReply(byte[] reply);

        void onFailure(MessagingException failure);

        /** Tells whether the peer has yet to be told of it. */
        default boolean isUnsent() {
            return false;
        }

        /** Hears that a long reply has begun. */
        default void onAssembly(Assembly assembly) {}
    }

    private final PeerConnection connection;
    private final Map<Long, Expectation> expectations;
    private final int maxMessageBytes;

    /** In each lane, the latest long message or reply. */
    private final @Nullable Assembly[] assemblies = new Assembly[2];

    private int partsUnfetched;
    private int partsUnreported;
    private boolean hasHeardClose;

    FrameReceiver(PeerConnection connection, Map<Long, Expectation> expectations, int maxMessageBytes) {
        this.connection = connection;
        this.expectations = expectations;
        this.maxMessageBytes = maxMessageBytes;
    }

    /** Tells whether the peer has closed, and all that it sent is here. */
    boolean hasEverything() {
        return hasHeardClose && partsUnfetched == 0;
    }

    void onPartFetched() {
        partsUnfetched--;
        partsUnreported++;
    }

    void report(ByteQueue out) {
        if (partsUnreported > 0) {
            FrameCodec.add(out, FrameType.FETCHED, partsUnreported);
            partsUnreported = 0;
        }
    }

    /** Takes every whole frame, or throws what the connection should end with. */
    void takeFrames(ByteQueue in) {
        for (FrameType type; (type = FrameCodec.whole(in)) != null; ) {
            int length = FrameCodec.payloadBytes(in);
            long number = FrameCodec.number(in, 0);
            if (connection.isReady() == (type == FrameType.HELLO) && type != FrameType.ERROR) {
                throw MessagingException.violation("a " + type + " frame out of turn");
            }
            if (type == FrameType.MESSAGE) {
                checkNotClosed();
                connection.inbox.addShort(in);
            } else {
                take(type, number, in);
                in.skip(FrameCodec.HEADER_BYTES + length);
            }
        }
    }

    private void take(FrameType type, long number, ByteQueue in) {
        switch (type) {
            case HELLO -> connection.onHello(FrameCodec.payload(in));
            case REPLY -> {
                Expectation expectation = expectations.get(number);
                if (expectation != null) {
                    checkLength(FrameCodec.payloadBytes(in), 0, expectation.mostBytes());
                    expectation.onReply(FrameCodec.payload(in));
                }
            }
            case FAILURE -> {
                Expectation expectation = expectations.get(number);
                if (expectation != null) {
                    expectation.onFailure(FrameCodec.failure(in, connection.peer.name() + " answered: "));
                }
            }
            case LONG_MESSAGE -> {
                checkNotClosed();
                int length = beginLong(Sender.MESSAGE_LANE, in, maxMessageBytes);
                assemblies[Sender.MESSAGE_LANE] = connection.inbox.addLong(number, length);
            }
            case LONG_REPLY -> beginLongReply(number, in);
            case PART -> {
                if (partsUnfetched + partsUnreported == FrameCodec.MOST_PARTS) {
                    throw MessagingException.violation("more than " + FrameCodec.MOST_PARTS + " parts at a time");
                }
                open(number).addPart(FrameCodec.range(in), connection.reader);
                partsUnfetched++;
            }
            case ABANDON -> open(number).abandon();
            case FETCHED -> connection.sender.onFetched(number);
            case HANDLED -> connection.sender.onHandled(number);
            case CANCEL -> connection.inbox.onCancel(number);
            case ASK -> {
                int at = FrameCodec.HEADER_BYTES + FrameCodec.LEASE_BYTES;
                connection.lessor.onAsk(number, FrameCodec.lease(in), in.longAt(at), in.intAt(at + Long.BYTES));
            }
            case GRANT -> {
                boolean expires = in.intAt(FrameCodec.HEADER_BYTES + FrameCodec.RANGE_BYTES) != 0;
                connection.lessee.onGrant(expectations.get(number), FrameCodec.range(in), expires);
            }
            case REVOKE -> connection.lessee.onRevoke(new Extent(FrameCodec.lease(in), number));
            case RETURN -> connection.lessor.onReturn(new Extent(FrameCodec.lease(in), number));
            case CLOSE -> {
                checkNotClosed();
                if (isOpen(Sender.MESSAGE_LANE)) {
                    throw MessagingException.violation("a close in the middle of a message");
                }
                hasHeardClose = true;
                connection.beginClosing();
            }
            case DONE -> connection.onDone();
            case ERROR ->
                throw new Farewell(FrameCodec.failure(in, connection.peer.name() + " ended the connection: "));
            case MESSAGE -> throw new AssertionError(type);
        }
    }

    private void beginLongReply(long number, ByteQueue in) {
        Expectation expectation = expectations.get(number);
        // A reply that nobody waits for any more is dropped, whatever its length.
        int length =
                beginLong(Sender.REPLY_LANE, in, expectation == null ? Integer.MAX_VALUE : expectation.mostBytes());
        Assembly assembly = new Assembly(connection, number, length, null, this::endLongReply);
        assemblies[Sender.REPLY_LANE] = assembly;
        if (expectation == null) {
            assembly.discard();
        } else {
            expectation.onAssembly(assembly);
        }
    }

    /** An abandoned reply is followed by a failure. */
    private void endLongReply(Assembly assembly) {
        Expectation expectation = expectations.get(assembly.number);
        MessagingException failure = assembly.failure();
        byte[] reply = assembly.isWhole() ? assembly.array() : null;
        assembly.discard();
        if (expectation != null && failure != null) {
            expectation.onFailure(failure);
        } else if (expectation != null && reply != null) {
            expectation.onReply(reply);
        }
    }

    private int beginLong(int lane, ByteQueue in, int mostBytes) {
        if (isOpen(lane)) {
            throw MessagingException.violation("a long message that begins inside another");
        }
        long length = in.longAt(FrameCodec.HEADER_BYTES);
        checkLength(length, FrameCodec.SHORT_BYTES + 1, mostBytes);
        return (int) length;
    }

    private boolean isOpen(int lane) {
        Assembly assembly = assemblies[lane];
        return assembly != null && assembly.isOpen();
    }

    private Assembly open(long lane) {
        Assembly assembly = lane == Sender.MESSAGE_LANE || lane == Sender.REPLY_LANE ? assemblies[(int) lane] : null;
        if (assembly == null || !assembly.isOpen()) {
            throw MessagingException.violation("a part of no message");
        }
        return assembly;
    }

    private void checkNotClosed() {
        if (hasHeardClose) {
            throw MessagingException.violation("a message after its sender's close");
        }
    }

    private static void checkLength(long length, int least, int most) {
        if (length < least || length > most) {
            throw MessagingException.violation("a claim of " + length + " bytes, where the limit is " + most);
        }
    }

    /** The peer has said why it ends the connection, and needs no answer. */
    static final class Farewell extends RuntimeException {
        final MessagingException reason;

        Farewell(MessagingException reason) {
            super(null, null, false, false);
            this.reason = reason;
        }
    }
}
