/* The timeline, against a reference that looks at every microsecond. */
#include <sys/param.h>

#include "collectors/record/clock.h"
#include "collectors/totals/timeline.h"
#include "tests/analysis/testing.h"
#include "tests/collectors/chance.h"

#define SPANS  40
#define END_US 4000
#define SEEDS  500

/* In microseconds. A launch's row is its index. */
static struct span spans[SPANS];
static struct moment {
    uint8_t kernels, copies;
} moments[END_US];

struct heard {
    struct moment moments[END_US];
    uint8_t shared[SPANS];
    uint8_t gaps[END_US];
};

static void make_spans(struct chance *chance)
{
    uint64_t longest_us = chance_between(chance, 2, 400);

    memset(moments, 0, sizeof moments);
    for (uint32_t i = 0; i < SPANS; i++) {
        struct span *span = &spans[i];

        span->start_ns = chance_between(chance, 1, END_US - 500);
        span->end_ns = span->start_ns + chance_between(chance, 1, i % 8 ? longest_us : 400);
        span->row = i > 0 && chance_between(chance, 0, 3) == 0 ? SPAN_COPY : i;
        for (uint64_t at = span->start_ns; at < span->end_ns; at++)
            ++*(span->row == SPAN_COPY ? &moments[at].copies : &moments[at].kernels);
    }
}

static bool is_idle(uint64_t at)
{
    return !moments[at].kernels && !moments[at].copies;
}

/* The program is held for the first 30 of every 100 microseconds. */
static uint64_t held_until(uint64_t at_ns)
{
    return at_ns / (100 * CLOCK_US) * 30 * CLOCK_US + MIN(at_ns % (100 * CLOCK_US), 30 * CLOCK_US);
}

static void ignore_idle(void *context, uint64_t from_ns, uint64_t until_ns)
{
    (void)context, (void)from_ns, (void)until_ns;
}

static void ignore_gap(void *context, uint64_t from_ns, struct span next)
{
    (void)context, (void)from_ns, (void)next;
}

static void check_idle(void *context, uint64_t from_ns, uint64_t until_ns)
{
    (void)context;
    for (uint64_t at = from_ns / CLOCK_US; at < until_ns / CLOCK_US; at++)
        assert_true(is_idle(at));
}

static void hear_gap(void *context, uint64_t from_ns, struct span next)
{
    for (uint64_t at = from_ns / CLOCK_US; at < next.start_ns / CLOCK_US; at++)
        ((struct heard *)context)->gaps[at]++;
}

static uint64_t held_between(void *context, uint64_t from_ns, uint64_t until_ns)
{
    (void)context;
    return held_until(until_ns) - held_until(from_ns);
}

static struct record_activity reference(void)
{
    struct record_activity activity = { 0 };
    uint64_t first = 0, last = END_US, gap_ns = 0;

    while (!moments[first].kernels)
        first++;
    while (!moments[last - 1].kernels)
        last--;
    activity.first_ns = first * CLOCK_US;
    activity.last_ns = last * CLOCK_US;
    for (uint64_t at = first; at < last; at++) {
        if (!is_idle(at)) {
            if (gap_ns >= RECORD_SHORT_GAP_NS)
                activity.held_ns += held_between(NULL, at * CLOCK_US - gap_ns, at * CLOCK_US);
            *(moments[at].kernels ? &activity.kernel_ns : &activity.copy_only_ns) += CLOCK_US;
            activity.short_gap_ns += gap_ns < RECORD_SHORT_GAP_NS ? gap_ns : 0;
        }
        gap_ns = is_idle(at) ? gap_ns + CLOCK_US : 0;
    }
    return activity;
}

static void hear_busy(void *context, struct span stretch)
{
    struct moment *heard = ((struct heard *)context)->moments;

    for (uint64_t at = stretch.start_ns / CLOCK_US; at < stretch.end_ns / CLOCK_US; at++)
        ++*(stretch.row == SPAN_COPY ? &heard[at].copies : &heard[at].kernels);
}

static void hear_shared(void *context, uint32_t row)
{
    ((struct heard *)context)->shared[row]++;
}

/* Records arrive in any order, with sweeps up to the earliest that is still to come. */
static struct record_activity sweep(struct chance *chance, struct heard *heard)
{
    struct timeline timeline = { 0 };
    struct timeline_sink sink = {
        hear_busy, hear_shared, held_between, check_idle, hear_gap, heard
    };
    struct span left[SPANS];

