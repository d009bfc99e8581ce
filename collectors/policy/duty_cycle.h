/* duty_cycle.h: when to pause the kernel trace, so that it and the samplers cost about a share of
 * the time. The trace resumes once in each period, and runs until it has spent that period's share.
 * Pure decisions: the caller keeps time, estimates the cost and does the switching. */
#pragma once

#include <stdbool.h>

#include "collectors/policy/budget.h"

/* With no option, this much costly tracing is free, so short programs are traced throughout. */
#define DUTY_CYCLE_GRACE_NS          (5 * CLOCK_S)
#define DUTY_CYCLE_SHORTEST_TRACE_NS (200 * CLOCK_MS)
#define DUTY_CYCLE_SHORTEST_PAUSE_NS (500 * CLOCK_MS)
/* Periods grow from 1.1 s to 8.6 s. Neither is round, so none keeps step with a program's timer. */
#define DUTY_CYCLE_FIRST_PERIOD_NS (UINT64_C(1) << 30)
#define DUTY_CYCLE_PERIOD_NS       (UINT64_C(1) << 33)

struct duty_cycle {
    double share;        /* of elapsed time */
    double debt_ns;      /* the trace's cost less its part; negative while some is to spare */
    double held_debt_ns; /* held time that has yet to be paid for */
    uint64_t grace_ns;   /* what is left of it */
    uint64_t began_ns, updated_ns;
    uint64_t not_before_ns; /* for the next pause */
    uint64_t resume_ns;     /* when this pause is to end */
    uint64_t watched_until_ns;
    struct budget search;
    unsigned pauses;   /* since periods were last made short */
    unsigned timeouts; /* in a row */
    bool is_paused;
};

void duty_cycle_init(struct duty_cycle *duty, double budget_pct, uint64_t grace_ns,
                     uint64_t now_ns);

/* What the time since the latest update has cost. */
struct duty_cycle_costs {
    double tracing_ns;
    uint64_t held_ns;
    bool is_searching; /* the samplers keep the trace on, for figures that are missing or old */
};

void duty_cycle_update(struct duty_cycle *duty, uint64_t now_ns, struct duty_cycle_costs costs);

/* As of the latest update. */
bool duty_cycle_wants_pause(const struct duty_cycle *duty);
bool duty_cycle_wants_resume(const struct duty_cycle *duty);
bool duty_cycle_allows_search(const struct duty_cycle *duty);

/* What came of it. Periods are counted on the wall clock, so that the ranks of a job, which wait
 * for each other, are slowed at the same time and not in turn. duty_cycle_traces is also for a
 * trace that is on already, and is needed afresh. */
void duty_cycle_paused(struct duty_cycle *duty, uint64_t now_ns, uint64_t wall_ns);
void duty_cycle_traces(struct duty_cycle *duty, uint64_t now_ns);
void duty_cycle_timed_out(struct duty_cycle *duty, uint64_t now_ns);

/* Someone is looking, so the next pauses are short. */
void duty_cycle_hurry(struct duty_cycle *duty);

/* For so long, periods grow only to 4.3 s, so that the screen's window of 5 s always holds a traced
 * span. Returns whether that was so already. */
bool duty_cycle_watch(struct duty_cycle *duty, uint64_t for_ns);
