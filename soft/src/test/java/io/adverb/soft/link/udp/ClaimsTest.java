package io.adverb.soft.link.udp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.adverb.RdmaException;
import io.adverb.RdmaException.Reason;
import io.adverb.linux.Descriptors;
import io.adverb.linux.Errno;
import io.adverb.linux.ErrnoException;
import io.adverb.linux.Sockets;
import io.adverb.linux.Syscall;
import io.adverb.linux.UdpSocketTable;
import io.adverb.soft.link.Link;
import io.adverb.soft.link.PortClaim;
import io.adverb.soft.link.udp.host.SocketErrors;
import io.adverb.soft.wire.Packet;
import io.adverb.soft.wire.ServiceSpace;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Taking addresses and ports, and being refused them. */
class ClaimsTest extends LinkFixture {
    private static final InetAddress NOT_OURS = ip("203.0.113.77");

    @ParameterizedTest
    @CsvSource({
        "127.0.0.1, false, 127.0.0.1, true",
        "127.0.0.1, false, 127.0.0.10, false",
        "127.0.0.1, false, 0.0.0.0, true",
        "127.0.0.1, false, ::, true",
        "0.0.0.0, false, 127.0.0.1, true",
        "::, false, 0.0.0.0, true",
        "::, true, 0.0.0.0, false",
        "::, true, 127.0.0.1, false",
        "::, true, ::, true"
    })
    void portsConflictWhereTheirAddressesOverlap(String held, boolean ipv6Only, String wanted, boolean conflict) {
        PortClaim holder = station().link.claimPort(ServiceSpace.TCP, new InetSocketAddress(ip(held), 0), ipv6Only);
        InetSocketAddress same = new InetSocketAddress(ip(wanted), holder.port());
        Link rival = station().link;

        if (conflict) {
            assertFails(
                    Reason.ADDRESS_IN_USE,
                    "Port " + holder.port(),
                    () -> rival.claimPort(ServiceSpace.TCP, same, false));
            assertThat(rival.claimPort(ServiceSpace.UDP, same, false).port()).isEqualTo(holder.port());
            holder.close();
        }
        assertThat(rival.claimPort(ServiceSpace.TCP, same, false).port()).isEqualTo(holder.port());
    }

    @Test
    void thousandsOfFreePortsAreDistinctAndTakeFewDescriptors() {
        List<Link> links = List.of(station().link, station().link);
        List<String> before = openSockets();
        List<PortClaim> claims = new ArrayList<>();
        for (int i = 0; i < 10_000; i++) {
            claims.add(links.get(i % 2).claimPort(ServiceSpace.TCP, new InetSocketAddress(here, 0), false));
        }

        assertThat(claims.stream().map(PortClaim::port).distinct()).hasSameSizeAs(claims);
        assertThat(openSockets()).hasSizeLessThan(before.size() + 250);
        InetSocketAddress last = new InetSocketAddress(here, claims.getLast().port());
        assertFails(Reason.ADDRESS_IN_USE, "in use", () -> links.getFirst().claimPort(ServiceSpace.TCP, last, false));

        claims.forEach(PortClaim::close);
        assertThat(openSockets()).isSubsetOf(before);
    }

    @Test
    void anAddressThatIsNotOursIsRefusedWithThoseThatAre() {
        Station station = station();
        Link link = station.link;
        String words = "203.0.113.77 is not an address of this host. Use one of 127.0.0.1";

        assertFails(Reason.ADDRESS_NOT_LOCAL, words, () -> link.bind(NOT_OURS));
        assertFails(Reason.ADDRESS_NOT_LOCAL, words, () -> link.route(NOT_OURS, here));
        assertFails(Reason.ADDRESS_NOT_LOCAL, words, () -> station.flow(NOT_OURS, here));
        assertFails(Reason.ADDRESS_NOT_LOCAL, words, () -> link.join(ip("239.1.2.3"), NOT_OURS));
        assertFails(
                Reason.ADDRESS_NOT_LOCAL,
                words,
                () -> link.claimPort(ServiceSpace.TCP, new InetSocketAddress(NOT_OURS, 1), false));
        assertFails(Reason.ADDRESS_NOT_LOCAL, "239.1.2.3 is not", () -> link.bind(ip("239.1.2.3")));
    }

