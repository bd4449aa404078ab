package io.adverb.soft;

import io.adverb.soft.link.Flow;
import io.adverb.soft.link.PacketBuffer;
import io.adverb.soft.link.faults.FaultyLink;
import io.adverb.soft.transport.Endpoint;
import io.adverb.soft.transport.Transport;
import io.adverb.soft.wire.Opcode;
import io.adverb.soft.wire.Packet;
import java.util.function.Consumer;

/** Carries out the injected faults that strike a device itself, and not its packets. */
record Sabotage(Transport transport, Consumer<Boolean> portSwitch) implements FaultyLink.Victim {
    @Override
    public boolean failSender(Flow flow, PacketBuffer buffer, long offset, int packetBytes) {
        Packet packet = new Packet();
        boolean datagram = packet.read(buffer, offset, packetBytes) && packet.opcode.service == Opcode.Service.UD;
        for (Endpoint endpoint : transport.endpoints()) {
            if (datagram ? endpoint.number() == packet.sourceQueuePair : endpoint.sendsOn(flow)) {
                endpoint.failSoon("the fault qp-error was injected");
                return true;
            }
        }
        return false;
    }

    @Override
    public void setPortUp(boolean up) {
        portSwitch.accept(up);
    }
}
