#include "tests/collectors/simulation.h"

#include <sys/param.h>

/* On an H200. Most of enabling PC sampling falls on the next launch. */
#define PC_ENABLE_NS  (70 * CLOCK_MS)
#define PC_DISABLE_NS (50 * CLOCK_MS)
#define PM_ENABLE_NS  (90 * CLOCK_MS)
#define PM_DISABLE_NS (40 * CLOCK_MS)
#define BURST_READ_NS (30 * CLOCK_MS)

#define SM_COUNT  132
#define TICK_NS   (100 * CLOCK_MS)
#define MEMORY_NS (3.0 * CLOCK_S)

#define EACH_KERNEL(name)                                                                          \
    for (struct simulated_kernel *name = sim->kernels; name < sim->kernels + SIMULATION_KERNELS;   \
         name++)

void simulation_init(struct simulation *sim, int sets,
                     const uint64_t durations_ns[SIMULATION_KERNELS])
{
    *sim = (struct simulation){ .fruitless = NEED_NONE, .now_ns = 1000 * CLOCK_S };
    sim->tick_ns = sim->now_ns + TICK_NS;
    schedule_init(&sim->schedule, sets);
    schedule_began(&sim->schedule, schedule_first_turn(&sim->schedule), sim->now_ns);
    EACH_KERNEL(kernel)
    kernel->duration_ns = durations_ns[kernel - sim->kernels];
}

static void hold(struct simulation *sim, uint64_t hold_ns)
{
    sim->held_ns += hold_ns;
    sim->now_ns += hold_ns;
}

static double recent_ns(struct simulation *sim)
{
    double total_ns = 0;

    EACH_KERNEL(kernel)
    total_ns += kernel->recent_ns;
    return total_ns;
}

static struct outlook outlook_of(struct simulation *sim)
{
    budget_update(&sim->budget, sim->now_ns, sim->held_ns);
    return (struct outlook){ .now_ns = sim->now_ns,
                             .budget_ns = budget_left_ns(&sim->budget),
                             .busy = recent_ns(sim) / MEMORY_NS };
}

static bool rest(struct simulation *sim, bool asked)
{
    struct outlook outlook = outlook_of(sim);
    uint64_t patience_ns = schedule_patience_ns(&sim->schedule, &outlook, asked);

    if (patience_ns == 0)
        return false;
    sim->attempts_to_rest++;
    if (!sim->never_rests) {
        schedule_rested(&sim->schedule);
        return true;
    }
    hold(sim, patience_ns);
    schedule_refused(&sim->schedule, sim->now_ns);
    return false;
}

static bool burst_is_running(const struct simulation *sim)
{
    return sim->now_ns < sim->burst_until_ns;
}

static void finish_burst(struct simulation *sim, bool holds)
{
    if (sim->burst_until_ns == 0)
        return;
    hold(sim, holds ? BURST_READ_NS : 0);
    sim->burst_until_ns = 0;
    schedule_burst_ended(&sim->schedule, sim->now_ns, BURST_READ_NS);
}

/* Unless a launch is waiting, PM sampling starts and stops behind the program's back. */
static void carry_out(struct simulation *sim, struct plan plan, bool asked)
{
    if (plan.doze)
        schedule_dozed(&sim->schedule);
    if (sim->schedule.is_dozing && (plan.change ? plan.turn.need == NEED_STALLS : plan.burst)) {
        hold(sim, asked * PM_ENABLE_NS);
        schedule_woke(&sim->schedule);
    }
    if (plan.change) {
        hold(sim, sim->schedule.turn.need == NEED_STALLS ? PC_DISABLE_NS : asked * PM_DISABLE_NS);
        hold(sim, plan.turn.need == NEED_STALLS ? PC_ENABLE_NS : asked * PM_ENABLE_NS);
        schedule_began(&sim->schedule, (struct turn){ .need = NEED_NONE }, sim->now_ns);
        schedule_began(&sim->schedule, plan.turn, sim->now_ns);
        sim->switches++;
    }
    if (plan.burst) {
        sim->burst++;
        sim->burst_until_ns = sim->now_ns + turn_window_ns(sim->schedule.turn.interval_ns);
    }
}

static void aim_at(const struct simulated_kernel *kernel, struct demand *demand)
{
    demand->kernel_ns = kernel->coverage.kernel_ns;
    demand->sm_ns = demand->kernel_ns * SM_COUNT;
}

