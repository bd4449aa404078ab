package io.adverb.soft.wire;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Reads the RoCE packets in a classic pcap file of Ethernet frames. */
public final class Pcap {
    private static final int FILE_HEADER_BYTES = 24;
    private static final int RECORD_HEADER_BYTES = 16;
    private static final int ETHERNET_HEADER_BYTES = 14;

    private Pcap() {}

    /** Returns the project's top folder. */
    public static Path projectRoot() {
        Path folder = Path.of("").toAbsolutePath();
        while (!Files.isDirectory(folder.resolve(".mvn"))) {
            folder = folder.getParent();
        }
        return folder;
    }

    /** Returns the folder of captures of Soft-RoCE talking to itself. */
    public static Path captures() {
        return projectRoot().resolve("interop/lab/captures");
    }

    /** Reads one of the {@link #captures}, such as "uc.pcap". */
    public static List<CapturedPacket> capture(String name) {
        return read(captures().resolve(name));
    }

    public static List<CapturedPacket> read(Path file) {
        ByteBuffer bytes;
        try {
            bytes = ByteBuffer.wrap(Files.readAllBytes(file));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        bytes.order(bytes.get(0) == (byte) 0xa1 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
        if (bytes.getInt(0) >>> 16 != 0xa1b2 || bytes.getInt(20) != 1) {
            throw new IllegalArgumentException(file + " is not a pcap file of Ethernet frames");
        }
        List<CapturedPacket> packets = new ArrayList<>();
        int record = FILE_HEADER_BYTES;
        while (record < bytes.limit()) {
            int frame = record + RECORD_HEADER_BYTES;
            record = frame + bytes.getInt(record + 8);
            byte[] payload = Arrays.copyOfRange(bytes.array(), frame + ETHERNET_HEADER_BYTES, record);
            int etherType = (bytes.get(frame + 12) & 0xff) << 8 | (bytes.get(frame + 13) & 0xff);
            if ((etherType == 0x0800 || etherType == 0x86dd) && CapturedPacket.isRoce(payload)) {
                packets.add(new CapturedPacket(payload));
            }
        }
        return packets;
    }
}
