package io.adverb.soft.link.udp.sharing;

import io.adverb.RdmaException;
import io.adverb.RdmaException.Reason;
import io.adverb.linux.AbstractSockets;
import io.adverb.linux.Descriptors;
import io.adverb.linux.Errno;
import io.adverb.linux.ErrnoException;
import io.adverb.soft.link.Counter;
import io.adverb.soft.link.Counters;
import io.adverb.soft.link.Envelope;
import io.adverb.soft.link.Link;
import io.adverb.soft.link.Receiver;
import io.adverb.soft.link.udp.reactor.Pollable;
import io.adverb.soft.link.udp.reactor.Reactor;
import io.adverb.soft.link.udp.reactor.ScheduledTask;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** A device's number among its user's devices, held by the socket on which the others pass it its strays, and on which it answers a {@link StatQuery}. */
public final class DeviceSlot implements ScheduledTask {
    /** Bounds the memory that strays for a paused device can take. */
    private static final int BACKLOG = 128;

    private static final int CONNECTIONS_PER_TURN = 16;
    private static final int MESSAGES_PER_TURN = 256;
    private static final long ACCEPT_RETRY_NANOS = 100_000_000;

    private final SocketNameRegistry registry;
    private final Reactor reactor;
    private final Counters counters;
    private final StrayMessage message = new StrayMessage();
    private final Envelope envelope = new Envelope();
    private final int number;
    private final Pollable listener;
    private @Nullable Bindings bindings;
    private @Nullable Supplier<String> description;

    public DeviceSlot(SocketNameRegistry registry, Reactor reactor, Counters counters, RandomGenerator random) {
        this.registry = registry;
        this.reactor = reactor;
        this.counters = counters;
        // A random start makes it unlikely that a new device gets the packets meant for one that has just died.
        int candidate = 1 + random.nextInt(Link.MAX_SLOT);
        int socket = -1;
        for (int i = 0; i < Link.MAX_SLOT && socket < 0; i++) {
            candidate = candidate % Link.MAX_SLOT + 1;
            socket = AbstractSockets.claim(registry.slotName(candidate));
        }
        if (socket < 0) {
            throw new RdmaException(
                    Reason.LIMIT_REACHED,
                    "This user already has " + Link.MAX_SLOT + " software devices open in this network namespace."
                            + " Close one, or share a device among connections.");
        }
        try {
            AbstractSockets.listen(socket, BACKLOG);
        } catch (ErrnoException e) {
            Descriptors.close(socket);
            throw e;
        }
        number = candidate;
        listener = new Listener(socket);
        reactor.watch(listener);
    }

    public int number() {
        return number;
    }

    /** Sets whose steering a stray puts in doubt. */
    public void reportTo(Bindings bindings) {
        this.bindings = bindings;
    }

    public void describeWith(Supplier<String> description) {
        this.description = description;
    }

    public void close() {
        reactor.close(listener);
    }

    /** Resumes accepting. */
    @Override
    public void run(Receiver receiver) {
        reactor.watch(listener);
    }

    private final class Listener extends Pollable {
        Listener(int socket) {
            super(socket);
        }

        @Override
        public int read(Receiver receiver) {
            int work = 0;
            for (int i = 0; i < CONNECTIONS_PER_TURN && isOpen(); i++) {
                int socket = AbstractSockets.accept(descriptor());
                if (socket < 0) {
                    if (socket != -Errno.EAGAIN) {
                        // Descriptors have run out, and the listener would stay readable for ever.
                        reactor.ignore(this);
                        reactor.schedule(DeviceSlot.this, Reactor.now() + ACCEPT_RETRY_NANOS);
                    }
                    break;
                }
                if (registry.trusts(socket)) {
                    Connection connection = new Connection(socket);
                    reactor.watch(connection);
                    work += connection.read(receiver);
                } else {
                    Descriptors.close(socket);
                }
                work++;
            }
            return work;
        }
    }

    /** Carries the strays of one turn of another device, which then hangs up; or one {@link StatQuery}. */
    private final class Connection extends Pollable {
        private @Nullable StatReply answer;

        Connection(int socket) {
            super(socket);
        }

        @Override
        public int read(Receiver receiver) {
            int count = 0;
            for (; count < MESSAGES_PER_TURN && isOpen(); count++) {
                int bytes = message.receive(descriptor());
                if (bytes == -Errno.EAGAIN) {
                    break;
                }
                if (bytes <= 0) {
                    reactor.close(this);
                } else if (bytes == StatReply.QUESTION_BYTES && description != null) {
                    answer = answer != null ? answer : new StatReply(description.get());
                    answer.sendPart(descriptor());
                } else if (message.open(bytes, envelope)) {
                    if (bindings != null) {
                        bindings.repairSoon(envelope.destination);
                    }
                    counters.increment(Counter.PACKETS_RECEIVED);
                    receiver.onPacket(message.buffer, StrayMessage.PACKET, bytes - StrayMessage.PACKET, envelope);
                } else {
                    counters.increment(Counter.DROPPED_BAD_LENGTH);
                }
            }
            return count;
        }
    }
}