    memcpy(left, spans, sizeof left);
    for (size_t count = SPANS; count > 0;) {
        struct span *next = &left[chance_between(chance, 0, --count)];
        uint64_t complete_ns = UINT64_MAX;

        assert_true(
            spans_add(&timeline.waiting, (struct span){ .start_ns = next->start_ns * CLOCK_US,
                                                        .end_ns = next->end_ns * CLOCK_US,
                                                        .row = next->row }));
        *next = left[count];
        for (size_t i = 0; i < count; i++)
            complete_ns = MIN(complete_ns, left[i].start_ns * CLOCK_US);
        if (count == 0 || chance_between(chance, 0, 1))
            timeline_sweep(&timeline, complete_ns, &sink);
    }
    assert_int_equal(timeline.waiting.count, 0);
    spans_deinit(&timeline.waiting);
    return timeline.activity;
}

TEST(totals_and_stretches_match_the_reference_in_any_order_of_arrival)
{
    for (unsigned short seed = 0; seed < SEEDS; seed++) {
        struct chance chance = chance_from(seed);
        struct heard heard = { 0 };

        make_spans(&chance);

        struct record_activity got = sweep(&chance, &heard), wanted = reference();
        assert_int_equal(got.first_ns, wanted.first_ns);
        assert_int_equal(got.last_ns, wanted.last_ns);
        assert_int_equal(got.kernel_ns, wanted.kernel_ns);
        assert_int_equal(got.copy_only_ns, wanted.copy_only_ns);
        assert_int_equal(got.short_gap_ns, wanted.short_gap_ns);
        assert_int_equal(got.held_ns, wanted.held_ns);
        for (size_t at = got.first_ns / CLOCK_US; at < got.last_ns / CLOCK_US; at++)
            assert_int_equal(heard.gaps[at], is_idle(at));
        for (size_t at = 0; at < END_US; at++) {
            assert_int_equal(heard.moments[at].kernels, moments[at].kernels > 0);
            assert_int_equal(heard.moments[at].copies, moments[at].copies > 0);
        }
    }
}

TEST(a_launch_is_shared_once_if_other_work_overlaps_over_a_tenth_of_it)
{
    for (unsigned short seed = 0; seed < SEEDS; seed++) {
        struct chance chance = chance_from(seed);
        struct heard heard = { 0 };

        make_spans(&chance);
        sweep(&chance, &heard);
        for (const struct span *span = spans; span < spans + SPANS; span++) {
            uint64_t shared = 0;

            for (uint64_t at = span->start_ns; at < span->end_ns; at++)
                shared += moments[at].kernels + moments[at].copies > 1;
            if (span->row != SPAN_COPY)
                assert_int_equal(heard.shared[span->row],
                                 shared * 10 > span->end_ns - span->start_ns);
        }
    }
}

TEST(short_work_side_by_side_does_not_add_up_to_a_tenth)
{
    struct chance chance = chance_from(0);
    struct heard heard = { 0 };

    memset(moments, 0, sizeof moments);
    spans[0] = (struct span){ .start_ns = 1000, .end_ns = 2000 };
    for (uint32_t i = 1; i < SPANS; i++)
        spans[i] = (struct span){ .start_ns = 1500, .end_ns = 1560, .row = i };
    sweep(&chance, &heard);
    for (uint32_t i = 0; i < SPANS; i++)
        assert_int_equal(heard.shared[i], i > 0);
}

static void ignore_busy(void *context, struct span stretch)
{
    (void)context, (void)stretch;
}

/* One thread launches the kernels, and another the memsets between them. */
TEST(the_latest_events_have_no_gaps_when_records_come_a_thread_at_a_time)
{
    struct timeline timeline = { 0 };
    struct record_event latest[RECORD_RECENT_KEPT];
    const uint32_t count = 3 * RECORD_RECENT_KEPT;

    for (uint32_t thread = 0; thread < 2; thread++)
        for (uint32_t i = thread; i < count; i += 2)
            assert_true(
                spans_add(&timeline.waiting, (struct span){ .start_ns = (i + 1) * CLOCK_US,
                                                            .end_ns = (i + 2) * CLOCK_US,
                                                            .row = thread ? SPAN_COPY : i,
                                                            .stream = 7,
                                                            .copy_kind = RECORD_COPY_MEMSET }));
    timeline_sweep(
        &timeline, UINT64_MAX,
        &(struct timeline_sink){
            .busy = ignore_busy, .held_ns = held_between, .idle = ignore_idle, .gap = ignore_gap });

    assert_int_equal(timeline_latest(&timeline, latest), count);
    for (uint32_t i = count - RECORD_RECENT_KEPT; i < count; i++) {
        const struct record_event *event = &latest[i % RECORD_RECENT_KEPT];

        assert_int_equal(event->start_ns, (i + 1) * CLOCK_US);
        assert_int_equal(event->stream, 7);
        assert_int_equal(event->is_copy, i % 2);
        assert_int_equal(event->id, i % 2 ? RECORD_COPY_MEMSET : i);
    }
    spans_deinit(&timeline.waiting);
}

