package io.adverb.soft.link.udp;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.PortSpace;
import io.adverb.soft.link.Flow;
import io.adverb.soft.link.udp.EchoProcess.Device;

/** Asks the devices of {@link EchoProcess}es for answers, and checks who gives them. */
final class Caller {
    private final Station station;
    private final Flow flow;
    private int tag;

    Caller(Station station, Flow flow) {
        this.station = station;
        this.flow = flow;
    }

    /** Sends one packet and one request, and loses neither. */
    void assertAnswers(Device device) {
        station.send(flow, question(Packets.to(device.slot(), 1036)));
        station.runUntil(() -> answered(device));
        station.send(flow, question(Packets.request(PortSpace.RELIABLE, device.port(), 0)));
        station.runUntil(() -> answered(device));
    }

    /** Repeats a packet until it is answered, as a transport would. */
    void assertAnswersSoon(Device device) {
        byte[] question = question(Packets.to(device.slot(), 64));
        for (int attempt = 0; attempt < 1000; attempt++) {
            station.send(flow, question);
            if (station.runFor(20_000_000, () -> answered(device))) {
                return;
            }
        }
        throw new AssertionError(device + " never answered");
    }

    private byte[] question(byte[] packet) {
        return Packets.replyTo(station.slot(), ++tag, packet);
    }

    private boolean answered(Device device) {
        while (!station.arrivals.isEmpty()) {
            byte[] answer = station.arrivals.removeFirst().packet();
            if (Packets.tag(answer) == tag) {
                assertThat(Packets.sender(answer)).isEqualTo(device.slot());
                return true;
            }
        }
        return false;
    }
}
