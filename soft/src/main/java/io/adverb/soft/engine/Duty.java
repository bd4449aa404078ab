package io.adverb.soft.engine;

/** Work that someone else wants done in every turn, under the engine's lock. It may call the drivers. */
public interface Duty {
    /** Runs after the turn's packets were taken in and their ACKs have left, and returns how much it did. */
    int run();
}
