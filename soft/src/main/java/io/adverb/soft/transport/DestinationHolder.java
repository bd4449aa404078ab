package io.adverb.soft.transport;

/** An address handle's driver, as a posted datagram sees it. */
public interface DestinationHolder {
    Destination destination();
}
