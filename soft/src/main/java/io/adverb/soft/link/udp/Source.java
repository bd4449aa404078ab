package io.adverb.soft.link.udp;

import io.adverb.soft.link.Receiver;

/** A descriptor that the {@link Reactor} watches and owns. */
abstract class Source {
    private int descriptor;

    Source(int descriptor) {
        this.descriptor = descriptor;
    }

    /** Returns the descriptor, or -1 once closed, so that a late call cannot reach the number's next owner. */
    final int descriptor() {
        return descriptor;
    }

    final boolean isOpen() {
        return descriptor >= 0;
    }

    final void markClosed() {
        descriptor = -1;
    }

    /** Returns whether this carries the traffic, and so is worth reading without asking first. */
    boolean carriesPackets() {
        return false;
    }

    /** Deals with a bounded amount of what has arrived, and returns how many things that was. */
    abstract int read(Receiver receiver);
}
