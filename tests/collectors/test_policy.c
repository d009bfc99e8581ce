/* Intervals, coverage and the budget. */
#include "collectors/cupti/pm.h"
#include "collectors/policy/budget.h"
#include "collectors/policy/coverage.h"
#include "tests/analysis/testing.h"
#include "tests/collectors/chance.h"

#define FULL_NS BUDGET_HELD.full_ns
/* From empty to full. */
#define REFILL_NS (FULL_NS * BUDGET_HELD.divisor)

#define EACH_DURATION(ns) for (uint64_t ns = 100; ns < 100 * CLOCK_S; ns += ns / 50)

TEST(the_interval_chosen_for_a_kernel_suits_it)
{
    assert_true(slice_interval_suits(slice_interval_ns(0), 0));
    EACH_DURATION(ns)
    {
        if (!slice_interval_suits(slice_interval_ns(ns), ns))
            fail_msg("no interval suits %llu ns", (unsigned long long)ns);
    }
}

/* Otherwise a mean that wavers would change the slice again and again. */
TEST(an_interval_still_resolves_a_kernel_that_turns_out_a_little_shorter)
{
    EACH_DURATION(ns)
    {
        assert_true(slice_interval_suits(slice_interval_ns(ns), ns - ns / 5));
    }
}

TEST(every_burst_fits_the_hardwares_buffer_or_can_be_read_as_it_runs)
{
    EACH_DURATION(ns)
    {
        uint64_t interval_ns = slice_interval_ns(ns);

        assert_true(slice_window_ns(interval_ns) < PM_LONGEST_UNREAD_NS ||
                    interval_ns >= CLOCK_MS / 2);
    }
}

TEST(an_interval_does_not_suit_what_it_cannot_resolve_or_hold)
{
    assert_false(slice_interval_suits(slice_interval_ns(CLOCK_MS), 10 * CLOCK_US));
    assert_false(slice_interval_suits(slice_interval_ns(10 * CLOCK_US), 10 * CLOCK_MS));
}

TEST(twenty_launches_of_any_kernel_cover_stalls_and_the_essential_sets)
{
    EACH_DURATION(ns)
    {
        uint32_t launches = 1; /* to learn its duration */

        for (int instrument = 0; instrument < INSTRUMENT_PM + CHIP_ESSENTIAL_SETS; instrument++) {
            assert_true(coverage_launches_wanted(instrument, ns) > 0);
            launches += coverage_launches_wanted(instrument, ns);
        }
        assert_true(launches <= 20);
    }
}

TEST(mixed_launches_and_plentiful_samples_end_the_sync_points)
{
    struct coverage coverage = { .kernel_ns = 10 * CLOCK_US };
    uint32_t wanted = coverage_launches_wanted(INSTRUMENT_PM, coverage.kernel_ns);

    assert_int_equal(coverage_launches_missing(&coverage, INSTRUMENT_PM), wanted);
    coverage.instruments[INSTRUMENT_PM].launches = wanted - 1;
    assert_int_equal(coverage_launches_missing(&coverage, INSTRUMENT_PM), 1);
    coverage.instruments[INSTRUMENT_PM].mixed = 5;
    assert_int_equal(coverage_launches_missing(&coverage, INSTRUMENT_PM), 0);
    assert_int_equal(coverage_launches_missing(&coverage, INSTRUMENT_PC),
                     coverage_launches_wanted(INSTRUMENT_PC, coverage.kernel_ns));
    coverage.stall_samples = UINT32_MAX;
    assert_int_equal(coverage_launches_missing(&coverage, INSTRUMENT_PC), 0);
}

TEST(samples_grow_poor_before_they_are_stale_and_the_selected_rows_counters_sooner)
{
    struct coverage coverage = {
        .kernel_ns = CLOCK_MS,
        .stall_samples = UINT32_MAX,
        .instruments = { { .seen_ns = CLOCK_S }, { .launches = 2, .seen_ns = CLOCK_S } },
    };

    for (int instrument = INSTRUMENT_PC; instrument <= INSTRUMENT_PM; instrument++) {
        assert_false(coverage_is_poor(&coverage, instrument, 10 * CLOCK_S, false));
        assert_true(coverage_is_poor(&coverage, instrument, 55 * CLOCK_S, false));
        assert_int_equal(coverage_is_poor(&coverage, instrument, 10 * CLOCK_S, true),
                         instrument != INSTRUMENT_PC);
    }
    coverage.stall_samples = 10;
    assert_true(coverage_is_poor(&coverage, INSTRUMENT_PC, 2 * CLOCK_S, false));
}

static uint64_t left_ns(const struct budget *budget, uint64_t now_ns)
{
    return budget_left_ns(budget, BUDGET_HELD, now_ns);
}

TEST(the_budget_refills_with_time_and_never_past_full)
{
    struct budget budget = { 0 };

    budget_spend(&budget, BUDGET_HELD, REFILL_NS, FULL_NS / 2);
    assert_int_equal(left_ns(&budget, REFILL_NS), FULL_NS / 2);
    assert_int_equal(left_ns(&budget, REFILL_NS + REFILL_NS / 4), FULL_NS / 4 * 3);
    assert_int_equal(left_ns(&budget, 9 * REFILL_NS), FULL_NS);
}

TEST(an_overdraft_is_paid_back)
{
    struct budget budget = { 0 };

    budget_spend(&budget, BUDGET_HELD, 0, 2 * FULL_NS);
    assert_int_equal(left_ns(&budget, REFILL_NS), 0);
    assert_int_equal(left_ns(&budget, REFILL_NS + REFILL_NS / 2), FULL_NS / 2);
}

TEST(whoever_spends_only_what_is_left_stays_within_the_promise)
{
    for (unsigned short seed = 0; seed < 100; seed++) {
        struct chance chance = chance_from(seed);
        struct budget budget = { 0 };
        uint64_t now_ns = 0, held_ns = 0;

        for (int step = 0; step < 1000; step++) {
            now_ns += chance_between(&chance, 0, 10 * CLOCK_S);

            uint64_t hold_ns = chance_between(&chance, 0, left_ns(&budget, now_ns));
            budget_spend(&budget, BUDGET_HELD, now_ns, hold_ns);
            held_ns += hold_ns;
            /* What is left is rounded up to a nanosecond. */
            assert_true(held_ns <= FULL_NS + now_ns / BUDGET_HELD.divisor + 1);
        }
        assert_true(held_ns > now_ns / BUDGET_HELD.divisor);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_interval_chosen_for_a_kernel_suits_it),
        cmocka_unit_test(an_interval_still_resolves_a_kernel_that_turns_out_a_little_shorter),
        cmocka_unit_test(every_burst_fits_the_hardwares_buffer_or_can_be_read_as_it_runs),
        cmocka_unit_test(an_interval_does_not_suit_what_it_cannot_resolve_or_hold),
        cmocka_unit_test(twenty_launches_of_any_kernel_cover_stalls_and_the_essential_sets),
        cmocka_unit_test(mixed_launches_and_plentiful_samples_end_the_sync_points),
        cmocka_unit_test(
            samples_grow_poor_before_they_are_stale_and_the_selected_rows_counters_sooner),
        cmocka_unit_test(the_budget_refills_with_time_and_never_past_full),
        cmocka_unit_test(an_overdraft_is_paid_back),
        cmocka_unit_test(whoever_spends_only_what_is_left_stays_within_the_promise),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
