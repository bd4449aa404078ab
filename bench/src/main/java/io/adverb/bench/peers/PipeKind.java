package io.adverb.bench.peers;

import java.io.IOException;

/** The peers that are written in Java. */
public enum PipeKind {
    SPINNING_UDP("spinning DatagramChannel"),
    BLOCKING_TCP("blocking SocketChannel"),
    AERON_IPC("Aeron IPC"),
    BARE_RING("bare ring");

    private final String label;

    PipeKind(String label) {
        this.label = label;
    }

    /** Returns the name in the table. */
    public String label() {
        return label;
    }

    /** Returns what the peer needs beyond our own flags. */
    public String[] jvmFlags() {
        return this == AERON_IPC ? new String[] {"--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED"} : new String[0];
    }

    /** Announces an address, and returns the pipe from whoever connects to it. */
    Pipe serve(String host, int sizeBytes) throws IOException {
        return switch (this) {
            case SPINNING_UDP -> UdpPipe.serve(host);
            case BLOCKING_TCP -> TcpPipe.serve(host);
            case AERON_IPC -> AeronPipe.serve();
            case BARE_RING -> RingPipe.serve(sizeBytes);
        };
    }

    Pipe connect(String address, int sizeBytes) throws IOException {
        return switch (this) {
            case SPINNING_UDP -> UdpPipe.connect(address);
            case BLOCKING_TCP -> TcpPipe.connect(address);
            case AERON_IPC -> AeronPipe.connect(address);
            case BARE_RING -> RingPipe.connect(address, sizeBytes);
        };
    }
}
