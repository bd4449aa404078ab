package io.adverb.run.verbs;

import io.adverb.Capability;
import io.adverb.Limit;
import io.adverb.abi.Codes;
import io.adverb.abi.Field;
import io.adverb.abi.Flush;
import io.adverb.abi.Uverbs.ExQueryDevice;
import io.adverb.abi.Uverbs.ExQueryDeviceResp;
import io.adverb.abi.Uverbs.QueryDeviceResp;
import io.adverb.abi.Uverbs.QueryPort;
import io.adverb.abi.Uverbs.QueryPortResp;
import io.adverb.linux.Errno;
import io.adverb.run.device.GidTable;
import io.adverb.run.device.NativeDevice;
import io.adverb.run.program.CommandError;
import io.adverb.spi.AttributeCodes;
import io.adverb.spi.DeviceDriver;
import io.adverb.spi.PortReading;
import java.lang.foreign.MemorySegment;

/** The queries of the device and its port. */
final class DeviceCommands {
    /** Queues lie in the program's rings, so the adapter's limits on their depth do not apply. */
    static final int MAX_COMPLETIONS = (1 << 22) - 1;

    static final int MAX_QUEUE_DEPTH = (1 << 16) - 1;

    /** What rxe reports, which some programs look for. */
    private static final int VENDOR_ID = 0xffffff;

    static final int CAPABILITIES = Codes.IBV_DEVICE_BAD_PKEY_CNTR
            | Codes.IBV_DEVICE_BAD_QKEY_CNTR
            | Codes.IBV_DEVICE_SYS_IMAGE_GUID
            | Codes.IBV_DEVICE_RC_RNR_NAK_GEN
            | Codes.IBV_DEVICE_SRQ_RESIZE
            | Codes.IBV_DEVICE_MEM_WINDOW
            | Codes.IBV_DEVICE_MEM_WINDOW_TYPE_2B
            | Codes.IBV_DEVICE_MEM_MGT_EXTENSIONS;
    private static final long ATOMIC_WRITE_CAPABILITY = 1L << 40;
    private static final int ACK_DELAY_CODE = 15;
    private static final int WIDTH_1X = 1;
    private static final int SPEED_10_GBPS = 4;

    private final DeviceDriver device;

    DeviceCommands(DeviceDriver device) {
        this.device = device;
    }

    void queryDeviceExtended(NativeDevice shown, UverbsRequest request) {
        CommandError.unless(ExQueryDevice.COMP_MASK.getInt(request.in()) == 0, Errno.EINVAL, "the mask must be zero");
        queryDevice(shown, ExQueryDeviceResp.BASE.slice(request.out()));
        ExQueryDeviceResp.RESPONSE_LENGTH.set(request.out(), request.responseBytes());
        ExQueryDeviceResp.DEVICE_CAP_FLAGS_EX.set(
                request.out(), CAPABILITIES | ATOMIC_WRITE_CAPABILITY | Flush.IB_UVERBS_DEVICE_FLUSH_GLOBAL);
    }

