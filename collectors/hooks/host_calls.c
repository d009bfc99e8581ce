#include "collectors/hooks/host_calls.h"

#include <fnmatch.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collectors/hooks/nvtx.h"
#include "collectors/record/clock.h"

/* A call that may load code, and returns sooner than this, has only looked something up. */
#define SHORTEST_LOAD_NS (20 * CLOCK_US)
/* An asynchronous copy that takes this long has waited, as one of pageable memory does. */
#define BLOCKING_COPY_NS (50 * CLOCK_US)

#define COPYING (HOST_CALL_SUBMITS | HOST_CALL_COPIES)

/* The first match counts. A call that is left out counts as the program's own work. */
static const struct {
    const char *pattern;
    enum record_cause cause;
    unsigned traits;
} patterns[] = {
    { "cuLaunchHostFunc*", RECORD_CAUSE_LAUNCH, 0 },
    { "cuLaunch*", RECORD_CAUSE_LAUNCH, HOST_CALL_SUBMITS },
    { "cuGraphLaunch*", RECORD_CAUSE_LAUNCH, HOST_CALL_SUBMITS },
    { "cuMemset*", RECORD_CAUSE_LAUNCH, HOST_CALL_SUBMITS },
    { "cuMemcpyDtoD*", RECORD_CAUSE_LAUNCH, HOST_CALL_SUBMITS },
    { "cuMemcpyPeer*", RECORD_CAUSE_LAUNCH, HOST_CALL_SUBMITS },
    { "cuMemcpy*Async*", RECORD_CAUSE_LAUNCH, COPYING },
    { "cuMemcpy*", RECORD_CAUSE_COPY, COPYING | HOST_CALL_BLOCKS },
    { "cu*Synchronize*", RECORD_CAUSE_SYNC, HOST_CALL_BLOCKS },
    { "cuMemFreeAsync*", RECORD_CAUSE_ALLOC, HOST_CALL_FREES },
    { "cuMemFree*", RECORD_CAUSE_ALLOC, HOST_CALL_FREES | HOST_CALL_BLOCKS },
    { "cuMemHostUnregister*", RECORD_CAUSE_ALLOC, HOST_CALL_FREES | HOST_CALL_BLOCKS },
    { "cu*ArrayDestroy*", RECORD_CAUSE_ALLOC, HOST_CALL_FREES | HOST_CALL_BLOCKS },
    { "cuMemUnmap*", RECORD_CAUSE_ALLOC, HOST_CALL_FREES },
    { "cuMemRelease*", RECORD_CAUSE_ALLOC, HOST_CALL_FREES },
    { "cuMemPoolTrimTo*", RECORD_CAUSE_ALLOC, HOST_CALL_FREES },
    { "cuMemAlloc*", RECORD_CAUSE_ALLOC, 0 },
    { "cuMemHostAlloc*", RECORD_CAUSE_ALLOC, 0 },
    { "cuMemHostRegister*", RECORD_CAUSE_ALLOC, 0 },
    { "cu*Array*Create*", RECORD_CAUSE_ALLOC, 0 },
    { "cuMemCreate*", RECORD_CAUSE_ALLOC, 0 },
    { "cuMemMap", RECORD_CAUSE_ALLOC, 0 },
    { "cuMemSetAccess*", RECORD_CAUSE_ALLOC, 0 },
    { "cuModule*", RECORD_CAUSE_LOAD, 0 },
    { "cuLibrary*", RECORD_CAUSE_LOAD, 0 },
    { "cuLink*", RECORD_CAUSE_LOAD, 0 },
    { "cuGraphInstantiate*", RECORD_CAUSE_LOAD, 0 },
    { "cuGraphUpload*", RECORD_CAUSE_LOAD, 0 },
    { "cu*CtxCreate*", RECORD_CAUSE_LOAD, 0 },
    { "cuDevicePrimaryCtxRetain*", RECORD_CAUSE_LOAD, 0 },
    /* Lazy loading happens in whichever call first needs the kernel. */
    { "cuFunc*", RECORD_CAUSE_LOAD, 0 },
    { "cuKernel*", RECORD_CAUSE_LOAD, 0 },
    { "cuOccupancy*", RECORD_CAUSE_LOAD, 0 },
};

