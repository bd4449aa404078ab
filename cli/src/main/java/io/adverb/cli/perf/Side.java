package io.adverb.cli.perf;

/** The near end starts every exchange and holds the clock; the far end answers. */
enum Side {
    NEAR,
    FAR;

    Side other() {
        return this == NEAR ? FAR : NEAR;
    }

    @Override
    public String toString() {
        return this == NEAR ? "the client" : "the far end";
    }
}
