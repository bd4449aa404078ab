package io.adverb.soft.link.udp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.adverb.RdmaException.Reason;
import io.adverb.linux.AbstractSockets;
import io.adverb.linux.Syscall;
import io.adverb.soft.link.Claim;
import io.adverb.soft.link.Counter;
import io.adverb.soft.link.Envelope;
import io.adverb.soft.link.Flow;
import io.adverb.soft.link.HostAddress;
import io.adverb.soft.link.Link;
import io.adverb.soft.link.Route;
import io.adverb.soft.link.udp.EchoProcess.Device;
import io.adverb.soft.link.udp.Station.Unreachable;
import io.adverb.soft.link.udp.sharing.StrayMessage;
import io.adverb.soft.wire.Packet;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Interfaces, routes and other users. Each scenario runs in a JVM with a network namespace of its own. */
@Tag("root")
class NamespaceTest extends LinkFixture {
    /** Keeps the right to read the class path, which may lie in root's home. */
    private static final List<String> AS_NOBODY =
            List.of("setpriv", "--reuid=65534", "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search");

    @ParameterizedTest
    @ValueSource(strings = {"onlyLoopback", "changingAddresses", "twoHosts", "anotherUser"})
    void scenario(String name) throws InterruptedException {
        assumeTrue(Syscall.GETEUID.call() == 0, "making a network namespace needs root");
        own(new ChildJvm(List.of("unshare", "-n"), NamespaceTest.class, name)).assertSucceeds();
    }

    public static void main(String[] arguments) throws Exception {
        NamespaceTest test = new NamespaceTest();
        try {
            run("ip link set lo up");
            switch (arguments[0]) {
                case "onlyLoopback" -> test.onlyLoopback();
                case "changingAddresses" -> test.changingAddresses();
                case "twoHosts" -> test.twoHosts();
                case "anotherUser" -> test.anotherUser();
                default -> throw new IllegalArgumentException(arguments[0]);
            }
        } finally {
            test.closeAll();
        }
    }

    private void onlyLoopback() {
        Station station = station();
        InetAddress group = ip("239.1.2.3");

        assertThat(station.link.addresses())
                .containsExactly(
                        new HostAddress(ip("127.0.0.1"), "lo", 1, 65536), new HostAddress(ip("::1"), "lo", 1, 65536));
        assertFails(Reason.UNREACHABLE, "no route to 10.1.2.3", () -> station.link.route(null, ip("10.1.2.3")));
        assertFails(Reason.UNREACHABLE, "no route to fd00", () -> station.link.route(null, ip("fd00::1")));
        assertFails(Reason.UNREACHABLE, "other than loopback", () -> station.link.join(ip("ff0e::1234"), null));

        station.link.join(group, null);
        station.send(station.flow(station.link.route(null, group).source(), group), Packets.to(0xff, 16));
        assertThat(station.next().destination()).isEqualTo(group);

        station.send(station.flow(here, ip("10.1.2.3")), Packets.to(1, 16), Packets.to(1, 16));
        assertThat(station.count(Counter.SEND_FAILURES)).isEqualTo(2);
    }

    private void changingAddresses() throws Exception {
        Station listener = station();
        run("ip address add 10.8.0.1 dev lo");
        for (InetAddress held : List.of(ip("127.0.0.1"), ip("10.8.0.1"))) {
            try (DatagramSocket _ = new DatagramSocket(Packet.ROCE_PORT, held)) {
                assertFails(Reason.ADDRESS_IN_USE, "another program", () -> listener.link.bind(ip("0.0.0.0")));
            }
        }
        listener.settle();
        List<String> before = openSockets();
        List<Claim> wildcards = List.of(listener.link.bind(ip("0.0.0.0")), listener.link.bind(ip("::")));

        for (InetAddress added : List.of(ip("10.9.0.1"), ip("fd09::1"))) {
            int sockets = openSockets().size();
            run("ip address add " + added.getHostAddress() + " dev lo");
            int changes = listener.addressChanges;
            listener.runUntil(() -> listener.addressChanges > changes);
            assertThat(listener.link.addresses())
                    .extracting(HostAddress::address)
                    .contains(added);
            try (Station sender = new Station()) {
                sender.send(sender.flow(added, added), Packets.to(listener.slot(), 16));
                assertThat(listener.next().destination()).isEqualTo(added);
            }

            run("ip address del " + added.getHostAddress() + " dev lo");
            // Asking first must not swallow the news.
            assertThat(listener.link.addresses())
                    .extracting(HostAddress::address)
                    .doesNotContain(added);
            listener.runUntil(() -> listener.addressChanges > changes + 1);
            assertThat(openSockets()).hasSize(sockets);
        }

        wildcards.forEach(Claim::close);
        assertThat(openSockets()).isSubsetOf(before);
    }

