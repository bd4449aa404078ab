package io.adverb.fuzz;

import static io.adverb.abi.Codes.IBV_ACCESS_REMOTE_READ;
import static io.adverb.abi.Codes.IBV_QPS_INIT;
import static io.adverb.abi.Codes.IBV_QPS_RESET;
import static io.adverb.abi.Codes.IBV_QPS_RTR;
import static io.adverb.abi.Codes.IBV_QPS_RTS;
import static io.adverb.abi.Codes.IBV_QPT_RC;
import static io.adverb.abi.Codes.IBV_QPT_UD;
import static io.adverb.abi.Codes.IBV_QP_ACCESS_FLAGS;
import static io.adverb.abi.Codes.IBV_QP_AV;
import static io.adverb.abi.Codes.IBV_QP_DEST_QPN;
import static io.adverb.abi.Codes.IBV_QP_MAX_DEST_RD_ATOMIC;
import static io.adverb.abi.Codes.IBV_QP_MAX_QP_RD_ATOMIC;
import static io.adverb.abi.Codes.IBV_QP_MIN_RNR_TIMER;
import static io.adverb.abi.Codes.IBV_QP_PATH_MTU;
import static io.adverb.abi.Codes.IBV_QP_PKEY_INDEX;
import static io.adverb.abi.Codes.IBV_QP_PORT;
import static io.adverb.abi.Codes.IBV_QP_QKEY;
import static io.adverb.abi.Codes.IBV_QP_RETRY_CNT;
import static io.adverb.abi.Codes.IBV_QP_RNR_RETRY;
import static io.adverb.abi.Codes.IBV_QP_RQ_PSN;
import static io.adverb.abi.Codes.IBV_QP_SQ_PSN;
import static io.adverb.abi.Codes.IBV_QP_STATE;
import static io.adverb.abi.Codes.IBV_QP_TIMEOUT;
import static io.adverb.abi.VerbsCommand.ALLOC_MW;
import static io.adverb.abi.VerbsCommand.ALLOC_PD;
import static io.adverb.abi.VerbsCommand.CREATE_AH;
import static io.adverb.abi.VerbsCommand.CREATE_COMP_CHANNEL;
import static io.adverb.abi.VerbsCommand.CREATE_CQ;
import static io.adverb.abi.VerbsCommand.CREATE_QP;
import static io.adverb.abi.VerbsCommand.CREATE_SRQ;
import static io.adverb.abi.VerbsCommand.CREATE_XSRQ;
import static io.adverb.abi.VerbsCommand.EX_CREATE_CQ;
import static io.adverb.abi.VerbsCommand.EX_CREATE_QP;
import static io.adverb.abi.VerbsCommand.GET_CONTEXT;
import static io.adverb.abi.VerbsCommand.MODIFY_QP;
import static io.adverb.abi.VerbsCommand.POST_SEND;
import static io.adverb.abi.VerbsCommand.REG_MR;
import static io.adverb.abi.VerbsCommand.RESIZE_CQ;
import static io.adverb.fuzz.GuardedMemory.ZONE_BYTES;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.adverb.abi.Field;
import io.adverb.abi.GidCodec;
import io.adverb.abi.Ioctl;
import io.adverb.abi.Ioctl.Attribute;
import io.adverb.abi.Rxe;
import io.adverb.abi.RxeRing;
import io.adverb.abi.Struct;
import io.adverb.abi.Uverbs;
import io.adverb.abi.VerbsCommand;
import io.adverb.fuzz.GuardedMemory.Zone;
import io.adverb.linux.FileId;
import io.adverb.run.verbs.VerbsAgent;
import io.adverb.testkit.network.SimulatedPacket;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The agent of {@code /dev/infiniband/uverbs0}: its commands, and the rings that it shares with a program. */
final class UverbsPlay extends AgentPlay {
    private static final List<VerbsCommand> COMMANDS = List.of(VerbsCommand.values());
    private static final int DRIVER_BYTES = 32;
    private static final int ALL_RIGHTS = 31;

    private record Pair(int handle, int number, int type, RxeRing sends, RxeRing receives) {}

    private final VerbsAgent agent = new VerbsAgent(device, loop, devices, groupSources, page, log);
    private final int file = keep(agent.open(devices.first(), 1));
    private final GuardedMemory memory = new GuardedMemory();
    private final List<SimulatedPacket> sent = network.tap();
    private final ProgramRings rings = new ProgramRings(input, file, memory, this);

    /** What the agent last answered for each member, which later requests name again. */
    private final Map<String, Long> learned = new HashMap<>();

    private final List<Pair> pairs = new ArrayList<>();
    private Pair pair = new Pair(0, 0, IBV_QPT_RC, null, null);
    private Zone zone = Zone.OPEN;
    private int state = IBV_QPS_INIT;
    private boolean careful = true;

