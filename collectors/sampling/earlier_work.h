/* earlier_work.h: after a late start, the gate knows nothing of a driver call or a stream capture
 * that began earlier, in any context of the process, and a switch beside either could hang the
 * program or ruin its capture. This rules them out. Until then there is only the trace, with no
 * pause, and PM sampling on ticks. Nor does the trace know of earlier kernels, so this then
 * quiesces each GPU once, after which its gaps are idle time. */
#pragma once

#include "collectors/sampling/sampler.h"

/* Once the trace has started and has described the contexts, and again on each waking. */
void earlier_work_renew(struct mux *mux);

/* Looks for the evidence that is still missing, and sets each sampler's refusal by it. */
void earlier_work_tick(struct mux *mux);

/* With the sampler's GPU quiesced. */
void earlier_work_note_quiesced(struct sampler *sampler);

/* What is yet to be ruled out before quiescing for a switch; RECORD_REFUSAL_NONE if nothing is. */
enum record_refusal earlier_work_refusal(const struct sampler *sampler);

/* Whether anything is, or no GPU is known yet. */
bool earlier_work_is_possible(struct mux *mux);

/* A burst would give only estimates now, and is worth putting off. */
bool earlier_work_may_soon_end(const struct sampler *sampler);
