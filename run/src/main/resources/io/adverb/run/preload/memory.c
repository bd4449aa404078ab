/*
 * Tells the agent when addresses that may be registered lose their pages. The agent reaches memory by address, and would
 * otherwise write to whatever is mapped there next.
 */
#include "preload.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/shm.h>

void report_unmapped(const void *start, size_t bytes)
{
    struct shared_page *page = shared;
    uintptr_t page_mask = (uintptr_t)getpagesize() - 1, first = (uintptr_t)start, last = (first + bytes - 1) | page_mask;

    if (!page || bytes == 0 || (first & page_mask) || last < first)
        return;
    for (uintptr_t i = 0; i <= (last >> GRANULE_SHIFT) - (first >> GRANULE_SHIFT) && i < GRANULES; i++) {
        if (atomic_load_explicit(&page->registered[((first >> GRANULE_SHIFT) + i) % GRANULES], memory_order_relaxed)) {
            int saved = errno;
            call_agent((struct request){.kind = UNMAPPED, .address = first, .bytes = last - first + 1});
            errno = saved;
            return;
        }
    }
}

void report_remapped(const void *old_start, size_t old_bytes, const void *start, size_t bytes)
{
    size_t page_mask = (size_t)getpagesize() - 1;
    size_t shorter = bytes < old_bytes ? bytes : old_bytes, longer = bytes < old_bytes ? old_bytes : bytes;
    size_t kept = (shorter + page_mask) & ~page_mask;

    if (start == MAP_FAILED)
        return;
    if (start != old_start) {
        report_unmapped(old_start, old_bytes);
        report_unmapped(start, bytes);
    } else if (longer > kept) {
        report_unmapped((const char *)start + kept, longer - kept);
    }
}

void report_advice(const void *start, size_t bytes, int advice)
{
    if (advice == MADV_DONTNEED || advice == MADV_REMOVE)
        report_unmapped(start, bytes);
}

/* The pages between two ends of the heap are given up, or else are new. */
static void report_heap(uintptr_t one_end, uintptr_t other_end)
{
    uintptr_t page_mask = (uintptr_t)getpagesize() - 1;
    uintptr_t low = ((one_end < other_end ? one_end : other_end) + page_mask) & ~page_mask;
    uintptr_t high = one_end < other_end ? other_end : one_end;
    if (high > low)
        report_unmapped((void *)low, high - low);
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
    va_list rest;
    void *start;

    va_start(rest, flags);
    start = NEXT(mremap)(old_start, old_bytes, bytes, flags, flags & ~MREMAP_MAYMOVE ? va_arg(rest, void *) : NULL);
    va_end(rest);
    report_remapped(old_start, old_bytes, start, bytes);
    return start;
}

EXPORT int madvise(void *start, size_t bytes, int advice)
{
    report_advice(start, bytes, advice);
    return NEXT(madvise)(start, bytes, advice);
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
    void *old_end = NEXT(sbrk)(change);
    if (old_end != (void *)-1)
        report_heap((uintptr_t)old_end, (uintptr_t)old_end + (uintptr_t)change);
    return old_end;
}

EXPORT int brk(void *end)
{
    void *old_end = NEXT(sbrk)(0);
    int result = NEXT(brk)(end);
    if (result == 0)
        report_heap((uintptr_t)old_end, (uintptr_t)NEXT(sbrk)(0));
    return result;
}