    UverbsPlay(Input input) {
        super(input);
        List.of(GET_CONTEXT, ALLOC_PD, CREATE_COMP_CHANNEL, CREATE_CQ, REG_MR, CREATE_AH, CREATE_QP, CREATE_QP)
                .forEach(this::issue);
        connect();
        careful = false;
    }

    @Override
    void step() {
        if (input.oneIn(4) && !pairs.isEmpty()) {
            pair = input.oneOf(pairs);
        }
        switch (input.below(16)) {
            case 0, 1, 2, 3 -> {
                rings.postSend(pair.sends, pair.type, partner().number, learned);
                ringDoorbell();
            }
            case 4, 5 -> rings.postReceive(partner().receives);
            case 6, 7 -> connect();
            case 8 -> passTime();
            case 9 -> rings.scribble();
            default -> {
                zone = input.oneOf(List.of(Zone.values()));
                state = input.below(7);
                issue(input.oneOf(COMMANDS));
            }
        }
        settle();
        rings.takeCompletions();
    }

    @Override
    void judge() {
        super.judge();
        memory.check();
        sent.forEach(packet -> GuardedMemory.checkShowsNoGuard(packet.bytes()));
    }

    @Override
    int turn() {
        return agent.turn() ? 1 : 0;
    }

    @Override
    void closeAgent() {
        rings.close();
        agent.close();
    }

    @Override
    void fill(Field field, MemorySegment struct) {
        if (field.name().endsWith("gid") && field.size() == 16) {
            InetAddress address = InetAddress.ofLiteral(field.name().equals("gid") ? "239.255.0.1" : "127.0.0.1");
            field.setBytes(struct, GidCodec.toGid(address));
        } else if (field.kind() == Field.Kind.NUMBER) {
            field.set(struct, valueOf(field.name()));
        }
    }

    private long valueOf(String member) {
        return switch (member) {
            case "send_cq_handle", "recv_cq_handle" -> learned.getOrDefault("cq_handle", 0L);
            case "comp_channel" -> learned.getOrDefault("fd", -1L);
            case "qp_handle" -> pair.handle;
            case "dest_qp_num" -> partner().number;
            case "start", "hca_va" -> memory.zone(zone).address();
            case "length" -> ZONE_BYTES;
            case "access_flags" -> zone == Zone.READ_ONLY ? IBV_ACCESS_REMOTE_READ : ALL_RIGHTS;
            case "qp_access_flags" -> 15;
            case "qp_type" -> IBV_QPT_RC + (careful ? 0 : input.below(3));
            case "is_srq" -> !careful && input.oneIn(4) ? 1 : 0;
            case "mw_type" -> 1L + input.below(2);
            case "qp_state" -> state;
            case "attr_mask" -> careful || input.oneIn(2) ? mask() : input.below(4);
            case "cqe", "max_wr", "max_send_wr", "max_recv_wr" -> careful ? 15 : 1L + input.below(32);
            case "max_sge", "max_send_sge", "max_recv_sge", "max_rd_atomic", "max_dest_rd_atomic", "path_mtu" -> 2;
            case "port_num", "is_global", "qkey", "retry_cnt", "rnr_retry", "min_rnr_timer" -> 1;
            case "timeout", "max_inline_data" -> 14;
            default -> member.endsWith("_handle") ? learned.getOrDefault(member, 0L) : 0;
        };
    }

