/* Small programs on libibverbs and librdmacm. Each prints "ok" if it got the answers that Linux gives. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <infiniband/verbs.h>
#include <pthread.h>
#include <rdma/rdma_cma.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) \
    ((condition) ? (void)0 : (printf("line %d: %s (%m)\n", __LINE__, #condition), exit(1)))
#define FAILS(condition, number) CHECK((errno = 0, condition) && errno == (number))
#define PAGE 4096
#define WRITABLE (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC)

static char **arguments;
static struct ibv_context *context;
static struct ibv_pd *domain;
static struct ibv_cq *completions;
static struct ibv_qp *pair[2];
static struct ibv_mr *words;
static _Alignas(8) volatile uint64_t word[1024];
static int gid_index, ack_timeout = 18, retries = 7, rnr_retries;

static void open_device(void)
{
    struct ibv_device **devices = ibv_get_device_list(NULL);
    CHECK(devices && devices[0] && (context = ibv_open_device(devices[0])));
    ibv_free_device_list(devices);
    CHECK((domain = ibv_alloc_pd(context)) && (completions = ibv_create_cq(context, 16, NULL, NULL, 0)));
    CHECK(words = ibv_reg_mr(domain, (void *)word, sizeof word, WRITABLE));
}

static struct ibv_qp *new_queue_pair(enum ibv_qp_type type)
{
    struct ibv_qp_init_attr plan = {
        .send_cq = completions, .recv_cq = completions, .cap = {4, 4, 1, 1}, .qp_type = type, .sq_sig_all = 1};
    struct ibv_qp *made = ibv_create_qp(domain, &plan);
    CHECK(made);
    return made;
}

static struct ibv_ah_attr own_address(void)
{
    struct ibv_ah_attr address = {.grh = {.sgid_index = gid_index, .hop_limit = 1}, .is_global = 1, .port_num = 1};
    CHECK(ibv_query_gid(context, 1, gid_index, &address.grh.dgid) == 0);
    return address;
}

static void connect_pair(void)
{
    pair[0] = new_queue_pair(IBV_QPT_RC);
    pair[1] = new_queue_pair(IBV_QPT_RC);
    for (int i = 0; i < 2; i++) {
        struct ibv_qp_attr a = {.qp_state = IBV_QPS_INIT, .port_num = 1, .qp_access_flags = WRITABLE,
                                .path_mtu = IBV_MTU_1024, .dest_qp_num = pair[!i]->qp_num, .ah_attr = own_address(),
                                .max_dest_rd_atomic = 1, .max_rd_atomic = 1, .timeout = ack_timeout,
                                .retry_cnt = retries, .rnr_retry = rnr_retries};
        CHECK(!ibv_modify_qp(pair[i], &a, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
        a.qp_state = IBV_QPS_RTR;
        CHECK(!ibv_modify_qp(pair[i], &a, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
                                              IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER));
        a.qp_state = IBV_QPS_RTS;
        CHECK(!ibv_modify_qp(pair[i], &a, IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
                                              IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC));
    }
}

/* Sends so many bytes of the words, and returns the status. */
static int perform(struct ibv_send_wr request, uint32_t bytes)
{
    struct ibv_sge piece = {(uintptr_t)word, bytes, words->lkey};
    struct ibv_send_wr *refused;
    struct ibv_wc completion;
    request.sg_list = &piece;
    request.num_sge = 1;
    CHECK(ibv_post_send(pair[0], &request, &refused) == 0);
    while (ibv_poll_cq(completions, 1, &completion) == 0 || completion.qp_num != pair[0]->qp_num)
        continue;
    return completion.status;
}

static int write_to(struct ibv_mr *region, volatile void *address)
{
    return perform((struct ibv_send_wr){.opcode = IBV_WR_RDMA_WRITE, .wr.rdma = {(uintptr_t)address, region->rkey}}, 8);
}

static void check_traffic(void)
{
    for (int round = 0; round < 3; round++) {
        word[0]++;
        CHECK(write_to(words, &word[1]) == IBV_WC_SUCCESS && word[1] == word[0]);
    }
}

static void traffic(void)
{
    gid_index = arguments[0] ? atoi(arguments[0]) : 0;
    open_device();
    connect_pair();
    check_traffic();
}

