import org.jspecify.annotations.NullMarked;

/** The provider over the system's libibverbs and librdmacm. */
@NullMarked
module io.adverb.ibverbs {
    requires io.adverb;
    requires io.adverb.linux;
    requires io.adverb.uverbs;
    requires static org.jspecify;

    provides io.adverb.spi.Provider with
            io.adverb.ibverbs.IbverbsProvider;
}