    void queryDevice(NativeDevice shown, MemorySegment out) {
        QueryDeviceResp.NODE_GUID.set(out, Long.reverseBytes(shown.guid()));
        QueryDeviceResp.SYS_IMAGE_GUID.set(out, Long.reverseBytes(shown.guid()));
        QueryDeviceResp.MAX_MR_SIZE.set(out, device.limit(Limit.REGION_BYTES));
        QueryDeviceResp.PAGE_SIZE_CAP.set(out, 0xfffff000L);
        QueryDeviceResp.VENDOR_ID.set(out, VENDOR_ID);
        QueryDeviceResp.DEVICE_CAP_FLAGS.set(out, CAPABILITIES);
        QueryDeviceResp.MAX_QP_WR.set(out, MAX_QUEUE_DEPTH);
        QueryDeviceResp.MAX_SRQ_WR.set(out, MAX_QUEUE_DEPTH);
        QueryDeviceResp.MAX_CQE.set(out, MAX_COMPLETIONS);
        QueryDeviceResp.ATOMIC_CAP.set(
                out, device.capabilities().contains(Capability.ATOMICS) ? Codes.IBV_ATOMIC_HCA : 0);
        QueryDeviceResp.MAX_PKEYS.set(out, 1);
        QueryDeviceResp.LOCAL_CA_ACK_DELAY.set(out, ACK_DELAY_CODE);
        QueryDeviceResp.PHYS_PORT_CNT.set(out, 1);
        report(out, QueryDeviceResp.MAX_QP, Limit.QUEUE_PAIRS);
        report(out, QueryDeviceResp.MAX_SGE, Limit.PIECES);
        report(out, QueryDeviceResp.MAX_SGE_RD, Limit.PIECES);
        report(out, QueryDeviceResp.MAX_SRQ_SGE, Limit.PIECES);
        report(out, QueryDeviceResp.MAX_CQ, Limit.COMPLETION_QUEUES);
        report(out, QueryDeviceResp.MAX_MR, Limit.REGIONS);
        report(out, QueryDeviceResp.MAX_PD, Limit.DOMAINS);
        report(out, QueryDeviceResp.MAX_MW, Limit.WINDOWS);
        report(out, QueryDeviceResp.MAX_AH, Limit.ADDRESS_HANDLES);
        report(out, QueryDeviceResp.MAX_SRQ, Limit.SHARED_RECEIVE_QUEUES);
        report(out, QueryDeviceResp.MAX_QP_RD_ATOM, Limit.READ_DEPTH);
        report(out, QueryDeviceResp.MAX_QP_INIT_RD_ATOM, Limit.READ_DEPTH);
        report(out, QueryDeviceResp.MAX_RES_RD_ATOM, Limit.READ_DEPTH, Limit.QUEUE_PAIRS);
        report(out, QueryDeviceResp.MAX_MCAST_GRP, Limit.MULTICAST_GROUPS);
        report(out, QueryDeviceResp.MAX_MCAST_QP_ATTACH, Limit.MULTICAST_GROUP_MEMBERS);
        report(out, QueryDeviceResp.MAX_TOTAL_MCAST_QP_ATTACH, Limit.MULTICAST_GROUPS, Limit.MULTICAST_GROUP_MEMBERS);
    }

    void queryPort(GidTable gids, UverbsRequest request) {
        CommandError.unless(QueryPort.PORT_NUM.getInt(request.in()) == 1, Errno.EINVAL, "the device has only port 1");
        PortReading port = device.queryPort(1);
        MemorySegment out = request.out();
        QueryPortResp.STATE.set(out, Codes.IBV_PORT_ACTIVE);
        QueryPortResp.PHYS_STATE.set(out, NativeDevice.LINK_UP);
        QueryPortResp.LINK_LAYER.set(out, Codes.IBV_LINK_LAYER_ETHERNET);
        QueryPortResp.FLAGS.set(out, Codes.IBV_QPF_GRH_REQUIRED);
        QueryPortResp.PORT_CAP_FLAGS.set(out, NativeDevice.PORT_CAPABILITIES);
        QueryPortResp.MAX_MTU.set(out, Codes.IBV_MTU_4096);
        QueryPortResp.ACTIVE_MTU.set(out, AttributeCodes.mtuCode(gids.portMtuBytes()));
        QueryPortResp.MAX_MSG_SZ.set(out, device.limit(Limit.MESSAGE_BYTES));
        QueryPortResp.GID_TBL_LEN.set(out, gids.length());
        QueryPortResp.PKEY_TBL_LEN.set(out, 1);
        QueryPortResp.BAD_PKEY_CNTR.set(out, port.partitionKeyViolations());
        QueryPortResp.QKEY_VIOL_CNTR.set(out, port.queueKeyViolations());
        QueryPortResp.MAX_VL_NUM.set(out, 1);
        QueryPortResp.ACTIVE_WIDTH.set(out, WIDTH_1X);
        QueryPortResp.ACTIVE_SPEED.set(out, SPEED_10_GBPS);
    }

    /** Reports the product of some limits, as far as an int holds it. */
    private void report(MemorySegment out, Field field, Limit... factors) {
        long product = 1;
        for (Limit factor : factors) {
            product *= Math.min(device.limit(factor), Integer.MAX_VALUE);
        }
        field.set(out, Math.min(product, Integer.MAX_VALUE));
    }
}
