/* trace_cost.h: what tracing costs this program, from its own rate of launching in each traced span
 * and in the pauses on either side. Pure arithmetic.
 *
 * The result is a multiple of the nominal cost, which is a fixed time for each traced kernel. So it
 * also applies to spans that had no pause beside them. What CUPTI costs while the trace is paused
 * is in both rates, and cannot be seen. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* See docs/performance.md. */
#define TRACE_COST_STREAM_LAUNCH_NS 1500
#define TRACE_COST_GRAPH_LAUNCH_NS  500

#define TRACE_COST_KEPT 32

/* From one switch of the trace to the next. Times leave warptop's holds out. */
struct trace_span {
    struct trace_work {
        double ns, calls;
    } whole, steps;      /* the second is from the first wait to the last */
    uint64_t nominal_ns; /* the running total at its end */
    bool is_disturbed;   /* something else than the trace changed the program's rate */
};

/* Zeroed is the start. */
struct trace_cost {
    struct trace_span pause, traced; /* the latest */
    double ratios[TRACE_COST_KEPT];  /* a ring: each traced span's cost, over its nominal one */
    uint64_t count;
    double low, median, high; /* of those; the first and last bound the median */
};

void trace_cost_add_traced(struct trace_cost *cost, struct trace_span span);
void trace_cost_add_pause(struct trace_cost *cost, struct trace_span span);

/* The multiple to budget with. It is never under 1: behind a deep queue, a span's cost shows only
 * after it has ended, and a trace that seemed free would never be paused and measured again. */
double trace_cost_factor(const struct trace_cost *cost);

/* Turns a nominal cost into the measured one. False unless that is known to within a third of
 * itself, or a hundredth of the elapsed time. */
bool trace_cost_measure(const struct trace_cost *cost, uint64_t nominal_ns, uint64_t elapsed_ns,
                        uint64_t *ret_ns);