static volatile sig_atomic_t ticks;

static void on_tick(int signal)
{
    (void)signal;
    ticks++;
}

static void tick(int flags)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick, .sa_flags = flags}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
}

static void signals(void)
{
    uint64_t added = 0;
    traffic();
    tick(0);
    for (; ticks < 400; added++) {
        struct ibv_mr *region = ibv_reg_mr(domain, (void *)word, 8, 0);
        CHECK(region && ibv_dereg_mr(region) == 0 && access("/sys/class/infiniband/rxe0", F_OK) == 0);
        CHECK(perform((struct ibv_send_wr){.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD,
                                           .wr.atomic = {(uintptr_t)&word[2], 1, 0, words->rkey}}, 8) == 0);
    }
    CHECK(word[2] == added);
}

static void *await_event(void *channel)
{
    struct rdma_cm_event *event;
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
    CHECK(rdma_get_cm_event(channel, &event) == 0);
    return event;
}

static void waits(void)
{
    struct rdma_event_channel *channel = rdma_create_event_channel();
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct rdma_cm_id *id;
    struct rdma_cm_event *event;
    pthread_t waiter;
    sigset_t alarm;

    CHECK(channel && rdma_create_id(channel, &id, NULL, RDMA_PS_TCP) == 0);
    tick(0);
    FAILS(rdma_get_cm_event(channel, &event) < 0, EINTR);
    tick(SA_RESTART);
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    for (int cancels = 1; cancels >= 0; cancels--) {
        pthread_create(&waiter, NULL, await_event, channel);
        for (ticks = 0; ticks < 20;)
            usleep(1000);
        CHECK(cancels ? !pthread_cancel(waiter) : !rdma_resolve_addr(id, NULL, (struct sockaddr *)&address, 2000));
        pthread_join(waiter, (void **)&event);
        CHECK(cancels ? event == PTHREAD_CANCELED : event->event == RDMA_CM_EVENT_ADDR_RESOLVED);
    }
}

static void descriptors(void)
{
    struct rdma_event_channel *channel = NULL;
    struct rdma_cm_id *id;
    for (int i = 0; i < 1100; i++)
        CHECK(dup(0) >= 0);
    traffic();
    CHECK(context->cmd_fd > 1100);
    for (int i = 0; i < 5000; i++)
        CHECK(channel = rdma_create_event_channel());
    channel->fd = dup(channel->fd);
    CHECK(rdma_create_id(channel, &id, NULL, RDMA_PS_TCP) == 0);
}

/* As a daemon might, puts files of its own at every number that it does not know, and then runs out of numbers. */
static void daemonize(void)
{
    int ends[2];
    char byte;
    traffic();
    CHECK(pipe2(ends, O_NONBLOCK) == 0);
    for (int number = 3; number < 100; number++) {
        if (number != context->cmd_fd && number != context->async_fd && number != ends[0])
            dup2(ends[1], number);
    }
    usleep(20000);
    check_traffic();
    CHECK(ibv_alloc_pd(context));
    FAILS(read(ends[0], &byte, 1) < 0, EAGAIN);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){200, 200});
    while (dup(0) >= 0)
        continue;
    FAILS(!ibv_create_comp_channel(context), EMFILE);
    CHECK(ibv_alloc_pd(context));
    check_traffic();
}

static void drop(void)
{
    traffic();
    CHECK(setgid(1) == 0 && setuid(1) == 0);
    check_traffic();
    traffic();
}

static void drop_first(void)
{
    CHECK(setgid(1) == 0 && setuid(1) == 0);
    traffic();
}

static atomic_bool stop;

static void *keep_calling(void *unused)
{
    struct ibv_port_attr port;
    while (!stop)
        CHECK(ibv_query_port(context, 1, &port) == 0 && port.state == IBV_PORT_ACTIVE);
    return unused;
}

static void forks(void)
{
    pthread_t callers[2];
    int status;
    traffic();
    for (int i = 0; i < 2; i++)
        pthread_create(&callers[i], NULL, keep_calling, NULL);
    for (int i = 0; i < 8; i++) {
        if (fork() == 0) {
            word[0] = 1000;
            traffic();
            _exit(0);
        }
        CHECK(wait(&status) > 0 && status == 0 && word[1] < 1000);
        check_traffic();
    }
    stop = true;
    for (int i = 0; i < 2; i++)
        pthread_join(callers[i], NULL);
}

