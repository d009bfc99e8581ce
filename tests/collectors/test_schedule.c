/* The schedule, deciding for simulated programs. */
#include <sys/param.h>

#include "tests/analysis/testing.h"
#include "tests/collectors/simulation.h"

#define US        CLOCK_US
#define HOUR_NS   (3600 * CLOCK_S)
#define ESSENTIAL (INSTRUMENT_PM + CHIP_ESSENTIAL_SETS)

#define COUNT(array)    (sizeof(array) / sizeof *(array))
#define EACH_CHIP(sets) for (int sets = 1; sets <= CHIP_MAX_SETS; sets++)

static const uint64_t usual_ns[] = { 364 * US, 81 * US, 124 * US, 135 * US, 240 * US, 600 * US };
/* Long, so that an hour is few launches. */
static const uint64_t lasting_ns[] = { 2000 * US, 900 * US, 1200 * US, 700 * US, 1500 * US };

static struct simulation sim;

static void start_at_random(struct chance *chance, int sets, size_t count, uint64_t least_ns,
                            uint64_t most_ns)
{
    uint64_t durations_ns[SIMULATION_MAX_KERNELS];

    for (size_t i = 0; i < count; i++)
        durations_ns[i] = chance_between(chance, least_ns, most_ns);
    simulation_init(&sim, sets, durations_ns, count);
}

static void assert_covered(int instrument_count)
{
    simulation_finish(&sim);
    for (size_t i = 0; i < sim.kernel_count; i++)
        for (int instrument = 0; instrument < MIN(instrument_count, sim.schedule.instrument_count);
             instrument++)
            if (coverage_launches_missing(&sim.kernels[i].coverage, instrument))
                fail_msg(
                    "with %d sets, kernel %zu of %llu ns lacks instrument %d after %llu ms held",
                    sim.schedule.instrument_count - INSTRUMENT_PM, i,
                    (unsigned long long)sim.kernels[i].duration_ns, instrument,
                    (unsigned long long)(sim.held_ns / CLOCK_MS));
}

static void run_benchmark(size_t launches, bool is_interleaved)
{
    for (size_t i = 0; i < sim.kernel_count * launches; i++)
        simulation_launch(&sim, is_interleaved ? i % sim.kernel_count : i / launches);
    assert_covered(ESSENTIAL);
    assert_true(sim.held_ns <= BUDGET_HELD.full_ns);
}

TEST(any_six_kernels_of_twenty_launches_are_covered_within_the_budget)
{
    for (unsigned short seed = 0; seed < 500; seed++) {
        struct chance chance = chance_from(seed);

        start_at_random(&chance, 1 + seed % CHIP_MAX_SETS, 6, 75 * US, 750 * US);
        run_benchmark(20, seed / CHIP_MAX_SETS % 2);
    }
}

TEST(the_twentieth_kernel_of_a_benchmark_is_served_like_the_first)
{
    for (unsigned short seed = 0; seed < 200; seed++) {
        struct chance chance = chance_from(seed);

        start_at_random(&chance, 1 + seed % 2, 20, 75 * US, 750 * US);
        run_benchmark(50, seed / 2 % 2);
    }
}

TEST(with_one_set_that_holds_for_kernels_of_any_length)
{
    for (unsigned short seed = 0; seed < 200; seed++) {
        struct chance chance = chance_from(seed);
        uint64_t durations_ns[20];

        for (size_t i = 0; i < COUNT(durations_ns); i++)
            durations_ns[i] = 3 * US << chance_between(&chance, 0, 12);
        simulation_init(&sim, 1, durations_ns, COUNT(durations_ns));
        run_benchmark(50, false);
    }
}

TEST(kernels_that_are_launched_once_all_get_stalls)
{
    struct chance chance = chance_from(0);

    start_at_random(&chance, 2, 40, 100 * US, 5000 * US);
    for (size_t i = 0; i < sim.kernel_count; i++) {
        simulation_launch(&sim, i);
        assert_true(sim.kernels[i].coverage.stall_samples > 0);
    }
}

