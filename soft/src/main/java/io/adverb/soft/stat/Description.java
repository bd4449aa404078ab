package io.adverb.soft.stat;

import io.adverb.QueuePairAttributes;
import io.adverb.QueuePairAttributes.Name;
import io.adverb.soft.cm.Summary;
import io.adverb.soft.engine.Engine;
import io.adverb.soft.journal.Journal;
import io.adverb.soft.link.faults.FaultyLink;
import io.adverb.soft.transport.Endpoint;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A device at one instant, for {@code adverb stat}. The names of the fields are those of its JSON, and never change. */
public final class Description {
    private static final int MOST_PROGRAM_CHARS = 200;

    private Description() {}

    /** Returns the lines of {@link Entry}s. The engine's lock is held. */
    public static String of(Engine engine) {
        StringBuilder text = new StringBuilder();
        device(engine).appendTo(text);
        Map<Integer, Summary> connections = new HashMap<>();
        for (Summary id : engine.connectionManager().summaries()) {
            if (id.remote() == null) {
                new Entry(Entry.LISTENER)
                        .with("address", Journal.print(id.local()))
                        .with("type", word(id.space()))
                        .appendTo(text);
            } else {
                connections.put(id.queuePair(), id);
            }
        }
        for (Endpoint endpoint : engine.transport().endpoints()) {
            queuePair(endpoint, connections.get(endpoint.number())).appendTo(text);
        }
        return text.toString();
    }

    private static Entry device(Engine engine) {
        String program = System.getProperty("sun.java.command", "");
        Entry entry = new Entry(Entry.DEVICE)
                .with("program", program.substring(0, Math.min(program.length(), MOST_PROGRAM_CHARS)))
                .with("guid", HexFormat.of().toHexDigits(engine.guid()))
                .with("port_state", engine.transport().port.up ? "active" : "down");
        if (engine.link() instanceof FaultyLink faulty) {
            entry.with("faults", faulty.faults().toString());
        }
        entry.counters().putAll(engine.link().counters().snapshot());
        return entry;
    }

    private static Entry queuePair(Endpoint endpoint, @Nullable Summary connection) {
        QueuePairAttributes attributes = endpoint.query();
        Entry entry = new Entry(Entry.QUEUE_PAIR)
                .with("number", endpoint.number())
                .with("type", word(endpoint.type()))
                .with("state", word(attributes.state()))
                .with("link", endpoint.link().shortName())
                .with("receives_posted", endpoint.receives().posted());
        if (connection != null && connection.remote() != null) {
            entry.with("local", Journal.print(connection.local())).with("remote", Journal.print(connection.remote()));
        } else if (attributes.has(Name.ADDRESS_VECTOR)) {
            InetAddress source = attributes.addressVector().source();
            entry.with("local", source == null ? "" : source.getHostAddress());
            entry.with("remote", attributes.addressVector().destination().getHostAddress());
        }
        if (attributes.has(Name.REMOTE_QUEUE_PAIR_NUMBER)) {
            entry.with("remote_number", attributes.remoteQueuePairNumber())
                    .with("path_mtu_bytes", attributes.pathMtuBytes());
        }
        String failure = endpoint.diagnosis().failure();
        if (failure != null) {
            entry.with("failure", failure);
        }
        endpoint.counters().forEach((name, count) -> {
            if (count != 0) {
                entry.counters().put(name, count);
            }
        });
        return entry;
    }

    private static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}
