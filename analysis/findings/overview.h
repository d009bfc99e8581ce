/* overview.h: where a run's time went, which every report opens with. */
#pragma once

#include "analysis/findings/findings.h"
#include "analysis/model/ranks.h"

struct overview {
    const struct profile *profile;
    struct kernel_sums sums;
    struct ranks ranks;

    /* The sum of the activities, extrapolated. Its held time is unknown if that of any is. */
    struct job_activity activity;
    uint64_t untraced_ns; /* the part of its span for which that was needed */
    size_t span_count;    /* of those in which a kernel was timed */

    /* Kernel time by verdict, most first. */
    struct overview_bound {
        const struct findings_verdict *verdict;
        const struct profile_kernel *heaviest;
        size_t kernel_count; /* a function counts once for each launch shape */
        double time_pct;
    } * bounds;
    size_t bound_count;
    double judged_pct;      /* the share of the shown kernels' time that has a verdict */
    double from_stalls_pct; /* and the share whose verdict is only suspected from stalls */
};

/* It borrows the profile. Verdicts rest on the machine code that has been loaded so far. */
void overview_init(struct overview *overview, const struct profile *profile);
void overview_deinit(struct overview *overview);

/* The share of the spans in which the GPU had nothing to run, warptop's holds left out. Where those
 * are known only in total, it is the least that it can be. */
double overview_idle_pct(const struct overview *overview);
