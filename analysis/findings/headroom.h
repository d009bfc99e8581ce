/* headroom.h: how far a kernel is from DRAM's roof or an arithmetic one, and what fills its busiest
 * unit. Any other unit can be full of work that need not be done, so only those roofs count. */
#pragma once

#include "analysis/findings/evidence.h"

struct findings_headroom headroom_find(const struct evidence *evidence);

/* Whether a unit is one of those roofs, for this kernel. */
bool headroom_counts(const struct evidence *evidence, enum metric_id unit);
