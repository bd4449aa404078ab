import org.jspecify.annotations.NullMarked;

/** RDMA verbs and connection management. Start at {@link io.adverb.Device}. */
@NullMarked
module io.adverb {
    requires static org.jspecify;

    exports io.adverb;
    exports io.adverb.input to
            io.adverb.soft,
            io.adverb.run,
            io.adverb.nic,
            io.adverb.cli;
    exports io.adverb.spi to
            io.adverb.soft,
            io.adverb.run,
            io.adverb.nic,
            io.adverb.testkit;

    uses io.adverb.spi.Provider;
}
