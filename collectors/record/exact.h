/* exact.h: the record of an exact capture. The rules of format.h hold for it. */
#pragma once

#include "collectors/record/format.h"

/* What exact capture reads for one launch; collectors/cupti/range_group.c has NVIDIA's name for
 * each. They come from several launches, and only those down to the clock are sure to come from the
 * same one.
 */
enum record_exact_value {
    RECORD_EXACT_DURATION_NS,
    RECORD_EXACT_OCCUPANCY_PCT,
    RECORD_EXACT_DRAM_BYTES,
    RECORD_EXACT_LOCAL_LOAD_SECTORS,
    RECORD_EXACT_LOCAL_STORE_SECTORS,
    RECORD_EXACT_ISSUE_PCT,
    RECORD_EXACT_LONG_SCOREBOARD_PCT,
    RECORD_EXACT_SHORT_SCOREBOARD_PCT,
    RECORD_EXACT_CLOCK_HZ,

    RECORD_EXACT_GLOBAL_LOAD_REQUESTS,
    RECORD_EXACT_GLOBAL_LOAD_SECTORS,
    RECORD_EXACT_GLOBAL_LOAD_USED_PCT, /* of the bytes in those sectors */
    RECORD_EXACT_GLOBAL_STORE_REQUESTS,
    RECORD_EXACT_GLOBAL_STORE_SECTORS,
    RECORD_EXACT_GLOBAL_STORE_USED_PCT,
    RECORD_EXACT_L1_HIT_PCT,
    RECORD_EXACT_L2_HIT_PCT,
    RECORD_EXACT_L2_SECTORS,
    RECORD_EXACT_SHARED_WAVEFRONTS, /* an SM serves one a cycle, of up to 128 bytes */
    RECORD_EXACT_SHARED_CONFLICTS,  /* of those, the ones that bank conflicts added */
    RECORD_EXACT_THREADS_PER_INSTRUCTION,
    RECORD_EXACT_FP16_ADDS, /* these nine count threads' instructions; an FMA is two FLOPs */
    RECORD_EXACT_FP16_MULS,
    RECORD_EXACT_FP16_FMAS,
    RECORD_EXACT_FP32_ADDS,
    RECORD_EXACT_FP32_MULS,
    RECORD_EXACT_FP32_FMAS,
    RECORD_EXACT_FP64_ADDS,
    RECORD_EXACT_FP64_MULS,
    RECORD_EXACT_FP64_FMAS,
    RECORD_EXACT_FP32_PEAK_FMAS_PER_CYCLE, /* of the whole GPU */
    RECORD_EXACT_FP64_PEAK_FMAS_PER_CYCLE,

    RECORD_EXACT_COMPUTE_PCT, /* these four are Nsight Compute's throughputs */
    RECORD_EXACT_MEMORY_PCT,
    RECORD_EXACT_L1_PCT,
    RECORD_EXACT_L2_PCT,

    RECORD_EXACT_THREAD_INSTRUCTIONS,

    /* Only a later run reads these, since it has no PM samples to give them. */
    RECORD_EXACT_WARP_CYCLES,
    RECORD_EXACT_WARP_INSTRUCTIONS,
    RECORD_EXACT_SM_ACTIVE_PCT,
    RECORD_EXACT_L2_PEAK_SECTORS_PER_S,
    RECORD_EXACT_TENSOR_PCT,
    RECORD_EXACT_ALU_PCT,
    RECORD_EXACT_FMA_PCT,
    RECORD_EXACT_FMA_HEAVY_PCT, /* the half of that pipe which also multiplies integers */
    RECORD_EXACT_FP64_PCT,
    RECORD_EXACT_VALUE_COUNT,
};

enum record_exact_state {
    RECORD_EXACT_WAITING,   /* for more launches of the row */
    RECORD_EXACT_CAPTURING, /* one of its launches, now */
    RECORD_EXACT_DONE,
    RECORD_EXACT_NEVER_IDLE,    /* waiting, because the GPU was busy or capturing at each launch */
    RECORD_EXACT_IN_GRAPH,      /* graph launches stay sampled */
    RECORD_EXACT_COMMUNICATION, /* it may wait for its peers, so it must not run alone */
    RECORD_EXACT_FAILED,        /* the tail names the call; if empty, see the device's access */
    RECORD_EXACT_GREEN_CONTEXT, /* the process has one */
};

/* Key: row. Launches that were captured count in the row's launches, but not in its times. */
struct record_exact {
    uint32_t row;
    uint32_t state; /* enum record_exact_state */
    uint32_t passes_done;
    uint32_t passes; /* a launch each; 0 until known */
    uint64_t known;  /* bit n: values[n] has been read */
    double values[RECORD_EXACT_VALUE_COUNT];
};

/* Whether it adds up over launches, unlike a ratio or a rate. */
static inline bool record_exact_is_amount(enum record_exact_value id)
{
    switch (id) {
    case RECORD_EXACT_DURATION_NS:
    case RECORD_EXACT_DRAM_BYTES:
    case RECORD_EXACT_LOCAL_LOAD_SECTORS:
    case RECORD_EXACT_LOCAL_STORE_SECTORS:
    case RECORD_EXACT_GLOBAL_LOAD_REQUESTS:
    case RECORD_EXACT_GLOBAL_LOAD_SECTORS:
    case RECORD_EXACT_GLOBAL_STORE_REQUESTS:
    case RECORD_EXACT_GLOBAL_STORE_SECTORS:
    case RECORD_EXACT_L2_SECTORS:
    case RECORD_EXACT_SHARED_WAVEFRONTS:
    case RECORD_EXACT_SHARED_CONFLICTS:
    case RECORD_EXACT_THREAD_INSTRUCTIONS:
    case RECORD_EXACT_WARP_CYCLES:
    case RECORD_EXACT_WARP_INSTRUCTIONS:
        return true;
    default:
        return id >= RECORD_EXACT_FP16_ADDS && id <= RECORD_EXACT_FP64_FMAS;
    }
}

/* The launcher appends the next two, with the figures of later runs, to the files of processes that
 * have ended. */

enum record_joined_flag {
    RECORD_JOINED_EXACT = 1 << 0,    /* its record_exact is of a later run */
    RECORD_JOINED_ONE_PASS = 1 << 1, /* that has only what sampling would have given */
    RECORD_JOINED_ESTIMATE = 1 << 2, /* of a few launches that differ, or of another process */
};

/* Key: row. Tail: why it still has no counters; or empty. */
struct record_joined {
    uint32_t row;
    uint32_t flags;
};

/* In one file of a recording. Tail: sentences about those that failed or differed; or empty. */
struct record_later_runs {
    uint32_t count;
    uint32_t reserved;
};

static_assert(sizeof(struct record_joined) == 8, "stored layout");
static_assert(sizeof(struct record_later_runs) == 8, "stored layout");
static_assert(sizeof(struct record_exact) == 392, "stored layout");
