/* timing.h: whether two times differ by more than two runs of the same code would. Pure arithmetic;
 * docs/tuning.md gives the rules and the measurements behind them. */
#pragma once

#include "analysis/model/profile.h"

/* The GPU's timer moves in steps. */
#define TIMING_TIMER_STEP_NS 32

/* Of one launch; for a sum, of all of them. Zeroed means that nothing was timed. */
struct timing {
    uint64_t launches; /* those that were timed, outliers included */
    unsigned outliers; /* a cold first launch and the slowest, where they stand far from the rest */
    double mean_ns;    /* these leave the outliers out */
    double stddev_ns;
    double error_ns;  /* the standard error of mean_ns */
    double unseen_ns; /* the part of that which comes of its traced spans differing, or being few */
};

enum timing_verdict {
    TIMING_UNKNOWN,
    TIMING_SAME,
    TIMING_FASTER,
    TIMING_SLOWER,
};

/* As in JSON: "unknown", "same", "faster", "slower". */
extern const char *const timing_verdict_names[];

struct timing_change {
    struct timing old;
    struct timing new;
    enum timing_verdict verdict;
    double pct;       /* of the old time; above 0 is slower */
    double noise_pct; /* how large a change has to be to count */
    double error_ns;  /* the standard error of the difference */
};

struct timing timing_of(const struct profile_kernel *kernel);

/* With the outliers left in. */
struct timing timing_whole(const struct profile_kernel *kernel);

/* The standard error under which a change of up to bound_ns is noise. */
double timing_error_within(double bound_ns);

/* How large a change could hide in the launches that went untraced. */
double timing_unseen_pct(const struct timing_change *change);

struct timing_change timing_judge(struct timing old, struct timing new);

/* Either row may be NULL, and the verdict is then unknown. */
struct timing_change timing_compare(const struct profile_kernel *old,
                                    const struct profile_kernel *new);
