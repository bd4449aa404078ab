package io.adverb.run.preload;

import io.adverb.linux.Syscall;
import io.adverb.run.program.AddressSpan;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads {@code /proc/PID/maps}, whose lines are in the order of their addresses. */
final class ProcessMaps {
    /** The kernel's own addresses have 16 digits, and do not match. */
    private static final Pattern MAPPING = Pattern.compile("([0-9a-f]{1,15})-([0-9a-f]{1,15}) ...([ps])");

    private static final int LINE_HEAD_CHARS = 40;
    private static final int BUFFER_BYTES = 4096;

    private ProcessMaps() {}

    /** Returns the parts of a span that are mapped shared, or else private. If the file cannot be read, that is all of it. */
    static List<AddressSpan> partsOf(AddressSpan span, boolean shared, int file) {
        List<AddressSpan> parts = new ArrayList<>();
        StringBuilder head = new StringBuilder();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment buffer = arena.allocate(BUFFER_BYTES);
            long offset = 0;
            long bytes;
            while ((bytes = Syscall.PREAD64.call(file, buffer.address(), BUFFER_BYTES, offset)) > 0) {
                offset += bytes;
                for (long at = 0; at < bytes; at++) {
                    char next = (char) buffer.get(ValueLayout.JAVA_BYTE, at);
                    if (next == '\n') {
                        if (!addPart(head, span, shared, parts)) {
                            return parts;
                        }
                        head.setLength(0);
                    } else if (head.length() < LINE_HEAD_CHARS) {
                        head.append(next);
                    }
                }
            }
            return bytes < 0 ? List.of(span) : parts;
        }
    }

    /** Returns false if no later line can matter. */
    private static boolean addPart(CharSequence line, AddressSpan span, boolean shared, List<AddressSpan> parts) {
        Matcher mapping = MAPPING.matcher(line);
        if (!mapping.lookingAt()) {
            return false;
        }
        long start = Long.parseLong(mapping.group(1), 16);
        long end = Long.parseLong(mapping.group(2), 16);
        if (span.overlaps(start, end) && mapping.group(3).equals("s") == shared) {
            parts.add(new AddressSpan(Math.max(start, span.start()), Math.min(end, span.end())));
        }
        return end < span.end();
    }
}
