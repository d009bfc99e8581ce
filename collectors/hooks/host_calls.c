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

/* Of the calls that follow one launch, so many are told apart by their order. */
#define ORDERED_CALLS 16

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
    unsigned since_launch; /* calls */
    uint64_t returned_ns;  /* from its latest */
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

/* Two lines of Python that make the same call, with no launch between them, differ in nothing else
 * that is cheap to see. */
static uint32_t guess_stack(struct stacks *stacks, uint32_t id)
{
    unsigned order = thread.since_launch;

    thread.since_launch = MIN(order + 1, ORDERED_CALLS);
    return stacks_guess(stacks, (uint64_t)order * HOST_CALLS_MAX_IDS + id);
}

void host_calls_enter(struct host_calls *calls, struct stacks *stacks, uint32_t id,
                      uint32_t correlation)
{
    struct host_call *call = &thread.call;

    if (id >= HOST_CALLS_MAX_IDS || !calls->functions[id].name)
        return;
    if (!thread.id)
        thread.id = (uint32_t)syscall(SYS_gettid);
    *call = (struct host_call){ .correlation = correlation,
                                .thread = thread.id,
                                .range = RECORD_NO_RANGE,
                                .id = (uint16_t)id,
                                .cause = calls->functions[id].cause,
                                .traits = calls->functions[id].traits };
    if (call->traits & HOST_CALL_BLOCKS)
        call->stack = guess_stack(stacks, id);
    call->begin_ns = clock_wall_ns();
    if (call->begin_ns < thread.returned_ns + RECORD_HOST_GAP_NS)
        return;

    struct nvtx_stay stay = nvtx_mostly_in(thread.returned_ns, call->begin_ns);
    call->range = stay.range;
    call->range_ago_us = (uint32_t)MIN((call->begin_ns - stay.until_ns) / CLOCK_US, UINT32_MAX);
}

void host_calls_note_loading(void)
{
    thread.call.cause = RECORD_CAUSE_LOAD;
}

void host_calls_leave(uint64_t held_ns)
{
    struct host_call *call = &thread.call;

    if (!call->begin_ns)
        return;
    call->end_ns = clock_wall_ns();
    /* The clock may also have been set back. */
    call->begin_ns = MIN(call->begin_ns + held_ns, call->end_ns);
}

void host_calls_finish(struct host_calls *calls, struct stacks *stacks,
                       const uint32_t *launch_stack)
{
    struct host_call call = thread.call;
    uint64_t took_ns = call.end_ns - call.begin_ns;

    thread.call.begin_ns = 0;
    if (!call.begin_ns ||
        (call.cause == RECORD_CAUSE_LOAD && !call.traits && took_ns < SHORTEST_LOAD_NS))
        return;
    if (launch_stack) {
        call.stack = *launch_stack;
        thread.since_launch = 0;
    } else if (!(call.traits & HOST_CALL_BLOCKS)) {
        call.stack = guess_stack(stacks, call.id);
    }
    if (call.cause == RECORD_CAUSE_LAUNCH && call.traits & HOST_CALL_COPIES &&
        took_ns >= BLOCKING_COPY_NS) {
        call.cause = RECORD_CAUSE_COPY;
        call.traits |= HOST_CALL_BLOCKS;
    }
    thread.returned_ns = call.end_ns;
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
