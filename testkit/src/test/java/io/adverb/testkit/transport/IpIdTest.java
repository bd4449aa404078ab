package io.adverb.testkit.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.soft.link.Counter;
import io.adverb.soft.wire.IpIdAliases;
import io.adverb.testkit.network.SimulatedPacket;
import java.time.Duration;
import java.util.List;
import java.util.random.RandomGenerator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which solved IPv4 IDs are believed. A damaged packet is one whose ID is an alias of the one that its sender used. */
class IpIdTest extends Script {
    private static final int PAYLOAD_BYTES = 4096;
    private static final int ALIASES = IpIdAliases.count(PAYLOAD_BYTES);
    private static final int METHOD = 23;
    private static final int STATUS = 25;

    private final TestedQueuePair pair = connect(all -> all.pathMtuBytes(PAYLOAD_BYTES));
    private int nextId = 0x4692;
    private int delivered;

    @Test
    void aCountingSenderIsProbedOnceAndThenFollowedThroughLossesAndTheWrap() {
        nextId = 0xff00;
        write(nextId++);
        assertThat(arrivals()).isZero();
        echoProbes();
        assertThat(arrivals()).isOne();

        for (int packet = 0; packet < 40; packet++) {
            nextId += 100;
            write(nextId++);
            assertThat(arrivals()).isOne();
        }
        assertThat(count(Counter.IP_ID_PROBES_SENT)).isOne();
    }

    @Test
    void noDamageToOneBytePassesAtFirstContactInAStreamOrAfterAPause() {
        RandomGenerator random = network.newRandom();
        for (int round = 0; round < 30 * ALIASES; round++) {
            int pauseMillis = List.of(0, 0, 700, 5000).get(random.nextInt(4));
            runMillis(pauseMillis);
            nextId += random.nextInt(pauseMillis + 1);
            write(IpIdAliases.alias(nextId++ & 0xffff, round % ALIASES));
            echoProbes();
            assertThat(arrivals()).as("round %d", round).isZero();

            write(nextId++);
            echoProbes();
            assertThat(arrivals()).as("round %d", round).isOne();
        }
        assertThat(count(Counter.DROPPED_BAD_ICRC)).isEqualTo(30L * ALIASES);
    }

    @Test
    void theSameDamageToEveryPacketDoesNotConfirmItself() {
        for (int packet = 0; packet < 300; packet++) {
            write(IpIdAliases.alias(nextId++, 1));
        }
        echoProbes();

        assertThat(arrivals()).isZero();
        assertThat(count(Counter.DROPPED_BAD_ICRC)).isEqualTo(300);
    }

    @Test
    void theSameDamageToTheEchoesTooLetsNothingPass() {
        for (int packet = 0; packet < 300; packet++) {
            write(IpIdAliases.alias(nextId++, 0));
            for (SimulatedPacket probe :
                    packets().stream().filter(SimulatedPacket::isManagement).toList()) {
                byte[] echo = echoOf(probe);
                echo[121] ^= 0x11;
                inject(IpIdAliases.alias(nextId++, 0), echo);
            }
            runMillis(5);
        }

        assertThat(arrivals()).isZero();
    }

    @Test
    void aCardWhoseEchoesStandOutsideItsCountGetsThrough() {
        for (int packet = 0; packet < 2; packet++) {
            inject(nextId++, Frame.write(packet, BLANK, blankKey, 64).to(pair.driver.number()));
        }
        for (int round = 0; round < 4; round++) {
            packets().stream().filter(SimulatedPacket::isManagement).forEach(probe -> inject(0, echoOf(probe)));
            runMillis(100);
        }

        assertThat(arrivals()).isEqualTo(2);
    }

    @Test
    void damagedPacketsWithBurstIdsNeverPassAndDoNotHoldUpSoundOnes() {
        for (int alias = 0; alias < ALIASES; alias++) {
            for (int id = 0; id < 4; id++) {
                write(IpIdAliases.alias(id, alias));
                runMillis(200);
            }
            assertThat(arrivals()).isZero();
            write(4);
            assertThat(arrivals()).isOne();
        }
        assertThat(count(Counter.DROPPED_BAD_ICRC)).isEqualTo(4L * ALIASES);
    }

    @Test
    void anIdThatFitsNothingIsDroppedOnceTwoEchoesAgree() {
        write(nextId++ + 20_000);
        echoProbes();

        assertThat(arrivals()).isZero();
        assertThat(count(Counter.IP_ID_PROBES_SENT)).isEqualTo(2);
        assertThat(count(Counter.DROPPED_BAD_ICRC)).isOne();
    }

    @Test
    void aSenderWhoseCountLeapsStillGetsThrough() {
        write(nextId);
        for (int echo = 0; echo < 2; echo++) {
            nextId += 20_000;
            echo(peer.next());
        }
        assertThat(arrivals()).isOne();
        write(nextId + 20_000);
        assertThat(arrivals()).isOne();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2000})
    void withoutEchoesTheNextPacketConfirms(int millisBetween) {
        Frame first = Frame.write(0, BLANK, blankKey, 64);
        inject(nextId++, first.to(pair.driver.number()));
        runMillis(millisBetween);
        assertThat(arrivals()).isZero();
        inject(nextId++, Frame.write(1, BLANK, blankKey, 64).to(pair.driver.number()));
        runMillis(400);

        assertThat(arrivals()).isEqualTo(2);
        assertThat(count(Counter.IP_ID_PROBES_SENT)).isEqualTo(3);
    }

    @Test
    void aPacketThatNothingConfirmsIsDroppedInTheEnd() {
        write(nextId);
        network.runFor(Duration.ofSeconds(11));

        assertThat(arrivals()).isZero();
        assertThat(count(Counter.DROPPED_BAD_ICRC)).isOne();
    }

    private void write(int solvedId) {
        inject(solvedId, Frame.write(delivered, BLANK, blankKey, PAYLOAD_BYTES).to(pair.driver.number()));
    }

    private void inject(int solvedId, byte[] packet) {
        network.inject(peer.host().ipv4(), node.host().ipv4(), 0, solvedId & 0xffff, packet);
    }

    /** Returns how many more packets the queue pair has carried out. */
    private int arrivals() {
        network.settle();
        int before = delivered;
        delivered = pair.driver.query().receivePsn();
        return delivered - before;
    }

    private void echoProbes() {
        for (List<SimulatedPacket> sent = packets(); !sent.isEmpty(); sent = packets()) {
            sent.stream().filter(SimulatedPacket::isManagement).forEach(this::echo);
        }
    }

    private void echo(SimulatedPacket probe) {
        inject(nextId++, echoOf(probe));
    }

    /** Returns what Linux answers. */
    private static byte[] echoOf(SimulatedPacket probe) {
        byte[] echo = probe.bytes();
        echo[METHOD] = (byte) 0x81;
        echo[STATUS] = 0x0c;
        return echo;
    }
}
