package io.adverb.cli.doctor;

import io.adverb.linux.Procfs;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds the processes that have a UDP port in this network namespace. Without privilege it sees one user's only. */
final class PortHolders {
    // The columns of /proc/net/udp.
    private static final int LOCAL_ADDRESS = 1;
    private static final int INODE = 9;

    private PortHolders() {}

    /** Returns words such as "java (pid 41)". */
    static List<String> of(int port) {
        String ending = ":%04X".formatted(port);
        Set<String> sockets = (Procfs.read("net/udp") + Procfs.read("net/udp6"))
                .lines()
                .map(line -> line.strip().split(" +", -1))
                .filter(columns -> columns.length > INODE && columns[LOCAL_ADDRESS].endsWith(ending))
                .map(columns -> "socket:[" + columns[INODE] + "]")
                .collect(Collectors.toSet());
        if (sockets.isEmpty()) {
            return List.of();
        }
        return ProcessHandle.allProcesses()
                .map(ProcessHandle::pid)
                .filter(pid -> descriptorsOf(pid).anyMatch(descriptor -> sockets.contains(target(descriptor))))
                .map(pid -> Procfs.read(pid + "/comm").strip() + " (pid " + pid + ")")
                .toList();
    }

    private static Stream<File> descriptorsOf(long pid) {
        File[] descriptors = new File("/proc/" + pid + "/fd").listFiles();
        return descriptors == null ? Stream.empty() : Stream.of(descriptors);
    }

    private static String target(File descriptor) {
        try {
            return Files.readSymbolicLink(descriptor.toPath()).toString();
        } catch (IOException closedSince) {
            return "";
        }
    }
}