    private void twoHosts() throws Exception {
        EchoProcess far = own(new EchoProcess(List.of("unshare", "-n")));
        String inFar = "nsenter -n -t " + far.child.pid() + " ";
        run("ip link add near type veth peer name far netns " + far.child.pid());
        run(inFar + "ip link set lo up");
        configure("", "near", 1);
        configure(inFar, "far", 2);
        Station station = station();

        assertThat(station.link.route(null, ip("10.9.0.2"))).isEqualTo(new Route(ip("10.9.0.1"), 1500));
        assertThat(station.link.route(ip("fe80::1"), ip("fe80::2")).pathMtuBytes())
                .isEqualTo(1024);
        exchange(far, ip("10.9.0.1"), ip("10.9.0.2"), ip("239.1.2.3"));
        exchange(far, ip("fd09::1"), ip("fd09::2"), ip("ff0e::1234"));
        exchange(far, ip("fe80::1"), ip("fe80::2"), ip("ff02::1234"));

        run(inFar + "ip address add 10.9.0.3/24 dev far");
        Flow unanswered = station.flow(ip("10.9.0.1"), ip("10.9.0.3"));
        station.send(unanswered, Packets.to(1, 4108), Packets.to(1, 4108), Packets.to(1, 16));
        assertThat(station.count(Counter.SEND_FAILURES))
                .as("packets over the MTU")
                .isEqualTo(2);
        assertThat(station.count(Counter.BURSTS_REFUSED)).isZero();
        station.runUntil(() -> station.unreachable.contains(new Unreachable(ip("10.9.0.3"), true)));

        run("ip ntable change name arp_cache dev near retrans 20");
        station.send(station.flow(ip("10.9.0.1"), ip("10.9.0.4")), Packets.to(1, 16));
        station.runUntil(() -> station.unreachable.contains(new Unreachable(ip("10.9.0.4"), false)));
    }

    /** Reaches two devices on the far host one by one, then together with a near one through a group. */
    private void exchange(EchoProcess far, InetAddress near, InetAddress remote, InetAddress group) throws IOException {
        List<Device> devices = List.of(far.open(remote, group), far.open(remote, group));
        try (Station station = new Station();
                Station neighbour = new Station()) {
            Caller caller = new Caller(station, station.flow(near, remote));
            caller.assertAnswersSoon(devices.getFirst());
            devices.forEach(caller::assertAnswers);
            neighbour.link.join(group, near);

            byte[] question = Packets.replyTo(station.slot(), -1, Packets.to(0xff, 64));
            station.send(station.flow(near, group), question, question);

            List<Integer> answerers = new ArrayList<>();
            while (answerers.size() < 4) {
                answerers.add(Packets.sender(station.next().packet()));
            }
            int first = devices.getFirst().slot();
            int second = devices.getLast().slot();
            assertThat(answerers).containsExactlyInAnyOrder(first, first, second, second);
            neighbour.runUntil(() -> neighbour.arrivals.size() >= 2);
            neighbour.settle();
            assertThat(neighbour.arrivals).hasSize(2);
        }
    }

    private void anotherUser() throws Exception {
        Station station = station();
        EchoProcess unprivileged = own(new EchoProcess(AS_NOBODY));
        EchoProcess killed = own(new EchoProcess(AS_NOBODY));
        killed.open(there);
        List<Device> devices = List.of(unprivileged.open(there), unprivileged.open(there));
        Caller caller = new Caller(station, station.flow(here, there));

        devices.forEach(caller::assertAnswers);
        assertFails(Reason.ADDRESS_IN_USE, "another user (uid 65534)", () -> station.bind(there));
        killed.close();
        devices.forEach(caller::assertAnswersSoon);

        // Another user who holds one of our slots' names is given no packet, and can hand us none.
        ChildJvm squatter = own(new ChildJvm(AS_NOBODY, Squatter.class, station.slot()));
        int squatted = Integer.parseInt(squatter.readLine());
        station.arrivals.clear();
        station.send(station.flow(here, here), Packets.to(squatted, 20));
        station.runUntil(() -> station.arrivals.removeIf(arrival -> arrival.packet().length == 20));
        station.settle();
        assertThat(station.arrivals).noneMatch(arrival -> arrival.packet().length == Squatter.PACKET_BYTES);
        assertThat(station.count(Counter.STRAYS_FORWARDED)).isZero();
    }

    /** Poses as one of root's devices. */
    static final class Squatter {
        static final int PACKET_BYTES = 28;

        public static void main(String[] arguments) throws IOException {
            int victim = Integer.parseInt(arguments[0]);
            int slot = victim % Link.MAX_SLOT + 1;
            AbstractSockets.listen(AbstractSockets.claim("adverb/0/slot/" + slot), 8);
            MemorySegment packet = MemorySegment.ofArray(Packets.to(victim, PACKET_BYTES));
            int connection = AbstractSockets.connect("adverb/0/slot/" + victim);
            assertThat(new StrayMessage().send(connection, packet, 0, PACKET_BYTES, new Envelope()))
                    .isTrue();
            System.out.println(slot);
            System.in.readAllBytes();
        }
    }

    private static void configure(String launcher, String device, int host) throws Exception {
        run(launcher + "ip link set " + device + " addrgenmode none");
        run(launcher + "ip link set " + device + " up");
        run(launcher + "ip address add 10.9.0." + host + "/24 dev " + device);
        run(launcher + "ip address add fd09::" + host + "/64 nodad dev " + device);
        run(launcher + "ip address add fe80::" + host + "/64 nodad dev " + device);
    }

    private static void run(String command) throws Exception {
        assertThat(new ProcessBuilder(command.split(" ", -1))
                        .inheritIO()
                        .start()
                        .waitFor())
                .as(command)
                .isZero();
    }
}
