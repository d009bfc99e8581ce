/* range_times.h: for how long each NVTX range was open, and for how much of that the process's GPUs
 * were idle. It merges the ranges' events with the GPUs' work, as far as the trace is complete. */
#pragma once

#include "collectors/totals/totals.h"

/* For each stretch that a GPU's sweep finds busy. */
void range_times_note_busy(struct totals *totals, struct span stretch);

/* For work whose times are not known. */
void range_times_note_untimed(struct totals *totals);

/* Once every GPU has been swept. */
void range_times_advance(struct totals *totals, uint64_t cutoff_ns);

/* Forgets all time so far. Ranges that are open stay so. */
void range_times_zero(struct totals *totals);
