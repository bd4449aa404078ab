/*
 * Calls on the device's files. A context is a memfd and a connection manager's channel is a pipe, and the kernel refuses a
 * write to either. So a descriptor is examined only once its write has failed, and needs no tracking through dup, exec or
 * SCM_RIGHTS.
 */
#include "preload.h"

#include <fcntl.h>
#include <sched.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>

#define RDMA_VERBS_IOCTL 0xc0181b01u

/* As in Marks.java. */
#define NODE_MODIFIED_SECONDS 4791
#define DEVICE_MAJOR 231
#define DEVICE_MINOR 192

/* rxe's doorbell: struct ib_uverbs_cmd_hdr and struct ib_uverbs_post_send, with no requests. */
#define POST_SEND 28
struct doorbell {
    uint32_t command;
    uint16_t in_words, out_words;
    uint64_t response;
    uint32_t queue_pair, request_count, scatter_count, request_bytes;
};

/* Descriptors that were contexts when last examined, plus 1. If one has been reused, it is not written a live doorbell. */
#define REMEMBERED 1024
static atomic_uint contexts[REMEMBERED];

enum file_kind kind_of(const struct stat *status)
{
    switch (status->st_mode) {
    case S_IFIFO | MARKED_MODE:
        return CM_FILE;
    case S_IFSOCK | MARKED_MODE:
        return NETLINK_SOCKET;
    case S_IFREG | MARKED_MODE:
        return status->st_mtime == NODE_MODIFIED_SECONDS ? DEVICE_NODE : status->st_nlink == 0 ? VERBS_FILE : NOT_OURS;
    default:
        return NOT_OURS;
    }
}

enum file_kind kind_of_descriptor(int number, struct stat *status)
{
    int saved = errno;
    enum file_kind kind = RAW(fstat, number, status) == 0 ? kind_of(status) : NOT_OURS;
    errno = saved;
    return kind;
}

int show_as_device(int result, struct stat *status)
{
    if (result == 0 && kind_of(status) != NOT_OURS && kind_of(status) != NETLINK_SOCKET) {
        status->st_mode = S_IFCHR | 0666;
        status->st_rdev = makedev(DEVICE_MAJOR, DEVICE_MINOR);
        status->st_nlink = 1;
        status->st_size = 0;
    }
    return result;
}

int show_as_device_statx(int result, struct statx *status)
{
    if (result == 0 && (status->stx_mode & ALLPERMS) == MARKED_MODE) {
        struct stat plain = {.st_mode = status->stx_mode, .st_nlink = status->stx_nlink};
        plain.st_mtime = status->stx_mtime.tv_sec;
        show_as_device(0, &plain);
        status->stx_mode = (uint16_t)plain.st_mode;
        status->stx_rdev_major = major(plain.st_rdev);
        status->stx_rdev_minor = minor(plain.st_rdev);
    }
    return result;
}

int open_device(const struct stat *node, int flags)
{
    int number = (int)call_agent((struct request){.kind = OPEN, .device = node->st_dev, .inode = node->st_ino});
    if (number >= 0 && !(flags & O_CLOEXEC))
        RAW(fcntl, number, F_SETFD, 0);
    if (number >= 0 && (flags & O_NONBLOCK))
        RAW(fcntl, number, F_SETFL, O_NONBLOCK);
    return number;
}

/* Rings with a store, once the agent has said that the queue pair may send. */
bool ring_doorbell(int number, const void *data, size_t bytes)
{
    struct doorbell doorbell;
    struct shared_page *page = shared;
    uint32_t slot;

    if (bytes != sizeof doorbell || !page || number < 0 || contexts[number % REMEMBERED] != (unsigned)number + 1)
        return false;
    memcpy(&doorbell, data, sizeof doorbell);
    slot = doorbell.queue_pair % DOORBELL_SLOTS;
    if (doorbell.command != POST_SEND || doorbell.in_words != sizeof doorbell / 4 || doorbell.request_count != 0 ||
        doorbell.queue_pair == 0 || page->ready_handles[slot] != doorbell.queue_pair)
        return false;
    page->rung[slot / 64] |= (uint64_t)1 << slot % 64;
    page->rung_groups |= (uint64_t)1 << slot / (DOORBELL_SLOTS / 64);
    if (page->agent_asleep && atomic_exchange(&page->agent_asleep, 0)) {
        wake_agent();
        if (!yields_when_polling())
            sched_yield();
    }
    return true;
}

