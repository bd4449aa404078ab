package io.adverb.testkit.soak;

import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** What this process holds. */
record Levels(long heapKib, long residentKib, long mappings, long descriptors, long threads) {
    static final String HEADINGS = "  heap KiB  resident KiB  mappings  descriptors  threads";

    /** For compiled code, cached thread stacks, and the JDK's pooled threads. */
    private static final Levels SLACK = new Levels(1024, 32 << 10, 100, 2, 4);

    static Levels now() throws IOException {
        System.gc();
        String resident = Files.readString(Path.of("/proc/self/status")).replaceFirst("(?s).*VmRSS:\\s*(\\d+).*", "$1");
        return new Levels(
                ManagementFactory.getMemoryPoolMXBeans().stream()
                                .filter(pool -> pool.getCollectionUsage() != null)
                                .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                                .sum()
                        >> 10,
                Long.parseLong(resident),
                Files.readAllLines(Path.of("/proc/self/maps")).size(),
                new File("/proc/self/fd").list().length,
                new File("/proc/self/task").list().length);
    }

    /** Names what has grown by more than the JVM explains. */
    List<String> risenSince(Levels before) {
        List<String> risen = new ArrayList<>();
        note(risen, "heap KiB", heapKib - before.heapKib, SLACK.heapKib);
        note(risen, "resident KiB", residentKib - before.residentKib, SLACK.residentKib);
        note(risen, "mappings", mappings - before.mappings, SLACK.mappings);
        note(risen, "descriptors", descriptors - before.descriptors, SLACK.descriptors);
        note(risen, "threads", threads - before.threads, SLACK.threads);
        return risen;
    }

    @Override
    public String toString() {
        return String.format(
                Locale.ROOT, "%,10d %,13d %9d %12d %8d", heapKib, residentKib, mappings, descriptors, threads);
    }

    private static void note(List<String> risen, String name, long rise, long slack) {
        if (rise > slack) {
            risen.add(name + " rose by " + rise);
        }
    }
}
