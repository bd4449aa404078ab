package io.adverb.soft.roce;

import io.adverb.soft.time.Timer;
import java.net.InetAddress;
import java.util.ArrayDeque;

/**
 * The bytes in flight to one remote device, which all reliable connections to it share and take turns in. Its
 * {@link YeahController} sets their limit, and its {@link Pacer} their timing.
 */
final class CongestionWindow {
    /** Devices that share an address differ in the top byte of their queue pair numbers. */
    record Key(InetAddress address, int slot) {}

    /** What a packet costs a socket buffer beside its payload. */
    static final int PACKET_OVERHEAD_BYTES = 256;

    /** A small window goes in parts, so that the peer works on one while we make the next. */
    private static final int LEAST_BURSTS_IN_A_WINDOW = 3;

    /** The first flight goes in small bursts, each with its ACK, so that one of them shows the round trip without our queue. */
    private static final int FIRST_BURST_BYTES = 10 << 10;

    /** Each gap takes a round trip to fill, and on a short path most of that is the two ends' work on a burst. */
    private static final int MOST_LOSSY_BURST_BYTES = RoceQueuePair.BURST_BYTES / 2;

    private static final int LEAST_ACKS_IN_A_WINDOW = 4;
    private static final long MOST_BYTES_PER_ACK = 256 << 10;
    private static final int READ_PART_STEP_BYTES = 64 << 10;
    private static final int MOST_READ_PART_STEPS = 4;
    private static final int MOST_READ_PART_BYTES = 1 << 20;

    final Key key;
    final RoundTrip roundTrip = new RoundTrip();
    int users;
    private final RoceTransport transport;
    private final YeahController controller = new YeahController();
    private final Pacer pacer = new Pacer();
    private final Timer paceTimer;
    private final ArrayDeque<ReliableRequester> waiting = new ArrayDeque<>(1);
    private long flightBytes;

    // The controller's results, kept so that sending divides nothing.
    private long windowBytes;
    private long burstBytes;
    private double nanosPerByte;

    CongestionWindow(Key key, RoceTransport transport) {
        this.key = key;
        this.transport = transport;
        paceTimer = transport.timers.create(this::callNext);
        followController();
    }

    void onConnected(int pathMtuBytes) {
        controller.onPacketSize(pathMtuBytes + PACKET_OVERHEAD_BYTES);
    }

    void close() {
        paceTimer.cancel();
    }

    /** Returns the room for a requester, or 0 after putting it in line. Those in line go first, so none starves. */
    long admit(ReliableRequester requester) {
        long room = windowBytes - flightBytes;
        boolean fits = waiting.isEmpty() ? room > 0 : requester.equals(waiting.peek()) && hasRoomForBurst();
        if (fits && pacer.notBeforeNanos() <= transport.nowNanos) {
            leaveLine(requester);
            return room;
        }
        if (!requester.inLine) {
            requester.inLine = true;
            waiting.add(requester);
        }
        return 0;
    }

    void leaveLine(ReliableRequester requester) {
        if (requester.inLine) {
            requester.inLine = false;
            waiting.remove(requester);
        }
    }

    /** Gives the first in line its turn if there is room, now or when the pace allows. */
    void callNext() {
        ReliableRequester next = waiting.peek();
        if (next == null || !hasRoomForBurst()) {
            return;
        }
        if (pacer.notBeforeNanos() <= transport.nowNanos) {
            next.queuePair.schedule();
        } else {
            paceTimer.setAt(pacer.notBeforeNanos());
        }
    }

    /** Returns how much more can be in flight before acknowledgements are needed to keep the window open. */
    long unaskedRoomBytes() {
        return windowBytes / LEAST_ACKS_IN_A_WINDOW - flightBytes;
    }

    /** Returns how much to send at one go. */
    long burstBytes() {
        return burstBytes;
    }

    /** Returns how much may be sent between requests for an ACK, with the window still opening in time. */
    long bytesPerAck() {
        return waiting.isEmpty() && isMeasured()
                ? Math.min(MOST_BYTES_PER_ACK, windowBytes / LEAST_ACKS_IN_A_WINDOW)
                : 0;
    }

