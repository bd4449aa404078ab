package io.adverb.interop.lab;

import io.adverb.cli.Child;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;

/** One test's use of the lab. Whatever the test starts through it is ended when the test ends. */
public final class Lab implements AutoCloseable {
    private final Guest guest;
    private final Deque<Runnable> undo = new ArrayDeque<>();

    Lab(Guest guest) {
        this.guest = guest;
    }

    /** Starts a command in the guest, beside Soft-RoCE. */
    public Child guest(String... command) {
        return start("guest", List.of(command));
    }

    /** Starts a command in the guest, and waits until its connection manager listens. */
    public Child guestServer(String... command) {
        Child server = guest(command);
        String listener = "state LISTEN .* comm " + command[0];
        guest("sh", "-c", "until rdma resource show cm_id | grep -q \"$0\"; do sleep 0.05; done", listener)
                .finish()
                .assertSuccess();
        return server;
    }

    /** Starts a command on this machine, inside the lab's network namespace. */
    public Child host(String... command) {
        return start("host", List.of(command));
    }

    /** Starts the checkout's {@code ./adverb} on this machine, inside the lab's network namespace. */
    public Child adverb(String... args) {
        return host(adverbCommand(args));
    }

    /** Returns the command that runs the checkout's {@code ./adverb}, on either side. */
    public static String[] adverbCommand(String... args) {
        return Stream.concat(Stream.of(Guest.CHECKOUT.resolve("adverb").toString()), Stream.of(args))
                .toArray(String[]::new);
    }

    /** Starts a class from the tests' class path on this machine, inside the lab's network namespace. */
    public Child java(Class<?> main, String... args) {
        return start("host", Child.javaCommand(main, args));
    }

    /** Records the RoCE packets between this machine and the guest from now on. */
    public Capture capture() {
        Capture capture = new Capture(this);
        undo.push(capture::delete);
        return capture;
    }

    /**
     * Drops the last RoCE packet of every {@code period}, in each direction, from now on. Counting, unlike chance, is sure to
     * hit a test that sends enough.
     */
    public Loss loseOneIn(int period) {
        return lose("numgen inc mod " + period + " " + (period - 1));
    }

    /** Drops the RoCE packets that meet a condition in nftables' syntax, in each direction, from now on. */
    public Loss lose(String condition) {
        Loss loss = new Loss(this, condition);
        undo.push(loss::end);
        return loss;
    }

    @Override
    public void close() {
        while (!undo.isEmpty()) {
            undo.pop().run();
        }
    }

    private Child start(String where, List<String> command) {
        Child child = Child.start(guest.lab(where, command));
        undo.push(child::close);
        return child;
    }
}
