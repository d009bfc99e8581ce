#include "tests/collectors/simulation.h"

#include <sys/param.h>

/* Measured on an H200. Most of enabling PC sampling falls on the next launch. */
#define PC_ENABLE_NS  (70 * CLOCK_MS)
#define PC_DISABLE_NS (45 * CLOCK_MS)
#define PM_ENABLE_NS  (85 * CLOCK_MS)
#define PM_DISABLE_NS (40 * CLOCK_MS)
/* For a whole window. */
#define BURST_READ_NS (160 * CLOCK_MS)
/* For a burst that a sync point cuts short. */
#define SHORT_READ_NS (50 * CLOCK_MS)

#define SM_COUNT  132
#define TICK_NS   (100 * CLOCK_MS)
#define MEMORY_NS ((double)COVERAGE_RECENT_NS)

void simulation_init(struct simulation *sim, int sets, const uint64_t *durations_ns, size_t count)
{
    *sim = (struct simulation){ .unmet = INSTRUMENT_NONE, .selected = -1, .kernel_count = count };
    sim->chance = chance_from(0);
    sim->now_ns = sim->ticked_ns = 1000 * CLOCK_S;
    schedule_init(&sim->schedule, sets);
    schedule_began(&sim->schedule, schedule_first_slice(&sim->schedule), sim->now_ns);
    KERNELS_EACH(kernel, sim)
        kernel->duration_ns = durations_ns[kernel - sim->kernels];
}

static void hold(struct simulation *sim, uint64_t hold_ns)
{
    sim->held_ns += hold_ns;
    sim->now_ns += hold_ns;
    budget_spend(&sim->budget, BUDGET_HELD, sim->now_ns, hold_ns);
}

static bool burst_is_running(const struct simulation *sim)
{
    return sim->now_ns < sim->burst_until_ns;
}

static double recent_ns(struct simulation *sim)
{
    double total_ns = 0;

    KERNELS_EACH(kernel, sim)
        total_ns += kernel->recent_ns;
    return total_ns;
}

static struct demand_row describe(struct simulation *sim, const struct simulated_kernel *kernel,
                                  double total_ns)
{
    return (struct demand_row){
        .coverage = &kernel->coverage,
        .target = { .share = kernel->recent_ns / total_ns,
                    .kernel_ns = kernel->duration_ns,
                    .sm_ns = kernel->duration_ns * SM_COUNT,
                    .periodicity = kernel->periodicity },
        .instruments = (1U << sim->schedule.instrument_count) - 1,
        .is_selected = kernel - sim->kernels == sim->selected,
    };
}

static struct schedule_event event_of(struct simulation *sim)
{
    return (struct schedule_event){
        .now_ns = sim->now_ns,
        .budget_ns = budget_left_ns(&sim->budget, BUDGET_HELD, sim->now_ns),
        .usable = (1U << sim->schedule.instrument_count) - 1,
    };
}

/* Records come with a tick, or when the GPU is quiesced. */
static void collect(struct simulation *sim)
{
    KERNELS_EACH(kernel, sim)
        kernel->coverage.kernel_ns = kernel->launches ? kernel->duration_ns : 0;
}

static bool quiesce(struct simulation *sim, bool is_sync_point)
{
    struct schedule_event event = event_of(sim);
    uint64_t timeout_ns = schedule_quiesce_timeout_ns(&sim->schedule, &event, is_sync_point);

    if (timeout_ns == 0)
        return false;
    sim->quiesce_attempts++;
    if (sim->never_idle) {
        hold(sim, timeout_ns);
        schedule_quiesce_timed_out(&sim->schedule, sim->now_ns);
        return false;
    }
    schedule_quiesced(&sim->schedule);
    collect(sim);
    return true;
}

static void note_seen(struct simulation *sim, struct simulated_kernel *kernel, uint32_t launches)
{
    int instrument = sim->schedule.slice.instrument;
    uint64_t *seen_ns = &kernel->coverage.instruments[instrument].seen_ns;

    kernel->coverage.instruments[instrument].launches += launches;
    if (*seen_ns)
        sim->longest_unseen_ns = MAX(sim->longest_unseen_ns, sim->now_ns - *seen_ns);
    *seen_ns = sim->now_ns;
}

