/* skipped_totals.h: credits the launches made while the kernel trace is paused to the rows that
 * their launch key had when it was traced, and to those rows' ranges and stacks. */
#pragma once

#include "collectors/totals/totals.h"

/* As the trace is paused and resumed, with launches kept out. A brief pause ends early only for a
 * launch that has no row yet. */
void skipped_totals_begin(struct totals *totals, bool is_brief);
void skipped_totals_end(struct totals *totals);

/* Learns from a traced kernel what its key launches, unless key is NULL. duration_ns is 0 if it has
 * no times. Returns the time at which such a launch now counts. */
double skipped_totals_learn(struct totals *totals, const struct launch_key *key, struct row *row,
                            const trace_kernel *kernel, uint64_t duration_ns);

/* After a warm-up, whose launches taught nothing: has each key that is unknown traced once more. */
void skipped_totals_renew(struct totals *totals);

/* For a key that is being evicted. */
void skipped_totals_forget(struct totals *totals, const struct launch_key *key);

/* Credits the launches since the last call, and counts as lost those that never will have a row.
 * Unless is_last, those whose rows may still come are kept for later. */
void skipped_totals_credit(struct totals *totals, bool is_last);

/* For how long the trace has been paused, in all. */
uint64_t skipped_totals_paused_ns(const struct totals *totals);

/* A graph's untraced launches go on writing their ends into its last traced launch's records. */
bool skipped_totals_distorts(const struct totals *totals, const trace_kernel *kernel);
