package io.adverb.soft.link.udp.sharing;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.adverb.RdmaException;
import io.adverb.linux.AbstractSockets;
import io.adverb.linux.Descriptors;
import io.adverb.linux.Errno;
import io.adverb.linux.ErrnoException;
import io.adverb.linux.Platform;
import io.adverb.linux.Poll;
import io.adverb.linux.Sockets;
import io.adverb.linux.Syscall;
import io.adverb.soft.link.Link;
import io.adverb.soft.link.udp.host.SocketErrors;
import java.io.ByteArrayOutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/** Asks this user's devices to describe themselves. It uses the sockets that hold their slots, so being ready costs them nothing. */
public final class StatQuery {
    /**
     * What one device said.
     *
     * @param process 0 if that is not known, as for one in another PID namespace
     * @param description null if it did not answer in time
     */
    public record Reply(int slot, long process, @Nullable String description) {}

    private final int slot;
    private final int socket;
    private final MemorySegment part;

    private StatQuery(int slot, int socket, MemorySegment part) {
        this.slot = slot;
        this.socket = socket;
        this.part = part;
    }

    /** Asks all at once, so that the patience is spent only once however many are paused. */
    public static List<Reply> askAll(Duration patience) {
        if (!Platform.isSupported()) {
            throw new RdmaException(
                    RdmaException.Reason.SYSTEM,
                    "devices cannot be found from outside on " + Platform.describe() + ": use Device.counters()");
        }
        List<StatQuery> asked = new ArrayList<>();
        List<Reply> replies = new ArrayList<>();
        try (Arena arena = Arena.ofConfined()) {
            SocketNameRegistry registry = new SocketNameRegistry(new SplittableRandom());
            MemorySegment part = arena.allocate(StatReply.PART_BYTES);
            for (int slot = 1; slot <= Link.MAX_SLOT; slot++) {
                int socket = AbstractSockets.connect(registry.slotName(slot));
                if (socket == -Errno.EAGAIN) {
                    replies.add(new Reply(slot, 0, null));
                } else if (socket >= 0 && registry.trusts(socket)) {
                    asked.add(new StatQuery(slot, socket, part).ask());
                } else if (socket >= 0) {
                    Descriptors.close(socket);
                }
            }
            long deadlineNanos = System.nanoTime() + patience.toNanos();
            asked.forEach(query -> query.listen(deadlineNanos, patience, replies));
            return replies;
        } catch (ErrnoException e) {
            throw SocketErrors.of("look for devices", e);
        } finally {
            asked.forEach(query -> Descriptors.close(query.socket));
        }
    }

    private StatQuery ask() {
        Syscall.SENDTO.call(socket, part.address(), StatReply.QUESTION_BYTES, Sockets.MSG_NOSIGNAL);
        return this;
    }

    /** Adds the device's reply, unless it closes meanwhile. */
    private void listen(long firstDeadlineNanos, Duration patience, List<Reply> replies) {
        long process = AbstractSockets.peerProcess(socket);
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        Poll poll = new Poll();
        poll.add(socket, Poll.IN);
        long deadlineNanos = firstDeadlineNanos;
        while (true) {
            long bytes = Syscall.RECVFROM.call(socket, part.address(), part.byteSize(), 0);
            if (bytes > 0) {
                text.writeBytes(part.asSlice(1, bytes - 1).toArray(JAVA_BYTE));
                if (part.get(JAVA_BYTE, 0) != StatReply.MORE) {
                    replies.add(new Reply(slot, process, text.toString(UTF_8)));
                    return;
                }
                ask();
                deadlineNanos = System.nanoTime() + patience.toNanos();
            } else if (bytes != -Errno.EAGAIN) {
                return;
            } else if (System.nanoTime() - deadlineNanos > 0) {
                replies.add(new Reply(slot, process, null));
                return;
            } else {
                poll.await(deadlineNanos - System.nanoTime());
            }
        }
    }
}
