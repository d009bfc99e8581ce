/* recent_mean.h: the mean duration of some launches, in the latest traced span to have timed any.
 * Launches in the pause that follows count at that. */
#pragma once

#include <stdint.h>

/* Zeroed is empty. */
struct recent_mean {
    uint64_t span; /* its number */
    uint64_t launches, total_ns;
};

/* duration_ns is 0 for a launch with no times. */
static inline void recent_mean_add(struct recent_mean *mean, uint64_t span, uint64_t duration_ns)
{
    if (!duration_ns)
        return;
    if (mean->span != span)
        *mean = (struct recent_mean){ .span = span };
    mean->launches++;
    mean->total_ns += duration_ns;
}

static inline double recent_mean_ns(const struct recent_mean *mean, double otherwise_ns)
{
    return mean->launches ? (double)mean->total_ns / (double)mean->launches : otherwise_ns;
}