    private int mask() {
        boolean reliable = pair.type == IBV_QPT_RC;
        boolean datagram = pair.type == IBV_QPT_UD;
        int path = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
        int retries = IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;
        return IBV_QP_STATE
                | switch (state) {
                    case IBV_QPS_INIT ->
                        IBV_QP_PORT | IBV_QP_PKEY_INDEX | (datagram ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
                    case IBV_QPS_RTR ->
                        (datagram ? 0 : path) | (reliable ? IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER : 0);
                    case IBV_QPS_RTS -> IBV_QP_SQ_PSN | (reliable ? retries : 0);
                    default -> 0;
                };
    }

    /** Returns the neighbour of the current queue pair if that is of its type, or else the queue pair itself. */
    private Pair partner() {
        int index = pairs.indexOf(pair) ^ 1;
        return index >= 0 && index < pairs.size() && pairs.get(index).type == pair.type ? pairs.get(index) : pair;
    }

    private void connect() {
        boolean wasCareful = careful;
        careful |= !input.oneIn(4);
        for (int end = 0; end < 2; end++) {
            pair = partner();
            for (state = IBV_QPS_RESET; state <= IBV_QPS_RTS; state++) {
                issue(MODIFY_QP);
            }
        }
        careful = wasCareful;
    }

    private void ringDoorbell() {
        int headerBytes = Uverbs.CmdHdr.LAYOUT.size();
        MemorySegment bell = arena.allocate(1024);
        Uverbs.CmdHdr.COMMAND.set(bell, POST_SEND.number());
        bell.asSlice(headerBytes).copyFrom(spoil(POST_SEND.request(), sensible(POST_SEND.request())));
        agent.write(
                call,
                FileId.of(file),
                bell.address(),
                length(headerBytes + POST_SEND.request().size()));
    }

    private void issue(VerbsCommand command) {
        Struct layout = command.request();
        MemorySegment in = careful ? sensible(layout) : spoil(layout, sensible(layout));
        if (command == REG_MR && zone == Zone.READ_ONLY) {
            Uverbs.RegMr.ACCESS_FLAGS.set(in, IBV_ACCESS_REMOTE_READ);
        }
        int inBytes = careful ? layout.size() : Math.min(length(layout.size()), layout.size());
        int outBytes = command.response() == null ? 0 : command.response().size();
        outBytes = careful ? outBytes : length(outBytes);
        int driverBytes = careful ? DRIVER_BYTES : length(DRIVER_BYTES);
        MemorySegment out = reply(outBytes);
        MemorySegment driverOut = reply(driverBytes);
        MemorySegment resized = reply(Rxe.MmapInfo.LAYOUT.size());
        long[][] attributes = {
            {Ioctl.UVERBS_ATTR_WRITE_CMD, Long.BYTES, Integer.toUnsignedLong(command.number())},
            {Ioctl.UVERBS_ATTR_CORE_IN, inBytes, inBytes > Long.BYTES ? in.address() : in.get(JAVA_LONG, 0)},
            {Ioctl.UVERBS_ATTR_CORE_OUT, outBytes, careful ? out.address() : pointerTo(out)},
            {Ioctl.UVERBS_ATTR_UHW_OUT, driverBytes, careful ? driverOut.address() : pointerTo(driverOut)},
            {Ioctl.UVERBS_ATTR_UHW_IN, Long.BYTES, resized.address()}
        };
        if (agent.ioctl(call, FileId.of(file), ioctl(attributes).address()) == 0) {
            REACHED.add(command.name());
            learn(command, in, out, driverOut);
        }
    }

    private MemorySegment ioctl(long[][] attributes) {
        int at = Ioctl.Header.LAYOUT.size();
        MemorySegment request = arena.allocate(4096, Long.BYTES);
        Ioctl.Header.LENGTH.set(request, at + (long) attributes.length * Attribute.LAYOUT.size());
        Ioctl.Header.NUM_ATTRS.set(request, attributes.length);
        for (long[] attribute : attributes) {
            boolean unknown = !careful && input.oneIn(128);
            Attribute.ATTR_ID.set(request, at, unknown ? 0x7777 : attribute[0]);
            Attribute.FLAGS.set(request, at, unknown ? input.below(4) : 0);
            Attribute.LEN.set(request, at, attribute[1]);
            Attribute.DATA.set(request, at, attribute[2]);
            at += Attribute.LAYOUT.size();
        }
        return !careful && input.oneIn(8) ? spoil(Ioctl.Header.LAYOUT, request) : request;
    }

    private void learn(VerbsCommand command, MemorySegment in, MemorySegment out, MemorySegment driverOut) {
        if (command.response() != null) {
            learn(command.response(), out);
        }
        switch (command) {
            case REG_MR -> rings.registered(zone, Uverbs.RegMrResp.LKEY.getInt(out));
            case ALLOC_MW -> learned.put("mw_rkey", learned.get("rkey"));
            case CREATE_AH -> learn(Rxe.CreateAhResp.LAYOUT, driverOut);
            case CREATE_CQ, EX_CREATE_CQ, RESIZE_CQ -> rings.mapCompletions(driverOut);
            case CREATE_SRQ, CREATE_XSRQ -> rings.mapSharedReceives(driverOut);
            case CREATE_QP, EX_CREATE_QP -> {
                pair = new Pair(
                        Uverbs.CreateQpResp.QP_HANDLE.getInt(out),
                        Uverbs.CreateQpResp.QPN.getInt(out),
                        (command == CREATE_QP ? Uverbs.CreateQp.QP_TYPE : Uverbs.ExCreateQp.QP_TYPE).getInt(in),
                        rings.map(Rxe.CreateQpResp.SQ_MI.slice(driverOut)),
                        rings.map(Rxe.CreateQpResp.RQ_MI.slice(driverOut)));
                pairs.add(pair);
            }
            default -> {}
        }
    }

    private void learn(Struct layout, MemorySegment response) {
        for (Field field : layout.fields()) {
            if (field.nested() != null) {
                learn(field.nested(), field.slice(response));
            } else if (field.kind() == Field.Kind.NUMBER) {
                learned.put(field.name(), field.getLong(response));
            }
        }
    }
}
