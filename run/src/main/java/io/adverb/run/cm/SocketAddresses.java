package io.adverb.run.cm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_CHAR_UNALIGNED;

import io.adverb.abi.Field;
import io.adverb.abi.GidCodec;
import io.adverb.linux.Errno;
import io.adverb.linux.InetSockets;
import io.adverb.linux.Sockets;
import io.adverb.run.program.CommandError;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetSocketAddress;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** The socket addresses in a program's commands, with the refusals of Linux's {@code ucma.c}. */
final class SocketAddresses {
    private static final int AF_IB = 27;
    private static final int IB_BYTES = 48;
    private static final ValueLayout.OfChar PORT = JAVA_CHAR_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);

    private SocketAddresses() {}

    /** Returns null for an address that was left out. */
    static @Nullable InetSocketAddress readOptional(MemorySegment struct) {
        return struct.get(JAVA_CHAR_UNALIGNED, 0) == 0 ? null : read(struct);
    }

    static InetSocketAddress read(MemorySegment struct) {
        // The library tries this family once, and keeps to IP addresses when it is refused.
        CommandError.unless(
                struct.get(JAVA_CHAR_UNALIGNED, 0) != AF_IB, Errno.EAFNOSUPPORT, "RoCEv2 has no InfiniBand addresses");
        InetSocketAddress address = InetSockets.decode(struct.toArray(JAVA_BYTE));
        if (address == null) {
            throw new CommandError(Errno.EINVAL, "the address family is unknown");
        }
        return address;
    }

    /** Returns a member that holds an address, after checking the size that the command gives for it. */
    static MemorySegment sized(MemorySegment in, Field address, Field size) {
        MemorySegment struct = address.slice(in);
        int expected = switch (struct.get(JAVA_CHAR_UNALIGNED, 0)) {
            case Sockets.AF_INET -> InetSockets.IPV4_BYTES;
            case Sockets.AF_INET6 -> InetSockets.IPV6_BYTES;
            case AF_IB -> IB_BYTES;
            default -> 0;
        };
        CommandError.unless(size.getInt(in) == expected, Errno.EINVAL, "the address's size is not its family's");
        return struct;
    }

    /** Writes an address, if there is one, and returns its size. */
    static int write(@Nullable InetSocketAddress address, MemorySegment struct) {
        byte[] encoded = address == null ? new byte[0] : InetSockets.encode(address);
        struct.copyFrom(MemorySegment.ofArray(encoded));
        return encoded.length;
    }

    /** Writes an address as a {@code sockaddr_ib}, which holds a GID and a service ID, and returns its size. */
    static int writeAsGid(@Nullable InetSocketAddress address, int portSpace, MemorySegment struct) {
        struct.set(JAVA_CHAR_UNALIGNED, 0, (char) AF_IB);
        struct.set(PORT, 2, (char) 0xffff);
        if (address != null) {
            struct.asSlice(8).copyFrom(MemorySegment.ofArray(GidCodec.toGid(address.getAddress())));
            struct.set(PORT, 28, (char) portSpace);
            struct.set(PORT, 30, (char) address.getPort());
        }
        return IB_BYTES;
    }
}
