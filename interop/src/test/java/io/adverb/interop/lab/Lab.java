package io.adverb.interop.lab;

import io.adverb.cli.Child;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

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
        List<String> command =
                new ArrayList<>(List.of(Guest.CHECKOUT.resolve("adverb").toString()));
        command.addAll(List.of(args));
        return start("host", command);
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

    /** Drops one RoCE packet in every {@code period}, in each direction, from now on. */
    public Loss loseOneIn(int period) {
        Loss loss = new Loss(this, period);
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
