package io.adverb;

import io.adverb.spi.PortReading;
import java.net.InetAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One of a device's ports. Each method asks the device, so the answers are current. */
public final class Port {
    /** A port's logical state. Traffic flows only when it is active. */
    public enum State {
        /** There is no link. */
        DOWN,
        /** The link is up and waits for a subnet manager. */
        INITIALIZING,
        /** The port is configured but not yet active. */
        ARMED,
        /** The port carries traffic. */
        ACTIVE
    }

    /** The network under a port. */
    public enum LinkLayer {
        /** RoCE. */
        ETHERNET,
        /** Native InfiniBand. */
        INFINIBAND
    }

    private final Device device;
    private final int number;

    Port(Device device, int number) {
        this.device = device;
        this.number = number;
    }

    /** Returns the port's number, from 1. */
    public int number() {
        return number;
    }

    /** Returns the state. */
    public State state() {
        return read().state();
    }

    /** Returns the link layer. */
    public LinkLayer linkLayer() {
        return read().linkLayer();
    }

    /** Returns the active MTU. A route may allow less. */
    public int mtuBytes() {
        return read().mtuBytes();
    }

    /** Returns the largest MTU that the port supports. */
    public int maxMtuBytes() {
        return read().maxMtuBytes();
    }

    /** Returns the nominal speed of one lane. */
    public int laneMegabitsPerSecond() {
        return read().laneMegabitsPerSecond();
    }

    /** Returns the link's width. */
    public int lanes() {
        return read().lanes();
    }

    /** Returns the nominal bandwidth: the speed of a lane times the width. */
    public long megabitsPerSecond() {
        PortReading reading = read();
        return (long) reading.laneMegabitsPerSecond() * reading.lanes();
    }

    /** Returns the InfiniBand LID, which is 0 on RoCE. */
    public int lid() {
        return read().lid();
    }

    /** Returns the GID table. On RoCE these are the host's IP addresses, and the table follows them. */
    public List<InetAddress> gids() {
        return read().gids();
    }

    /** Returns the P_Key table, by index. */
    public List<Integer> partitionKeys() {
        return read().partitionKeys();
    }

    /** Returns how many packets were dropped for a wrong P_Key. */
    public long partitionKeyViolations() {
        return read().partitionKeyViolations();
    }

    /** Returns how many datagrams were dropped for a wrong Q_Key. */
    public long queueKeyViolations() {
        return read().queueKeyViolations();
    }

    /** Returns the capability bits, as in {@code enum ibv_port_cap_flags}. */
    public int capabilityFlags() {
        return read().capabilityFlags();
    }

    /** Sets some capability bits and then clears others. Needs {@link Capability#PORT_CONTROL}. */
    public void changeCapabilityFlags(int set, int clear) {
        checkControl();
        device.driver.modifyPort(number, set, clear, false);
    }

    /** Sets {@link #queueKeyViolations} to 0. Needs {@link Capability#PORT_CONTROL}. */
    public void resetQueueKeyViolations() {
        checkControl();
        device.driver.modifyPort(number, 0, 0, true);
    }

    /**
     * Takes the port down, or brings it up again, and reports that as an event. While it is down no packet passes, as if
     * its cable were out. Needs {@link Capability#PORT_CONTROL}.
     */
    public void setEnabled(boolean enabled) {
        checkControl();
        device.driver.setPortUp(number, enabled);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Port that && device == that.device && number == that.number;
    }

    @Override
    public int hashCode() {
        return device.hashCode() * 31 + number;
    }

    @Override
    public String toString() {
        return "Port[" + device.name() + " " + number + "]";
    }

    private PortReading read() {
        device.checkOpen();
        return device.driver.queryPort(number);
    }

    private void checkControl() {
        device.checkOpen();
        device.require(Capability.PORT_CONTROL);
    }
}
