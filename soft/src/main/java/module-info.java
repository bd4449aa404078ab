import org.jspecify.annotations.NullMarked;

/** The software RoCEv2 adapter. */
@NullMarked
module io.adverb.soft {
    requires io.adverb;
    requires io.adverb.linux;
    requires static org.jspecify;
}