static char *map(void *at, size_t bytes, int protection)
{
    char *start = mmap(at, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);
    CHECK(start != MAP_FAILED);
    return start;
}

static void attach_segment(void *at)
{
    int segment = shmget(IPC_PRIVATE, PAGE, 0600);
    CHECK(shmat(segment, at, SHM_REMAP) == at && shmctl(segment, IPC_RMID, NULL) == 0);
}

static void remaps(void)
{
    traffic();
    for (int way = 0; way < 5; way++) {
        char *start = map(NULL, 2 * PAGE, PROT_READ | PROT_WRITE), *second = start + PAGE;
        struct ibv_mr *region = ibv_reg_mr(domain, start, 2 * PAGE, WRITABLE);
        connect_pair();
        CHECK(region && write_to(region, second) == IBV_WC_SUCCESS);
        if (way == 0)
            munmap(second, PAGE);
        if (way == 1)
            mremap(map(NULL, PAGE, PROT_READ | PROT_WRITE), PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, second);
        else if (way == 3)
            CHECK(madvise(second, PAGE, MADV_DONTNEED) == 0);
        else if (way == 4)
            attach_segment(second);
        else
            map(second, PAGE, PROT_READ | PROT_WRITE);
        CHECK(write_to(region, start) == IBV_WC_SUCCESS);
        CHECK(write_to(region, second) != IBV_WC_SUCCESS && second[0] == 0);
        connect_pair();
        CHECK(write_to(ibv_reg_mr(domain, second, PAGE, WRITABLE), second) == IBV_WC_SUCCESS && second[0] != 0);
    }
}

static void heap_shrinks(void)
{
    traffic();
    char *page = (char *)(((uintptr_t)sbrk(2 * PAGE) + PAGE - 1) & -(uintptr_t)PAGE);
    struct ibv_mr *region = ibv_reg_mr(domain, page, PAGE, WRITABLE);
    CHECK(region && write_to(region, page) == IBV_WC_SUCCESS);
    CHECK(sbrk(-2 * PAGE) != (void *)-1 && sbrk(2 * PAGE) != (void *)-1);
    CHECK(write_to(region, page) != IBV_WC_SUCCESS && page[0] == 0);
}

