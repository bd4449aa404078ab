package io.adverb.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.SocketChannel;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** The end of a pipeline, which keeps all that reaches it. */
final class Recorder extends SimpleChannelInboundHandler<ByteBuf> {
    final SocketChannel channel;
    final List<Object> events = new CopyOnWriteArrayList<>();
    final List<Boolean> writability = new CopyOnWriteArrayList<>();
    final List<Throwable> failures = new CopyOnWriteArrayList<>();
    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

    Recorder(SocketChannel channel) {
        this.channel = channel;
    }

    int size() {
        return bytes.size();
    }

    void expect(byte[] expected) {
        NettyRig.await(() -> size() >= expected.length || !channel.isRegistered());
        assertThat(failures).isEmpty();
        assertThat(size()).isEqualTo(expected.length);
        assertThat(Arrays.mismatch(bytes.toByteArray(), expected)).isEqualTo(-1);
    }

    void awaitClose() {
        NettyRig.await(() -> !channel.isOpen());
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf message) {
        bytes.writeBytes(ByteBufUtil.getBytes(message));
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        events.add(event);
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        writability.add(channel.isWritable());
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        failures.add(cause);
    }
}
