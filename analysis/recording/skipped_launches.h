/* skipped_launches.h: adds the collector's estimates for launches that went untraced. */
#pragma once

#include "analysis/model/profile.h"
#include "analysis/recording/process_state.h"

/* At most 1: what brings a process's estimates within the time that its GPUs ran untraced. Tracing
 * lengthens very short kernels, so their traced means can add up to more. */
double skipped_launches_scale(const struct process_state *state);

/* For how long a device's untraced launches had at least one kernel running. */
uint64_t skipped_launches_busy_ns(const struct process_state *state, size_t ordinal);

/* After the row's other figures, which are of traced launches. row holds the window's totals, with
 * that scale applied. */
void skipped_launches_add(const struct record_row *row, double scale, const struct profile *profile,
                          struct profile_kernel *kernel);
