package io.adverb.messaging;

import io.adverb.ConnectionEvent;
import io.adverb.ConnectionId;
import io.adverb.PortSpace;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;

/** A port on which a {@link Messenger} accepts peers, whose messages go to one handler. It keeps the JVM alive. */
public final class Service implements AutoCloseable {
    private static final int BACKLOG = 1024;

    private final Messenger messenger;
    private final MessageHandler handler;
    private final ConnectionId id;
    private final InetSocketAddress localAddress;
    private final CountDownLatch closed = new CountDownLatch(1);

    Service(Messenger messenger, InetSocketAddress address, MessageHandler handler) {
        this.messenger = messenger;
        this.handler = handler;
        id = messenger.loop.events.createId(PortSpace.RELIABLE);
        try {
            id.setAttachment(this);
            id.bind(address);
            id.listen(BACKLOG);
            localAddress = Objects.requireNonNull(id.localAddress());
            messenger.exitBlocker.holdUntil(closed);
        } catch (RuntimeException | Error e) {
            id.close();
            throw e;
        }
    }

    /** Returns the address and the port, which is the one chosen if 0 was asked for. */
    public InetSocketAddress localAddress() {
        return localAddress;
    }

    /**
     * Frees the port, and closes the peers that came through it as {@link Peer#close} does. Unless a handler or a callback
     * calls this, the requests that have arrived are handled and answered first. Replies that are left to a future are not
     * waited for.
     *
     * @throws MessagingException if a one-way message to one of them may have been lost
     */
    @Override
    public void close() {
        try {
            synchronized (messenger.loop) {
                id.close();
            }
            messenger.closePeers(peer -> peer.service == this);
        } finally {
            closed.countDown();
        }
    }

    @Override
    public String toString() {
        return "Service[" + Peer.print(localAddress) + "]";
    }

    void onRequest(ConnectionEvent event) {
        ConnectionId request = event.id();
        Greeting greeting;
        try {
            messenger.checkOpen();
            greeting = Greeting.parse(event.parameters().privateData());
        } catch (MessagingException | IllegalStateException e) {
            Connector.refuse(request, e);
            request.close();
            return;
        }
        new Peer(messenger, Objects.requireNonNull(request.remoteAddress()), handler, this)
                .connector.accept(request, greeting);
    }
}
