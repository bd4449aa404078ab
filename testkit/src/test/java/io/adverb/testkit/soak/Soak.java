package io.adverb.testkit.soak;

import io.adverb.Device;
import io.adverb.DeviceOptions;
import io.adverb.LinkType;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;

/**
 * {@code testkit/soak}. This process is a server, and a client that opens and closes devices. Each stretch of the run
 * ends with the death of all peers, after which the process should hold what it held before.
 */
public final class Soak {
    private static final List<LinkType> LINKS = List.of(LinkType.UDP, LinkType.SHARED_MEMORY);

    /** The first two stretches warm the JVM up, and the second's levels are the ones to keep. */
    private static final int WARM_STRETCHES = 2;

    private static final Duration TIME_TO_NOTICE_DEATH = Duration.ofSeconds(20);

    private final SplittableRandom random = new SplittableRandom(1);
    private final Device device = Device.open("soft");
    private final SoakServer server =
            new SoakServer(device, new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));

    private Soak() {}

    public static void main(String[] arguments) {
        Jvm.task(() -> new Soak().run(Integer.parseInt(arguments[0]))).run();
    }

    private void run(int minutes) throws Exception {
        int stretches = Math.min(10, 3 * minutes);
        long startNanos = System.nanoTime();
        Levels kept = null;
        List<String> risen = new ArrayList<>();
        System.out.println("seconds " + Levels.HEADINGS + "  connections");
        for (int stretch = 1; stretch <= stretches; stretch++) {
            play(startNanos + Duration.ofMinutes(minutes).toNanos() / stretches * stretch);
            Levels levels = Levels.now();
            long seconds = Duration.ofNanos(System.nanoTime() - startNanos).toSeconds();
            System.out.printf(Locale.ROOT, "%7d %s %,12d%n", seconds, levels, server.figures.get("connections ended"));
            if (stretch <= WARM_STRETCHES) {
                kept = levels;
            } else {
                risen.addAll(levels.risenSince(kept));
            }
        }
        server.figures.forEach((name, count) -> System.out.printf(Locale.ROOT, "%,17d %s%n", count, name));
        check(risen.isEmpty(), "the levels moved: " + risen);
        check(device.counters().get("internal_errors") == 0, "an invariant of the adapter broke");
        LINKS.forEach(link ->
                check(server.figures.containsKey("connections over " + link.shortName()), link + " was never used"));
        System.out.println("Passed: no wrong byte and no hang, and memory, descriptors and threads stayed level");
    }

    private void play(long endNanos) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (LinkType link : LINKS) {
            RandomGenerator choices = random.split();
            threads.add(Thread.ofPlatform().start(Jvm.task(() -> {
                while (System.nanoTime() < endNanos) {
                    torment(link, choices, endNanos);
                }
            })));
        }
        // This client is never harmed, so whatever befalls the others, it must see no failure.
        while (System.nanoTime() < endNanos) {
            try (Device own = Device.open(DeviceOptions.defaults().name("soft").link(LINKS.get(random.nextInt(2))))) {
                for (int visits = 0; visits < 4; visits++) {
                    SoakClient.visit(own, server.listener.localAddress(), random);
                }
                server.count("devices opened and closed", 1);
            }
        }
        for (Thread thread : threads) {
            thread.join();
        }
        long deadlineNanos = System.nanoTime() + TIME_TO_NOTICE_DEATH.toNanos();
        while (server.open.get() > 0) {
            check(System.nanoTime() < deadlineNanos, server.open + " connections have outlived their peers");
            Thread.sleep(100);
        }
        Thread.sleep(1000);
    }

    /** Starts a peer, pauses it, perhaps for long enough to lose its connections, and kills it. */
    private void torment(LinkType link, RandomGenerator choices, long endNanos)
            throws IOException, InterruptedException {
        Process peer = Jvm.of(
                        List.of(),
                        SoakClient.class,
                        server.listener.localAddress().getPort(),
                        link.shortName(),
                        choices.nextLong())
                .start();
        try {
            Thread.sleep(choices.nextInt(2000, 4000));
            while (System.nanoTime() < endNanos && choices.nextInt(3) > 0) {
                boolean fatally = choices.nextInt(4) == 0;
                Jvm.setPaused(peer, true);
                Thread.sleep(fatally ? 10_000 : choices.nextInt(3000));
                Jvm.setPaused(peer, false);
                server.count(fatally ? "peers paused for 10 s" : "peers paused for up to 3 s", 1);
                Thread.sleep(choices.nextInt(1000, 4000));
            }
            check(peer.isAlive(), "a peer failed");
            server.count("peers killed", 1);
        } finally {
            peer.destroyForcibly().waitFor();
        }
    }

    private static void check(boolean holds, String complaint) {
        if (!holds) {
            throw new AssertionError(complaint);
        }
    }
}
