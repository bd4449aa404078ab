package io.adverb.soft.link.udp;

import static io.adverb.PortSpace.RELIABLE;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.RdmaException.Reason;
import io.adverb.linux.AbstractSockets;
import io.adverb.linux.Syscall;
import io.adverb.soft.link.Flow;
import io.adverb.soft.link.Link;
import io.adverb.soft.link.udp.EchoProcess.Device;
import io.adverb.soft.link.udp.host.AddressScope;
import io.adverb.soft.link.udp.sharing.SocketNameRegistry;
import io.adverb.soft.wire.ServiceSpace;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Real processes on one address, killed and paused. */
class ProcessesTest extends LinkFixture {
    private final Station station = station();
    private final Flow flow = station.flow(here, there);
    private final Caller caller = new Caller(station, flow);

    @Test
    void aDeathMovesNobodyIntoTheHandsOfAPausedProcess() throws IOException {
        EchoProcess paused = echoProcess();
        EchoProcess killed = echoProcess();
        EchoProcess running = echoProcess();
        List<Device> sleepers = new ArrayList<>();
        List<Device> survivors = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            sleepers.add(paused.open(there));
            killed.open(there);
        }
        paused.child.pause();
        for (int i = 0; i < 8; i++) {
            survivors.add(running.open(there));
            caller.assertAnswers(survivors.getLast());
        }

        killed.close();

        survivors.forEach(caller::assertAnswersSoon);
        paused.child.resume();
        sleepers.forEach(caller::assertAnswersSoon);
    }

    @Test
    void aDeviceThatMovedWhilePausedGetsItsPacketsAfterwards() throws IOException {
        Station first = station().bind(there);
        Station leaver = station().bind(there);
        EchoProcess paused = echoProcess();
        Device moved = paused.open(there);
        paused.child.pause();
        leaver.close();
        // This one takes the index that the paused device still has published.
        Station joiner = station().bind(there);

        station.send(flow, Packets.replyTo(station.slot(), 77, Packets.to(moved.slot(), 64)));
        station.send(flow, Packets.to(joiner.slot(), 16), Packets.to(first.slot(), 20));
        assertThat(joiner.next().packet()).hasSize(16);
        assertThat(first.next().packet()).hasSize(20);
        paused.child.resume();

        assertThat(Packets.tag(station.next().packet())).isEqualTo(77);
        caller.assertAnswersSoon(moved);
    }

    @Test
    void aKilledProcessesPortIsFreeAtOnce() throws IOException {
        EchoProcess holder = echoProcess();
        InetSocketAddress port = new InetSocketAddress(there, holder.open(there).port());
        assertFails(
                Reason.ADDRESS_IN_USE, "already in use", () -> station.link.claimPort(ServiceSpace.TCP, port, false));

        holder.close();

        station.link.claimPort(ServiceSpace.TCP, port, false).listen();
        station.bind(there).send(flow, Packets.request(RELIABLE, port.getPort(), 0));
        assertThat(station.next().destination()).isEqualTo(there);
    }

    @Test
    @Tag("slow")
    void everySlotFitsOnOneAddress() throws IOException {
        List<EchoProcess> processes = List.of(echoProcess(), echoProcess(), echoProcess());
        int free = Link.MAX_SLOT
                - new HashSet<>(AbstractSockets.list("adverb/" + Syscall.GETEUID.call() + "/slot/")).size();
        List<Device> devices = new ArrayList<>();
        for (int i = 0; i < free; i++) {
            devices.add(processes.get(i % 3).open(there));
        }

        assertFails(Reason.LIMIT_REACHED, "already has 250", UdpLink::open);
        devices.forEach(caller::assertAnswers);

        processes.getFirst().close();
        for (int i = 0; i < free; i++) {
            if (i % 3 != 0) {
                caller.assertAnswersSoon(devices.get(i));
            }
        }
        assertThat(new SocketNameRegistry(new Random(0))
                        .residents(AddressScope.of(there))
                        .indexBySlot())
                .hasSize(free * 2 / 3);
    }

    private EchoProcess echoProcess() throws IOException {
        return own(new EchoProcess(List.of()));
    }
}
