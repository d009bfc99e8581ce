/* schedule_next.c: the decisions. Nothing here changes any state. */
#include "collectors/policy/schedule.h"

#include "collectors/policy/backoff.h"

/* With this much of the budget left, a hold must serve half of the GPU's time; with twice as much,
 * a quarter. */
#define PRICE_HALVING_NS CLOCK_S
/* So many launches with no new key among them show a loop, or one for each key if that is more. */
#define LOOP_CALLS 8
/* At getting a kernel's records or samples in one way. */
#define MAX_ATTEMPTS 3
/* A covered program gets a burst this often. */
#define STEADY_PAUSE_NS (5 * CLOCK_S)

/* A GPU that a brief wait did not see idle has a long kernel, or one that waits for the program. If
 * the program goes on launching without a wait of its own, one long wait tells which. */
#define LONG_WAIT_NS (1200 * CLOCK_MS)

/* The least share of GPU time that is worth a hold. */
static double price(uint64_t budget_ns)
{
    double part = (double)(budget_ns % PRICE_HALVING_NS) / PRICE_HALVING_NS;

    return (1 - part / 2) / (double)(UINT64_C(1) << budget_ns / PRICE_HALVING_NS);
}

bool schedule_can_afford_sync_points(uint64_t budget_ns)
{
    return budget_ns > PRICE_HALVING_NS;
}

uint64_t schedule_quiesce_timeout_ns(const struct schedule *schedule,
                                     const struct schedule_event *event, bool is_sync_point)
{
    /* After two timeouts, a backlog is more likely stuck behind a kernel that will not end. */
    bool trusts_backlog = is_sync_point && schedule->timeouts <= 1;
    bool waits_long = is_sync_point && schedule->timeouts == 1 && !event->program_waits;
    uint64_t queue_ns = MAX(event->queue_ns, trusts_backlog ? event->backlog_ns : 0);
    uint64_t longest_ns = MIN(event->budget_ns, 2 * LONG_WAIT_NS);

    /* After the first, the next launch may well be at a better moment. */
    if (event->now_ns < schedule->timed_out_ns + backoff_ns(MAX(schedule->timeouts, 1) - 1) ||
        longest_ns <= event->queue_ns + SCHEDULE_BRIEF_WAIT_NS)
        return 0;
    return MIN(queue_ns + queue_ns / 4 + (waits_long ? LONG_WAIT_NS : SCHEDULE_BRIEF_WAIT_NS),
               longest_ns);
}

static uint64_t calls_since_first(const struct schedule_event *event)
{
    uint64_t calls = event->key->is_known ? event->calls - event->key->first_call : 0;

    return MAX(calls, event->launches);
}

bool schedule_key_is_alone(const struct schedule_event *event)
{
    return calls_since_first(event) == event->launches;
}

/* A key that makes most launches stands for what the program is now doing, however brief it is.
 * This is near nothing for one kernel among a framework's hundreds. */
static double prominence(uint32_t launches, uint64_t calls)
{
    double share = (double)launches / (double)calls;

    return 2 * share * share;
}

/* A few launches prove little. A new function gets the benefit of one. */
static double gain(const struct schedule_event *event, int instrument)
{
    double share = event->demands.of[instrument].share;

    if (!event->key)
        return share;
    return MAX(share,
               prominence(MAX(event->launches, 1), MAX(calls_since_first(event), 1) + LOOP_CALLS));
}

/* Whether the key could still use the instrument. The later sets are left to the ticks. */
static bool key_wants(const struct schedule_event *event, int instrument)
{
    return event->demands.of[instrument].is_wanted &&
           instrument < INSTRUMENT_PM + CHIP_ESSENTIAL_SETS &&
           event->key->attempts[instrument] < MAX_ATTEMPTS;
}

/* PM sampling starts and stops behind the program's back, but PC sampling holds it. */
static bool tick_can_switch(const struct schedule *schedule, const struct schedule_event *event,
                            int instrument, double share)
{
    return (instrument != INSTRUMENT_PC && schedule->slice.instrument != INSTRUMENT_PC) ||
           (share >= price(event->budget_ns) &&
            schedule_quiesce_timeout_ns(schedule, event, false));
}

