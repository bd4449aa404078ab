// A NIC that finishes every request as it is posted, and the C program that Adverb is measured against on it.
// Both reach it through the table of a real libibverbs context, so the difference between them is the caller's cost.
#include <infiniband/verbs.h>
#include <stdlib.h>

enum { RING = 1024, MESSAGE_BYTES = 64 };

static struct ibv_wc ring[RING];
static unsigned head, tail;

static void complete(struct ibv_qp *qp, uint64_t id, enum ibv_wc_opcode opcode, uint32_t bytes) {
    ring[tail++ % RING] = (struct ibv_wc){.wr_id = id, .opcode = opcode, .byte_len = bytes, .qp_num = qp->qp_num};
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *request, struct ibv_send_wr **refused) {
    for (; request; request = request->next) complete(qp, request->wr_id, IBV_WC_SEND, request->sg_list->length);
    return 0;
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *request, struct ibv_recv_wr **refused) {
    for (; request; request = request->next) complete(qp, request->wr_id, IBV_WC_RECV, request->sg_list->length);
    return 0;
}

static int poll_cq(struct ibv_cq *cq, int limit, struct ibv_wc *completions) {
    int count = 0;
    while (count < limit && head != tail) completions[count++] = ring[head++ % RING];
    return count;
}

static struct ibv_qp queue_pair;
static struct ibv_cq queue;

long install(struct ibv_context *context) {
    context->ops.post_send = post_send;
    context->ops.post_recv = post_recv;
    context->ops.poll_cq = poll_cq;
    queue_pair.context = queue.context = context;
    return 0;
}

// C at its cheapest: one request is reused, and only its id changes.
long c_sends(long count) {
    struct ibv_sge piece = {.length = MESSAGE_BYTES};
    struct ibv_send_wr request = {.sg_list = &piece, .num_sge = 1, .opcode = IBV_WR_SEND}, *refused;
    for (request.wr_id = 0; request.wr_id < count; request.wr_id++)
        if (ibv_post_send(&queue_pair, &request, &refused)) abort();
    return count;
}

long c_receives(long count) {
    struct ibv_sge piece = {.length = MESSAGE_BYTES};
    struct ibv_recv_wr request = {.sg_list = &piece, .num_sge = 1}, *refused;
    for (request.wr_id = 0; request.wr_id < count; request.wr_id++)
        if (ibv_post_recv(&queue_pair, &request, &refused)) abort();
    return count;
}

// Polls for one completion at a time, and returns how many succeeded.
long c_polls(long count) {
    struct ibv_wc completion;
    long succeeded = 0;
    while (count--) succeeded += ibv_poll_cq(&queue, 1, &completion) == 1 && completion.status == IBV_WC_SUCCESS;
    return succeeded;
}
