/* The wait for a gap in the launches, on a clock that only sleeping moves. */
#include <sys/param.h>

#include "collectors/sampling/quiesce.h"
#include "tests/analysis/testing.h"

#define GAP_NS        QUIESCE_LAUNCH_GAP_NS
#define LONG_QUEUE_NS (10 * GAP_NS)

static struct hooks hooks;
static uint64_t slept_ns, launching_until_ns;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
int __wrap_clock_gettime(clockid_t clock, struct timespec *ret);
int __wrap_nanosleep(const struct timespec *span, struct timespec *left);

int __wrap_clock_gettime(clockid_t clock, struct timespec *ret)
{
    (void)clock;
    *ret = clock_timespec(slept_ns);
    return 0;
}

/* The program makes a launch each microsecond. */
int __wrap_nanosleep(const struct timespec *span, struct timespec *left)
{
    (void)left;
    slept_ns += (uint64_t)span->tv_sec * CLOCK_S + (uint64_t)span->tv_nsec;
    hooks.latest_launch = (uint32_t)(MIN(slept_ns, launching_until_ns) / CLOCK_US);
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static bool meanwhile(void *goes_on)
{
    return *(bool *)goes_on;
}

static uint64_t awaited_ns(uint64_t queue_ns, uint64_t launching_ns, bool goes_on)
{
    static struct mux mux;
    static struct gpu gpu;

    mux.hooks = &hooks;
    mux.worker = (struct mux_worker){ .meanwhile = meanwhile, .worker = &goes_on };
    gpu.queue_ns = queue_ns;
    hooks.latest_launch = slept_ns = 0;
    launching_until_ns = launching_ns;
    quiesce_await_launch_gap(&(struct sampler){ .mux = &mux, .gpu = &gpu });
    mux.worker.worker = NULL;
    return slept_ns;
}

TEST(a_program_that_is_filling_its_queue_gets_to_finish)
{
    assert_int_equal(awaited_ns(LONG_QUEUE_NS, 0, true), GAP_NS);
    assert_int_equal(awaited_ns(LONG_QUEUE_NS, GAP_NS * 7 / 2, true), 5 * GAP_NS);
}

TEST(one_that_never_pauses_is_not_awaited_for_long)
{
    assert_in_range(awaited_ns(LONG_QUEUE_NS, UINT64_MAX, true), 2 * SCHEDULE_BRIEF_WAIT_NS,
                    2 * SCHEDULE_BRIEF_WAIT_NS + GAP_NS - 1);
}

TEST(there_is_no_wait_for_a_short_queue_or_while_the_worker_is_wanted)
{
    assert_int_equal(awaited_ns(GAP_NS - 1, UINT64_MAX, true), 0);
    assert_int_equal(awaited_ns(LONG_QUEUE_NS, UINT64_MAX, false), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_that_is_filling_its_queue_gets_to_finish),
        cmocka_unit_test(one_that_never_pauses_is_not_awaited_for_long),
        cmocka_unit_test(there_is_no_wait_for_a_short_queue_or_while_the_worker_is_wanted),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
