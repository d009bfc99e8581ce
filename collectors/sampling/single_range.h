/* single_range.h: takes exact counters for the launches that a plan wants, in a run with no trace.
 * A pass costs as much as twenty further launches in it, so it stays open over a few that are not
 * wanted. While it is open all work parks, which tells whose each of CUPTI's ranges is. */
#pragma once

#include "collectors/cupti/range_batch.h"
#include "collectors/sampling/sampler.h"

struct single_range {
    struct mux *mux;
    uint64_t passes;          /* that have been started */
    uint64_t wanted_launches; /* that have come */
    unsigned failures;
    bool was_never_idle;
    struct fault_text why; /* of the latest failure */

    struct sampler *open; /* whose GPU has the open pass; or NULL */
    size_t count, unwanted_in_a_row;
    struct taken_launch {
        struct planned_launch launch;
        const char *name;
        uint64_t cubin_crc;
    } taken[PLAN_LARGEST_BATCH];
    bool is_latest_unchecked; /* the driver may have refused it */
    uint64_t launches_before_latest;
    uint64_t latest_ns; /* steady clock */

    struct range_batch batches[RECORD_MAX_DEVICES]; /* by ordinal */
};

/* sampler is that of the point's context, or NULL. */
void single_range_sync_point(struct single_range *range, struct sampler *sampler,
                             const struct sync_point *point);
void single_range_tick(struct single_range *range);
void single_range_context_ending(struct single_range *range, CUcontext context, unsigned own);
void single_range_finish(struct single_range *range);
