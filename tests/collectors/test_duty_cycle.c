/* The policy of --overhead, against made-up costs. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "collectors/policy/duty_cycle.h"

#define TICK_NS (100 * CLOCK_MS)

struct run {
    struct duty_cycle duty;
    uint64_t now_ns, wall_offset_ns;
    uint64_t cost_ns, traced_ns, pauses;
    uint64_t resumed_ns; /* wall clock */
    uint64_t held_ns;    /* in each tick */
    bool lacks_figures;
};

static struct run start(double budget_pct, uint64_t grace_ns)
{
    struct run run = { 0 };

    duty_cycle_init(&run.duty, budget_pct, grace_ns, 0);
    return run;
}

/* While it is on, tracing costs cost_pct of the time. */
static void go(struct run *run, double cost_pct, uint64_t seconds)
{
    struct duty_cycle *duty = &run->duty;

    for (uint64_t i = 0; i < seconds * CLOCK_S / TICK_NS; i++) {
        struct duty_cycle_costs costs = {
            .tracing_ns = duty->is_paused ? 0 : TICK_NS * cost_pct / 100,
            .held_ns = run->held_ns,
            .is_searching = duty_cycle_wants_pause(duty),
        };

        run->now_ns += TICK_NS;
        run->cost_ns += (uint64_t)costs.tracing_ns;
        run->traced_ns += duty->is_paused ? 0 : TICK_NS;
        duty_cycle_update(duty, run->now_ns, costs);
        if (duty_cycle_wants_resume(duty)) {
            duty_cycle_traces(duty, run->now_ns);
            run->resumed_ns = run->now_ns + run->wall_offset_ns;
        } else if (duty_cycle_wants_pause(duty) &&
                   !(run->lacks_figures && duty_cycle_allows_search(duty))) {
            duty_cycle_paused(duty, run->now_ns, run->now_ns + run->wall_offset_ns);
            run->pauses++;
        }
    }
}

/* Of a further ten minutes. */
static double steady_cost_pct(struct run *run, double cost_pct)
{
    go(run, cost_pct, 100);
    run->cost_ns = run->traced_ns = run->pauses = 0;
    go(run, cost_pct, 600);
    return 100 * (double)run->cost_ns / (600.0 * CLOCK_S);
}

static void a_cost_within_the_budget_never_pauses(void **state)
{
    struct run run = start(5, 0);

    (void)state;
    go(&run, 4, 600);
    assert_int_equal(run.pauses, 0);
}

static void the_cost_comes_to_the_budget_even_after_a_quiet_hour(void **state)
{
    (void)state;
    for (unsigned cost_pct = 10; cost_pct <= 90; cost_pct += 20) {
        struct run run = start(5, 0);

        go(&run, 0, 3600);
        go(&run, cost_pct, 200);
        assert_in_range(run.cost_ns, 9500 * CLOCK_MS, 10500 * CLOCK_MS);
    }
}

static void the_least_budget_still_traces_in_each_period(void **state)
{
    struct run run = start(0.1, 0);

    (void)state;
    steady_cost_pct(&run, 90);
    assert_in_range(run.pauses, 69, 70);
    assert_in_range(run.traced_ns, 69 * DUTY_CYCLE_SHORTEST_TRACE_NS,
                    70 * DUTY_CYCLE_SHORTEST_TRACE_NS);
}

static void the_grace_is_of_costly_time_and_is_never_paid_for(void **state)
{
    struct run run = start(0.5, DUTY_CYCLE_GRACE_NS);

    (void)state;
    go(&run, 0.1, 100);
    run.held_ns = TICK_NS;
    go(&run, 30, 10);
    run.held_ns = 0;
    go(&run, 30, 5);
    assert_int_equal(run.pauses, 0);
    assert_true(run.duty.debt_ns == 0);
    go(&run, 30, 1);
    assert_int_equal(run.pauses, 1);
}

