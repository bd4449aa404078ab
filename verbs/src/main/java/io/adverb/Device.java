package io.adverb;

import io.adverb.spi.DeviceDriver;
import io.adverb.spi.DeviceFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * An open RDMA adapter, and the owner of everything made on it. Closing it closes all of that, and gives every buffer
 * back.
 */
public final class Device implements AutoCloseable {
    private static final int DEFAULT_BACKLOG = 1024;

    static {
        DeviceFactory.lend(Device::new, Device::unclosedObjects, Device::connections);
    }

    final DeviceDriver driver;

    /** Guards making and closing objects. It is taken before any object's own lock, and never in a callback. */
    final Object control = new Object();

    final ActiveSenders senders = new ActiveSenders();

    private final Set<Lifetime> children = new LinkedHashSet<>();
    private final Set<Capability> capabilities = EnumSet.noneOf(Capability.class);
    private final DeviceEventChannel events;
    private @Nullable ProtectionDomain defaultDomain;
    private volatile boolean open = true;

    private Device(DeviceDriver driver) {
        this.driver = driver;
        HeapReserve.setAside();
        capabilities.addAll(driver.capabilities());
        events = new DeviceEventChannel(this);
        driver.onEvent((type, port) -> events.add(type, port == 0 ? this : new Port(this, port)));
    }

    /** Returns the names that {@link #open(String)} takes, the preferred first. */
    public static List<String> names() {
        return Providers.deviceNames();
    }

    /**
     * Opens the device that the environment variable {@code ADVERB_DEVICE} names. Without that it opens a kernel device
     * that has an active port, or else the software adapter. {@link #name} says which.
     */
    public static Device open() {
        return opened(Providers.openFor(null));
    }

    /**
     * Opens the device that serves an address: the one to listen on, or the peer's. That is the kernel device behind
     * the network interface that has the address or leads to it, or else the software adapter. For a wildcard or loopback
     * address, and when {@code ADVERB_DEVICE} is set, this is the same as {@link #open()}.
     */
    public static Device openFor(InetAddress address) {
        return opened(Providers.openFor(Objects.requireNonNull(address, "address")));
    }

    /** Opens the device that the options ask for, and otherwise chooses as {@link #openFor(InetAddress)} does. */
    public static Device openFor(InetAddress address, DeviceOptions options) {
        return opened(Providers.openFor(Objects.requireNonNull(address, "address"), options));
    }

    /**
     * Opens a device by name, such as {@code soft} or {@code ibverbs:mlx5_0}. Each call gives a device with objects of its own.
     *
     * @throws RdmaException if it cannot be had; no other device is put in its place
     */
    public static Device open(String name) {
        return opened(Providers.open(name));
    }

    /** Opens the device that the options ask for, and otherwise chooses as {@link #open()} does. */
    public static Device open(DeviceOptions options) {
        return opened(Providers.openFor(null, options));
    }

    /** Returns the name that opens this kind of device. */
    public String name() {
        return driver.name();
    }

    /** Returns the node GUID. */
    public long guid() {
        return driver.guid();
    }

    /** Returns what the device can do. */
    public Set<Capability> capabilities() {
        return Collections.unmodifiableSet(capabilities);
    }

    /** Throws {@link UnsupportedOperationException}, naming the capability, unless the device has it. */
    public void require(Capability capability) {
        if (!capabilities.contains(capability)) {
            throw new UnsupportedOperationException(
                    "device " + name() + " does not support " + capability + ": see Device.capabilities()");
        }
    }

    /** Returns one of the device's limits. */
    public long limit(Limit limit) {
        return driver.limit(limit);
    }

    /** Returns the device's counts of packets, drops and retries, by name. The names depend on the device. */
    public Map<String, Long> counters() {
        checkOpen();
        return driver.counters();
    }

    /**
     * Replaces the faults from now on, and numbers packets from 1 again. {@link Faults#none} heals the device.
     *
     * @throws IllegalStateException unless it was opened with {@link DeviceOptions#faults(Faults)}
     */
    public void injectFaults(Faults faults) {
        checkOpen();
        driver.injectFaults(Objects.requireNonNull(faults, "faults"));
    }

    /** Returns the ports, in the order of their numbers. */
    public List<Port> ports() {
        return IntStream.rangeClosed(1, driver.portCount())
                .mapToObj(number -> new Port(this, number))
                .toList();
    }

    /** Returns where the asynchronous events of this device and of its objects arrive. */
    public DeviceEventChannel events() {
        return events;
    }

    /** Returns the domain that connections use unless they are given another. It closes with the device. */
    public ProtectionDomain defaultDomain() {
        return create(() -> {
            if (defaultDomain == null || defaultDomain.lifetime.isClosed()) {
                defaultDomain = new ProtectionDomain(this);
            }
            return defaultDomain;
        });
    }

