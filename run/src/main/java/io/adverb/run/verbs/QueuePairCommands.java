package io.adverb.run.verbs;

import io.adverb.Limit;
import io.adverb.QueuePair;
import io.adverb.QueuePairAttributes;
import io.adverb.QueuePairAttributes.Name;
import io.adverb.abi.Codes;
import io.adverb.abi.Field;
import io.adverb.abi.GidCodec;
import io.adverb.abi.QpMembers;
import io.adverb.abi.Rxe;
import io.adverb.abi.Uverbs.AttachMcast;
import io.adverb.abi.Uverbs.CreateAh;
import io.adverb.abi.Uverbs.CreateAhResp;
import io.adverb.abi.Uverbs.CreateQp;
import io.adverb.abi.Uverbs.CreateQpResp;
import io.adverb.abi.Uverbs.DestroyQp;
import io.adverb.abi.Uverbs.DestroyQpResp;
import io.adverb.abi.Uverbs.ExCreateQp;
import io.adverb.abi.Uverbs.ExCreateQpResp;
import io.adverb.abi.Uverbs.ExModifyQpResp;
import io.adverb.abi.Uverbs.ModifyQp;
import io.adverb.abi.Uverbs.QueryQp;
import io.adverb.abi.Uverbs.QueryQpResp;
import io.adverb.linux.Errno;
import io.adverb.run.device.GroupSources;
import io.adverb.run.device.Vectors;
import io.adverb.run.program.CommandError;
import io.adverb.run.program.Log;
import io.adverb.soft.SoftDevice;
import io.adverb.soft.SoftDomain;
import io.adverb.spi.AddressHandleDriver;
import io.adverb.spi.AttributeCodes;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;

/** The commands on queue pairs and address handles. */
final class QueuePairCommands {
    /** What the kernel takes for a change, whether or not a device can do it. */
    private static final int KNOWN_ATTRIBUTES = (Codes.IBV_QP_DEST_QPN * 2 - 1) | Codes.IBV_QP_RATE_LIMIT;

    private static final int UNSUPPORTED_ATTRIBUTES = Codes.IBV_QP_ALT_PATH | Codes.IBV_QP_RATE_LIMIT;

    private static final int CAP_NET_RAW = 13;

    /** rxe's limit, which no query reports. The adapter would take more. */
    private static final int MAX_INLINE_BYTES = 512;

    private final SoftDevice device;
    private final DataPath dataPath;
    private final Log log;
    private final GroupSources groupSources;

    QueuePairCommands(SoftDevice device, DataPath dataPath, GroupSources groupSources, Log log) {
        this.device = device;
        this.dataPath = dataPath;
        this.log = log;
        this.groupSources = groupSources;
    }

    /** After the response's address, the older request is the start of the extended one. */
    void create(UverbsContext context, UverbsRequest request) {
        MemorySegment older = request.in().asSlice(CreateQp.USER_HANDLE.offset());
        create(context, request, ExCreateQp.LAYOUT.allocate().copyFrom(older));
    }

    void createExtended(UverbsContext context, UverbsRequest request) {
        CommandError.unless(
                (ExCreateQp.COMP_MASK.getInt(request.in()) | ExCreateQp.CREATE_FLAGS.getInt(request.in())) == 0,
                Errno.EOPNOTSUPP,
                "no flag is supported");
        create(context, request, request.in());
        ExCreateQpResp.RESPONSE_LENGTH.set(request.out(), request.responseBytes());
    }

