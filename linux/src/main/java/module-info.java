import org.jspecify.annotations.NullMarked;

/** Linux system calls for Adverb's own modules. Knows nothing of RDMA. */
@NullMarked
module io.adverb.linux {
    requires static org.jspecify;
}