static void read_burst(struct simulation *sim, bool holds)
{
    uint64_t cost_ns = holds ? SHORT_READ_NS : BURST_READ_NS;

    if (sim->burst_until_ns == 0)
        return;
    hold(sim, holds * cost_ns);
    sim->cpu_ns += cost_ns;
    sim->burst_until_ns = 0;
    KERNELS_EACH(kernel, sim) {
        if (kernel->in_burst)
            note_seen(sim, kernel, kernel->in_burst);
        kernel->in_burst = 0;
    }
    schedule_burst_ended(&sim->schedule, sim->now_ns, cost_ns);
}

static void start_burst(struct simulation *sim, uint64_t at_ns)
{
    sim->burst++;
    sim->planned_ns = 0;
    sim->burst_from_ns = at_ns;
    sim->burst_until_ns = at_ns + slice_window_ns(sim->schedule.slice.interval_ns);
}

static void open_pm(struct simulation *sim, bool holds)
{
    hold(sim, holds * PM_ENABLE_NS);
    sim->cpu_ns += PM_ENABLE_NS;
    schedule_opened(&sim->schedule, PM_ENABLE_NS);
}

/* Unless a launch is parked, PM sampling starts and stops behind the program's back. */
static bool carry_out(struct simulation *sim, const struct schedule_event *event,
                      const struct plan *plan)
{
    struct schedule *schedule = &sim->schedule;
    bool leaves_pc = schedule->slice.instrument == INSTRUMENT_PC;
    bool enters_pc = plan->slice.instrument == INSTRUMENT_PC, holds = event->key;

    if (plan->action == PLAN_SUSPEND)
        schedule_suspended(schedule);
    if (plan->action == PLAN_SWITCH) {
        if (!event->is_quiesced && (leaves_pc || enters_pc) && !quiesce(sim, false))
            return false;
        hold(sim, leaves_pc ? PC_DISABLE_NS : holds * PM_DISABLE_NS);
        hold(sim, enters_pc * PC_ENABLE_NS);
        if (!enters_pc)
            open_pm(sim, holds);
        schedule_began(schedule, (struct slice){ .instrument = INSTRUMENT_NONE }, sim->now_ns);
        schedule_began(schedule, plan->slice, sim->now_ns);
        sim->switches++;
        sim->planned_ns = 0;
    }
    if (plan->burst && schedule->is_suspended)
        open_pm(sim, holds);
    return true;
}

static struct schedule_event event_of_key(struct simulation *sim, struct simulated_kernel *kernel)
{
    struct schedule_event event = event_of(sim);

    event.key = &kernel->history;
    event.calls = sim->calls;
    event.launches = kernel->launches;
    event.burst = burst_is_running(sim) ? sim->burst : 0;
    event.has_rows = kernel->coverage.kernel_ns;
    if (event.has_rows) {
        struct demand_row row = describe(sim, kernel, recent_ns(sim));

        demands_add_missing(&event.demands, &row);
    }
    return event;
}

static void sync_point(struct simulation *sim, struct simulated_kernel *kernel)
{
    struct schedule_event event = event_of_key(sim, kernel);
    struct plan plan = schedule_next(&sim->schedule, &event);

    if (plan.action == PLAN_QUIESCE && quiesce(sim, true)) {
        read_burst(sim, true);
        event = event_of_key(sim, kernel);
        event.is_quiesced = true;
        plan = schedule_next(&sim->schedule, &event);
    }
    if (plan.action == PLAN_QUIESCE || !carry_out(sim, &event, &plan))
        plan = schedule_put_off(&sim->schedule, kernel->launches);
    if (plan.burst)
        start_burst(sim, sim->now_ns);
    schedule_followed(&sim->schedule, &event, &plan, burst_is_running(sim) ? sim->burst : 0);
    kernel->sync_at = plan.launches ? kernel->launches + plan.launches : UINT32_MAX;
}

