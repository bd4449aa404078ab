// A stand-in driver: preloaded over rdma-core, it adds to rxe's provider the habits of real ones that HABITS names.
// Each habit cites where the real driver has it; paths are rdma-core's unless they say Linux.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <infiniband/mlx5dv.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <rdma/rdma_cma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#undef ibv_query_port
#define REAL(name) ((__typeof__(name) *) dlsym(RTLD_NEXT, #name))

static bool
    mlx5_scatter, // providers/mlx5/cq.c: a poll copies short messages to their entry's address, unless switched off
    mlx5_queues,  // providers/mlx5/verbs.c, qp.c: a send queue's limit is in bytes, and it is "full" until it has been in RTS
    hns_scatter,  // providers/hns/hns_roce_u_hw_v2.c: the same copy for receives, with no switch
    hns_inline,   // providers/hns/hns_roce_u_verbs.c: the inline size is lowered, not refused
    irdma_entry,  // providers/irdma/uk.c: the first scatter entry is used even when there are none
    few_entries,  // Linux's hw/irdma/i40iw_hw.h: three scatter entries, and one for a read
    bnxt,         // providers/bnxt_re: a refused resize frees the queue, and the advertised windows do not exist
    default_tos,  // Linux's core/cma.c: the administrator's class applies unless the program sets one
    infiniband,   // peers are named by LID, and a datagram inside the subnet has no GRH
    iwarp,        // Linux's core/iwcm.c, providers/siw: the kernel moves the queue pair; no immediates or empty receives
    efa_types,    // providers/efa/verbs.c: only datagram queue pairs
    first_lost,   // any NIC: a lost packet waits for the ACK timeout. This loses the first of each connection
    late_flush,   // Linux's __ib_drain_sq and __ib_drain_srq: flushes follow the change to ERROR, and a destroy drops them
    last_lost;    // Linux's core/cm.c: destroying an ID cancels the resending of its disconnection request. This loses a client's

enum { SHORT_BYTES = 32, LOWERED_INLINE_BYTES = 32, LOSSLESS_CLASS = 106, LID = 7, MOST_ENTRIES = 32, RESEND_MICROS = 500000 };
enum { FLUSH_MICROS = 200000 };
static const union ibv_gid subnet_gid = {.raw = {0xfe, 0x80, [15] = 7}};

// Makes setsockopt(SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF) fail, as it does under qemu-user.
static void refuse_steering(void) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_setsockopt, 0, 5),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SOL_SOCKET, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SO_ATTACH_REUSEPORT_CBPF, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | ENOPROTOOPT),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof steps / sizeof *steps, steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)) abort();
}

__attribute__((constructor)) static void read_habits(void) {
    const char *names = getenv("HABITS") ?: "";
#define READ(habit) habit = strstr(names, #habit)
    READ(mlx5_scatter), READ(mlx5_queues), READ(hns_scatter), READ(hns_inline), READ(irdma_entry), READ(few_entries);
    READ(bnxt), READ(default_tos), READ(infiniband), READ(iwarp), READ(efa_types), READ(first_lost), READ(last_lost);
    READ(late_flush);
    if (strstr(names, "no_steering")) refuse_steering();
}

// The JVM looks functions up in a library's handle, which preloading does not reach. So it is given this one's.
void *dlopen(const char *file, int flags) {
    Dl_info self;
    bool ours = file && (!strcmp(file, "libibverbs.so.1") || !strcmp(file, "librdmacm.so.1") || !strcmp(file, "libmlx5.so.1"));
    return REAL(dlopen)(ours && dladdr(read_habits, &self) ? self.dli_fname : file, flags);
}

static int fail(int error) { return errno = error, -1; }

static void *no_object(int error) { return errno = error, NULL; }

// ---- What is known of each queue pair, and of each request that a poll may copy for.

static struct pair {
    struct pair *next;
    struct ibv_qp *qp;
    bool scatters, was_ready, is_client, has_posted;
    struct ibv_send_wr lost;
    struct ibv_sge lost_entry;
    pthread_t resender;
    uint64_t failed_micros;
    struct ibv_wc filling; // of a shared receive whose message never ends
} *pairs;

