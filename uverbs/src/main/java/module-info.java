import org.jspecify.annotations.NullMarked;

/** The kernel's RDMA commands: their layouts, and agents that serve them to native programs. */
@NullMarked
module io.adverb.uverbs {
    requires io.adverb;
    requires io.adverb.linux;
    requires io.adverb.soft;
    requires jdk.unsupported;
    requires static org.jspecify;

    exports io.adverb.uverbs to
            io.adverb.cli;
}
