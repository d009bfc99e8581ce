/* varying_grids.h: makes one row of a function whose grid keeps changing. The collector gives its
 * first RECORD_MAX_SHAPES shapes a row each, and folds the rest into one. If those differ only in
 * their grids, the earlier rows of that kind join them. */
#pragma once

#include "analysis/recording/process_state.h"

/* Whether it is a folded row whose launches differ in their grids alone. */
static inline bool varying_grids_include(const struct record_row *row)
{
    return row->folded && row->blocks && row->shape.block[0] && row->launches;
}

/* As the collector fills a history: the fewest that fit, of the powers of two. */
double varying_grids_launches_per_slot(uint64_t timed_launches);

/* Sets each row's lead and next, and each function's joined_count. */
void varying_grids_link(struct process_state *state);

/* Adds a row's times, counts and counters to its lead's. */
void varying_grids_add(struct recent_row *sum, const struct recent_row *more);

/* A lead's totals for the whole run, with those that joined it. Their history goes by each row's
 * first launch. */
struct recent_row varying_grids_whole(const struct process_state *state, uint32_t lead);
