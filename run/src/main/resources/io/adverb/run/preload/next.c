/* Finds the functions that are wrapped, and the run's folder. */
#include "preload.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>

/* Above the numbers that shells and small programs choose, and within a new process's table. */
#define LOWEST_HIDDEN 48

#define WRAPPED_NAME(name) #name,
static const char *const names[] = {WRAPPED(WRAPPED_NAME)};

/* Before glibc 2.36, dlsym found the oldest version of these, which behaves differently. */
static const char *const versions[WRAPPED_COUNT] = {
    [NEXT_glob] = "GLIBC_2.27",
    [NEXT_posix_spawn] = "GLIBC_2.15",
    [NEXT_posix_spawnp] = "GLIBC_2.15",
    [NEXT_realpath] = "GLIBC_2.3",
};

static _Atomic(function) functions[WRAPPED_COUNT];
static struct location found;
static atomic_bool is_found;

static function look_up(enum wrapped which)
{
    int saved = errno;
#ifdef __x86_64__
    const char *version = versions[which];
#else
    const char *version = which == NEXT_glob ? versions[which] : NULL;
#endif
    function next = (function)(version && dlvsym ? dlvsym(RTLD_NEXT, names[which], version)
                                                 : dlsym(RTLD_NEXT, names[which]));
    atomic_store_explicit(&functions[which], next, memory_order_relaxed);
    errno = saved;
    return next;
}

function next_function(enum wrapped which)
{
    function next = atomic_load_explicit(&functions[which], memory_order_relaxed);
    return next ? next : look_up(which);
}

static size_t parent_length(const char *path, size_t length)
{
    const char *slash = memrchr(path, '/', length);
    return slash ? (size_t)(slash - path) : 0;
}

const struct location *location(void)
{
    Dl_info self;
    if (!is_found && dladdr(&found, &self)) {
        found.library = self.dli_fname;
        found.secret_end = parent_length(found.library, strlen(found.library));
        found.run_length = parent_length(found.library, found.secret_end);
        is_found = true;
    }
    return &found;
}

/* The dynamic linker is not safe in a signal handler. Only other libraries' constructors can come before this. */
__attribute__((constructor)) static void look_up_all(void)
{
    for (int which = 0; which < WRAPPED_COUNT; which++)
        next_function((enum wrapped)which);
    location();
}

/* AddressSanitizer otherwise refuses to start unless it is the first library. */
EXPORT const char *__asan_default_options(void);
EXPORT __attribute__((no_sanitize_address)) const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}

void hide_file(struct hidden_file *file, int number)
{
    struct stat status = {0};
    int moved = (int)RAW(fcntl, number, F_DUPFD_CLOEXEC, LOWEST_HIDDEN);
    if (moved >= 0) {
        RAW(close, number);
        number = moved;
    }
    RAW(fstat, number, &status);
    *file = (struct hidden_file){number, status.st_dev, status.st_ino};
}

bool is_intact(const struct hidden_file *file)
{
    struct stat status;
    return file->inode != 0 && RAW(fstat, file->number, &status) == 0 && status.st_dev == file->device &&
           status.st_ino == file->inode;
}

size_t append(char *to, size_t length, const char *text, size_t text_length)
{
    if (length + text_length >= PATH_BYTES)
        return PATH_BYTES;
    memmove(to + length, text, text_length);
    to[length + text_length] = 0;
    return length + text_length;
}

size_t append_descriptor_path(char *to, int number)
{
    static const char folder[] = "/proc/self/fd/";
    char digits[10];
    size_t first = sizeof digits;
    unsigned rest = (unsigned)number;
    do
        digits[--first] = (char)('0' + rest % 10);
    while (rest /= 10);
    return append(to, append(to, 0, folder, sizeof folder - 1), digits + first, sizeof digits - first);
}
