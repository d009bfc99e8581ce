/* session.h: claims a GPU's counters, opens one instrument's CUPTI session at a time on them, and
 * lets them go. What goes wrong is noted in the GPU's record. */
#pragma once

#include "collectors/cupti/device.h"
#include "collectors/sampling/sampler.h"

/* Whether a claim can succeed, now or later. */
bool session_is_possible(const struct sampler *sampler);

/* False where PM sampling does not exist, or has been given up. */
bool session_has_pm(const struct sampler *sampler);

/* With no slice under way. On success PM sampling has the slice: it fails cleanly beside another
 * tool, where PC sampling would silently empty the trace. After a failure it backs off. */
bool session_claim(struct sampler *sampler, struct slice slice);

/* Makes sure of the counters, for PC sampling or an exact capture to follow. Where PM sampling does
 * not work, that succeeds with no slice, and only PC sampling is scheduled. */
bool session_hold(struct sampler *sampler);

/* A slice of PC sampling begins and ends only with the GPU quiesced. Once the gate is abandoned
 * that cannot be: no slice begins, and one that lives in a context never ends. */
bool session_begin(struct sampler *sampler, struct slice slice);
void session_end(struct sampler *sampler);

/* Suspending closes the PM session, which leaves the counters to any other tool. So it must be
 * resumed before a burst, and as a new claim before another instrument. If that fails, the slice is
 * over. Each does nothing where it does not apply, and otherwise ends any GPU's burst. */
void session_suspend(struct sampler *sampler);
bool session_resume(struct sampler *sampler);

/* Quiesced, with the counters claimed: gives them to exact capture, until session_end. */
bool session_begin_exact(struct sampler *sampler, CUcontext context, struct fault *fault);

/* For a slice in a context that is being destroyed while it is unsafe to end it. */
void session_abandon(struct sampler *sampler);

/* With no slice under way: lets other processes have the counters, for this cause. */
void session_release(struct sampler *sampler, struct access access);

/* Closes each GPU's advisory lock, and does nothing else. A forked child may call it. */
void session_unlock_all(struct mux *mux);

/* Takes the PC samples that have arrived, if it is their slice. */
void session_drain(struct sampler *sampler);

/* With the GPU quiesced: also waits for those still on their way, which takes 12 to 100 ms. The
 * samples before it and those after it can then go to different shapes of one function. */
void session_drain_all(struct sampler *sampler);

/* PC samples carry no time, so only a new slice can be free of older ones. This one, if it is of PC
 * sampling, gives nothing more, and is restarted as after an overflow. */
void session_discard_samples(struct sampler *sampler);
