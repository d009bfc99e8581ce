/* gate.h: whether a diff passes --fail-slower, and why. */
#pragma once

#include "analysis/diff/diff.h"

struct gate {
    double limit_pct;

    /* The first of these that holds. */
    enum gate_outcome {
        GATE_FLAWED, /* a run died, or lost times */
        GATE_EMPTY,
        GATE_REFUSED,
        GATE_UNLIKE, /* the runs' work cannot be matched */
        GATE_STOPPED_EARLY,
        GATE_BUSIER,
        GATE_KERNEL_SLOWER,
        GATE_NOISY,
        GATE_PASSED,
    } outcome;

    size_t slower;     /* rows that fail it */
    size_t outweighed; /* rows that would, had the whole run not gained more than the limit */
    size_t undecided;  /* rows that may be past the limit, within their noise */
    size_t judged;
    double judged_pct; /* their share of the old run's time */
};

/* As in JSON: "stopped_early" */
extern const char *const gate_outcome_names[];

struct gate gate_judge(const struct diff *diff, double limit_pct);
bool gate_fails_row(const struct gate *gate, const struct diff *diff, const struct diff_row *row);