/* The calling thread's. */
static _Thread_local struct {
    struct host_call call; /* under way, if it has a begin_ns */
    uint32_t id;
} thread;

void host_calls_learn(struct host_calls *calls, uint32_t id, const char *name)
{
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns && id < HOST_CALLS_MAX_IDS; i++) {
        if (fnmatch(patterns[i].pattern, name, 0) == 0) {
            calls->functions[id] = (struct host_function){ name, (uint8_t)patterns[i].cause,
                                                           (uint8_t)patterns[i].traits };
            return;
        }
    }
}

void host_calls_enter(struct host_calls *calls, uint32_t id, uint32_t correlation)
{
    if (id >= HOST_CALLS_MAX_IDS || !calls->functions[id].name)
        return;
    if (!thread.id)
        thread.id = (uint32_t)syscall(SYS_gettid);
    thread.call = (struct host_call){ .correlation = correlation,
                                      .thread = thread.id,
                                      .stack = UINT32_MAX,
                                      .range = nvtx_current(),
                                      .id = (uint16_t)id,
                                      .cause = calls->functions[id].cause,
                                      .traits = calls->functions[id].traits,
                                      .begin_ns = clock_wall_ns() };
}

void host_calls_note_loading(void)
{
    thread.call.cause = RECORD_CAUSE_LOAD;
}

void host_calls_leave(struct host_calls *calls, uint64_t held_ns)
{
    struct host_call call = thread.call;

    if (!call.begin_ns)
        return;
    thread.call.begin_ns = 0;
    call.end_ns = clock_wall_ns();
    /* The clock may also have been set back. */
    call.begin_ns = MIN(call.begin_ns + held_ns, call.end_ns);

    uint64_t took_ns = call.end_ns - call.begin_ns;
    if (call.cause == RECORD_CAUSE_LOAD && !call.traits && took_ns < SHORTEST_LOAD_NS)
        return;
    if (call.cause == RECORD_CAUSE_LAUNCH && call.traits & HOST_CALL_COPIES &&
        took_ns >= BLOCKING_COPY_NS) {
        call.cause = RECORD_CAUSE_COPY;
        call.traits |= HOST_CALL_BLOCKS;
    }
    host_calls_add(calls, &call);
}

/* Each slot is a seqlock. */
void host_calls_add(struct host_calls *calls, const struct host_call *call)
{
    uint64_t number = atomic_fetch_add_explicit(&calls->count, 1, memory_order_relaxed);
    struct host_slot *slot = &calls->ring[number % HOST_CALLS_KEPT];

    atomic_store_explicit(&slot->stamp, 0, memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
    slot->call = *call;
    atomic_store_explicit(&slot->stamp, number + 1, memory_order_release);
}

uint64_t host_calls_count(const struct host_calls *calls)
{
    return atomic_load_explicit(&calls->count, memory_order_relaxed);
}

uint64_t host_calls_oldest(const struct host_calls *calls)
{
    uint64_t count = host_calls_count(calls);

    return count - MIN(count, HOST_CALLS_KEPT);
}

bool host_calls_read(const struct host_calls *calls, uint64_t number, struct host_call *ret)
{
    const struct host_slot *slot = &calls->ring[number % HOST_CALLS_KEPT];

    if (atomic_load_explicit(&slot->stamp, memory_order_acquire) != number + 1)
        return false;

    struct host_call call = slot->call;
    atomic_thread_fence(memory_order_acquire);
    if (atomic_load_explicit(&slot->stamp, memory_order_relaxed) != number + 1)
        return false;
    *ret = call;
    return true;
}
