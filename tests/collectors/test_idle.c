/* How gaps are shared out among a program's calls. Times are in microseconds. */
#include <sys/param.h>

#include "collectors/record/clock.h"
#include "collectors/record/format.h"
#include "collectors/totals/idle.h"
#include "tests/analysis/testing.h"
#include "tests/collectors/chance.h"

#define RANGE 5

enum function {
    LAUNCH = 1,
    SYNC,
    QUEUED_COPY,
    ALLOC,
    FREE,
    FUNCTION_COUNT,
};

static struct host_calls calls;
static struct host_totals totals;
static struct idle idle;
static struct {
    uint64_t from_ns, until_ns;
} hold;
static uint32_t thread, correlation;

static int start(void **state)
{
    static const char *const names[] = { "",
                                         "cuLaunchKernel",
                                         "cuStreamSynchronize",
                                         "cuMemcpyDtoHAsync_v2",
                                         "cuMemAlloc_v2",
                                         "cuMemFree_v2" };

    (void)state;
    for (uint32_t id = LAUNCH; id < FUNCTION_COUNT; id++)
        host_calls_learn(&calls, id, names[id]);
    host_totals_zero(&totals);
    idle_zero(&idle);
    totals.calls = &calls;
    idle.next_call = totals.taken = host_calls_count(&calls);
    hold.from_ns = hold.until_ns = 0;
    thread = 1;
    return 0;
}

static struct host_call call_of(enum function function, uint32_t stack)
{
    return (struct host_call){ .thread = thread,
                               .stack = stack,
                               .range = RANGE,
                               .id = (uint16_t)function,
                               .cause = calls.functions[function].cause,
                               .traits = calls.functions[function].traits };
}

static void call(enum function function, uint32_t stack, uint64_t begin_us, uint64_t end_us)
{
    struct host_call made = call_of(function, stack);

    made.begin_ns = begin_us * CLOCK_US;
    made.end_ns = end_us * CLOCK_US;
    made.correlation = ++correlation;
    host_calls_add(&calls, &made);
}

/* The latest call's work ends it. */
static void gap(uint64_t from_us, uint64_t until_us)
{
    idle_add_gap(&idle, (struct idle_gap){ from_us * CLOCK_US, until_us * CLOCK_US, from_us,
                                           .correlation = correlation });
}

static uint64_t held_between(void *context, uint64_t from_ns, uint64_t until_ns)
{
    (void)context;
    from_ns = MAX(from_ns, hold.from_ns);
    return MAX(MIN(until_ns, hold.until_ns), from_ns) - from_ns;
}

static void explain(void)
{
    host_totals_take(&totals, 0);
    idle_explain(&idle, &totals, &(struct idle_holds){ held_between, NULL }, false);
}

static void finish(void)
{
    idle_close_gaps(&idle);
    explain();
}

static const struct record_host_call *total(enum function function, uint32_t stack)
{
    struct host_call sought = call_of(function, stack);

    return &host_totals_of(&totals, &sought)->record;
}

#define assert_us(ns, us) assert_int_equal(ns, (us)*CLOCK_US)

static uint64_t explained_ns(void)
{
    uint64_t sum_ns = 0;

    TABLE_EACH(each, totals.table)
        sum_ns += each->record.idle_ns + each->record.host_ns + each->record.queued_ns;
    return sum_ns;
}

TEST(a_gap_is_shared_among_the_calls_in_it_and_the_code_between_them)
{
    call(LAUNCH, 1, 0, 5);
    call(FREE, 2, 10, 1100);
    call(ALLOC, 3, 1110, 1300);
    call(LAUNCH, 1, 1320, 1325);
    gap(1000, 1330);
    finish();

    assert_us(total(FREE, 2)->idle_ns, 100);
    assert_us(total(FREE, 2)->total_ns, 1090);
    assert_us(total(ALLOC, 3)->host_ns, 10);
    assert_us(total(ALLOC, 3)->idle_ns, 190);
    assert_us(total(LAUNCH, 1)->host_ns, 20);
    assert_us(total(LAUNCH, 1)->idle_ns, 10);
    assert_int_equal(total(LAUNCH, 1)->calls, 2);
    assert_us(total(FREE, 2)->exposed_ns, 10 + 20 + 10);
    assert_null(totals.gaps);
}

