package io.adverb.run;

import static io.adverb.abi.Codes.IBV_WC_SUCCESS;
import static io.adverb.abi.Codes.IBV_WR_RDMA_WRITE;
import static io.adverb.abi.Codes.IBV_WR_SEND;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.abi.Codes;
import io.adverb.abi.Ioctl;
import io.adverb.abi.Rxe.SendWqe;
import io.adverb.abi.Uverbs;
import io.adverb.abi.Uverbs.AsyncEventDesc;
import io.adverb.abi.Uverbs.DestroyCq;
import io.adverb.abi.Uverbs.DestroyQp;
import io.adverb.abi.Uverbs.Wc;
import io.adverb.abi.VerbsCommand;
import io.adverb.linux.Errno;
import io.adverb.linux.FileId;
import io.adverb.linux.Syscall;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class VerbsAgentTest {
    private static final int BYTES = 1 << 20;
    private static final int LARGEST_PAGE_BYTES = 1 << 16;

    private final AgentCaller program = new AgentCaller();
    private final VerbsUser one = new VerbsUser(program);
    private final VerbsUser other = new VerbsUser(program);
    private final MemorySegment source = map();
    private final MemorySegment target = map();
    private final int sourceKey = one.register(source);
    private final int targetKey = other.register(target);

    @BeforeEach
    void connect() {
        byte[] noise = new byte[BYTES];
        new Random(1).nextBytes(noise);
        source.copyFrom(MemorySegment.ofArray(noise));
        one.connectTo(other);
        other.connectTo(one);
    }

    @AfterEach
    void close() {
        program.close();
        Syscall.MUNMAP.call(source.address(), BYTES);
        Syscall.MUNMAP.call(target.address(), BYTES);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 9, 1024, 1025, 65_536, 65_537, 131_073, BYTES - 3})
    void aSendArrivesWhole(int bytes) {
        other.postReceive(77, target.asSlice(3), targetKey);
        one.post(
                Codes.IBV_WR_SEND_WITH_IMM,
                source.asSlice(0, bytes),
                sourceKey,
                SendWqe.WR_ID,
                5,
                SendWqe.EX,
                0x01020304);
        one.ringDoorbell();
        assertThat(Wc.LAYOUT.describe(other.awaitCompletion()))
                .startsWith("wr_id=77 opcode=128 " + (bytes == 0 ? "ex" : "byte_len"))
                .contains("ex=0x1020304", "wc_flags=2");
        assertThat(target.asSlice(3, bytes).mismatch(source.asSlice(0, bytes))).isNegative();
        assertThat(Wc.WR_ID.getLong(one.awaitCompletion())).isEqualTo(5);
    }

    @Test
    void unsignalledRequestsFreeTheirSlotsAndLeaveNoCompletion() {
        for (int i = 0; i < 1000; i++) {
            write(i * 8, 8, SendWqe.WR_ID, i, SendWqe.SEND_FLAGS, i == 999 ? Codes.IBV_SEND_SIGNALED : 0);
        }
        one.ringDoorbell();
        assertThat(Wc.WR_ID.getLong(one.awaitCompletion())).isEqualTo(999);
        assertThat(one.sends.consumer()).isEqualTo(1000);
        assertThat(target.asSlice(0, 8000).mismatch(source.asSlice(0, 8000))).isNegative();
    }

    @Test
    void aMalformedCommandGetsTheKernelsErrno() {
        int allocate = VerbsCommand.ALLOC_PD.number();
        MemorySegment in = program.struct(Uverbs.AllocPd.LAYOUT);
        MemorySegment nowhere = MemorySegment.ofAddress(16).reinterpret(64);
        assertThat(one.ioctl(nowhere)).isEqualTo(Errno.EFAULT);
        assertThat(one.ioctl(one.request(allocate, nowhere, one.out))).isEqualTo(Errno.EFAULT);
        assertThat(one.ioctl(one.request(allocate, in, nowhere))).isEqualTo(Errno.EFAULT);
        assertThat(one.ioctl(one.request(allocate, in.asSlice(0, 4), one.out))).isEqualTo(Errno.ENOSPC);
        assertThat(one.ioctl(one.request(allocate, in, one.out.asSlice(0, 2)))).isEqualTo(Errno.ENOSPC);
        assertThat(one.ioctl(one.request(99, in, one.out))).isEqualTo(Errno.EOPNOTSUPP);
        MemorySegment request = one.request(allocate, in, one.out);
        Ioctl.Header.METHOD_ID.set(request, 9);
        assertThat(one.ioctl(request)).isEqualTo(Errno.EPROTONOSUPPORT);
        Ioctl.Header.NUM_ATTRS.set(request, 60_000);
        assertThat(one.ioctl(request)).isEqualTo(Errno.EINVAL);
        assertThat(one.call(VerbsCommand.GET_CONTEXT)).isEqualTo(Errno.EINVAL);
        assertStillWorks();
    }

    @Test
    void aHandleIsGoodOnlyInItsContextAndItsLifetime() {
        assertThat(one.call(VerbsCommand.DESTROY_QP, DestroyQp.QP_HANDLE, other.queuePair))
                .isEqualTo(Errno.ENOENT);
        assertThat(one.call(VerbsCommand.QUERY_QP, Uverbs.QueryQp.QP_HANDLE, other.queuePair))
                .isEqualTo(Errno.EINVAL);
        assertThat(one.call(VerbsCommand.DESTROY_QP, DestroyQp.QP_HANDLE, one.domain))
                .isEqualTo(Errno.EINVAL);
        assertThat(one.call(VerbsCommand.DESTROY_CQ, DestroyCq.CQ_HANDLE, one.completionQueue))
                .isEqualTo(Errno.EBUSY);
        assertThat(one.call(VerbsCommand.DEALLOC_PD, Uverbs.DeallocPd.PD_HANDLE, one.domain))
                .isEqualTo(Errno.EBUSY);
        assertStillWorks();
        one.must(VerbsCommand.DESTROY_QP, DestroyQp.QP_HANDLE, one.queuePair);
        assertThat(one.call(VerbsCommand.DESTROY_QP, DestroyQp.QP_HANDLE, one.queuePair))
                .isEqualTo(Errno.ENOENT);
        assertThat(one.ringDoorbell()).isEqualTo(-Errno.EINVAL);
    }

    @Test
    void randomCommandsHarmNoOtherContext() {
        Random random = new Random(4);
        VerbsUser wild = new VerbsUser(program);
        for (int i = 0; i < 4000; i++) {
            VerbsCommand command = VerbsCommand.values()[random.nextInt(VerbsCommand.values().length)];
            MemorySegment in = program.struct(command.request());
            int[] likely = {
                0,
                0,
                0,
                1,
                2,
                4,
                -1,
                random.nextInt(),
                1 + random.nextInt(40),
                wild.domain,
                wild.completionQueue,
                wild.queuePair
            };
            for (long at = 0; at < in.byteSize(); at += Integer.BYTES) {
                in.set(ValueLayout.JAVA_INT, at, likely[random.nextInt(likely.length)]);
            }
            assertThat(wild.ioctl(wild.request(command.number(), in, wild.out))).isBetween(0, Errno.EOPNOTSUPP);
        }
        assertStillWorks();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8})
    void aRingFullOfNoiseFailsOnlyItsQueuePair(int seed) {
        VerbsUser wild = new VerbsUser(program);
        wild.connectTo(wild);
        byte[] noise = new byte[(int) wild.sends.memory().byteSize()];
        new Random(seed).nextBytes(noise);
        wild.sends.memory().copyFrom(MemorySegment.ofArray(noise));
        wild.receives
                .memory()
                .copyFrom(MemorySegment.ofArray(noise)
                        .asSlice(0, wild.receives.memory().byteSize()));
        SendWqe.OPCODE.set(wild.sends.memory(), wild.sends.slot(0), seed);
        wild.ringDoorbell();
        assertThat(wild.awaitStatus()).isNotEqualTo(IBV_WC_SUCCESS);
        assertStillWorks();
    }

    @ParameterizedTest
    @CsvSource({"99, 1, 0, 2", "2, 3, 0, 2", "2, -1, 0, 2", "2, 0, 33, 1"})
    void aBadRequestFailsInItsTurn(int opcode, int pieces, int inlineBytes, int status) {
        write(0, 8);
        one.post(
                opcode, source, sourceKey, SendWqe.NUM_SGE, pieces, SendWqe.LENGTH, inlineBytes, SendWqe.SEND_FLAGS, 0);
        write(8, 8);
        one.ringDoorbell();
        assertThat(new int[] {one.awaitStatus(), one.awaitStatus(), one.awaitStatus()})
                .containsExactly(IBV_WC_SUCCESS, status, Codes.IBV_WC_WR_FLUSH_ERR);
    }

    @Test
    void onlyMappedMemoryWithTheRightAccessIsRegistered() {
        protect(source, 1);
        assertThat(one.tryToRegister(source.address(), BYTES, Codes.IBV_ACCESS_LOCAL_WRITE))
                .isEqualTo(Errno.EFAULT);
        assertThat(one.tryToRegister(source.address(), BYTES, Codes.IBV_ACCESS_REMOTE_READ))
                .isZero();
        assertThat(one.tryToRegister(4096, 4096, 0)).isEqualTo(Errno.EFAULT);
        assertThat(one.tryToRegister(target.address(), Long.MAX_VALUE, 0)).isEqualTo(Errno.EINVAL);
        assertThat(one.tryToRegister(target.address(), 8, Codes.IBV_ACCESS_REMOTE_WRITE))
                .isEqualTo(Errno.EINVAL);
    }

    @Test
    void aHoleInTheSourceFailsTheRequest() {
        protect(source, 0);
        write(0, BYTES);
        one.ringDoorbell();
        assertThat(one.awaitStatus()).isEqualTo(Codes.IBV_WC_LOC_PROT_ERR);
    }

    /** The packets that fall in the hole are written later than they arrive, and the last ones can be written. */
    @Test
    void aHoleInTheTargetFailsTheRequest() {
        protect(target, 0);
        write(0, BYTES);
        one.ringDoorbell();
        assertThat(one.awaitStatus()).isEqualTo(Codes.IBV_WC_REM_ACCESS_ERR);
        assertThat(AsyncEventDesc.LAYOUT.describe(program.read(other.asyncEvents, AsyncEventDesc.LAYOUT)))
                .isEqualTo("element=" + VerbsUser.QP_COOKIE + " event_type=" + Codes.IBV_EVENT_QP_ACCESS_ERR);
        assertThat(Uverbs.DestroyQpResp.EVENTS_REPORTED.getInt(
                        other.must(VerbsCommand.DESTROY_QP, DestroyQp.QP_HANDLE, other.queuePair)))
                .isOne();
    }

    @Test
    void destroyingCountsTheEventsThatWereReadAndWithdrawsTheRest() {
        for (int i = 0; i < 3; i++) {
            one.must(VerbsCommand.REQ_NOTIFY_CQ, Uverbs.ReqNotifyCq.CQ_HANDLE, one.completionQueue);
            assertStillWorks();
        }
        for (int i = 0; i < 8; i++) {
            write(0, 8);
        }
        one.ringDoorbell();
        program.await(() -> AgentCaller.isReadable(one.asyncEvents));
        assertThat(Uverbs.CompEventDesc.CQ_HANDLE.getLong(program.read(one.channel, Uverbs.CompEventDesc.LAYOUT)))
                .isEqualTo(VerbsUser.CQ_COOKIE);
        one.must(VerbsCommand.DESTROY_QP, DestroyQp.QP_HANDLE, one.queuePair);
        assertThat(Uverbs.DestroyCqResp.LAYOUT.describe(
                        one.must(VerbsCommand.DESTROY_CQ, DestroyCq.CQ_HANDLE, one.completionQueue)))
                .isEqualTo("comp_events_reported=1");
        assertThat(AgentCaller.isReadable(one.channel) || AgentCaller.isReadable(one.asyncEvents))
                .isFalse();
    }

    @Test
    void aSolicitedWaitIgnoresOtherMessages() {
        other.must(
                VerbsCommand.REQ_NOTIFY_CQ,
                Uverbs.ReqNotifyCq.CQ_HANDLE,
                other.completionQueue,
                Uverbs.ReqNotifyCq.SOLICITED_ONLY,
                1);
        for (int flags : new int[] {0, Codes.IBV_SEND_SOLICITED}) {
            other.postReceive(1, target, targetKey);
            one.post(IBV_WR_SEND, source.asSlice(0, 1), sourceKey, SendWqe.SEND_FLAGS, flags);
            one.ringDoorbell();
            other.awaitCompletion();
            assertThat(AgentCaller.isReadable(other.channel)).isEqualTo(flags != 0);
        }
    }

    @Test
    void aFailedQueuePairFlushesItsReceivesInOrder() {
        other.postReceive(1, target, targetKey);
        other.postReceive(2, target, targetKey);
        other.must(
                VerbsCommand.MODIFY_QP,
                Uverbs.ModifyQp.QP_HANDLE,
                other.queuePair,
                Uverbs.ModifyQp.ATTR_MASK,
                Codes.IBV_QP_STATE,
                Uverbs.ModifyQp.QP_STATE,
                Codes.IBV_QPS_ERR);
        other.postReceive(3, target, targetKey);
        for (int id = 1; id <= 3; id++) {
            assertThat(Wc.LAYOUT.describe(other.awaitCompletion())).startsWith("wr_id=" + id + " status=5 ");
        }
    }

    @Test
    void aRunOfShortSendsLandsWholeAndLaterOnesSeeLaterData() {
        for (int round = 0; round < 3; round++) {
            source.asSlice(0, 8192).fill((byte) (round + 1));
            for (int i = 0; i < 6; i++) {
                source.set(ValueLayout.JAVA_BYTE, 4000 + 40L * i, (byte) (100 + i));
                other.postReceive(i, target.asSlice(4000 + 40L * i, 40), targetKey);
                one.post(IBV_WR_SEND, source.asSlice(4000 + 40L * i, 40), sourceKey);
            }
            one.ringDoorbell();
            for (int i = 0; i < 6; i++) {
                assertThat(other.awaitStatus()).isEqualTo(IBV_WC_SUCCESS);
                assertThat(target.asSlice(4000, 40L * (i + 1)).mismatch(source.asSlice(4000, 40L * (i + 1))))
                        .isNegative();
                assertThat(one.awaitStatus()).isEqualTo(IBV_WC_SUCCESS);
            }
        }
    }

    @Test
    void anAbandonedContextIsFreedAndItsPeerFindsOut() {
        FileId file = FileId.of(other.descriptor);
        other.abandon();
        program.await(() -> !program.agents.verbs.owns(file));
        write(0, 8);
        one.ringDoorbell();
        assertThat(one.awaitStatus()).isEqualTo(Codes.IBV_WC_RETRY_EXC_ERR);
        assertThat(target.get(ValueLayout.JAVA_LONG, 0)).isZero();
    }

    @Test
    void aWrittenCommandIsRefusedAloud() {
        MemorySegment command = program.arena.allocate(32);
        Uverbs.CmdHdr.COMMAND.set(command, VerbsCommand.ALLOC_PD.number());
        assertThat(program.write(one.descriptor, command.address(), 32)).isEqualTo(-Errno.EOPNOTSUPP);
        assertThat(program.log()).contains("only the ioctl is served");
        assertThat(Syscall.WRITE.call(one.descriptor, command.address(), 32))
                .as("a write that is not forwarded")
                .isNegative();
        assertThat(Syscall.FTRUNCATE.call(one.descriptor, 0)).isEqualTo(-Errno.EPERM);
    }

    @Test
    void theTraceDecodesCommandsAndSaysWhyTheyFail() {
        one.call(VerbsCommand.QUERY_PORT, Uverbs.QueryPort.PORT_NUM, 2);
        assertThat(program.log())
                .contains("] ALLOC_PD() = 0 pd_handle=" + one.domain + "\n")
                .contains("] QUERY_PORT(port_num=2) = EINVAL: the device has only port 1\n");
    }

    private void assertStillWorks() {
        write(64, 100);
        one.ringDoorbell();
        assertThat(one.awaitStatus()).isEqualTo(IBV_WC_SUCCESS);
        assertThat(target.asSlice(64, 100).mismatch(source.asSlice(64, 100))).isNegative();
    }

    private void write(int offset, int bytes, Object... members) {
        Object[] all = Arrays.copyOf(members, members.length + 4);
        System.arraycopy(
                new Object[] {SendWqe.REMOTE_ADDR, target.address() + offset, SendWqe.RKEY, targetKey},
                0,
                all,
                members.length,
                4);
        one.post(IBV_WR_RDMA_WRITE, source.asSlice(offset, bytes), sourceKey, all);
    }

    private static MemorySegment map() {
        return MemorySegment.ofAddress(Syscall.MMAP.call(0, BYTES, 3, 0x22, -1, 0))
                .reinterpret(BYTES);
    }

    /** Replaces the second 64 KiB by memory with other permissions. */
    private static void protect(MemorySegment memory, int permissions) {
        long address = memory.address() + LARGEST_PAGE_BYTES;
        assertThat(Syscall.MMAP.call(address, LARGEST_PAGE_BYTES, permissions, 0x32, -1, 0))
                .isEqualTo(address);
    }
}
