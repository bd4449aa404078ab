package io.adverb.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.abi.Codes;
import io.adverb.abi.GidCodec;
import io.adverb.abi.Ioctl;
import io.adverb.abi.Ioctl.Attribute;
import io.adverb.abi.Rxe;
import io.adverb.abi.Rxe.RecvWqe;
import io.adverb.abi.Rxe.SendWqe;
import io.adverb.abi.Rxe.Sge;
import io.adverb.abi.RxeRing;
import io.adverb.abi.Uverbs;
import io.adverb.abi.Uverbs.CreateCq;
import io.adverb.abi.Uverbs.CreateQp;
import io.adverb.abi.Uverbs.ModifyQp;
import io.adverb.abi.Uverbs.QpDest;
import io.adverb.abi.Uverbs.RegMr;
import io.adverb.abi.VerbsCommand;
import io.adverb.linux.FileId;
import io.adverb.linux.Syscall;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;

/** As much of libibverbs as the tests need: a context with a domain, a completion queue and a reliable queue pair. */
final class VerbsUser {
    static final long CQ_COOKIE = 0xc0;
    static final long QP_COOKIE = 0x9b;
    static final int ALL_RIGHTS = 15;

    final AgentCaller program;
    final int descriptor;
    final int asyncEvents;
    final int channel;
    final int domain;
    final int completionQueue;
    final int queuePair;
    final int number;
    final RxeRing completions;
    final RxeRing sends;
    final RxeRing receives;
    final MemorySegment out;
    final MemorySegment driverOut;
    private final List<MemorySegment> mappings = new ArrayList<>();

    VerbsUser(AgentCaller program) {
        this.program = program;
        out = program.arena.allocate(512, Long.BYTES);
        driverOut = program.arena.allocate(64, Long.BYTES);
        descriptor = program.openContext();
        asyncEvents = Uverbs.GetContextResp.ASYNC_FD.getInt(must(VerbsCommand.GET_CONTEXT));
        channel = Uverbs.CreateCompChannelResp.FD.getInt(must(VerbsCommand.CREATE_COMP_CHANNEL));
        domain = Uverbs.AllocPdResp.PD_HANDLE.getInt(must(VerbsCommand.ALLOC_PD));
        must(VerbsCommand.CREATE_CQ, CreateCq.CQE, 7, CreateCq.COMP_CHANNEL, channel, CreateCq.USER_HANDLE, CQ_COOKIE);
        completionQueue = Uverbs.CreateCqResp.CQ_HANDLE.getInt(out);
        completions = map(driverOut);
        must(
                VerbsCommand.CREATE_QP,
                CreateQp.USER_HANDLE,
                QP_COOKIE,
                CreateQp.PD_HANDLE,
                domain,
                CreateQp.QP_TYPE,
                Codes.IBV_QPT_RC,
                CreateQp.SEND_CQ_HANDLE,
                completionQueue,
                CreateQp.RECV_CQ_HANDLE,
                completionQueue,
                CreateQp.MAX_SEND_WR,
                1000,
                CreateQp.MAX_RECV_WR,
                15,
                CreateQp.MAX_SEND_SGE,
                2,
                CreateQp.MAX_RECV_SGE,
                2);
        queuePair = Uverbs.CreateQpResp.QP_HANDLE.getInt(out);
        number = Uverbs.CreateQpResp.QPN.getInt(out);
        sends = map(Rxe.CreateQpResp.SQ_MI.slice(driverOut));
        receives = map(Rxe.CreateQpResp.RQ_MI.slice(driverOut));
    }

    /** Issues a command, and returns its errno. */
    int call(VerbsCommand command, Object... members) {
        MemorySegment in = program.struct(command.request(), members);
        return ioctl(request(command.number(), in, out));
    }

    MemorySegment must(VerbsCommand command, Object... members) {
        assertThat(call(command, members)).as(program::log).isZero();
        return out;
    }

    MemorySegment request(int commandNumber, MemorySegment in, MemorySegment response) {
        long inline = in.byteSize() > Long.BYTES
                ? in.address()
                : program.arena.allocate(Long.BYTES).copyFrom(in).get(ValueLayout.JAVA_LONG_UNALIGNED, 0);
        long[][] attributes = {
            {Ioctl.UVERBS_ATTR_WRITE_CMD, Long.BYTES, Integer.toUnsignedLong(commandNumber)},
            {Ioctl.UVERBS_ATTR_CORE_IN, in.byteSize(), inline},
            {Ioctl.UVERBS_ATTR_CORE_OUT, response.byteSize(), response.address()},
            {Ioctl.UVERBS_ATTR_UHW_OUT, driverOut.byteSize(), driverOut.address()}
        };
        int at = Ioctl.Header.LAYOUT.size();
        MemorySegment request = program.arena.allocate(at + (long) attributes.length * Attribute.LAYOUT.size());
        Ioctl.Header.LENGTH.set(request, request.byteSize());
        Ioctl.Header.NUM_ATTRS.set(request, attributes.length);
        for (long[] attribute : attributes) {
            Attribute.ATTR_ID.set(request, at, attribute[0]);
            Attribute.LEN.set(request, at, attribute[1]);
            Attribute.DATA.set(request, at, attribute[2]);
            at += Attribute.LAYOUT.size();
        }
        return request;
    }

    int ioctl(MemorySegment request) {
        return (int) -program.agents.verbs.ioctl(program.call, FileId.of(descriptor), request.address());
    }

    int tryToRegister(long address, long bytes, int rights) {
        return call(
                VerbsCommand.REG_MR,
                RegMr.PD_HANDLE,
                domain,
                RegMr.START,
                address,
                RegMr.HCA_VA,
                address,
                RegMr.LENGTH,
                bytes,
                RegMr.ACCESS_FLAGS,
                rights);
    }

