package io.adverb.examples.messaging;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.adverb.messaging.*;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.*;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.CRC32;

/** A server leases a folder's files, and a client reads one of them block by block, before and after a restart. */
final class BlockService {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);
    private static final int BLOCK_BYTES = 1 << 20;

    private BlockService() {}

    static void main(String[] args) throws IOException, InterruptedException {
        Path file = Path.of(args.length > 0 ? args[0] : "LICENSE").toAbsolutePath();
        InetSocketAddress address = new InetSocketAddress(InetAddress.getLoopbackAddress(), 7000);
        try (Messenger client = Messenger.open(MessengerOptions.defaults().reconnect(true))) {
            Peer peer = client.connect(address);
            for (int start = 1; start <= 2; start++) {
                try (Messenger server = Messenger.open()) {
                    server.listen(address, offerFiles(server, file.resolveSibling(".")));
                    IO.println("server " + start + ": " + checksum(peer, String.valueOf(file.getFileName())));
                }
            }
        }
    }

    /** A request names a file, and its reply is the handle of that file's lease. */
    private static MessageHandler offerFiles(Messenger server, Path folder) throws IOException {
        Map<String, Lease> leases = new HashMap<>();
        try (Stream<Path> files = Files.list(folder)) {
            for (Path file :
                    files.filter(Files::isRegularFile).filter(Files::isReadable).toList()) {
                leases.put(String.valueOf(file.getFileName()), server.offer(file));
            }
        }
        return request -> {
            String name = new String(request.bytes(), UTF_8);
            Lease lease = leases.get(name);
            if (lease == null) {
                throw new NoSuchFileException(name);
            }
            request.reply(lease.handle().toBytes());
        };
    }

    /** The call waits until the peer has connected again. The server's handler takes no part in the reads. */
    private static String checksum(Peer peer, String name) throws InterruptedException {
        LeaseHandle file = LeaseHandle.fromBytes(peer.call(name.getBytes(UTF_8), TIMEOUT));
        CRC32 crc = new CRC32();
        for (long offset = 0; offset < file.length(); offset += BLOCK_BYTES) {
            byte[] block = new byte[(int) Math.min(BLOCK_BYTES, file.length() - offset)];
            peer.read(file, offset, MemorySegment.ofArray(block), TIMEOUT);
            crc.update(block);
        }
        return file.length() + " bytes, CRC-32 " + Long.toHexString(crc.getValue());
    }
}
