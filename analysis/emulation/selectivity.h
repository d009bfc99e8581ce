/* selectivity.h: how many lanes an unknown predicate may let by. A bound such as i < n is taken to
 * let them all by; this marks the predicates for which that would be wrong. */
#pragma once

#include "analysis/emulation/warp.h"

/* Sets is_exclusive and is_optional in an instruction's first predicate, which it has just computed
 * for these lanes, along with those results. */
void selectivity_mark(const struct issue *issue, uint32_t lanes, const struct value *results,
                      struct vector *predicate);
