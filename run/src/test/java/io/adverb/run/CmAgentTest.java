package io.adverb.run;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.adverb.abi.CmCommand;
import io.adverb.abi.Codes;
import io.adverb.abi.Ucma;
import io.adverb.abi.Ucma.CmdHdr;
import io.adverb.abi.Ucma.ConnParam;
import io.adverb.abi.Ucma.DestroyId;
import io.adverb.abi.Ucma.EventResp;
import io.adverb.abi.Ucma.Query;
import io.adverb.abi.Ucma.SetOption;
import io.adverb.linux.Errno;
import io.adverb.linux.RawFiles;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class CmAgentTest {
    private static final long UID = 0x1d;

    private final AgentCaller program = new AgentCaller();
    private final MemorySegment out = program.arena.allocate(1024, Long.BYTES);
    private final int server = program.openChannel();
    private final int client = program.openChannel();
    private int lastQueuePair = 6;

    @AfterEach
    void close() {
        program.close();
    }

    @Test
    void closingAChannelDisconnectsItsPeers() {
        connectAndCloseAChannel();
    }

    private void connectAndCloseAChannel() {
        int caller = request(listen());
        expect(server, Codes.RDMA_CM_EVENT_CONNECT_REQUEST);
        assertThat(ConnParam.LAYOUT.describe(EventResp.CONN.slice(out)))
                .startsWith("qp_num=7 private_data=6869 private_data_len=56");
        int accepted = EventResp.ID.getInt(out);
        must(
                server,
                CmCommand.ACCEPT,
                Ucma.Accept.ID,
                accepted,
                Ucma.Accept.UID,
                UID,
                Ucma.Accept.CONN_PARAM,
                parameters());
        expect(client, Codes.RDMA_CM_EVENT_CONNECT_RESPONSE);
        must(client, CmCommand.ACCEPT, Ucma.Accept.ID, caller);
        expect(server, Codes.RDMA_CM_EVENT_ESTABLISHED);
        program.close(client);
        expect(server, Codes.RDMA_CM_EVENT_DISCONNECTED);
        assertThat(destroy(server, accepted)).isEqualTo(2);
    }

    @Test
    void destroyingAListenerRefusesTheRequestsThatWereNotRead() {
        int listener = listen();
        request(listener);
        program.await(() -> AgentCaller.isReadable(server));
        assertThat(destroy(server, listener)).isZero();
        assertThat(AgentCaller.isReadable(server)).isFalse();
        expect(client, Codes.RDMA_CM_EVENT_REJECTED);
    }

    @Test
    void aListenerMovesWithItsUnreadRequests() {
        int listener = listen();
        request(listener);
        program.await(() -> AgentCaller.isReadable(server));
        int third = program.openChannel();
        must(
                third,
                CmCommand.MIGRATE_ID,
                Ucma.MigrateId.RESPONSE,
                out.address(),
                Ucma.MigrateId.ID,
                listener,
                Ucma.MigrateId.FD,
                server);
        assertThat(AgentCaller.isReadable(server)).isFalse();
        expect(third, Codes.RDMA_CM_EVENT_CONNECT_REQUEST);
        must(third, CmCommand.REJECT, Ucma.Reject.ID, EventResp.ID.getInt(out));
        expect(client, Codes.RDMA_CM_EVENT_REJECTED);
        assertThat(EventResp.STATUS.getInt(out)).isEqualTo(28);
    }

    @Test
    void anEmptyChannelSaysEagain() {
        int id = create(client);
        assertThat(call(client, CmCommand.GET_EVENT, Ucma.GetEvent.RESPONSE, out.address()))
                .isEqualTo(-Errno.EAGAIN);
        must(client, CmCommand.RESOLVE_IP, Ucma.ResolveIp.ID, id, Ucma.ResolveIp.DST_ADDR, loopback(1));
        expect(client, Codes.RDMA_CM_EVENT_ADDR_RESOLVED);
        assertThat(EventResp.UID.getLong(out)).isEqualTo(UID);
        assertThat(AgentCaller.isReadable(client)).isFalse();
        assertThat(call(client, CmCommand.GET_EVENT, Ucma.GetEvent.RESPONSE, out.address()))
                .isEqualTo(-Errno.EAGAIN);
    }

    @Test
    void theNewerCommandsDescribeAnId() {
        int id = create(client);
        must(
                client,
                CmCommand.SET_OPTION,
                SetOption.ID,
                id,
                SetOption.OPTLEN,
                1,
                SetOption.OPTVAL,
                program.arena.allocateFrom(JAVA_BYTE, (byte) 32).address());
        assertThat(call(client, CmCommand.BIND, Ucma.Bind.ID, id, Ucma.Bind.ADDR, loopback(0)))
                .isEqualTo(-Errno.EINVAL);
        must(client, CmCommand.BIND, Ucma.Bind.ID, id, Ucma.Bind.ADDR, loopback(0), Ucma.Bind.ADDR_SIZE, 16);
        must(
                client,
                CmCommand.RESOLVE_ADDR,
                Ucma.ResolveAddr.ID,
                id,
                Ucma.ResolveAddr.DST_ADDR,
                loopback(0x1234),
                Ucma.ResolveAddr.DST_SIZE,
                16);
        expect(client, Codes.RDMA_CM_EVENT_ADDR_RESOLVED);
        must(client, CmCommand.RESOLVE_ROUTE, Ucma.ResolveRoute.ID, id);
        expect(client, Codes.RDMA_CM_EVENT_ROUTE_RESOLVED);
        must(client, CmCommand.QUERY, Query.ID, id, Query.RESPONSE, out.address());
        assertThat(Ucma.QueryAddrResp.LAYOUT.describe(out))
                .contains("port_num=1", "dst_size=16", "dst_addr=020012347f000001");
        must(
                client,
                CmCommand.QUERY,
                Query.ID,
                id,
                Query.RESPONSE,
                out.address(),
                Query.OPTION,
                Ucma.RDMA_USER_CM_QUERY_GID);
        assertThat(Ucma.QueryAddrResp.LAYOUT.describe(out)).contains("ffff7f0000010000000001061234");
        must(
                client,
                CmCommand.QUERY,
                Query.ID,
                id,
                Query.RESPONSE,
                out.address(),
                Query.OPTION,
                Ucma.RDMA_USER_CM_QUERY_PATH);
        assertThat(Ucma.PathRecData.LAYOUT.describe(out.asSlice(8))).endsWith("2081ffff0000858390");
    }

    @Test
    void aBadCommandGetsTheKernelsErrno() {
        int id = create(client);
        assertThat(call(server, CmCommand.DISCONNECT, Ucma.Disconnect.ID, id)).isEqualTo(-Errno.EINVAL);
        assertThat(call(client, CmCommand.DISCONNECT, Ucma.Disconnect.ID, 999)).isEqualTo(-Errno.ENOENT);
        assertThat(call(client, CmCommand.RESOLVE_ROUTE, Ucma.ResolveRoute.ID, id))
                .isEqualTo(-Errno.EINVAL);
        assertThat(call(client, CmCommand.DESTROY_ID, DestroyId.ID, id, DestroyId.RESPONSE, 8))
                .isEqualTo(-Errno.EFAULT);
        assertThat(call(client, CmCommand.SET_OPTION, SetOption.ID, id, SetOption.OPTLEN, 1, SetOption.OPTVAL, 8))
                .isEqualTo(-Errno.EFAULT);
        assertThat(call(client, CmCommand.SET_OPTION, SetOption.ID, id, SetOption.OPTNAME, 99))
                .isEqualTo(-Errno.ENOSYS);
        MemorySegment command = encode(CmCommand.DESTROY_ID, program.struct(DestroyId.LAYOUT, DestroyId.ID, id));
        assertThat(write(client, command.asSlice(0, 4))).isEqualTo(-Errno.EINVAL);
        assertThat(write(client, command.asSlice(0, 12))).isEqualTo(-Errno.EINVAL);
        CmdHdr.OUT.set(command, 2);
        assertThat(write(client, command)).isEqualTo(-Errno.ENOSPC);
        CmdHdr.CMD.set(command, 99);
        assertThat(write(client, command)).isEqualTo(-Errno.EINVAL);
        assertThat(destroy(client, id)).isZero();
    }

    @Test
    void aPortHasOneOwner() {
        int port = portOf(listen());
        assertThat(call(client, CmCommand.BIND_IP, Ucma.BindIp.ID, create(client), Ucma.BindIp.ADDR, loopback(port)))
                .isEqualTo(-Errno.EADDRINUSE);
    }

    /** Addresses are left alone, so nothing is sent anywhere but loopback. */
    @Test
    void commandsInAnyOrderLeaveTheAgentWorking() {
        Random random = new Random(2);
        int wild = program.openChannel();
        RawFiles.setNonBlocking(wild);
        for (int i = 0; i < 4000; i++) {
            CmCommand command = CmCommand.values()[random.nextInt(CmCommand.values().length)];
            MemorySegment in = program.struct(command.request());
            for (var field : command.request().fields()) {
                switch (field.name()) {
                    case "response", "optval" -> field.set(in, out.address());
                    case "id" -> field.set(in, Math.max(1, i / 23 - random.nextInt(12)));
                    case "ps" -> field.set(in, random.nextBoolean() ? Ucma.RDMA_PS_TCP : Ucma.RDMA_PS_UDP);
                    case "addr", "dst_addr" ->
                        field.setBytes(
                                in,
                                loopback(field.name().equals("addr") ? 0 : 9).toArray(JAVA_BYTE));
                    case "conn_param" -> ConnParam.VALID.set(field.slice(in), random.nextInt(2));
                    case "uid", "qp_state", "option", "optname", "event", "backlog" -> field.set(in, random.nextInt(5));
                    default -> {}
                }
            }
            assertThat(write(wild, encode(command, in))).isGreaterThanOrEqualTo(-Errno.ECANCELED);
        }
        connectAndCloseAChannel();
    }

    private int create(int channel) {
        must(
                channel,
                CmCommand.CREATE_ID,
                Ucma.CreateId.RESPONSE,
                out.address(),
                Ucma.CreateId.UID,
                UID,
                Ucma.CreateId.PS,
                Ucma.RDMA_PS_TCP);
        return Ucma.CreateIdResp.ID.getInt(out);
    }

    /** Returns how many events were reported. */
    private int destroy(int channel, int id) {
        must(channel, CmCommand.DESTROY_ID, DestroyId.RESPONSE, out.address(), DestroyId.ID, id);
        return Ucma.DestroyIdResp.EVENTS_REPORTED.getInt(out);
    }

    private int listen() {
        int id = create(server);
        must(server, CmCommand.BIND_IP, Ucma.BindIp.ID, id, Ucma.BindIp.ADDR, loopback(0));
        must(server, CmCommand.LISTEN, Ucma.Listen.ID, id);
        return id;
    }

    private int portOf(int listener) {
        must(server, CmCommand.QUERY_ROUTE, Query.ID, listener, Query.RESPONSE, out.address());
        byte[] address = Ucma.QueryRouteResp.SRC_ADDR.getBytes(out);
        return Byte.toUnsignedInt(address[2]) << 8 | Byte.toUnsignedInt(address[3]);
    }

    private int request(int listener) {
        int id = create(client);
        must(client, CmCommand.RESOLVE_IP, Ucma.ResolveIp.ID, id, Ucma.ResolveIp.DST_ADDR, loopback(portOf(listener)));
        expect(client, Codes.RDMA_CM_EVENT_ADDR_RESOLVED);
        must(client, CmCommand.RESOLVE_ROUTE, Ucma.ResolveRoute.ID, id);
        expect(client, Codes.RDMA_CM_EVENT_ROUTE_RESOLVED);
        must(client, CmCommand.CONNECT, Ucma.Connect.ID, id, Ucma.Connect.CONN_PARAM, parameters());
        return id;
    }

    private MemorySegment parameters() {
        MemorySegment hi = MemorySegment.ofArray(new byte[] {'h', 'i'});
        return program.struct(
                ConnParam.LAYOUT,
                ConnParam.VALID,
                1,
                ConnParam.QP_NUM,
                ++lastQueuePair,
                ConnParam.PRIVATE_DATA,
                hi,
                ConnParam.PRIVATE_DATA_LEN,
                2);
    }

    private static MemorySegment loopback(int port) {
        return MemorySegment.ofArray(
                Arrays.copyOf(new byte[] {2, 0, (byte) (port >> 8), (byte) port, 127, 0, 0, 1}, 16));
    }

    private void expect(int channel, int event) {
        program.await(() -> AgentCaller.isReadable(channel));
        must(channel, CmCommand.GET_EVENT, Ucma.GetEvent.RESPONSE, out.address());
        assertThat(EventResp.EVENT.getInt(out)).as(program::log).isEqualTo(event);
    }

    private void must(int channel, CmCommand command, Object... members) {
        assertThat(call(channel, command, members)).as(program::log).isPositive();
    }

    private long call(int channel, CmCommand command, Object... members) {
        return write(channel, encode(command, program.struct(command.request(), members)));
    }

    private MemorySegment encode(CmCommand command, MemorySegment in) {
        MemorySegment whole = program.arena.allocate(CmdHdr.LAYOUT.size() + in.byteSize());
        whole.copyFrom(program.struct(
                CmdHdr.LAYOUT, CmdHdr.CMD, command.number(), CmdHdr.IN, in.byteSize(), CmdHdr.OUT, out.byteSize()));
        whole.asSlice(CmdHdr.LAYOUT.size()).copyFrom(in);
        return whole;
    }

    private long write(int channel, MemorySegment bytes) {
        return program.write(channel, bytes.address(), bytes.byteSize());
    }
}
