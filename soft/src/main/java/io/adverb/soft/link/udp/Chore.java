package io.adverb.soft.link.udp;

import io.adverb.soft.link.Receiver;

/** Housekeeping that the {@link Reactor} runs at a set time. */
interface Chore {
    void run(Receiver receiver);
}
