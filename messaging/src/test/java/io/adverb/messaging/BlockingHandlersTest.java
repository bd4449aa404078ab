package io.adverb.messaging;

import static io.adverb.messaging.Messengers.ANY_PORT;
import static io.adverb.messaging.Messengers.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Each relief by the watchdog stands for a millisecond in which nobody was served, so these count them. */
class BlockingHandlersTest {
    private static final int COUNT = 40;

    @RegisterExtension
    final Messengers messengers = new Messengers();

    @Test
    void handlersThatWaitBehindABlockedOneAreRelievedTogether() throws Exception {
        CountDownLatch entered = new CountDownLatch(COUNT);
        CountDownLatch release = new CountDownLatch(1);
        Messenger server = messengers.open();
        Service service = server.listen(ANY_PORT, _ -> {
            entered.countDown();
            release.await();
        });
        Messenger client = messengers.open();
        List<Peer> peers = new ArrayList<>();
        for (int index = 0; index < COUNT; index++) {
            peers.add(client.connect(service.localAddress()));
            peers.getLast().connected().get();
        }
        // The lock makes the messages arrive together.
        synchronized (server.loop) {
            for (Peer peer : peers) {
                peer.send(new byte[0]);
            }
        }
        entered.await();
        long reliefs = reliefsOf(server);
        release.countDown();

        assertThat(reliefs).isLessThan(COUNT / 2);
    }

    @Test
    void aHandlerThatIsKnownToBlockIsRelievedWithoutTheWatchdog() throws Exception {
        Messenger server = messengers.open();
        Service service = server.listen(ANY_PORT, _ -> Thread.sleep(10));
        Peer peer = messengers.open().connect(service.localAddress());
        for (int call = 0; call < COUNT; call++) {
            peer.call(new byte[0], PATIENCE);
        }

        assertThat(reliefsOf(server)).isBetween(1L, COUNT / 2L);
    }

    private static long reliefsOf(Messenger messenger) {
        synchronized (messenger.loop) {
            return messenger.loop.reliefs;
        }
    }
}
