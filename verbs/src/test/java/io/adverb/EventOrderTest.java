package io.adverb;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.spi.ConnectionListener;
import io.adverb.spi.ConnectionNotice;
import io.adverb.spi.DeviceDriver;
import io.adverb.spi.DeviceFactory;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The driver here does nothing, but lets another thread poll the event channel in the middle of a flush. */
class EventOrderTest {
    private ConnectionListener listener;
    private Runnable onFlush = () -> {};

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aThreadThatSeesTheFlushFindsTheEventWithItsCause(boolean withTimeout) {
        Device device = DeviceFactory.over(fake(DeviceDriver.class));
        ConnectionEventChannel channel = device.createConnectionEventChannel();
        channel.createId(PortSpace.RELIABLE)
                .attachQueuePair(device.defaultDomain().createQueuePair(QueuePairOptions.defaults()));
        CompletableFuture<ConnectionEvent> polled = new CompletableFuture<>();
        onFlush = () -> {
            Thread.ofPlatform().start(() -> {
                try {
                    polled.complete(withTimeout ? channel.poll(Duration.ZERO) : channel.poll());
                } catch (InterruptedException | RuntimeException e) {
                    polled.completeExceptionally(e);
                }
            });
            polled.copy().completeOnTimeout(null, 100, TimeUnit.MILLISECONDS).join();
        };

        listener.onEvent(ConnectionNotice.disconnected(ConnectionNotice.SILENT, "the peer fell silent"));

        assertThat(polled.join()).isNotNull().asString().contains("the peer fell silent");
    }

    private <T> T fake(Class<T> type) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(),
                new Class<?>[] {type},
                (proxy, method, arguments) -> answer(method.getName(), method.getReturnType(), arguments)));
    }

    private Object answer(String method, Class<?> result, Object[] arguments) {
        if (method.equals("createConnectionId")) {
            listener = (ConnectionListener) arguments[1];
        } else if (method.equals("modify") && ((QueuePairAttributes) arguments[0]).state() == QueuePair.State.ERROR) {
            onFlush.run();
        }
        return switch (method) {
            case "capabilities" -> Set.of(Capability.RELIABLE_CONNECTIONS);
            case "limit", "nanoTime", "spinNanos" -> 1024L;
            case "number" -> 1;
            case "attributesFor" -> QueuePairAttributes.to((QueuePair.State) arguments[0]);
            default -> result.isInterface() ? fake(result) : null;
        };
    }
}
