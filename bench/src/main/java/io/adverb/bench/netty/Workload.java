package io.adverb.bench.netty;

/** What two Netty programs do. */
public enum Workload {
    ECHO("echo 64 B", 64, 1),
    STREAM("stream 64 KiB", 64 << 10, 1),
    GRPC("gRPC unary 64 B", 64, 5),
    GRPC_LARGE("gRPC unary 256 KiB", 256 << 10, 12);

    public final String label;

    /** gRPC is a great deal more code for the compiler to get through, and large calls are slow to make it hot. */
    public final int warmUpFactor;

    final int sizeBytes;

    Workload(String label, int sizeBytes, int warmUpFactor) {
        this.label = label;
        this.sizeBytes = sizeBytes;
        this.warmUpFactor = warmUpFactor;
    }
}