static long forward(enum request_kind kind, const struct stat *file, const void *address, size_t bytes)
{
    return call_agent((struct request){
        .kind = kind, .device = file->st_dev, .inode = file->st_ino, .address = (uintptr_t)address, .bytes = bytes});
}

/* Both glibc and musl have these. What glibc's pthread_cleanup_push expands to would keep a musl program from starting. */
struct cleanup {
    void *opaque[4];
};
void _pthread_cleanup_push(struct cleanup *buffer, void (*routine)(void *), void *argument);
void _pthread_cleanup_pop(struct cleanup *buffer, int execute);

static void close_copy(void *copy)
{
    int saved = errno;
    if (is_intact(copy))
        RAW(close, ((struct hidden_file *)copy)->number);
    errno = saved;
}

/* Goes on waiting on a channel that the program has closed, and closes our copy even if the thread is cancelled. */
static ssize_t wait_on_copy(struct hidden_file *copy, const struct stat *file, const void *data, size_t bytes)
{
    struct cleanup cleanup;
    uint64_t token;
    long result = -1;

    _pthread_cleanup_push(&cleanup, close_copy, copy);
    while (read(copy->number, &token, sizeof token) >= 0) {
        result = forward(WRITE, file, data, bytes);
        if (result >= 0 || errno != EAGAIN)
            break;
    }
    _pthread_cleanup_pop(&cleanup, 1);
    return result;
}

/*
 * A channel's pipe holds a token for each event. Reading one blocks, restarts, fails with EINTR or EAGAIN and is cancelled
 * just as the kernel's wait for an event is. As in the kernel, the file stays open if another thread closes it meanwhile.
 */
static ssize_t write_channel(int number, const struct stat *file, const void *data, size_t bytes)
{
    for (;;) {
        struct hidden_file copy = {(int)RAW(fcntl, number, F_DUPFD_CLOEXEC, 0), file->st_dev, file->st_ino};
        long result = forward(WRITE, file, data, bytes);
        bool must_wait = result < 0 && errno == EAGAIN;
        bool was_closed = must_wait && !is_intact(&(struct hidden_file){number, file->st_dev, file->st_ino});
        uint64_t token;

        if (was_closed && is_intact(&copy))
            return wait_on_copy(&copy, file, data, bytes);
        if (copy.number >= 0)
            RAW(close, copy.number);
        if (was_closed) {
            errno = EBADF;
            return -1;
        }
        if (!must_wait || read(number, &token, sizeof token) < 0)
            return result;
    }
}

/* Takes a write that the kernel has just refused, and leaves its errno unless the file is ours. */
ssize_t forward_refused_write(int number, const void *data, size_t bytes)
{
    struct stat file;
    switch (errno == EBADF || errno == EINVAL ? kind_of_descriptor(number, &file) : NOT_OURS) {
    case VERBS_FILE:
        contexts[number % REMEMBERED] = (unsigned)number + 1;
        return forward(WRITE, &file, data, bytes);
    case CM_FILE:
        return write_channel(number, &file, data, bytes);
    default:
        return -1;
    }
}

bool forward_ioctl(int number, unsigned long command, void *argument, int *result)
{
    struct stat file;
    if ((uint32_t)command != RDMA_VERBS_IOCTL || kind_of_descriptor(number, &file) != VERBS_FILE)
        return false;
    *result = (int)forward(IOCTL, &file, argument, 0);
    return true;
}

EXPORT ssize_t write(int number, const void *data, size_t bytes)
{
    ssize_t result = ring_doorbell(number, data, bytes) ? (ssize_t)bytes : NEXT(write)(number, data, bytes);
    return result >= 0 ? result : forward_refused_write(number, data, bytes);
}

EXPORT int ioctl(int number, unsigned long command, ...)
{
    va_list rest;
    void *argument;
    int result;

    va_start(rest, command);
    argument = va_arg(rest, void *);
    va_end(rest);
    return forward_ioctl(number, command, argument, &result) ? result : NEXT(ioctl)(number, command, argument);
}

EXPORT int fstat(int number, struct stat *status)
{
    return show_as_device(NEXT(fstat)(number, status), status);
}
ALIAS(fstat64, fstat);

/* Programs built before glibc 2.33 call this. */
EXPORT int __fxstat(int version, int number, struct stat *status);
EXPORT int __fxstat(int version, int number, struct stat *status)
{
    (void)version;
    return show_as_device(NEXT(fstat)(number, status), status);
}
ALIAS(__fxstat64, __fxstat);
