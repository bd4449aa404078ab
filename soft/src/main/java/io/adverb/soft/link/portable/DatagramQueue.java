package io.adverb.soft.link.portable;

import io.adverb.soft.link.Counter;
import io.adverb.soft.link.Counters;
import io.adverb.soft.link.Envelope;
import io.adverb.soft.link.Receiver;
import io.adverb.soft.link.Waiter;
import io.adverb.soft.wire.Gid;
import io.adverb.soft.wire.Icrc;
import io.adverb.soft.wire.IcrcCalculator;
import io.adverb.soft.wire.PacketBuffer;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A device's unchecked datagrams. The reading threads fill one buffer while the device empties the other. */
final class DatagramQueue {
    private static final int TRAY_BYTES = 1 << 20;

    /** Two addresses, the source port, the interface and the length. */
    private static final int LABEL_BYTES = 4 * Long.BYTES + 3 * Integer.BYTES;

    static final int SHORTEST_PACKET_BYTES = 12;

    private static final int PACKETS_PER_TURN = 64;

    /** What is shown in place of the hop limit, which the JDK does not report. */
    private static final int USUAL_HOP_LIMIT = 64;

    private static final class DatagramBuffer {
        final PacketBuffer packets = new PacketBuffer(Arena.ofAuto().allocate(TRAY_BYTES, Long.BYTES));
        final ByteBuffer cursor = packets.segment().asByteBuffer();
        final IcrcCalculator icrc = new IcrcCalculator(packets.segment());
    }

    int slot;

    private final Counters counters;
    private final Envelope envelope = new Envelope();
    private final List<Sleeper> sleepers = new CopyOnWriteArrayList<>();
    private DatagramBuffer emptying = new DatagramBuffer();

    // Guarded by this.
    private DatagramBuffer filling = new DatagramBuffer();
    private long overflows;

    private volatile boolean hasPackets;

    DatagramQueue(Counters counters) {
        this.counters = counters;
        emptying.cursor.limit(0);
        envelope.hopLimit = USUAL_HOP_LIMIT;
    }

    void add(ByteBuffer datagram, Gid source, int sourcePort, AddressSockets sockets) {
        synchronized (this) {
            ByteBuffer buffer = filling.cursor;
            int bytes = datagram.limit();
            if (buffer.remaining() < LABEL_BYTES + bytes) {
                overflows++;
                return;
            }
            buffer.putLong(source.high()).putLong(source.low());
            buffer.putLong(sockets.gid.high()).putLong(sockets.gid.low());
            buffer.putInt(sourcePort).putInt(sockets.local.interfaceIndex()).putInt(bytes);
            buffer.put(datagram.position(0));
            hasPackets = true;
        }
        for (int index = 0; index < sleepers.size(); index++) {
            LockSupport.unpark(sleepers.get(index).thread);
        }
    }

    int read(Receiver receiver) {
        int count = 0;
        for (; count < PACKETS_PER_TURN && hasPackets && (emptying.cursor.hasRemaining() || swap()); count++) {
            unpack(emptying, receiver);
        }
        return count;
    }

    Waiter newWaiter() {
        Sleeper sleeper = new Sleeper();
        sleepers.add(sleeper);
        return sleeper;
    }

    private synchronized boolean swap() {
        DatagramBuffer full = filling;
        filling = emptying;
        filling.cursor.clear();
        emptying = full;
        counters.add(Counter.DROPPED_QUEUE_FULL, overflows);
        overflows = 0;
        hasPackets = full.cursor.flip().hasRemaining();
        return hasPackets;
    }

    private void unpack(DatagramBuffer buffer, Receiver receiver) {
        ByteBuffer cursor = buffer.cursor;
        envelope.source.set(cursor.getLong(), cursor.getLong());
        envelope.destination.set(cursor.getLong(), cursor.getLong());
        buffer.icrc.address(envelope.source, cursor.getInt(), envelope.destination);
        envelope.interfaceIndex = cursor.getInt();
        int bytes = cursor.getInt() - Icrc.BYTES;
        int offset = cursor.position();
        cursor.position(offset + bytes + Icrc.BYTES);
        if (bytes < SHORTEST_PACKET_BYTES || bytes % 4 != 0) {
            counters.increment(Counter.DROPPED_BAD_LENGTH);
            return;
        }
        envelope.ipId = buffer.icrc.findId(offset, bytes, 0);
        if (envelope.ipId == IcrcCalculator.NO_ID) {
            counters.increment(Counter.DROPPED_BAD_ICRC);
        } else {
            counters.increment(Counter.PACKETS_RECEIVED);
            receiver.onPacket(buffer.packets, offset, bytes, envelope);
        }
    }

    private final class Sleeper implements Waiter {
        private final AtomicBoolean woken = new AtomicBoolean();
        volatile @Nullable Thread thread;

        @Override
        public void await(long deadlineNanos) {
            thread = Thread.currentThread();
            if (!woken.get() && !hasPackets) {
                LockSupport.parkNanos(this, Math.max(deadlineNanos, 0) - PortableLink.now());
            }
            thread = null;
            // An exchange, so that this thread sees all that a waker did before a wake-up that is consumed here.
            woken.getAndSet(false);
        }

        @Override
        public void wakeUp() {
            woken.set(true);
            LockSupport.unpark(thread);
        }
    }
}
