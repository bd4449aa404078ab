package io.adverb.spi;

import io.adverb.AddressVector;

/** An address handle. */
public interface AddressHandleDriver extends AutoCloseable {
    /** Returns the vector that it was made from, with the source filled in. */
    AddressVector vector();

    @Override
    void close();
}
