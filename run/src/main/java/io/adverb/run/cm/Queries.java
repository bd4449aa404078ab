package io.adverb.run.cm;

import io.adverb.AddressVector;
import io.adverb.QueuePairAttributes;
import io.adverb.abi.Codes;
import io.adverb.abi.GidCodec;
import io.adverb.abi.QpMembers;
import io.adverb.abi.Ucma;
import io.adverb.abi.Ucma.InitQpAttr;
import io.adverb.abi.Ucma.PathRec;
import io.adverb.abi.Ucma.PathRecData;
import io.adverb.abi.Ucma.Query;
import io.adverb.abi.Ucma.QueryAddrResp;
import io.adverb.abi.Ucma.QueryPathResp;
import io.adverb.abi.Ucma.QueryRouteResp;
import io.adverb.abi.Uverbs.QpAttr;
import io.adverb.linux.Errno;
import io.adverb.run.device.NativeDevice;
import io.adverb.run.device.NativeDevices;
import io.adverb.run.device.Vectors;
import io.adverb.run.program.CommandError;
import io.adverb.spi.AttributeCodes;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The commands that ask about an ID. */
final class Queries {
    private static final int DEFAULT_PARTITION = 0xffff;
    private static final int SELECT_EXACTLY = 2;
    private static final int RATE_10_GBPS = 3;
    private static final int PACKET_LIFE_TIME = 16;
    private static final int RNR_DELAY_655_MS = 0;

    private final NativeDevices devices;

    Queries(NativeDevices devices) {
        this.devices = devices;
    }

    void route(UcmaRequest request, ProgramCmId id) {
        MemorySegment out =
                request.response(Query.RESPONSE, QueryRouteResp.LAYOUT.size(), QueryRouteResp.IBDEV_INDEX.offset());
        InetSocketAddress local = id.driver().localAddress();
        InetSocketAddress remote = id.driver().remoteAddress();
        SocketAddresses.write(local, QueryRouteResp.SRC_ADDR.slice(out));
        SocketAddresses.write(remote, QueryRouteResp.DST_ADDR.slice(out));
        QueryRouteResp.IBDEV_INDEX.set(out, -1);
        NativeDevice device = deviceOf(id);
        if (local == null || device == null) {
            return;
        }
        QueryRouteResp.IBDEV_INDEX.set(out, device.index());
        QueryRouteResp.NODE_GUID.set(out, Long.reverseBytes(device.guid()));
        QueryRouteResp.PORT_NUM.set(out, 1);
        MemorySegment path = QueryRouteResp.IB_ROUTE.slice(out);
        PathRec.SGID.setBytes(path, GidCodec.toGid(local.getAddress()));
        PathRec.PKEY.set(path, DEFAULT_PARTITION);
        if (remote != null) {
            PathRec.DGID.setBytes(path, GidCodec.toGid(remote.getAddress()));
        }
        AddressVector route = id.driver().route();
        if (route != null) {
            QueryRouteResp.NUM_PATHS.set(out, 1);
            PathRec.FLOW_LABEL.set(path, Integer.reverseBytes(route.flowLabel()));
            PathRec.HOP_LIMIT.set(path, route.hopLimit());
            PathRec.TRAFFIC_CLASS.set(path, route.trafficClass());
            PathRec.REVERSIBLE.set(path, 1);
            PathRec.NUMB_PATH.set(path, 1);
            PathRec.MTU_SELECTOR.set(path, SELECT_EXACTLY);
            PathRec.MTU.set(path, AttributeCodes.mtuCode(id.driver().pathMtuBytes()));
            PathRec.RATE_SELECTOR.set(path, SELECT_EXACTLY);
            PathRec.RATE.set(path, RATE_10_GBPS);
            PathRec.PACKET_LIFE_TIME_SELECTOR.set(path, SELECT_EXACTLY);
            PathRec.PACKET_LIFE_TIME.set(path, PACKET_LIFE_TIME);
        }
    }

    void query(UcmaRequest request, ProgramCmId id) {
        switch (Query.OPTION.getInt(request.in())) {
            case Ucma.RDMA_USER_CM_QUERY_ADDR -> addresses(request, id, false);
            case Ucma.RDMA_USER_CM_QUERY_GID -> addresses(request, id, true);
            case Ucma.RDMA_USER_CM_QUERY_PATH -> path(request, id);
            default -> throw new CommandError(Errno.ENOSYS, "there is no such query");
        }
    }

