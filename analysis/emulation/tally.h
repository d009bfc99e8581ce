/* tally.h: sums up what the emulated warps did at one instruction, and judges how exact that is. */
#pragma once

#include <stddef.h>

#include "analysis/emulation/access.h"

/* Zeroed is empty. */
struct tally {
    struct access sum;
    struct access first;
    bool lanes_vary, costs_vary; /* from request to request */
    bool is_uncounted;           /* some request stands for an unknown number of them */
    bool has_stride;
    double watched_lanes, reloaded_lanes; /* see reuse.h */
    double block_digest, last_block_digest;
    bool blocks_vary;
};

enum tally_count {
    TALLY_ONCE,
    TALLY_PERHAPS,  /* it depends on a branch that is not known */
    TALLY_ABRIDGED, /* it stands for trips of a loop that were not run, or comes after them */
};

void tally_add(struct tally *tally, const struct access *request, enum tally_count count);

/* Returns whether any two blocks have differed here. */
bool tally_end_block(struct tally *tally, bool is_first);

enum tally_coverage {
    TALLY_CUT_SHORT, /* some warp was not run to its end */
    TALLY_SOME_WARPS,
    TALLY_SOME_BLOCKS,
    TALLY_WHOLE_GRID,
};

struct access tally_result(const struct tally *tally, size_t warps, enum tally_coverage coverage);
