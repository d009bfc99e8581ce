/* request.h: what one warp's addresses cost: sectors, bank conflicts or constant addresses. */
#pragma once

#include "analysis/code/code.h"
#include "analysis/emulation/vector.h"

struct request {
    enum code_space space;
    unsigned width_bytes;
    bool is_plain_load; /* not a store, nor LDSM, in which each thread names a row */
    uint32_t lanes;
    uint32_t row_starts; /* the lanes whose thread is the first of a row of the block */
    /* The low words alone: no warp's addresses are 4 GiB apart by chance. */
    struct value addresses[VECTOR_LANES];
};

/* Sets the pattern, the strides, the lanes and the costs. */
struct access request_measure(const struct request *request);
