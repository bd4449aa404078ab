package io.adverb.soft.engine;

import io.adverb.Access;
import io.adverb.AddressVector;
import io.adverb.Device;
import io.adverb.QueuePair;
import io.adverb.QueuePair.State;
import io.adverb.QueuePairAttributes;
import io.adverb.QueuePairOptions;
import io.adverb.Region;
import io.adverb.soft.SoftDevice;
import io.adverb.soft.link.Countdown;
import io.adverb.soft.link.Flow;
import io.adverb.soft.link.Link;
import io.adverb.soft.link.udp.UdpLink;
import io.adverb.spi.DeviceFactory;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.time.Duration;
import java.util.EnumSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;

/** A device with its threads on a UDP link, one queue pair and one region. It counts its turns. */
final class ThreadedDevice implements AutoCloseable {
    final AtomicLong turns = new AtomicLong();

    /** The method of the link or of a flow whose next call finds the heap full. */
    final AtomicReference<String> outOfMemoryIn = new AtomicReference<>();

    /** Runs at the start of each turn, on the thread that takes it. */
    volatile Runnable onTurn = () -> {};

    /** Whether the background thread waits for its countdown. */
    volatile boolean standsBy;

    final Engine engine;
    final Device device;
    final QueuePair pair;
    final Region region;
    private final Long stoppedAtNanos;

    /** With its clock stopped, a device that has been polled does nothing more by itself. */
    ThreadedDevice(boolean clockStopped) {
        Link udp = UdpLink.open();
        stoppedAtNanos = clockStopped ? udp.nanoTime() : null;
        SoftDevice driver = SoftDevice.open(new EngineConfiguration(watch(Link.class, udp), null, true, false));
        engine = driver.engine();
        device = DeviceFactory.over(driver);
        pair = device.defaultDomain().createQueuePair(QueuePairOptions.defaults());
        region = device.defaultDomain().allocate(4096, Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC);
    }

    /** Connects to the queue pair that is named, takes one message, and lets the JVM exit at once. */
    public static void main(String[] arguments) {
        ThreadedDevice side = new ThreadedDevice(true);
        side.connect(Integer.parseInt(arguments[0]));
        side.pair.receive(1, side.region, 0, 8);
        side.pair.receiveCompletions().poll(_ -> {}, 1);
        System.out.println(side.pair.number());
        while (side.pair.receiveCompletions().poll(_ -> {}, 1) == 0) {
            Thread.onSpinWait();
        }
    }

    void connect(int remoteNumber) {
        pair.modify(
                QueuePairAttributes.to(State.INIT).port(1).partitionKeyIndex(0).access(EnumSet.allOf(Access.class)));
        pair.modify(QueuePairAttributes.to(State.READY_TO_RECEIVE)
                .addressVector(AddressVector.to(InetAddress.ofLiteral("127.0.0.1")))
                .pathMtuBytes(1024)
                .remoteQueuePairNumber(remoteNumber)
                .receivePsn(0)
                .incomingReadDepth(4)
                .rnrDelay(Duration.ofMillis(1)));
        pair.modify(QueuePairAttributes.to(State.READY_TO_SEND)
                .sendPsn(0)
                .ackTimeout(Duration.ZERO)
                .retries(7)
                .rnrRetries(7)
                .outgoingReadDepth(4));
    }

    @Override
    public void close() {
        device.close();
    }

    private <T> T watch(Class<T> type, T target) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (_, method, arguments) -> {
                    String name = method.getName();
                    if (name.equals("receive")) {
                        turns.incrementAndGet();
                        onTurn.run();
                    }
                    String failing = outOfMemoryIn.get();
                    if (name.equals(failing) && outOfMemoryIn.compareAndSet(failing, null)) {
                        throw new OutOfMemoryError("planted");
                    }
                    if (stoppedAtNanos != null && name.equals("nanoTime")) {
                        return stoppedAtNanos;
                    }
                    boolean awaitsCountdown = type == Countdown.class && name.equals("await");
                    try {
                        if (awaitsCountdown) {
                            standsBy = true;
                        }
                        Object result = method.invoke(target, arguments);
                        if (awaitsCountdown) {
                            standsBy = false;
                        }
                        if (result instanceof Countdown countdown) {
                            return watch(Countdown.class, countdown);
                        }
                        return result instanceof Flow flow ? watch(Flow.class, flow) : result;
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                }));
    }
}
