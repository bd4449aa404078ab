/*
 * Makes an empty ibv_poll_cq give up its core. Here the device is a thread, and where cores are few a program that spins
 * would keep that thread, or its own peer, waiting for a whole time slice.
 */
#include "preload.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdatomic.h>

/* A program that has drained its queues, or looks in between other work, keeps its core. */
#define POLLS_BEFORE_SPINNING 4

/* A peer on this core gets it this often, even though the agent has nothing to do. */
#define POLLS_PER_YIELD 16

typedef int (*poll_function)(void *queue, int most, void *completions);

/* The start of struct ibv_context. It cannot change, because ibv_poll_cq is an inline function that reads it. */
struct context {
    void *device;
    function earlier_operations[11];
    poll_function poll_cq;
};

typedef struct context *(*open_function)(void *device);

static _Atomic(poll_function) providers_poll;
static __thread __attribute__((tls_model("initial-exec"))) unsigned empty_polls;

bool yields_when_polling(void)
{
    return providers_poll != NULL;
}

static int poll_or_yield(void *queue, int most, void *completions)
{
    int count = providers_poll(queue, most, completions);
    empty_polls = count == 0 ? empty_polls + 1 : 0;
    if (empty_polls >= POLLS_BEFORE_SPINNING && (!shared->agent_asleep || empty_polls % POLLS_PER_YIELD == 0))
        sched_yield();
    return count;
}

/* A plug-in's libibverbs is not in the global scope, so it is looked for among the caller's own libraries. */
static void *find_open(void *caller)
{
    static const char name[] = "ibv_open_device";
    /* Before glibc 2.36, dlsym with RTLD_NEXT finds the oldest version, whose structures are others. */
    void *found = dlvsym ? dlvsym(RTLD_NEXT, name, "IBVERBS_1.1") : NULL, *library;
    Dl_info info;

    if (!found)
        found = dlsym(RTLD_NEXT, name);
    if (!found && dladdr(caller, &info) && (library = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD))) {
        found = dlsym(library, name);
        dlclose(library);
    }
    if (!found && (library = dlopen("libibverbs.so.1", RTLD_LAZY | RTLD_NOLOAD))) {
        found = dlsym(library, name);
        dlclose(library);
    }
    return found;
}

EXPORT struct context *ibv_open_device(void *device);
EXPORT struct context *ibv_open_device(void *device)
{
    open_function open_context = (open_function)find_open(__builtin_return_address(0));
    struct context *context;
    poll_function known = NULL;

    if (!open_context || open_context == ibv_open_device) {
        errno = ENOSYS;
        return NULL;
    }
    context = open_context(device);
    if (context && shared &&
        (atomic_compare_exchange_strong(&providers_poll, &known, context->poll_cq) || known == context->poll_cq))
        context->poll_cq = poll_or_yield;
    return context;
}
