package io.adverb.testkit.soak;

import io.adverb.ConnectionRequest;
import io.adverb.Device;
import io.adverb.Listener;
import io.adverb.RdmaException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;

/** Answers each client of an {@link Exchange} on a thread of its own, by turns platform and virtual. */
final class SoakServer {
    final Map<String, Long> figures = new ConcurrentSkipListMap<>();
    final AtomicInteger open = new AtomicInteger();
    final Listener listener;

    private final Device device;

    SoakServer(Device device, InetSocketAddress address) {
        this.device = device;
        listener = device.listen(address);
        Thread.ofPlatform().daemon().start(Jvm.task(this::accept));
    }

    void count(String figure, long amount) {
        figures.merge(figure, amount, Long::sum);
    }

    private void accept() throws InterruptedException {
        for (boolean virtual = false; ; virtual = !virtual) {
            ConnectionRequest request = listener.poll(Duration.ofDays(1));
            if (request != null) {
                open.incrementAndGet();
                (virtual ? Thread.ofVirtual() : Thread.ofPlatform().daemon()).start(Jvm.task(() -> serve(request)));
            }
        }
    }

    private void serve(ConnectionRequest request) throws InterruptedException {
        try (Exchange exchange = Exchange.accept(device, request)) {
            count("bytes verified", exchange.answer());
            count("connections over " + exchange.connection.link().shortName(), 1);
            while (true) {
                count("bytes verified", exchange.answer());
            }
        } catch (RdmaException ended) {
            count("connections ended", 1);
        } finally {
            open.decrementAndGet();
        }
    }
}
