package io.adverb.messaging;

import io.adverb.Device;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** How to open a {@link Messenger}. Immutable: each setter returns a changed copy. */
public final class MessengerOptions {
    private static final MessengerOptions DEFAULTS = new MessengerOptions();
    private static final long MIB = 1 << 20;

    /** The longest array that every JVM can make. */
    private static final int LONGEST_ARRAY = Integer.MAX_VALUE - 8;

    @Nullable
    Device device;

    byte @Nullable [] secret;
    int maxMessageBytes = 1 << 30;
    long connectTimeoutNanos = TimeUnit.SECONDS.toNanos(10);
    long peerTimeoutNanos = TimeUnit.SECONDS.toNanos(120);
    boolean reconnect;

    /** These two are negative where the device decides. */
    private long bufferBudgetBytes = -1;

    private long leaseBudgetBytes = -1;

    private MessengerOptions() {}

    /** Returns options that suit most programs. */
    public static MessengerOptions defaults() {
        return DEFAULTS;
    }

    /**
     * Sets the device, which the caller still owns, and closes after the messenger. Where a host has several, pass
     * {@link Device#openFor(java.net.InetAddress)}. By default the messenger has {@link Device#open()} to itself.
     */
    public MessengerOptions device(Device value) {
        MessengerOptions copy = copy();
        copy.device = Objects.requireNonNull(value, "device");
        return copy;
    }

    /**
     * Admits only peers that hold the same secret, which is copied. Each side proves that before it gets a message or a
     * key, and the secret itself is never sent. Traffic is not encrypted.
     */
    public MessengerOptions secret(byte[] value) {
        if (value.length == 0) {
            throw new IllegalArgumentException("the secret is empty: use 16 random bytes or more");
        }
        MessengerOptions copy = copy();
        copy.secret = value.clone();
        return copy;
    }

    /**
     * Sets whether a peer from {@link Messenger#connect} connects again whenever it fails to or its connection ends,
     * after pauses that double from 10 ms to 2 s. What was under way on a connection fails with it and is not sent again;
     * what comes later waits for the next one. If the address has a host name, that is looked up again each time, through
     * the JVM's cache. The default is false.
     */
    public MessengerOptions reconnect(boolean value) {
        MessengerOptions copy = copy();
        copy.reconnect = value;
        return copy;
    }

    /** Sets the longest message, request or reply, either way: from 8 KiB to just under 2 GiB. The default is 1 GiB. */
    public MessengerOptions maxMessageBytes(int bytes) {
        MessengerOptions copy = copy();
        copy.maxMessageBytes = (int) within("maxMessageBytes", bytes, FrameCodec.SHORT_BYTES, LONGEST_ARRAY);
        return copy;
    }

    /**
     * Sets the most registered memory that buffers take, from 1 MiB. Each MiB admits 160 connections. The default is 64 MiB
     * on the software adapter, and 7 MiB on other devices, where it counts as locked memory.
     */
    public MessengerOptions bufferBudgetBytes(long bytes) {
        MessengerOptions copy = copy();
        copy.bufferBudgetBytes = within("bufferBudgetBytes", bytes, MIB, Long.MAX_VALUE);
        return copy;
    }

    /**
     * Sets how much leased memory is mapped and registered at a time. Any amount may be offered: past the budget, the
     * ranges used least lately are evicted, and reads are served through buffers meanwhile. The targets of
     * {@link Peer#readInPlace} count too. The default is 4 GiB on the software adapter, and 512 KiB on other devices,
     * where it counts as locked memory.
     */
    public MessengerOptions leaseBudgetBytes(long bytes) {
        MessengerOptions copy = copy();
        copy.leaseBudgetBytes = within("leaseBudgetBytes", bytes, 0, Long.MAX_VALUE);
        return copy;
    }

    /** Sets how long one attempt to connect may take, at either end. The default is 10 seconds. */
    public MessengerOptions connectTimeout(Duration value) {
        MessengerOptions copy = copy();
        copy.connectTimeoutNanos = positiveNanos("connectTimeout", value);
        return copy;
    }

    /** Sets how long a peer may be silent before its connection ends or a close gives up. The default is 120 seconds. */
    public MessengerOptions peerTimeout(Duration value) {
        MessengerOptions copy = copy();
        copy.peerTimeoutNanos = positiveNanos("peerTimeout", value);
        return copy;
    }

    long bufferBudgetBytesOn(Device opened) {
        return bufferBudgetBytes >= 0 ? bufferBudgetBytes : locksMemory(opened) ? 7 * MIB : 64 * MIB;
    }

    long leaseBudgetBytesOn(Device opened) {
        return leaseBudgetBytes >= 0 ? leaseBudgetBytes : locksMemory(opened) ? MIB / 2 : 4096 * MIB;
    }

    private static boolean locksMemory(Device opened) {
        return !opened.name().equals("soft");
    }

    private static long positiveNanos(String name, Duration value) {
        if (!value.isPositive()) {
            throw new IllegalArgumentException(name + " is " + value + ": use a positive time");
        }
        return MessengerLoop.nanos(value);
    }

    private static long within(String name, long value, long least, long most) {
        if (value < least || value > most) {
            throw new IllegalArgumentException(
                    name + " is " + value + ": use " + least + (most == Long.MAX_VALUE ? " or more" : " to " + most));
        }
        return value;
    }

    private MessengerOptions copy() {
        MessengerOptions copy = new MessengerOptions();
        copy.device = device;
        copy.secret = secret;
        copy.maxMessageBytes = maxMessageBytes;
        copy.connectTimeoutNanos = connectTimeoutNanos;
        copy.peerTimeoutNanos = peerTimeoutNanos;
        copy.reconnect = reconnect;
        copy.bufferBudgetBytes = bufferBudgetBytes;
        copy.leaseBudgetBytes = leaseBudgetBytes;
        return copy;
    }
}