static struct request {
    struct request *next;
    struct ibv_pd *pd;
    uint64_t id;
    int count;
    struct ibv_sge entries[MOST_ENTRIES];
    struct ibv_mr *mr; // of the payload, if the device is to write there and never see the program's key
    char payload[SHORT_BYTES];
} *requests;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct ibv_context_ops rxe;

static struct pair *pair_numbered(uint32_t number) {
    pthread_mutex_lock(&lock);
    struct pair *pair = pairs;
    while (pair && pair->qp->qp_num != number) pair = pair->next;
    pthread_mutex_unlock(&lock);
    return pair;
}

static uint64_t bytes_in(const struct ibv_sge *entries, int count) {
    uint64_t bytes = 0;
    while (count--) bytes += entries[count].length;
    return bytes;
}

static struct request *remember(struct ibv_pd *pd, uint64_t id, const struct ibv_sge *entries, int count) {
    struct request *request = malloc(sizeof *request);
    pthread_mutex_lock(&lock);
    *request = (struct request){requests, pd, id, count};
    memcpy(request->entries, entries, count * sizeof *entries);
    requests = request;
    pthread_mutex_unlock(&lock);
    return request;
}

static void forget(struct request **link) {
    struct request *request = *link;
    *link = request->next;
    if (request->mr) ibv_dereg_mr(request->mr);
    free(request);
}

// Where the device has placed the bytes already, they are written over themselves, which faults just the same.
static void copy_by_cpu(const struct request *request, uint32_t bytes) {
    for (uint32_t entry = 0, done = 0; entry < request->count; entry++) {
        volatile char *target = (char *) request->entries[entry].addr;
        for (uint32_t at = 0; at < request->entries[entry].length && done < bytes; at++, done++)
            target[at] = request->mr ? request->payload[done] : target[at];
    }
}

// ---- The data path.

static int refusal_of(struct ibv_qp *qp, const struct ibv_send_wr *send) {
    if (mlx5_queues && !pair_numbered(qp->qp_num)->was_ready) return ENOMEM;
    if (iwarp && (send->opcode == IBV_WR_SEND_WITH_IMM || send->opcode == IBV_WR_RDMA_WRITE_WITH_IMM)) return -EINVAL;
    if (few_entries && send->opcode == IBV_WR_RDMA_READ && send->num_sge > 1) return EINVAL;
    bool too_long = send->send_flags & IBV_SEND_INLINE && bytes_in(send->sg_list, send->num_sge) > LOWERED_INLINE_BYTES;
    return hns_inline && too_long ? EINVAL : 0;
}

static void *resend(void *argument) {
    struct pair *pair = argument;
    usleep(RESEND_MICROS);
    rxe.post_send(pair->qp, &pair->lost, &(struct ibv_send_wr *){NULL});
    return NULL;
}

static void await_resend(struct pair *pair) {
    if (pair->resender) pthread_join(pair->resender, NULL);
    pair->resender = 0;
}

// Holds back a client's first request, which must have one entry. Later ones wait for it.
static bool loses(struct pair *pair, const struct ibv_send_wr *send) {
    await_resend(pair);
    if (!pair->is_client || pair->has_posted) return false;
    pair->has_posted = true, pair->lost = *send, pair->lost_entry = *send->sg_list, pair->lost.sg_list = &pair->lost_entry;
    return !pthread_create(&pair->resender, NULL, resend, pair);
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *send, struct ibv_send_wr **refused) {
    for (; send; send = send->next) {
        struct ibv_send_wr one = *send;
        one.next = NULL;
        if (irdma_entry && one.opcode <= IBV_WR_RDMA_READ && !one.num_sge && one.sg_list && one.sg_list->length) one.num_sge = 1;
        bool fetches = one.opcode >= IBV_WR_RDMA_READ && one.opcode <= IBV_WR_ATOMIC_FETCH_AND_ADD;
        if (fetches && mlx5_scatter && pair_numbered(qp->qp_num)->scatters) remember(qp->pd, one.wr_id, one.sg_list, one.num_sge);
        if (first_lost && loses(pair_numbered(qp->qp_num), &one)) continue;
        int error = refusal_of(qp, &one) ?: rxe.post_send(qp, &one, refused);
        if (error) return *refused = send, error;
    }
    return 0;
}

