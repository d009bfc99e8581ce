/* host_sites.h: a process's driver calls and gaps, gathered from stacks into lines of code. */
#pragma once

#include "analysis/model/profile.h"
#include "analysis/recording/process_state.h"

/* Of a process's gaps, the profile gets those with most idle time. */
#define HOST_SITES_GAPS_KEPT 32

/* Appends to the profile's two lists, which must have room, and sets the process's startup_ns. */
void host_sites_add(const struct process_state *state, size_t process, struct profile *profile);
