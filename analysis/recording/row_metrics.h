/* row_metrics.h: the arithmetic from a row's totals to its readings. Pure; docs/metrics.md gives
 * the formulas. Reasons are literals, or those passed in. */
#pragma once

#include "analysis/model/profile.h"
#include "analysis/recording/reasons.h"
#include "analysis/recording/recent.h"

#define ROW_METRICS_STALE_NS 60000000000ULL

struct row_metrics_input {
    struct reasons_setting setting;
    const struct profile_function *function;
    struct profile_stalls stalls;    /* as this row sees them */
    const struct recent_row *window; /* the totals to show */
    const struct recent_row *whole;  /* stands in, as stale, for a counter that the window lacks */
    uint64_t kernel_ns;              /* of every row in the window */
    bool at_half_rate; /* its GPU runs all of its matrix products at half of the peak */
};

/* Sets metrics, blocks_per_sm and limiters. */
void row_metrics_compute(const struct row_metrics_input *input, struct profile_kernel *kernel);

/* Whether its tensor cores run at half rate when they accumulate in FP32, as GeForce's do. */
bool row_metrics_halves_fp32_products(const struct record_device *device);

/* Whether something that last ran at ran_ns has gone too long without a sample. */
bool row_metrics_is_stale(uint64_t ran_ns, uint64_t sampled_ns);

/* L2 fills up long before its peak of sectors, and how soon depends on the accesses. So once both
 * figures are final, the rate's limit becomes the rate at which its use would be 100%. */
void row_metrics_fit_l2_limit(struct reading *metrics);
