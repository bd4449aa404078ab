package io.adverb.bench.support;

import java.io.IOException;
import java.io.OutputStream;

/** How a serving process starts and ends. */
public final class Servers {
    private Servers() {}

    /** Says where the server is, and makes the process exit when whoever started it does. */
    public static void announce(Object address) {
        exitWithParent();
        System.out.println("ready " + address);
    }

    /** Makes the process exit when its standard input ends. */
    public static void exitWithParent() {
        Thread.ofPlatform().daemon().start(() -> {
            try {
                System.in.transferTo(OutputStream.nullOutputStream());
                System.exit(0);
            } catch (IOException e) {
                System.exit(1);
            }
        });
    }
}
