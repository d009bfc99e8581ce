/* mux_switch.h: passes a GPU's counters from one slice to the next, and charges the time that the
 * program is held to the budget. */
#pragma once

#include "collectors/sampling/sampler.h"

uint64_t mux_budget_ns(struct mux *mux);

/* A tick's, with no demands yet. */
struct schedule_event mux_event(const struct sampler *sampler);

/* Leaves the time held since the budget was last looked at uncharged. */
void mux_exempt_held_time(struct mux *mux);

void mux_refill_budget(struct mux *mux);

enum mux_occasion {
    MUX_TICK,
    MUX_SYNC_POINT,
    MUX_OBLIGED, /* for exact capture or to resume the trace: no budget limits it */
};

/* Quiesces the GPU if the schedule allows the wait, and takes the records so far. On success the
 * gate is closed, and the slice may have been lost to another tool. */
bool mux_quiesce(struct sampler *sampler, enum mux_occasion occasion);

/* Quiesced, if either slice is PC sampling's. It opens the gate as soon as that is safe. */
bool mux_switch(struct sampler *sampler, struct slice slice);

/* All but its burst. False if the GPU could not be quiesced, or the instrument failed. */
bool mux_carry_out(struct sampler *sampler, const struct schedule_event *event,
                   const struct plan *plan);

/* Whether launches have been made in this slice of PC sampling, and no record of them is coming.
 * That is how it looks when another tool has taken the counters. */
bool mux_trace_is_silent(const struct sampler *sampler);

/* Ends a slice of PC sampling that keeps the trace paused, if there is one and the GPU quiesces. */
void mux_resume_trace(struct sampler *sampler);
