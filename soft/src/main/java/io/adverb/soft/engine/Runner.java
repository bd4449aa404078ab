package io.adverb.soft.engine;

import io.adverb.spi.Sleeper;

/** Decides which thread runs an engine's turns, and how threads wait for it. */
public interface Runner {
    /** See {@link io.adverb.spi.DeviceDriver#spinNanos}. */
    long spinNanos();

    /** See {@link io.adverb.spi.DeviceDriver#progress}. */
    void progress();

    /** Runs a turn if there has been none for a while, for a poller that the local transport keeps busy. */
    void turnIfDue();

    /** Takes the link back from the background thread, for a poller whose completions that thread has been making. */
    default void relieveBackground() {}

    /** See {@link io.adverb.spi.DeviceDriver#sleep}. */
    void sleep(Sleeper sleeper, long deadlineNanos, boolean forData);

    /** Hears, under the lock, that the engine's deadline may have come nearer. */
    void onDeadlineChanged();

    /** Tells, under the lock, whether a turn will come within a millisecond without anyone being woken for it. */
    boolean willTurnSoon();

    /** Returns once no thread uses the link. The engine is marked closed already. */
    void stop();
}
