/* pc_samples.h: a function's PC samples, by instruction and stall reason. They are most of what a
 * job of many ranks holds and are read for few functions, so they are kept packed, in about a
 * sixth of the room, and are put in order only when they are read. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "collectors/record/format.h"

/* Zeroed is empty. */
struct pc_samples {
    struct pc_block *block;
    size_t size;
    size_t count;
    uint32_t last_offset;
    bool as_recorded; /* in any order, and an entry may be an older total of another */
};

/* A copy that takes no room until either is added to. Each is released. */
struct pc_samples pc_samples_share(const struct pc_samples *samples);

/* It is then empty. */
void pc_samples_release(struct pc_samples *samples);

/* Appends. A reason that this build lacks becomes RECORD_STALL_OTHER. pcs need not be aligned. */
void pc_samples_add(struct pc_samples *samples, const void *pcs, size_t count);

/* The entries, by offset; *ret gets how many. The caller frees them. */
struct record_pc *pc_samples_unpack(const struct pc_samples *samples, size_t *ret);

/* By offset, then by reason. */
void pc_samples_sort(struct record_pc *pcs, size_t count);
