/* The process's connection to the agent. A call is one message each way, and the agent never leaves one waiting. */
#include "preload.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Linux 5.14 added these. */
#define POPULATE_READ 22
#define POPULATE_WRITE 23

/* What the agent cannot find out from outside, it asks. The call is then made again, with the answer. */
enum question { NO_QUESTION, WHICH_FILE, FAULT_IN_READABLE, FAULT_IN_WRITABLE, WHICH_MAPPINGS };

/* If a descriptor comes with it, its number is to be stored at the address, or else is the result. */
struct reply {
    int64_t result;
    uint64_t question;
    uint64_t address;
    uint64_t bytes;
    uint64_t unused[5];
};

union control {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
};

_Static_assert(sizeof(struct request) == 72 && sizeof(struct reply) == 72, "ForwardedCall.java has the same size");
_Static_assert(offsetof(struct shared_page, ready_handles) == 8320, "SharedPage.java has the same layout");

struct shared_page *_Atomic shared;

static struct hidden_file connection;
static pid_t connected_process;

/* The ID of the process whose thread is calling, so that the child of a fork can tell a lock that it has inherited. */
static atomic_int lock_holder;
static atomic_int lock_waiters;

static void lock(pid_t self)
{
    while (atomic_exchange(&lock_holder, self) == self) {
        lock_waiters++;
        RAW(futex, &lock_holder, FUTEX_WAIT_PRIVATE, self, NULL);
        lock_waiters--;
    }
}

static void unlock(void)
{
    lock_holder = 0;
    if (lock_waiters > 0)
        RAW(futex, &lock_holder, FUTEX_WAKE_PRIVATE, 1);
}

/* Returns the descriptor that came with the reply, or -1. A failure is put in the reply. */
static int exchange(struct request *request, int given, struct reply *reply)
{
    union control control;
    struct iovec data = {request, sizeof *request};
    struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1, .msg_control = &control};
    long result;
    int received = -1;

    memset(&control, 0, sizeof control);
    if (given >= 0) {
        control.header.cmsg_len = CMSG_LEN(sizeof given);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), &given, sizeof given);
        message.msg_controllen = sizeof control;
    }
    /* Signals are blocked, but a debugger's stop can still interrupt. */
    do
        result = RAW(sendmsg, connection.number, &message, MSG_NOSIGNAL);
    while (result < 0 && errno == EINTR);
    data = (struct iovec){reply, sizeof *reply};
    message.msg_controllen = sizeof control;
    if (result > 0) {
        do
            result = RAW(recvmsg, connection.number, &message, MSG_CMSG_CLOEXEC);
        while (result < 0 && errno == EINTR);
    }
    if (result != sizeof *reply)
        *reply = (struct reply){.result = -EIO};
    else if (message.msg_flags & MSG_CTRUNC)
        *reply = (struct reply){.result = -EMFILE};
    else if (message.msg_controllen > 0)
        memcpy(&received, CMSG_DATA(&control.header), sizeof received);
    return received;
}

