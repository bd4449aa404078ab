"""One queue pair on rxe, driven line by line from standard input. Scripted.java describes the commands."""
import ipaddress
import socket
import sys
import time

import pyverbs.enums as e
from pyverbs.addr import GID, AHAttr, GlobalRoute
from pyverbs.cq import CQ
from pyverbs.device import Context
from pyverbs.mr import MR, MW, MWBindInfo
from pyverbs.pd import PD
from pyverbs.qp import QP, QPAttr, QPCap, QPInitAttr
from pyverbs.wr import SGE, RecvWR, SendWR

MEMORY_BYTES = 65536
FIRST_PSN = 0xFFFFFE
PATIENCE_SECONDS = 30
REMOTE_RIGHTS = e.IBV_ACCESS_REMOTE_READ | e.IBV_ACCESS_REMOTE_WRITE | e.IBV_ACCESS_REMOTE_ATOMIC
TYPES = {"RELIABLE": e.IBV_QPT_RC, "UNRELIABLE": e.IBV_QPT_UC}
STATUSES = {e.IBV_WC_REM_ACCESS_ERR: "REMOTE_ACCESS_ERROR", e.IBV_WC_REM_INV_REQ_ERR: "REMOTE_INVALID_REQUEST",
            e.IBV_WC_LOC_LEN_ERR: "LOCAL_LENGTH_ERROR", e.IBV_WC_WR_FLUSH_ERR: "FLUSHED"}
# rxe hands over the kernel's flag, 4, which libibverbs knows as IBV_WC_IP_CSUM_OK.
WITH_INVALIDATE = e.IBV_WC_WITH_INV | 4
RECEIVES = {e.IBV_WC_RECV: "RECEIVE", e.IBV_WC_RECV_RDMA_WITH_IMM: "RECEIVE_WRITE"}


def full_gid(text):
    address = ipaddress.ip_address(text)
    mapped = address if address.version == 6 else ipaddress.IPv6Address(0xFFFF << 32 | int(address))
    return GID(mapped.packed.hex(":", 2))


class Peer:
    def open(self, transport):
        self.context = Context(name="rxe0")
        self.domain = PD(self.context)
        self.sends = CQ(self.context, 16)
        self.receives = CQ(self.context, 16)
        self.region = MR(self.domain, MEMORY_BYTES, e.IBV_ACCESS_LOCAL_WRITE | e.IBV_ACCESS_MW_BIND | REMOTE_RIGHTS)
        self.region.write(bytes(MEMORY_BYTES), MEMORY_BYTES)
        self.queue_pair = QP(self.domain, QPInitAttr(qp_type=TYPES[transport], scq=self.sends, rcq=self.receives,
                                                     cap=QPCap(max_send_wr=16, max_recv_wr=16)))
        return f"{self.queue_pair.qp_num} {self.region.buf} {self.region.rkey}"

    def connect(self, address, number, hop_limit, traffic_class, flow_label):
        route = GlobalRoute(dgid=full_gid(address), sgid_index=2 if ":" in address else 1, hop_limit=hop_limit,
                            traffic_class=traffic_class, flow_label=flow_label)
        attributes = QPAttr(port_num=1)
        attributes.ah_attr = AHAttr(port_num=1, is_global=1, gr=route)
        attributes.dest_qp_num = number
        attributes.path_mtu = e.IBV_MTU_1024
        attributes.qp_access_flags = REMOTE_RIGHTS
        attributes.sq_psn = attributes.rq_psn = FIRST_PSN
        attributes.max_rd_atomic = attributes.max_dest_rd_atomic = 1
        attributes.retry_cnt = attributes.rnr_retry = 7
        attributes.min_rnr_timer = 20
        attributes.timeout = 17
        self.queue_pair.to_rts(attributes)

    def put(self, offset, digits):
        data = bytes.fromhex(digits[1:])
        self.region.write(data, len(data), offset)

    def get(self, offset, length):
        return self.region.read(length, offset).hex()

    def receive(self, offset, length):
        self.queue_pair.post_recv(RecvWR(num_sge=1, sg=[self.piece(offset, length)]))

    def received(self):
        completion = self.wait(self.receives)
        if completion.status != e.IBV_WC_SUCCESS:
            return self.status(completion)
        text = f"{RECEIVES[completion.opcode]} {completion.byte_len}"
        if completion.wc_flags & e.IBV_WC_WITH_IMM:
            text += f" immediate {socket.ntohl(completion.imm_data & 0xFFFFFFFF)}"
        if completion.wc_flags & WITH_INVALIDATE:
            text += f" invalidated {completion.imm_data & 0xFFFFFFFF}"
        return text

    def send(self, length, immediate=None):
        return self.post(self.request(e.IBV_WR_SEND, e.IBV_WR_SEND_WITH_IMM, length, immediate))

    def send_with_invalidate(self, length, key):
        request = self.request(e.IBV_WR_SEND_WITH_INV, None, length)
        request.imm_data = key
        return self.post(request)

    def write(self, length, address, key, immediate=None):
        request = self.request(e.IBV_WR_RDMA_WRITE, e.IBV_WR_RDMA_WRITE_WITH_IMM, length, immediate)
        request.set_wr_rdma(key, address)
        return self.post(request)

    def fetch_and_add(self, address, key, addend):
        request = self.request(e.IBV_WR_ATOMIC_FETCH_AND_ADD, None, 8)
        request.set_wr_atomic(key, address, addend)
        return self.post(request)

    def compare_and_swap(self, address, key, expected, replacement):
        request = self.request(e.IBV_WR_ATOMIC_CMP_AND_SWP, None, 8)
        request.set_wr_atomic(key, address, expected, replacement)
        return self.post(request)

    def bind(self, offset, length):
        self.window = MW(self.domain, e.IBV_MW_TYPE_2)
        request = SendWR(opcode=e.IBV_WR_BIND_MW)
        request.set_bind_wr(self.window, MWBindInfo(self.region, self.region.buf + offset, length, REMOTE_RIGHTS))
        return f"{self.post(request)} {request.rkey}"

    def piece(self, offset, length):
        return SGE(self.region.buf + offset, length, self.region.lkey)

    def request(self, opcode, opcode_with_immediate, length, immediate=None):
        request = SendWR(opcode=opcode, num_sge=1, sg=[self.piece(0, length)])
        if immediate is not None:
            request.opcode = opcode_with_immediate
            request.imm_data = socket.htonl(immediate)
        return request

    def post(self, request):
        self.queue_pair.post_send(request)
        return self.status(self.wait(self.sends))

    @staticmethod
    def status(completion):
        return "SUCCESS" if completion.status == e.IBV_WC_SUCCESS else STATUSES.get(completion.status, completion.status)

    @staticmethod
    def wait(queue):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            count, completions = queue.poll()
            if count:
                return completions[0]
            time.sleep(0.002)
        raise TimeoutError("nothing completed")


peer = Peer()
for line in sys.stdin:
    tag, command, *words = line.split()
    answer = getattr(peer, command)(*(int(word) if word.isdigit() else word for word in words))
    print(tag, "" if answer is None else answer, end=".\n", flush=True)
