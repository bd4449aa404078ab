import org.jspecify.annotations.NullMarked;

/** The layouts of the kernel's RDMA commands. */
@NullMarked
module io.adverb.abi {
    requires io.adverb.linux;
    requires static org.jspecify;

    exports io.adverb.abi to
            io.adverb.nic,
            io.adverb.run;
}
