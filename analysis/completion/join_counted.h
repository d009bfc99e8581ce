/* join_counted.h: joins a run of the range profiler, whose figures are in its plan's results. */
#pragma once

#include "analysis/completion/join.h"

void join_counted(struct join *join);
