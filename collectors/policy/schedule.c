/* schedule.c: the state machine, which notes what came of each decision. */
#include "collectors/policy/schedule.h"

void schedule_init(struct schedule *schedule, int set_count)
{
    *schedule = (struct schedule){ .instrument_count = INSTRUMENT_PM + set_count,
                                   .slice = { .instrument = INSTRUMENT_NONE },
                                   .latest = INSTRUMENT_NONE };
}

struct slice schedule_first_slice(const struct schedule *schedule)
{
    return (struct slice){ .instrument = INSTRUMENT_PC,
                           .period =
                               slice_sparser_period(SLICE_LASTING_PERIOD, schedule->overflows) };
}

static void follow_key(struct schedule *schedule, const struct schedule_event *event,
                       const struct plan *plan, uint64_t burst)
{
    struct key_history *key = event->key;

    if (!key->is_known) {
        key->is_known = true;
        key->first_call = event->calls - MIN(event->launches, event->calls);
        schedule->keys++;
        schedule->newest_key_call = event->calls;
        if (event->kind != KEY_OF_GRAPH)
            schedule->newest_kernel_ns = event->now_ns;
    }
    if (plan->slice.interval_ns)
        key->burst = burst;
    if (event->is_quiesced && event->launches && (plan->slice.interval_ns || plan->slice.period))
        key->attempts[plan->slice.instrument]++;
}

void schedule_followed(struct schedule *schedule, const struct schedule_event *event,
                       const struct plan *plan, uint64_t burst)
{
    if (event->key) {
        follow_key(schedule, event, plan, burst);
        return;
    }
    if (plan->action == PLAN_SWITCH && schedule->entered_ns >= event->now_ns)
        schedule->instruments[plan->slice.instrument].unmet++;
    for (int instrument = 0; instrument < schedule->instrument_count; instrument++) {
        if (demands_press(&event->demands, instrument))
            continue;
        schedule->instruments[instrument].unmet = 0;
        if (instrument == schedule->slice.instrument)
            schedule->search_bursts = 0;
    }
}

void schedule_began(struct schedule *schedule, struct slice slice, uint64_t now_ns)
{
    if (schedule->slice.instrument != INSTRUMENT_NONE)
        schedule->instruments[schedule->slice.instrument].ended_ns = now_ns;
    if (slice.instrument != INSTRUMENT_NONE &&
        (slice.instrument != schedule->latest || slice.instrument == INSTRUMENT_PC)) {
        schedule->latest = slice.instrument;
        schedule->entered_ns = now_ns;
    }
    schedule->slice = slice;
    schedule->is_suspended = false;
    schedule->began_ns = now_ns;
    schedule->search_bursts = 0;
}

/* Its cost is charged with the burst that it is for, which it would otherwise put off. */
void schedule_opened(struct schedule *schedule, uint64_t cost_ns)
{
    schedule->is_suspended = false;
    schedule->opening_ns = cost_ns;
}

void schedule_suspended(struct schedule *schedule)
{
    schedule->is_suspended = true;
}

void schedule_quiesced(struct schedule *schedule)
{
    schedule->timeouts = 0;
}

void schedule_quiesce_timed_out(struct schedule *schedule, uint64_t now_ns)
{
    schedule->timeouts++;
    schedule->timed_out_ns = now_ns;
}

/* A denser period was meant for a tiny kernel, and has met large ones. */
void schedule_overflowed(struct schedule *schedule)
{
    schedule->overflows += schedule->slice.period >= schedule_first_slice(schedule).period;
}

void schedule_burst_ended(struct schedule *schedule, uint64_t now_ns, uint64_t cost_ns)
{
    schedule->burst_ended_ns = now_ns;
    schedule->burst_cost_ns = cost_ns;
    schedule->search_bursts++;
    if (schedule->slice.instrument >= INSTRUMENT_PM)
        budget_spend(&schedule->instruments[schedule->slice.instrument].cpu, BUDGET_CPU, now_ns,
                     cost_ns + schedule->opening_ns);
    schedule->opening_ns = 0;
}
