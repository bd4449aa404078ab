package io.adverb;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/**
 * Holds the JVM's exit until peers have what connections had posted when it began, since no kernel delivers that
 * afterwards. Later sends do not count, or a thread that kept sending would hold it for ever.
 */
final class ExitLinger implements Runnable {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    /** For a peer that exits with this JVM. */
    private static final Duration SHORT_PATIENCE = Duration.ofSeconds(2);

    private static final long NOTICE_AFTER_NANOS = 3_000_000_000L;
    private static final long STEP_NANOS = 1_000_000;

    private static final Set<Device> OPEN = ConcurrentHashMap.newKeySet();

    static {
        try {
            Runtime.getRuntime().addShutdownHook(new Thread(null, new ExitLinger(), "adverb-exit", 0, false));
        } catch (IllegalStateException alreadyExiting) {
            // Nothing can hold the exit now but the hook that opens this device.
        }
    }

    private ExitLinger() {}

    /** Takes a device that runs in real time, and returns it. */
    static Device watch(Device device) {
        OPEN.add(device);
        return device;
    }

    static void forget(Device device) {
        OPEN.remove(device);
    }

    @Override
    public void run() {
        if (!OPEN.isEmpty()) {
            try (HeapReserve _ = HeapReserve.lend()) {
                await(begin());
            }
        }
    }

    private static List<Linger> begin() {
        Set<List<InetSocketAddress>> localEnds = new HashSet<>();
        for (Device device : OPEN) {
            for (Connection connection : device.connections()) {
                localEnds.add(List.of(connection.localAddress(), connection.remoteAddress()));
            }
        }
        List<Linger> lingers = new ArrayList<>();
        for (Device device : OPEN) {
            Linger linger = Linger.forExit(device);
            for (Connection connection : device.connections()) {
                boolean peerExits = localEnds.contains(List.of(connection.remoteAddress(), connection.localAddress()));
                Duration most = peerExits ? SHORT_PATIENCE : PATIENCE;
                Duration timeout = connection.id.peerTimeout();
                linger.add(connection, connection.driver.sendPosition(), timeout.compareTo(most) < 0 ? timeout : most);
            }
            lingers.add(linger);
        }
        return lingers;
    }

    private static void await(List<Linger> lingers) {
        long noticeAtNanos = System.nanoTime() + NOTICE_AFTER_NANOS;
        boolean noticed = false;
        lingers.removeIf(ExitLinger::isOver);
        while (!lingers.isEmpty()) {
            if (!noticed && System.nanoTime() - noticeAtNanos >= 0) {
                noticed = true;
                print("the exit waits for peers to take what was sent, until they take nothing for "
                        + PATIENCE.toSeconds() + " s");
            }
            LockSupport.parkNanos(STEP_NANOS);
            lingers.removeIf(ExitLinger::isOver);
        }
    }

    private static boolean isOver(Linger linger) {
        if (!linger.holds()) {
            return false;
        }
        for (RdmaException loss : linger.losses()) {
            print(String.valueOf(loss.getMessage()));
        }
        return true;
    }

    /** Goes round the loggers, whose own shutdown hooks may have closed them by now. */
    private static void print(String message) {
        System.err.println("adverb: " + message);
    }
}