/* How many launches to let pass, or 0 for all. */
static uint64_t answer(struct simulation *sim, struct simulated_kernel *kernel)
{
    struct demand demands[NEED_COUNT] = { 0 };
    int present = sim->schedule.turn.need;
    bool wants_any = false;

    for (int need = 0; need < sim->schedule.need_count; need++) {
        demands[need].launches = coverage_launches_missing(&kernel->coverage, need);
        demands[need].wanted = demands[need].launches > 0;
        demands[need].share = kernel->launches ? kernel->recent_ns / recent_ns(sim) : 0;
        aim_at(kernel, &demands[need]);
        wants_any |= demands[need].wanted && need < NEED_FIRST_SET + CHIP_ESSENTIAL_SETS;
    }
    if (!wants_any)
        return 0;
    if (present == NEED_STALLS && kernel->launches == 0)
        return 1;
    if (burst_is_running(sim) && kernel->burst != sim->burst) {
        kernel->burst = sim->burst;
        return coverage_launches_wanted(present, kernel->coverage.kernel_ns);
    }
    if (!rest(sim, true))
        return sim->schedule.refusals == 1 ? 1 : kernel->launches + 4;
    finish_burst(sim, true);

    struct outlook outlook = outlook_of(sim);
    struct plan plan = schedule_answer(&sim->schedule, &outlook, demands, kernel->attempts);
    carry_out(sim, plan, true);
    kernel->burst = sim->burst;
    return plan.launches;
}

static void survey(struct simulation *sim, int need, struct demand *demand)
{
    const struct simulated_kernel *heaviest = sim->kernels, *heaviest_poor = NULL;

    EACH_KERNEL(kernel)
    {
        heaviest = kernel->recent_ns > heaviest->recent_ns ? kernel : heaviest;
        if (!kernel->launches || !coverage_is_poor(&kernel->coverage, need, sim->now_ns, false))
            continue;
        if (!heaviest_poor || kernel->recent_ns > heaviest_poor->recent_ns)
            heaviest_poor = kernel;
        demand->wanted = true;
        demand->share += kernel->recent_ns / recent_ns(sim);
    }
    aim_at(heaviest_poor && demand->share >= SCHEDULE_SHARE_THAT_MATTERS ? heaviest_poor : heaviest,
           demand);
}

static void tick(struct simulation *sim)
{
    struct demand demands[NEED_COUNT] = { 0 };
    double elapsed_ns = (double)(sim->now_ns - sim->tick_ns + TICK_NS);

    sim->tick_ns = sim->now_ns + TICK_NS;
    EACH_KERNEL(kernel)
    kernel->recent_ns *= MEMORY_NS / (MEMORY_NS + elapsed_ns);
    if (burst_is_running(sim))
        return;
    finish_burst(sim, false);
    for (int need = 0; need < sim->schedule.need_count; need++)
        survey(sim, need, &demands[need]);

    struct outlook outlook = outlook_of(sim);
    struct plan plan = schedule_tick(&sim->schedule, &outlook, demands);
    bool needs_rest = sim->schedule.turn.need == NEED_STALLS || plan.turn.need == NEED_STALLS;
    if (!plan.change || !needs_rest || rest(sim, false))
        carry_out(sim, plan, false);
}

/* For a launch that has just ended. */
static void sample(struct simulation *sim, struct simulated_kernel *kernel)
{
    const struct turn *turn = &sim->schedule.turn;
    uint64_t *seen_ns = &kernel->coverage.needs[turn->need].seen_ns;

    if (turn->need == sim->fruitless ||
        (turn->need != NEED_STALLS &&
         !(burst_is_running(sim) && turn_interval_suits(turn->interval_ns, kernel->duration_ns))))
        return;
    if (turn->need == NEED_STALLS) /* at 1.7 GHz */
        kernel->coverage.stall_samples += kernel->duration_ns * SM_COUNT * 17 / 10 >> turn->period;
    kernel->coverage.needs[turn->need].launches++;
    if (*seen_ns)
        sim->longest_unseen_ns = MAX(sim->longest_unseen_ns, sim->now_ns - *seen_ns);
    *seen_ns = sim->now_ns;
}

void simulation_launch(struct simulation *sim, int index)
{
    struct simulated_kernel *kernel = &sim->kernels[index];

    if (kernel->launches >= kernel->ask_at &&
        schedule_can_afford_asking(outlook_of(sim).budget_ns)) {
        uint64_t launches = answer(sim, kernel);

        kernel->ask_at = launches ? kernel->launches + launches : UINT64_MAX;
    }
    sim->now_ns += kernel->duration_ns;
    kernel->launches++;
    kernel->recent_ns += (double)kernel->duration_ns;
    kernel->coverage.kernel_ns = kernel->duration_ns;
    sample(sim, kernel);
    if (sim->now_ns >= sim->tick_ns)
        tick(sim);
}

void simulation_run(struct simulation *sim, uint64_t length_ns)
{
    for (uint64_t until_ns = sim->now_ns + length_ns, i = 0; sim->now_ns < until_ns; i++)
        simulation_launch(sim, (int)(i % SIMULATION_KERNELS));
}
