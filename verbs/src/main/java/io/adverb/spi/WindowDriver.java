package io.adverb.spi;

/** A memory window. Its key keeps the upper 24 bits for life, and each bind chooses the lower 8. */
public interface WindowDriver extends AutoCloseable {
    int firstKey();

    @Override
    void close();
}
