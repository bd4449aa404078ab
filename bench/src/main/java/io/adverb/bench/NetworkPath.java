package io.adverb.bench;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;

/** A slow or a long way between two new network namespaces. TCP uses Cubic on it, whatever the host's default is. */
sealed interface NetworkPath {
    String NEAR_ADDRESS = "10.47.92.1";
    String DEVICE = "bench0";

    String label();

    Placement.Ends prepare(Run run) throws IOException, InterruptedException;

    /** Through a router that has a token bucket with a drop-tail queue each way. The MTU is 1500. */
    record Shaped(int megabitsPerSecond, int queueKibibytes) implements NetworkPath {
        @Override
        public String label() {
            return megabitsPerSecond + " Mbit/s, " + queueKibibytes + " KiB queue";
        }

        @Override
        public Placement.Ends prepare(Run run) throws IOException, InterruptedException {
            Namespace near = Namespace.create(run);
            Namespace router = Namespace.create(run);
            Namespace far = Namespace.create(run);
            near.join(DEVICE, NEAR_ADDRESS, router, "near", "10.47.92.2");
            far.join(DEVICE, "10.47.92.5", router, "far", "10.47.92.6");
            near.ip("route add 10.47.92.4/30 via 10.47.92.2 congctl cubic");
            far.ip("route add 10.47.92.0/30 via 10.47.92.6 congctl cubic");
            run.start(router.enter(), "sh", "-c", "echo 1 >/proc/sys/net/ipv4/ip_forward")
                    .finish();
            for (String device : List.of("near", "far")) {
                String bucket = "qdisc add dev %s root tbf rate %dmbit burst 16k limit %dk"
                        .formatted(device, megabitsPerSecond, queueKibibytes);
                run.start(router.enter(), Run.tool("tc", "iproute2"), List.of(bucket.split(" ")))
                        .finish();
            }
            return new Placement.Ends(near.enter(), far.enter(), "10.47.92.5", DEVICE);
        }
    }

    /** Through a relay between two TUN devices, which delays packets and loses some each way. The MTU is 4200. */
    record Delayed(int roundTripMillis, double lossPercent) implements NetworkPath {
        private static final String FAR_ADDRESS = "10.47.92.2";

        @Override
        public String label() {
            return roundTripMillis + " ms" + (lossPercent == 0 ? "" : ", " + lossPercent + "% loss");
        }

        @Override
        public Placement.Ends prepare(Run run) throws IOException, InterruptedException {
            if (!Files.exists(Path.of("/dev/net/tun"))) {
                throw new Unavailable("/dev/net/tun is missing: modprobe tun");
            }
            Namespace near = Namespace.create(run);
            Namespace far = Namespace.create(run);
            startRelay(run, near);
            near.ip("link set far netns " + far.pid());
            configure(near, "near", NEAR_ADDRESS, FAR_ADDRESS);
            configure(far, "far", FAR_ADDRESS, NEAR_ADDRESS);
            return new Placement.Ends(near.enter(), far.enter(), FAR_ADDRESS, "near");
        }

        private void startRelay(Run run, Namespace home) throws IOException, InterruptedException {
            Path folder = Files.createTempDirectory("adverb-relay");
            Path source = folder.resolve("relay.c");
            Path relay = folder.resolve("relay");
            try (InputStream text = Objects.requireNonNull(NetworkPath.class.getResourceAsStream("relay.c"))) {
                Files.copy(text, source);
                run.start(Run.tool("gcc", "gcc"), "-O2", "-o", relay, source).finish();
                run.start(home.enter(), relay, "near", "far", roundTripMillis * 500, lossPercent / 100)
                        .awaitLine("^ready");
            } finally {
                for (Path file : List.of(source, relay, folder)) {
                    Files.deleteIfExists(file);
                }
            }
        }

        private static void configure(Namespace host, String device, String address, String peer)
                throws IOException, InterruptedException {
            host.bringUp(device, address, 4200);
            host.ip("route add " + peer + "/32 dev " + device + " congctl cubic");
        }
    }
}
