package io.adverb.interop;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.AddressHandle;
import io.adverb.AddressVector;
import io.adverb.Batch;
import io.adverb.Completion;
import io.adverb.ConnectionEvent;
import io.adverb.ConnectionEventChannel;
import io.adverb.ConnectionId;
import io.adverb.ConnectionParameters;
import io.adverb.Device;
import io.adverb.PortSpace;
import io.adverb.QueuePair;
import io.adverb.QueuePairOptions;
import io.adverb.Region;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/**
 * The other end of udaddy, as {@code client|server ADDRESS}, and of mckey, as {@code sender|receiver ADDRESS GROUP}. Each
 * datagram carries its sender's queue pair number as its immediate value.
 */
final class DatagramPeer {
    private static final int PORT = 7174;
    private static final int RECEIVE_BYTES = QueuePair.DATAGRAM_HEADER_BYTES + ExampleMessages.BYTES;

    private final ConnectionEventChannel events;
    private final ConnectionId id;
    private final QueuePair queuePair;
    private final Region buffer;

    private DatagramPeer(Device device) {
        events = device.createConnectionEventChannel();
        id = events.createId(PortSpace.DATAGRAM);
        queuePair = device.defaultDomain()
                .createQueuePair(QueuePairOptions.defaults().type(QueuePair.Type.DATAGRAM));
        buffer = device.defaultDomain().allocate(RECEIVE_BYTES + ExampleMessages.BYTES);
    }

    public static void main(String[] args) throws InterruptedException {
        try (Device device = Device.open("soft")) {
            DatagramPeer peer = new DatagramPeer(device);
            InetAddress address = InetAddress.ofLiteral(args[1]);
            switch (args[0]) {
                case "client" -> peer.call(address);
                case "server" -> peer.serve(address);
                case "sender" -> peer.sendToGroup(address, InetAddress.ofLiteral(args[2]));
                case "receiver" -> peer.receiveFromGroup(address, InetAddress.ofLiteral(args[2]));
                default -> throw new IllegalArgumentException(args[0]);
            }
        }
    }

    private void call(InetAddress server) throws InterruptedException {
        id.resolveAddress(new InetSocketAddress(server, PORT));
        expect(ConnectionEvent.Type.ADDRESS_RESOLVED);
        id.resolveRoute();
        expect(ConnectionEvent.Type.ROUTE_RESOLVED);
        attachAndPostReceives(id);
        id.connect(ConnectionParameters.defaults());
        ConnectionEvent found = expect(ConnectionEvent.Type.ESTABLISHED);
        send(found);
        assertThat(receive().sourceQueuePairNumber())
                .isEqualTo(found.parameters().queuePairNumber());
    }

    private void serve(InetAddress local) throws InterruptedException {
        id.bind(new InetSocketAddress(local, PORT));
        id.listen(1);
        System.out.println("ready");
        ConnectionId request = expect(ConnectionEvent.Type.CONNECT_REQUEST).id();
        attachAndPostReceives(request);
        request.accept(ConnectionParameters.defaults());
        Completion last = receive();
        send(
                last.replyVector(buffer, 0),
                last.sourceQueuePairNumber(),
                queuePair.query().queueKey());
    }

    private void sendToGroup(InetAddress local, InetAddress group) throws InterruptedException {
        id.bind(new InetSocketAddress(local, 0));
        id.attachQueuePair(queuePair);
        id.joinGroupToSend(group);
        send(expect(ConnectionEvent.Type.MULTICAST_JOINED));
    }

    private void receiveFromGroup(InetAddress local, InetAddress group) throws InterruptedException {
        id.bind(new InetSocketAddress(local, 0));
        attachAndPostReceives(id);
        id.joinGroup(group);
        expect(ConnectionEvent.Type.MULTICAST_JOINED);
        System.out.println("ready");
        receive();
    }

    private void attachAndPostReceives(ConnectionId to) {
        to.attachQueuePair(queuePair);
        for (int message = 0; message < ExampleMessages.COUNT; message++) {
            assertThat(queuePair.receive(message, buffer, 0, RECEIVE_BYTES)).isTrue();
        }
    }

    private Completion receive() throws InterruptedException {
        Completion last = ExampleMessages.complete(queuePair.receiveCompletions());
        assertThat(last.length()).isEqualTo(RECEIVE_BYTES);
        assertThat(last.immediate()).isEqualTo(last.sourceQueuePairNumber()).isNotZero();
        return last;
    }

    private void send(ConnectionEvent found) throws InterruptedException {
        send(
                found.addressVector(),
                found.parameters().queuePairNumber(),
                found.parameters().queueKey());
    }

    private void send(AddressVector vector, int remoteQueuePair, int queueKey) throws InterruptedException {
        AddressHandle handle = queuePair.domain().createAddressHandle(vector);
        Batch batch = new Batch();
        for (int message = 0; message < ExampleMessages.COUNT; message++) {
            batch.send(message, buffer, RECEIVE_BYTES, ExampleMessages.BYTES)
                    .withImmediate(queuePair.number())
                    .to(handle, remoteQueuePair, queueKey);
        }
        assertThat(queuePair.post(batch)).isEqualTo(ExampleMessages.COUNT);
        ExampleMessages.complete(queuePair.sendCompletions());
    }

    private ConnectionEvent expect(ConnectionEvent.Type type) throws InterruptedException {
        ConnectionEvent event = events.poll(ExampleMessages.PATIENCE);
        assertThat(event)
                .as("%s", event)
                .isNotNull()
                .extracting(ConnectionEvent::type)
                .isEqualTo(type);
        return event;
    }
}
