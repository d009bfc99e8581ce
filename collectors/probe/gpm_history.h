/* gpm_history.h: one GPU's GPM spans, laid on moments as long as a recording's, so that graphs of
 * both share a time axis. Pure arithmetic. */
#pragma once

#include <stddef.h>

#include "collectors/cupti/gpm.h"
#include "collectors/probe/nvml.h"
#include "collectors/record/format.h"

/* Zeroed is empty. */
struct gpm_history {
    struct gpm_values moments[RECORD_BUCKETS_KEPT]; /* a ring */
    uint64_t end;                                   /* in units of RECORD_BUCKET_NS */
    uint64_t measured_ns; /* the end of the last span that had the SMs' figures; or 0 */
    uint32_t ever_known;  /* bit n: enum gpm_metric n */
};

void gpm_history_add(struct gpm_history *history, const struct gpm_span *span);

/* Whether its last figures are from about that time, on CLOCK_REALTIME. */
bool gpm_history_reaches(const struct gpm_history *history, uint64_t at_ns);

/* The mean of so many moments, the newest of which is `age` moments before the last. `metrics` has
 * a bit for each metric to add up. False if most of those moments are unknown. */
bool gpm_history_mean(const struct gpm_history *history, uint32_t metrics, size_t age, size_t count,
                      double *ret);
