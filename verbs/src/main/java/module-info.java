import org.jspecify.annotations.NullMarked;

/** RDMA verbs and connection management. Start at {@link io.adverb.Device}. */
@NullMarked
module io.adverb {
    requires static org.jspecify;

    exports io.adverb;
}
