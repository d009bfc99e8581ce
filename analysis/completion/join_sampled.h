/* join_sampled.h: joins a run of PM sampling or of PC sampling, whose figures are in its recording.
 */
#pragma once

#include "analysis/completion/join.h"

void join_sampled(struct join *join);
