/* kernel_sums.h: a profile's rows as reports list them: summed over processes and GPUs, so that a
 * job of any size names a kernel once. */
#pragma once

#include "analysis/model/profile.h"

/* A function with more launch shapes than this has one line for them all. */
#define KERNEL_SUMS_MOST_SHAPES 4

struct kernel_sum {
    size_t *rows; /* indexes into the profile's kernels, most GPU time first for each shape */
    size_t row_count;
    size_t shape_count;
    size_t dropped_forms; /* how many, in the line for a name's dropped forms; else 0 */

    /* The row whose figures stand for all: of the heaviest shape, the heaviest that has counters.
     */
    const struct profile_kernel *lead;

    uint64_t launches;
    uint64_t total_ns;
    struct reading time_pct;
    struct reading mean_ns;
    bool undercounted;
    bool estimated; /* total_ns includes untraced launches */
    bool count_is_estimated;
};

/* Both lists have most GPU time first. */
struct kernel_sums {
    struct kernel_sum *shapes; /* one for each function and launch shape */
    size_t shape_count;
    struct kernel_sum *
        lines; /* the same, with many shapes of a function as one, and likewise its dropped forms */
    size_t line_count;
};

void kernel_sums_init(struct kernel_sums *sums, const struct profile *profile);
void kernel_sums_deinit(struct kernel_sums *sums);