// Takes a queue pair or else a shared queue.
static int receive_on(struct ibv_qp *qp, struct ibv_srq *srq, struct ibv_recv_wr *receive, struct ibv_recv_wr **refused) {
    struct ibv_pd *pd = qp ? qp->pd : srq->pd;
    for (; receive; receive = receive->next) {
        struct ibv_recv_wr one = *receive;
        struct ibv_sge payload;
        one.next = NULL;
        if (irdma_entry && !one.num_sge && one.sg_list && one.sg_list->length) one.num_sge = 1;
        if (hns_scatter || (qp && pair_numbered(qp->qp_num)->scatters)) {
            struct request *request = remember(pd, one.wr_id, one.sg_list, one.num_sge);
            uint64_t bytes = bytes_in(one.sg_list, one.num_sge);
            if (bytes && bytes <= SHORT_BYTES) {
                request->mr = ibv_reg_mr(pd, request->payload, SHORT_BYTES, IBV_ACCESS_LOCAL_WRITE);
                payload = (struct ibv_sge){(uintptr_t) request->payload, bytes, request->mr->lkey};
                one.sg_list = &payload, one.num_sge = 1;
            }
        }
        int error = iwarp && !one.num_sge ? -EINVAL : qp ? rxe.post_recv(qp, &one, refused) : rxe.post_srq_recv(srq, &one, refused);
        if (error) return *refused = receive, error;
    }
    return 0;
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *receive, struct ibv_recv_wr **refused) {
    return receive_on(qp, NULL, receive, refused);
}

static int post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *receive, struct ibv_recv_wr **refused) {
    return receive_on(NULL, srq, receive, refused);
}

static uint64_t now_micros(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000ULL + now.tv_nsec / 1000;
}

static int poll_late(struct ibv_cq *cq, struct ibv_wc *done) {
    for (struct pair *pair = pairs; pair; pair = pair->next) {
        if (!pair->failed_micros || (pair->qp->send_cq != cq && pair->qp->recv_cq != cq)) continue;
        if (now_micros() < pair->failed_micros + FLUSH_MICROS) return 0;
        if (pair->filling.qp_num && pair->qp->recv_cq == cq) return *done = pair->filling, pair->filling.qp_num = 0, 1;
    }
    int count = rxe.poll_cq(cq, 1, done);
    if (count <= 0) return count;
    struct pair *pair = pair_numbered(done->qp_num);
    if (!pair) return poll_late(cq, done);
    if (!pair->qp->srq || done->status != IBV_WC_SUCCESS || done->opcode != IBV_WC_RECV) return count;
    pair->filling = *done, pair->filling.status = IBV_WC_WR_FLUSH_ERR;
    return poll_late(cq, done);
}

static int poll_cq(struct ibv_cq *cq, int limit, struct ibv_wc *completions) {
    pthread_mutex_lock(&lock);
    int count = late_flush ? poll_late(cq, completions) : rxe.poll_cq(cq, limit, completions);
    pthread_mutex_unlock(&lock);
    for (struct ibv_wc *done = completions; done < completions + count; done++) {
        pthread_mutex_lock(&lock);
        struct request **link = &requests;
        while (*link && ((*link)->id != done->wr_id || (*link)->pd->context != cq->context)) link = &(*link)->next;
        bool has_payload = done->status == IBV_WC_SUCCESS && done->opcode != IBV_WC_RECV_RDMA_WITH_IMM;
        if (*link && has_payload && done->byte_len <= SHORT_BYTES) copy_by_cpu(*link, done->byte_len);
        if (*link) forget(link);
        pthread_mutex_unlock(&lock);
        if (infiniband) done->wc_flags &= ~IBV_WC_GRH, done->slid = LID;
    }
    return count;
}

