/* gpm_queue.h: one GPU's GPM readings, while they wait for the trace to say what ran in them. GPM
 * counts the whole GPU, so a reading goes to a row only if one launch filled it, and nothing else
 * ran. That gives occupancy and DRAM traffic to a long kernel that PC sampling has to itself. */
#pragma once

#include "collectors/totals/totals.h"

/* While PC sampling has the GPU's counters: has GPM read if a kernel has been running for long. */
void gpm_queue_watch(struct gpu *gpu);

/* Before the trace is read, for each launch or copy in it, and afterwards. */
void gpm_queue_fill(struct gpu *gpu);
void gpm_queue_note(struct gpm_queue *queue, struct span span);
void gpm_queue_attribute(struct gpu *gpu);
