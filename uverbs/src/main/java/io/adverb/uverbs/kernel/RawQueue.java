package io.adverb.uverbs.kernel;

import io.adverb.spi.WorkRequest;

/** A {@link Context}'s send or receive queue. */
@FunctionalInterface
public interface RawQueue {
    /**
     * Posts {@code count} requests, at least one, and returns how many found room. If it throws, none was posted.
     *
     * @param tokens from index 0, what the device is to report in place of each request's id
     */
    int post(WorkRequest[] requests, int from, int count, long[] tokens);
}
