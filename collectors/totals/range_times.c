#include "collectors/totals/range_times.h"

#include <sys/param.h>

#include "collectors/hooks/nvtx_events.h"
#include "collectors/hooks/nvtx_names.h"
#include "collectors/record/clock.h"
#include "collectors/totals/events.h"

/* Work that turns up later than this after its time was counted as idle is on another clock. */
#define LATE_NS (50 * CLOCK_MS)

/* What holds for one call of range_times_advance. */
struct round {
    struct totals *totals;
    uint64_t cutoff_ns;
    bool has_holds;
    bool is_blind;
};

void range_times_note_busy(struct totals *totals, struct span stretch)
{
    struct range_times *times = &totals->range_times;

    if (!nvtx_count())
        times->busy_until_ns = MAX(times->busy_until_ns, stretch.end_ns);
    else if (!spans_add(&times->busy, stretch) || stretch.end_ns + LATE_NS < times->now_ns)
        times->has_untimed = true;
}

void range_times_note_untimed(struct totals *totals)
{
    totals->range_times.has_untimed = true;
}

/* Runs the clocks on, with no event and no new work in between. */
static void run_until(const struct round *round, uint64_t until_ns)
{
    struct range_times *times = &round->totals->range_times;
    struct range_clocks *clocks = &times->clocks;
    uint64_t from_ns = MAX(times->now_ns, round->cutoff_ns);

    times->now_ns = MAX(times->now_ns, until_ns);
    if (until_ns <= from_ns || !times->open)
        return;

    uint64_t idle_from_ns = MIN(MAX(from_ns, times->busy_until_ns), until_ns);
    uint64_t held_ns = round->has_holds && idle_from_ns < until_ns
                           ? gate_held_between(&round->totals->hooks->gate, idle_from_ns, until_ns)
                           : 0;
    clocks->held_ns += held_ns;
    clocks->wall_ns += until_ns - from_ns - held_ns;
    if (round->is_blind)
        clocks->unseen_ns += until_ns - from_ns - held_ns;
    else
        clocks->idle_ns += until_ns - idle_from_ns - held_ns;
}

/* Gives the range what the clocks have gained since it last had that. */
static void settle(struct range_time *range, struct range_clocks now)
{
    struct record_range_time *record = &range->record;

    if (range->open) {
        record->summed_ns += range->open * (now.wall_ns - range->settled.wall_ns);
        record->wall_ns += now.wall_ns - range->settled.wall_ns;
        record->idle_ns += now.idle_ns - range->settled.idle_ns;
        record->held_ns += now.held_ns - range->settled.held_ns;
        record->unseen_ns += now.unseen_ns - range->settled.unseen_ns;
        range->changed = true;
    }
    range->settled = now;
}

static void take_event(const struct round *round, const struct nvtx_event *event)
{
    struct range_times *times = &round->totals->range_times;
    struct range_time *range = &times->by_id[event->range];

    run_until(round, event->at_ns);
    settle(range, times->clocks);
    if (event->kind == NVTX_EVENT_OPEN) {
        range->open++;
        times->open++;
        return;
    }
    range->open--;
    times->open--;
    range->closed += event->kind == NVTX_EVENT_CLOSE && event->at_ns >= round->cutoff_ns;
    events_add_range(round->totals, event, round->cutoff_ns);
}

static void take_events(const struct round *round, uint64_t until_ns)
{
    for (struct nvtx_event event; nvtx_events_take(until_ns, &event);)
        take_event(round, &event);
    run_until(round, until_ns);
}

static void take_unqueued(const struct round *round, uint32_t id)
{
    struct totals *totals = round->totals;
    struct range_time *range = &totals->range_times.by_id[id];
    struct nvtx_unqueued more = nvtx_events_take_unqueued(id);

    if ((!more.calls && !more.total_ns) || round->cutoff_ns > clock_wall_ns())
        return;
    range->closed += more.calls;
    range->record.summed_ns += more.total_ns;
    range->record.wall_ns += more.total_ns;
    range->record.unseen_ns += more.total_ns;
    range->changed = true;
    totals->events.log.lost += more.calls;
}

/* From a pause of the kernel trace until the first kernel after it. */
static bool is_untraced(const struct totals *totals, uint64_t since_ns, uint64_t until_ns)
{
    GPUS_EACH(gpu, totals) {
        const struct timeline *timeline = &gpu->timeline;

        if (timeline->activity.first_ns && timeline->paused_ns < until_ns &&
            timeline->resumed_ns > MIN(since_ns, timeline->activity.last_ns))
            return true;
    }
    return false;
}

void range_times_advance(struct totals *totals, uint64_t cutoff_ns)
{
    struct range_times *times = &totals->range_times;
    uint64_t until_ns = MIN(totals->consumer.complete_ns, clock_wall_ns());
    struct round round = {
        .totals = totals,
        .cutoff_ns = cutoff_ns,
        .has_holds =
            nvtx_count() && gate_held_between(&totals->hooks->gate, times->now_ns, until_ns),
        .is_blind = times->has_untimed || totals->lost != times->lost ||
                    is_untraced(totals, times->now_ns, until_ns),
    };

    spans_sort(&times->busy);
    for (size_t i = 0; i < times->busy.count; i++) {
        take_events(&round, MIN(times->busy.items[i].start_ns, until_ns));
        times->busy_until_ns = MAX(times->busy_until_ns, times->busy.items[i].end_ns);
    }
    take_events(&round, until_ns);
    for (uint32_t id = 0; id < nvtx_count(); id++) {
        struct range_time *range = &times->by_id[id];

        settle(range, times->clocks);
        take_unqueued(&round, id);
        range->record.range = id;
        range->record.calls = range->closed + (until_ns > round.cutoff_ns ? range->open : 0);
    }
    times->busy.count = 0;
    times->has_untimed = false;
    times->lost = totals->lost;
}

void range_times_zero(struct totals *totals)
{
    for (uint32_t id = 0; id < nvtx_count(); id++) {
        struct range_time *range = &totals->range_times.by_id[id];

        range->record = (struct record_range_time){ .range = id };
        range->closed = 0;
    }
}
