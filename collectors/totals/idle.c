#include "collectors/totals/idle.h"

#include <sys/param.h>

#include "collectors/record/clock.h"
#include "collectors/record/format.h"

/* 10 MiB. The calls of older gaps have left the ring. */
#define MAX_GAPS HOST_CALLS_KEPT
/* Work that seems to start this long before its call is not on our clock, as under WSL. */
#define OTHER_CLOCK_NS (10 * CLOCK_MS)

/* One gap, as it is shared out from its start. */
struct walk {
    struct idle *idle;
    struct host_totals *totals;
    const struct idle_holds *holds; /* NULL if it has none */
    struct idle_gap gap;
    uint64_t at_ns;
};

void idle_add_gap(struct idle *idle, struct idle_gap gap)
{
    if (idle->count == idle->capacity) {
        size_t capacity = MAX(2 * idle->capacity, 256);
        struct idle_gap *gaps =
            capacity <= MAX_GAPS ? reallocarray(idle->gaps, capacity, sizeof *gaps) : NULL;

        if (!gaps)
            return;
        idle->gaps = gaps;
        idle->capacity = capacity;
    }
    idle->gaps[idle->count++] = gap;
}

void idle_close_gaps(struct idle *idle)
{
    idle->closed = idle->count;
}

/* Moves on to a time, and returns how much of the gap that passed, less holds. */
static uint64_t advance(struct walk *walk, uint64_t to_ns)
{
    uint64_t from_ns = walk->at_ns, until_ns = MIN(to_ns, walk->gap.until_ns);

    if (until_ns <= from_ns)
        return 0;
    walk->at_ns = until_ns;
    if (!walk->holds)
        return until_ns - from_ns;
    return until_ns - from_ns - walk->holds->between(walk->holds->context, from_ns, until_ns);
}

static void extend_reach(struct record_reach *reach, uint64_t kernel_ns)
{
    if (!reach->first_kernel_ns)
        reach->first_kernel_ns = kernel_ns;
    reach->last_kernel_ns = MAX(reach->last_kernel_ns, kernel_ns);
}

/* Idle time uses the lead up. It is the wait's doing unless it has a cause of its own to mend. */
static void spend_lead(struct idle_lead *lead, uint64_t idle_ns, bool is_exposed)
{
    uint64_t spent_ns = MIN(lead->ns, idle_ns);

    lead->ns -= spent_ns;
    if (is_exposed && spent_ns) {
        lead->owner->record.exposed_ns += spent_ns;
        lead->owner->changed = true;
    }
}

/* Waits with no work between them are one, which belongs to the longest. A wait from elsewhere
 * would take up the lead so far. */
static void gain_lead(struct idle_lead *lead, struct host_total *total,
                      const struct host_call *call)
{
    uint64_t took_ns = call->end_ns - call->begin_ns;

    if (call->traits & HOST_CALL_SUBMITS)
        lead->has_ended = true;
    if (!(call->traits & HOST_CALL_BLOCKS)) {
        lead->copy_ns = call->traits & HOST_CALL_COPIES ? took_ns : 0;
        return;
    }
    if (lead->has_ended) {
        lead->ns = total == lead->owner ? lead->ns : 0;
        lead->longest_ns = 0;
    }
    if (took_ns >= lead->longest_ns) {
        lead->owner = total;
        lead->longest_ns = took_ns;
    }
    lead->ns += took_ns + lead->copy_ns;
    lead->copy_ns = 0;
    lead->has_ended = false;
}

static void charge_host(struct walk *walk, struct host_total *total, const struct host_call *call)
{
    const struct host_total *before = walk->idle->latest;
    uint64_t idle_ns = advance(walk, call->begin_ns);

    total->record.host_ns += idle_ns;
    spend_lead(&walk->idle->lead, idle_ns, idle_ns < RECORD_HOST_GAP_NS);
    if (idle_ns < RECORD_HOST_GAP_NS)
        return;

    /* The GPU may have been busy for the first part of the thread's time. */
    uint32_t range = call->range_ago_us * CLOCK_US < idle_ns / 2 ? call->range : RECORD_NO_RANGE;
    struct host_gap_total *gap = host_totals_gap(
        walk->totals, (struct host_gap_key){ before ? before->record.id : RECORD_NO_HOST_CALL,
                                             total->record.id, range });
    if (!gap)
        return;
    gap->record.count++;
    gap->record.idle_ns += idle_ns;
    gap->record.longest_ns = MAX(gap->record.longest_ns, idle_ns);
    extend_reach(&gap->record.reach, walk->gap.kernel_ns);
}

