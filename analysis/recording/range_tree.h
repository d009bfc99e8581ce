/* range_tree.h: the NVTX ranges of every process, merged by name into a profile's list. */
#pragma once

#include "analysis/recording/recording.h"

/* Lists the ranges that were open or launched anything: in the whole run or its last few seconds,
 * and in the processes that lasted until since_ns. */
void range_tree_fill(const struct recording *recording, bool recent, uint64_t since_ns,
                     struct profile *profile);
