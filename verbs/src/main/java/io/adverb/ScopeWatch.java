package io.adverb;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.WeakHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs actions when someone else's arena closes, before its memory is freed. */
final class ScopeWatch implements Consumer<MemorySegment> {
    /** A hook cannot be taken off a scope, so all of a scope's run one set of actions, which can change. */
    private static final Map<MemorySegment.Scope, ScopeWatch> WATCHES = new WeakHashMap<>();

    private static final boolean LATEST_HOOK_RUNS_FIRST = latestHookRunsFirst();

    /** The classes of the global scope, which a direct buffer's shares, and of automatic ones, if that tells them apart. */
    private static final List<Class<?>> UNCLOSABLE = unclosableScopeClasses();

    private final Set<Runnable> actions = new LinkedHashSet<>();

    /** The ends, by their starts, of the longest runs of bytes whose allocations are older than a hook. */
    private final NavigableMap<Long, Long> hookedRanges = new TreeMap<>();

    private boolean hooked;
    private boolean closed;

    private ScopeWatch() {}

    /** Returns null for a scope whose memory stays as long as a segment of it can be reached. */
    static @Nullable ScopeWatch of(MemorySegment.Scope scope) {
        if (UNCLOSABLE.stream().anyMatch(type -> type.isInstance(scope))) {
            return null;
        }
        if (!LATEST_HOOK_RUNS_FIRST) {
            throw new UnsupportedOperationException("this JVM frees an arena's memory before a region could be"
                    + " deregistered: use ProtectionDomain.allocate in place of register");
        }
        synchronized (WATCHES) {
            return WATCHES.computeIfAbsent(scope, _ -> new ScopeWatch());
        }
    }

    /** Has an action run before a segment of the scope is freed, however late that was allocated. */
    synchronized void add(MemorySegment memory, Runnable action) {
        if (closed) {
            throw new IllegalStateException("the memory's arena is closed: register memory that is still alive");
        }
        long start = memory.address();
        long end = start + memory.byteSize();
        // Ranges that overlap lie in one allocation. Nothing tells any other slice from a new allocation.
        if (start == end ? !hooked : !overlapsHookedRange(start, end)) {
            hook(memory.scope(), this);
            hooked = true;
        }
        if (start != end) {
            addHookedRange(start, end);
        }
        actions.add(action);
    }

    synchronized void remove(Runnable action) {
        actions.remove(action);
    }

    private boolean overlapsHookedRange(long start, long end) {
        Map.Entry<Long, Long> below = hookedRanges.lowerEntry(end);
        return below != null && below.getValue() > start;
    }

    private void addHookedRange(long start, long end) {
        Map.Entry<Long, Long> touching = hookedRanges.floorEntry(end);
        while (touching != null && touching.getValue() >= start) {
            hookedRanges.remove(touching.getKey());
            start = Math.min(start, touching.getKey());
            end = Math.max(end, touching.getValue());
            touching = hookedRanges.floorEntry(end);
        }
        hookedRanges.put(start, end);
    }

    /** Runs the actions. This is the hook. */
    @Override
    public void accept(MemorySegment unused) {
        List<Runnable> due;
        synchronized (this) {
            closed = true;
            due = List.copyOf(actions);
            actions.clear();
        }
        due.forEach(Runnable::run);
    }

    private static void hook(MemorySegment.Scope scope, Consumer<MemorySegment> action) {
        MemorySegment _ = MemorySegment.NULL.reinterpret(new BorrowedScope(scope), action);
    }

    private static List<Class<?>> unclosableScopeClasses() {
        try (Arena shared = Arena.ofShared()) {
            return Stream.of(Arena.global(), Arena.ofAuto())
                    .<Class<?>>map(arena -> arena.scope().getClass())
                    .filter(type -> !type.isInstance(shared.scope()))
                    .toList();
        }
    }

    /** Freeing is itself a hook, added at allocation. The order of hooks is unspecified, so it is tried. */
    private static boolean latestHookRunsFirst() {
        List<String> order = new ArrayList<>();
        try (Arena arena = Arena.ofShared()) {
            hook(arena.scope(), _ -> order.add("earlier"));
            hook(arena.scope(), _ -> order.add("later"));
        }
        return order.equals(List.of("later", "earlier"));
    }

    /** {@code reinterpret} wants an arena, and asks it only for its scope. */
    private record BorrowedScope(MemorySegment.Scope scope) implements Arena {
        @Override
        public MemorySegment allocate(long byteSize, long byteAlignment) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void close() {
            throw new UnsupportedOperationException();
        }
    }
}
