package io.adverb.netty;

import io.adverb.ConnectionId;
import io.adverb.RdmaException;
import io.adverb.RemoteRegion;
import io.netty.buffer.ByteBuf;
import io.netty.channel.AbstractChannel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.EventLoop;
import io.netty.channel.FileRegion;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.SocketChannelConfig;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ConnectionPendingException;
import java.nio.channels.NotYetConnectedException;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A byte stream over an RDMA connection, which behaves as Netty's TCP channels do. Its peer is an {@link
 * AdverbServerSocketChannel} or a child of one, and its event loop needs an {@link AdverbIoHandler}.
 */
public final class AdverbSocketChannel extends AbstractChannel implements SocketChannel {
    private static final ChannelMetadata METADATA = new ChannelMetadata(false, 16);
    private static final long TRIM_INTERVAL_MILLIS = 1000;

    private final Membership membership;
    private final Reader reader = new Reader(this);
    private final Writer writer = new Writer(this);
    private final SocketOptions options = SocketOptions.defaults();
    private final SocketChannelConfig config = new SocketConfig(this, options, reader);

    private @Nullable Session session;

    /** From the greeting of an accepted peer, until the first registration answers it. */
    private @Nullable RemoteRegion unansweredPage;

    /**
     * An accepted channel's first registration, which waits for the handshake's end. Until then nothing can be sent, and a
     * pipeline expects what it flushes to leave without its event loop's further help.
     */
    private @Nullable ChannelPromise acceptPromise;

    private @Nullable ChannelPromise connectPromise;
    private @Nullable Future<?> trimTimer;
    private boolean advanceScheduled;
    private boolean reading;
    private boolean inputEndReported;
    private volatile @Nullable InetSocketAddress local;
    private volatile @Nullable InetSocketAddress remote;
    private volatile boolean open = true;
    private volatile boolean connected;
    private volatile boolean inputShutdown;
    private volatile boolean outputShutdown;

    /** Makes a channel that is not yet connected. */
    public AdverbSocketChannel() {
        super(null);
        membership = new Membership(this, null);
    }

    AdverbSocketChannel(
            AdverbServerSocketChannel parent, SharedDevice device, ConnectionId request, RemoteRegion peerPage) {
        super(parent);
        membership = new Membership(this, device);
        local = request.localAddress();
        remote = request.remoteAddress();
        unansweredPage = peerPage;
        connected = true;
        session = new Session(driver(), options, device, request);
    }

    @Override
    public @Nullable ServerSocketChannel parent() {
        return (ServerSocketChannel) super.parent();
    }

    @Override
    public SocketChannelConfig config() {
        return config;
    }

