/* single.h: one instrument for a whole run, which takes the multiplexer's place in the runs of
 * --complete. The events are those of mux.h. PM sampling is not here: its bursts need the
 * multiplexer's timing, so that runs with PC sampling left out. */
#pragma once

#include "collectors/sampling/single_range.h"

struct single {
    struct mux *mux;
    struct single_range range;
    uint64_t sessions; /* that PC sampling has begun */
    bool is_pc_due;    /* at the end of the warm-up */
};

/* In zeroed storage. */
void single_init(struct single *single, struct mux *mux);

/* If not, only the last three calls below may be made, and they do nothing. */
bool single_is_on(const struct single *single);

void single_sync_point(struct single *single, const struct sync_point *point);
void single_tick(struct single *single);

/* It changes when an instrument has been started. */
uint64_t single_digest(const struct single *single);

/* Each comes before the multiplexer's, which ends PC sampling. */
void single_context_ending(struct single *single, CUcontext context, unsigned own);
void single_finish(struct single *single);
