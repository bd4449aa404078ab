package io.adverb.soft.link;

/** Where one thread sleeps until a time that other threads keep putting off. It allocates nothing. */
public interface Countdown {
    /** Makes the current or next wait end this long from now, whatever was set before. Any thread may call this. */
    void restart(long nanos);

    /** Blocks until the time has run out. It may return early. */
    void await();
}
