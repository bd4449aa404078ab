package io.adverb.run;

import io.adverb.LinkType;
import io.adverb.linux.Poll;
import io.adverb.linux.Syscall;
import io.adverb.run.cm.CmAgent;
import io.adverb.run.device.GroupSources;
import io.adverb.run.device.NativeDevices;
import io.adverb.run.netlink.NetlinkAgent;
import io.adverb.run.program.EventLoop;
import io.adverb.run.program.Log;
import io.adverb.run.program.SharedPage;
import io.adverb.run.verbs.VerbsAgent;
import io.adverb.soft.SoftDevice;
import io.adverb.soft.engine.EngineConfiguration;
import io.adverb.soft.link.Link;
import io.adverb.soft.link.Waiter;
import java.net.InetAddress;
import java.util.List;

/**
 * The agents on one software adapter. The loop's thread runs the adapter too, so a request goes from a program's ring
 * to the wire with no hand-off and no contended lock.
 */
final class Agents implements EventLoop.Background, AutoCloseable {
    /** How long a command may wait for an agent that is busy or polling. A look costs about as much as a message. */
    private static final long LOOK_INTERVAL_NANOS = 30_000;

    final NativeDevices devices;
    final SharedPage page = new SharedPage();
    final VerbsAgent verbs;
    final CmAgent connections;
    final NetlinkAgent netlink;
    final SoftDevice device;
    private final Waiter waiter;
    private final SleepPolicy sleepPolicy = new SleepPolicy();
    private long nextLookNanos = Long.MIN_VALUE;

    /** Takes over the adapter's link. */
    Agents(EngineConfiguration adapter, List<String> names, List<InetAddress> addresses, EventLoop loop, Log log) {
        Link link = adapter.link();
        device = SoftDevice.open(adapter.forNativePrograms());
        try {
            if (link.type() == LinkType.PORTABLE) {
                throw new IllegalArgumentException(
                        "native programs cannot use the portable link: choose auto, udp or shm");
            }
            devices = new NativeDevices(link::addresses, device.guid(), names, addresses);
            // A listener on a wildcard hears only addresses that are listed or held. These are held until the link
            // closes.
            addresses.stream()
                    .filter(devices::isUnlisted)
                    .forEach(address -> device.engine().run(() -> link.bind(address)));
            GroupSources groupSources = new GroupSources();
            waiter = link.newWaiter();
            verbs = new VerbsAgent(device, loop, devices, groupSources, page, log);
            connections = new CmAgent(device, loop, devices, groupSources, log);
            netlink = new NetlinkAgent(devices, verbs, connections, loop, log);
        } catch (RuntimeException e) {
            device.close();
            page.close();
            throw e;
        }
        loop.setBackground(this);
    }

    @Override
    public boolean work() {
        boolean busy = verbs.turn();
        if (busy) {
            sleepPolicy.onWork(device.nanoTime());
        }
        return busy;
    }

    @Override
    public boolean await(Poll poll, long timeoutNanos) {
        long nowNanos = device.nanoTime();
        boolean polls = timeoutNanos > 0 && sleepPolicy.shouldPoll(nowNanos);
        if (polls) {
            long startNanos = nowNanos;
            Syscall.SCHED_YIELD.call();
            nowNanos = device.nanoTime();
            sleepPolicy.onYield(startNanos, nowNanos);
        }
        boolean waits = timeoutNanos > 0 && !polls;
        if (!waits && nowNanos < nextLookNanos) {
            return false;
        }
        long untilNanos = timeoutNanos == Poll.FOREVER ? Long.MAX_VALUE : nowNanos + timeoutNanos;
        waiter.await(waits && page.prepareToSleep() ? Math.min(untilNanos, device.prepareToSleep()) : 0, poll);
        page.markAwake();
        nextLookNanos = device.nanoTime() + LOOK_INTERVAL_NANOS;
        return true;
    }

    @Override
    public void close() {
        netlink.close();
        connections.close();
        verbs.close();
        device.close();
        page.close();
    }
}
