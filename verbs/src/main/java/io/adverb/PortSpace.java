package io.adverb;

/** A set of connection-manager ports. They are independent of each other and of TCP's and UDP's ports. */
public enum PortSpace {
    /** Reliable connections: {@code RDMA_PS_TCP}. */
    RELIABLE,
    /** Datagram service look-ups and multicast: {@code RDMA_PS_UDP}. */
    DATAGRAM
}