TEST(gaps_in_a_deep_queue_are_not_the_fault_of_the_wait_behind_it)
{
    call(LAUNCH, 1, 0, 5);
    call(LAUNCH, 1, 5, 10);
    gap(500, 502);
    call(LAUNCH, 1, 10, 15);
    gap(1000, 1400);
    call(SYNC, 2, 15, 2000);
    finish();

    assert_us(total(LAUNCH, 1)->idle_ns, 2);
    assert_us(total(LAUNCH, 1)->queued_ns, 400);
    assert_us(total(SYNC, 2)->idle_ns + total(SYNC, 2)->exposed_ns, 0);
}

TEST(a_long_gap_names_the_calls_round_it_and_leaves_holds_out)
{
    call(LAUNCH, 1, 0, 5);
    call(SYNC, 2, 10, 1000);
    call(LAUNCH, 3, 41000, 41005);
    gap(1000, 41005);
    hold.from_ns = 31000 * CLOCK_US;
    hold.until_ns = 41002 * CLOCK_US;
    finish();

    assert_int_equal(HASH_COUNT(totals.gaps), 1);
    assert_int_equal(totals.gaps->record.before, total(SYNC, 2)->id);
    assert_int_equal(totals.gaps->record.after, total(LAUNCH, 3)->id);
    assert_int_equal(totals.gaps->record.range, RANGE);
    assert_us(totals.gaps->record.idle_ns, 30000);
    assert_us(total(LAUNCH, 3)->idle_ns, 3);
    assert_us(total(SYNC, 2)->exposed_ns, 0);
}

TEST(a_wait_exposes_no_more_than_it_took)
{
    for (uint64_t at = 0; at < 1000; at += 100) {
        call(LAUNCH, 1, at, at + 5);
        if (at)
            gap(at - 80, at + 5);
        call(QUEUED_COPY, 2, at + 5, at + 10);
        call(SYNC, 3, at + 10, at + 20);
    }
    finish();
    assert_us(total(SYNC, 3)->exposed_ns, 9 * 15);
}

TEST(of_two_waits_in_a_row_the_one_that_waited_is_charged)
{
    call(LAUNCH, 1, 0, 5);
    call(SYNC, 2, 10, 1000);
    call(SYNC, 3, 1010, 1012);
    call(LAUNCH, 1, 1020, 1025);
    gap(1000, 1025);
    finish();
    assert_us(total(SYNC, 2)->exposed_ns, 25);
    assert_us(total(SYNC, 3)->exposed_ns, 0);
}

TEST(a_thread_that_gives_the_gpu_no_work_explains_nothing)
{
    call(LAUNCH, 1, 0, 5);
    thread = 2;
    call(ALLOC, 2, 100, 200);
    thread = 1;
    call(LAUNCH, 1, 210, 215);
    gap(50, 215);
    finish();
    assert_us(total(ALLOC, 2)->idle_ns, 0);
    assert_us(total(LAUNCH, 1)->host_ns, 160);
}

TEST(gaps_after_the_last_kernel_do_not_count)
{
    call(LAUNCH, 1, 0, 5);
    call(QUEUED_COPY, 2, 9000, 9005);
    gap(100, 9005);
    explain();
    assert_us(explained_ns(), 0);
    finish();
    assert_us(explained_ns(), 8905);
}

TEST(a_gap_waits_once_for_a_call_that_has_not_returned)
{
    call(LAUNCH, 1, 0, 5);
    correlation++;
    gap(10, 30);
    correlation--;
    finish();
    call(LAUNCH, 1, 20, 900);
    correlation++;
    gap(40, 50);
    finish();
    assert_us(explained_ns(), 20);
    assert_int_equal(idle.count, 1);
    explain();
    assert_int_equal(idle.count, 0);
}

