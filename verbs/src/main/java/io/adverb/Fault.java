package io.adverb;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One thing that goes wrong, and which of a device's outgoing packets it strikes: all, unless {@link #atRate} or
 * {@link #atPacket} says otherwise. Immutable. See {@link Faults}.
 */
public final class Fault {
    /** What goes wrong. Later versions may add kinds. */
    public enum Kind {
        /** The packet is not sent. */
        LOSS("loss"),
        /** The packet is sent twice. */
        DUPLICATE("duplicate"),
        /** The packet is held back for up to a millisecond, so that later ones overtake it. */
        REORDER("reorder"),
        /** The packet arrives with a wrong ICRC. */
        CORRUPT("corrupt"),
        /** The packet is held back for a time. */
        DELAY("delay"),
        /** Nothing leaves or arrives, and nobody is told. */
        PARTITION("partition"),
        /** Nothing leaves or arrives, and the device raises {@link DeviceEvent.Type#PORT_DOWN}. */
        PORT_DOWN("port-down"),
        /** The packet is not sent, and its queue pair fails with {@link DeviceEvent.Type#QUEUE_PAIR_FATAL}. */
        QUEUE_PAIR_ERROR("qp-error");

        final String shortName;

        Kind(String shortName) {
            this.shortName = shortName;
        }

        boolean isOutage() {
            return this == PARTITION || this == PORT_DOWN;
        }

        boolean takesTime() {
            return this == DELAY || isOutage();
        }
    }

    static final Duration LONGEST = Duration.ofDays(1);

    private final Kind kind;
    private final @Nullable Duration duration;
    private final double rate;
    private final long firstPacket;
    private final long lastPacket;

    Fault(Kind kind, @Nullable Duration duration) {
        if (duration != null && (duration.isNegative() || duration.compareTo(LONGEST) > 0)) {
            throw new IllegalArgumentException("the time is " + duration + ": use 0 to 24 hours");
        }
        this(kind, duration, 1, 1, Long.MAX_VALUE);
    }

    private Fault(Kind kind, @Nullable Duration duration, double rate, long firstPacket, long lastPacket) {
        this.kind = kind;
        this.duration = duration;
        this.rate = rate;
        this.firstPacket = firstPacket;
        this.lastPacket = lastPacket;
    }

    /** Loses packets. */
    public static Fault loss() {
        return new Fault(Kind.LOSS, null);
    }

    /** Sends packets twice. */
    public static Fault duplicate() {
        return new Fault(Kind.DUPLICATE, null);
    }

    /** Lets later packets overtake. */
    public static Fault reorder() {
        return new Fault(Kind.REORDER, null);
    }

    /** Damages packets, always so that the receiver notices. */
    public static Fault corrupt() {
        return new Fault(Kind.CORRUPT, null);
    }

    /** Holds packets back. */
    public static Fault delay(Duration time) {
        return new Fault(Kind.DELAY, Objects.requireNonNull(time, "time"));
    }

    /** Cuts the device off for good: at once, or from a chosen packet. */
    public static Fault partition() {
        return new Fault(Kind.PARTITION, null);
    }

    /** Cuts the device off for a time: at once, or from each chosen packet. */
    public static Fault partition(Duration time) {
        return new Fault(Kind.PARTITION, Objects.requireNonNull(time, "time"));
    }

    /** Takes the port down for good: at once, or from a chosen packet. */
    public static Fault portDown() {
        return new Fault(Kind.PORT_DOWN, null);
    }

    /** Takes the port down for a time: at once, or from each chosen packet. */
    public static Fault portDown(Duration time) {
        return new Fault(Kind.PORT_DOWN, Objects.requireNonNull(time, "time"));
    }

    /** Fails the queue pair that sends a packet. For one of the connection manager's, the next to send fails. */
    public static Fault queuePairError() {
        return new Fault(Kind.QUEUE_PAIR_ERROR, null);
    }

    /** Strikes a share of the packets, from 0 to 1, chosen by the seed. */
    public Fault atRate(double share) {
        if (!(share >= 0 && share <= 1)) {
            throw new IllegalArgumentException("the rate is " + share + ": use 0 to 1, as in 0.01 for 1%");
        }
        return new Fault(kind, duration, share + 0.0, firstPacket, lastPacket);
    }

    /** Strikes one packet. The first that the device sends is number 1. */
    public Fault atPacket(long number) {
        return atPackets(number, number);
    }

    /** Strikes only from one packet through another, which may be {@link Long#MAX_VALUE}. */
    public Fault atPackets(long first, long last) {
        if (first < 1 || last < first) {
            throw new IllegalArgumentException("packets are numbered from 1, and a range runs upwards");
        }
        if (kind.isOutage() && first != last) {
            throw new IllegalArgumentException(
                    kind.shortName + " begins at one packet and lasts for a time, as in " + kind.shortName + "=2s@100");
        }
        return new Fault(kind, duration, rate, first, last);
    }

    /** Returns what goes wrong. */
    public Kind kind() {
        return kind;
    }

    /** Returns the time of a delay or an outage; null for an outage without end, and for the other kinds. */
    public @Nullable Duration duration() {
        return duration;
    }

    /** Returns the share of the packets in its range that it strikes. */
    public double rate() {
        return rate;
    }

    /** Returns the number of the first packet in its range. */
    public long firstPacket() {
        return firstPacket;
    }

    /** Returns the number of the last packet in its range. */
    public long lastPacket() {
        return lastPacket;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Fault fault && toString().equals(fault.toString());
    }

    @Override
    public int hashCode() {
        return toString().hashCode();
    }

    /** Returns it as {@link Faults#parse} reads it. */
    @Override
    public String toString() {
        StringBuilder text = new StringBuilder(kind.shortName);
        if (duration != null) {
            text.append('=')
                    .append(plain(BigDecimal.valueOf(duration.toNanos(), 6)))
                    .append("ms");
        }
        if (rate != 1 || (!kind.takesTime() && !hasRange())) {
            text.append(kind.takesTime() ? '@' : '=');
            text.append(plain(BigDecimal.valueOf(rate).movePointRight(2))).append('%');
        }
        if (hasRange()) {
            text.append('@').append(firstPacket);
            if (lastPacket != firstPacket) {
                text.append('-').append(lastPacket == Long.MAX_VALUE ? "" : Long.toString(lastPacket));
            }
        }
        return text.toString();
    }

    private boolean hasRange() {
        return firstPacket != 1 || lastPacket != Long.MAX_VALUE;
    }

    private static String plain(BigDecimal number) {
        return number.stripTrailingZeros().toPlainString();
    }
}
