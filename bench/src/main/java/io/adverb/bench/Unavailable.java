package io.adverb.bench;

/** A contender cannot run here. The message says what to install or change. */
final class Unavailable extends RuntimeException {
    Unavailable(String remedy) {
        super(remedy);
    }
}
