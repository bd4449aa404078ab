package io.adverb.soft.link.udp.sharing;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.adverb.linux.Sockets;
import io.adverb.linux.Syscall;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * A device's answer to a {@link StatQuery}. Each question, a message of one byte, gets the next part: a byte that says
 * whether more follows, and text. So the device never waits for whoever asks.
 */
final class StatReply {
    static final int QUESTION_BYTES = 1;
    static final int PART_BYTES = 32 << 10;
    static final byte MORE = 1;

    private final byte[] text;
    private int sentBytes;

    StatReply(String description) {
        text = description.getBytes(UTF_8);
    }

    void sendPart(int socket) {
        int bytes = Math.min(PART_BYTES - 1, text.length - sentBytes);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment part = arena.allocate(1L + bytes);
            MemorySegment.copy(text, sentBytes, part, JAVA_BYTE, 1, bytes);
            sentBytes += bytes;
            part.set(JAVA_BYTE, 0, sentBytes < text.length ? MORE : 0);
            Syscall.SENDTO.call(socket, part.address(), part.byteSize(), Sockets.MSG_NOSIGNAL);
        }
    }
}
