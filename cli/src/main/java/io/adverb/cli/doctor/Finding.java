package io.adverb.cli.doctor;

/**
 * The result of one check.
 *
 * @param remedy empty where nothing needs doing
 */
record Finding(Level level, String topic, String text, String remedy) {
    enum Level {
        OK,
        /** Things work, but could be faster or go further. */
        ADVICE,
        PROBLEM
    }

    static Finding ok(String topic, String text) {
        return new Finding(Level.OK, topic, text, "");
    }

    static Finding advice(String topic, String text, String remedy) {
        return new Finding(Level.ADVICE, topic, text, remedy);
    }

    static Finding problem(String topic, String text, String remedy) {
        return new Finding(Level.PROBLEM, topic, text, remedy);
    }
}
