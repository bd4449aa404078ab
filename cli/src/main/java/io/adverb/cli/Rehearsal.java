package io.adverb.cli;

import io.adverb.Device;
import io.adverb.Listener;
import java.io.PrintWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** Runs the common commands once, so that a JVM which records its classes can make a cache that starts them quickly. */
final class Rehearsal {
    private static final PrintWriter LOG = new PrintWriter(System.out, true, System.out.charset());

    private Rehearsal() {}

    public static void main(String[] args) throws InterruptedException {
        run("--version");
        run("--help");
        if (run("devices --device soft") == 0) {
            pingOverLoopback();
        }
        System.exit(0);
    }

    private static void pingOverLoopback() throws InterruptedException {
        String ping = "ping --device soft --count 3 127.0.0.1:" + freePort();
        Thread server = Thread.ofPlatform().daemon().start(() -> run(ping + " --serve"));
        for (int attempt = 0; attempt < 20 && server.isAlive(); attempt++) {
            run(ping);
            server.join(100);
        }
    }

    private static int freePort() {
        try (Device device = Device.open("soft");
                Listener listener = device.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))) {
            return listener.localAddress().getPort();
        }
    }

    private static int run(String commandLine) {
        return Main.run(LOG, LOG, commandLine.split(" ", -1));
    }
}
