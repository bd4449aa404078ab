package io.adverb.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.RdmaException;
import io.adverb.spi.DeviceDriver;
import io.adverb.spi.DeviceFactory;
import io.adverb.spi.DomainDriver;
import io.adverb.spi.Provider;
import io.netty.channel.ChannelOption;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.ServiceLoader;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The devices here refuse memory past a limit for the whole process, as a NIC does under {@code ulimit -l}. */
class MemoryLimitTest extends NettyRig {
    private final List<MemorySegment> locked = new ArrayList<>();
    private volatile long limitBytes = 8 << 20;
    private volatile boolean refused;

    @BeforeEach
    void limitDevices() {
        opener = _ -> DeviceFactory.over(after(
                DeviceDriver.class,
                openSoft(),
                (_, result) -> result instanceof DomainDriver domain
                        ? after(DomainDriver.class, domain, this::charge)
                        : result));
    }

    @Test
    void ringsThatCannotGrowStaySmallAndTheirStreamsGoOn() {
        onChild = NettyRig::echo;
        SocketAddress address = listen().localAddress();
        List<Recorder> senders =
                Stream.generate(() -> connect(address)).limit(24).toList();

        senders.forEach(sender -> send(sender, noise(128 << 10)));

        senders.forEach(sender -> sender.expect(noise(128 << 10)));
        assertThat(refused).isTrue();
    }

    @Test
    void ringsLeaveRoomForNewConnections() {
        server.childOption(ChannelOption.AUTO_READ, false);
        SocketAddress address = listen().localAddress();
        send(connect(address), noise(100_000));
        awaitStream(nextChild().channel, stream -> stream.unreadBytes() == 100_000);
        limitBytes = lockedBytes();

        Recorder sender = connect(address);
        send(sender, noise(100_000));

        Recorder reader = nextChild();
        reader.channel.config().setAutoRead(true);
        reader.expect(noise(100_000));
        assertThat(refused).isTrue();
    }

    @Test
    void ringsGrowOnceThereIsMemoryAgain() {
        Pair pair = pair();
        limitBytes = lockedBytes();
        send(pair.client(), noise(100_000));
        pair.server().expect(noise(100_000));
        assertThat(refused).isTrue();

        limitBytes = 8 << 20;

        // With auto-read off, only a larger ring can hold more than a page.
        pair.server().channel.config().setAutoRead(false);
        awaitStream(pair.server().channel, stream -> {
            send(pair.client(), noise(8192));
            pair.server().channel.read();
            return stream.unreadBytes() > Protocol.PAGE_BYTES;
        });
        pair.server().channel.config().setAutoRead(true);
    }

    private static DeviceDriver openSoft() {
        return ServiceLoader.load(Provider.class).stream()
                .map(ServiceLoader.Provider::get)
                .filter(provider -> provider.name().equals("soft"))
                .findFirst()
                .orElseThrow()
                .open("soft");
    }

    private synchronized long lockedBytes() {
        locked.removeIf(memory -> !memory.scope().isAlive());
        return locked.stream().mapToLong(MemorySegment::byteSize).sum();
    }

    private synchronized Object charge(String method, Object result) {
        if (method.equals("allocate") && result instanceof MemorySegment memory) {
            if (lockedBytes() + memory.byteSize() > limitBytes) {
                refused = true;
                throw new RdmaException(RdmaException.Reason.LIMIT_REACHED, "the locked-memory limit is reached");
            }
            locked.add(memory);
        }
        return result;
    }

    /** Passes the name and the result of each call on a target through a filter. */
    private static <T> T after(Class<T> type, T target, BiFunction<String, Object, Object> filter) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (_, method, args) -> {
            try {
                return filter.apply(method.getName(), method.invoke(target, args));
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        }));
    }
}
