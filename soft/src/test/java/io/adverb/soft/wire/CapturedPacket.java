package io.adverb.soft.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.adverb.linux.InetSockets;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;

/** A RoCEv2 packet as it was on the wire, from the IP header through the ICRC. */
public final class CapturedPacket {
    private final ByteBuffer ip;

    public CapturedPacket(byte[] ipPacket) {
        ip = ByteBuffer.wrap(ipPacket);
    }

    /** Returns packets from real NICs by name, which are not ours to distribute. Without them a test is skipped, but fails in CI. */
    public static Map<String, CapturedPacket> fromRealNics() throws IOException {
        Path file = Pcap.projectRoot().resolveSibling("shared/notes/icrc-vectors.tsv");
        String missing = "the packets of real NICs are not at " + file;
        assumeTrue(System.getenv("CI") != null || Files.exists(file), missing);
        assertThat(file).as(missing).exists();
        Map<String, CapturedPacket> packets = new LinkedHashMap<>();
        for (String line : Files.readAllLines(file)) {
            if (!line.startsWith("#")) {
                String[] fields = line.split("\t", -1);
                packets.put(fields[0], new CapturedPacket(HexFormat.of().parseHex(fields[2])));
            }
        }
        return packets;
    }

    static boolean isRoce(byte[] ipPacket) {
        CapturedPacket packet = new CapturedPacket(ipPacket);
        return ipPacket[packet.isIpv4() ? 9 : 6] == 17 && packet.half(packet.udp() + 2) == Packet.ROCE_PORT;
    }

    public byte[] ipPacket() {
        return Arrays.copyOf(ip.array(), udp() + half(udp() + 4));
    }

    /** Returns what a link hands over: the base transport header through the padding. */
    public byte[] transportPacket() {
        byte[] payload = udpPayload();
        return Arrays.copyOf(payload, payload.length - Icrc.BYTES);
    }

    public byte[] udpPayload() {
        return Arrays.copyOfRange(ip.array(), udp() + 8, udp() + half(udp() + 4));
    }

    public boolean isIpv4() {
        return ip.get(0) >> 4 == 4;
    }

    /** Returns the IPv4 ID, or 0 for IPv6. */
    public int id() {
        return isIpv4() ? half(4) : 0;
    }

    public InetAddress source() {
        return isIpv4() ? address(12, 4) : address(8, 16);
    }

    public InetAddress destination() {
        return isIpv4() ? address(16, 4) : address(24, 16);
    }

    public int sourcePort() {
        return half(udp());
    }

    private int udp() {
        return isIpv4() ? (ip.get(0) & 0xf) * 4 : 40;
    }

    private int half(int offset) {
        return Short.toUnsignedInt(ip.getShort(offset));
    }

    private InetAddress address(int offset, int bytes) {
        return InetSockets.address(Arrays.copyOfRange(ip.array(), offset, offset + bytes), 0);
    }
}
