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

/** Runs actions when someone else's arena closes, before its memory is freed. */
final class ScopeWatch {
    /** A hook cannot be taken off a scope, so all of a scope's run one set of actions, which can change. */
    private static final Map<MemorySegment.Scope, ScopeWatch> WATCHES = new WeakHashMap<>();

    private static final boolean LATEST_HOOK_RUNS_FIRST = latestHookRunsFirst();

    private final Set<Runnable> actions = new LinkedHashSet<>();

    /** The ends, by their starts, of disjoint ranges whose allocations are older than a hook. */
    private final NavigableMap<Long, Long> hookedRanges = new TreeMap<>();

    private boolean closed;

    private ScopeWatch() {}

    static ScopeWatch of(MemorySegment.Scope scope) {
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
        long end = memory.address() + Math.max(1, memory.byteSize());
        Map.Entry<Long, Long> below = hookedRanges.lowerEntry(end);
        // Ranges that overlap lie in one allocation.
        if (below == null || below.getValue() <= memory.address()) {
            hook(memory.scope(), this::runActions);
            hookedRanges.put(memory.address(), end);
        }
        actions.add(action);
    }

    synchronized void remove(Runnable action) {
        actions.remove(action);
    }

    private void runActions() {
        List<Runnable> due;
        synchronized (this) {
            closed = true;
            due = List.copyOf(actions);
            actions.clear();
        }
        due.forEach(Runnable::run);
    }

    private static void hook(MemorySegment.Scope scope, Runnable action) {
        MemorySegment _ = MemorySegment.NULL.reinterpret(new BorrowedScope(scope), _ -> action.run());
    }

    /** Freeing is itself a hook, added at allocation. The order of hooks is unspecified, so it is tried. */
    private static boolean latestHookRunsFirst() {
        List<String> order = new ArrayList<>();
        try (Arena arena = Arena.ofShared()) {
            hook(arena.scope(), () -> order.add("earlier"));
            hook(arena.scope(), () -> order.add("later"));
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