TEST(events_that_wait_are_shown_once_the_sweep_is_half_a_second_behind)
{
    struct timeline timeline = { 0 };
    struct record_event latest[RECORD_RECENT_KEPT];

    for (uint32_t ms = 1; ms <= 2000; ms++) {
        assert_true(spans_add(
            &timeline.waiting,
            (struct span){ .start_ns = ms * CLOCK_MS, .end_ns = ms * CLOCK_MS + 1, .row = ms }));
        timeline_sweep(&timeline, 2 * CLOCK_MS,
                       &(struct timeline_sink){ .busy = ignore_busy,
                                                .held_ns = held_between,
                                                .idle = ignore_idle,
                                                .gap = ignore_gap });

        uint64_t count = timeline_latest(&timeline, latest);
        assert_int_equal(count, ms < 502 ? 1 : ms);
        for (uint64_t i = count - MIN(count, RECORD_RECENT_KEPT); i < count; i++)
            assert_int_equal(latest[i % RECORD_RECENT_KEPT].id, i + 1);
    }
    spans_deinit(&timeline.waiting);
}

static void ignore_shared(void *context, uint32_t row)
{
    (void)context, (void)row;
}

/* Times are in milliseconds. */
static void sweep_one(struct timeline *timeline, uint32_t row, uint64_t start, uint64_t end)
{
    struct span span = { .start_ns = start * CLOCK_MS, .end_ns = end * CLOCK_MS, .row = row };

    assert_true(spans_add(&timeline->waiting, span));
    timeline_sweep(timeline, UINT64_MAX,
                   &(struct timeline_sink){ .busy = ignore_busy,
                                            .shared = ignore_shared,
                                            .held_ns = held_between,
                                            .idle = ignore_idle,
                                            .gap = ignore_gap });
}

static void copies_in_a_pause_are_as_hidden_as_in_the_span_before_it(void **state)
{
    static struct timeline timeline;

    (void)state;
    sweep_one(&timeline, 0, 1, 2);
    sweep_one(&timeline, SPAN_COPY, 2, 500);
    sweep_one(&timeline, 0, 500, 501);
    timeline_pause(&timeline, 502 * CLOCK_MS);
    sweep_one(&timeline, SPAN_COPY, 600, 610);
    assert_int_equal(timeline.activity.untraced_copy_ns, 10 * CLOCK_MS);

    timeline_resume(&timeline, 1000 * CLOCK_MS);
    sweep_one(&timeline, 0, 1001, 1040);
    sweep_one(&timeline, SPAN_COPY, 1010, 1050);
    sweep_one(&timeline, 0, 1050, 1060);
    timeline_pause(&timeline, 1061 * CLOCK_MS);
    sweep_one(&timeline, SPAN_COPY, 1100, 1200);
    assert_int_equal(timeline.activity.untraced_copy_ns, (10 + 100 / 4) * CLOCK_MS);
    spans_deinit(&timeline.waiting);
}

static void a_wait_draws_the_span_out_only_if_untraced_work_was_due(void **state)
{
    static struct timeline timeline;
    struct span stretch = { .start_ns = 10 * CLOCK_MS, .end_ns = 110 * CLOCK_MS };

    (void)state;
    sweep_one(&timeline, 0, 1, 2);
    timeline_pause(&timeline, stretch.start_ns);
    timeline_add_untraced(&timeline, stretch, 500 * CLOCK_MS);
    timeline_note_wait(&timeline, 400 * CLOCK_MS, 400 * CLOCK_MS + CLOCK_US);
    assert_int_equal(timeline_activity(&timeline).last_ns, 110 * CLOCK_MS);
    timeline_note_wait(&timeline, 450 * CLOCK_MS, 800 * CLOCK_MS);
    timeline_note_wait(&timeline, 5000 * CLOCK_MS, 6000 * CLOCK_MS);
    assert_int_equal(timeline_activity(&timeline).last_ns, 800 * CLOCK_MS);
    assert_int_equal(timeline_activity(&timeline).untraced_ns, 790 * CLOCK_MS);
    spans_deinit(&timeline.waiting);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_draws_the_span_out_only_if_untraced_work_was_due),
        cmocka_unit_test(totals_and_stretches_match_the_reference_in_any_order_of_arrival),
        cmocka_unit_test(a_launch_is_shared_once_if_other_work_overlaps_over_a_tenth_of_it),
        cmocka_unit_test(short_work_side_by_side_does_not_add_up_to_a_tenth),
        cmocka_unit_test(the_latest_events_have_no_gaps_when_records_come_a_thread_at_a_time),
        cmocka_unit_test(events_that_wait_are_shown_once_the_sweep_is_half_a_second_behind),
        cmocka_unit_test(copies_in_a_pause_are_as_hidden_as_in_the_span_before_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
