/* handover.h: passes a GPU's counters from one turn to the next, and pays for the time that the
 * program waits from the budget. The worker's own. */
#pragma once

#include "collectors/inject/gpus.h"

uint64_t handover_budget_ns(void);
struct outlook handover_outlook(const struct gpu *gpu);

/* Lets the time held since the budget was last looked at go unpaid. */
void handover_forgive(void);

/* Brings the GPU to rest if the schedule allows the wait, and takes the records so far. On success
 * the gate is closed, and the turn may have been lost to another tool. asked: for a waiting launch.
 */
bool handover_rest(struct gpu *gpu, bool asked);
bool handover_rest_for_capture(struct gpu *gpu);

/* At rest, if either turn is for stalls. It opens the gate as soon as that is safe. */
bool handover_change(struct gpu *gpu, struct turn turn);

/* Whether launches have been made in this turn for stalls, and no record of them is coming. That is
 * how it looks when another tool has taken the counters. */
bool handover_is_silenced(const struct gpu *gpu);