static void tick(struct simulation *sim)
{
    uint64_t elapsed_ns = sim->now_ns - sim->ticked_ns;

    sim->ticked_ns = sim->now_ns;
    if (sim->schedule.slice.instrument >= INSTRUMENT_PM && !sim->schedule.is_suspended)
        sim->open_ns += elapsed_ns;
    KERNELS_EACH(kernel, sim)
        kernel->recent_ns *= MEMORY_NS / (MEMORY_NS + (double)elapsed_ns);
    collect(sim);
    sim->planned_ns = 0;
    if (burst_is_running(sim))
        return;
    read_burst(sim, false);

    struct schedule_event event = event_of(sim);
    double total_ns = recent_ns(sim);

    event.busy = total_ns / MEMORY_NS;
    KERNELS_EACH(kernel, sim) {
        struct demand_row row = describe(sim, kernel, total_ns);

        if (kernel->launches)
            demands_add_poor(&event.demands, &row, sim->now_ns);
    }

    struct plan plan = schedule_next(&sim->schedule, &event);
    if (!carry_out(sim, &event, &plan))
        return;
    schedule_followed(&sim->schedule, &event, &plan, 0);

    /* The worker does not keep step with the program. */
    uint64_t ready_ns = sim->now_ns + chance_between(&sim->chance, 0, 10 * CLOCK_MS);
    if (plan.burst)
        sim->planned_ns = ready_ns + periodicity_wait_ns(&plan.awaited, ready_ns, plan.lead_ns);
}

static void pass_time(struct simulation *sim, uint64_t length_ns)
{
    sim->now_ns += length_ns;
    if (sim->planned_ns && sim->planned_ns <= sim->now_ns)
        start_burst(sim, sim->planned_ns);
}

/* For a launch that has just ended. */
static void sample(struct simulation *sim, struct simulated_kernel *kernel)
{
    const struct slice *slice = &sim->schedule.slice;

    if (slice->instrument == sim->unmet)
        return;
    if (slice->instrument == INSTRUMENT_PC) { /* at 1.7 GHz */
        kernel->coverage.stall_samples += kernel->duration_ns * SM_COUNT * 17 / 10 >> slice->period;
        note_seen(sim, kernel, 1);
    } else if (burst_is_running(sim) && sim->now_ns - kernel->duration_ns >= sim->burst_from_ns) {
        kernel->in_burst += slice_interval_suits(slice->interval_ns, kernel->duration_ns);
    }
}

void simulation_launch(struct simulation *sim, size_t index)
{
    struct simulated_kernel *kernel = &sim->kernels[index];

    if (kernel->launches >= kernel->sync_at &&
        schedule_can_afford_sync_points(event_of(sim).budget_ns))
        sync_point(sim, kernel);
    pass_time(sim, kernel->duration_ns);
    sim->calls++;
    kernel->launches++;
    kernel->recent_ns += (double)kernel->duration_ns;
    periodicity_note(&kernel->periodicity, sim->now_ns - kernel->duration_ns, sim->now_ns);
    sample(sim, kernel);
    if (sim->now_ns >= sim->ticked_ns + TICK_NS)
        tick(sim);
}

void simulation_pause(struct simulation *sim, uint64_t length_ns)
{
    for (uint64_t until_ns = sim->now_ns + length_ns; sim->now_ns < until_ns;) {
        pass_time(sim, MIN(until_ns - sim->now_ns, CLOCK_MS));
        if (sim->now_ns >= sim->ticked_ns + TICK_NS)
            tick(sim);
    }
}

void simulation_run(struct simulation *sim, uint64_t length_ns)
{
    for (uint64_t until_ns = sim->now_ns + length_ns, i = 0; sim->now_ns < until_ns; i++)
        simulation_launch(sim, i % sim->kernel_count);
}

void simulation_finish(struct simulation *sim)
{
    collect(sim);
    read_burst(sim, false);
}
