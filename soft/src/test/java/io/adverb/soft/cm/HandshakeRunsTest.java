package io.adverb.soft.cm;

import static io.adverb.ConnectionEvent.Type.CONNECT_RESPONSE;
import static io.adverb.ConnectionEvent.Type.ESTABLISHED;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.PortSpace;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Programs that act at random on a network that loses, repeats and reorders, until it heals. */
class HandshakeRunsTest {
    private static final int RUNS = Integer.getInteger("adverb.cm.runs", 500);
    private static final int CONNECTIONS = 12;
    private static final String END = "DISCONNECTED( TIME_WAIT_ENDED)?";
    private static final String CLIENT_STORY = "|REJECTED|UNREACHABLE|CONNECT_RESPONSE( " + END + ")?";
    private static final String SERVER_STORY = "CONNECT_REQUEST( REJECTED| UNREACHABLE| ESTABLISHED( " + END + ")?)?";

    @Test
    void bothSidesReachTheSameEndAndLeakNothing() {
        int survivors = 0;
        for (int seed = 0; seed < RUNS; seed++) {
            try {
                survivors += new Run(seed).play();
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("seed " + seed, e);
            }
        }
        assertThat(survivors).isBetween(RUNS, RUNS * (CONNECTIONS - 1));
    }

    private static final class Run {
        final World world;
        final CmNode client;
        final CmNode server;
        final Map<InetSocketAddress, IdUser> clients = new HashMap<>();
        final Map<InetSocketAddress, IdUser> servers = new HashMap<>();
        final List<IdUser> rejecting = new ArrayList<>();

        Run(int seed) {
            world = new World(seed);
            client = world.add("10.0.0.1");
            server = world.add("10.0.0.2");
        }

        /** Returns how many connections were still up at the end. */
        int play() {
            world.loss = world.random.nextDouble(0.5);
            world.duplication = world.random.nextDouble(0.5);
            world.jitterNanos = moment();
            client.link.ipMtuBytes = world.random.nextBoolean() ? 1500 : 9000;
            IdUser listener = server.listen(PortSpace.RELIABLE, 1, 1 + world.random.nextInt(8));
            listener.onRequest = request -> {
                assertThat(servers.put(request.id.remoteAddress(), request))
                        .as("an earlier request")
                        .isNull();
                meddleWith(request);
                world.after(moment(), () -> {
                    listener.id.requestTaken();
                    answer(request);
                });
            };
            for (int i = 0; i < CONNECTIONS; i++) {
                world.after(moment(), () -> {
                    IdUser active = client.connect(server.at(1));
                    clients.put(active.id.localAddress(), active);
                    meddleWith(active);
                });
            }
            world.runMillis(3000);
            world.loss = 0;
            world.runMillis(60_000);

            int survivors = 0;
            for (Map.Entry<InetSocketAddress, IdUser> entry : clients.entrySet()) {
                survivors += check(entry.getValue(), servers.get(entry.getKey())) ? 1 : 0;
            }
            world.assertNothingLeaks();
            return survivors;
        }

        private boolean check(IdUser active, IdUser passive) {
            assertThat(story(active)).matches(CLIENT_STORY);
            assertThat(active.closed || !active.heard().isEmpty())
                    .as("the client has an outcome")
                    .isTrue();
            if (passive != null) {
                assertThat(story(passive)).matches(SERVER_STORY);
                assertThat(passive.closed
                                || rejecting.contains(passive)
                                || passive.heard().size() > 1)
                        .as("the server has an outcome")
                        .isTrue();
            }
            boolean clientIsUp = !active.closed && active.last().type() == CONNECT_RESPONSE;
            boolean serverIsUp =
                    passive != null && !passive.closed && passive.last().type() == ESTABLISHED;
            assertThat(clientIsUp).as("the client is up if the server is").isEqualTo(serverIsUp);
            return clientIsUp;
        }

        private void answer(IdUser request) {
            if (request.closed || request.heard().size() > 1) {
                return;
            }
            if (world.random.nextInt(6) == 0) {
                rejecting.add(request);
                request.id.reject(28, new byte[0]);
            } else {
                request.accept();
            }
        }

        /** May close or disconnect an ID, at some moment or from inside a callback. */
        private void meddleWith(IdUser program) {
            Runnable disconnect = () -> {
                if (!program.closed) {
                    program.id.disconnect();
                }
            };
            switch (world.random.nextInt(10)) {
                case 0 -> world.after(moment(), program::close);
                case 1 -> world.after(moment(), disconnect);
                case 2 -> program.onNotice = _ -> program.close();
                case 3 -> program.onNotice = _ -> disconnect.run();
                default -> {}
            }
        }

        /** Returns a delay of anything from microseconds to half a second. */
        private long moment() {
            return world.random.nextLong(1L << world.random.nextInt(14, 30));
        }

        private static String story(IdUser program) {
            return program.heard().stream().map(Enum::name).collect(Collectors.joining(" "));
        }
    }
}
