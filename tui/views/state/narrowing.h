/* narrowing.h: the process, and the NVTX range or the caller, that the user has picked, and the
 * profile that is left.
 */
#pragma once

#include "analysis/model/callers.h"

/* Zeroed picks everything. */
struct narrowing {
    size_t process;  /* 1 + its index; 0 for all */
    uint64_t range;  /* its id; 0 for all */
    uint64_t caller; /* likewise; a range is never picked with one */
    enum callers_order caller_order;
    char *title; /* of either */

    /* These hold until the next narrowing_apply. */
    const struct profile *whole;
    const struct profile *unranged; /* narrowed to the process alone */
    struct profile *of_process, *of_launches;
};

const struct profile *narrowing_apply(struct narrowing *narrowing, const struct profile *whole);
void narrowing_deinit(struct narrowing *narrowing);

/* By its index in unranged; any other index picks all. */
void narrowing_pick_range(struct narrowing *narrowing, size_t index);

/* One of unranged's, in that order; NULL picks all. */
void narrowing_pick_caller(struct narrowing *narrowing, enum callers_order order,
                           const struct caller *caller);

/* Whether rows have only some of their launches. */
bool narrowing_splits_rows(const struct narrowing *narrowing);