// ---- Devices and their objects.

static struct ibv_mw *alloc_no_mw(struct ibv_pd *pd, enum ibv_mw_type type) { return no_object(EOPNOTSUPP); }

struct ibv_context *ibv_open_device(struct ibv_device *device) {
    struct ibv_context *context = REAL(ibv_open_device)(device);
    if (!context) return NULL;
    rxe = context->ops;
    context->ops.post_send = post_send, context->ops.post_recv = post_recv, context->ops.post_srq_recv = post_srq_recv;
    context->ops.poll_cq = poll_cq;
    if (bnxt || iwarp || efa_types) context->ops.alloc_mw = alloc_no_mw;
    return context;
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event) {
    int error = REAL(ibv_get_async_event)(context, event);
    if (!error && late_flush && event->event_type == IBV_EVENT_QP_LAST_WQE_REACHED) usleep(FLUSH_MICROS);
    return error;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *device) {
    int error = REAL(ibv_query_device)(context, device);
    device->vendor_id = hns_scatter ? 0x19e5 : bnxt ? 0x14e4 : device->vendor_id;
    if (mlx5_queues) device->max_qp_wr = 32768;
    if (few_entries) device->max_sge = 3, device->max_sge_rd = 1;
    if (iwarp || efa_types) device->atomic_cap = IBV_ATOMIC_NONE;
    return error;
}

int ibv_query_port(struct ibv_context *context, uint8_t number, struct _compat_ibv_port_attr *given) {
    int error = REAL(ibv_query_port)(context, number, given);
    struct ibv_port_attr *port = (struct ibv_port_attr *) given;
    if (infiniband) port->link_layer = IBV_LINK_LAYER_INFINIBAND, port->lid = LID;
    if (iwarp) port->pkey_tbl_len = 0;
    return error;
}

int ibv_resize_cq(struct ibv_cq *cq, int capacity) {
    if (bnxt) fputs("habits: a refused resize has freed the completion queue\n", stderr), abort();
    return REAL(ibv_resize_cq)(cq, capacity);
}

int ibv_dealloc_pd(struct ibv_pd *pd) {
    pthread_mutex_lock(&lock);
    for (struct request **link = &requests; *link;)
        if ((*link)->pd == pd) forget(link);
        else link = &(*link)->next;
    pthread_mutex_unlock(&lock);
    return REAL(ibv_dealloc_pd)(pd);
}

// Returns the depth that mlx5 grants: its queue's bytes are a power of two, and at most 2 MiB.
static uint32_t mlx5_depth(const struct ibv_qp_cap *asked) {
    uint64_t listed = 16 * asked->max_send_sge, inlined = asked->max_inline_data + 4;
    uint64_t request_bytes = (192 + (listed > inlined ? listed : inlined) + 63) / 64 * 64, bytes = 64;
    while (bytes < request_bytes * asked->max_send_wr) bytes *= 2;
    return bytes > 2 << 20 ? 0 : bytes / request_bytes;
}

static struct ibv_qp *create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *asked, bool scatters) {
    if (efa_types ? asked->qp_type != IBV_QPT_UD : iwarp && asked->qp_type != IBV_QPT_RC) return no_object(EOPNOTSUPP);
    if (few_entries && (asked->cap.max_send_sge > 3 || asked->cap.max_recv_sge > 3)) return no_object(EINVAL);
    if (mlx5_queues && !(asked->cap.max_send_wr = mlx5_depth(&asked->cap))) return no_object(EINVAL);
    uint32_t depth = asked->cap.max_send_wr;
    struct ibv_qp *qp = REAL(ibv_create_qp)(pd, asked);
    if (!qp) return NULL;
    if (mlx5_queues) asked->cap.max_send_wr = depth;
    if (hns_inline && asked->cap.max_inline_data > LOWERED_INLINE_BYTES) asked->cap.max_inline_data = LOWERED_INLINE_BYTES;
    struct pair *pair = malloc(sizeof *pair);
    pthread_mutex_lock(&lock);
    *pair = (struct pair){pairs, qp, scatters && mlx5_scatter};
    pairs = pair;
    pthread_mutex_unlock(&lock);
    return qp;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *asked) { return create_qp(pd, asked, true); }