/* CUPTI misnames the samples of code that is loaded where other code was unloaded unseen. */
TEST(pc_sampling_keeps_the_counters_while_an_autotuner_tries_kernels)
{
    struct chance chance = chance_from(0);

    start_at_random(&chance, 2, SIMULATION_MAX_KERNELS, 500 * US, 3000 * US);
    /* The first 20 are the program's own, and two of them check each candidate's result. */
    for (size_t candidate = 0; candidate < sim.kernel_count; candidate++) {
        for (size_t i = 0; i < (candidate < 20 ? 1 : 12); i++)
            simulation_launch(&sim, i % 6 ? i % 2 : candidate);
        simulation_pause(&sim, 15 * CLOCK_MS);
    }
    assert_int_equal(sim.switches, 0);
    simulation_run(&sim, 2 * CLOCK_S);
    assert_true(sim.switches > 0);
}

TEST(no_mix_of_lengths_overspends)
{
    for (unsigned short seed = 0; seed < 200; seed++) {
        struct chance chance = chance_from(seed);
        uint64_t durations_ns[60];

        for (size_t i = 0; i < COUNT(durations_ns); i++)
            durations_ns[i] = US << chance_between(&chance, 0, 17);
        simulation_init(&sim, 1 + seed % CHIP_MAX_SETS, durations_ns, COUNT(durations_ns));

        uint64_t began_ns = sim.now_ns;
        for (size_t i = 0; i < 2000; i++) {
            simulation_launch(&sim, seed % 2 ? i / 34 : chance_between(&chance, 0, 59));
            assert_true(sim.held_ns <=
                        BUDGET_HELD.full_ns + (sim.now_ns - began_ns) / BUDGET_HELD.divisor);
        }
    }
}

TEST(a_few_seconds_bring_every_set_its_slice)
{
    EACH_CHIP(sets)
    {
        simulation_init(&sim, sets, usual_ns, COUNT(usual_ns));
        simulation_run(&sim, 5 * CLOCK_S);
        assert_covered(INSTRUMENT_COUNT);
    }
}

/* Ten phases of ten kernels; every third phase is a layer that runs six times. Each kernel's first
 * launch loads its code. */
static void take_a_step(uint64_t gap_ns)
{
    for (size_t phase = 0; phase < 10; phase++)
        for (size_t i = 0; i < (phase % 3 ? 10 : 60); i++) {
            size_t kernel = phase * 10 + i % 10;

            simulation_pause(&sim, sim.kernels[kernel].launches ? 0 : 20 * CLOCK_MS);
            simulation_launch(&sim, kernel);
        }
    simulation_pause(&sim, gap_ns);
}

/* The mean percentage of GPU time with every figure, over some training runs of 20 s. */
static double train(int sets, uint64_t least_gap_ns, uint64_t most_gap_ns)
{
    const unsigned short runs = 20;
    double pct = 0;

    for (unsigned short seed = 0; seed < runs; seed++) {
        struct chance chance = chance_from(seed);
        uint64_t durations_ns[100];
        double covered_ns = 0, total_ns = 0;

        /* Most are brief. */
        for (size_t i = 0; i < COUNT(durations_ns); i++) {
            uint64_t root = chance_between(&chance, 0, 1225);

            durations_ns[i] = 5 * US + root * root / 1225 * root / 1225 * root;
        }
        simulation_init(&sim, sets, durations_ns, COUNT(durations_ns));
        for (uint64_t until_ns = sim.now_ns + 20 * CLOCK_S; sim.now_ns < until_ns;)
            take_a_step(chance_between(&chance, least_gap_ns, most_gap_ns));
        assert_in_range(sim.held_ns, 1, 3 * CLOCK_S);
        KERNELS_EACH(kernel, &sim) {
            bool is_covered = true;

            for (int instrument = 0; instrument <= sets; instrument++)
                is_covered &= kernel->coverage.instruments[instrument].launches > 0;
            total_ns += (double)(kernel->duration_ns * kernel->launches);
            covered_ns += (double)(is_covered * kernel->duration_ns * kernel->launches);
        }
        pct += 100 * covered_ns / total_ns / runs;
    }
    return pct;
}