static char *map_shared(void *at, size_t bytes)
{
    char *start = mmap(at, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    CHECK(start == at);
    return start;
}

/* Returns a bit for each of four pages that takes a write. */
static int served_pages(struct ibv_mr *region)
{
    int served = 0;
    for (int i = 0; i < 4; i++) {
        uint64_t *target = (uint64_t *)((char *)region->addr + i * PAGE);
        connect_pair();
        word[0]++;
        served |= (write_to(region, target) == IBV_WC_SUCCESS) << i;
        CHECK((*target == word[0]) == (served >> i));
    }
    return served;
}

/* The sanitizers make mlock do nothing. */
static void lock_page(void *page)
{
    CHECK(syscall(SYS_mlock, page, PAGE) == 0);
}

/* Pages 0 and 3 are private, and 1 and 2 are shared. */
static void discards(void)
{
    open_device();
    for (int way = 0; way < 7; way++) {
        char *start = map(NULL, 5 * PAGE, PROT_READ | PROT_WRITE), *second = map_shared(start + PAGE, 2 * PAGE);
        struct ibv_mr *region = ibv_reg_mr(domain, start, 4 * PAGE, WRITABLE);
        CHECK(region);
        switch (way) {
        case 0:
            CHECK(madvise(start, 4 * PAGE, MADV_DONTNEED) == 0 && served_pages(region) == 0b0110);
            break;
        case 1:
            CHECK(syscall(SYS_madvise, second, 3 * PAGE, MADV_DONTNEED) == 0 && served_pages(region) == 0b0111);
            break;
        case 2:
            CHECK(madvise(second, PAGE, MADV_REMOVE) == 0 && served_pages(region) == 0b1101);
            break;
        case 3:
            FAILS(madvise(start, 4 * PAGE, MADV_REMOVE) < 0, EINVAL);
            CHECK(served_pages(region) == 0b1111);
            break;
        case 4:
            lock_page(start);
            FAILS(madvise(start, 4 * PAGE, MADV_DONTNEED) < 0, EINVAL);
            CHECK(served_pages(region) == 0b1111);
            break;
        case 5: /* Linux stops at the first mapping that refuses. */
            lock_page(start + 3 * PAGE);
            FAILS(madvise(start, 4 * PAGE, MADV_DONTNEED) < 0, EINVAL);
            CHECK(served_pages(region) == 0b1110);
            break;
        default: /* It goes on past a hole. */
            CHECK(munmap(start + 4 * PAGE, PAGE) == 0);
            FAILS(madvise(start, 5 * PAGE, MADV_DONTNEED) < 0, ENOMEM);
            CHECK(served_pages(region) == 0b0110);
        }
    }
}

static void (*before_agent_call)(void);

/* The library calls this before each call to the agent, which lets a case do there what another thread might. */
__attribute__((no_sanitize("address", "thread", "undefined"))) int getrlimit(__rlimit_resource_t what, struct rlimit *limit)
{
    void (*action)(void) = before_agent_call;
    before_agent_call = NULL;
    if (action)
        action();
    return prlimit(0, what, NULL, limit);
}

static char *freed_page;
static struct ibv_mr *successor;

static void register_once_freed(void)
{
    if (msync(freed_page, PAGE, MS_ASYNC) == 0)
        before_agent_call = register_once_freed;
    else
        CHECK(successor = ibv_reg_mr(domain, map(freed_page, PAGE, PROT_READ | PROT_WRITE), PAGE, WRITABLE));
}

/* Addresses are registered anew before the call that freed them has returned. */
static void reuses(void)
{
    open_device();
    for (int way = 0; way < 4; way++) {
        char *start = map(NULL, 4 * PAGE, PROT_READ | PROT_WRITE);
        struct ibv_mr *old;

        connect_pair();
        freed_page = way < 3 ? start + PAGE : (char *)(((uintptr_t)sbrk(2 * PAGE) + PAGE - 1) & -(uintptr_t)PAGE);
        CHECK(old = ibv_reg_mr(domain, freed_page, PAGE, WRITABLE));
        successor = NULL;
        before_agent_call = register_once_freed;
        if (way == 0)
            CHECK(mremap(start, 2 * PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, start + 2 * PAGE) != MAP_FAILED);
        else if (way == 1)
            CHECK(mremap(start, 2 * PAGE, PAGE, 0) == start);
        else if (way == 2)
            CHECK(syscall(SYS_mremap, start, 2 * PAGE, PAGE, 0) == (long)start);
        else
            CHECK(sbrk(-2 * PAGE) != (void *)-1);
        CHECK(successor && write_to(successor, freed_page) == IBV_WC_SUCCESS);
        CHECK(write_to(old, freed_page) != IBV_WC_SUCCESS);
    }
}

static int open_descriptors(void)
{
    int count = 0;
    for (int number = 0; number < 256; number++)
        count += fcntl(number, F_GETFD) >= 0;
    return count;
}

static struct rdma_event_channel *closing;

static void close_channel(void)
{
    CHECK(close(closing->fd) == 0);
}

static void close_channel_and_cancel(void)
{
    close_channel();
    pthread_cancel(pthread_self());
}

/* A channel is closed just as a wait for its events begins. The wait returns, or is cancelled. */
static void closes(void)
{
    for (int cancels = 0; cancels < 2; cancels++) {
        struct rdma_cm_event *event;
        pthread_t waiter;
        int before;

        CHECK(closing = rdma_create_event_channel());
        before = open_descriptors();
        if (cancels) {
            before_agent_call = close_channel_and_cancel;
            pthread_create(&waiter, NULL, await_event, closing);
            CHECK(pthread_join(waiter, (void **)&event) == 0 && event == PTHREAD_CANCELED);
        } else {
            CHECK(fcntl(closing->fd, F_SETFL, O_NONBLOCK) == 0);
            before_agent_call = close_channel;
            FAILS(rdma_get_cm_event(closing, &event) < 0, EAGAIN);
        }
        CHECK(open_descriptors() == before - 1);
    }
}

/* Each region counts the whole pages that it touches, even those of another. The argument says if the limit holds. */
static void memlock(void)
{
    bool holds = strcmp(arguments[0], "holds") == 0;
    char *start = map(NULL, 4 * PAGE, PROT_READ | PROT_WRITE);
    struct ibv_mr *first;

    open_device();
    CHECK(ibv_dereg_mr(words) == 0 && setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){5 * PAGE - 1, 5 * PAGE}) == 0);
    CHECK((first = ibv_reg_mr(domain, start + PAGE - 1, 2, 0)) && ibv_reg_mr(domain, start, 2 * PAGE, 0));
    for (int i = 0; i < 2; i++)
        CHECK(ibv_reg_mr(domain, start, 1, 0) ? !holds : holds && errno == ENOMEM);
    CHECK(ibv_dereg_mr(first) == 0 && ibv_reg_mr(domain, start, 2 * PAGE, 0));
    CHECK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){0, 0}) == 0);
    CHECK(ibv_reg_mr(domain, start, 1, 0) ? !holds : holds && errno == EPERM);
}

