/**
 * A Netty transport over RDMA, on any of Adverb's devices. Name it where a program names NIO or epoll:
 *
 * {@snippet :
 * EventLoopGroup group = new MultiThreadIoEventLoopGroup(AdverbIoHandler.newFactory());
 * new ServerBootstrap().group(group).channel(AdverbServerSocketChannel.class);
 * new Bootstrap().group(group).channel(AdverbSocketChannel.class);
 * }
 */
package io.adverb.netty;
