package io.adverb.soft.cm;

/** The negative errno values that Linux puts in its events. */
final class Statuses {
    static final int NO_SUCH_ADDRESS = -99;
    static final int NETWORK_UNREACHABLE = -101;
    static final int TIMED_OUT = -110;
    static final int HOST_UNREACHABLE = -113;

    private Statuses() {}
}
