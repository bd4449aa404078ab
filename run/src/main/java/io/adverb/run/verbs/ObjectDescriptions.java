package io.adverb.run.verbs;

import io.adverb.abi.Codes;
import io.adverb.abi.Nldev;
import io.adverb.abi.QpMembers;
import io.adverb.abi.Uverbs;
import io.adverb.run.device.NetlinkAttributes;
import io.adverb.soft.SoftDomain;
import io.adverb.spi.AttributeCodes;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** Describes a context's objects for {@code rdma resource}, as the {@code fill_res} functions of Linux's {@code nldev.c} do. */
final class ObjectDescriptions {
    private ObjectDescriptions() {}

    /** Returns the entries of the table that a netlink attribute names. */
    static List<NetlinkAttributes> of(UverbsContext context, int table) {
        Handles handles = context.handles;
        List<NetlinkAttributes> entries = new ArrayList<>();
        switch (table) {
            case Nldev.RDMA_NLDEV_ATTR_RES_CTX ->
                entries.add(new NetlinkAttributes().u32(Nldev.RDMA_NLDEV_ATTR_RES_CTXN, context.number));
            case Nldev.RDMA_NLDEV_ATTR_RES_PD ->
                handles.forEach(
                        SoftDomain.class,
                        (handle, domain) -> entries.add(new NetlinkAttributes()
                                .u32(Nldev.RDMA_NLDEV_ATTR_RES_PDN, handle)
                                .u64(Nldev.RDMA_NLDEV_ATTR_RES_USECNT, handles.userCount(domain))
                                .u32(Nldev.RDMA_NLDEV_ATTR_RES_CTXN, context.number)));
            case Nldev.RDMA_NLDEV_ATTR_RES_CQ ->
                handles.forEach(
                        ProgramCompletionQueue.class,
                        (handle, queue) -> entries.add(new NetlinkAttributes()
                                .u32(Nldev.RDMA_NLDEV_ATTR_RES_CQN, handle)
                                .u32(Nldev.RDMA_NLDEV_ATTR_RES_CQE, queue.capacity())
                                .u64(Nldev.RDMA_NLDEV_ATTR_RES_USECNT, handles.userCount(queue))
                                .u32(Nldev.RDMA_NLDEV_ATTR_RES_CTXN, context.number)));
            case Nldev.RDMA_NLDEV_ATTR_RES_MR ->
                handles.forEach(
                        ProgramRegion.class,
                        (handle, region) -> entries.add(new NetlinkAttributes()
                                .u32(Nldev.RDMA_NLDEV_ATTR_RES_MRN, handle)
                                .u64(Nldev.RDMA_NLDEV_ATTR_RES_MRLEN, region.lengthBytes)
                                .u32(Nldev.RDMA_NLDEV_ATTR_RES_PDN, handles.domainOf(handle))));
            case Nldev.RDMA_NLDEV_ATTR_RES_SRQ ->
                handles.forEach(
                        SharedQueue.class,
                        (handle, _) -> entries.add(new NetlinkAttributes()
                                .u32(Nldev.RDMA_NLDEV_ATTR_RES_SRQN, handle)
                                .u8(Nldev.RDMA_NLDEV_ATTR_RES_TYPE, 0)
                                .u32(Nldev.RDMA_NLDEV_ATTR_RES_PDN, handles.domainOf(handle))));
            default ->
                handles.forEach(
                        NativeQueuePair.class,
                        (handle, queuePair) -> entries.add(
                                describe(queuePair).u32(Nldev.RDMA_NLDEV_ATTR_RES_PDN, handles.domainOf(handle))));
        }
        entries.forEach(entry -> entry.u32(Nldev.RDMA_NLDEV_ATTR_RES_PID, context.processId));
        return entries;
    }

    private static NetlinkAttributes describe(NativeQueuePair queuePair) {
        MemorySegment attr = Uverbs.QpAttr.LAYOUT.allocate();
        AttributeCodes.write(queuePair.driver.query(), new QpMembers(Uverbs.QpAttr.LAYOUT, attr)::set);
        int type = switch (queuePair.plan.type()) {
            case RELIABLE -> Codes.IBV_QPT_RC;
            case UNRELIABLE -> Codes.IBV_QPT_UC;
            case DATAGRAM -> Codes.IBV_QPT_UD;
        };
        NetlinkAttributes entry = new NetlinkAttributes()
                .u32(Nldev.RDMA_NLDEV_ATTR_RES_LQPN, queuePair.driver.number())
                .u8(Nldev.RDMA_NLDEV_ATTR_RES_TYPE, type)
                .u8(Nldev.RDMA_NLDEV_ATTR_RES_STATE, Uverbs.QpAttr.QP_STATE.getInt(attr))
                .u32(Nldev.RDMA_NLDEV_ATTR_RES_SQ_PSN, Uverbs.QpAttr.SQ_PSN.getInt(attr));
        if (Uverbs.QpAttr.PORT_NUM.getInt(attr) != 0) {
            entry.u32(Nldev.RDMA_NLDEV_ATTR_PORT_INDEX, 1);
        }
        return type == Codes.IBV_QPT_UD
                ? entry
                : entry.u32(Nldev.RDMA_NLDEV_ATTR_RES_RQPN, Uverbs.QpAttr.DEST_QP_NUM.getInt(attr))
                        .u32(Nldev.RDMA_NLDEV_ATTR_RES_RQ_PSN, Uverbs.QpAttr.RQ_PSN.getInt(attr))
                        .u8(Nldev.RDMA_NLDEV_ATTR_RES_PATH_MIG_STATE, 0);
    }
}
