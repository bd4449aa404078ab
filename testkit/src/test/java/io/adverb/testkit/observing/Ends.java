package io.adverb.testkit.observing;

import io.adverb.Access;
import io.adverb.Completion;
import io.adverb.Connection;
import io.adverb.ConnectionOptions;
import io.adverb.Listener;
import io.adverb.Region;
import io.adverb.testkit.network.Network;
import io.adverb.testkit.network.Node;
import io.adverb.testkit.network.Task;
import java.net.InetSocketAddress;
import java.time.Duration;

/** A connection between two simulated nodes, with a region at each end. */
final class Ends {
    static final Duration PATIENCE = Duration.ofSeconds(60);
    static final int PORT = 7000;
    static final int REGION_BYTES = 1 << 16;

    final Connection near;
    final Connection far;
    final Region source;
    final Region target;

    Ends(Network network, Node client, Node server) throws Exception {
        try (Listener listener =
                server.device().listen(new InetSocketAddress(server.host().ipv4(), PORT))) {
            Task<Connection> accepted = network.fork(listener::accept);
            near = client.device()
                    .connect(
                            listener.localAddress(),
                            ConnectionOptions.defaults().connectTimeout(PATIENCE));
            far = accepted.join();
        }
        source = near.domain().allocate(REGION_BYTES);
        target = far.domain().allocate(REGION_BYTES, Access.REMOTE_WRITE);
    }

    Completion sent() throws InterruptedException {
        return near.sendCompletions().take(PATIENCE);
    }

    Completion received() throws InterruptedException {
        return far.receiveCompletions().take(PATIENCE);
    }

    Completion write(long id, int bytes) throws InterruptedException {
        near.write(id, source, 0, bytes, target.remote(), 0);
        return sent();
    }
}
