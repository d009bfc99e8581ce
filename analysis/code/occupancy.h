/* occupancy.h: how many warps a launch can keep resident on one SM, and which resource runs out
 * first. NVIDIA's cuda_occupancy.h does the arithmetic; nothing here needs a GPU. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "analysis/util/strbuf.h"
#include "collectors/record/format.h"

#define OCCUPANCY_WARP_THREADS 32
#define OCCUPANCY_SCHEDULERS   4 /* of an SM; each issues one instruction in a cycle */

enum occupancy_limiter {
    OCCUPANCY_WARPS = 1 << 0,
    OCCUPANCY_REGISTERS = 1 << 1,
    OCCUPANCY_SHARED = 1 << 2,
    OCCUPANCY_BLOCKS = 1 << 3,
    OCCUPANCY_BARRIERS = 1 << 4,
};
#define OCCUPANCY_LIMITER_COUNT 5

struct occupancy_limiter_words {
    const char *name;  /* in JSON: "registers" */
    const char *brief; /* in a table: "regs" */
    const char *plain; /* in a sentence: "shared memory" */
};

/* By bit number. */
extern const struct occupancy_limiter_words occupancy_limiters[OCCUPANCY_LIMITER_COUNT];

/* "registers and shared memory", or briefly "regs+smem". */
struct phrase occupancy_limiter_list(unsigned limiters, bool brief);

struct occupancy_launch {
    uint32_t block_threads;
    uint32_t registers;
    uint32_t shared_bytes; /* static and dynamic, for one block */
    uint32_t barriers;
    uint32_t carveout_bytes; /* the SM's shared-memory size; 0 for the largest */
};

struct occupancy {
    uint32_t blocks_per_sm; /* 0: the launch does not fit */
    uint32_t warps_per_sm;
    double pct;
    unsigned limiters; /* enum occupancy_limiter bits */
};

/* False for an architecture that cuda_occupancy.h does not know, and in a build without it. */
bool occupancy_compute(const struct record_device *device, const struct occupancy_launch *launch,
                       struct occupancy *ret);
