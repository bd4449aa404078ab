package io.adverb.testkit.faults;

import io.adverb.testkit.network.Network;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;

/** The kinds of run. A seed chooses one, and all else about it. */
enum Scenario {
    RELIABLE_BY_HAND(6, network -> new ReliableRun(network, false)),
    RELIABLE_CONNECTED(4, network -> new ReliableRun(network, true)),
    SHARED_RECEIVES(2, SharedReceiveRun::new),
    HANDSHAKES(3, HandshakeRun::new),
    UNRELIABLE_CONNECTION(2, network -> new UnreliableRun(network, UnreliableRun.Kind.CONNECTION)),
    DATAGRAMS(1, network -> new UnreliableRun(network, UnreliableRun.Kind.DATAGRAMS)),
    DATAGRAM_SERVICE(1, network -> new UnreliableRun(network, UnreliableRun.Kind.SERVICE)),
    MULTICAST(1, network -> new UnreliableRun(network, UnreliableRun.Kind.GROUP));

    private static final List<Scenario> ROTA = Arrays.stream(values())
            .flatMap(scenario -> Collections.nCopies(scenario.share, scenario).stream())
            .toList();

    private final int share;

    @SuppressWarnings("ImmutableEnumChecker") // The functions have no state.
    private final Function<Network, SeededRun> opening;

    Scenario(int share, Function<Network, SeededRun> opening) {
        this.share = share;
        this.opening = opening;
    }

    static Scenario of(long seed) {
        return ROTA.get(Math.floorMod(seed, ROTA.size()));
    }

    SeededRun play(Network network) throws Exception {
        SeededRun run = opening.apply(network);
        run.play();
        run.finish();
        return run;
    }
}
