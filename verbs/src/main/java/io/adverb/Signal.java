package io.adverb;

import io.adverb.spi.Sleeper;
import java.util.ArrayList;
import java.util.List;

/** Tells sleeping threads and selectors that something may have happened. Providers fire it under their own locks. */
final class Signal {
    private final List<Sleeper> sleepers = new ArrayList<>(0);
    private final List<Runnable> subscribers = new ArrayList<>(0);

    synchronized void add(Sleeper sleeper) {
        sleepers.add(sleeper);
    }

    synchronized void remove(Sleeper sleeper) {
        sleepers.remove(sleeper);
    }

    synchronized void subscribe(Runnable subscriber) {
        subscribers.add(subscriber);
    }

    synchronized void unsubscribe(Runnable subscriber) {
        subscribers.remove(subscriber);
    }

    // An iterator would be garbage.
    @SuppressWarnings("ForLoopReplaceableByForEach")
    synchronized void fire() {
        for (int i = 0; i < sleepers.size(); i++) {
            sleepers.get(i).wake();
        }
        for (int i = 0; i < subscribers.size(); i++) {
            subscribers.get(i).run();
        }
    }
}
