/* Measuring the trace's cost, against made-up rates. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "collectors/policy/pace.h"
#include "collectors/policy/trace_cost.h"

#define BARE_NS    10000.0 /* for each call */
#define CALLS      20000
#define UNMEASURED (-1.0)

struct run {
    struct trace_cost cost;
    uint64_t nominal_ns, elapsed_ns;
};

static struct trace_span span_of(struct run *run, double calls, double each_ns)
{
    run->elapsed_ns += (uint64_t)(calls * each_ns);
    return (struct trace_span){ .whole = { calls * each_ns, calls },
                                .nominal_ns = run->nominal_ns };
}

static struct trace_span traced(struct run *run, double each_ns)
{
    struct trace_span span = span_of(run, CALLS, each_ns);

    run->nominal_ns += (uint64_t)CALLS * TRACE_COST_STREAM_LAUNCH_NS;
    return span;
}

static void cycle(struct run *run, double traced_ns, double paused_ns)
{
    trace_cost_add_traced(&run->cost, traced(run, traced_ns));
    trace_cost_add_pause(&run->cost, span_of(run, 5 * CALLS, paused_ns));
}

/* Of one traced launch. */
static double measured_ns(const struct run *run)
{
    uint64_t ns;

    if (!trace_cost_measure(&run->cost, run->nominal_ns, run->elapsed_ns, &ns))
        return UNMEASURED;
    return (double)ns * TRACE_COST_STREAM_LAUNCH_NS / (double)run->nominal_ns;
}

static void it_takes_three_spans_with_a_pause_on_either_side(void **state)
{
    struct run run = { 0 };

    (void)state;
    for (int i = 0; i < 4; i++) {
        assert_float_equal(measured_ns(&run), UNMEASURED, 0);
        assert_float_equal(trace_cost_factor(&run.cost), 1, 0);
        cycle(&run, BARE_NS + 6000, BARE_NS);
    }
    assert_float_equal(measured_ns(&run), 6000, 1);
    assert_float_equal(trace_cost_factor(&run.cost), 4, 0.001);
}

static void a_trace_that_seems_free_is_still_budgeted_for(void **state)
{
    struct run run = { 0 };

    (void)state;
    for (int i = 0; i < 10; i++)
        cycle(&run, BARE_NS - 10, BARE_NS);
    assert_float_equal(measured_ns(&run), 0, 0);
    assert_float_equal(trace_cost_factor(&run.cost), 1, 0);
}

static void a_stall_of_the_program_is_no_cost_of_the_trace(void **state)
{
    struct run run = { 0 };

    (void)state;
    for (int i = 0; i < 12; i++)
        cycle(&run, i == 4 ? 50 * BARE_NS : BARE_NS + 3000, i == 8 ? 9 * BARE_NS : BARE_NS);
    assert_float_equal(measured_ns(&run), 3000, 1);
}

static void nor_is_a_program_that_slows_down(void **state)
{
    struct run run = { 0 };

    (void)state;
    for (int i = 0; i < 10; i++)
        cycle(&run, BARE_NS + 500 * i + 3000, BARE_NS + 500 * i + 250);
    assert_float_equal(measured_ns(&run), 3000, 1);
}

static void an_unsteady_program_gets_no_figure(void **state)
{
    struct run phases = { 0 }, noisy = { 0 };

    (void)state;
    for (int i = 0; i < 40; i++) {
        cycle(&phases, 2 * BARE_NS, i % 2 ? BARE_NS : 1.5 * BARE_NS);
        cycle(&noisy, i % 2 ? 0.7 * BARE_NS : 1.6 * BARE_NS, BARE_NS);
    }
    assert_float_equal(measured_ns(&phases), UNMEASURED, 0);
    assert_float_equal(measured_ns(&noisy), UNMEASURED, 0);
    assert_float_equal(trace_cost_factor(&noisy.cost), 1, 0);
}

static void disturbed_spans_are_left_out(void **state)
{
    struct run run = { 0 };

    (void)state;
    for (int i = 0; i < 10; i++) {
        struct trace_span span = traced(&run, 3 * BARE_NS);

        span.is_disturbed = true;
        trace_cost_add_traced(&run.cost, span);
        trace_cost_add_pause(&run.cost, span_of(&run, CALLS, BARE_NS));
    }
    assert_float_equal(measured_ns(&run), UNMEASURED, 0);
}

/* Each traced span begins with the rest of a step whose launches were made before it. */
static void whole_steps_are_compared_where_there_are_some(void **state)
{
    struct run run = { 0 };

    (void)state;
    for (int i = 0; i < 5; i++) {
        struct trace_span on = traced(&run, 1.2 * BARE_NS), off = span_of(&run, CALLS, BARE_NS);

        on.steps = (struct trace_work){ 0.5 * CALLS * (BARE_NS + 100), 0.5 * CALLS };
        off.steps = off.whole;
        trace_cost_add_traced(&run.cost, on);
        trace_cost_add_pause(&run.cost, off);
    }
    assert_float_equal(measured_ns(&run), 100, 1);
}

static void a_pace_is_marked_at_its_first_wait_and_its_last(void **state)
{
    struct pace pace = { .from_ns = 10 };

    (void)state;
    for (uint64_t ns = 1; ns < 43; ns++)
        pace_note(&pace, ns, ns % 8 != 0, ns % 8 == 0);
    assert_int_equal(pace.first_wait.at_ns, 16);
    assert_int_equal(pace.last_wait.at_ns, 40);
    assert_int_equal(pace.last_wait.calls - pace.first_wait.calls, 3 * 7);
    assert_int_equal(pace.calls, 6 + 3 * 7 + 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_takes_three_spans_with_a_pause_on_either_side),
        cmocka_unit_test(a_trace_that_seems_free_is_still_budgeted_for),
        cmocka_unit_test(a_stall_of_the_program_is_no_cost_of_the_trace),
        cmocka_unit_test(nor_is_a_program_that_slows_down),
        cmocka_unit_test(an_unsteady_program_gets_no_figure),
        cmocka_unit_test(disturbed_spans_are_left_out),
        cmocka_unit_test(whole_steps_are_compared_where_there_are_some),
        cmocka_unit_test(a_pace_is_marked_at_its_first_wait_and_its_last),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
