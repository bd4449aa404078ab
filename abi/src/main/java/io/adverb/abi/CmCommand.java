package io.adverb.abi;

import org.jspecify.annotations.Nullable;

/** The commands of the connection manager, each written to its descriptor after a {@link Ucma.CmdHdr}. */
@SuppressWarnings("ImmutableEnumChecker") // A layout is complete once its class is initialized.
public enum CmCommand implements KernelCommand {
    CREATE_ID(0, Ucma.CreateId.LAYOUT, Ucma.CreateIdResp.LAYOUT),
    DESTROY_ID(1, Ucma.DestroyId.LAYOUT, Ucma.DestroyIdResp.LAYOUT),
    BIND_IP(2, Ucma.BindIp.LAYOUT, null),
    RESOLVE_IP(3, Ucma.ResolveIp.LAYOUT, null),
    RESOLVE_ROUTE(4, Ucma.ResolveRoute.LAYOUT, null),
    QUERY_ROUTE(5, Ucma.Query.LAYOUT, Ucma.QueryRouteResp.LAYOUT),
    CONNECT(6, Ucma.Connect.LAYOUT, null),
    LISTEN(7, Ucma.Listen.LAYOUT, null),
    ACCEPT(8, Ucma.Accept.LAYOUT, null),
    REJECT(9, Ucma.Reject.LAYOUT, null),
    DISCONNECT(10, Ucma.Disconnect.LAYOUT, null),
    INIT_QP_ATTR(11, Ucma.InitQpAttr.LAYOUT, Uverbs.QpAttr.LAYOUT),
    GET_EVENT(12, Ucma.GetEvent.LAYOUT, Ucma.EventResp.LAYOUT),
    SET_OPTION(14, Ucma.SetOption.LAYOUT, null),
    NOTIFY(15, Ucma.Notify.LAYOUT, null),
    JOIN_IP_MCAST(16, Ucma.JoinIpMcast.LAYOUT, Ucma.CreateIdResp.LAYOUT),
    LEAVE_MCAST(17, Ucma.DestroyId.LAYOUT, Ucma.DestroyIdResp.LAYOUT),
    MIGRATE_ID(18, Ucma.MigrateId.LAYOUT, Ucma.MigrateResp.LAYOUT),
    QUERY(19, Ucma.Query.LAYOUT, Ucma.QueryAddrResp.LAYOUT),
    BIND(20, Ucma.Bind.LAYOUT, null),
    RESOLVE_ADDR(21, Ucma.ResolveAddr.LAYOUT, null),
    JOIN_MCAST(22, Ucma.JoinMcast.LAYOUT, Ucma.CreateIdResp.LAYOUT),
    WRITE_CM_EVENT(24, WriteCmEvent.LAYOUT, null);

    /** Debian 12's headers lack this command, so its layout is from rdma-core 65's. */
    public interface WriteCmEvent {
        Struct LAYOUT = new Struct("rdma_ucm_write_cm_event");
        Field ID = LAYOUT.u32("id");
        Field EVENT = LAYOUT.skip(Integer.BYTES).u32("event");
        Field STATUS = LAYOUT.u32("status");
        Field ARG = LAYOUT.bytes("param.arg", Long.BYTES);

        int RDMA_CM_EVENT_USER = 18;
        int RDMA_CM_EVENT_INTERNAL = 19;
    }

    private final Signature signature;

    CmCommand(int number, Struct request, @Nullable Struct response) {
        signature = new Signature(number, request, response);
    }

    @Override
    public Signature signature() {
        return signature;
    }
}
