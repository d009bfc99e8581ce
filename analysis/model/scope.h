/* scope.h: a profile narrowed to some of its processes, NVTX ranges or callers. Shares of time stay
 * shares of all the GPU time, as they do under --kernel.
 *
 * Each result borrows from the profile that it was made of. The caller destroys it, before or after
 * that one. chosen has an item for each process, or each range, and title names them. */
#pragma once

#include "analysis/model/callers.h"

struct profile *scope_processes(const struct profile *whole, const bool *chosen, const char *title);

/* A chosen range includes those within it. A row's launches and time become those made there. Its
 * other figures cannot be split, so they are mixed if it was launched elsewhere too. */
struct profile *scope_ranges(const struct profile *whole, const bool *chosen, const char *title);

/* Likewise, for the launches within the caller that has that id in that order. It has no ranges. */
struct profile *scope_caller(const struct profile *whole, enum callers_order order, uint64_t id,
                             const char *title);