TEST(a_training_step_is_covered_by_bursts_that_are_timed_for_its_kernels)
{
    assert_in_range(train(1, 40 * CLOCK_MS, 40 * CLOCK_MS), 98, 100);
    assert_in_range(train(2, 40 * CLOCK_MS, 40 * CLOCK_MS), 97, 100);
}

TEST(an_irregular_one_is_covered_by_slices_and_bursts_that_grow)
{
    assert_in_range(train(2, 0, 200 * CLOCK_MS), 92, 100);
}

/* Runs past the start, and then for an hour that alone is counted. */
static void run_an_hour(void)
{
    simulation_run(&sim, 60 * CLOCK_S);
    sim.held_ns = sim.cpu_ns = sim.open_ns = sim.switches = sim.quiesce_attempts = 0;
    simulation_run(&sim, HOUR_NS);
}

TEST(a_long_run_stays_fresh_within_the_refill_and_switches_seldom)
{
    EACH_CHIP(sets)
    {
        simulation_init(&sim, sets, lasting_ns, COUNT(lasting_ns));
        run_an_hour();
        assert_in_range(sim.held_ns, 1, HOUR_NS / BUDGET_HELD.divisor);
        assert_in_range(sim.longest_unseen_ns, 1, 60 * CLOCK_S);
        /* In a round, each other instrument takes the counters and gives them back. */
        assert_in_range(sim.switches, sets + 1, HOUR_NS / COVERAGE_OLD_NS * 2 * sets);
    }
}

TEST(a_covered_program_takes_little_cpu_and_mostly_has_no_session_open)
{
    simulation_init(&sim, 1, lasting_ns, COUNT(lasting_ns));
    run_an_hour();
    assert_in_range(100 * sim.open_ns / HOUR_NS, 1, 13);
    assert_in_range(sim.cpu_ns, 1, HOUR_NS / BUDGET_CPU.divisor);
}

TEST(the_selected_kernel_gets_more_bursts)
{
    simulation_init(&sim, 1, lasting_ns, COUNT(lasting_ns));
    run_an_hour();

    uint64_t bursts = sim.burst;
    simulation_init(&sim, 1, lasting_ns, COUNT(lasting_ns));
    sim.selected = 1;
    run_an_hour();
    assert_in_range(sim.burst, bursts * 5 / 4, bursts * 2);
}

TEST(a_demand_that_no_slice_meets_causes_no_ping_pong_and_gets_little_of_a_core)
{
    for (int instrument = 0; instrument < INSTRUMENT_PM + 2; instrument++) {
        simulation_init(&sim, 2, lasting_ns, COUNT(lasting_ns));
        sim.unmet = instrument;
        run_an_hour();
        assert_in_range(sim.switches, 1, 3600 / 5);
        assert_in_range(sim.held_ns, 0, HOUR_NS / BUDGET_HELD.divisor);
        assert_in_range(sim.cpu_ns, 1, 2 * HOUR_NS / BUDGET_CPU.divisor);
    }
}

TEST(timeouts_back_off_and_slices_resume_once_the_gpu_is_idle)
{
    simulation_init(&sim, 2, lasting_ns, COUNT(lasting_ns));
    sim.never_idle = true;
    simulation_run(&sim, 10 * CLOCK_S);
    assert_in_range(sim.quiesce_attempts, 3, 8);
    assert_in_range(sim.held_ns, 1, 2 * CLOCK_S);
    run_an_hour();
    assert_in_range(sim.quiesce_attempts, 1, 120);
    assert_int_equal(sim.switches, 0);

    sim.never_idle = false;
    simulation_run(&sim, 40 * CLOCK_S);
    assert_covered(INSTRUMENT_COUNT);
}

/* One set has had the slice for a second, and lacks a tenth of the time, in the target. */
static struct schedule_event search_for(struct schedule *schedule, struct target target)
{
    schedule_init(schedule, 1);
    schedule_began(schedule,
                   (struct slice){ .instrument = INSTRUMENT_PM,
                                   .interval_ns = slice_interval_ns(target.kernel_ns) },
                   HOUR_NS - CLOCK_S);
    return (struct schedule_event){
        .now_ns = HOUR_NS,
        .budget_ns = BUDGET_HELD.full_ns,
        .usable = 1 << INSTRUMENT_PC | 1 << INSTRUMENT_PM,
        .busy = 1,
        .demands.of[INSTRUMENT_PM] = { .share = 0.1, .is_wanted = true, .target = target },
    };
}

