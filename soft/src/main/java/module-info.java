import org.jspecify.annotations.NullMarked;

/** The software RoCEv2 adapter. */
@NullMarked
module io.adverb.soft {
    requires io.adverb;
    requires io.adverb.linux;
    requires static org.jspecify;

    exports io.adverb.soft.link to
            io.adverb.testkit;
    exports io.adverb.soft.wire to
            io.adverb.testkit;
}
