package io.adverb.soft.wire;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class IcrcTest {
    @Test
    void agreesWithSoftRoce() throws IOException {
        List<CapturedPacket> packets;
        try (Stream<Path> files = Files.list(Pcap.captures())) {
            packets = files.filter(file -> file.toString().endsWith(".pcap"))
                    .flatMap(file -> Pcap.read(file).stream())
                    .toList();
        }

        assertThat(packets).hasSizeGreaterThan(100).anyMatch(packet -> !packet.isIpv4());
        packets.forEach(IcrcTest::assertAgrees);
    }

    @Test
    void agreesWithRealNics() throws IOException {
        assertThat(CapturedPacket.fromRealNics().values()).isNotEmpty().allSatisfy(IcrcTest::assertAgrees);
    }

    @Test
    void findsTheIdAtEveryLength() {
        Random random = new Random(1);
        byte[] headers = Arrays.copyOf(Pcap.capture("uc.pcap").getFirst().ipPacket(), 28);
        for (int packetBytes = 12; packetBytes <= IcrcCalculator.MAX_PACKET_BYTES; packetBytes += 4) {
            byte[] ip = new byte[headers.length + packetBytes + Icrc.BYTES];
            random.nextBytes(ip);
            ByteBuffer.wrap(ip)
                    .put(headers)
                    .putShort(2, (short) ip.length)
                    .putShort(4, (short) random.nextInt())
                    .putShort(24, (short) (ip.length - 20));
            Icrc.seal(ip);

            assertAgrees(new CapturedPacket(ip));
        }
    }

    @Test
    void noticesEveryFlippedBitOutsideTheCongestionByte() {
        for (String capture : List.of("rping-v4.pcap", "rping-v6.pcap")) {
            CapturedPacket packet = Pcap.capture(capture).getFirst();
            byte[] payload = packet.udpPayload();
            IcrcCalculator icrc = calculator(packet, MemorySegment.ofArray(payload));
            for (int bit = 0; bit < 8 * payload.length; bit++) {
                payload[bit / 8] ^= (byte) (1 << bit % 8);
                boolean masked = bit / 8 == 4;

                assertThat(icrc.findId(0, payload.length - Icrc.BYTES, 0))
                        .isEqualTo(masked ? packet.id() : IcrcCalculator.NO_ID);
                payload[bit / 8] ^= (byte) (1 << bit % 8);
            }
        }
    }

    /** A CRC is linear, so the effects of a byte's eight bits give those of all its 255 kinds of damage. */
    @Test
    void theAliasesAreAllTheDamageToOneByteThatSolvesToAnId() {
        int packetBytes = IcrcCalculator.MAX_PACKET_BYTES;
        byte[] packet = new byte[packetBytes + Icrc.BYTES];
        IcrcCalculator icrc = calculator(Pcap.capture("uc.pcap").getFirst(), MemorySegment.ofArray(packet));
        IntSupplier sum = () -> ByteBuffer.wrap(packet).getInt(packetBytes);
        icrc.seal(0, packetBytes, 0);
        int sound = sum.getAsInt();
        Map<Integer, Integer> idByChange = new HashMap<>();
        for (int id = 1; id <= 0xffff; id++) {
            icrc.seal(0, packetBytes, id);
            idByChange.put(sum.getAsInt() ^ sound, id);
        }
        Set<Integer> found = new HashSet<>();
        for (int offset = 0; offset < packetBytes; offset++) {
            int[] changes = new int[256];
            for (int damage = 1; damage < 256; damage++) {
                if (Integer.bitCount(damage) == 1) {
                    packet[offset] = (byte) damage;
                    icrc.seal(0, packetBytes, 0);
                    changes[damage] = sum.getAsInt() ^ sound;
                } else {
                    changes[damage] = changes[damage & -damage] ^ changes[damage & (damage - 1)];
                }
                if (idByChange.containsKey(changes[damage])) {
                    found.add(idByChange.get(changes[damage]));
                }
            }
            packet[offset] = 0;
            assertThat(IntStream.range(0, IpIdAliases.count(offset + 1)).mapToObj(index -> IpIdAliases.alias(0, index)))
                    .containsExactlyInAnyOrderElementsOf(found);
        }
        assertThat(found).hasSize(21);
    }

    @Test
    void aDamagedWholePacketIsInvalid() {
        byte[] ip = Pcap.capture("uc.pcap").getFirst().ipPacket();
        ip[5] ^= 1;

        assertThat(Icrc.isValid(ip)).isFalse();
    }

    private static void assertAgrees(CapturedPacket packet) {
        assertThat(Icrc.isValid(packet.ipPacket())).isTrue();

        byte[] payload = packet.udpPayload();
        int packetBytes = payload.length - Icrc.BYTES;
        int offset = 20;
        MemorySegment buffer = MemorySegment.ofArray(new byte[offset + payload.length]);
        buffer.asSlice(offset).copyFrom(MemorySegment.ofArray(packet.transportPacket()));
        IcrcCalculator icrc = calculator(packet, buffer);
        icrc.seal(offset, packetBytes, packet.id());

        assertThat(buffer.asSlice(offset).toArray(JAVA_BYTE)).isEqualTo(payload);
        assertThat(icrc.findId(offset, packetBytes, packet.isIpv4() ? 7 : 0)).isEqualTo(packet.id());
    }

    private static IcrcCalculator calculator(CapturedPacket packet, MemorySegment buffer) {
        IcrcCalculator icrc = new IcrcCalculator(buffer);
        icrc.address(Gid.of(packet.source()), packet.sourcePort(), Gid.of(packet.destination()));
        return icrc;
    }
}
