/* recent.h: what a process's running totals were a few seconds ago. About once a second of recorded
 * time a checkpoint opens, and keeps the earlier value of each key that changes while it is open.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "collectors/record/format.h"

#define RECENT_WINDOW_NS   5000000000ULL
#define RECENT_CHECKPOINTS 8

struct recent_row {
    struct record_row row;
    struct record_counters counters;
    struct record_row_stalls stalls;
};

/* Zeroed is empty. */
struct recent {
    struct recent_checkpoint {
        uint64_t start_ns;
        struct recent_row *rows;
        size_t row_count;
        struct record_stalls *stalls;
        size_t stalls_count;
    } checkpoints[RECENT_CHECKPOINTS]; /* oldest first */
    size_t count;
    uint64_t serial; /* of the open checkpoint; 0 before the first */
};

void recent_deinit(struct recent *recent);

/* Opens and drops checkpoints as time passes. Call it once before saving anything. */
void recent_advance(struct recent *recent, uint64_t now_ns);

/* Whether the checkpoint with this serial is still in the window. */
bool recent_holds(const struct recent *recent, uint64_t serial);

/* Where to save a key before it first changes with this serial. */
struct recent_checkpoint *recent_open(struct recent *recent);

/* By id, the totals at checkpoints[0].start_ns, or NULL for a key that has not changed since. The
 * caller frees both arrays, whose entries hold until the next change to the recent. */
struct recent_baseline {
    const struct recent_row **rows;
    const struct record_stalls **stalls;
};
struct recent_baseline recent_baseline(const struct recent *recent, size_t row_count,
                                       size_t stalls_count);

/* What was added between two totals. Minimum, maximum and history stay those of the whole run. */
struct recent_row recent_row_since(const struct recent_row *now, const struct recent_row *then);
uint64_t recent_count_since(uint64_t now, uint64_t then);
