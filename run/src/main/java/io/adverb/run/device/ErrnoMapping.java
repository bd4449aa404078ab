package io.adverb.run.device;

import io.adverb.RdmaException;
import io.adverb.linux.Errno;
import io.adverb.linux.ErrnoException;
import io.adverb.run.program.CommandError;
import io.adverb.run.program.Log;
import io.adverb.soft.wire.Packet;
import io.adverb.spi.InUseException;

/** Turns the adapter's exceptions into the kernel's error numbers. */
public final class ErrnoMapping {
    private ErrnoMapping() {}

    /** Returns the refusal that an exception stands for, and throws one that stands for none. */
    public static CommandError refusalFor(RuntimeException failure, Log log) {
        // No errno could tell the user that something else holds the RoCE port, or what the system refused us.
        if (failure instanceof RdmaException rdma
                && (rdma.reason() == RdmaException.Reason.SYSTEM
                        || String.valueOf(rdma.getMessage()).contains(Integer.toString(Packet.ROCE_PORT)))) {
            log.say(String.valueOf(rdma.getMessage()));
        }
        if (failure instanceof IllegalArgumentException
                && String.valueOf(failure.getMessage()).startsWith("the path MTU")) {
            log.say(failure.getMessage()
                    + ", or give adverb run the --address that reaches the peer, whose MTU the port then reports");
        }
        if (failure instanceof ErrnoException system && system.errno() == Errno.EMFILE) {
            log.say("adverb holds a descriptor for each context and channel, and has no more; raise 'ulimit -Hn'");
        }
        int errno = switch (failure) {
            case CommandError refusal -> refusal.errno();
            case ErrnoException system -> system.errno();
            case InUseException _ -> Errno.EBUSY;
            case IllegalArgumentException _, IllegalStateException _ -> Errno.EINVAL;
            case UnsupportedOperationException _ -> Errno.EOPNOTSUPP;
            case RdmaException rdma -> errnoOf(rdma.reason());
            default -> throw failure;
        };
        return new CommandError(errno, String.valueOf(failure.getMessage()));
    }

    private static int errnoOf(RdmaException.Reason reason) {
        return switch (reason) {
            case NO_DEVICE -> Errno.ENODEV;
            case ADDRESS_IN_USE -> Errno.EADDRINUSE;
            case ADDRESS_NOT_LOCAL -> Errno.EADDRNOTAVAIL;
            case UNREACHABLE -> Errno.ENETUNREACH;
            case REFUSED -> Errno.ECONNREFUSED;
            case TIMED_OUT -> Errno.ETIMEDOUT;
            case LIMIT_REACHED -> Errno.ENOMEM;
            case OVERRUN, WORK_FAILED, ABORTED, SYSTEM -> Errno.EIO;
        };
    }
}
