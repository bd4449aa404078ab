package io.adverb.examples;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.adverb.AddressHandle;
import io.adverb.Completion;
import io.adverb.ConnectionEvent;
import io.adverb.ConnectionId;
import io.adverb.Device;
import io.adverb.PortSpace;
import io.adverb.QueuePair;
import io.adverb.QueuePairOptions;
import io.adverb.Region;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Objects;

/** Sends a datagram to every member of a group. Like any datagram, it may be lost, and must fit one packet. */
final class Multicast {
    private static final String USAGE = "multicast listen LOCAL 0 GROUP | multicast send LOCAL 0 GROUP TEXT";
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    /** The largest MTU, behind the header that the device puts in front of each datagram. */
    private static final int SLOT_BYTES = QueuePair.DATAGRAM_HEADER_BYTES + 4096;

    private Multicast() {}

    static void main(String[] args) {
        Launch.run(USAGE, args, (verb, device, local, rest) -> {
            switch (verb + "/" + rest.size()) {
                case "listen/1" -> listen(device, local, InetAddress.getByName(rest.getFirst()));
                case "send/2" -> send(device, local, InetAddress.getByName(rest.getFirst()), rest.getLast());
                default -> throw Launch.misuse();
            }
        });
    }

    private static void listen(Device device, InetSocketAddress local, InetAddress group)
            throws IOException, InterruptedException {
        QueuePair queuePair = datagramQueuePair(device);
        ConnectionId id = bind(queuePair, local);

        // A datagram that finds no receive is dropped, so post them all before joining.
        Region slots = queuePair.domain().allocate((long) queuePair.receiveDepth() * SLOT_BYTES);
        for (long offset = 0; offset < slots.length(); offset += SLOT_BYTES) {
            queuePair.receive(offset, slots, offset, SLOT_BYTES);
        }
        id.joinGroup(group);
        awaitJoin(id);
        IO.println("joined " + group.getHostAddress());

        while (true) {
            Completion datagram = queuePair
                    .receiveCompletions()
                    .take(ChronoUnit.FOREVER.getDuration())
                    .orThrow();
            long offset = datagram.id();
            InetAddress sender = datagram.replyVector(slots, offset).destination();
            MemorySegment text =
                    slots.segment().asSlice(offset, datagram.length()).asSlice(QueuePair.DATAGRAM_HEADER_BYTES);
            IO.println(sender.getHostAddress() + ": " + Launch.printable(new String(text.toArray(JAVA_BYTE), UTF_8)));
            queuePair.receive(offset, slots, offset, SLOT_BYTES);
        }
    }

    private static void send(Device device, InetSocketAddress local, InetAddress group, String text)
            throws IOException, InterruptedException {
        QueuePair queuePair = datagramQueuePair(device);
        ConnectionId id = bind(queuePair, local);
        id.joinGroupToSend(group);
        ConnectionEvent joined = awaitJoin(id);
        AddressHandle members = queuePair.domain().createAddressHandle(Objects.requireNonNull(joined.addressVector()));

        byte[] bytes = text.getBytes(UTF_8);
        Region message = queuePair.domain().allocate(bytes.length);
        message.segment().copyFrom(MemorySegment.ofArray(bytes));
        queuePair.sendTo(
                1,
                message,
                0,
                bytes.length,
                members,
                QueuePair.MULTICAST_NUMBER,
                joined.parameters().queueKey());
        queuePair.sendCompletions().take(TIMEOUT).orThrow();
    }

    private static QueuePair datagramQueuePair(Device device) {
        return device.defaultDomain()
                .createQueuePair(QueuePairOptions.defaults().type(QueuePair.Type.DATAGRAM));
    }

    /** The local address chooses the network interface on which the group is joined. */
    private static ConnectionId bind(QueuePair queuePair, InetSocketAddress local) {
        ConnectionId id =
                queuePair.domain().device().createConnectionEventChannel().createId(PortSpace.DATAGRAM);
        id.bind(local);
        id.attachQueuePair(queuePair);
        return id;
    }

    private static ConnectionEvent awaitJoin(ConnectionId id) throws IOException, InterruptedException {
        ConnectionEvent event = id.channel().poll(TIMEOUT);
        if (event == null || event.type() != ConnectionEvent.Type.MULTICAST_JOINED) {
            throw new IOException("the group was not joined: " + (event == null ? "there was no answer" : event));
        }
        return event;
    }
}
