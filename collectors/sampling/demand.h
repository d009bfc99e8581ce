/* demand.h: tells the schedule what a GPU's rows lack. */
#pragma once

#include "collectors/sampling/sampler.h"

/* What the rows of the event's launch key still lack. */
void demand_of_key(const struct sampler *sampler, const struct launch_key *key,
                   struct schedule_event *event);

/* Where a GPU's recent time went without good samples, and how busy it was with kernels that
 * --kernel keeps. */
void demand_of_gpu(const struct sampler *sampler, struct schedule_event *event);
