package io.adverb.run.device;

import io.adverb.AddressVector;
import io.adverb.abi.Field;
import io.adverb.abi.GidCodec;
import io.adverb.abi.Uverbs.AhAttr;
import io.adverb.abi.Uverbs.GlobalRoute;
import io.adverb.abi.Uverbs.QpDest;
import io.adverb.linux.Errno;
import io.adverb.linux.InetSockets;
import io.adverb.run.program.CommandError;
import io.adverb.run.program.Log;
import io.adverb.soft.link.HostAddress;
import io.adverb.spi.RateCodes;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;

/** Converts address vectors. The kernel has two structures for one, with the same members in different places. */
public final class Vectors {
    private static final Field[][] SAME_MEMBERS = {
        {QpDest.DGID, GlobalRoute.DGID},
        {QpDest.FLOW_LABEL, GlobalRoute.FLOW_LABEL},
        {QpDest.SGID_INDEX, GlobalRoute.SGID_INDEX},
        {QpDest.HOP_LIMIT, GlobalRoute.HOP_LIMIT},
        {QpDest.TRAFFIC_CLASS, GlobalRoute.TRAFFIC_CLASS},
        {QpDest.DLID, AhAttr.DLID},
        {QpDest.SL, AhAttr.SL},
        {QpDest.STATIC_RATE, AhAttr.STATIC_RATE},
        {QpDest.IS_GLOBAL, AhAttr.IS_GLOBAL},
        {QpDest.PORT_NUM, AhAttr.PORT_NUM}
    };

    private Vectors() {}

    /** Reads an {@link AhAttr}, which opens with its {@link GlobalRoute}. */
    public static AddressVector fromAhAttr(MemorySegment attr, GidTable gids, Log log) {
        CommandError.unless(AhAttr.PORT_NUM.getInt(attr) == 1, Errno.EINVAL, "the device has only port 1");
        if (AhAttr.IS_GLOBAL.getInt(attr) == 0) {
            log.say("a program addressed its peer by LID alone, and RoCE needs a GID;"
                    + " give it a GID index, such as -g 0 for ibv_*_pingpong or -x 0 for perftest");
            throw new CommandError(Errno.EINVAL, "RoCE needs a global route");
        }
        HostAddress source = gids.entry(GlobalRoute.SGID_INDEX.getInt(attr));
        InetAddress destination = InetSockets.address(GlobalRoute.DGID.getBytes(attr), source.interfaceIndex());
        CommandError.unless(!destination.isAnyLocalAddress(), Errno.EINVAL, "the destination GID is zero");
        CommandError.unless(
                destination.getClass() == source.address().getClass(),
                Errno.EINVAL,
                "one GID is IPv4 and the other IPv6");
        // Like rxe, the device records no static rate: libraries copy one from the path without meaning it.
        return AddressVector.to(destination)
                .source(source.address())
                .flowLabel(GlobalRoute.FLOW_LABEL.getInt(attr) & 0xfffff)
                .hopLimit(GlobalRoute.HOP_LIMIT.getInt(attr))
                .trafficClass(GlobalRoute.TRAFFIC_CLASS.getInt(attr))
                .serviceLevel(AhAttr.SL.getInt(attr) & 0xf)
                .destinationLid(AhAttr.DLID.getInt(attr));
    }

    public static void toAhAttr(AddressVector vector, GidTable gids, MemorySegment attr) {
        InetAddress source = vector.source();
        GlobalRoute.DGID.setBytes(attr, GidCodec.toGid(vector.destination()));
        GlobalRoute.SGID_INDEX.set(attr, source == null ? 0 : Math.max(gids.indexOf(source), 0));
        GlobalRoute.FLOW_LABEL.set(attr, vector.flowLabel());
        GlobalRoute.HOP_LIMIT.set(attr, vector.hopLimit());
        GlobalRoute.TRAFFIC_CLASS.set(attr, vector.trafficClass());
        AhAttr.DLID.set(attr, vector.destinationLid());
        AhAttr.SL.set(attr, vector.serviceLevel());
        AhAttr.STATIC_RATE.set(attr, RateCodes.code(vector.rateMegabitsPerSecond()));
        AhAttr.IS_GLOBAL.set(attr, 1);
        AhAttr.PORT_NUM.set(attr, vector.port());
    }

    public static AddressVector fromQpDest(MemorySegment dest, GidTable gids, Log log) {
        MemorySegment attr = AhAttr.LAYOUT.allocate();
        for (Field[] pair : SAME_MEMBERS) {
            pair[1].slice(attr).copyFrom(pair[0].slice(dest));
        }
        return fromAhAttr(attr, gids, log);
    }

    public static void toQpDest(AddressVector vector, GidTable gids, MemorySegment dest) {
        MemorySegment attr = AhAttr.LAYOUT.allocate();
        toAhAttr(vector, gids, attr);
        for (Field[] pair : SAME_MEMBERS) {
            pair[0].slice(dest).copyFrom(pair[1].slice(attr));
        }
    }
}