TEST(time_whose_calls_were_overwritten_stays_unexplained)
{
    call(LAUNCH, 1, 0, 5);
    for (uint64_t at = 1000; at < 1000 + 2 * HOST_CALLS_KEPT; at++)
        call(ALLOC, 2, at, at + 1);
    call(LAUNCH, 1, 1000 + 2 * HOST_CALLS_KEPT, 1001 + 2 * HOST_CALLS_KEPT);
    gap(10, 1001 + 2 * HOST_CALLS_KEPT);
    finish();
    assert_us(explained_ns(), HOST_CALLS_KEPT);
    assert_null(totals.gaps);
}

TEST(gaps_on_another_clock_stay_unexplained)
{
    call(LAUNCH, 1, 5000000, 5000005);
    call(LAUNCH, 1, 5000100, 5000105);
    gap(100, 200);
    finish();
    assert_us(explained_ns(), 0);
}

TEST(every_moment_of_a_gap_has_one_cause)
{
    for (unsigned short seed = 0; seed < 200; seed++) {
        struct chance chance = chance_from(seed);
        uint64_t now_us = 0, busy_until_us = 1, idle_ns = 0, exposed_ns = 0;

        start(NULL);
        for (int i = 0; i < 100; i++) {
            enum function function = (enum function)chance_between(&chance, LAUNCH, FREE);
            uint64_t begin_us = now_us + chance_between(&chance, 0, i % 10 ? 20 : 900);
            bool blocks = calls.functions[function].traits & HOST_CALL_BLOCKS;

            thread = (uint32_t)chance_between(&chance, 1, 3);
            now_us = MAX(begin_us, blocks ? busy_until_us : 0) + chance_between(&chance, 1, 30);
            call(function, (uint32_t)chance_between(&chance, 1, 3), begin_us, now_us);
            if (!(calls.functions[function].traits & HOST_CALL_SUBMITS))
                continue;

            uint64_t start_us = MAX(begin_us, busy_until_us) + chance_between(&chance, 1, 70);
            gap(busy_until_us, start_us);
            idle_ns += (start_us - busy_until_us) * CLOCK_US;
            busy_until_us = start_us + chance_between(&chance, 1, 100);
            if (chance_between(&chance, 0, 9) == 0)
                finish();
        }
        finish();
        TABLE_EACH(each, totals.table)
            exposed_ns += each->record.exposed_ns;
        assert_int_equal(explained_ns(), idle_ns);
        assert_true(exposed_ns <= idle_ns);
    }
}

TEST(totals_are_bounded_and_lose_no_call)
{
    uint64_t counted = 0;

    for (uint32_t stack = 1; stack <= 2 * RECORD_MAX_HOST_CALLS; stack++)
        call(SYNC, stack, 0, 1);
    explain();
    TABLE_EACH(each, totals.table)
        counted += each->record.calls;
    assert_int_equal(counted, 2 * RECORD_MAX_HOST_CALLS);
    assert_true(HASH_COUNT(totals.table) <= RECORD_MAX_HOST_CALLS);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, start, start)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_gap_is_shared_among_the_calls_in_it_and_the_code_between_them),
        CASE(gaps_in_a_deep_queue_are_not_the_fault_of_the_wait_behind_it),
        CASE(a_long_gap_names_the_calls_round_it_and_leaves_holds_out),
        CASE(a_wait_exposes_no_more_than_it_took),
        CASE(of_two_waits_in_a_row_the_one_that_waited_is_charged),
        CASE(a_thread_that_gives_the_gpu_no_work_explains_nothing),
        CASE(gaps_after_the_last_kernel_do_not_count),
        CASE(a_gap_waits_once_for_a_call_that_has_not_returned),
        CASE(time_whose_calls_were_overwritten_stays_unexplained),
        CASE(gaps_on_another_clock_stay_unexplained),
        CASE(every_moment_of_a_gap_has_one_cause),
        CASE(totals_are_bounded_and_lose_no_call),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
