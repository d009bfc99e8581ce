/* What a pause's launches count at, and when they ask for the trace, in made-up programs. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "collectors/policy/duty_cycle.h"
#include "collectors/policy/pause_sample.h"
#include "collectors/totals/recent_mean.h"

#define SPAN_NS DUTY_CYCLE_SHORTEST_TRACE_NS

static void add_span(struct recent_mean *mean, unsigned launches, uint64_t each_ns)
{
    for (uint64_t span = mean->span + 1; launches > 0; launches--)
        recent_mean_add(mean, span, each_ns);
}

/* 40,000 launches of 10 us and then 400 of 1 ms average 19.8 us. */
static void spans_of_two_phases_pool_to_the_mean_of_the_cycle(void **state)
{
    struct recent_mean mean = { 0 };

    (void)state;
    add_span(&mean, 250000, 19800);
    assert_true(recent_mean_error_ns(&mean) == 0);
    for (int i = 0; i < 20; i++) {
        add_span(&mean, i % 2 ? 20000 : 200, i % 2 ? 10 * CLOCK_US : CLOCK_MS);
        assert_float_equal(recent_mean_ns(&mean, false, 0), 19800, 3500);
        assert_true(recent_mean_error_ns(&mean) > 1500);
    }
}

static void a_lasting_change_shows_at_once_and_its_doubt_fades(void **state)
{
    struct recent_mean mean = { 0 };

    (void)state;
    add_span(&mean, 50000, 100 * CLOCK_US);
    add_span(&mean, 2000, 108 * CLOCK_US);
    assert_float_equal(recent_mean_ns(&mean, true, 0), 108000, 1);
    assert_in_range(recent_mean_error_ns(&mean), 1000, 2500);
    for (int i = 0; i < 20; i++)
        add_span(&mean, 2000, 108 * CLOCK_US);
    assert_float_equal(recent_mean_ns(&mean, false, 0), 108000, 1000);
    assert_true(recent_mean_error_ns(&mean) < 200);
}

struct run {
    struct pause_samples all;
    struct pause_sample key;
};

static void end_span(struct run *run, uint64_t calls, uint64_t of_all)
{
    pause_samples_end_span(&run->all, of_all, SPAN_NS, 10 * CLOCK_S);
    pause_sample_end_span(&run->all, &run->key, calls);
}

static void skip_calls(struct run *run, uint64_t calls, uint64_t of_all)
{
    run->key.untraced += calls;
    run->all.untraced += of_all;
}

static void a_span_is_typical_of_a_pause_with_its_rate(void **state)
{
    struct run run = { 0 };

    (void)state;
    end_span(&run, 200, 1000);
    skip_calls(&run, 1100, 5000);
    assert_true(pause_sample_is_typical(&run.all, &run.key, 5 * SPAN_NS));
    assert_false(pause_sample_is_typical(&run.all, &run.key, 2 * SPAN_NS));
    assert_false(pause_sample_is_typical(&run.all, &run.key, 10 * SPAN_NS));
}

/* A step of 300 ms has 3,000 calls, one of them this key's, which takes 30 ms. */
static void a_key_that_some_spans_miss_never_asks(void **state)
{
    struct run run = { 0 };

    (void)state;
    for (int span = 0; span < 30; span++) {
        end_span(&run, span % 3 == 0, 2000);
        for (int step = 0; step < 28; step++) {
            assert_true(pause_sample_allowance(&run.all, &run.key, 30.0 * CLOCK_MS) > 0);
            skip_calls(&run, 1, 3000);
        }
    }
}

static void a_key_that_no_recent_span_saw_may_take_only_a_negligible_time(void **state)
{
    struct run run = { 0 };

    (void)state;
    end_span(&run, 1000, 2000);
    for (int span = 0; span < PAUSE_SAMPLE_SPANS; span++) {
        assert_true(pause_sample_allowance(&run.all, &run.key, CLOCK_MS) == UINT64_MAX);
        end_span(&run, 0, 2000);
    }
    assert_int_equal(pause_sample_allowance(&run.all, &run.key, 3.0 * CLOCK_MS), 3);
    skip_calls(&run, 4, 4);
    assert_int_equal(pause_sample_allowance(&run.all, &run.key, 3.0 * CLOCK_MS), 0);
}

static void asks_add_at_most_a_span_to_every_four(void **state)
{
    struct budget asks = { 0 };
    unsigned count = 0;

    (void)state;
    for (uint64_t now_ns = 0; now_ns < 100 * DUTY_CYCLE_PERIOD_NS; now_ns += SPAN_NS) {
        if (pause_sample_may_ask(&asks, now_ns)) {
            pause_sample_note_ask(&asks, now_ns);
            count++;
        }
    }
    assert_in_range(count, 25, 4 + 25);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spans_of_two_phases_pool_to_the_mean_of_the_cycle),
        cmocka_unit_test(a_lasting_change_shows_at_once_and_its_doubt_fades),
        cmocka_unit_test(a_span_is_typical_of_a_pause_with_its_rate),
        cmocka_unit_test(a_key_that_some_spans_miss_never_asks),
        cmocka_unit_test(a_key_that_no_recent_span_saw_may_take_only_a_negligible_time),
        cmocka_unit_test(asks_add_at_most_a_span_to_every_four),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
