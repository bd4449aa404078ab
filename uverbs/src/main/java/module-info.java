import org.jspecify.annotations.NullMarked;

/** The kernel's RDMA commands: their layouts, agents that serve them, and drivers for the kernel's devices. */
@NullMarked
module io.adverb.uverbs {
    requires io.adverb;
    requires io.adverb.linux;
    requires io.adverb.soft;
    requires jdk.unsupported;
    requires static org.jspecify;

    exports io.adverb.uverbs to
            io.adverb.cli;
    exports io.adverb.uverbs.abi to
            io.adverb.ibverbs;
    exports io.adverb.uverbs.kernel to
            io.adverb.ibverbs,
            io.adverb.cli;

    provides io.adverb.spi.Provider with
            io.adverb.uverbs.client.UverbsProvider;
}