    /** Makes a protection domain. A peer reaches only the regions in its queue pair's domain. */
    public ProtectionDomain createDomain() {
        return create(() -> new ProtectionDomain(this));
    }

    /** Makes a completion queue. It cannot overrun if it has room for all requests of the queues that use it. */
    public CompletionQueue createCompletionQueue(int capacity) {
        return create(() -> new CompletionQueue(this, capacity, null, 0));
    }

    /** Makes a completion channel, for programs that arm their queues themselves. */
    public CompletionChannel createCompletionChannel() {
        return create(() -> new CompletionChannel(this));
    }

    /** Makes a channel for the connection manager's events, on which connection IDs are made. */
    public ConnectionEventChannel createConnectionEventChannel() {
        return create(() -> new ConnectionEventChannel(this));
    }

    /** Makes a selector, with which one thread waits for many things. */
    public <T> Selector<T> createSelector() {
        return create(() -> new Selector<>(this));
    }

    /** Listens for connections, with a backlog of 1,024. See {@link #listen(InetSocketAddress, int)}. */
    public Listener listen(InetSocketAddress local) {
        return listen(local, DEFAULT_BACKLOG);
    }

    /**
     * Listens for connections on an address, which may be a wildcard, and a port, which may be 0 for any free one.
     * Requests beyond the backlog are ignored until their senders try again.
     *
     * @throws RdmaException if the address is not this host's or the port is in use
     */
    public Listener listen(InetSocketAddress local, int backlog) {
        return new Listener(this, local, backlog);
    }

    /** Connects with the default options. See {@link #connect(InetSocketAddress, ConnectionOptions)}. */
    public Connection connect(InetSocketAddress remote) throws InterruptedException {
        return connect(remote, ConnectionOptions.defaults());
    }

    /**
     * Connects to a listener, and returns when the connection is ready to send.
     *
     * @throws RejectedException if nothing listens there or the listener refuses
     * @throws RdmaException if the peer cannot be reached in the options' time
     */
    public Connection connect(InetSocketAddress remote, ConnectionOptions options) throws InterruptedException {
        return Handshake.connect(this, remote, options);
    }

    /** Tells whether the device has yet to be closed. */
    public boolean isOpen() {
        return open;
    }

    /**
     * Delivers what its connections have posted, as {@link Connection#close} does, and closes every object. Threads that
     * wait on them get {@link IllegalStateException}.
     *
     * @throws RdmaException as {@link Connection#close} does; the device is closed all the same
     */
    @Override
    public void close() {
        try (HeapReserve _ = HeapReserve.lend()) {
            List<Lifetime> doomed;
            synchronized (control) {
                if (!open) {
                    return;
                }
                open = false;
                doomed = new ArrayList<>(children);
            }
            doomed.sort(Comparator.comparing(child -> child.kind));
            RuntimeException failure = Linger.deliver(this, connections());
            ExitLinger.forget(this);
            for (Lifetime child : doomed) {
                try {
                    child.forceClose();
                } catch (RuntimeException e) {
                    failure = failure == null ? e : failure;
                }
            }
            events.shut();
            driver.close();
            if (failure != null) {
                throw failure;
            }
        }
    }

    @Override
    public String toString() {
        return "Device[" + name() + "]";
    }

    void checkOpen() {
        if (!open) {
            throw new IllegalStateException("the device is closed: open a new one");
        }
    }

    /** Checks a requested size against one of the device's limits. */
    int within(Limit limit, String name, int value, int least) {
        return Arguments.range(name, value, least, limit(limit));
    }

    <T> T create(Supplier<T> constructor) {
        synchronized (control) {
            checkOpen();
            return constructor.get();
        }
    }

    private static Device opened(DeviceDriver driver) {
        return ExitLinger.watch(new Device(driver));
    }

    /** Names what the program has yet to close, leaving out what those objects use or own. */
    private List<String> unclosedObjects() {
        synchronized (control) {
            return children.stream()
                    .filter(child -> !child.isUsed() && (defaultDomain == null || child != defaultDomain.lifetime))
                    .map(Lifetime::toString)
                    .distinct()
                    .toList();
        }
    }

    List<Connection> connections() {
        List<Connection> connections = new ArrayList<>();
        synchronized (control) {
            for (Lifetime child : children) {
                if (child.owner instanceof Connection connection) {
                    connections.add(connection);
                }
            }
        }
        return connections;
    }

    void adopt(Lifetime child) {
        children.add(child);
    }

    void disown(Lifetime child) {
        children.remove(child);
    }
}