/* This process keeps the dead owner's queue pair open, which draws out the moment in which only its memory has gone. */
static void dead_peer(void)
{
    enum ibv_wr_opcode opcodes[] = {IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ, IBV_WR_ATOMIC_FETCH_AND_ADD};
    ack_timeout = 12;
    retries = 0;
    open_device();
    for (int i = 0; i < 4; i++) {
        struct ibv_send_wr request = {.opcode = opcodes[i]};
        uint32_t key;
        int ends[2];
        pid_t owner;

        connect_pair();
        CHECK(pipe(ends) == 0);
        if ((owner = fork()) == 0) {
            key = ibv_reg_mr(domain, (void *)word, 8, WRITABLE)->rkey;
            struct ibv_recv_wr receive = {.sg_list = &(struct ibv_sge){(uintptr_t)word, 8, key}, .num_sge = 1}, *refused;
            CHECK(ibv_post_recv(pair[1], &receive, &refused) == 0 && write(ends[1], &key, sizeof key) > 0);
            raise(SIGKILL);
        }
        CHECK(read(ends[0], &key, sizeof key) > 0 && waitpid(owner, NULL, 0) == owner);
        request.wr.atomic.remote_addr = (uintptr_t)word;
        *(opcodes[i] == IBV_WR_ATOMIC_FETCH_AND_ADD ? &request.wr.atomic.rkey : &request.wr.rdma.rkey) = key;
        CHECK(perform(request, 8) == IBV_WC_RETRY_EXC_ERR);
    }
}

/* The send waits for a receive, so the queue stays draining. */
static void draining(void)
{
    struct ibv_send_wr request = {.opcode = IBV_WR_SEND}, *refused;
    struct ibv_qp_attr a = {.qp_state = IBV_QPS_SQD};
    rnr_retries = 7;
    traffic();
    CHECK(ibv_post_send(pair[0], &request, &refused) == 0 && ibv_modify_qp(pair[0], &a, IBV_QP_STATE) == 0);
    a.qp_state = IBV_QPS_RTS;
    CHECK(ibv_modify_qp(pair[0], &a, IBV_QP_STATE) == EINVAL);
    a.qp_state = IBV_QPS_ERR;
    CHECK(ibv_modify_qp(pair[0], &a, IBV_QP_STATE) == 0);
}

