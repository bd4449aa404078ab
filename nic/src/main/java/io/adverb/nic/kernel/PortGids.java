package io.adverb.nic.kernel;

import io.adverb.abi.GidCodec;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The entries of a port's GID table that are in use. Of RoCE's two versions it holds only the second. */
record PortGids(List<Entry> entries) {
    /** A work request's index has eight bits. */
    private static final int MOST_ENTRIES = 256;

    private static final int GID_BYTES = 16;

    record Entry(int index, InetAddress gid) {}

    /** Reads a file for each entry. Those of other network namespaces read as unused, so gaps can have any length. */
    static PortGids read(SysfsDevice device, int port) {
        String folder = "ports/" + port;
        boolean roce = device.isRoce(port);
        List<Entry> entries = new ArrayList<>();
        for (int index = 0; index < MOST_ENTRIES; index++) {
            byte[] gid = GidCodec.parseGid(device.read(folder + "/gids/" + index));
            if (gid.length != GID_BYTES) {
                break;
            }
            // An unused entry is all zeros, or on InfiniBand has only the subnet's prefix.
            int from = index > 0 && !roce ? GID_BYTES / 2 : 0;
            boolean used = !Arrays.equals(gid, from, GID_BYTES, new byte[GID_BYTES], from, GID_BYTES);
            if (used
                    && (!roce
                            || device.read(folder + "/gid_attrs/types/" + index).equals("RoCE v2"))) {
                entries.add(new Entry(index, GidCodec.fromGid(gid)));
            }
        }
        return new PortGids(entries);
    }

    List<InetAddress> gids() {
        return entries.stream().map(Entry::gid).distinct().toList();
    }

    @Nullable
    Entry find(@Nullable InetAddress gid) {
        return entries.stream()
                .filter(entry -> entry.gid.equals(gid))
                .findFirst()
                .orElse(null);
    }

    @Nullable
    InetAddress gidAt(int index) {
        return entries.stream()
                .filter(entry -> entry.index == index)
                .map(Entry::gid)
                .findFirst()
                .orElse(null);
    }

    /** Returns an entry of the destination's IP version, and if there is a choice, of its scope. */
    @Nullable
    Entry suiting(InetAddress destination) {
        return entries.stream()
                .filter(entry -> entry.gid.getClass() == destination.getClass())
                .min(Comparator.comparing(entry -> entry.gid.isLinkLocalAddress() != destination.isLinkLocalAddress()))
                .orElse(null);
    }
}
