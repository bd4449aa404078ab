package io.adverb.testkit.network;

import io.adverb.Device;
import io.adverb.soft.link.Counter;
import io.adverb.spi.DeviceFactory;
import java.util.List;

/** A software adapter on a host, with what can befall its process. */
public final class Node {
    final SimulatedLink link;
    private final Device device;

    Node(SimulatedLink link, Device device) {
        this.link = link;
        this.device = device;
    }

    public Device device() {
        return device;
    }

    public Host host() {
        return link.host;
    }

    public long count(Counter counter) {
        return link.counters().get(counter);
    }

    /** Returns the addresses, groups, ports and timers that the adapter holds. A killed one has none. */
    public List<String> holdings() {
        return link.holdings();
    }

    /** Stops it as SIGSTOP would: packets queue up, nothing leaves, and its threads' waits do not end. */
    public void pause() {
        link.setPaused(true);
    }

    public void resume() {
        link.setPaused(false);
    }

    /** Ends it as SIGKILL would: it sends nothing more, and its slot, addresses and ports are free at once. */
    public void kill() {
        link.close();
    }

    void close() {
        resume();
        DeviceFactory.abort(device);
    }
}
