/* budget.h: a token bucket of time: for holding the program, for the worker's CPU, or for tracing
 * beyond --overhead. */
#pragma once

#include <stdint.h>
#include <sys/param.h>

#include "collectors/record/clock.h"

struct budget_terms {
    uint64_t full_ns;
    uint64_t divisor; /* it refills by one part in this many of wall time */
};

/* A kernel of a benchmark takes 0.2 s, or 0.35 s if it has a stack. */
#define BUDGET_HELD ((struct budget_terms){ 8500 * CLOCK_MS, 200 })
/* For each counter set. Among many kernels, a search can go on for good. */
#define BUDGET_CPU ((struct budget_terms){ 4 * CLOCK_S, 16 })
/* For keeping the trace on while figures are missing or old, which may never be mended. */
#define BUDGET_SEARCH ((struct budget_terms){ 10 * CLOCK_S, 25 })

/* Zeroed is full. */
struct budget {
    uint64_t full_at_ns;
};

/* It may be overdrawn, since a switch cannot be abandoned half way. */
static inline void budget_spend(struct budget *budget, struct budget_terms terms, uint64_t now_ns,
                                uint64_t cost_ns)
{
    budget->full_at_ns = MAX(budget->full_at_ns, now_ns) + cost_ns * terms.divisor;
}

static inline uint64_t budget_left_ns(const struct budget *budget, struct budget_terms terms,
                                      uint64_t now_ns)
{
    uint64_t debt_ns = (MAX(budget->full_at_ns, now_ns) - now_ns) / terms.divisor;

    return terms.full_ns - MIN(debt_ns, terms.full_ns);
}
