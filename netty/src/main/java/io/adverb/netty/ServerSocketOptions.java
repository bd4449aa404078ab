package io.adverb.netty;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ServerSocket;

/** What {@link SocketOptions} is, for a server channel. It is never bound, and so never gets a descriptor. */
@SuppressWarnings("UnsynchronizedOverridesSynchronized")
final class ServerSocketOptions extends ServerSocket {
    private volatile int receiveBufferBytes = SocketOptions.DEFAULT_BUFFER_BYTES;
    private volatile boolean reuseAddress;

    private ServerSocketOptions() throws IOException {}

    static ServerSocketOptions defaults() {
        try {
            return new ServerSocketOptions();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public int getReceiveBufferSize() {
        return receiveBufferBytes;
    }

    @Override
    public void setReceiveBufferSize(int bytes) {
        receiveBufferBytes = SocketOptions.bufferBytes(bytes);
    }

    @Override
    public boolean getReuseAddress() {
        return reuseAddress;
    }

    @Override
    public void setReuseAddress(boolean on) {
        reuseAddress = on;
    }
}
