package io.adverb.examples.keyvalue;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.adverb.Device;
import io.adverb.Listener;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class StoreTest {
    private static final int SLOTS = 8;

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Device serverDevice = Device.open("soft");
    private final Device clientDevice = Device.open("soft");
    private final Server server = new Server(serverDevice, SLOTS);
    private final Listener listener = serverDevice.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    private Client client;

    @BeforeEach
    void start() throws InterruptedException {
        var _ = threads.submit(() -> {
            server.serve(listener);
            return null;
        });
        client = new Client(clientDevice, listener.localAddress());
    }

    @AfterEach
    void stop() {
        threads.shutdownNow();
        threads.close();
        clientDevice.close();
        serverDevice.close();
    }

    @Test
    void collidingKeysFillTheTableAndCanStillBeReplaced() throws Exception {
        assertThat(client.get("absent")).isNull();
        // Their hash codes differ by multiples of the table's size.
        for (int i = 0; i < SLOTS; i++) {
            client.put("key" + (char) ('0' + i * SLOTS), "value " + i);
        }
        client.put("key8", "größer");

        assertThat(client.get("key0")).isEqualTo("value 0");
        assertThat(client.get("key8")).isEqualTo("größer");
        assertThat(client.get("keyh")).isEqualTo("value 7");
        assertThat(client.get("absent")).isNull();
        assertThatIOException().isThrownBy(() -> client.put("more", "")).withMessageContaining("full");
        assertThatIllegalArgumentException().isThrownBy(() -> client.put("key0", "x".repeat(243)));
    }

    @Test
    void aGetThatMeetsAPutHalfWayWaitsForTheWholeValue() throws Exception {
        client.put("key", "a".repeat(243));
        MemorySegment slot = server.table.segment().asSlice(Entry.offset("key", 0, server.table.length()), Entry.BYTES);
        MemorySegment next = MemorySegment.ofArray(new Entry("key", "b".repeat(243)).encode());
        // Both ends are new and the middle is old, which a version at each end would not show.
        slot.copyFrom(next.asSlice(0, 64));
        slot.asSlice(192).copyFrom(next.asSlice(192));

        Future<String> value = threads.submit(() -> client.get("key"));
        while (client.tornReads() < 3 && !value.isDone()) {
            Thread.sleep(1);
        }
        slot.copyFrom(next);

        assertThat(value.get()).isEqualTo("b".repeat(243));
    }

    @Test
    void getsSeeOnlyWholeValuesWhilePutsGoOn() throws Exception {
        client.put("key", "a".repeat(200));
        Future<?> puts = threads.submit(() -> {
            try (Client writer = new Client(clientDevice, listener.localAddress())) {
                for (int i = 1; i <= 26 * 20 - 1; i++) {
                    writer.put("key", Character.toString('a' + i % 26).repeat(200));
                }
            }
            return null;
        });
        while (!puts.isDone()) {
            assertThat(client.get("key")).matches("(.)\\1{199}");
        }
        puts.get();

        assertThat(client.get("key")).isEqualTo("z".repeat(200));
    }
}
