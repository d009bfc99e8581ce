/* walk.h: tells a thread that steps through a run of its own, as through a row of a sparse matrix,
 * from one that loads an index for each access. Both have addresses that depend on loaded data. */
#pragma once

#include "analysis/emulation/program.h"

/* Whether an access is in a loop that moves its address on by a few elements in each trip. */
bool walk_is_one(struct program *program, size_t access);
