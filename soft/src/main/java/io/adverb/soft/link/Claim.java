package io.adverb.soft.link;

/** A hold on an address, a port or a multicast group. Closing twice is harmless. */
public interface Claim extends AutoCloseable {
    @Override
    void close();
}