    private void create(UverbsContext context, UverbsRequest request, MemorySegment in) {
        MemorySegment driverOut = request.driverOut(Rxe.CreateQpResp.LAYOUT);
        Handles handles = context.handles;
        boolean shares = ExCreateQp.IS_SRQ.getInt(in) != 0;
        NativeQueuePair.Plan plan = new NativeQueuePair.Plan(
                typeOf(ExCreateQp.QP_TYPE.getInt(in)),
                handles.get(ExCreateQp.PD_HANDLE.getInt(in), SoftDomain.class),
                handles.get(ExCreateQp.SEND_CQ_HANDLE.getInt(in), ProgramCompletionQueue.class),
                handles.get(ExCreateQp.RECV_CQ_HANDLE.getInt(in), ProgramCompletionQueue.class),
                shares ? handles.get(ExCreateQp.SRQ_HANDLE.getInt(in), SharedQueue.class) : null,
                atMost(in, ExCreateQp.MAX_SEND_WR, DeviceCommands.MAX_QUEUE_DEPTH),
                shares ? 0 : atMost(in, ExCreateQp.MAX_RECV_WR, DeviceCommands.MAX_QUEUE_DEPTH),
                atMost(in, ExCreateQp.MAX_SEND_SGE, device.limit(Limit.PIECES)),
                shares ? 0 : atMost(in, ExCreateQp.MAX_RECV_SGE, device.limit(Limit.PIECES)),
                atMost(in, ExCreateQp.MAX_INLINE_DATA, MAX_INLINE_BYTES),
                ExCreateQp.SQ_SIG_ALL.getInt(in) != 0);
        NativeQueuePair queuePair = new NativeQueuePair(
                device, dataPath, context, plan, context.eventsOf(ExCreateQp.USER_HANDLE.getLong(in)));
        List<Object> uses = new ArrayList<>(List.of(plan.domain(), plan.sendCompletions(), plan.receiveCompletions()));
        if (plan.shared() != null) {
            uses.add(plan.shared());
        }
        queuePair.describeRings(driverOut);
        CreateQpResp.QP_HANDLE.set(request.out(), handles.add(queuePair, queuePair::close, uses));
        CreateQpResp.QPN.set(request.out(), queuePair.driver.number());
        queuePair.describeCapacity(request.out().asSlice(CreateQpResp.MAX_SEND_WR.offset()));
    }

    void modifyExtended(UverbsContext context, UverbsRequest request) {
        modify(context, request);
        ExModifyQpResp.RESPONSE_LENGTH.set(request.out(), request.responseBytes());
    }

    void modify(UverbsContext context, UverbsRequest request) {
        MemorySegment in = request.in();
        NativeQueuePair queuePair = context.handles.get(ModifyQp.QP_HANDLE.getInt(in), NativeQueuePair.class);
        int mask = ModifyQp.ATTR_MASK.getInt(in);
        CommandError.unless(
                (mask & (~KNOWN_ATTRIBUTES | UNSUPPORTED_ATTRIBUTES)) == 0,
                Errno.EOPNOTSUPP,
                "an attribute is not supported");
        CommandError.unless((mask & Codes.IBV_QP_CAP) == 0, Errno.EINVAL, "a queue pair cannot be resized");
        QueuePairAttributes change = AttributeCodes.read(mask, new QpMembers(ModifyQp.LAYOUT, in)::get);
        CommandError.unless(
                !change.has(Name.PARTITION_KEY_INDEX) || change.partitionKeyIndex() == 0,
                Errno.EINVAL,
                "there is one P_Key");
        checkIgnoredAttributes(queuePair, change, in);
        checkDrained(queuePair, change);
        // See modify_qp in Linux's uverbs_cmd.c.
        if (change.has(Name.QUEUE_KEY)
                && change.queueKey() < 0
                && !request.call().hasCapability(CAP_NET_RAW)) {
            log.say(
                    "a program set a Q_Key of 0x80000000 or more, which Linux allows only with CAP_NET_RAW; use a lower one");
            throw new CommandError(Errno.EPERM, "the Q_Key is a controlled one");
        }
        if ((mask & Codes.IBV_QP_AV) != 0) {
            change = change.addressVector(Vectors.fromQpDest(ModifyQp.DEST.slice(in), context.device.gids(), log));
        }
        queuePair.modify(change);
    }

    /**
     * There is one path, and we know the state. Yet Linux's {@code qp_state_table} allows the migration state and the
     * current state in few changes.
     */
    private static void checkIgnoredAttributes(
            NativeQueuePair queuePair, QueuePairAttributes change, MemorySegment in) {
        int mask = ModifyQp.ATTR_MASK.getInt(in);
        if ((mask & (Codes.IBV_QP_CUR_STATE | Codes.IBV_QP_PATH_MIG_STATE)) == 0) {
            return;
        }
        QueuePair.State from = queuePair.driver.query().state();
        QueuePair.State to = change.has(Name.STATE) ? change.state() : from;
        boolean toSending = to == QueuePair.State.READY_TO_SEND;
        CommandError.unless(
                (mask & Codes.IBV_QP_CUR_STATE) == 0
                        || (toSending && ModifyQp.CUR_QP_STATE.getInt(in) <= Codes.IBV_QPS_ERR),
                Errno.EINVAL,
                "only a change to RTS takes the current state");
        CommandError.unless(
                (mask & Codes.IBV_QP_PATH_MIG_STATE) == 0
                        || (queuePair.plan.type() != QueuePair.Type.DATAGRAM
                                && (toSending
                                        ? from != QueuePair.State.SEND_ERROR
                                        : to == from && to == QueuePair.State.SEND_QUEUE_DRAINED)),
                Errno.EINVAL,
                "this change does not take the migration state");
    }

