/* range_batch.h: CUPTI's range profiler, for a run that has no other instrument. Each launch
 * between a start and a stop runs alone, and gives all of its values at once. No graph may be
 * launched meanwhile. One thread makes all these calls. */
#pragma once

#include "collectors/cupti/range_calls.h"

#define RANGE_BATCH_UNITS 6

/* Zeroed, it has no values and no session. It lasts as long as the process, and must not move. */
struct range_batch {
    struct range_group group;
    char unit_names[RANGE_BATCH_UNITS][160];
    bool replays;
    CUpti_RangeProfiler_Object *session; /* or NULL */
    CUcontext context;                   /* the session's */
    struct range_image image;
};

/* Chooses the values that one pass holds; or with replays, all but DRAM's: CUPTI then saves the
 * GPU's memory, and runs each launch again for each pass. It needs no GPU. */
bool range_batch_init(struct range_batch *batch, const char *chip, bool replays,
                      struct fault *fault);

/* Opens a session in the context first, unless it has one. */
bool range_batch_start(struct range_batch *batch, CUcontext context, size_t most_launches,
                       struct fault *fault);

/* Once the launches have ended. It fails unless CUPTI counted just so many, since there is
 * otherwise no telling which is which. */
bool range_batch_stop(struct range_batch *batch, size_t launches, struct fault *fault);

bool range_batch_read(struct range_batch *batch, size_t launch, struct fault *fault,
                      struct range_values *ret);

void range_batch_disable(struct range_batch *batch);
