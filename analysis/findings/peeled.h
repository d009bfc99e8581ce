/* peeled.h: the trips of a walk that unrolling has moved out of its loop, before it or after it.
 * Emulation finds no loop that steps their addresses on, so it takes them for gathers. */
#pragma once

#include "analysis/emulation/patterns.h"

/* By instruction, whether it is a walk or such a trip of one. The caller frees it. */
bool *peeled_with_walks(const struct code *code, const struct patterns *patterns);
