package io.adverb.interop.lab;

import io.adverb.cli.Child;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** The running guest. A lab that {@code LAB_NAME} names and that is already up is used as it is, and left up. */
final class Guest implements AutoCloseable {
    static final Path CHECKOUT = Path.of("..").toAbsolutePath().normalize();
    private static final Duration SET_UP_LIMIT = Duration.ofMinutes(10);

    private final String labName = Objects.requireNonNullElse(
                    System.getenv("LAB_NAME"), "test-" + ProcessHandle.current().pid())
            + System.getProperty("lab.suffix", "");
    private boolean bootedHere;

    static Guest boot() {
        // Building the command takes longer than a test should wait for it.
        setUp(new ProcessBuilder(CHECKOUT.resolve("adverb").toString(), "--version"));
        Guest guest = new Guest();
        if (Child.run(guest.lab("status", List.of())).status() != 0) {
            guest.bootedHere = true;
            try {
                setUp(guest.lab("up", List.of()));
            } catch (AssertionError failure) {
                guest.close();
                throw failure;
            }
        }
        return guest;
    }

    /** Returns the lab script's command line for one of its verbs. */
    ProcessBuilder lab(String verb, List<String> arguments) {
        List<String> command =
                new ArrayList<>(List.of(CHECKOUT.resolve("interop/lab/lab").toString(), verb));
        command.addAll(arguments);
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().put("LAB_NAME", labName);
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        return builder;
    }

    @Override
    public void close() {
        if (bootedHere) {
            setUp(lab("down", List.of()));
        }
    }

    private static void setUp(ProcessBuilder command) {
        try (Child child = Child.start(command).withPatience(SET_UP_LIMIT)) {
            child.finish().assertSuccess();
        }
    }
}
