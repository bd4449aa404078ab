package io.adverb.abi;

import io.adverb.linux.InetSockets;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.StringJoiner;

/** Converts IP addresses to and from GIDs, and GIDs to and from the text of sysfs. */
public final class GidCodec {
    private static final int GID_BYTES = 16;

    private GidCodec() {}

    public static byte[] toGid(InetAddress address) {
        byte[] bytes = address.getAddress();
        return bytes.length == GID_BYTES
                ? bytes
                : ByteBuffer.allocate(GID_BYTES)
                        .putShort(10, (short) -1)
                        .put(12, bytes)
                        .array();
    }

    public static InetAddress fromGid(byte[] gid) {
        return InetSockets.address(gid, 0);
    }

    /** Returns a GID or a GUID as sysfs writes it: groups of four digits, with colons between them. */
    public static String gidText(byte[] gid) {
        StringJoiner groups = new StringJoiner(":");
        for (int at = 0; at < gid.length; at += 2) {
            groups.add(HexFormat.of().formatHex(gid, at, at + 2));
        }
        return groups.toString();
    }

    /** Reads what {@link #gidText} writes. Text of another kind gives no bytes. */
    public static byte[] parseGid(String text) {
        try {
            return HexFormat.of().parseHex(text.replace(":", ""));
        } catch (IllegalArgumentException notHexadecimal) {
            return new byte[0];
        }
    }
}
