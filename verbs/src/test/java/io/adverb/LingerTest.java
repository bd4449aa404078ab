package io.adverb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.adverb.spi.ConnectionListener;
import io.adverb.spi.ConnectionNotice;
import io.adverb.spi.DeviceDriver;
import io.adverb.spi.DeviceFactory;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Set;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.Test;

/** The driver here does nothing, but lets a test choose when a close learns of a failed send. */
class LingerTest {
    private ConnectionListener listener;
    private LongSupplier undeliveredSends = () -> 0;
    private boolean polled;
    private long nowNanos;
    private LongSupplier sleptNanos = () -> 1_000_000;

    @Test
    void closeFindsALossThatOnlyAnUnpolledFlushShows() {
        Connection connection = connect();
        // So a NIC counts an unsignalled send, once its queue pair is in the error state.
        undeliveredSends = () -> polled ? 1 : 0;
        listener.onEvent(ConnectionNotice.of(ConnectionEvent.Type.DISCONNECTED));

        assertThatThrownBy(connection::close)
                .isInstanceOf(RdmaException.class)
                .hasMessageContaining("1 request that may not have arrived");
    }

    @Test
    void closeIsSilentAboutAFailedSendThatWasSeenJustBeforeTheEnd() {
        Connection connection = connect();
        Completion failed = new Completion();
        failed.queuePair = connection;
        failed.record.operation = Operation.SEND;
        failed.record.status = Status.REMOTE_ACCESS_ERROR;
        assertThat(failed.isSuccess()).isFalse();
        // The adapter's thread completes a request first, and ends its connection afterwards.
        undeliveredSends = () -> {
            connection.id.onQueuePairFailed("the peer denied the send");
            return 1;
        };

        connection.close();

        assertThat(connection.endCause()).hasMessageContaining("the peer denied the send");
    }

    @Test
    void aPauseOfThisProcessIsNotHeldAgainstThePeer() {
        Connection connection = connect();
        long pauseNanos = Duration.ofHours(1).toNanos();
        sleptNanos = () -> nowNanos == 0 ? pauseNanos : 1_000_000;
        undeliveredSends = () -> nowNanos < pauseNanos + 10_000_000 ? 1 : 0;

        connection.close();

        assertThat(nowNanos).isGreaterThan(pauseNanos);
    }

    @Test
    void aPeerThatTakesNothingIsGivenUpThoughThisProcessKeepsPausing() {
        Connection connection = connect();
        sleptNanos = () -> Duration.ofSeconds(5).toNanos();
        undeliveredSends = () -> 1;

        assertThatThrownBy(connection::close).hasMessageContaining("the peer took nothing");
    }

    private Connection connect() {
        Device device = DeviceFactory.over(fake(DeviceDriver.class));
        ConnectionId id = device.createConnectionEventChannel().createId(PortSpace.RELIABLE);
        Connection connection = new Connection(device.defaultDomain(), QueuePairOptions.defaults(), id);
        id.attachQueuePair(connection);
        return connection;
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
        }
        polled |= method.equals("poll");
        nowNanos += method.equals("sleep") ? sleptNanos.getAsLong() : 0;
        return switch (method) {
            case "capabilities" -> Set.of(Capability.RELIABLE_CONNECTIONS);
            case "limit", "sendProgress" -> 1024L;
            case "nanoTime" -> nowNanos;
            case "spinNanos" -> 0L;
            case "announceClose" -> true;
            case "progress", "nap", "canNap", "isPeerWaitingForReceive" -> false;
            case "number", "capacity" -> 1;
            case "poll" -> 0;
            case "undeliveredSends" -> undeliveredSends.getAsLong();
            case "localAddress", "remoteAddress" -> new InetSocketAddress(InetAddress.getLoopbackAddress(), 1);
            case "attributesFor" -> QueuePairAttributes.to((QueuePair.State) arguments[0]);
            case "query" -> QueuePairAttributes.to(QueuePair.State.READY_TO_SEND);
            default -> result.isInterface() ? fake(result) : null;
        };
    }
}
