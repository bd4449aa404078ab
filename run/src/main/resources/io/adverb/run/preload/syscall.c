/* The same for programs that make their calls through syscall(), as Adverb's own providers and UCX's memory hooks do. */
#include "preload.h"

#include <stdarg.h>

static long pass(long number, const long a[6])
{
    return NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

static int pass_advice(void *start, size_t bytes, int advice)
{
    return (int)RAW(madvise, start, bytes, advice);
}

/* For the calls that begin with a folder and a path. */
static __attribute__((noinline)) long pass_redirected(long number, long a[6])
{
    char buffer[PATH_BYTES];
    const char *path = redirect((int)a[0], (const char *)a[1], buffer);
    if (number == SYS_openat && path == buffer)
        return open_redirected(path, (int)a[2]);
    return NEXT(syscall)(number, a[0], path, a[2], a[3], a[4], a[5]);
}

/* Callers pass fewer than six arguments, so the last may be read from beyond their frame. */
EXPORT __attribute__((no_sanitize_address)) long syscall(long number, ...)
{
    va_list rest;
    long a[6], result;
    uint64_t ticket;
    int forwarded;

    va_start(rest, number);
    for (int i = 0; i < 6; i++)
        a[i] = va_arg(rest, long);
    va_end(rest);
    switch (number) {
    case SYS_write:
        result = ring_doorbell((int)a[0], (void *)a[1], (size_t)a[2]) ? a[2] : pass(number, a);
        return result >= 0 ? result : forward_refused_write((int)a[0], (void *)a[1], (size_t)a[2]);
    case SYS_ioctl:
        return forward_ioctl((int)a[0], (unsigned long)a[1], (void *)a[2], &forwarded) ? forwarded : pass(number, a);
    case SYS_openat:
    case SYS_faccessat:
    case SYS_readlinkat:
        return pass_redirected(number, a);
    case SYS_newfstatat:
        return show_as_device((int)pass_redirected(number, a), (struct stat *)a[2]);
    case SYS_statx:
        return show_as_device_statx((int)pass_redirected(number, a), (struct statx *)a[4]);
    case SYS_fstat:
        return show_as_device((int)pass(number, a), (struct stat *)a[1]);
    case SYS_munmap:
        report_unmapped((void *)a[0], (size_t)a[1]);
        return pass(number, a);
    case SYS_madvise:
        return advise(pass_advice, (void *)a[0], (size_t)a[1], (int)a[2]);
    case SYS_mmap:
        result = pass(number, a);
        if (result != -1)
            report_unmapped((void *)result, (size_t)a[1]);
        return result;
    case SYS_mremap:
        ticket = take_ticket((void *)a[0], (size_t)a[1]);
        result = pass(number, a);
        report_remapped(ticket, (void *)a[0], (size_t)a[1], (void *)result, (size_t)a[2]);
        return result;
    default:
        return pass(number, a);
    }
}
