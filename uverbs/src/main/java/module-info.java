import org.jspecify.annotations.NullMarked;

/** The kernel's RDMA commands: their layouts, and agents that serve them to native programs. */
@NullMarked
module io.adverb.uverbs {
    requires static org.jspecify;
}
