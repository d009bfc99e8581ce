/* access.h: how a warp's threads reach memory at one instruction, as emulate.h finds it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define ACCESS_SECTOR_BYTES 32

/* Of the patterns of several requests, the last in this order describes them all. */
enum access_pattern {
    ACCESS_NONE, /* no emulated thread made an access here */
    ACCESS_ONE_THREAD,
    ACCESS_STRIDED,         /* neighbouring threads are a known distance apart, which may be 0 */
    ACCESS_IRREGULAR,       /* most of their distances are known, but they differ */
    ACCESS_RUN_TIME_STRIDE, /* they are evenly spaced, by a multiple of a parameter or the like */
    ACCESS_RUN_TIME,        /* their distances depend on such a value in some other way */
    ACCESS_UNKNOWN,         /* on something that is not emulated */
    ACCESS_WALK,            /* on where each thread starts, which it loaded before its loop */
    ACCESS_LOADED,          /* on what each thread has loaded */
    ACCESS_PATTERN_COUNT,
};

/* What is known of which threads take part. */
enum access_doubt {
    ACCESS_SURE,
    ACCESS_GUARDED, /* a test such as i < n decides, and all of them are taken to pass it */
    ACCESS_UNSURE,  /* loaded data decides; figures are for all those that could take part */
};

/* Means for each request. Its cost is in sectors for global memory, wavefronts for shared memory
 * and addresses for constant memory; it is 0 elsewhere, and for patterns after ACCESS_IRREGULAR. */
struct access {
    enum access_pattern pattern;
    enum access_doubt doubt;
    bool is_exact;        /* the cost and the ideal hold whatever the parameters are */
    bool has_exact_lanes; /* and likewise the lanes */
    bool is_repeated;     /* by a loop, more often than was followed */
    bool is_partial;      /* it holds for a loop's first trips, and is not known for the rest */
    bool is_optional;     /* a parameter or the like can turn it off, with no branch around it */
    uint32_t width_bytes;
    uint32_t least_stride_bytes, most_stride_bytes; /* for ACCESS_STRIDED */
    double requests;  /* by each warp, as far as loops were followed; set for any instruction */
    double lanes;     /* likewise */
    double cost;      /* with the most favourable parameters, such as an aligned pointer */
    double most_cost; /* with the least favourable */
    double ideal_cost;
    double reloaded; /* the share of the values that it loads which their block had loaded before */
    double
        sure_excess; /* over the ideal, summed over the requests that each warp is sure to make */
};

/* Whether a cost that is known may yet not be the run's, other than by a guard. */
static inline bool access_is_tentative(const struct access *access)
{
    return access->doubt == ACCESS_UNSURE || access->is_partial || access->is_optional;
}

/* Whether a warp's threads are a word apart at most, in one stretch of memory. That takes L1 no
 * longer than whole words do, even if each thread wants only a byte, as of a pixel. */
static inline bool access_is_packed(const struct access *access)
{
    return access->pattern == ACCESS_STRIDED && access->least_stride_bytes >= access->width_bytes &&
           access->most_stride_bytes <= sizeof(uint32_t) &&
           access->cost <= access->lanes * access->most_stride_bytes / ACCESS_SECTOR_BYTES + 1;
}

static inline bool access_is_by_data(enum access_pattern pattern)
{
    return pattern >= ACCESS_WALK;
}

static inline bool access_is_resolved(enum access_pattern pattern)
{
    return pattern != ACCESS_NONE && pattern <= ACCESS_IRREGULAR;
}
