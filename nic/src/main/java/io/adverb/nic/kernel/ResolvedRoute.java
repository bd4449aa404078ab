package io.adverb.nic.kernel;

import io.adverb.AddressVector;
import io.adverb.abi.GidCodec;
import io.adverb.abi.Ucma;
import io.adverb.abi.Ucma.PathRec;
import io.adverb.abi.Ucma.QueryRouteResp;
import io.adverb.linux.InetSockets;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** What the kernel knows of an ID's addresses and path: an {@link Ucma.QueryRouteResp}. */
record ResolvedRoute(MemorySegment values) {
    @Nullable
    InetSocketAddress local() {
        return InetSockets.decode(QueryRouteResp.SRC_ADDR.getBytes(values));
    }

    @Nullable
    InetSocketAddress remote() {
        InetSocketAddress remote = InetSockets.decode(QueryRouteResp.DST_ADDR.getBytes(values));
        return remote == null || remote.getAddress().isAnyLocalAddress() ? null : remote;
    }

    /** Tells whether the kernel has tied the ID to another device than this. */
    boolean isForeignTo(KernelDevice device) {
        return guid() != 0 && guid() != device.guid();
    }

    /** Says which device the kernel has tied the ID to, and how to open that. */
    String otherDevice() {
        String name = SysfsDevice.all().stream()
                .filter(device -> device.guid() == guid())
                .map(SysfsDevice::name)
                .findFirst()
                .orElse("another device");
        return "the address is served by " + name + ": open that, as Device.openFor does";
    }

    int port() {
        return Math.max(1, QueryRouteResp.PORT_NUM.getInt(values));
    }

    /** Returns 0 while there is no path. */
    int pathMtuBytes() {
        return hasPath() ? KernelPorts.mtuBytes(PathRec.MTU.getInt(QueryRouteResp.IB_ROUTE.slice(values))) : 0;
    }

    @Nullable
    AddressVector vector() {
        if (!hasPath()) {
            return null;
        }
        MemorySegment path = QueryRouteResp.IB_ROUTE.slice(values);
        return AddressVector.to(GidCodec.fromGid(PathRec.DGID.getBytes(path)))
                .source(GidCodec.fromGid(PathRec.SGID.getBytes(path)))
                .port(port())
                .hopLimit(PathRec.HOP_LIMIT.getInt(path))
                .trafficClass(PathRec.TRAFFIC_CLASS.getInt(path))
                .flowLabel(Integer.reverseBytes(PathRec.FLOW_LABEL.getInt(path)) & 0xfffff)
                .serviceLevel(PathRec.SL.getInt(path) & 0xf)
                .destinationLid(Character.reverseBytes((char) PathRec.DLID.getInt(path)));
    }

    private boolean hasPath() {
        return QueryRouteResp.NUM_PATHS.getInt(values) > 0;
    }

    private long guid() {
        return Long.reverseBytes(QueryRouteResp.NODE_GUID.getLong(values));
    }
}
