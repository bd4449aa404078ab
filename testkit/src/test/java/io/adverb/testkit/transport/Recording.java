package io.adverb.testkit.transport;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The two sides of one of the lab's IPv4 captures of Soft-RoCE, as transport packets. */
record Recording(List<byte[]> requests, List<byte[]> responses) {
    private static final int SOURCE_LAST_BYTE = 14 + 15;
    private static final int TRANSPORT = 14 + 20 + 8;
    private static final int REQUESTER = 3;

    static Recording of(String name) {
        ByteBuffer file;
        try {
            file = ByteBuffer.wrap(Files.readAllBytes(Path.of("../interop/lab/captures", name + ".pcap")));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        file.order(ByteOrder.LITTLE_ENDIAN).position(24);
        Recording recording = new Recording(new ArrayList<>(), new ArrayList<>());
        while (file.hasRemaining()) {
            byte[] frame = new byte[file.getInt(file.position() + 8)];
            file.position(file.position() + 16).get(frame);
            (frame[SOURCE_LAST_BYTE] == REQUESTER ? recording.requests : recording.responses)
                    .add(Arrays.copyOfRange(frame, TRANSPORT, frame.length - 4));
        }
        return recording;
    }

    int queuePairNumber() {
        return ByteBuffer.wrap(requests.getFirst()).getInt(4);
    }

    int firstPsn() {
        return ByteBuffer.wrap(requests.getFirst()).getInt(8) & 0xffffff;
    }

    /** Returns the first request that names remote memory, or an empty header if none does. */
    ByteBuffer target() {
        return ByteBuffer.wrap(
                requests.stream().filter(Recording::namesMemory).findFirst().orElse(new byte[24]));
    }

    static boolean namesMemory(byte[] packet) {
        return switch (Op.values()[packet[0]]) {
            case WRITE_FIRST, WRITE_ONLY, WRITE_ONLY_IMMEDIATE, READ, COMPARE_AND_SWAP, FETCH_AND_ADD -> true;
            default -> false;
        };
    }
}