    /** Returns how many responses one read request may call for: a burst, or more if the read depth could not fill the window. */
    long readPartPackets(int mtuBytes, int readDepth) {
        int packetBytes = mtuBytes + PACKET_OVERHEAD_BYTES;
        long burstPackets = burstBytes == RoceQueuePair.BURST_BYTES
                ? fastReadPartBytes() / mtuBytes
                : Math.ceilDiv(burstBytes, packetBytes);
        long sharePackets = Math.min(windowBytes / readDepth / packetBytes, MOST_READ_PART_BYTES / mtuBytes);
        return Math.max(burstPackets, sharePackets);
    }

    /**
     * A part costs three datagrams beside its bursts: its request, and its first and last responses, whose headers are longer.
     * So it is as long as the window and the pace allow.
     */
    private long fastReadPartBytes() {
        long allowedBytes = Math.min(windowBytes / LEAST_BURSTS_IN_A_WINDOW, Pacer.burstBytes(nanosPerByte));
        return Math.clamp(allowedBytes / READ_PART_STEP_BYTES, 1, MOST_READ_PART_STEPS) * (long) READ_PART_STEP_BYTES;
    }

    long standingNanos() {
        return controller.standingNanos();
    }

    void onSent(long bytes) {
        flightBytes += bytes;
        controller.onSent(transport.nowNanos);
        pacer.onSent(bytes, nanosPerByte, controller.standingNanos(), transport.nowNanos);
    }

    /** Counts bytes as in flight again that were taken for lost. */
    void onFound(long bytes) {
        flightBytes += bytes;
    }

    /** Takes bytes out of flight that will be sent again, or never. */
    void onAbandoned(long bytes) {
        flightBytes -= bytes;
        callNext();
    }

    void onDelivered(long bytes) {
        if (controller.onDelivered(bytes, flightBytes, transport.nowNanos)) {
            followController();
        }
        onAbandoned(bytes);
    }

    void onRoundTrip(long sentNanos, boolean wasResent) {
        long nowNanos = transport.nowNanos;
        if (nowNanos - sentNanos < controller.baseNanos()) {
            // A turn reads the clock before the socket, and may be preempted between. One short time would spoil the
            // base.
            nowNanos = transport.link.nanoTime();
        }
        roundTrip.onMeasured(nowNanos - sentNanos, wasResent, nowNanos);
        controller.onRoundTrip(sentNanos, nowNanos, wasResent);
        followController();
    }

    /** Tells whether the window is still doubling though a queue has formed. */
    boolean hasOvershot() {
        return controller.mode() == YeahController.Mode.SLOW_START && controller.latestDelayNanos() > 0;
    }

    private boolean isMeasured() {
        return controller.standingNanos() > 0;
    }

    /** Hears of a timeout that was probably a loss. */
    void onLoss() {
        // The rest of the lost flight is still in the queue, and a new one that left at once would overflow it again.
        if (controller.latestDelayNanos() > 0) {
            pacer.pauseUntil(transport.nowNanos + controller.latestDelayNanos() / 2);
        }
        controller.onLoss(transport.nowNanos);
        followController();
    }

    /** Hears of a loss for which there is proof, unlike that of a timer. */
    void onGap() {
        roundTrip.onProvenLoss(transport.nowNanos);
        onLoss();
    }

    /** Hears of a congestion notification, or of a mark on a read response. */
    void onMark() {
        controller.onMark(transport.nowNanos);
        followController();
    }

    /** One that has waited goes on waiting for a whole burst, or the window would break up into ever smaller ones. */
    private boolean hasRoomForBurst() {
        return windowBytes - flightBytes >= Math.min(burstBytes, windowBytes / LEAST_ACKS_IN_A_WINDOW);
    }

    private void followController() {
        windowBytes = controller.windowBytes();
        nanosPerByte = controller.nanosPerByte();
        long partBytes = controller.mode() == YeahController.Mode.SLOW_START
                ? windowBytes
                : windowBytes / LEAST_BURSTS_IN_A_WINDOW;
        long pacedBytes = isMeasured() ? Pacer.burstBytes(nanosPerByte) : FIRST_BURST_BYTES;
        int mostBytes = roundTrip.isLossy(transport.nowNanos) ? MOST_LOSSY_BURST_BYTES : RoceQueuePair.BURST_BYTES;
        burstBytes = Math.clamp(Math.min(partBytes, pacedBytes), 1, mostBytes);
    }
}