    /** See {@code rxe_qp_chk_attr} in Linux. */
    private static void checkDrained(NativeQueuePair queuePair, QueuePairAttributes change) {
        CommandError.unless(
                !change.has(Name.STATE)
                        || change.state() == QueuePair.State.ERROR
                        || !queuePair.driver.query().draining(),
                Errno.EINVAL,
                "the send queue is still draining");
    }

    void query(UverbsContext context, UverbsRequest request) {
        NativeQueuePair queuePair = context.handles.get(QueryQp.QP_HANDLE.getInt(request.in()), NativeQueuePair.class);
        QueuePairAttributes attributes = queuePair.driver.query();
        MemorySegment out = request.out();
        AttributeCodes.write(attributes, new QpMembers(QueryQpResp.LAYOUT, out)::set);
        QueryQpResp.CUR_QP_STATE.set(out, AttributeCodes.stateCode(attributes.state()));
        QueryQpResp.SQ_DRAINING.set(out, attributes.draining() ? 1 : 0);
        QueryQpResp.SQ_SIG_ALL.set(out, queuePair.plan.signalAll() ? 1 : 0);
        queuePair.describeCapacity(out.asSlice(QueryQpResp.MAX_SEND_WR.offset()));
        if (attributes.has(Name.ADDRESS_VECTOR)) {
            Vectors.toQpDest(attributes.addressVector(), context.device.gids(), QueryQpResp.DEST.slice(out));
        }
    }

    void destroy(UverbsContext context, UverbsRequest request) {
        int handle = DestroyQp.QP_HANDLE.getInt(request.in());
        NativeQueuePair found = context.handles.find(handle, NativeQueuePair.class);
        CommandError.unless(found == null || found.groups.isEmpty(), Errno.EBUSY, "it is still attached to a group");
        DestroyQpResp.EVENTS_REPORTED.set(
                request.out(),
                context.handles.destroy(handle, NativeQueuePair.class).events.settle());
    }

    /** Attaching and detaching have requests of one shape. */
    void setMembership(UverbsContext context, UverbsRequest request, boolean member) {
        NativeQueuePair queuePair =
                context.handles.get(AttachMcast.QP_HANDLE.getInt(request.in()), NativeQueuePair.class);
        InetAddress group = GidCodec.fromGid(AttachMcast.GID.getBytes(request.in()));
        CommandError.unless(group.isMulticastAddress(), Errno.EINVAL, "the GID is not a group's");
        CommandError.unless(
                queuePair.plan.type() == QueuePair.Type.DATAGRAM, Errno.EINVAL, "only datagrams can be multicast");
        if (member) {
            queuePair.driver.attach(group, groupSources.sourceFor(group, context.device.gids()));
            queuePair.groups.add(group);
        } else {
            CommandError.unless(queuePair.groups.remove(group), Errno.EINVAL, "it is not attached to that group");
            queuePair.driver.detach(group);
        }
    }

    /** The handle is also the number by which requests in the send ring name it, and is never 0. */
    void createAddressHandle(UverbsContext context, UverbsRequest request) {
        MemorySegment driverOut = request.driverOut(Rxe.CreateAhResp.LAYOUT);
        SoftDomain domain = context.handles.get(CreateAh.PD_HANDLE.getInt(request.in()), SoftDomain.class);
        AddressHandleDriver destination = domain.createAddressHandle(
                Vectors.fromAhAttr(CreateAh.ATTR.slice(request.in()), context.device.gids(), log));
        int handle = context.handles.add(destination, destination::close, List.of(domain));
        CreateAhResp.AH_HANDLE.set(request.out(), handle);
        Rxe.CreateAhResp.AH_NUM.set(driverOut, handle);
    }

    private static int atMost(MemorySegment in, Field field, long most) {
        if (field.getLong(in) > most) {
            throw new CommandError(Errno.EINVAL, field.name() + " is above " + most);
        }
        return field.getInt(in);
    }

    private static QueuePair.Type typeOf(int code) {
        return switch (code) {
            case Codes.IBV_QPT_RC -> QueuePair.Type.RELIABLE;
            case Codes.IBV_QPT_UC -> QueuePair.Type.UNRELIABLE;
            case Codes.IBV_QPT_UD -> QueuePair.Type.DATAGRAM;
            default -> throw new CommandError(Errno.EOPNOTSUPP, "only RC, UC and UD queue pairs are supported");
        };
    }
}
