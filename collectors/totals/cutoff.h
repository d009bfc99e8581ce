/* cutoff.h: leaves a program's warm-up out of the totals. A launch or copy is warm-up if it starts
 * on the GPU before the cutoff, whenever its record comes. --skip sets the cutoff ahead, and a
 * viewer can move it to the present. */
#pragma once

#include "collectors/totals/totals.h"

/* Wall clock. 0 if there is none; UINT64_MAX while --skip awaits the first launch. */
uint64_t cutoff_ns(const struct totals *totals);

/* Whether it is still to come. */
bool cutoff_is_ahead(const struct totals *totals);

/* Whether a record's time can be compared with the wall clock. */
bool cutoff_is_on_our_clock(const struct totals *totals, uint64_t start_ns);

/* Whether what started then is warm-up. start_ns is 0 for a record with no times. */
bool cutoff_excludes(const struct totals *totals, uint64_t start_ns);

/* Counts launches as left out. graph_launches is how many of them graphs made. */
void cutoff_add(struct totals *totals, uint64_t launches, uint64_t graph_launches,
                uint64_t kernel_ns);

/* Makes all so far warm-up. Rows stay, with no launches. The caller keeps older PC samples out. */
void cutoff_move_to_now(struct totals *totals);

/* Just after that, with launches kept out: what was left out no longer shows as warm-up. */
void cutoff_forget_warmup(struct totals *totals);

struct record_warmup cutoff_warmup(const struct totals *totals);
