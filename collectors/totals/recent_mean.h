/* recent_mean.h: the mean duration of some launches, in the latest traced spans to have timed any.
 * Launches in the pause that follows count at that. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/param.h>

/* The spans before the latest count as at most this many like it, however long they were. */
#define RECENT_MEAN_EARLIER_SPANS 7

struct recent_sum {
    double launches, total_ns;
};

/* Zeroed is empty. */
struct recent_mean {
    uint64_t span; /* the latest's number */
    struct recent_sum latest, previous;
    struct recent_sum earlier; /* all before the latest, faded */
    double step_ns;            /* the largest between two of those, faded likewise */
};

static inline double recent_sum_ns(struct recent_sum sum, double otherwise_ns)
{
    return sum.launches > 0 ? sum.total_ns / sum.launches : otherwise_ns;
}

/* A span of a few slow launches is as large as one of many quick ones. */
static inline double recent_mean_fading(const struct recent_mean *mean)
{
    double size = MAX(mean->latest.launches / MAX(mean->earlier.launches, 1),
                      mean->latest.total_ns / MAX(mean->earlier.total_ns, 1));

    return MIN(RECENT_MEAN_EARLIER_SPANS * size, 1);
}

static inline struct recent_sum recent_mean_pool(const struct recent_mean *mean)
{
    double fading = recent_mean_fading(mean);

    return (struct recent_sum){ mean->latest.launches + fading * mean->earlier.launches,
                                mean->latest.total_ns + fading * mean->earlier.total_ns };
}

/* A step is what the smaller of two neighbouring spans would gain or lose at the other's mean. */
static inline double recent_mean_step_ns(const struct recent_mean *mean)
{
    double each_ns = recent_sum_ns(mean->latest, 0) - recent_sum_ns(mean->previous, 0);
    double step_ns = MAX(each_ns, -each_ns) * MIN(mean->latest.launches, mean->previous.launches);

    return MAX(step_ns, recent_mean_fading(mean) * mean->step_ns);
}

/* duration_ns is 0 for a launch with no times. */
static inline void recent_mean_add(struct recent_mean *mean, uint64_t span, uint64_t duration_ns)
{
    if (!duration_ns)
        return;
    if (mean->span != span)
        *mean = (struct recent_mean){ .span = span,
                                      .previous = mean->latest,
                                      .earlier = recent_mean_pool(mean),
                                      .step_ns = recent_mean_step_ns(mean) };
    mean->latest.launches++;
    mean->latest.total_ns += (double)duration_ns;
}

/* The latest span alone follows a lasting change at once, but may have seen only one phase of a
 * cycle. The caller says whether it is typical of the pause. */
static inline double recent_mean_ns(const struct recent_mean *mean, bool is_typical,
                                    double otherwise_ns)
{
    return recent_sum_ns(is_typical ? mean->latest : recent_mean_pool(mean), otherwise_ns);
}

/* About the standard error of that over several pauses: half of the scatter of the spans' means. */
static inline double recent_mean_error_ns(const struct recent_mean *mean)
{
    return 2 * recent_mean_step_ns(mean) / MAX(recent_mean_pool(mean).launches, 1);
}
