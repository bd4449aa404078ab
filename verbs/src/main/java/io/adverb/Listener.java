package io.adverb;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A port that takes connection requests. The connections that it gives out live on after it is closed. */
public final class Listener implements AutoCloseable, Selectable {
    final ConnectionEventChannel channel;
    private final InetSocketAddress address;

    Listener(Device device, InetSocketAddress local, int backlog) {
        channel = device.createConnectionEventChannel();
        try {
            ConnectionId id = channel.createId(PortSpace.RELIABLE);
            id.bind(local);
            id.listen(backlog);
            address = Objects.requireNonNull(id.localAddress());
        } catch (RuntimeException e) {
            channel.close();
            throw e;
        }
        channel.holder = this;
    }

    /** Returns the address and the port, which is the one chosen if 0 was asked for. */
    public InetSocketAddress localAddress() {
        return address;
    }

    /** Waits for a peer and accepts it with the default options. */
    public Connection accept() throws InterruptedException {
        return accept(ConnectionOptions.defaults());
    }

    /** Waits for a peer, without a time limit, and accepts it. Peers that give up half-way are passed over. */
    public Connection accept(ConnectionOptions options) throws InterruptedException {
        while (true) {
            ConnectionRequest request = poll(ChronoUnit.FOREVER.getDuration());
            try {
                if (request != null) {
                    return request.accept(options);
                }
            } catch (RdmaException e) {
                if (e.reason() != RdmaException.Reason.REFUSED && e.reason() != RdmaException.Reason.UNREACHABLE) {
                    throw e;
                }
            }
        }
    }

    /** Waits for a request, to look at before accepting or rejecting it. Returns null if the time runs out. */
    public @Nullable ConnectionRequest poll(Duration timeout) throws InterruptedException {
        long deadlineNanos = Condition.deadlineNanos(channel.device, timeout);
        while (true) {
            ConnectionEvent event;
            try {
                event = channel.pollUntil(deadlineNanos);
            } catch (IllegalStateException e) {
                throw new IllegalStateException("the listener is closed: listen again", e);
            }
            if (event == null) {
                return null;
            }
            if (event.type() == ConnectionEvent.Type.CONNECT_REQUEST) {
                return new ConnectionRequest(event, channel.mailbox::holds);
            }
        }
    }

    /** Frees the port and refuses the requests that wait. A waiting thread gets {@link IllegalStateException}. */
    @Override
    public void close() {
        channel.close();
    }

    @Override
    public String toString() {
        return "Listener[" + Handshake.print(address) + "]";
    }
}