static void refusals(void)
{
    char *fixed = map(NULL, 2 * PAGE, PROT_READ);
    struct ibv_qp_attr a = {.qp_state = IBV_QPS_INIT, .port_num = 1, .qkey = 0x80000001};
    int to_init = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY;
    struct ibv_gid_entry entry;
    struct ibv_qp *datagrams;

    open_device();
    munmap(fixed + PAGE, PAGE);
    CHECK(ibv_reg_mr(domain, fixed, PAGE, IBV_ACCESS_REMOTE_READ) && ibv_reg_mr(domain, fixed + 1, 0, 0));
    FAILS(!ibv_reg_mr(domain, fixed, 0, 0), EINVAL);
    FAILS(!ibv_reg_mr(domain, fixed, PAGE + 1, 0), EFAULT);
    FAILS(!ibv_reg_mr(domain, fixed, PAGE, IBV_ACCESS_LOCAL_WRITE), EFAULT);
    FAILS(!ibv_reg_mr(domain, fixed, PAGE, IBV_ACCESS_MW_BIND), EFAULT);
    FAILS(!ibv_import_device(dup(context->cmd_fd)), EOPNOTSUPP);
    FAILS(ibv_rereg_mr(words, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, IBV_ACCESS_LOCAL_WRITE), EOPNOTSUPP);
    struct ibv_qp_init_attr plan = {
        .send_cq = completions, .recv_cq = completions, .cap = {1, 1, 1, 1, 513}, .qp_type = IBV_QPT_RC};
    FAILS(!ibv_create_qp(domain, &plan), EINVAL);
    plan.cap.max_inline_data = 512;
    CHECK(ibv_create_qp(domain, &plan) && plan.cap.max_inline_data == 512);
    CHECK(ibv_query_gid_ex(context, 1, 100000, &entry, 0) == EINVAL);
    datagrams = new_queue_pair(IBV_QPT_UD);
    CHECK(ibv_modify_qp(datagrams, &a, to_init) == EPERM);
    a.qkey = 1;
    CHECK(ibv_modify_qp(datagrams, &a, to_init | IBV_QP_CUR_STATE) == EINVAL);
    CHECK(ibv_modify_qp(datagrams, &a, to_init | IBV_QP_PATH_MIG_STATE) == EINVAL);
    CHECK(ibv_modify_qp(datagrams, &a, to_init) == 0);
}

/* Sends datagrams to itself, by a route that would carry more than the port does. */
static void datagram_sizes(void)
{
    struct ibv_qp_attr a = {.qp_state = IBV_QPS_INIT, .port_num = 1, .qkey = 1};
    struct ibv_send_wr request = {.opcode = IBV_WR_SEND};
    struct ibv_port_attr port;
    struct ibv_ah_attr address;

    open_device();
    CHECK(ibv_query_port(context, 1, &port) == 0 && port.active_mtu == IBV_MTU_1024);
    pair[0] = new_queue_pair(IBV_QPT_UD);
    CHECK(!ibv_modify_qp(pair[0], &a, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY));
    a.qp_state = IBV_QPS_RTR;
    CHECK(!ibv_modify_qp(pair[0], &a, IBV_QP_STATE));
    a.qp_state = IBV_QPS_RTS;
    CHECK(!ibv_modify_qp(pair[0], &a, IBV_QP_STATE | IBV_QP_SQ_PSN));
    address = own_address();
    CHECK(request.wr.ud.ah = ibv_create_ah(domain, &address));
    request.wr.ud.remote_qpn = pair[0]->qp_num;
    CHECK(perform(request, 1024) == IBV_WC_SUCCESS && perform(request, 1025) == IBV_WC_LOC_LEN_ERR);
}