TEST(a_launch_that_finds_its_slice_suspended_gets_a_new_one)
{
    struct schedule schedule;
    struct schedule_event event = search_for(&schedule, (struct target){ .kernel_ns = 100 * US });

    event.key = &(struct key_history){ 0 };
    event.calls = event.launches = 1;
    event.has_rows = event.is_quiesced = true;
    assert_int_equal(schedule_next(&schedule, &event).action, PLAN_KEEP);
    schedule_suspended(&schedule);
    assert_int_equal(schedule_next(&schedule, &event).action, PLAN_SWITCH);
}

TEST(an_instrument_that_has_failed_gets_no_slice)
{
    struct schedule schedule;
    struct schedule_event event = search_for(&schedule, (struct target){ .kernel_ns = 100 * US });

    event.usable = 1 << INSTRUMENT_PM;
    event.key = &(struct key_history){ 0 };
    event.is_quiesced = true;
    assert_int_equal(schedule_next(&schedule, &event).slice.instrument, INSTRUMENT_PM);
    event.usable |= 1 << INSTRUMENT_PC;
    assert_int_equal(schedule_next(&schedule, &event).slice.instrument, INSTRUMENT_PC);
}

TEST(a_burst_that_resumed_its_slice_stays_due_while_it_waits_for_its_kernel)
{
    struct schedule schedule;
    struct schedule_event event = search_for(&schedule, (struct target){ 0 });

    for (int i = 0; i < 100; i++)
        schedule_burst_ended(&schedule, HOUR_NS, 160 * CLOCK_MS);
    schedule_suspended(&schedule);
    while (!schedule_next(&schedule, &event).burst)
        event.now_ns += 100 * CLOCK_MS;
    schedule_opened(&schedule, 100 * CLOCK_MS);
    for (int tick = 0; tick < 10; tick++, event.now_ns += 100 * CLOCK_MS)
        assert_true(schedule_next(&schedule, &event).burst);
}

TEST(bursts_grow_for_a_kernel_that_they_miss_as_far_as_it_stays_resolved)
{
    static const uint64_t kernels_ns[] = { 64 * US, 400 * US, 2000 * US, 100000 * US };
    unsigned grown = 0;

    for (size_t i = 0; i < COUNT(kernels_ns); i++) {
        struct schedule schedule;
        struct schedule_event event =
            search_for(&schedule, (struct target){ .kernel_ns = kernels_ns[i] });
        uint64_t usual_interval_ns = schedule.slice.interval_ns;

        assert_int_equal(schedule_next(&schedule, &event).action, PLAN_KEEP);
        for (int missed = 0; missed < 20; missed++)
            schedule_burst_ended(&schedule, 0, 0);

        uint64_t interval_ns = schedule_next(&schedule, &event).slice.interval_ns;
        assert_true(slice_interval_suits(interval_ns, kernels_ns[i]));
        grown += interval_ns >= 2 * usual_interval_ns;
    }
    assert_in_range(grown, 1, 3);
}

/* Three launches of 100 us in each step, the last step beginning at HOUR_NS. */
static struct target once_a_step(uint64_t step_ns)
{
    struct target target = { .kernel_ns = 100 * US };

    for (uint64_t at_ns = HOUR_NS - 5 * step_ns; at_ns <= HOUR_NS; at_ns += step_ns)
        for (uint64_t i = 0; i < 3; i++)
            periodicity_note(&target.periodicity, at_ns + i * 300 * US,
                             at_ns + i * 300 * US + 100 * US);
    return target;
}

static uint64_t burst_delay_ns(struct target target, uint64_t now_ns)
{
    struct schedule schedule;
    struct schedule_event event = search_for(&schedule, target);
    struct plan plan = schedule_next(&schedule, &event);

    assert_true(plan.burst);
    return periodicity_wait_ns(&plan.awaited, now_ns, plan.lead_ns);
}

