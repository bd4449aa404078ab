/**
 * RoCEv2 over Linux's UDP sockets.
 *
 * <p>Packets leave through {@code Outbox} and arrive through {@code Inbox}. Devices that share an address publish
 * their places in the {@code Registry}, from which each {@code SharedAddress} builds the {@code Steering} program.
 * {@code Strays} passes on what still reaches the wrong device.
 */
package io.adverb.soft.link.udp;