    void queuePairAttributes(UcmaRequest request, ProgramCmId id) {
        MemorySegment out = request.response(InitQpAttr.RESPONSE);
        QueuePairAttributes attributes =
                id.driver().attributesFor(AttributeCodes.state(InitQpAttr.QP_STATE.getInt(request.in())));
        int mask = AttributeCodes.write(attributes, new QpMembers(QpAttr.LAYOUT, out)::set);
        if (attributes.has(QueuePairAttributes.Name.ADDRESS_VECTOR)) {
            Vectors.toAhAttr(
                    attributes.addressVector(), devices.gidsOf(attributes.addressVector()), QpAttr.AH_ATTR.slice(out));
            mask |= Codes.IBV_QP_AV;
        }
        // Programs with a limited count of RNR retries rely on how long Linux makes each.
        QpAttr.MIN_RNR_TIMER.set(out, RNR_DELAY_655_MS);
        QpAttr.QP_ATTR_MASK.set(out, mask);
    }

    private void addresses(UcmaRequest request, ProgramCmId id, boolean asGids) {
        MemorySegment out =
                request.response(Query.RESPONSE, QueryAddrResp.LAYOUT.size(), QueryAddrResp.IBDEV_INDEX.offset());
        QueryAddrResp.SRC_SIZE.set(
                out, write(id, id.driver().localAddress(), asGids, QueryAddrResp.SRC_ADDR.slice(out)));
        QueryAddrResp.DST_SIZE.set(
                out, write(id, id.driver().remoteAddress(), asGids, QueryAddrResp.DST_ADDR.slice(out)));
        QueryAddrResp.IBDEV_INDEX.set(out, -1);
        NativeDevice device = deviceOf(id);
        if (device != null) {
            QueryAddrResp.IBDEV_INDEX.set(out, device.index());
            QueryAddrResp.NODE_GUID.set(out, Long.reverseBytes(device.guid()));
            QueryAddrResp.PORT_NUM.set(out, 1);
            QueryAddrResp.PKEY.set(out, DEFAULT_PARTITION);
        }
    }

    private static int write(ProgramCmId id, @Nullable InetSocketAddress address, boolean asGid, MemorySegment struct) {
        return asGid
                ? SocketAddresses.writeAsGid(address, id.portSpace, struct)
                : SocketAddresses.write(address, struct);
    }

    /** Here the path is a subnet administrator's record, as it would be on the wire. */
    private static void path(UcmaRequest request, ProgramCmId id) {
        int headerBytes = QueryPathResp.LAYOUT.size();
        MemorySegment out = request.response(Query.RESPONSE, headerBytes + PathRecData.LAYOUT.size(), headerBytes);
        AddressVector route = id.driver().route();
        InetSocketAddress local = id.driver().localAddress();
        if (route == null || local == null) {
            return;
        }
        int exactly = SELECT_EXACTLY << 6;
        ByteBuffer record = ByteBuffer.allocate(PathRecData.PATH_REC.size())
                .putLong(0)
                .put(GidCodec.toGid(route.destination()))
                .put(GidCodec.toGid(local.getAddress()))
                .putInt(0)
                .putInt(route.flowLabel() << 8 | route.hopLimit())
                .put((byte) route.trafficClass())
                .put((byte) 0x81)
                .putShort((short) DEFAULT_PARTITION)
                .putShort((short) route.serviceLevel())
                .put((byte) (exactly | AttributeCodes.mtuCode(id.driver().pathMtuBytes())))
                .put((byte) (exactly | RATE_10_GBPS))
                .put((byte) (exactly | PACKET_LIFE_TIME));
        MemorySegment data = out.asSlice(headerBytes);
        QueryPathResp.NUM_PATHS.set(out, 1);
        PathRecData.FLAGS.set(data, Ucma.IB_PATH_GMP | Ucma.IB_PATH_PRIMARY | Ucma.IB_PATH_BIDIRECTIONAL);
        PathRecData.PATH_REC.setBytes(data, record.array());
    }

    /**
     * An ID on a wildcard belongs to no device. In Linux, neither does one that is only bound to loopback, and libfabric
     * takes that as its cue to look for a better address. So it is here, if the user has chosen a better one.
     */
    @Nullable
    NativeDevice deviceOf(ProgramCmId id) {
        InetSocketAddress local = id.driver().localAddress();
        if (local == null || local.getAddress().isAnyLocalAddress()) {
            return null;
        }
        NativeDevice device = devices.deviceOf(local.getAddress());
        boolean isOnDevice = !local.getAddress().isLoopbackAddress()
                || id.driver().remoteAddress() != null
                || device.gids().primary().address().isLoopbackAddress();
        return isOnDevice ? device : null;
    }
}
