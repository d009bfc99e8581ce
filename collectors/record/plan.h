/* plan.h: which launches a later run of --complete is to measure, and what came of that. Both files
 * are in that run's folder and go with it, so their layout may change between releases. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "collectors/record/exact.h"

#define PLAN_FILE         "plan"     /* a struct run_plan, which the launcher writes */
#define PLAN_RESULTS_FILE "plan.out" /* each process appends struct plan_result */

#define PLAN_MOST_WANTED   16
#define PLAN_LARGEST_BATCH 31

/* The launches of a row, outside graphs, as launch calls show them. */
struct plan_target {
    uint64_t key;           /* plan_key */
    uint32_t may_run_alone; /* even where it is not wanted: it always did */
    uint32_t wanted_count;
    uint64_t wanted[PLAN_MOST_WANTED]; /* each process numbers them from 0 */
};

struct run_plan {
    uint64_t limit_ns;    /* after which the launcher stops the run */
    uint64_t patience_ns; /* for queued work, before a wanted launch */
    uint32_t pc_period;
    uint32_t batch_launches; /* the most that one pass of the range profiler takes */
    bool has_graphs;
    uint64_t count;
    struct plan_target targets[]; /* by key */
};

/* How much of a shape a row stands for. A launch belongs to the first of these that has a target.
 */
enum plan_fold {
    PLAN_ONE_SHAPE,
    PLAN_ANY_GRID,
    PLAN_ANY_SHAPE,
    PLAN_FOLD_COUNT,
};

/* device is the process's own ordinal. */
uint64_t plan_hash_name(const char *mangled, uint32_t device);
uint64_t plan_key(uint64_t name_hash, const struct record_shape *shape, enum plan_fold fold);

/* NULL if it has none. */
const struct plan_target *plan_find(const struct run_plan *plan, uint64_t key);

uint64_t plan_wanted_launches(const struct run_plan *plan);

static inline size_t plan_bytes(uint64_t count)
{
    return sizeof(struct run_plan) + count * sizeof(struct plan_target);
}

struct plan_result {
    uint64_t key; /* 0 for launches that have no target */
    uint32_t pid;
    enum plan_outcome {
        PLAN_MEASURED,
        PLAN_NEVER_IDLE,
        PLAN_FAILED,
        PLAN_COUNTED, /* as the process ends: launch is how many it made */
    } outcome;
    uint64_t launch;
    uint64_t cubin_crc; /* 0 if it is not known */
    uint64_t known;     /* as in record_exact */
    double values[RECORD_EXACT_VALUE_COUNT];
    char why[128]; /* for PLAN_FAILED; it may be empty */
};