/* An instrument whose slices do not meet its demand backs off. One that only minor kernels lack
 * comes as often as heavy ones would need it. */
static bool is_due(const struct schedule *schedule, const struct schedule_event *event,
                   int instrument)
{
    const struct demand *demand = &event->demands.of[instrument];
    uint64_t away_ns = event->now_ns - schedule->instruments[instrument].ended_ns;

    if (event->key)
        return key_wants(event, instrument) && gain(event, instrument) >= price(event->budget_ns);
    if (instrument == schedule->slice.instrument)
        return demands_press(&event->demands, instrument);
    return (demands_press(&event->demands, instrument)
                ? away_ns >= backoff_ns(schedule->instruments[instrument].unmet + 1)
                : demand->is_wanted && away_ns >= COVERAGE_OLD_NS) &&
           tick_can_switch(schedule, event, instrument, MAX(demand->share, DEMAND_PRESSING_SHARE));
}

/* The first set has the figures that the screen leads with, and costs nothing while suspended. */
static int resting_instrument(const struct schedule *schedule, const struct schedule_event *event)
{
    if (schedule->instrument_count > INSTRUMENT_PM)
        return INSTRUMENT_PM;
    return event->pc_pauses_trace ? INSTRUMENT_NONE : INSTRUMENT_PC;
}

/* Slices that do not meet their demand grow up to fourfold. */
static bool has_expired(const struct schedule *schedule, const struct schedule_event *event)
{
    int present = schedule->slice.instrument;

    return present == INSTRUMENT_NONE ||
           (!event->key && event->now_ns - schedule->entered_ns >=
                               SLICE_NS << MIN(schedule->instruments[present].unmet, 2));
}

/* New kernels still come, as in autotuning. PC sampling sees them all with no switch, and only
 * while it runs does CUPTI notice that one is unloaded. They come further apart while the program
 * hardly uses the GPU. */
static bool is_starting(const struct schedule *schedule, const struct schedule_event *event)
{
    uint64_t apart_ns = event->busy < DEMAND_PRESSING_SHARE ? STEADY_PAUSE_NS : 2 * SLICE_NS;

    return event->now_ns < schedule->newest_kernel_ns + apart_ns &&
           event->now_ns < schedule->entered_ns + COVERAGE_OLD_NS / 2;
}

/* The present instrument first and then onwards, which saves each kernel of a series one switch. */
static int choose(const struct schedule *schedule, const struct schedule_event *event)
{
    int present = schedule->slice.instrument, count = schedule->instrument_count;
    bool is_over = has_expired(schedule, event);

    /* Two holds pay for a slice of PC sampling, so a tick does not cut it short. */
    if (present == INSTRUMENT_PC && !event->key && (!is_over || is_starting(schedule, event)))
        return present;
    for (int step = 0; step < count; step++) {
        int instrument = (MAX(present, 0) + step) % count;

        if (!(is_over && instrument == present) && is_due(schedule, event, instrument))
            return instrument;
    }
    if (event->key)
        return INSTRUMENT_NONE;

    int resting = resting_instrument(schedule, event);
    return is_over && tick_can_switch(schedule, event, resting, 1) ? resting : present;
}

static const struct target *target_of(const struct schedule_event *event, int instrument)
{
    return event->key || demands_press(&event->demands, instrument)
               ? &event->demands.of[instrument].target
               : &event->demands.heaviest;
}

static struct slice slice_for(const struct schedule *schedule, const struct schedule_event *event,
                              int instrument)
{
    const struct target *target = target_of(event, instrument);
    struct slice slice = { .instrument = instrument };
    /* On a GPU with no counter set, PC sampling never stops. */
    bool is_resting =
        schedule->instrument_count == INSTRUMENT_PM && !demands_press(&event->demands, instrument);

    if (instrument != INSTRUMENT_PC)
        slice.interval_ns = slice_interval_ns(target->kernel_ns);
    else if (event->key)
        slice.period = slice_sparser_period(slice_period(target->sm_ns), schedule->overflows);
    else
        slice.period =
            slice_sparser_period(SLICE_LASTING_PERIOD + 1, schedule->overflows + is_resting);
    return slice;
}

