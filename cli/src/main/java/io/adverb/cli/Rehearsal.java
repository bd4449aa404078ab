package io.adverb.cli;

import java.io.PrintWriter;

/** Runs the common commands once, so that a JVM which records its classes can make a cache that starts them quickly. */
final class Rehearsal {
    private Rehearsal() {}

    public static void main(String[] args) {
        PrintWriter log = new PrintWriter(System.out, true, System.out.charset());
        Main.run(log, log, "--version");
        Main.run(log, log, "--help");
        System.exit(0);
    }
}
