package io.adverb.interop;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.Access;
import io.adverb.AddressVector;
import io.adverb.Batch;
import io.adverb.Completion;
import io.adverb.Device;
import io.adverb.QueuePair;
import io.adverb.QueuePair.State;
import io.adverb.QueuePairAttributes;
import io.adverb.QueuePairOptions;
import io.adverb.Region;
import io.adverb.RemoteRegion;
import io.adverb.Window;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Scanner;
import java.util.Set;

/** One queue pair on the software adapter, driven line by line from standard input. {@link Scripted} has the commands. */
final class ScriptedPeer {
    private static final int MEMORY_BYTES = 65_536;
    private static final int FIRST_PSN = 0xfffffe;

    private final Device device;
    private final Region region;
    private QueuePair queuePair;
    private Scanner words;

    private ScriptedPeer(Device device) {
        this.device = device;
        region = device.defaultDomain().allocate(MEMORY_BYTES, Access.values());
    }

    public static void main(String[] args) throws InterruptedException {
        try (Device device = Device.open("soft")) {
            ScriptedPeer peer = new ScriptedPeer(device);
            for (String line = IO.readln(); line != null; line = IO.readln()) {
                peer.words = new Scanner(line);
                System.out.println(peer.words.next() + " " + peer.obey(peer.words.next()) + ".");
            }
        }
    }

    private Object obey(String command) throws InterruptedException {
        Batch batch = new Batch();
        return switch (command) {
            case "open" -> open(QueuePair.Type.valueOf(words.next()));
            case "connect" -> connect();
            case "put" -> put(number(), HexFormat.of().parseHex(words.next().substring(1)));
            case "get" ->
                HexFormat.of()
                        .formatHex(region.segment().asSlice(number(), number()).toArray(JAVA_BYTE));
            case "receive" -> queuePair.receive(0, region, number(), number()) ? "" : "full";
            case "received" -> describe(queuePair.receiveCompletions().take(ExampleMessages.PATIENCE));
            case "send" -> post(withAnyImmediate(batch.send(0, region, 0, number())));
            case "send_with_invalidate" ->
                post(batch.send(0, region, 0, number()).withInvalidate((int) number()));
            case "write" -> post(withAnyImmediate(batch.write(0, region, 0, number(), remote(), 0)));
            case "fetch_and_add" -> post(batch.fetchAndAdd(0, region, 0, remote(), 0, number()));
            case "compare_and_swap" -> post(batch.compareAndSwap(0, region, 0, remote(), 0, number(), number()));
            case "bind" -> bind(number(), number());
            default -> throw new IllegalArgumentException(command);
        };
    }

    private String open(QueuePair.Type type) {
        queuePair = device.defaultDomain()
                .createQueuePair(QueuePairOptions.defaults().type(type));
        return queuePair.number() + " " + Long.toUnsignedString(region.remote().address()) + " "
                + Integer.toUnsignedString(region.remote().key());
    }

    private String connect() {
        InetAddress peer = InetAddress.ofLiteral(words.next());
        QueuePairAttributes receiving = QueuePairAttributes.to(State.READY_TO_RECEIVE)
                .remoteQueuePairNumber(words.nextInt())
                .addressVector(AddressVector.to(peer)
                        .hopLimit(words.nextInt())
                        .trafficClass(words.nextInt())
                        .flowLabel(words.nextInt()))
                .pathMtuBytes(1024)
                .receivePsn(FIRST_PSN);
        QueuePairAttributes sending =
                QueuePairAttributes.to(State.READY_TO_SEND).sendPsn(FIRST_PSN);
        if (queuePair.type() == QueuePair.Type.RELIABLE) {
            receiving = receiving.incomingReadDepth(1).rnrDelay(Duration.ofMillis(10));
            sending = sending.ackTimeout(Duration.ofMillis(500))
                    .retries(7)
                    .rnrRetries(7)
                    .outgoingReadDepth(1);
        }
        queuePair.modify(QueuePairAttributes.to(State.INIT)
                .port(1)
                .partitionKeyIndex(0)
                .access(Set.of(Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC)));
        queuePair.modify(receiving);
        queuePair.modify(sending);
        return "";
    }

    private String put(long offset, byte[] bytes) {
        region.segment().asSlice(offset).copyFrom(MemorySegment.ofArray(bytes));
        return "";
    }

    private String bind(long offset, long length) throws InterruptedException {
        Window window = device.defaultDomain().createWindow(Window.Type.TYPE_2);
        assertThat(queuePair.bind(0, window, region, offset, length, Access.REMOTE_WRITE))
                .isTrue();
        return queuePair.sendCompletions().take(ExampleMessages.PATIENCE).status() + " "
                + Integer.toUnsignedString(window.remote().key());
    }

    private Object post(Batch batch) throws InterruptedException {
        assertThat(queuePair.post(batch)).isOne();
        return queuePair.sendCompletions().take(ExampleMessages.PATIENCE).status();
    }

    private Batch withAnyImmediate(Batch batch) {
        return words.hasNext() ? batch.withImmediate((int) number()) : batch;
    }

    private RemoteRegion remote() {
        return new RemoteRegion(number(), (int) number(), MEMORY_BYTES);
    }

    private long number() {
        return Long.parseUnsignedLong(words.next());
    }

    private static String describe(Completion received) {
        if (!received.isSuccess()) {
            return received.status().name();
        }
        return received.operation() + " " + received.length()
                + (received.hasImmediate() ? " immediate " + Integer.toUnsignedString(received.immediate()) : "")
                + (received.hasInvalidatedKey()
                        ? " invalidated " + Integer.toUnsignedString(received.invalidatedKey())
                        : "");
    }
}
