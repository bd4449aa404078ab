package io.adverb.abi;

/** The numbers inside commands and queues, which the kernel shares with libibverbs and librdmacm. */
public interface Codes {
    int IBV_ACCESS_LOCAL_WRITE = 1 << 0;
    int IBV_ACCESS_REMOTE_WRITE = 1 << 1;
    int IBV_ACCESS_REMOTE_READ = 1 << 2;
    int IBV_ACCESS_REMOTE_ATOMIC = 1 << 3;
    int IBV_ACCESS_MW_BIND = 1 << 4;
    int IBV_ACCESS_ZERO_BASED = 1 << 5;
    int IBV_ACCESS_ON_DEMAND = 1 << 6;
    int IBV_ACCESS_HUGETLB = 1 << 7;
    int IBV_ACCESS_OPTIONAL_FIRST = 1 << 20;

    int IBV_QPT_RC = 2;
    int IBV_QPT_UC = 3;
    int IBV_QPT_UD = 4;

    int IBV_QPS_RESET = 0;
    int IBV_QPS_INIT = 1;
    int IBV_QPS_RTR = 2;
    int IBV_QPS_RTS = 3;
    int IBV_QPS_SQD = 4;
    int IBV_QPS_SQE = 5;
    int IBV_QPS_ERR = 6;

    int IBV_QP_STATE = 1 << 0;
    int IBV_QP_CUR_STATE = 1 << 1;
    int IBV_QP_EN_SQD_ASYNC_NOTIFY = 1 << 2;
    int IBV_QP_ACCESS_FLAGS = 1 << 3;
    int IBV_QP_PKEY_INDEX = 1 << 4;
    int IBV_QP_PORT = 1 << 5;
    int IBV_QP_QKEY = 1 << 6;
    int IBV_QP_AV = 1 << 7;
    int IBV_QP_PATH_MTU = 1 << 8;
    int IBV_QP_TIMEOUT = 1 << 9;
    int IBV_QP_RETRY_CNT = 1 << 10;
    int IBV_QP_RNR_RETRY = 1 << 11;
    int IBV_QP_RQ_PSN = 1 << 12;
    int IBV_QP_MAX_QP_RD_ATOMIC = 1 << 13;
    int IBV_QP_ALT_PATH = 1 << 14;
    int IBV_QP_MIN_RNR_TIMER = 1 << 15;
    int IBV_QP_SQ_PSN = 1 << 16;
    int IBV_QP_MAX_DEST_RD_ATOMIC = 1 << 17;
    int IBV_QP_PATH_MIG_STATE = 1 << 18;
    int IBV_QP_CAP = 1 << 19;
    int IBV_QP_DEST_QPN = 1 << 20;
    int IBV_QP_RATE_LIMIT = 1 << 25;

    int IBV_SRQ_MAX_WR = 1 << 0;
    int IBV_SRQ_LIMIT = 1 << 1;

    int IBV_MW_TYPE_1 = 1;
    int IBV_MW_TYPE_2 = 2;

    int IBV_MTU_256 = 1;
    int IBV_MTU_4096 = 5;

    int IBV_WR_RDMA_WRITE = 0;
    int IBV_WR_RDMA_WRITE_WITH_IMM = 1;
    int IBV_WR_SEND = 2;
    int IBV_WR_SEND_WITH_IMM = 3;
    int IBV_WR_RDMA_READ = 4;
    int IBV_WR_ATOMIC_CMP_AND_SWP = 5;
    int IBV_WR_ATOMIC_FETCH_AND_ADD = 6;
    int IBV_WR_LOCAL_INV = 7;
    int IBV_WR_BIND_MW = 8;
    int IBV_WR_SEND_WITH_INV = 9;
    int IBV_WR_ATOMIC_WRITE = 15;

    int IBV_SEND_FENCE = 1 << 0;
    int IBV_SEND_SIGNALED = 1 << 1;
    int IBV_SEND_SOLICITED = 1 << 2;
    int IBV_SEND_INLINE = 1 << 3;

    int IBV_WC_SEND = 0;
    int IBV_WC_RDMA_WRITE = 1;
    int IBV_WC_RDMA_READ = 2;
    int IBV_WC_COMP_SWAP = 3;
    int IBV_WC_FETCH_ADD = 4;
    int IBV_WC_BIND_MW = 5;
    int IBV_WC_LOCAL_INV = 6;
    int IBV_WC_ATOMIC_WRITE = 9;
    int IBV_WC_RECV = 128;
    int IBV_WC_RECV_RDMA_WITH_IMM = 129;

