package io.adverb.nic.ibverbs;

import static io.adverb.nic.ibverbs.Library.CM;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.adverb.abi.Codes;
import io.adverb.abi.Ucma;
import io.adverb.abi.Ucma.QueryRouteResp;
import io.adverb.abi.Uverbs;
import io.adverb.linux.InetSockets;
import io.adverb.nic.kernel.CmChannel;
import io.adverb.nic.kernel.CmId;
import io.adverb.nic.kernel.StructAccess;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** An {@code rdma_cm_id} that never has a queue pair. So it does not matter that librdmacm opens devices for itself. */
final class CmaId implements CmId {
    private final long id;

    CmaId(long id) {
        this.id = id;
    }

    @Override
    public long key() {
        return id;
    }

    @Override
    public void bind(InetSocketAddress local) {
        runWith("rdma_bind_addr", InetSockets.encode(local));
    }

    @Override
    public void resolveAddress(InetSocketAddress destination) {
        try (Structs structs = new Structs()) {
            CM.run("rdma_resolve_addr", id, 0, structs.bytes(InetSockets.encode(destination)), RESOLVE_TIMEOUT_MILLIS);
        }
    }

    @Override
    public void resolveRoute() {
        CM.run("rdma_resolve_route", id, RESOLVE_TIMEOUT_MILLIS);
    }

    @Override
    public void listen(int backlog) {
        CM.run("rdma_listen", id, backlog);
    }

    @Override
    public void connect(MemorySegment parameters) {
        handshake("rdma_connect", parameters);
    }

    @Override
    public void accept(MemorySegment parameters) {
        handshake("rdma_accept", parameters);
    }

    @Override
    public void establish() {
        CM.run("rdma_establish", id);
    }

    @Override
    public void reject(byte[] privateData) {
        runWith("rdma_reject", privateData);
    }

    @Override
    public void disconnect() {
        CM.run("rdma_disconnect", id);
    }

    @Override
    public void notifyEstablished() {
        CM.run("rdma_notify", id, Codes.IBV_EVENT_COMM_EST);
    }

    @Override
    public MemorySegment attributesFor(int state) {
        try (Structs structs = new Structs()) {
            MemorySegment attributes = structs.zeroed(Ibv.QpAttr.LAYOUT);
            MemorySegment mask = structs.word();
            Ibv.QpAttr.QP_STATE.set(attributes, state);
            CM.run("rdma_init_qp_attr", id, attributes.address(), mask.address());
            MemorySegment converted = Structs.toKernel(attributes, Ibv.QpAttr.LAYOUT, Uverbs.QpAttr.LAYOUT);
            Uverbs.QpAttr.QP_ATTR_MASK.set(converted, mask.get(JAVA_INT, 0));
            return converted;
        }
    }

    @Override
    public MemorySegment queryRoute() {
        MemorySegment head = StructAccess.at(id, Cma.IdHead.LAYOUT);
        MemorySegment route = QueryRouteResp.LAYOUT.allocate();
        QueryRouteResp.SRC_ADDR.setBytes(route, Cma.IdHead.SRC_ADDR.getBytes(head));
        QueryRouteResp.DST_ADDR.setBytes(route, Cma.IdHead.DST_ADDR.getBytes(head));
        QueryRouteResp.PORT_NUM.set(route, Cma.IdHead.PORT_NUM.getInt(head));
        long context = Cma.IdHead.VERBS.getLong(head);
        if (context != 0) {
            long device = StructAccess.getLong(context, Ibv.ContextHead.DEVICE);
            QueryRouteResp.NODE_GUID.set(route, Library.VERBS.call("ibv_get_device_guid", device));
        }
        if (Cma.IdHead.NUM_PATHS.getInt(head) > 0) {
            MemorySegment path = StructAccess.at(Cma.IdHead.PATH_REC.getLong(head), Cma.PathRecHead.LAYOUT);
            QueryRouteResp.NUM_PATHS.set(route, 1);
            Cma.PathRecHead.LAYOUT.copy(path, Ucma.PathRec.LAYOUT, QueryRouteResp.IB_ROUTE.slice(route));
        }
        return route;
    }

    @Override
    public void setOption(int name, int value, int valueBytes) {
        try (Structs structs = new Structs()) {
            MemorySegment word = structs.word();
            word.set(JAVA_INT, 0, value);
            CM.run("rdma_set_option", id, Ucma.RDMA_OPTION_ID, name, word.address(), valueBytes);
        }
    }

    @Override
    public long join(InetAddress group, boolean sendOnly, long tag) {
        try (Structs structs = new Structs()) {
            MemorySegment join = structs.zeroed(Cma.JoinAttr.LAYOUT);
            Cma.JoinAttr.COMP_MASK.set(join, Cma.RDMA_CM_JOIN_MC_ATTR_ADDRESS | Cma.RDMA_CM_JOIN_MC_ATTR_JOIN_FLAGS);
            Cma.JoinAttr.JOIN_FLAGS.set(
                    join, sendOnly ? Ucma.RDMA_MC_JOIN_FLAG_SENDONLY_FULLMEMBER : Ucma.RDMA_MC_JOIN_FLAG_FULLMEMBER);
            Cma.JoinAttr.ADDR.set(join, structs.bytes(encode(group)));
            CM.run("rdma_join_multicast_ex", id, join.address(), tag);
            return tag;
        }
    }

    @Override
    public void leave(InetAddress group, long membership) {
        runWith("rdma_leave_multicast", encode(group));
    }

    @Override
    public void moveTo(CmChannel channel) {
        CM.run("rdma_migrate_id", id, ((CmaChannel) channel).channel);
    }

    @Override
    public void destroy() {
        CM.run("rdma_destroy_id", id);
    }

    private void handshake(String function, MemorySegment parameters) {
        try (Structs structs = new Structs()) {
            MemorySegment converted = structs.fromKernel(parameters, Ucma.ConnParam.LAYOUT, Cma.ConnParam.LAYOUT);
            Cma.ConnParam.PRIVATE_DATA.set(converted, structs.bytes(Ucma.ConnParam.PRIVATE_DATA.getBytes(parameters)));
            CM.run(function, id, converted.address());
        }
    }

    /** Calls a function that takes some bytes, and perhaps their length. */
    private void runWith(String function, byte[] bytes) {
        try (Structs structs = new Structs()) {
            CM.run(function, id, structs.bytes(bytes), bytes.length);
        }
    }

    private static byte[] encode(InetAddress group) {
        return InetSockets.encode(new InetSocketAddress(group, 0));
    }
}
