package io.adverb.run.preload;

import io.adverb.linux.AbstractSockets;
import io.adverb.linux.DescriptorPassing;
import io.adverb.linux.Descriptors;
import io.adverb.linux.Errno;
import io.adverb.linux.ErrnoException;
import io.adverb.linux.RawFiles;
import io.adverb.linux.Sockets;
import io.adverb.linux.Syscall;
import io.adverb.run.cm.CmAgent;
import io.adverb.run.device.NativeDevice;
import io.adverb.run.device.RunFolder;
import io.adverb.run.device.Sysfs;
import io.adverb.run.netlink.NetlinkAgent;
import io.adverb.run.program.AddressSpan;
import io.adverb.run.program.CommandError;
import io.adverb.run.program.EventLoop;
import io.adverb.run.program.Log;
import io.adverb.run.program.ProcessMemory;
import io.adverb.run.program.RegisteredRanges;
import io.adverb.run.program.SharedPage;
import io.adverb.run.verbs.VerbsAgent;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Serves the calls that the preloaded library forwards. Each process has one connection, with one call at a time. */
public final class CallServer implements AutoCloseable {
    /** The kernel's side of a program's files. */
    public record Drivers(VerbsAgent verbs, CmAgent connections, NetlinkAgent netlink, Sysfs sysfs, SharedPage page) {}

    private static final String SOCKET_NAME = "agent";
    private static final int MADV_REMOVE = 9;
    private static final int BACKLOG = 4096;

    private final DescriptorPassing messages = new DescriptorPassing(ForwardedCall.MESSAGE_BYTES);
    private final Set<Connection> connections = new HashSet<>();
    private final EventLoop loop;
    private final Drivers drivers;
    private final Processes processes;
    private final Log log;
    private final boolean enforcesLockLimit;
    private final int listener;
    private final EventLoop.Watch watch;

    /** Given up for a moment when descriptors have run out, so that a caller can be turned away and does not hang. */
    private int spare = openSpare();

    private boolean wasCalled;

    /** Listens in a folder whose name only our programs know. */
    public CallServer(Path secretFolder, Drivers drivers, boolean enforcesLockLimit, EventLoop loop, Log log) {
        this.enforcesLockLimit = enforcesLockLimit;
        this.loop = loop;
        this.drivers = drivers;
        this.log = log;
        processes = new Processes(loop, drivers.page(), log);
        listener = listen(secretFolder);
        watch = loop.watch(listener, this::accept);
    }

    /** Tells whether any program has asked for the device. */
    public boolean wasCalled() {
        return wasCalled;
    }