static void holds_take_up_to_half_of_the_budget(void **state)
{
    static const struct {
        double held_pct, tracing_pct;
    } cases[] = { { 0, 0.5 }, { 0.1, 0.4 }, { 0.25, 0.25 }, { 5, 0.25 } };

    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct run run = start(0.5, DUTY_CYCLE_GRACE_NS);

        run.held_ns = (uint64_t)(TICK_NS * cases[i].held_pct / 100);
        assert_float_equal(steady_cost_pct(&run, 2), cases[i].tracing_pct, 0.02);
    }
}

static void holds_never_pause_a_cheap_trace(void **state)
{
    struct run run = start(0.5, 0);

    (void)state;
    run.held_ns = TICK_NS / 10;
    go(&run, 0.2, 600);
    assert_true(run.duty.held_debt_ns > 0);
    assert_int_equal(run.pauses, 0);
}

static void a_search_that_never_ends_is_bounded(void **state)
{
    struct run run = start(0.5, DUTY_CYCLE_GRACE_NS);

    (void)state;
    run.lacks_figures = true;
    go(&run, 30, 14);
    assert_int_equal(run.pauses, 0);
    go(&run, 30, 2);
    assert_true(run.pauses > 0);
    assert_true(steady_cost_pct(&run, 30) < 2);
}

static void pauses_are_short_at_first_and_after_a_hurry(void **state)
{
    struct run run = start(0.1, 0);

    (void)state;
    for (int i = 0; i < 2; i++) {
        run.pauses = 0;
        go(&run, 90, 8);
        assert_true(run.pauses >= 4);
        steady_cost_pct(&run, 90);
        duty_cycle_hurry(&run.duty);
        duty_cycle_traces(&run.duty, run.now_ns);
    }
}

static void pauses_stay_under_five_seconds_for_as_long_as_it_is_watched(void **state)
{
    struct run run = start(0.1, 0);

    (void)state;
    steady_cost_pct(&run, 90);
    assert_false(duty_cycle_watch(&run.duty, 700 * CLOCK_S));
    assert_true(duty_cycle_watch(&run.duty, 700 * CLOCK_S));
    steady_cost_pct(&run, 90);
    assert_in_range(run.pauses, 139, 140);
    steady_cost_pct(&run, 90);
    assert_in_range(run.pauses, 69, 70);
}

static void ranks_that_start_apart_come_to_trace_together(void **state)
{
    struct run early = start(0.5, 0), late = start(0.5, 0);

    (void)state;
    late.wall_offset_ns = 3 * CLOCK_S;
    go(&early, 20, 103);
    go(&late, 40, 100);
    assert_in_range(late.resumed_ns, early.resumed_ns - TICK_NS, early.resumed_ns + TICK_NS);
}

static void timeouts_put_the_next_try_off_ever_longer(void **state)
{
    struct run run = start(5, 0);
    uint64_t last_ns = 0;

    (void)state;
    for (int i = 0; i < 5; i++) {
        duty_cycle_timed_out(&run.duty, 0);
        assert_true(run.duty.not_before_ns > 0 && run.duty.not_before_ns >= 2 * last_ns);
        last_ns = run.duty.not_before_ns;
    }
    go(&run, 90, (last_ns - 1) / CLOCK_S);
    assert_int_equal(run.pauses, 0);
    go(&run, 90, 1);
    assert_int_equal(run.pauses, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cost_within_the_budget_never_pauses),
        cmocka_unit_test(the_cost_comes_to_the_budget_even_after_a_quiet_hour),
        cmocka_unit_test(the_least_budget_still_traces_in_each_period),
        cmocka_unit_test(the_grace_is_of_costly_time_and_is_never_paid_for),
        cmocka_unit_test(holds_take_up_to_half_of_the_budget),
        cmocka_unit_test(holds_never_pause_a_cheap_trace),
        cmocka_unit_test(a_search_that_never_ends_is_bounded),
        cmocka_unit_test(pauses_are_short_at_first_and_after_a_hurry),
        cmocka_unit_test(pauses_stay_under_five_seconds_for_as_long_as_it_is_watched),
        cmocka_unit_test(ranks_that_start_apart_come_to_trace_together),
        cmocka_unit_test(timeouts_put_the_next_try_off_ever_longer),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
