package io.adverb.interop;

import io.adverb.QueuePair;
import io.adverb.cli.Child;
import io.adverb.interop.lab.Lab;
import java.util.HexFormat;
import java.util.StringJoiner;

/**
 * A process with one queue pair and 64 KiB of registered memory, on either stack. Both kinds take the same commands, so a
 * test is written once and run in each direction. Numbers are decimal and unsigned. Requests use the memory from offset 0,
 * wait for their completion and answer with its status.
 *
 * <pre>
 * receive OFFSET LENGTH                 send LENGTH [IMMEDIATE]
 * received                              send_with_invalidate LENGTH KEY
 * bind OFFSET LENGTH                    write LENGTH ADDRESS KEY [IMMEDIATE]
 * fetch_and_add ADDRESS KEY ADDEND      compare_and_swap ADDRESS KEY EXPECTED REPLACEMENT
 * </pre>
 */
final class Scripted {
    static final int HOP_LIMIT = 9;
    static final int TRAFFIC_CLASS = 0x68;
    static final int FLOW_LABEL = 0x12345;

    private final Child process;
    private final String host;
    private int asked;
    private String number;
    private long address;
    private String key;

    private Scripted(Child process, String host) {
        this.process = process;
        this.host = host;
    }

    static Scripted onAdverb(Lab lab, String host) {
        return new Scripted(lab.java(ScriptedPeer.class), host);
    }

    static Scripted onRxe(Lab lab, String host) {
        return new Scripted(lab.guest("/usr/bin/python3", "src/test/python/scripted_peer.py"), host);
    }

    /** Gives each peer a new queue pair, and connects the two. */
    static void connect(Scripted one, Scripted other, QueuePair.Type type) {
        one.open(type);
        other.open(type);
        one.ask("connect", other.host, other.number, HOP_LIMIT, TRAFFIC_CLASS, FLOW_LABEL);
        other.ask("connect", one.host, one.number, HOP_LIMIT, TRAFFIC_CLASS, FLOW_LABEL);
    }

    String ask(Object... words) {
        StringJoiner line = new StringJoiner(" ", "#" + ++asked + " ", "\n");
        for (Object word : words) {
            line.add(word.toString());
        }
        process.type(line.toString());
        return process.awaitOutput("^#" + asked + " (.*)\\.$").group(1);
    }

    /** Returns the remote address of an offset in this peer's memory. */
    long at(long offset) {
        return address + offset;
    }

    String key() {
        return key;
    }

    void put(long offset, byte[] bytes) {
        ask("put", offset, "x" + HexFormat.of().formatHex(bytes));
    }

    byte[] get(long offset, long length) {
        return HexFormat.of().parseHex(ask("get", offset, length));
    }

    private void open(QueuePair.Type type) {
        String[] answer = ask("open", type).split(" ", -1);
        number = answer[0];
        address = Long.parseUnsignedLong(answer[1]);
        key = answer[2];
    }
}