    @Override
    public ChannelMetadata metadata() {
        return METADATA;
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    @Override
    public boolean isActive() {
        return open && connected;
    }

    @Override
    public @Nullable InetSocketAddress localAddress() {
        return local;
    }

    @Override
    public @Nullable InetSocketAddress remoteAddress() {
        return connected ? remote : null;
    }

    @Override
    public boolean isInputShutdown() {
        return inputShutdown || !isActive();
    }

    @Override
    public boolean isOutputShutdown() {
        return outputShutdown || !isActive();
    }

    @Override
    public boolean isShutdown() {
        return isInputShutdown() && isOutputShutdown();
    }

    @Override
    public ChannelFuture shutdownInput() {
        return shutdownInput(newPromise());
    }

    @Override
    public ChannelFuture shutdownInput(ChannelPromise promise) {
        return whileActive(promise, () -> {
            endInput();
            promise.trySuccess();
        });
    }

    @Override
    public ChannelFuture shutdownOutput() {
        return shutdownOutput(newPromise());
    }

    @Override
    public ChannelFuture shutdownOutput(ChannelPromise promise) {
        return whileActive(promise, () -> driver().shutdownOutput(promise));
    }

    @Override
    public ChannelFuture shutdown() {
        return shutdown(newPromise());
    }

    @Override
    public ChannelFuture shutdown(ChannelPromise promise) {
        return whileActive(promise, () -> {
            endInput();
            driver().shutdownOutput(promise);
        });
    }

    @Override
    protected AbstractUnsafe newUnsafe() {
        return new Driver();
    }

    @Override
    protected boolean isCompatible(EventLoop loop) {
        return Membership.fits(loop);
    }

    @Override
    protected @Nullable SocketAddress localAddress0() {
        return localAddress();
    }

    @Override
    protected @Nullable SocketAddress remoteAddress0() {
        return remoteAddress();
    }

    @Override
    protected void doRegister(ChannelPromise promise) {
        membership.begin(promise, selector -> {
            if (session == null) {
                session = new Session(driver(), options, selector.channelDevice, null);
            }
            session.enter(selector);
            RemoteRegion peerPage = unansweredPage;
            unansweredPage = null;
            advanceScheduled = false;
            if (peerPage != null) {
                session.accept(peerPage);
                acceptPromise = promise;
            } else {
                promise.setSuccess();
            }
            // Last, because Netty may put off the listener that marks the channel as registered.
            advanceSoon();
        });
    }

    @Override
    protected void doDeregister() {
        if (open) {
            session().leave();
        }
        cancelTrim();
        membership.end();
    }

    @Override
    protected void doBind(SocketAddress localAddress) throws IOException {
        if (local != null) {
            throw new AlreadyBoundException();
        }
        try {
            session().id.bind(SocketExceptions.checkAddress(localAddress));
            local = session().id.localAddress();
        } catch (RdmaException e) {
            throw SocketExceptions.asIo(e);
        }
    }

    @Override
    protected void doBeginRead() {
        reader.setRequested(true);
        if (!reading && isActive() && stream().unreadBytes() > 0) {
            advanceSoon();
        }
    }

    @Override
    protected Object filterOutboundMessage(Object message) {
        if (message instanceof ByteBuf || message instanceof FileRegion) {
            return message;
        }
        throw new UnsupportedOperationException(
                "unsupported message type: " + message.getClass().getName() + " (expected: ByteBuf, FileRegion)");
    }

    @Override
    protected void doWrite(ChannelOutboundBuffer flushed) throws IOException {
        ByteStream stream = stream();
        if (session().catchUp()) {
            advanceSoon();
        }
        if (stream.isHalted()) {
            if (stream.unreadBytes() > 0 && config.isAutoClose()) {
                // Failing closes the channel, so what the peer sent is handed over first.
                advanceSoon();
                return;
            }
            IOException failure = stream.failure();
            session().onFailureReported();
            throw failure != null ? failure : new SocketException("Broken pipe: the peer has closed the connection");
        }
        try {
            writer.write(flushed, stream, options.getSendBufferSize(), session().batch());
        } catch (RdmaException e) {
            throw SocketExceptions.asIo(e);
        }
        stream.transmit(session().batch());
        // No completion would follow a file region that had nothing to give, or a post that failed.
        if (open && (stream.isHalted() || (!flushed.isEmpty() && stream.hasRoomToWrite()))) {
            advanceSoon();
        }
    }

    @Override
    protected void doShutdownOutput() {
        outputShutdown = true;
        stream().end();
        stream().transmit(session().batch());
    }

    @Override
    protected void doDisconnect() {
        doClose();
    }

    @Override
    protected void doClose() {
        if (!open) {
            return;
        }
        open = false;
        cancelTrim();
        if (acceptPromise != null) {
            membership.end();
        }
        ChannelPromise unfinished = acceptPromise != null ? acceptPromise : connectPromise;
        acceptPromise = null;
        connectPromise = null;
        if (session != null) {
            session.close();
        }
        if (unfinished != null) {
            unfinished.tryFailure(new ClosedChannelException());
        }
    }

    void onPeerTimeoutChanged() {
        Loops.runUnlessShutDown(this, () -> {
            if (open && session != null) {
                session.applyPeerTimeout();
            }
        });
    }

    private ChannelFuture whileActive(ChannelPromise promise, Runnable step) {
        return Loops.run(this, promise, () -> {
            if (isActive() && isRegistered()) {
                step.run();
            } else {
                promise.tryFailure(open ? new NotYetConnectedException() : new ClosedChannelException());
            }
        });
    }

    private void endInput() {
        inputShutdown = true;
        stream().discardInput();
        advanceSoon();
    }

    /** Looks at the stream again after the tasks and the other channels that wait. */
    private void advanceSoon() {
        if (advanceScheduled) {
            return;
        }
        advanceScheduled = true;
        EventLoop loop = eventLoop();
        loop.execute(() -> {
            if ((isRegistered() || acceptPromise != null) && eventLoop().equals(loop)) {
                advanceScheduled = false;
                session().advance();
            }
        });
    }

    private void trim() {
        trimTimer = null;
        stream().trim();
        session().advance();
    }

    private void cancelTrim() {
        if (trimTimer != null) {
            trimTimer.cancel(false);
            trimTimer = null;
        }
    }

    private Driver driver() {
        return (Driver) unsafe();
    }

    private Session session() {
        return Objects.requireNonNull(session, "the channel has no event loop");
    }

    ByteStream stream() {
        return Objects.requireNonNull(session().stream());
    }

    /** Connects, and turns what happens to the session into the pipeline's events. */
    private final class Driver extends AbstractUnsafe implements Session.Owner {
        @Override
        public void connect(SocketAddress remoteAddress, @Nullable SocketAddress localAddress, ChannelPromise promise) {
            if (promise.isDone() || !ensureOpen(promise)) {
                return;
            }
            if (connected || connectPromise != null) {
                promise.tryFailure(connected ? new AlreadyConnectedException() : new ConnectionPendingException());
                return;
            }
            ChannelPromise attempt = promise.unvoid();
            connectPromise = attempt;
            try {
                InetSocketAddress target = reachable(SocketExceptions.checkAddress(remoteAddress));
                remote = target;
                if (localAddress != null) {
                    doBind(localAddress);
                }
                session().connect(target);
                limit(attempt, target);
            } catch (RdmaException e) {
                giveUp(SocketExceptions.asIo(e));
            } catch (IOException | RuntimeException e) {
                giveUp(e);
            }
        }

        @Override
        public void onConnected() {
            ChannelPromise attempt = Objects.requireNonNull(connectPromise);
            connectPromise = null;
            local = session().id.localAddress();
            connected = true;
            boolean wanted = attempt.trySuccess();
            pipeline().fireChannelActive();
            if (!wanted) {
                close(voidPromise());
            }
        }

        @Override
        public void onAccepted() {
            ChannelPromise registration = Objects.requireNonNull(acceptPromise);
            acceptPromise = null;
            registration.setSuccess();
        }

        @Override
        public void onConnectFailed(IOException cause) {
            giveUp(annotateConnectException(cause, remote));
        }

        @Override
        public void onProgress(ByteStream stream) {
            IOException failure = stream.failure();
            // A channel that is about to be closed by a failure gets its last bytes unasked.
            boolean lastChance = failure != null || (stream.isHalted() && wouldFailedWriteClose());
            reading = true;
            if (reader.isRequested() && stream.unreadBytes() > 0) {
                reader.read(stream);
            }
            while (lastChance && stream.unreadBytes() > 0) {
                reader.read(stream);
            }
            reading = false;
            if (reader.isRequested() && stream.unreadBytes() > 0) {
                advanceSoon();
            }
            if (open && failure != null) {
                session().onFailureReported();
                pipeline().fireExceptionCaught(failure);
                ClosedChannelException closed = new ClosedChannelException();
                closed.initCause(failure);
                close(voidPromise(), failure, closed);
            }
            if (open && !inputEndReported && (inputShutdown || stream.isReadToEnd())) {
                reportInputEnd();
            }
            if (open) {
                flush0();
            }
            if (open && trimTimer == null && !outputShutdown && !stream.isHalted() && stream.isEnlarged()) {
                trimTimer = eventLoop()
                        .schedule(AdverbSocketChannel.this::trim, TRIM_INTERVAL_MILLIS, TimeUnit.MILLISECONDS);
            }
        }

        @Override
        public void onProgressElsewhere() {
            Loops.runUnlessShutDown(AdverbSocketChannel.this, () -> {
                if (open && isRegistered()) {
                    advanceSoon();
                }
            });
        }

        /**
         * While the JVM exits, a close ends only when the peer has the stream: the program's own shutdown hook may be the
         * last thing that the exit waits for.
         */
        @Override
        protected @Nullable Executor prepareToClose() {
            if (!ExitDrain.hasBegun()
                    || !isActive()
                    || !isRegistered()
                    || eventLoop().isShuttingDown()) {
                return null;
            }
            doClose();
            return finish -> {
                var _ = session().released.thenRun(finish);
            };
        }

        private boolean wouldFailedWriteClose() {
            ChannelOutboundBuffer flushed = outboundBuffer();
            return flushed != null && !flushed.isEmpty() && config.isAutoClose();
        }

        private void reportInputEnd() {
            inputEndReported = true;
            if (!inputShutdown && !config.isAllowHalfClosure()) {
                close(voidPromise());
                return;
            }
            inputShutdown = true;
            pipeline().fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
            pipeline().fireUserEventTriggered(ChannelInputShutdownReadComplete.INSTANCE);
        }

        /** Ends an attempt that times out or is cancelled. */
        private void limit(ChannelPromise attempt, InetSocketAddress target) {
            int millis = config.getConnectTimeoutMillis();
            Runnable timeOut = () ->
                    giveUp(new ConnectTimeoutException("connection timed out after " + millis + " ms: " + target));
            Future<?> timer = millis > 0 ? eventLoop().schedule(timeOut, millis, TimeUnit.MILLISECONDS) : null;
            attempt.addListener(done -> {
                if (timer != null) {
                    timer.cancel(false);
                }
                if (done.isCancelled()) {
                    close(voidPromise());
                }
            });
        }

        private void giveUp(Throwable cause) {
            ChannelPromise attempt = connectPromise;
            if (attempt != null) {
                connectPromise = null;
                attempt.tryFailure(cause);
                close(voidPromise());
            }
        }

        /** To a socket a wildcard means this host, and programs do connect to what their server says it is bound to. */
        private static InetSocketAddress reachable(InetSocketAddress address) {
            return address.getAddress().isAnyLocalAddress()
                    ? new InetSocketAddress(InetAddress.getLoopbackAddress(), address.getPort())
                    : address;
        }
    }
}
