package io.adverb.cli.stat;

import io.adverb.soft.link.udp.Inquiry;
import io.adverb.soft.stat.Entry;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a device said of itself. */
final class LiveDevice {
    final long process;
    final int slot;

    /** Null if it did not answer. */
    final @Nullable Entry self;

    final List<Entry> listeners;
    final List<Entry> queuePairs;

    LiveDevice(Inquiry.Reply reply) {
        process = reply.process();
        slot = reply.slot();
        String description = reply.description();
        List<Entry> entries = description == null
                ? List.of()
                : description.lines().map(Entry::parse).toList();
        self = ofKind(entries, Entry.DEVICE).stream().findFirst().orElse(null);
        listeners = ofKind(entries, Entry.LISTENER);
        queuePairs = ofKind(entries, Entry.QUEUE_PAIR).stream()
                .sorted(Comparator.comparingLong(entry -> number(entry, "number")))
                .toList();
    }

    static long number(Entry entry, String field) {
        return entry.fields().get(field) instanceof Long number ? number : 0;
    }

    Map<String, @Nullable Object> toJson() {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        fields.put("pid", process == 0 ? null : process);
        fields.put("slot", slot);
        fields.put("answering", self != null);
        if (self != null) {
            fields.putAll(withCounters(self));
            fields.put("listeners", listeners.stream().map(Entry::fields).toList());
            fields.put(
                    "queue_pairs",
                    queuePairs.stream().map(LiveDevice::withCounters).toList());
        }
        return fields;
    }

    private static Map<String, Object> withCounters(Entry entry) {
        Map<String, Object> fields = new LinkedHashMap<>(entry.fields());
        fields.put("counters", entry.counters());
        return fields;
    }

    private static List<Entry> ofKind(List<Entry> entries, String kind) {
        return entries.stream().filter(entry -> entry.kind().equals(kind)).toList();
    }
}
