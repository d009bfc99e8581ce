/* range_profiler.h: CUPTI's range profiler, for one launch at a time. Each launch gives one pass,
 * and nothing is ever replayed: further passes take later launches. It runs the launch alone on the
 * GPU, so it hangs beside a kernel that waits for the host. One thread makes all these calls. */
#pragma once

#include "collectors/cupti/range_group.h"

struct range_profiler;

/* How far one kernel's captures have come. Zeroed is the start. */
struct range_progress {
    /* Past the first pass, whose launch is traced so that its row becomes known. Tracing
     * must be off for the others, which begin by repeating it: the trace adds instructions to a
     * kernel, and beside those, CUPTI's own counting of instructions gives zero. */
    bool has_begun;
    size_t group;
    size_t pass;
    bool is_retry; /* of this group */
    size_t retried_passes;
    struct range_image image; /* the group's passes so far */
};

/* Needs no GPU. Values that the chip lacks are left out. */
bool range_profiler_create(const char *chip, struct fault *fault, struct range_profiler **ret);
void range_profiler_destroy(struct range_profiler *profiler);

/* In all, for that kernel: it grows if some have to be made again. */
uint32_t range_profiler_passes(const struct range_profiler *profiler,
                               const struct range_progress *progress);

/* Bit n: the very first pass gives enum record_exact_value n. */
uint64_t range_profiler_first_values(const struct range_profiler *profiler);

/* No sampler may be enabled. */
bool range_profiler_enable(struct range_profiler *profiler, CUcontext context, struct fault *fault);
void range_profiler_disable(struct range_profiler *profiler);

/* The next launch in the context is captured. */
bool range_profiler_start(struct range_profiler *profiler, struct range_progress *progress,
                          struct fault *fault);

/* Once that launch has ended. It advances progress, and the record's passes and values. */
bool range_profiler_stop(struct range_profiler *profiler, struct range_progress *progress,
                         struct fault *fault, struct record_exact *record);

void range_progress_deinit(struct range_progress *progress);