/* Takes the port's MTU to a peer, given with the index of a GID, whose route carries less. */
static void far(void)
{
    struct ibv_qp_attr a = {.qp_state = IBV_QPS_INIT, .port_num = 1, .path_mtu = IBV_MTU_4096, .dest_qp_num = 17};
    gid_index = atoi(arguments[1]);
    open_device();
    pair[0] = new_queue_pair(IBV_QPT_UC);
    CHECK(!ibv_modify_qp(pair[0], &a, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
    a.qp_state = IBV_QPS_RTR;
    a.ah_attr = own_address();
    inet_pton(AF_INET6, arguments[0], &a.ah_attr.grh.dgid);
    for (int i = 0; i < 2; i++)
        CHECK(ibv_modify_qp(pair[0], &a, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN));
}

/* Runs each argument as a command, waits for the event that it must cause, and prints the GID table. */
static void gids(void)
{
    open_device();
    for (; *arguments; arguments++) {
        struct ibv_gid_entry entries[16];
        struct ibv_async_event event;
        char text[INET6_ADDRSTRLEN];
        CHECK(system(*arguments) == 0);
        CHECK(ibv_get_async_event(context, &event) == 0 && event.event_type == IBV_EVENT_GID_CHANGE);
        ibv_ack_async_event(&event);
        ssize_t count = ibv_query_gid_table(context, entries, 16, 0);
        CHECK(count > 0);
        for (ssize_t i = 0; i < count; i++)
            printf("%u=%s ", entries[i].gid_index, inet_ntop(AF_INET6, &entries[i].gid, text, sizeof text));
        printf("\n");
    }
}

/* Runs a command while it has a connection and a listener. */
static void hold(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(7999)};
    char *command = *arguments++;
    struct rdma_cm_id *id;
    traffic();
    CHECK(rdma_create_id(NULL, &id, NULL, RDMA_PS_TCP) == 0 && rdma_bind_addr(id, (struct sockaddr *)&address) == 0);
    CHECK(rdma_listen(id, 1) == 0 && system(command) == 0);
}

/* One port is free in each space, and a look-up finds only the listener of its own. */
static void port_spaces(void)
{
    struct sockaddr_in in = {.sin_family = AF_INET, .sin_port = htons(7997), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    enum rdma_port_space spaces[] = {RDMA_PS_TCP, RDMA_PS_UDP, RDMA_PS_IB, RDMA_PS_IPOIB};
    struct rdma_event_channel *channel = rdma_create_event_channel();
    struct sockaddr *address = (struct sockaddr *)&in;
    struct rdma_cm_id *listeners[4], *client;
    struct rdma_cm_event *event;

    for (int i = 0; i < 4; i++) {
        CHECK(!rdma_create_id(channel, &listeners[i], NULL, spaces[i]) && !rdma_bind_addr(listeners[i], address));
        CHECK(!rdma_listen(listeners[i], 1));
    }
    for (int i = 0; i < 4; i++) {
        CHECK(!rdma_create_id(NULL, &client, NULL, spaces[i]) && !rdma_resolve_addr(client, NULL, address, 2000));
        CHECK(!rdma_resolve_route(client, 2000) && !rdma_migrate_id(client, channel));
        CHECK(!rdma_connect(client, &(struct rdma_conn_param){.qp_num = 100 + i}) && !rdma_get_cm_event(channel, &event));
        CHECK(event->event == RDMA_CM_EVENT_CONNECT_REQUEST && event->listen_id == listeners[i]);
    }
}

static void starts(void)
{
    static char test[] = "test -c /dev/infiniband/uverbs0", shell[] = "/bin/sh";
    char *line[] = {shell, "-c", test, NULL}, *nothing[] = {NULL};
    glob_t found;
    pid_t child;
    int status;

    CHECK(glob("/sys/class/infiniband/*/ports/?/state", 0, NULL, &found) == 0 && found.gl_pathc == 1);
    CHECK(strcmp(realpath(found.gl_pathv[0], NULL), "/sys/class/infiniband/rxe0/ports/1/state") == 0);
    clearenv();
    CHECK(posix_spawn(&child, shell, NULL, NULL, line, nothing) == 0 && wait(&status) > 0 && status == 0);
    for (int way = 0; way < 7; way++) {
        if (fork() == 0) {
            _exit(way == 0   ? execl(shell, shell, "-c", test, NULL)
                  : way == 1 ? execle(shell, shell, "-c", test, NULL, nothing)
                  : way == 2 ? execlp("sh", shell, "-c", test, NULL)
                  : way == 3 ? execv(shell, line)
                  : way == 4 ? fexecve(open(shell, O_RDONLY), line, nothing)
                  : way == 5 ? system(test) != 0
                             : pclose(popen(test, "r")) != 0);
        }
        CHECK(wait(&status) > 0 && status == 0);
    }
}

int main(int count, char **given)
{
#define CASE(name) {#name, name}
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(traffic), CASE(signals), CASE(waits),    CASE(descriptors), CASE(daemonize),
                 CASE(drop),    CASE(forks),   CASE(remaps),   CASE(refusals),    CASE(datagram_sizes),
                 CASE(gids),    CASE(hold),    CASE(starts),   CASE(drop_first),  CASE(far),
                 CASE(port_spaces), CASE(heap_shrinks), CASE(memlock), CASE(dead_peer), CASE(draining),
                 CASE(discards), CASE(reuses), CASE(closes)};

    arguments = given + 2;
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (size_t i = 0; count > 1 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(given[1], cases[i].name) == 0) {
            cases[i].run();
            puts("ok");
            return 0;
        }
    }
    return 2;
}