/* A parked launch needs a period that is dense enough, and a tick one that can last. */
static bool serves(const struct schedule *schedule, const struct schedule_event *event,
                   struct slice wanted)
{
    const struct slice *slice = &schedule->slice;

    if (slice->instrument != wanted.instrument || event->is_spoiled)
        return false;
    if (!event->key && event->now_ns < schedule->began_ns + SLICE_NS)
        return true;
    if (wanted.instrument != INSTRUMENT_PC)
        return !(event->key && schedule->is_suspended) &&
               slice_interval_suits(slice->interval_ns,
                                    target_of(event, wanted.instrument)->kernel_ns);
    return event->key ? slice->period <= wanted.period + SLICE_PERIOD_SLACK
                      : slice->period + SLICE_PERIOD_SLACK > wanted.period ||
                            is_starting(schedule, event) ||
                            !tick_can_switch(schedule, event, INSTRUMENT_PC, 1);
}

static struct plan plan_slice(const struct schedule *schedule, const struct schedule_event *event,
                              int instrument)
{
    struct slice wanted = slice_for(schedule, event, instrument);
    bool is_served = serves(schedule, event, wanted);

    return (struct plan){ .action = is_served ? PLAN_KEEP : PLAN_SWITCH,
                          .slice = is_served ? schedule->slice : wanted,
                          .burst = instrument != INSTRUMENT_PC,
                          .launches = MAX(event->demands.of[instrument].launches, 1) };
}

static bool burst_is_due(const struct schedule *schedule, const struct schedule_event *event,
                         uint64_t at_ns)
{
    int set = schedule->slice.instrument;
    uint64_t pause_ns =
        demands_press(&event->demands, set) ? schedule->burst_cost_ns : STEADY_PAUSE_NS;

    return at_ns >= schedule->burst_ended_ns + pause_ns &&
           budget_left_ns(&schedule->instruments[set].cpu, BUDGET_CPU, at_ns);
}

/* An open session draws power, which slows a GPU that is at its cap. A new one stays open for a
 * while, because more sync points may follow. */
static struct plan plan_pause(const struct schedule *schedule, const struct schedule_event *event)
{
    bool suspends = !schedule->is_suspended && event->now_ns >= schedule->began_ns + SLICE_NS &&
                    !burst_is_due(schedule, event, event->now_ns + SLICE_NS);

    return (struct plan){ .action = suspends ? PLAN_SUSPEND : PLAN_KEEP };
}

/* A burst is much shorter than a step of most programs, so it is timed for the kernel that lacks
 * it. If they still miss, they grow. */
static void aim_burst(unsigned missed, const struct target *target, struct plan *plan)
{
    uint64_t sparse_ns = slice_sparse_interval_ns(target->kernel_ns);

    if (missed >= MAX_ATTEMPTS && sparse_ns >= 2 * plan->slice.interval_ns) {
        plan->action = PLAN_SWITCH;
        plan->slice.interval_ns = sparse_ns;
    }

    uint64_t window_ns = slice_window_ns(plan->slice.interval_ns);
    if (window_ns < target->periodicity.period_ns + target->kernel_ns) {
        plan->awaited = target->periodicity;
        plan->lead_ns = (window_ns - MIN(target->kernel_ns, window_ns)) / 2;
    }
}

/* The wait doubles, so that sync points in vain cost nothing in the long run. */
struct plan schedule_put_off(const struct schedule *schedule, uint32_t launches)
{
    return (struct plan){ .launches = schedule->timeouts == 1 ? 1 : launches + 1 };
}

/* Nothing is known of a kernel before its first launch, which may be its only one. In a series of
 * loops it starts under the present instrument. Otherwise PC sampling is best, because it sees a
 * kernel of any length, and those after it too. */
