/* trace_throttle.h: pauses and resumes the kernel trace, to keep to --overhead or its default, and
 * measures what the trace costs. */
#pragma once

#include "collectors/sampling/sampler.h"

/* Before the first launch, and again as the warm-up ends. */
void trace_throttle_init(struct mux *mux);
void trace_throttle_renew(struct mux *mux);

/* After the tick's records have been taken. */
void trace_throttle_tick(struct mux *mux);

/* Whether this tick may start a slice or a burst on the GPU. */
bool trace_throttle_allows_sampling(const struct sampler *sampler);

/* Has the trace on from now, for a while. False if it stays paused. */
bool trace_throttle_interrupt(struct mux *mux);

/* The same for a viewer, which also gets short pauses for a while. A request that is only repeated
 * keeps them from growing long. */
void trace_throttle_hurry(struct mux *mux, bool is_repeated);
