package io.adverb.run;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.DeviceOptions;
import io.adverb.abi.Field;
import io.adverb.abi.Struct;
import io.adverb.linux.Descriptors;
import io.adverb.linux.FileId;
import io.adverb.linux.Poll;
import io.adverb.linux.Syscall;
import io.adverb.run.program.CommandError;
import io.adverb.run.program.EventLoop;
import io.adverb.run.program.Log;
import io.adverb.soft.Links;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/** This process as a native program, which calls the agents directly: no library, and one thread. */
final class AgentCaller implements AutoCloseable {
    final Arena arena = Arena.ofConfined();
    private final ByteArrayOutputStream printed = new ByteArrayOutputStream();
    private final Log log = new Log(new PrintStream(printed, true, StandardCharsets.UTF_8), true);
    private final EventLoop loop = new EventLoop();
    private final List<Integer> descriptors = new ArrayList<>();
    final Agents agents = new Agents(Links.open(DeviceOptions.defaults()), List.of(), List.of(), loop, log);
    final OwnCall call = new OwnCall(agents.page, log, descriptors);

    int openContext() {
        descriptors.add(agents.verbs.open(agents.devices.first(), 1));
        return descriptors.getLast();
    }

    int openChannel() {
        descriptors.add(agents.connections.open());
        return descriptors.getLast();
    }

    void close(int descriptor) {
        descriptors.removeIf(open -> open == descriptor);
        Descriptors.close(descriptor);
    }

    /** Makes a structure from pairs of a field and its number or bytes. */
    MemorySegment struct(Struct layout, Object... members) {
        MemorySegment struct = arena.allocate(layout.size(), Long.BYTES);
        for (int i = 0; i < members.length; i += 2) {
            Field field = (Field) members[i];
            if (members[i + 1] instanceof MemorySegment bytes) {
                field.setBytes(struct, bytes.toArray(JAVA_BYTE));
            } else {
                field.set(struct, ((Number) members[i + 1]).longValue());
            }
        }
        return struct;
    }

    long write(int descriptor, long address, long bytes) {
        FileId file = FileId.of(descriptor);
        try {
            return agents.connections.owns(file)
                    ? agents.connections.write(call, file, address, bytes)
                    : agents.verbs.write(call, file, address, bytes);
        } catch (CommandError refusal) {
            return -refusal.errno();
        }
    }

    void await(BooleanSupplier condition) {
        long deadline = System.nanoTime() + 30_000_000_000L;
        while (!condition.getAsBoolean()) {
            assertThat(System.nanoTime() - deadline)
                    .as("time ran out after %s", log())
                    .isNegative();
            loop.turn(1_000_000);
        }
    }

    static boolean isReadable(int descriptor) {
        Poll poll = new Poll();
        poll.add(descriptor, Poll.IN);
        return poll.await(0) > 0 && (poll.events(0) & Poll.IN) != 0;
    }

    MemorySegment read(int descriptor, Struct layout) {
        await(() -> isReadable(descriptor));
        MemorySegment event = struct(layout);
        assertThat(Syscall.READ.call(descriptor, event.address(), layout.size()))
                .isEqualTo(layout.size());
        return event;
    }

    String log() {
        return printed.toString(StandardCharsets.UTF_8);
    }

    @Override
    public void close() {
        agents.close();
        loop.close();
        descriptors.forEach(Descriptors::close);
        arena.close();
    }
}
