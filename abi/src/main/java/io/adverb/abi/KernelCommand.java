package io.adverb.abi;

import org.jspecify.annotations.Nullable;

/** A command that is given to one of the kernel's RDMA files. */
public interface KernelCommand {
    /** A command's number and structures. */
    record Signature(int number, Struct request, @Nullable Struct response) {}

    /** Returns the command with a number, or null if there is none among these. */
    static <C extends KernelCommand> @Nullable C find(C[] commands, int number) {
        for (C command : commands) {
            if (command.number() == number) {
                return command;
            }
        }
        return null;
    }

    String name();

    Signature signature();

    default int number() {
        return signature().number();
    }

    default Struct request() {
        return signature().request();
    }

    default @Nullable Struct response() {
        return signature().response();
    }
}
