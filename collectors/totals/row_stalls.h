/* row_stalls.h: PC samples name a function, and carry no launch and no time. A row gets those that
 * can only be its own: the ones from a span in which no other row of its function ran. */
#pragma once

#include "collectors/totals/totals.h"

/* Call it after reading the trace or the samples. It decides each batch of samples whose launches
 * have all been traced. */
void row_stalls_settle(struct totals *totals);

/* How many PC samples describe the row: its function's, unless that has other shapes to tell it
 * from. A folded row stands for the function. */
uint64_t row_stalls_count(struct totals *totals, const struct row *row);
