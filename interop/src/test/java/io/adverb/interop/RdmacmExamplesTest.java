package io.adverb.interop;

import static io.adverb.interop.lab.Capture.FROM_HOST;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.cli.Child;
import io.adverb.cli.Outcome;
import io.adverb.interop.lab.Capture;
import io.adverb.interop.lab.Family;
import io.adverb.interop.lab.InLab;
import io.adverb.interop.lab.Lab;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** librdmacm's example programs on rxe, each against its counterpart on the public API, in both roles. */
@InLab
class RdmacmExamplesTest {
    private static final String CONNECTIONS = "" + UcmatosePeer.CONNECTIONS;
    private static final String GROUP = "239.1.2.3";

    @ParameterizedTest
    @EnumSource
    void ucmatose(Family family, Lab lab) {
        Capture capture = lab.capture();
        Child linuxServer = lab.guestServer("ucmatose", "-b", family.guest(), "-c", CONNECTIONS);
        assertCompleted(linuxServer, lab.java(UcmatosePeer.class, "client", family.guest()));

        Child ourServer = lab.java(UcmatosePeer.class, "server", family.host());
        ourServer.awaitOutput("ready");
        assertCompleted(lab.guest("ucmatose", "-s", family.host(), "-c", CONNECTIONS, "-t", "32"), ourServer);

        capture.assertWellFormed();
        String dscp = family == Family.IPV4 ? "ip.dsfield.dscp" : "ipv6.tclass.dscp";
        assertThat(capture.fields(FROM_HOST + " && infiniband.bth.opcode == 4", dscp))
                .as("the client's type of service, which a server adopts")
                .startsWith("0")
                .endsWith("8");
    }

    @ParameterizedTest
    @EnumSource
    void udaddy(Family family, Lab lab) {
        Capture capture = lab.capture();
        Child linuxServer = lab.guestServer("udaddy", "-b", family.guest());
        assertCompleted(linuxServer, lab.java(DatagramPeer.class, "client", family.guest()));

        Child ourServer = lab.java(DatagramPeer.class, "server", family.host());
        ourServer.awaitOutput("ready");
        assertCompleted(lab.guest("udaddy", "-s", family.host()), ourServer);
        capture.assertWellFormed();
    }

    @Test
    void eachSideRefusesADatagramServiceThatIsNotThere(Lab lab) {
        assertThat(lab.java(DatagramPeer.class, "client", Family.IPV4.guest())
                        .finish()
                        .err())
                .contains("UNREACHABLE");

        lab.adverb("ping", "--serve", Family.IPV4.host()).awaitOutput("listening");
        assertThat(lab.guest("udaddy", "-s", Family.IPV4.host()).finish().out())
                .contains("RDMA_CM_EVENT_UNREACHABLE, error: 1");
    }

    /** IPv4 only, since rxe cannot join an IPv6 group. */
    @Test
    void mckey(Lab lab) {
        Capture capture = lab.capture();
        String host = Family.IPV4.host();
        String guest = Family.IPV4.guest();
        Child linuxReceiver = lab.guest("stdbuf", "-oL", "mckey", "-m", GROUP, "-b", guest);
        linuxReceiver.awaitOutput("joined");
        assertCompleted(linuxReceiver, lab.java(DatagramPeer.class, "sender", host, GROUP));

        Child ourReceiver = lab.java(DatagramPeer.class, "receiver", host, GROUP);
        ourReceiver.awaitOutput("ready");
        // mckey exits without waiting for its sends. They leave only if rxe's worker gets the guest's one CPU first.
        Child linuxSender;
        int tries = 0;
        do {
            linuxSender = lab.guest("chrt", "--idle", "0", "mckey", "-s", "-C", "100", "-m", GROUP, "-b", guest);
            linuxSender.finish();
        } while (ourReceiver.isAlive() && ++tries < 4);
        assertCompleted(linuxSender, ourReceiver);
        capture.assertWellFormed();
    }

    private static void assertCompleted(Child linux, Child ours) {
        Outcome outcome = ours.finish();
        assertThat(outcome.status()).as("%s%n%s", ours, linux).isZero();
        assertThat(linux.finish().assertSuccess()).contains("data transfers complete");
    }
}