static void charge_call(struct walk *walk, struct host_total *total, uint64_t until_ns)
{
    uint64_t idle_ns = advance(walk, until_ns);
    enum record_cause cause = total->record.cause;

    total->record.idle_ns += idle_ns;
    spend_lead(&walk->idle->lead, idle_ns,
               cause != RECORD_CAUSE_ALLOC && cause != RECORD_CAUSE_LOAD);
}

/* The calls before the submitter. The previous gap's submitter is among them, because a copy may go
 * on waiting after its work has started. */
static void charge_earlier_calls(struct walk *walk, uint64_t submitter, uint32_t thread)
{
    struct idle *idle = walk->idle;
    uint64_t oldest = host_calls_oldest(walk->totals->calls);
    bool has_lost = idle->next_call < oldest;

    for (uint64_t number = MAX(idle->next_call, oldest); number < submitter; number++) {
        struct host_call call;
        struct host_total *total;

        if (!host_calls_read(walk->totals->calls, number, &call)) {
            has_lost = true;
            continue;
        }
        if (has_lost) {
            advance(walk, call.begin_ns);
            idle->latest = NULL;
            has_lost = false;
        }
        if ((call.thread != thread && call.thread != idle->thread) ||
            !(total = host_totals_of(walk->totals, &call)))
            continue;
        charge_host(walk, total, &call);
        gain_lead(&idle->lead, total, &call);
        charge_call(walk, total, call.end_ns);
        extend_reach(&total->record.reach, walk->gap.kernel_ns);
        idle->latest = total;
    }
}

/* False if the call that ended it is not known. */
static bool explain(struct walk *walk)
{
    struct idle *idle = walk->idle;
    uint64_t number = idle->next_call;
    struct host_call call;

    /* Kernels in the body of a conditional node have correlation id 0. */
    if (walk->gap.is_in_graph && !walk->gap.correlation
            ? !host_calls_read(walk->totals->calls, number, &call)
            : !host_totals_find_submitter(walk->totals, walk->gap.correlation, &number, &call))
        return false;

    struct host_total *total = host_totals_of(walk->totals, &call);
    if (!total || call.begin_ns > walk->gap.until_ns + OTHER_CLOCK_NS)
        return true;
    if (number > idle->next_call) {
        charge_earlier_calls(walk, number, call.thread);
        idle->next_call = number;
        idle->thread = call.thread;
    }
    charge_host(walk, total, &call);
    charge_call(walk, total, call.end_ns);
    total->record.copy_ns += walk->gap.copy_ns;

    /* Work that was queued in time waits a little for its turn, however far ahead the thread is. */
    uint64_t rest_ns = advance(walk, walk->gap.until_ns);
    if (rest_ns >= RECORD_SHORT_GAP_NS)
        total->record.queued_ns += rest_ns;
    else
        total->record.idle_ns += rest_ns;
    if (call.end_ns > walk->gap.from_ns)
        spend_lead(&idle->lead, rest_ns, rest_ns < RECORD_SHORT_GAP_NS);
    return true;
}

void idle_explain(struct idle *idle, struct host_totals *totals, const struct idle_holds *holds,
                  bool is_last)
{
    size_t done = 0;

    for (; done < idle->closed; done++) {
        struct idle_gap gap = idle->gaps[done];
        /* As in the timeline, only a long gap can have holds. */
        bool is_held = gap.until_ns - gap.from_ns >= RECORD_SHORT_GAP_NS &&
                       holds->between(holds->context, gap.from_ns, gap.until_ns);
        struct walk walk = { idle, totals, is_held ? holds : NULL, gap, gap.from_ns };

        if (!explain(&walk) && done >= idle->retried && !is_last)
            break;
    }
    idle->count -= done;
    idle->retried = idle->closed -= done;
    if (done)
        memmove(idle->gaps, idle->gaps + done, idle->count * sizeof *idle->gaps);
}

void idle_zero(struct idle *idle)
{
    free(idle->gaps);
    *idle = (struct idle){ 0 };
}
