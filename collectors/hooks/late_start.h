/* late_start.h: what the program's threads note when the collector has started after CUDA did. It
 * then has not seen every context made, every capture begun, or every driver call entered.
 * sampling/earlier_work.h decides from these notes when that no longer matters. */
#pragma once

#include <sys/types.h>

#include "collectors/hooks/contexts.h"

#define LATE_START_CALLERS  1024
#define LATE_START_CAPTURES 64

struct late_start {
    bool is_on;                   /* set before the first callback */
    atomic_bool calls_have_ended; /* those that began earlier; the worker sets it */

    /* The threads that have entered a call since, and so have left any earlier one. */
    atomic_uint caller_count;
    _Atomic pid_t callers[LATE_START_CALLERS];

    /* The captures that have begun since, and the streams of those that are open. */
    _Atomic uint64_t captures_begun;
    _Atomic uintptr_t captured[LATE_START_CAPTURES];
};

/* For the program's threads, at the entry of an outermost call. A launch shows its context. */
void late_start_enter(struct late_start *late, struct contexts *contexts, CUcontext launching);

/* At its exit, if it has synchronised a whole context: that fails while a capture is open there. */
void late_start_synchronised(struct contexts *contexts, CUcontext context);

void late_start_capture_begun(struct late_start *late, CUstream stream);

/* False if that capture was not seen to begin. */
bool late_start_capture_ended(struct late_start *late, CUstream stream);

bool late_start_has_called(const struct late_start *late, pid_t id);
