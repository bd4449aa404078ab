package io.adverb.soft.engine;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Sends held ACKs when the JVM exits; otherwise data that a program has read would look lost to its sender. */
final class ExitHook {
    private static final Set<Engine> OPEN = ConcurrentHashMap.newKeySet();
    private static volatile boolean exiting;

    static {
        try {
            Runtime.getRuntime().addShutdownHook(new Thread(ExitHook::run, "adverb-soft-exit"));
        } catch (IllegalStateException alreadyExiting) {
            exiting = true;
        }
    }

    private ExitHook() {}

    static void add(Engine engine) {
        OPEN.add(engine);
        if (exiting) {
            engine.stopHoldingAcks();
        }
    }

    static void remove(Engine engine) {
        OPEN.remove(engine);
    }

    /** Devices stay open, since the program's own hooks may still be using them. */
    private static void run() {
        exiting = true;
        OPEN.forEach(Engine::stopHoldingAcks);
    }
}
