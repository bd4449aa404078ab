import org.jspecify.annotations.NullMarked;

/** A Netty transport over RDMA. */
@NullMarked
module io.adverb.netty {
    requires static org.jspecify;
    requires transitive io.adverb;
    requires transitive io.netty.buffer;
    requires transitive io.netty.common;
    requires transitive io.netty.transport;

    exports io.adverb.netty;
}