    @Test
    void routesGiveASourceAndAnMtu() {
        Link link = station().link;

        assertThat(link.route(null, there).source()).isEqualTo(ip("127.0.0.1"));
        assertThat(link.route(here, there).source()).isEqualTo(here);
        assertThat(link.route(here, there).pathMtuBytes()).isEqualTo(4096);
        assertFails(Reason.UNREACHABLE, "the other IPv6", () -> link.route(here, ip("::1")));
        assertFails(Reason.UNREACHABLE, "Add its interface", () -> link.route(null, ip("fe80::1")));
    }

    @Test
    void anotherProgramOnTheRocePortIsNamed() throws IOException {
        Link link = station().link;

        try (DatagramSocket _ = new DatagramSocket(Packet.ROCE_PORT, here)) {
            assertFails(Reason.ADDRESS_IN_USE, "by another program", () -> link.bind(here));
        }
        link.bind(here);
    }

    @Test
    void softRoceIsBlamedOnlyForRootsWildcard() {
        UdpSocketTable.Entry wildcard = new UdpSocketTable.Entry(ip("0.0.0.0"), 0);

        assertThat(SocketErrors.describeHolder(wildcard, 1000, true)).contains("Soft-RoCE");
        assertThat(SocketErrors.describeHolder(wildcard, 1000, false)).contains("another user (uid 0)");
        assertThat(SocketErrors.describeHolder(new UdpSocketTable.Entry(here, 0), 0, true))
                .contains("another program");
    }

    @Test
    void closingALinkFreesEverythingAndLeavesItsClaimsHarmless() {
        station().bind(here);
        List<String> before = openSockets();
        Station station = station();
        PortClaim port = station.link.claimPort(ServiceSpace.TCP, new InetSocketAddress(here, 0), false);
        port.listen();
        List<AutoCloseable> claims = List.of(
                port, station.link.bind(here), station.link.join(ip("239.1.2.3"), here), station.flow(there, here));

        station.close();
        assertThat(openSockets()).isSubsetOf(before);

        station().flow(there, here);
        List<String> reused = openSockets();
        assertThat(claims).allSatisfy(AutoCloseable::close);
        station.close();
        assertThat(openSockets()).containsAll(reused);
        assertThatThrownBy(() -> station.link.bind(here)).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void runningOutOfDescriptorsAtAnyStepIsExplainedAndLeaksNone() throws InterruptedException {
        own(new ChildJvm(
                        List.of("sh", "-c", "ulimit -n 128 && exec \"$@\"", "sh"),
                        Starved.class,
                        here.getHostAddress()))
                .assertSucceeds();
    }

    /** Uses a link with no descriptor to spare, then with one, and so on until it works. */
    static final class Starved {
        public static void main(String[] arguments) {
            InetAddress address = ip(arguments[0]);
            new Station().bind(address);
            // Loading a class from a folder takes a descriptor too, so load them all first.
            use(address);
            assertThat(SocketErrors.of("start", new ErrnoException("socket", Errno.EMFILE)))
                    .isNotNull();
            List<String> before = openSockets();

            Deque<Integer> hoard = new ArrayDeque<>();
            for (long next = hog(); next >= 0; next = hog()) {
                hoard.push((int) next);
            }
            List<RdmaException> failures = new ArrayList<>();
            while (true) {
                try {
                    use(address);
                    break;
                } catch (RdmaException e) {
                    failures.add(e);
                    Descriptors.close(hoard.pop());
                }
            }
            hoard.forEach(Descriptors::close);

            assertThat(failures).hasSizeGreaterThan(8).allSatisfy(failure -> {
                assertThat(failure).hasMessageContaining("ulimit -n");
                assertThat(failure.reason()).isEqualTo(Reason.LIMIT_REACHED);
            });
            assertThat(openSockets()).isSubsetOf(before);
        }

        private static long hog() {
            return Syscall.SOCKET.call(Sockets.AF_UNIX, Sockets.SOCK_DGRAM, 0);
        }

        private static void use(InetAddress address) {
            try (UdpLink link = UdpLink.open()) {
                Station station = new Station(link);
                link.addresses();
                link.route(null, ip("127.0.0.1"));
                station.flow(address, address);
                link.claimPort(ServiceSpace.TCP, new InetSocketAddress(address, 0), false)
                        .listen();
                link.join(ip("239.1.2.3"), address);
            }
        }
    }
}
