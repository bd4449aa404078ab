/*
 * Tells the agent when addresses that may be registered lose their pages. The agent reaches memory by address, and would
 * otherwise write to whatever is mapped there next.
 */
#include "preload.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/shm.h>

/* Linux 5.18 added this. */
#define DONTNEED_LOCKED 24

/* Sends a request about whole pages, and returns its result, or 0 if none of them can be registered. */
static uint64_t report(struct request request, const void *start, size_t bytes)
{
    struct shared_page *page = shared;
    uintptr_t page_mask = (uintptr_t)getpagesize() - 1, first = (uintptr_t)start, last = (first + bytes - 1) | page_mask;

    if (!page || bytes == 0 || (first & page_mask) || last < first)
        return 0;
    request.address = first;
    request.bytes = last - first + 1;
    for (uintptr_t i = 0; i <= (last >> GRANULE_SHIFT) - (first >> GRANULE_SHIFT) && i < GRANULES; i++) {
        if (atomic_load_explicit(&page->registered[((first >> GRANULE_SHIFT) + i) % GRANULES], memory_order_relaxed)) {
            int saved = errno;
            long result = call_agent(request);
            errno = saved;
            return result < 0 ? 0 : (uint64_t)result;
        }
    }
    return 0;
}

/* For addresses that the caller still holds, or has just been given. */
void report_unmapped(const void *start, size_t bytes)
{
    report((struct request){.kind = UNMAPPED, .ticket = INT64_MAX}, start, bytes);
}

/*
 * Comes before a call that may free addresses. Another thread can register them again before the agent hears of that, so
 * the report concerns only regions older than the ticket. Returns 0 if there are none.
 */
uint64_t take_ticket(const void *start, size_t bytes)
{
    return report((struct request){.kind = TICKET}, start, bytes);
}

static void report_freed(uint64_t ticket, const void *start, size_t bytes)
{
    if (ticket != 0)
        report((struct request){.kind = UNMAPPED, .ticket = ticket}, start, bytes);
}

static size_t round_up_to_page(size_t bytes)
{
    size_t page_mask = (size_t)getpagesize() - 1;
    return (bytes + page_mask) & ~page_mask;
}

void report_remapped(uint64_t ticket, const void *old_start, size_t old_bytes, const void *start, size_t bytes)
{
    size_t kept = round_up_to_page(bytes < old_bytes ? bytes : old_bytes);

    if (start == MAP_FAILED)
        return;
    if (start != old_start) {
        report_freed(ticket, old_start, old_bytes);
        report_unmapped(start, bytes);
    } else if (old_bytes > kept) {
        report_freed(ticket, (const char *)start + kept, old_bytes - kept);
    } else if (bytes > kept) {
        report_unmapped((const char *)start + kept, bytes - kept);
    }
}

/* Linux takes advice mapping by mapping, until one refuses. Giving it again for a part shows how far it came. */
static size_t advised_bytes(int (*call)(void *, size_t, int), void *start, size_t bytes, int advice)
{
    size_t page_bytes = (size_t)getpagesize(), taken = 0, refused = round_up_to_page(bytes) / page_bytes;
    while (refused - taken > 1) {
        size_t pages = taken + (refused - taken) / 2;
        if (call(start, pages * page_bytes, advice) == 0 || errno == ENOMEM)
            taken = pages;
        else
            refused = pages;
    }
    return taken * page_bytes;
}

/* The agent keeps off the pages during the call, or it might send the zeros that replace them. */
int advise(int (*call)(void *, size_t, int), void *start, size_t bytes, int advice)
{
    bool discards = advice == MADV_DONTNEED || advice == DONTNEED_LOCKED || advice == MADV_REMOVE;
    uint64_t ticket = discards ? report((struct request){.kind = DISCARDING, .advice = (uint64_t)advice}, start, bytes) : 0;
    int result = call(start, bytes, advice), saved = errno;

    if (ticket != 0) {
        /* ENOMEM says that the range has a hole, and that the rest took the advice. */
        size_t done = result == 0 || saved == ENOMEM ? round_up_to_page(bytes) : advised_bytes(call, start, bytes, advice);
        call_agent((struct request){.kind = DISCARDED, .ticket = ticket, .address = (uintptr_t)start, .bytes = done});
        errno = saved;
    }
    return result;
}

static uint64_t take_heap_ticket(uintptr_t old_end, uintptr_t end)
{
    uintptr_t first = round_up_to_page(end);
    return old_end > first ? take_ticket((void *)first, old_end - first) : 0;
}

/* The pages between two ends of the heap are given up, or else are new. */
static void report_heap(uint64_t ticket, uintptr_t old_end, uintptr_t end)
{
    uintptr_t first = round_up_to_page(old_end < end ? old_end : end);
    if (old_end > first)
        report_freed(ticket, (void *)first, old_end - first);
    else if (end > first)
        report_unmapped((void *)first, end - first);
}

/* The agent hears first, since another thread may map and register these addresses as soon as they are free. */
EXPORT int munmap(void *start, size_t bytes)
{
    report_unmapped(start, bytes);
    return NEXT(munmap)(start, bytes);
}

/* A new mapping replaces what was there, or shows that libc has unmapped it unseen. */
EXPORT void *mmap(void *hint, size_t bytes, int protection, int flags, int number, off_t offset)
{
    void *start = NEXT(mmap)(hint, bytes, protection, flags, number, offset);
    if (start != MAP_FAILED)
        report_unmapped(start, bytes);
    return start;
}
ALIAS(mmap64, mmap);

EXPORT void *mremap(void *old_start, size_t old_bytes, size_t bytes, int flags, ...)
{
    uint64_t ticket = take_ticket(old_start, old_bytes);
    va_list rest;
    void *start;

    va_start(rest, flags);
    start = NEXT(mremap)(old_start, old_bytes, bytes, flags, flags & ~MREMAP_MAYMOVE ? va_arg(rest, void *) : NULL);
    va_end(rest);
    report_remapped(ticket, old_start, old_bytes, start, bytes);
    return start;
}

EXPORT int madvise(void *start, size_t bytes, int advice)
{
    return advise(NEXT(madvise), start, bytes, advice);
}

EXPORT void *shmat(int segment, const void *hint, int flags)
{
    void *start = NEXT(shmat)(segment, hint, flags);
    struct shmid_ds status;
    if (start != (void *)-1 && shared && shmctl(segment, IPC_STAT, &status) == 0)
        report_unmapped(start, status.shm_segsz);
    return start;
}

EXPORT void *sbrk(intptr_t change)
{
    uintptr_t end = change < 0 ? (uintptr_t)NEXT(sbrk)(0) : 0;
    uint64_t ticket = take_heap_ticket(end, end + (uintptr_t)change);
    void *old_end = NEXT(sbrk)(change);
    if (old_end != (void *)-1)
        report_heap(ticket, (uintptr_t)old_end, (uintptr_t)old_end + (uintptr_t)change);
    return old_end;
}

EXPORT int brk(void *end)
{
    void *old_end = NEXT(sbrk)(0);
    uint64_t ticket = take_heap_ticket((uintptr_t)old_end, (uintptr_t)end);
    int result = NEXT(brk)(end);
    if (result == 0)
        report_heap(ticket, (uintptr_t)old_end, (uintptr_t)NEXT(sbrk)(0));
    return result;
}