    /** Registers memory with all rights, and returns its key. */
    int register(MemorySegment memory) {
        assertThat(tryToRegister(memory.address(), memory.byteSize(), ALL_RIGHTS))
                .isZero();
        return Uverbs.RegMrResp.LKEY.getInt(out);
    }

    void connectTo(VerbsUser peer) {
        MemorySegment loopback = MemorySegment.ofArray(GidCodec.toGid(InetAddress.ofLiteral("127.0.0.1")));
        MemorySegment dest =
                program.struct(QpDest.LAYOUT, QpDest.DGID, loopback, QpDest.IS_GLOBAL, 1, QpDest.PORT_NUM, 1);
        modify(Codes.IBV_QPS_INIT, Codes.IBV_QP_PORT | Codes.IBV_QP_PKEY_INDEX | Codes.IBV_QP_ACCESS_FLAGS, dest, peer);
        modify(
                Codes.IBV_QPS_RTR,
                Codes.IBV_QP_AV
                        | Codes.IBV_QP_PATH_MTU
                        | Codes.IBV_QP_DEST_QPN
                        | Codes.IBV_QP_RQ_PSN
                        | Codes.IBV_QP_MAX_DEST_RD_ATOMIC
                        | Codes.IBV_QP_MIN_RNR_TIMER,
                dest,
                peer);
        modify(
                Codes.IBV_QPS_RTS,
                Codes.IBV_QP_SQ_PSN
                        | Codes.IBV_QP_TIMEOUT
                        | Codes.IBV_QP_RETRY_CNT
                        | Codes.IBV_QP_RNR_RETRY
                        | Codes.IBV_QP_MAX_QP_RD_ATOMIC,
                dest,
                peer);
    }

    private void modify(int state, int mask, MemorySegment dest, VerbsUser peer) {
        must(
                VerbsCommand.MODIFY_QP,
                ModifyQp.QP_HANDLE,
                queuePair,
                ModifyQp.QP_STATE,
                state,
                ModifyQp.ATTR_MASK,
                mask | Codes.IBV_QP_STATE,
                ModifyQp.PORT_NUM,
                1,
                ModifyQp.QP_ACCESS_FLAGS,
                ALL_RIGHTS,
                ModifyQp.DEST,
                dest,
                ModifyQp.PATH_MTU,
                3,
                ModifyQp.DEST_QP_NUM,
                peer.number,
                ModifyQp.MAX_DEST_RD_ATOMIC,
                4,
                ModifyQp.MAX_RD_ATOMIC,
                4,
                ModifyQp.MIN_RNR_TIMER,
                12,
                ModifyQp.TIMEOUT,
                14,
                ModifyQp.RETRY_CNT,
                2,
                ModifyQp.RNR_RETRY,
                7);
    }

    /** Puts a request in the send ring. It has one piece and is signalled, unless the members say otherwise. */
    void post(int opcode, MemorySegment data, int key, Object... members) {
        List<Object> all = new ArrayList<>(
                List.of(SendWqe.OPCODE, opcode, SendWqe.NUM_SGE, 1, SendWqe.SEND_FLAGS, Codes.IBV_SEND_SIGNALED));
        all.addAll(List.of(members));
        push(sends, program.struct(SendWqe.LAYOUT, all.toArray()), data, key);
    }

    void postReceive(long id, MemorySegment buffer, int key) {
        push(receives, program.struct(RecvWqe.LAYOUT, RecvWqe.WR_ID, id, RecvWqe.NUM_SGE, 1), buffer, key);
    }

    MemorySegment doorbell() {
        MemorySegment bell = program.arena.allocate(32);
        Uverbs.CmdHdr.COMMAND.set(bell, VerbsCommand.POST_SEND.number());
        Uverbs.PostSend.QP_HANDLE.set(bell, Uverbs.CmdHdr.LAYOUT.size(), queuePair);
        return bell;
    }

    long ringDoorbell() {
        MemorySegment bell = doorbell();
        return program.write(descriptor, bell.address(), bell.byteSize());
    }

    MemorySegment awaitCompletion() {
        program.await(() -> completions.producer() != completions.consumer());
        MemorySegment slot =
                completions.memory().asSlice(completions.slot(completions.consumer()), Uverbs.Wc.LAYOUT.size());
        MemorySegment completion = Uverbs.Wc.LAYOUT.allocate().copyFrom(slot);
        completions.setConsumer(completions.next(completions.consumer()));
        return completion;
    }

    int awaitStatus() {
        return Uverbs.Wc.STATUS.getInt(awaitCompletion());
    }

    /** Lets go of the context as a dying process does, with nothing destroyed. */
    void abandon() {
        mappings.forEach(mapping -> Syscall.MUNMAP.call(mapping.address(), mapping.byteSize()));
        List.of(descriptor, asyncEvents, channel).forEach(program::close);
    }

    private void push(RxeRing ring, MemorySegment header, MemorySegment data, int key) {
        MemorySegment slot = ring.memory().asSlice(ring.slot(ring.producer()), ring.slotBytes());
        slot.copyFrom(header)
                .asSlice(header.byteSize())
                .copyFrom(program.struct(
                        Sge.LAYOUT, Sge.ADDR, data.address(), Sge.LENGTH, data.byteSize(), Sge.LKEY, key));
        ring.setProducer(ring.next(ring.producer()));
    }

    private RxeRing map(MemorySegment info) {
        long bytes = Rxe.MmapInfo.SIZE.getLong(info);
        long address = Syscall.MMAP.call(0, bytes, 3, 1, descriptor, Rxe.MmapInfo.OFFSET.getLong(info));
        mappings.add(MemorySegment.ofAddress(address).reinterpret(bytes));
        return RxeRing.attach(mappings.getLast());
    }
}