/* The agent reaches registered memory through this if it may not trace us, now or after a change of user. */
static int open_own_memory(void)
{
    static const char path[] = "/proc/thread-self/mem";
    int memory = (int)RAW(openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
    /* The file belongs to root while the process is not dumpable. */
    if (memory < 0 && errno == EACCES && RAW(prctl, PR_GET_DUMPABLE, 0L, 0L, 0L, 0L) != 1) {
        RAW(prctl, PR_SET_DUMPABLE, 1L, 0L, 0L, 0L);
        memory = (int)RAW(openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
        RAW(prctl, PR_SET_DUMPABLE, 0L, 0L, 0L, 0L);
    }
    return memory;
}

static long connect_socket(int number)
{
    static const char name[] = "/agent";
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    char path[PATH_BYTES];
    size_t length = append(path, append(path, 0, location()->library, location()->secret_end), name, sizeof name - 1);
    int handle = -1;
    long result;

    if (length >= sizeof address.sun_path) {
        handle = (int)RAW(openat, AT_FDCWD, path, O_PATH | O_CLOEXEC);
        length = append_descriptor_path(path, handle);
    }
    memcpy(address.sun_path, path, length);
    do
        result = RAW(connect, number, &address, sizeof address);
    while (result < 0 && errno == EINTR);
    if (handle >= 0)
        RAW(close, handle);
    return result;
}

/* Returns 0 or a negated errno. */
static long introduce(pid_t self)
{
    struct request hello = {.kind = HELLO};
    struct reply reply;
    int number, memory, page;

    if (is_intact(&connection))
        RAW(close, connection.number);
    connected_process = 0;
    number = (int)RAW(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (number < 0)
        return -errno;
    if (connect_socket(number) < 0) {
        RAW(close, number);
        return -ENODEV;
    }
    hide_file(&connection, number);
    memory = open_own_memory();
    if (memory < 0 && errno == EMFILE)
        return -EMFILE;
    page = exchange(&hello, memory, &reply);
    if (memory >= 0)
        RAW(close, memory);
    if (page >= 0) {
        long mapped = shared ? -1 : RAW(mmap, NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, page, 0L);
        if (mapped != -1)
            shared = (struct shared_page *)mapped;
        RAW(close, page);
    }
    if (reply.result < 0)
        return reply.result;
    if (!shared)
        return -ENOMEM;
    connected_process = self;
    return 0;
}

/* Faults pages in, as pinning them would. An older kernel can only say whether they are mapped. */
static bool fault_in(uint64_t start, uint64_t bytes, int advice)
{
    uint64_t within_page = start & (uint64_t)(getpagesize() - 1);
    long result;
    if (RAW(madvise, start - within_page, 0L, advice) < 0)
        return RAW(msync, start - within_page, bytes + within_page, MS_ASYNC) == 0;
    do
        result = RAW(madvise, start - within_page, bytes + within_page, advice);
    while (result < 0 && errno == EINTR);
    return result == 0;
}

/* Returns a descriptor that goes with the answer, or -1. */
static int answer(const struct reply *reply, struct request *request)
{
    struct stat status;
    request->answered = 1;
    if (reply->question == WHICH_MAPPINGS)
        return (int)RAW(openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (reply->question != WHICH_FILE) {
        int advice = reply->question == FAULT_IN_WRITABLE ? POPULATE_WRITE : POPULATE_READ;
        request->answer[0] = fault_in(reply->address, reply->bytes, advice);
    } else if (RAW(fstat, (int)reply->address, &status) == 0) {
        request->answer[0] = status.st_dev;
        request->answer[1] = status.st_ino;
    }
    return -1;
}

/* With signals blocked, a call is as uninterruptible as the kernel's, and no handler or cancellation meets the lock. */
static int call_once(struct request *request, int given, struct reply *reply)
{
    uint64_t all_signals = ~(uint64_t)0, old_signals = 0;
    pid_t self = (pid_t)RAW(getpid, 0);
    int received = -1;

    RAW(rt_sigprocmask, SIG_BLOCK, &all_signals, &old_signals, sizeof all_signals);
    lock(self);
    *reply = (struct reply){.result = connected_process == self && is_intact(&connection) ? 0 : introduce(self)};
    if (reply->result == 0)
        received = exchange(request, given, reply);
    unlock();
    RAW(rt_sigprocmask, SIG_SETMASK, &old_signals, NULL, sizeof old_signals);
    return received;
}

long call_agent(struct request request)
{
    int saved = errno, received;
    struct reply reply;
    struct rlimit lockable;

    request.thread = (uint32_t)RAW(gettid, 0);
    request.lock_limit_bytes = getrlimit(RLIMIT_MEMLOCK, &lockable) == 0 ? lockable.rlim_cur : RLIM_INFINITY;
    received = call_once(&request, -1, &reply);
    if (reply.question != NO_QUESTION) {
        int given = answer(&reply, &request);
        received = call_once(&request, given, &reply);
        if (given >= 0)
            RAW(close, given);
    }
    errno = reply.result < 0 ? (int)-reply.result : saved;
    if (received < 0)
        return reply.result < 0 ? -1 : reply.result;
    if (reply.address == 0)
        return received;
    memcpy((void *)reply.address, &received, sizeof received);
    return reply.result;
}

/* The message has no reply, so it needs no lock, and a parent's connection serves a child as well. */
void wake_agent(void)
{
    static const struct request wake = {.kind = WAKE};
    int saved = errno;
    if (is_intact(&connection))
        RAW(sendto, connection.number, &wake, sizeof wake, MSG_NOSIGNAL | MSG_DONTWAIT, NULL, 0L);
    else
        call_agent((struct request){.kind = SYNC});
    errno = saved;
}

/* Sends that were posted just before the exit are fetched while their memory is still there. */
__attribute__((destructor)) static void let_agent_catch_up(void)
{
    if (shared && connected_process == (pid_t)RAW(getpid, 0))
        call_agent((struct request){.kind = SYNC});
}
