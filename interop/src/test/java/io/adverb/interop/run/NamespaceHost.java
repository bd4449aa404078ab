package io.adverb.interop.run;

import io.adverb.cli.Child;
import java.util.ArrayList;
import java.util.List;

/** A network namespace with a name of its own and loopback, standing for a machine. */
public final class NamespaceHost implements AutoCloseable {
    private final Child holder;

    public NamespaceHost(String name) {
        String setUp = "echo $0 >/proc/sys/kernel/hostname && ip link set lo up && echo ready && exec cat";
        holder = Child.start(new ProcessBuilder("unshare", "--net", "--uts", "sh", "-c", setUp, name));
        holder.awaitOutput("ready");
    }

    /** Starts a command here, as root. */
    public Child start(String... command) {
        List<String> line = new ArrayList<>(List.of("nsenter", "--net", "--uts", "--target", "" + holder.pid()));
        line.addAll(List.of(command));
        return Child.start(new ProcessBuilder(line));
    }

    /** Joins two hosts by a cable whose ends are both called eth0. */
    void connect(String address, NamespaceHost other, String otherAddress) {
        String configure = "ip address add $0/24 dev eth0 && ip link set eth0 up";
        start("ip", "link", "add", "eth0", "type", "veth", "peer", "eth0", "netns", "" + other.holder.pid())
                .finish()
                .assertSuccess();
        start("sh", "-c", configure, address).finish().assertSuccess();
        other.start("sh", "-c", configure, otherAddress).finish().assertSuccess();
    }

    @Override
    public void close() {
        holder.close();
    }
}
