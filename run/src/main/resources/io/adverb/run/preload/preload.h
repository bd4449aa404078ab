/*
 * The library that `adverb run` preloads into a command and its children. It redirects the RDMA paths to the run's
 * folder, and forwards calls on the device's files to the agent.
 *
 * A wrapper may run before main, in a signal handler or after vfork, so it takes no lock of libc's and allocates nothing.
 */
#pragma once

#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS
#define _GNU_SOURCE

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* musl has no versions of symbols, and would not start a program if we needed this. */
#pragma weak dlvsym

#define EXPORT __attribute__((visibility("default")))

/* Exports a function under a second name. On a 64-bit machine, open64 is open, and so on. */
#define ALIAS(name, target) \
    __asm__(".globl " #name "\n.type " #name ", %function\n.set " #name ", " #target)

/* next.c */

#define WRAPPED(X) \
    X(access) X(bind) X(brk) X(chdir) X(chroot) X(eaccess) X(execve) X(execvpe) X(faccessat) X(fexecve) X(fopen) \
    X(freopen) X(fstat) X(fstatat) X(getcwd) X(getsockname) X(getxattr) X(glob) X(ioctl) X(lgetxattr) X(listxattr) \
    X(llistxattr) X(lstat) X(madvise) X(mmap) X(mount) X(mremap) X(munmap) X(open) X(openat) X(opendir) X(popen) \
    X(posix_spawn) X(posix_spawnp) X(readlink) X(readlinkat) X(realpath) X(recvfrom) X(recvmsg) X(sbrk) X(scandir) \
    X(setsockopt) X(shmat) X(socket) X(stat) X(statx) X(syscall) X(system) X(write)

#define WRAPPED_INDEX(name) NEXT_##name,
enum wrapped { WRAPPED(WRAPPED_INDEX) WRAPPED_COUNT };

typedef void (*function)(void);
function next_function(enum wrapped which);

/* The function that the program would have called without this library. */
#define NEXT(name) ((__typeof__(&name))next_function(NEXT_##name))

/* A system call of our own, which no wrapper sees and which is no cancellation point. */
#define RAW(name, ...) NEXT(syscall)(SYS_##name, __VA_ARGS__)

/* The library lies at RUN/SECRET/LIBRARY_NAME, beside the agent's socket. RUN stands for / in the RDMA paths. */
#define LIBRARY_NAME "libadverb-run.so"
#define PATH_BYTES 1024

struct location {
    const char *library;
    size_t run_length;
    size_t secret_end;
};
const struct location *location(void);

/* A descriptor of ours in a program that may close it, or put a file of its own at that number. */
struct hidden_file {
    int number;
    uint64_t device;
    uint64_t inode;
};
void hide_file(struct hidden_file *file, int number);
bool is_intact(const struct hidden_file *file);

/* Appends to a string in a buffer of PATH_BYTES, and returns the new length: PATH_BYTES if it does not fit. */
size_t append(char *to, size_t length, const char *text, size_t text_length);
size_t append_descriptor_path(char *to, int number);

/* agent.c. The layouts are those of ForwardedCall.java and SharedPage.java. */

enum request_kind { HELLO = 1, OPEN, WRITE, IOCTL, NETLINK, UNMAPPED, SYNC, WAKE, TICKET, DISCARDING, DISCARDED };

struct request {
    uint32_t kind;
    uint32_t thread;
    union { uint64_t device, advice; };
    union { uint64_t inode, ticket; };
    uint64_t address;
    uint64_t bytes;
    uint64_t answered;
    uint64_t answer[2];
    uint64_t lock_limit_bytes;
};

#define DOORBELL_SLOTS (1 << 16)
#define GRANULE_SHIFT 16
#define GRANULES (1 << 18)

/* Shared by the agent and all its programs. */
struct shared_page {
    _Alignas(64) _Atomic uint32_t agent_asleep;
    _Alignas(64) _Atomic uint64_t rung_groups;
    _Alignas(64) _Atomic uint64_t rung[DOORBELL_SLOTS / 64];
    _Atomic uint32_t ready_handles[DOORBELL_SLOTS];
    _Atomic uint8_t registered[GRANULES];
};

/* Null until this process has called the agent. */
extern struct shared_page *_Atomic shared;

/* Returns the result, or -1 with errno set. For OPEN and NETLINK, the result is a new descriptor. */
long call_agent(struct request request);
void wake_agent(void);

/* files.c */

/* The agent gives each file that stands for a kernel object this mode. */
#define MARKED_MODE 01606

enum file_kind { NOT_OURS, VERBS_FILE, CM_FILE, NETLINK_SOCKET, DEVICE_NODE };
enum file_kind kind_of(const struct stat *status);
enum file_kind kind_of_descriptor(int number, struct stat *status);
int show_as_device(int result, struct stat *status);
int show_as_device_statx(int result, struct statx *status);
int open_device(const struct stat *node, int flags);
bool ring_doorbell(int number, const void *data, size_t bytes);
ssize_t forward_refused_write(int number, const void *data, size_t bytes);
bool forward_ioctl(int number, unsigned long command, void *argument, int *result);

/* paths.c */

/* Returns the path in the run's folder, written to a buffer of PATH_BYTES, or else the path as it was. */
const char *redirect(int folder, const char *path, char *buffer);
int open_redirected(const char *path, int flags);

/* memory.c */

void report_unmapped(const void *start, size_t bytes);
uint64_t take_ticket(const void *start, size_t bytes);
void report_remapped(uint64_t ticket, const void *old_start, size_t old_bytes, const void *start, size_t bytes);
int advise(int (*call)(void *, size_t, int), void *start, size_t bytes, int advice);

/* polling.c */

bool yields_when_polling(void);