TEST(a_burst_waits_to_have_a_wanted_kernels_next_return_in_its_middle)
{
    uint64_t window_ns = slice_window_ns(slice_interval_ns(100 * US));

    for (unsigned short seed = 0; seed < 200; seed++) {
        struct chance chance = chance_from(seed);
        uint64_t step_ns = chance_between(&chance, 8000, 1000000) * US;
        uint64_t now_ns = HOUR_NS + chance_between(&chance, 1000, 400000) * US;
        uint64_t delay_ns = burst_delay_ns(once_a_step(step_ns), now_ns);

        assert_in_range(delay_ns, 1, step_ns);
        assert_int_equal((now_ns + delay_ns + window_ns / 2 - HOUR_NS) % step_ns, 50 * US);
    }
}

TEST(a_burst_waits_for_no_kernel_that_is_irregular_rare_or_gone)
{
    uint64_t step_ns = 20 * CLOCK_MS, now_ns = HOUR_NS + 5 * step_ns;
    struct target irregular = once_a_step(step_ns);

    periodicity_note(&irregular.periodicity, HOUR_NS + 2 * step_ns,
                     HOUR_NS + 2 * step_ns + 100 * US);
    assert_int_equal(burst_delay_ns(irregular, now_ns), 0);
    assert_int_equal(burst_delay_ns(once_a_step(2 * CLOCK_S), now_ns), 0);
    assert_int_equal(burst_delay_ns(once_a_step(step_ns), now_ns + CLOCK_S), 0);
}

TEST(overflows_make_the_period_sparser_but_only_so_far)
{
    struct schedule schedule;
    unsigned period = 0;

    schedule_init(&schedule, 1);
    for (int i = 0; i < 50; i++) {
        struct slice slice = schedule_first_slice(&schedule);

        assert_in_range(slice.period, period + (i < 3), 31); /* CUPTI's limit */
        period = slice.period;
        schedule_began(&schedule, slice, 0);
        schedule_overflowed(&schedule);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_six_kernels_of_twenty_launches_are_covered_within_the_budget),
        cmocka_unit_test(the_twentieth_kernel_of_a_benchmark_is_served_like_the_first),
        cmocka_unit_test(with_one_set_that_holds_for_kernels_of_any_length),
        cmocka_unit_test(kernels_that_are_launched_once_all_get_stalls),
        cmocka_unit_test(pc_sampling_keeps_the_counters_while_an_autotuner_tries_kernels),
        cmocka_unit_test(no_mix_of_lengths_overspends),
        cmocka_unit_test(a_few_seconds_bring_every_set_its_slice),
        cmocka_unit_test(a_training_step_is_covered_by_bursts_that_are_timed_for_its_kernels),
        cmocka_unit_test(an_irregular_one_is_covered_by_slices_and_bursts_that_grow),
        cmocka_unit_test(a_long_run_stays_fresh_within_the_refill_and_switches_seldom),
        cmocka_unit_test(a_covered_program_takes_little_cpu_and_mostly_has_no_session_open),
        cmocka_unit_test(the_selected_kernel_gets_more_bursts),
        cmocka_unit_test(
            a_demand_that_no_slice_meets_causes_no_ping_pong_and_gets_little_of_a_core),
        cmocka_unit_test(timeouts_back_off_and_slices_resume_once_the_gpu_is_idle),
        cmocka_unit_test(a_launch_that_finds_its_slice_suspended_gets_a_new_one),
        cmocka_unit_test(an_instrument_that_has_failed_gets_no_slice),
        cmocka_unit_test(a_burst_that_resumed_its_slice_stays_due_while_it_waits_for_its_kernel),
        cmocka_unit_test(bursts_grow_for_a_kernel_that_they_miss_as_far_as_it_stays_resolved),
        cmocka_unit_test(a_burst_waits_to_have_a_wanted_kernels_next_return_in_its_middle),
        cmocka_unit_test(a_burst_waits_for_no_kernel_that_is_irregular_rare_or_gone),
        cmocka_unit_test(overflows_make_the_period_sparser_but_only_so_far),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
