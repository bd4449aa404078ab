package io.adverb.interop.lab;

/** The lab's addresses in each version of IP. */
public enum Family {
    IPV4("10.77.0.1", "10.77.0.2"),
    IPV6("fd77::1", "fd77::2");

    private final String host;
    private final String guest;

    Family(String host, String guest) {
        this.host = host;
        this.guest = guest;
    }

    /** Returns the address of this machine inside the lab, where the software adapter runs. */
    public String host() {
        return host;
    }

    /** Returns the address of Linux's Soft-RoCE device. */
    public String guest() {
        return guest;
    }
}
