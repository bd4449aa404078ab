package io.adverb.abi;

import org.jspecify.annotations.Nullable;

/** The verbs commands that rxe's provider issues. */
@SuppressWarnings("ImmutableEnumChecker") // A layout is complete once its class is initialized.
public enum VerbsCommand implements KernelCommand {
    GET_CONTEXT(0, Uverbs.GetContext.LAYOUT, Uverbs.GetContextResp.LAYOUT),
    QUERY_DEVICE(1, Uverbs.QueryDevice.LAYOUT, Uverbs.QueryDeviceResp.LAYOUT),
    QUERY_PORT(2, Uverbs.QueryPort.LAYOUT, Uverbs.QueryPortResp.LAYOUT),
    ALLOC_PD(3, Uverbs.AllocPd.LAYOUT, Uverbs.AllocPdResp.LAYOUT),
    DEALLOC_PD(4, Uverbs.DeallocPd.LAYOUT, null),
    CREATE_AH(5, Uverbs.CreateAh.LAYOUT, Uverbs.CreateAhResp.LAYOUT),
    DESTROY_AH(8, Uverbs.DestroyAh.LAYOUT, null),
    REG_MR(9, Uverbs.RegMr.LAYOUT, Uverbs.RegMrResp.LAYOUT),
    DEREG_MR(13, Uverbs.DeregMr.LAYOUT, null),
    ALLOC_MW(14, Uverbs.AllocMw.LAYOUT, Uverbs.AllocMwResp.LAYOUT),
    DEALLOC_MW(16, Uverbs.DeallocMw.LAYOUT, null),
    CREATE_COMP_CHANNEL(17, Uverbs.CreateCompChannel.LAYOUT, Uverbs.CreateCompChannelResp.LAYOUT),
    CREATE_CQ(18, Uverbs.CreateCq.LAYOUT, Uverbs.CreateCqResp.LAYOUT),
    RESIZE_CQ(19, Uverbs.ResizeCq.LAYOUT, Uverbs.ResizeCqResp.LAYOUT),
    DESTROY_CQ(20, Uverbs.DestroyCq.LAYOUT, Uverbs.DestroyCqResp.LAYOUT),
    REQ_NOTIFY_CQ(23, Uverbs.ReqNotifyCq.LAYOUT, null),
    CREATE_QP(24, Uverbs.CreateQp.LAYOUT, Uverbs.CreateQpResp.LAYOUT),
    QUERY_QP(25, Uverbs.QueryQp.LAYOUT, Uverbs.QueryQpResp.LAYOUT),
    MODIFY_QP(26, Uverbs.ModifyQp.LAYOUT, null),
    DESTROY_QP(27, Uverbs.DestroyQp.LAYOUT, Uverbs.DestroyQpResp.LAYOUT),
    POST_SEND(28, Uverbs.PostSend.LAYOUT, Uverbs.PostSendResp.LAYOUT),
    ATTACH_MCAST(30, Uverbs.AttachMcast.LAYOUT, null),
    DETACH_MCAST(31, Uverbs.DetachMcast.LAYOUT, null),
    CREATE_SRQ(32, Uverbs.CreateSrq.LAYOUT, Uverbs.CreateSrqResp.LAYOUT),
    MODIFY_SRQ(33, Uverbs.ModifySrq.LAYOUT, null),
    QUERY_SRQ(34, Uverbs.QuerySrq.LAYOUT, Uverbs.QuerySrqResp.LAYOUT),
    DESTROY_SRQ(35, Uverbs.DestroySrq.LAYOUT, Uverbs.DestroySrqResp.LAYOUT),
    CREATE_XSRQ(39, Uverbs.CreateXsrq.LAYOUT, Uverbs.CreateSrqResp.LAYOUT),
    EX_QUERY_DEVICE(
            Uverbs.IB_USER_VERBS_CMD_FLAG_EXTENDED | 1, Uverbs.ExQueryDevice.LAYOUT, Uverbs.ExQueryDeviceResp.LAYOUT),
    EX_CREATE_CQ(Uverbs.IB_USER_VERBS_CMD_FLAG_EXTENDED | 18, Uverbs.ExCreateCq.LAYOUT, Uverbs.ExCreateCqResp.LAYOUT),
    EX_CREATE_QP(Uverbs.IB_USER_VERBS_CMD_FLAG_EXTENDED | 24, Uverbs.ExCreateQp.LAYOUT, Uverbs.ExCreateQpResp.LAYOUT),
    EX_MODIFY_QP(Uverbs.IB_USER_VERBS_CMD_FLAG_EXTENDED | 26, Uverbs.ExModifyQp.LAYOUT, Uverbs.ExModifyQpResp.LAYOUT);

    private final Signature signature;

    VerbsCommand(int number, Struct request, @Nullable Struct response) {
        signature = new Signature(number, request, response);
    }

    @Override
    public Signature signature() {
        return signature;
    }

    /** Whether the structures may be shorter or longer than ours. Others start with the response's address. */
    public boolean isExtended() {
        return (number() & Uverbs.IB_USER_VERBS_CMD_FLAG_EXTENDED) != 0;
    }
}