    int IBV_WC_GRH = 1 << 0;
    int IBV_WC_WITH_IMM = 1 << 1;
    int IBV_WC_WITH_INV = 1 << 3;

    int IBV_WC_SUCCESS = 0;
    int IBV_WC_LOC_LEN_ERR = 1;
    int IBV_WC_LOC_QP_OP_ERR = 2;
    int IBV_WC_LOC_PROT_ERR = 4;
    int IBV_WC_WR_FLUSH_ERR = 5;
    int IBV_WC_MW_BIND_ERR = 6;
    int IBV_WC_BAD_RESP_ERR = 7;
    int IBV_WC_LOC_ACCESS_ERR = 8;
    int IBV_WC_REM_INV_REQ_ERR = 9;
    int IBV_WC_REM_ACCESS_ERR = 10;
    int IBV_WC_REM_OP_ERR = 11;
    int IBV_WC_RETRY_EXC_ERR = 12;
    int IBV_WC_RNR_RETRY_EXC_ERR = 13;
    int IBV_WC_GENERAL_ERR = 21;

    int IBV_EVENT_CQ_ERR = 0;
    int IBV_EVENT_QP_FATAL = 1;
    int IBV_EVENT_QP_REQ_ERR = 2;
    int IBV_EVENT_QP_ACCESS_ERR = 3;
    int IBV_EVENT_COMM_EST = 4;
    int IBV_EVENT_SQ_DRAINED = 5;
    int IBV_EVENT_DEVICE_FATAL = 8;
    int IBV_EVENT_PORT_ACTIVE = 9;
    int IBV_EVENT_PORT_ERR = 10;
    int IBV_EVENT_LID_CHANGE = 11;
    int IBV_EVENT_PKEY_CHANGE = 12;
    int IBV_EVENT_SM_CHANGE = 13;
    int IBV_EVENT_SRQ_ERR = 14;
    int IBV_EVENT_SRQ_LIMIT_REACHED = 15;
    int IBV_EVENT_QP_LAST_WQE_REACHED = 16;
    int IBV_EVENT_CLIENT_REREGISTER = 17;
    int IBV_EVENT_GID_CHANGE = 18;

    int IBV_DEVICE_BAD_PKEY_CNTR = 1 << 1;
    int IBV_DEVICE_BAD_QKEY_CNTR = 1 << 2;
    int IBV_DEVICE_SYS_IMAGE_GUID = 1 << 11;
    int IBV_DEVICE_RC_RNR_NAK_GEN = 1 << 12;
    int IBV_DEVICE_SRQ_RESIZE = 1 << 13;
    int IBV_DEVICE_MEM_WINDOW = 1 << 17;
    int IBV_DEVICE_MEM_MGT_EXTENSIONS = 1 << 21;
    int IBV_DEVICE_MEM_WINDOW_TYPE_2B = 1 << 24;

    int IBV_ATOMIC_HCA = 1;
    int IBV_PORT_ACTIVE = 4;
    int IBV_PORT_CM_SUP = 0x10000;
    int IBV_PORT_IP_BASED_GIDS = 0x4000000;
    int IBV_LINK_LAYER_ETHERNET = 2;
    int IBV_QPF_GRH_REQUIRED = 1;

    int RDMA_CM_EVENT_ADDR_RESOLVED = 0;
    int RDMA_CM_EVENT_ADDR_ERROR = 1;
    int RDMA_CM_EVENT_ROUTE_RESOLVED = 2;
    int RDMA_CM_EVENT_ROUTE_ERROR = 3;
    int RDMA_CM_EVENT_CONNECT_REQUEST = 4;
    int RDMA_CM_EVENT_CONNECT_RESPONSE = 5;
    int RDMA_CM_EVENT_CONNECT_ERROR = 6;
    int RDMA_CM_EVENT_UNREACHABLE = 7;
    int RDMA_CM_EVENT_REJECTED = 8;
    int RDMA_CM_EVENT_ESTABLISHED = 9;
    int RDMA_CM_EVENT_DISCONNECTED = 10;
    int RDMA_CM_EVENT_DEVICE_REMOVAL = 11;
    int RDMA_CM_EVENT_MULTICAST_JOIN = 12;
    int RDMA_CM_EVENT_MULTICAST_ERROR = 13;
    int RDMA_CM_EVENT_ADDR_CHANGE = 14;
    int RDMA_CM_EVENT_TIMEWAIT_EXIT = 15;

    int RDMA_UDP_QKEY = 0x1234567;
}
