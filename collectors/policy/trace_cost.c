#include "collectors/policy/trace_cost.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define LEAST_SPANS 3
/* Pauses whose rates differ by more belong to different phases of the program. */
#define STEADY_RATIO 1.1
/* Of a span's calls. With fewer between its waits, those are not the ends of its steps. */
#define LEAST_IN_STEPS 0.25

#define TOLERATED_PART       (1.0 / 3)
#define TOLERATED_TIME_SHARE 0.01

static bool is_usable(const struct trace_span *span)
{
    return !span->is_disturbed && span->whole.calls > 0 && span->whole.ns > 0;
}

static bool has_steps(const struct trace_span *span)
{
    return span->steps.calls >= LEAST_IN_STEPS * span->whole.calls && span->steps.ns > 0;
}

static double ns_per_call(const struct trace_span *span, bool by_steps)
{
    struct trace_work work = by_steps ? span->steps : span->whole;

    return work.ns / work.calls;
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

/* A stall of the program's own can fall in any span, so it takes the median. That lies within about
 * the root of the count of ranks from the middle, whatever the distribution. */
static void add_ratio(struct trace_cost *cost, double ratio)
{
    double sorted[TRACE_COST_KEPT];
    size_t reach = 0;

    cost->ratios[cost->count++ % TRACE_COST_KEPT] = ratio;

    size_t count = MIN(cost->count, TRACE_COST_KEPT), middle = (count - 1) / 2;
    memcpy(sorted, cost->ratios, sizeof sorted);
    qsort(sorted, count, sizeof *sorted, compare_doubles);
    while (reach < middle && (reach + 1) * (reach + 1) < count)
        reach++;
    cost->median = (sorted[middle] + sorted[count / 2]) / 2;
    cost->low = sorted[middle - reach];
    cost->high = sorted[count / 2 + reach];
}

static void compare(struct trace_cost *cost, const struct trace_span *after)
{
    const struct trace_span *before = &cost->pause, *traced = &cost->traced;
    bool by_steps = has_steps(before) && has_steps(traced) && has_steps(after);
    double before_ns = ns_per_call(before, by_steps), after_ns = ns_per_call(after, by_steps);
    double added_ns = ns_per_call(traced, by_steps) - (before_ns + after_ns) / 2;

    /* Records come late, so the span's nominal cost is known only at the end of the next. */
    if (after->nominal_ns > before->nominal_ns &&
        MAX(before_ns, after_ns) <= STEADY_RATIO * MIN(before_ns, after_ns))
        add_ratio(cost, added_ns * traced->whole.calls /
                            (double)(after->nominal_ns - before->nominal_ns));
}

void trace_cost_add_traced(struct trace_cost *cost, struct trace_span span)
{
    cost->traced = span;
}

void trace_cost_add_pause(struct trace_cost *cost, struct trace_span span)
{
    if (is_usable(&cost->pause) && is_usable(&cost->traced) && is_usable(&span))
        compare(cost, &span);
    cost->pause = span;
}

double trace_cost_factor(const struct trace_cost *cost)
{
    return cost->count < LEAST_SPANS ? 1 : MAX(cost->low, 1);
}

bool trace_cost_measure(const struct trace_cost *cost, uint64_t nominal_ns, uint64_t elapsed_ns,
                        uint64_t *ret_ns)
{
    double ns = MAX(cost->median, 0) * (double)nominal_ns;
    double error_ns = MAX(cost->high - cost->median, cost->median - cost->low) * (double)nominal_ns;

    if (cost->count < LEAST_SPANS || ns >= (double)elapsed_ns ||
        error_ns > MAX(TOLERATED_PART * ns, TOLERATED_TIME_SHARE * (double)elapsed_ns))
        return false;
    *ret_ns = (uint64_t)ns;
    return true;
}
