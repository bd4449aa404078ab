package io.adverb.soft.link;

/** A hold on a connection-manager port. */
public interface PortClaim extends Claim {
    int port();

    /** Says that connection requests for this port are now expected, so the link should steer them here. */
    void listen();
}
