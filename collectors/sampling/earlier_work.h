/* earlier_work.h: after a late start, the gate knows nothing of a driver call or a stream capture
 * that began earlier, and quiescing beside either could hang the program or ruin its capture. This
 * rules them out. Until then there is only the trace, and PM sampling on ticks. */
#pragma once

#include "collectors/sampling/sampler.h"

/* Looks for the evidence that is still missing, and sets each sampler's refusal by it. */
void earlier_work_tick(struct mux *mux);

/* What is yet to be ruled out on the sampler's GPU; RECORD_REFUSAL_NONE if nothing is. */
enum record_refusal earlier_work_refusal(const struct sampler *sampler);

/* Whether anything is, on any GPU. */
bool earlier_work_is_possible(struct mux *mux);
