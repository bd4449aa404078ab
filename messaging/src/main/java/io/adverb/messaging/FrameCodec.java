package io.adverb.messaging;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.adverb.RemoteRegion;
import io.adverb.messaging.MessagingException.Reason;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The protocol's encoding and its constants. A frame is a word with its type in the top byte and its payload's length
 * below, a number of 8 bytes, and the payload.
 */
final class FrameCodec {
    static final int HEADER_BYTES = 12;
    static final int RANGE_BYTES = 16;
    static final int LEASE_BYTES = 16;
    static final int TEXT_BYTES = 1000;

    /** The longest message that travels in a frame. */
    static final int SHORT_BYTES = 8 << 10;

    /** A message may begin while less than this is sent and not yet handled. */
    static final int WINDOW_BYTES = 2 << 20;

    /** Parts that are announced and not yet fetched. */
    static final int MOST_PARTS = 256;

    /** Asks that are not yet answered, and the longest range in one. */
    static final int MOST_ASKS = 32;

    static final int ASK_BYTES = 256 << 10;

    private static final int LEAST_CHARGE_BYTES = 512;
    private static final int TYPE_SHIFT = 24;
    private static final int MESSAGE_WORD = FrameType.MESSAGE.code() << TYPE_SHIFT;
    private static final FrameType[] TYPES = FrameType.values();

    /** The reasons that can be sent, by their codes. */
    private static final List<Reason> REASONS = List.of(
            Reason.DISCONNECTED,
            Reason.HANDLER_FAILED,
            Reason.TOO_LONG,
            Reason.LEASE_GONE,
            Reason.NOT_AUTHENTICATED,
            Reason.PROTOCOL_ERROR);

    private FrameCodec() {}

    /** Returns what a message takes of the window. The least charge bounds how many can wait. */
    static long charge(long lengthBytes) {
        return Math.max(lengthBytes, LEAST_CHARGE_BYTES);
    }

    /** Adds the header of a frame whose length is fixed, and returns the queue for its payload. */
    static ByteQueue add(ByteQueue out, FrameType type, long number) {
        return addHeader(out, type, number, type.leastBytes);
    }

    /** Adds a whole frame, or nothing if the payload cannot be read. */
    static void add(ByteQueue out, FrameType type, long number, MemorySegment payload) {
        int sizeBefore = out.size();
        int length = (int) payload.byteSize();
        try {
            addHeader(out, type, number, length).add(payload, 0, length);
            Copies.raiseLateFault(payload);
        } catch (RuntimeException | Error e) {
            out.truncate(sizeBefore);
            throw e;
        }
    }

    static void addFailure(ByteQueue out, FrameType type, long number, Reason reason, String text) {
        byte[] bytes = text.getBytes(UTF_8);
        int length = Math.min(bytes.length, TEXT_BYTES);
        addHeader(out, type, number, Integer.BYTES + length)
                .addInt(Math.max(0, REASONS.indexOf(reason)))
                .add(MemorySegment.ofArray(bytes), 0, length);
    }

    static ByteQueue addRange(ByteQueue out, RemoteRegion region, long offset, int length) {
        return out.addLong(region.address() + offset).addInt(region.key()).addInt(length);
    }

    static ByteQueue addLease(ByteQueue out, UUID lease) {
        return out.addLong(lease.getMostSignificantBits()).addLong(lease.getLeastSignificantBits());
    }

    /** Returns the type of the first frame, or null unless all of it is there. A bad header is refused at once. */
    static @Nullable FrameType whole(ByteQueue in) {
        if (in.size() < HEADER_BYTES) {
            return null;
        }
        int code = in.intAt(0) >>> TYPE_SHIFT;
        if (code < 1 || code > TYPES.length) {
            throw MessagingException.violation("a frame of the unknown type " + code);
        }
        FrameType type = TYPES[code - 1];
        int length = payloadBytes(in);
        if (length < type.leastBytes || length > type.mostBytes) {
            throw MessagingException.violation("a " + type + " frame of " + length + " bytes");
        }
        return in.size() - HEADER_BYTES < length ? null : type;
    }

    /** Returns the length of the short message whose frame begins at an offset, or -1 unless a whole one does. */
    static int shortMessageBytes(ByteQueue in, int offset) {
        int room = in.size() - offset - HEADER_BYTES;
        int length = room < 0 ? -1 : in.intAt(offset) - MESSAGE_WORD;
        return length >= 0 && length <= Math.min(room, SHORT_BYTES) ? length : -1;
    }

    static long number(ByteQueue in, int frameOffset) {
        return in.longAt(frameOffset + Integer.BYTES);
    }

    // These read the first frame.

    static int payloadBytes(ByteQueue in) {
        return in.intAt(0) & ((1 << TYPE_SHIFT) - 1);
    }

    static byte[] payload(ByteQueue in) {
        return in.bytesAt(HEADER_BYTES, payloadBytes(in));
    }

    static RemoteRegion range(ByteQueue in) {
        int length = in.intAt(HEADER_BYTES + Long.BYTES + Integer.BYTES);
        if (length <= 0) {
            throw MessagingException.violation("a range of " + length + " bytes");
        }
        return new RemoteRegion(in.longAt(HEADER_BYTES), in.intAt(HEADER_BYTES + Long.BYTES), length);
    }

    static UUID lease(ByteQueue in) {
        return new UUID(in.longAt(HEADER_BYTES), in.longAt(HEADER_BYTES + Long.BYTES));
    }

    static MessagingException failure(ByteQueue in, String prefix) {
        int code = in.intAt(HEADER_BYTES);
        byte[] text = in.bytesAt(HEADER_BYTES + Integer.BYTES, payloadBytes(in) - Integer.BYTES);
        return new MessagingException(
                REASONS.get(code >= 0 && code < REASONS.size() ? code : 0), prefix + printable(text));
    }

    /** Decodes a peer's text, leaving out what could forge a line of a log or steer a terminal. */
    static String printable(byte[] text) {
        return new String(text, UTF_8)
                .replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]", " ")
                .strip();
    }

    private static ByteQueue addHeader(ByteQueue out, FrameType type, long number, int payloadBytes) {
        return out.add(type.code() << TYPE_SHIFT | payloadBytes, number);
    }
}