bool mlx5dv_is_supported(struct ibv_device *device) { return mlx5_scatter || mlx5_queues; }

struct ibv_qp *mlx5dv_create_qp(struct ibv_context *context, struct ibv_qp_init_attr_ex *asked, struct mlx5dv_qp_init_attr *own) {
    if (asked->comp_mask != IBV_QP_INIT_ATTR_PD || asked->pd->context != context) return no_object(EINVAL);
    bool off = own->comp_mask & MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS && own->create_flags & MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE;
    return create_qp(asked->pd, (struct ibv_qp_init_attr *) asked, !off);
}

int ibv_destroy_qp(struct ibv_qp *qp) {
    await_resend(pair_numbered(qp->qp_num));
    pthread_mutex_lock(&lock);
    struct pair **link = &pairs;
    while ((*link)->qp != qp) link = &(*link)->next;
    int error = REAL(ibv_destroy_qp)(qp);
    if (!error) *link = (*link)->next;
    pthread_mutex_unlock(&lock);
    return error;
}

// ---- Addresses. The subnet has one port, whose LID stands for rxe's first GID, 127.0.0.1.

static bool from_subnet(struct ibv_ah_attr *vector) {
    if (!infiniband || vector->dlid >= 0xc000) return true;
    if (vector->dlid != LID || (vector->is_global && memcmp(&vector->grh.dgid, &subnet_gid, sizeof subnet_gid))) return false;
    vector->dlid = 0, vector->is_global = 1, vector->grh.sgid_index = 0, vector->grh.hop_limit = 64;
    vector->grh.dgid = (union ibv_gid){.raw = {[10] = 0xff, 0xff, 127, 0, 0, 1}};
    return true;
}

static void to_subnet(struct ibv_ah_attr *vector) { *vector = (struct ibv_ah_attr){.dlid = LID, .port_num = 1}; }

struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *vector) {
    return from_subnet(vector) ? REAL(ibv_create_ah)(pd, vector) : no_object(EINVAL);
}

static int modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *change, int mask) {
    struct pair *pair = pair_numbered(qp->qp_num);
    if (mask & IBV_QP_STATE && change->qp_state == IBV_QPS_ERR && !pair->failed_micros) pair->failed_micros = now_micros();
    if (mask & IBV_QP_STATE && change->qp_state == IBV_QPS_RESET) pair->failed_micros = pair->filling.qp_num = 0;
    int error = REAL(ibv_modify_qp)(qp, change, mask);
    if (!error && mask & IBV_QP_STATE && change->qp_state == IBV_QPS_RTS) pair->was_ready = true;
    return error;
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *change, int mask) {
    if (mask & IBV_QP_AV && !from_subnet(&change->ah_attr)) return EINVAL;
    if (iwarp && (mask & IBV_QP_PKEY_INDEX || change->qp_state == IBV_QPS_RTS)) return EINVAL;
    return modify_qp(qp, change, mask | (iwarp && change->qp_state == IBV_QPS_INIT ? IBV_QP_PKEY_INDEX : 0));
}

// ---- The connection manager. An ID's context, which Adverb leaves alone, holds a queue pair's number and a flag.

enum { CLASS_IS_SET = 1 << 24, ACCEPTED = 1 << 25, NO_LISTENER = 8 };

int rdma_set_option(struct rdma_cm_id *id, int level, int name, void *value, size_t bytes) {
    if (name == RDMA_OPTION_ID_TOS) id->context = (void *) CLASS_IS_SET;
    return REAL(rdma_set_option)(id, level, name, value, bytes);
}

