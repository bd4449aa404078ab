package io.adverb.examples;

import io.adverb.Device;
import io.adverb.RdmaException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;

/** What the examples' command lines share: a verb, a host and a port, then a device, and an error in one line. */
public final class Launch {
    /** An example's work. The device closes when it returns, with all that was made on it. */
    @FunctionalInterface
    public interface Example {
        void run(String verb, Device device, InetSocketAddress address, List<String> rest)
                throws IOException, InterruptedException;
    }

    private static final class Misuse extends RuntimeException {}

    private Launch() {}

    public static void run(String usage, String[] args, Example example) {
        try {
            if (args.length < 3 || !args[2].matches("\\d{1,5}")) {
                throw misuse();
            }
            InetSocketAddress address = new InetSocketAddress(args[1], Integer.parseInt(args[2]));
            if (address.isUnresolved()) {
                throw new IOException("the name '" + args[1] + "' has no address");
            }
            try (Device device = Device.openFor(address.getAddress())) {
                example.run(args[0], device, address, List.of(args).subList(3, args.length));
            }
        } catch (Misuse e) {
            System.err.println("usage: " + usage);
            System.exit(2);
        } catch (IOException | InterruptedException | RdmaException | IllegalArgumentException e) {
            System.err.println(printable(e.toString()));
            System.exit(1);
        }
    }

    /** Returns what to throw for a wrong command line. */
    public static RuntimeException misuse() {
        return new Misuse();
    }

    /** Keeps a peer's text from steering the terminal. */
    public static String printable(String text) {
        return text.replaceAll("\\p{Cc}", "?");
    }
}