static struct plan plan_first_launch(const struct schedule *schedule,
                                     const struct schedule_event *event)
{
    int present = schedule->slice.instrument;
    bool follows_loop = event->calls >= schedule->newest_key_call + MAX(schedule->keys, LOOP_CALLS);
    int instrument =
        follows_loop || !(event->usable & 1 << INSTRUMENT_PC) ? present : INSTRUMENT_PC;
    struct plan plan = { .launches = 1 };

    /* Where PC sampling pauses the trace, these give the time of the launches that it skips. */
    if (present == INSTRUMENT_NONE)
        return (struct plan){ .launches = MAX_ATTEMPTS };
    if (gain(event, INSTRUMENT_PC) < price(event->budget_ns))
        return plan;
    if (event->kind == KEY_OF_NEW_SHAPE && present == INSTRUMENT_PC && follows_loop)
        plan.action = PLAN_SEPARATE;
    else if ((event->kind == KEY_OF_NEW_FUNCTION || !(event->usable & 1 << INSTRUMENT_PC)) &&
             !(instrument == INSTRUMENT_PC && event->pc_pauses_trace))
        plan = plan_slice(schedule, event, instrument);
    if (event->burst && plan.action == PLAN_KEEP)
        return (struct plan){ .slice = schedule->slice, .launches = 1 };
    if (!event->is_quiesced && (plan.action != PLAN_KEEP || plan.burst))
        return (struct plan){ .action = PLAN_QUIESCE };
    return plan;
}

/* New keys still come fast, as in a framework's first step, whose launches mostly load code. A
 * burst is better spent once the program repeats itself. */
static bool is_warming_up(const struct schedule *schedule, const struct schedule_event *event)
{
    return event->calls < schedule->newest_key_call + 2 * (uint64_t)schedule->keys &&
           !schedule_key_is_alone(event);
}

/* A key that is refused now may yet earn its slice, by going on as it has begun. */
static struct plan plan_refusal(const struct schedule *schedule, const struct schedule_event *event)
{
    for (int instrument = 0; instrument < schedule->instrument_count; instrument++)
        if (key_wants(event, instrument) &&
            prominence(event->launches, calls_since_first(event)) >= price(event->budget_ns))
            return schedule_put_off(schedule, event->launches);
    return (struct plan){ 0 };
}

/* The records of some graphs come late, and a graph of copies has none. */
static struct plan plan_without_rows(const struct schedule *schedule,
                                     const struct schedule_event *event)
{
    if (event->launches <= MAX_ATTEMPTS)
        return (struct plan){ .launches = 1 };
    return event->is_partial ? schedule_put_off(schedule, event->launches) : (struct plan){ 0 };
}

static struct plan plan_later_launch(const struct schedule *schedule,
                                     const struct schedule_event *event, int instrument)
{
    int present = schedule->slice.instrument;

    if (is_warming_up(schedule, event))
        return schedule_put_off(schedule, event->launches);
    if (event->has_rows && instrument == INSTRUMENT_NONE)
        return plan_refusal(schedule, event);
    /* A running burst serves this key too. But after a timeout the queue is long, and the burst
     * would end before this launch begins. */
    if (event->burst && event->burst != event->key->burst && schedule->timeouts != 1)
        return (struct plan){ .slice = schedule->slice,
                              .launches = coverage_launches_wanted(
                                  present, event->demands.of[present].target.kernel_ns) };
    if (!event->is_quiesced)
        return (struct plan){ .action = PLAN_QUIESCE };
    return event->has_rows ? plan_slice(schedule, event, instrument)
                           : plan_without_rows(schedule, event);
}

struct plan schedule_next(const struct schedule *schedule, const struct schedule_event *event)
{
    int instrument = choose(schedule, event);
    bool stays = instrument == schedule->slice.instrument;

    if (event->key)
        return event->launches ? plan_later_launch(schedule, event, instrument)
                               : plan_first_launch(schedule, event);
    if (instrument == INSTRUMENT_NONE)
        return (struct plan){ 0 };
    if (stays && instrument != INSTRUMENT_PC && !event->is_spoiled &&
        !burst_is_due(schedule, event, event->now_ns))
        return plan_pause(schedule, event);

    struct plan plan = plan_slice(schedule, event, instrument);
    if (plan.burst && demands_press(&event->demands, instrument))
        aim_burst(stays ? schedule->search_bursts : 0, target_of(event, instrument), &plan);
    return plan;
}
