/* history.h: a long series of events in a fixed space. The older events are, the more of them merge
 * into one interval, so any stretch that ends now can be drawn in about a hundred steps. Pure
 * arithmetic. */
#pragma once

#include <stddef.h>

#include "collectors/record/history.h"

/* Zeroed is empty. */
struct history {
    struct record_interval items[4 * RECORD_HISTORY_KEPT]; /* in the order of adding */
    size_t count;
    uint64_t added;
    uint64_t latest_ns; /* ages count from it; adding raises it, and so may the owner */
};

/* Events come roughly in order of time. */
void history_add(struct history *history, enum record_interval_kind kind, uint32_t id,
                 uint32_t lane, uint64_t start_ns, uint64_t end_ns);

/* Leaves at most RECORD_HISTORY_KEPT items, none of which ends before since_ns. */
void history_compact(struct history *history, uint64_t since_ns);