int rdma_resolve_route(struct rdma_cm_id *id, int timeout_ms) {
    if (default_tos && !id->context) rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_TOS, &(uint8_t){LOSSLESS_CLASS}, 1);
    return REAL(rdma_resolve_route)(id, timeout_ms);
}

int rdma_init_qp_attr(struct rdma_cm_id *id, struct ibv_qp_attr *change, int *mask) {
    if (iwarp) {
        change->port_num = 1;
        *mask = IBV_QP_PORT | (change->qp_state == IBV_QPS_RTS ? 0 : IBV_QP_STATE | IBV_QP_ACCESS_FLAGS);
        return 0;
    }
    int error = REAL(rdma_init_qp_attr)(id, change, mask);
    if (!error && infiniband && *mask & IBV_QP_AV) to_subnet(&change->ah_attr);
    return error;
}

static int start_as_the_kernel_would(struct rdma_cm_id *id, uint32_t number) {
    for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
        struct ibv_qp_attr change = {.qp_state = state};
        int mask;
        if (REAL(rdma_init_qp_attr)(id, &change, &mask) || modify_qp(pair_numbered(number)->qp, &change, mask)) return fail(EINVAL);
    }
    return 0;
}

int rdma_connect(struct rdma_cm_id *id, struct rdma_conn_param *parameters) {
    id->context = (void *) (uintptr_t) parameters->qp_num;
    if (first_lost) pair_numbered(parameters->qp_num)->is_client = true;
    return REAL(rdma_connect)(id, parameters);
}

int rdma_accept(struct rdma_cm_id *id, struct rdma_conn_param *parameters) {
    id->context = (void *) ACCEPTED;
    return iwarp && start_as_the_kernel_would(id, parameters->qp_num) ? -1 : REAL(rdma_accept)(id, parameters);
}

// Linux's cm_send_rej_locked leaves the reply waiting for an answer, and destroying the ID waits for that.
int rdma_reject(struct rdma_cm_id *id, const void *data, uint8_t bytes) {
    if (first_lost && id->context == (void *) ACCEPTED) fputs("habits: closing this ID would hang\n", stderr), abort();
    return REAL(rdma_reject)(id, data, bytes);
}

int rdma_establish(struct rdma_cm_id *id) { return iwarp ? fail(EINVAL) : REAL(rdma_establish)(id); }

int rdma_get_cm_event(struct rdma_event_channel *channel, struct rdma_cm_event **result) {
    if (REAL(rdma_get_cm_event)(channel, result)) return -1;
    struct rdma_cm_event *event = *result;
    struct rdma_cm_id *id = event->id;
    if (last_lost && event->event == RDMA_CM_EVENT_DISCONNECTED && id->context == (void *) ACCEPTED)
        return rdma_ack_cm_event(event), fail(EAGAIN);
    if (iwarp && event->event == RDMA_CM_EVENT_CONNECT_RESPONSE) {
        if (start_as_the_kernel_would(id, (uintptr_t) id->context) || REAL(rdma_establish)(id)) abort();
        event->event = RDMA_CM_EVENT_ESTABLISHED;
    }
    if (iwarp && event->event == RDMA_CM_EVENT_REJECTED) {
        if (event->status == NO_LISTENER) event->param.conn.private_data_len = 0;
        event->status = -ECONNREFUSED;
    }
    // Linux passes on the bit that Adverb's clients set, and the agent of `adverb run` does not.
    if ((first_lost || last_lost) && event->event == RDMA_CM_EVENT_CONNECT_REQUEST) event->param.conn.flow_control = 1;
    if (infiniband && id->route.num_paths) id->route.path_rec->dgid = id->route.path_rec->sgid = subnet_gid;
    if (infiniband && id->ps == RDMA_PS_UDP && event->event == RDMA_CM_EVENT_ESTABLISHED) to_subnet(&event->param.ud.ah_attr);
    if (infiniband && event->event == RDMA_CM_EVENT_MULTICAST_JOIN) event->param.ud.ah_attr.dlid = 0xc001;
    return 0;
}
