package io.adverb.spi;

/** A shared receive queue. */
public interface SharedReceiveQueueDriver extends AutoCloseable {
    int depth();

    /** Returns the armed limit, or 0. */
    int limit();

    int postReceives(WorkRequest[] requests, int from, int to);

    void resize(int depth);

    void setLimit(int limit);

    @Override
    void close();
}