    /** Binding through a descriptor keeps the folder's name out of {@code /proc/net/unix}, and allows any length. */
    private static int listen(Path secretFolder) {
        int folder = RawFiles.open(secretFolder.toString(), RawFiles.O_RDONLY);
        int socket = Sockets.open(Sockets.AF_UNIX, Sockets.SOCK_SEQPACKET, 0);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment address = arena.allocateFrom("AF" + RawFiles.pathOf(folder) + "/" + SOCKET_NAME);
            address.set(ValueLayout.JAVA_SHORT_UNALIGNED, 0, (short) Sockets.AF_UNIX);
            ErrnoException.check("bind", Syscall.BIND.call(socket, address.address(), address.byteSize()));
        } finally {
            Descriptors.close(folder);
        }
        RunFolder.setMode(secretFolder.resolve(SOCKET_NAME), 0666);
        AbstractSockets.listen(socket, BACKLOG);
        return socket;
    }

    private static int openSpare() {
        return (int) Syscall.EVENTFD2.call(0, Descriptors.O_CLOEXEC);
    }

    private void accept() {
        int socket = AbstractSockets.accept(listener);
        if (socket >= 0) {
            wasCalled = true;
            connections.add(new Connection(socket));
        } else if (socket == -Errno.EMFILE) {
            explain(new ErrnoException("accept", socket));
            Descriptors.close(spare);
            Descriptors.close(AbstractSockets.accept(listener));
            spare = openSpare();
        }
    }

    private long resultOf(ForwardedCall.Kind kind, ForwardedCall call) {
        try {
            // What the program posted before this call takes effect before it.
            drivers.verbs().catchUp();
            return serve(kind, call);
        } catch (ForwardedCall.Question asked) {
            return -Errno.EPROTO;
        } catch (CommandError refusal) {
            return -refusal.errno();
        } catch (ErrnoException e) {
            explain(e);
            return -e.errno();
        } catch (RuntimeException bug) {
            // One program's command must not take the device from all the others.
            log.say("cannot serve a program: " + bug + " at " + Arrays.toString(bug.getStackTrace()));
            return -Errno.EIO;
        }
    }

    private long serve(ForwardedCall.Kind kind, ForwardedCall call) {
        switch (kind) {
            case WRITE -> {
                return drivers.connections().owns(call.file())
                        ? drivers.connections().write(call, call.file(), call.address(), call.bytes())
                        : drivers.verbs().write(call, call.file(), call.address(), call.bytes());
            }
            case IOCTL -> {
                return drivers.verbs().ioctl(call, call.file(), call.address());
            }
            case HELLO ->
                call.give(
                        (int) ErrnoException.check(
                                "dup", Syscall.DUP.call(drivers.page().descriptor())),
                        0);
            case OPEN -> call.give(open(call), 0);
            case NETLINK -> call.give(drivers.netlink().open(call.memory().processId()), 0);
            case UNMAPPED -> call.memory().ranges().onUnmapped(call.address(), call.bytes(), call.ticket());
            case TICKET -> {
                return call.memory().ranges().ticketFor(call.address(), call.bytes());
            }
            case DISCARDING -> {
                return beginDiscard(call);
            }
            case DISCARDED -> call.memory().ranges().endDiscard(call.ticket(), call.address() + call.bytes());
            case SYNC, WAKE -> {}
            case UNKNOWN -> throw new CommandError(Errno.EPROTO, "the library is of another version");
        }
        return 0;
    }

    /** MADV_REMOVE frees the pages of shared mappings only, and MADV_DONTNEED those of private ones only. */
    private static long beginDiscard(ForwardedCall call) {
        RegisteredRanges ranges = call.memory().ranges();
        long ticket = ranges.ticketFor(call.address(), call.bytes());
        if (ticket != 0) {
            AddressSpan advised = new AddressSpan(call.address(), call.address() + call.bytes());
            ranges.beginDiscard(ticket, ProcessMaps.partsOf(advised, call.advice() == MADV_REMOVE, call.mapsFile()));
        }
        return ticket;
    }

    private int open(ForwardedCall call) {
        NativeDevice device = drivers.sysfs().deviceOf(call.file());
        log.trace(call.threadId(), "OPEN /dev/infiniband/" + (device == null ? "rdma_cm" : device.fileName()));
        return device == null
                ? drivers.connections().open()
                : drivers.verbs().open(device, call.memory().processId());
    }

    private void explain(ErrnoException failure) {
        log.say("cannot serve a program: " + failure.getMessage()
                + (failure.errno() == Errno.EMFILE
                        ? "; adverb holds a descriptor for each context and channel, so raise 'ulimit -Hn'"
                        : ""));
    }

    @Override
    public void close() {
        List.copyOf(connections).forEach(Connection::close);
        processes.close();
        watch.cancel();
        Descriptors.close(listener);
        Descriptors.close(spare);
    }

    private final class Connection {
        private final int socket;
        private final EventLoop.Watch watch;
        private @Nullable ProcessMemory memory;

        Connection(int socket) {
            this.socket = socket;
            watch = loop.watch(socket, this::receive);
        }

        private void receive() {
            int bytes = messages.receive(socket);
            if (bytes == -Errno.EAGAIN) {
                return;
            }
            ForwardedCall.Kind kind = ForwardedCall.kindOf(messages);
            int received = messages.descriptor();
            if (memory == null && kind == ForwardedCall.Kind.HELLO && bytes == ForwardedCall.MESSAGE_BYTES) {
                memory = processes.memoryOf(socket, received);
                received = DescriptorPassing.NO_DESCRIPTOR;
            }
            if (bytes != ForwardedCall.MESSAGE_BYTES || memory == null) {
                close();
            } else if (kind != ForwardedCall.Kind.WAKE) {
                ForwardedCall call = new ForwardedCall(memory, messages, enforcesLockLimit);
                call.writeReply(resultOf(kind, call), messages);
                int sent = messages.send(socket, call.given());
                Descriptors.close(call.given());
                if (sent < 0) {
                    close();
                }
            }
            Descriptors.close(received);
        }

        void close() {
            connections.remove(this);
            watch.cancel();
            Descriptors.close(socket);
        }
    }
}
