package io.adverb.run.verbs;

import io.adverb.abi.GidCodec;
import io.adverb.abi.Ioctl;
import io.adverb.abi.Ioctl.GidEntry;
import io.adverb.linux.Errno;
import io.adverb.run.device.GidTable;
import io.adverb.run.program.CommandError;
import io.adverb.soft.link.HostAddress;
import java.lang.foreign.MemorySegment;

/** The ioctls that read the GID table, as in Linux's {@code uverbs_std_types_device.c}. */
final class GidQueries {
    private static final int ATTRIBUTES = 4;

    private GidQueries() {}

    static void entry(GidTable gids, IoctlAttributes ioctl) {
        check(ioctl, Ioctl.UVERBS_ATTR_QUERY_GID_ENTRY_FLAGS);
        CommandError.unless(
                ioctl.get(Ioctl.UVERBS_ATTR_QUERY_GID_ENTRY_PORT).data() == 1,
                Errno.EINVAL,
                "the device has only port 1");
        int room = ioctl.get(Ioctl.UVERBS_ATTR_QUERY_GID_ENTRY_RESP_ENTRY).bytes();
        MemorySegment out = MemorySegment.ofArray(new byte[Math.max(room, GidEntry.LAYOUT.size())]);
        describe(gids, ioctl.get(Ioctl.UVERBS_ATTR_QUERY_GID_ENTRY_GID_INDEX).data(), out);
        ioctl.put(Ioctl.UVERBS_ATTR_QUERY_GID_ENTRY_RESP_ENTRY, out);
    }

    static void table(GidTable gids, IoctlAttributes ioctl) {
        check(ioctl, Ioctl.UVERBS_ATTR_QUERY_GID_TABLE_FLAGS);
        long entryBytes =
                ioctl.get(Ioctl.UVERBS_ATTR_QUERY_GID_TABLE_ENTRY_SIZE).data();
        int room = ioctl.get(Ioctl.UVERBS_ATTR_QUERY_GID_TABLE_RESP_ENTRIES).bytes();
        CommandError.unless(
                entryBytes >= GidEntry.LAYOUT.size() && room >= entryBytes,
                Errno.EINVAL,
                "there is no room for an entry");
        MemorySegment out = MemorySegment.ofArray(new byte[room]);
        long count = 0;
        for (int index = 0; index < gids.length(); index++) {
            if (gids.find(index) != null) {
                CommandError.unless(count < room / entryBytes, Errno.EINVAL, "there is no room for every entry");
                describe(gids, index, out.asSlice(count++ * entryBytes));
            }
        }
        ioctl.put(Ioctl.UVERBS_ATTR_QUERY_GID_TABLE_RESP_ENTRIES, out.asSlice(0, count * entryBytes));
        ioctl.put(Ioctl.UVERBS_ATTR_QUERY_GID_TABLE_RESP_NUM_ENTRIES, MemorySegment.ofArray(new long[] {count}));
    }

    private static void check(IoctlAttributes ioctl, int flagsAttribute) {
        ioctl.checkKnown(ATTRIBUTES);
        CommandError.unless((int) ioctl.get(flagsAttribute).data() == 0, Errno.EINVAL, "no flag is known");
    }

    private static void describe(GidTable gids, long index, MemorySegment out) {
        HostAddress entry = gids.entry(index);
        GidEntry.GID.setBytes(out, GidCodec.toGid(entry.address()));
        GidEntry.GID_INDEX.set(out, index);
        GidEntry.PORT_NUM.set(out, 1);
        GidEntry.GID_TYPE.set(out, Ioctl.IB_UVERBS_GID_TYPE_ROCE_V2);
        GidEntry.NETDEV_IFINDEX.set(out, entry.interfaceIndex());
    }
}
