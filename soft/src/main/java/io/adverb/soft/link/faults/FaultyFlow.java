package io.adverb.soft.link.faults;

import io.adverb.soft.link.Flow;
import io.adverb.soft.link.WrappingFlow;
import java.lang.foreign.MemorySegment;

/** A flow whose inner flow stays open until the last of its packets that were held back has left. */
final class FaultyFlow extends WrappingFlow {
    private final FaultyLink link;
    private int heldPackets;
    private boolean closed;

    FaultyFlow(FaultyLink link, Flow inner) {
        super(inner);
        this.link = link;
    }

    @Override
    public void commit() {
        link.send(this, offset, packetBytes);
    }

    @Override
    public void close() {
        closed = true;
        if (heldPackets == 0) {
            inner.close();
        }
    }

    /** Lets the reserved packet go. */
    void pass(boolean damaged) {
        if (damaged) {
            inner.commitDamaged();
        } else {
            inner.commit();
        }
    }

    void onHeld() {
        heldPackets++;
    }

    void sendHeld(MemorySegment packet, int bytes, boolean damaged) {
        long to = inner.reserve(bytes);
        MemorySegment.copy(packet, 0, inner.buffer().segment(), to, bytes);
        pass(damaged);
        if (--heldPackets == 0 && closed) {
            inner.close();
        }
    }
}
