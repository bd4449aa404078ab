package io.adverb.soft.link;

/** A hold on a connection-manager port. */
public interface PortClaim extends Claim {
    int port();

    /** Says that connection requests for this port are now expected, so the link should steer them here. */
    void listen();

    /**
     * Keeps a listener's requests coming here after this claim has closed, unless another listens for them. The port
     * itself is not held.
     */
    Claim linger();
}
