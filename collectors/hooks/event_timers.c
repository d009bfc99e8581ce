#include "collectors/hooks/event_timers.h"

#include <sys/param.h>

#include "collectors/record/clock.h"
#include "collectors/record/thread.h"

/* The worker answers within a millisecond, unless it is in the middle of a switch. */
#define TRACE_WAIT_NS CLOCK_S
/* How far the trace's clock and the events' may disagree. */
#define CLOCK_ERROR_NS (100 * CLOCK_US)
/* From a held launch's release to its kernel's start. After longer, the program did other work. */
#define ISSUING_NS (100 * CLOCK_US)
/* A program may divide by its time. */
#define SHORTEST_NS CLOCK_US
/* Before any gap. */
#define ALL_ALONG_NS 1

void event_timers_init(struct event_timers *timers, struct gate *gate, struct contexts *contexts,
                       struct checkpoint *checkpoint)
{
    timers->gate = gate;
    timers->contexts = contexts;
    timers->checkpoint = checkpoint;
    pthread_mutex_init(&timers->mutex, NULL);
}

static struct recorded_event *slot_of(struct event_timers *timers, CUevent event)
{
    uint64_t hash = (uintptr_t)event * UINT64_C(0x9e3779b97f4a7c15);

    return &timers->events[(hash >> 32) % EVENT_TIMERS_SLOTS];
}

static uint64_t check_of(CUevent event, CUcontext context, uint64_t at_ns)
{
    return (uintptr_t)event ^ (uintptr_t)context << 1 ^ at_ns;
}

void event_timers_recorded(struct event_timers *timers, CUevent event, CUcontext context)
{
    struct recorded_event *slot = slot_of(timers, event);
    uint64_t now_ns = clock_wall_ns();

    atomic_store_explicit(&slot->at_ns, now_ns, memory_order_relaxed);
    atomic_store_explicit(&slot->context, context, memory_order_relaxed);
    atomic_store_explicit(&slot->check, check_of(event, context, now_ns), memory_order_relaxed);
}

/* 0 if that is not known. */
static uint64_t recorded_ns(struct event_timers *timers, CUevent event, CUcontext *ret)
{
    struct recorded_event *slot = slot_of(timers, event);
    uint64_t at_ns = slot->at_ns;

    *ret = slot->context;
    return *ret && slot->check == check_of(event, *ret, at_ns) ? at_ns : 0;
}

static void add_gap(struct event_timers *timers, struct held_gap gap)
{
    uint64_t *idle_until_ns = &timers->idle_until_ns[gap.device];

    pthread_mutex_lock(&timers->mutex);
    gap.from_ns = MAX(gap.from_ns, *idle_until_ns);
    *idle_until_ns = MAX(gap.until_ns, *idle_until_ns);
    if (gap.from_ns < gap.until_ns && gate_held_between(timers->gate, gap.from_ns, gap.until_ns))
        timers->gaps[timers->gap_count++ % GATE_RECENT_HOLDS] = gap;
    pthread_mutex_unlock(&timers->mutex);
}

void event_timers_note_idle(struct event_timers *timers, uint32_t device, uint64_t from_ns,
                            uint64_t until_ns)
{
    uint64_t blind_ns = timers->blind_from_ns[device];

    add_gap(timers,
            (struct held_gap){ from_ns, blind_ns ? MIN(until_ns, blind_ns) : until_ns, device });
}

void event_timers_note_untimed(struct event_timers *timers, uint64_t devices)
{
    for (uint32_t device = 0; device < RECORD_MAX_DEVICES; device++)
        if (devices >> device & 1)
            timers->blind_from_ns[device] = ALL_ALONG_NS;
}

void event_timers_note_quiesced(struct event_timers *timers, uint32_t device, uint64_t drained_ns,
                                bool is_traced)
{
    event_timers_launched(timers);
    if (atomic_exchange(&timers->blind_from_ns[device], is_traced ? 0 : ALL_ALONG_NS) ||
        !is_traced) {
        /* The trace's next gap begins with its last record, which may be long before. */
        add_gap(timers, (struct held_gap){ drained_ns, drained_ns, device });
        timers->drained_device = device;
        timers->drained_ns = drained_ns;
    }
}

/* The stream may be any GPU's. */
void event_timers_queued_untraced(struct event_timers *timers)
{
    uint64_t now_ns = clock_wall_ns();

    event_timers_launched(timers);
    for (uint32_t device = 0; device < RECORD_MAX_DEVICES; device++)
        if (!timers->blind_from_ns[device])
            atomic_compare_exchange_strong(&timers->blind_from_ns[device], &(uint64_t){ 0 },
                                           now_ns);
}

