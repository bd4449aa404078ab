package io.adverb.testkit.soak;

import io.adverb.Device;
import io.adverb.DeviceOptions;
import io.adverb.LinkType;
import io.adverb.RdmaException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;

/** The soak's peer: a few threads, which each connect, talk and hang up for ever. */
public final class SoakClient {
    private static final int THREADS = 3;

    private SoakClient() {}

    /** Takes the server's port, a link and a seed. */
    public static void main(String[] arguments) throws IOException {
        InetSocketAddress server =
                new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(arguments[0]));
        Device device = Device.open(DeviceOptions.defaults().name("soft").link(LinkType.parse(arguments[1])));
        SplittableRandom seeds = new SplittableRandom(Long.parseLong(arguments[2]));
        for (int count = 0; count < THREADS; count++) {
            RandomGenerator random = seeds.split();
            Thread.ofPlatform().daemon().start(Jvm.task(() -> {
                while (true) {
                    try {
                        visit(device, server, random);
                    } catch (RdmaException lostInALongPause) {
                        Thread.sleep(100);
                    }
                }
            }));
        }
        Jvm.awaitParent();
    }

    static void visit(Device device, InetSocketAddress server, RandomGenerator random) throws InterruptedException {
        try (Exchange exchange = Exchange.connect(device, server)) {
            for (int rounds = random.nextInt(1, 12); rounds > 0; rounds--) {
                exchange.ask(random, random.nextInt(1, Exchange.MOST_BYTES >> random.nextInt(12)));
                Thread.sleep(random.nextInt(40));
            }
        }
    }
}
