/* quiesce.h: waits until a GPU has no work queued, no thread is in the driver and no stream capture
 * is open. Only then can PC sampling be switched without deadlock or a broken capture. */
#pragma once

#include "collectors/sampling/sampler.h"

/* A queue that is shorter than a gap is not worth waiting for one. */
#define QUIESCE_LAUNCH_GAP_NS (5 * CLOCK_MS)
/* For how long at a time every call is kept out, in the hope that the driver empties. */
#define QUIESCE_CLOSING_NS (500 * CLOCK_US)

/* Waits up to two brief waits, holding nothing, for a gap in the program's launches. It has then
 * most likely begun to wait for the GPU, and so will not be held while the queue drains. */
void quiesce_await_launch_gap(const struct sampler *sampler);

/* On RECORD_REFUSAL_NONE the gate is closed, and the caller opens it; otherwise it is open. Only
 * launches are held while the queue drains. It knows nothing of earlier work; see earlier_work.h.
 */
enum record_refusal quiesce(struct sampler *sampler, uint64_t timeout_ns);