void event_timers_queued_wait(struct event_timers *timers, CUevent event, CUcontext context)
{
    CUcontext recorder;

    if (!recorded_ns(timers, event, &recorder) || recorder != context)
        event_timers_queued_untraced(timers);
}

void event_timers_launched(struct event_timers *timers)
{
    uint64_t from_ns = timers->drained_ns ? atomic_exchange(&timers->drained_ns, 0) : 0;

    if (from_ns == 0)
        return;

    /* A signal's handler may exit, and the worker then needs the mutex. */
    sigset_t signals = thread_block_signals();
    add_gap(timers, (struct held_gap){ from_ns, clock_wall_ns(), timers->drained_device });
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
}

/* That wait is a hold too. It calls for no further one, or a program that reads one timer inside
 * the next would be held at every step. */
static void await_trace(struct event_timers *timers, uint64_t from_ns, uint64_t until_ns)
{
    pthread_mutex_lock(&timers->mutex);
    struct gate_hold wait = timers->latest_wait;
    pthread_mutex_unlock(&timers->mutex);

    from_ns = MAX(from_ns, timers->complete_ns);
    if (!gate_held_between(timers->gate, from_ns, MIN(wait.from_ns, until_ns)) &&
        !gate_held_between(timers->gate, MAX(wait.until_ns, from_ns), until_ns))
        return;
    wait.from_ns = clock_wall_ns();
    checkpoint_await(timers->checkpoint, timers->gate, TRACE_WAIT_NS);
    wait.until_ns = clock_wall_ns();
    pthread_mutex_lock(&timers->mutex);
    timers->latest_wait = wait;
    pthread_mutex_unlock(&timers->mutex);
}

/* A launch that was held finds the queue empty, so the GPU also waits while it is issued. */
static uint64_t issuing_ns(struct event_timers *timers, struct held_gap gap, uint64_t from_ns,
                           uint64_t until_ns)
{
    uint64_t released_ns = gate_released_ns(timers->gate, MIN(gap.until_ns, until_ns));

    return released_ns > MAX(gap.from_ns, from_ns) && gap.until_ns - released_ns <= ISSUING_NS
               ? gap.until_ns - released_ns
               : 0;
}

static uint64_t held_idle_ns(struct event_timers *timers, uint32_t device, uint64_t from_ns,
                             uint64_t until_ns)
{
    uint64_t total_ns = 0;

    pthread_mutex_lock(&timers->mutex);
    for (uint64_t age = 1; age <= MIN(timers->gap_count, GATE_RECENT_HOLDS); age++) {
        struct held_gap gap = timers->gaps[(timers->gap_count - age) % GATE_RECENT_HOLDS];

        if (gap.device == device && gap.until_ns <= from_ns)
            break;
        if (gap.device == device && gap.from_ns < until_ns)
            total_ns += gate_held_between(timers->gate, MAX(gap.from_ns, from_ns),
                                          MIN(gap.until_ns, until_ns)) +
                        issuing_ns(timers, gap, from_ns, until_ns);
    }
    pthread_mutex_unlock(&timers->mutex);
    return total_ns;
}

float event_timers_correct_ms(struct event_timers *timers, CUevent start, CUevent stop,
                              float elapsed_ms)
{
    CUcontext handle;
    struct context context;
    uint64_t from_ns = recorded_ns(timers, start, &handle);
    uint64_t until_ns = recorded_ns(timers, stop, &handle);

    if (from_ns == 0 || from_ns >= until_ns || timers->gate->latest_hold_ns <= from_ns ||
        !contexts_find(timers->contexts, handle, &context) || context.device >= RECORD_MAX_DEVICES)
        return elapsed_ms;

    sigset_t signals = thread_block_signals();
    event_timers_launched(timers);
    await_trace(timers, from_ns, until_ns);
    double idle_ns = (double)held_idle_ns(timers, context.device, from_ns, until_ns);
    pthread_sigmask(SIG_SETMASK, &signals, NULL);

    /* More than that, and the events have been recorded again in some way that was not seen. */
    double elapsed_ns = (double)elapsed_ms * CLOCK_MS;
    if (idle_ns == 0 || idle_ns > elapsed_ns + CLOCK_ERROR_NS)
        return elapsed_ms;
    return (float)(MAX(elapsed_ns - idle_ns, MIN(elapsed_ns, SHORTEST_NS)) / CLOCK_MS);
}
