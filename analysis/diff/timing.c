#include "analysis/diff/timing.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/util/util.h"

/* Two runs of the same code differ by clocks, placement and the state of the caches, however many
 * launches they make. */
#define BETWEEN_RUNS    0.02
#define STANDARD_ERRORS 3

/* Neighbouring launches drift together, so a run counts as at most this many observations. */
#define MOST_OBSERVATIONS 10

/* With fewer launches their spread says little, so at least this much is assumed. */
#define ENOUGH_LAUNCHES 5
#define ASSUMED_SPREAD  0.025

#define OUTLIER_STDDEVS 5
#define OUTLIER_EXCESS  0.03
#define WEIGHTY_SHARE   0.25

#define UNTRACED_DOUBT 0.5

#define STDDEVS_PER_MAD 1.4826 /* in a normal distribution */

const char *const timing_verdict_names[] = { "unknown", "same", "faster", "slower" };

struct moments {
    double count;
    double mean_ns;
    double squares_ns2; /* of the deviations from the mean */
};

static struct moments moments_of(const struct profile_kernel *kernel)
{
    double count = (double)kernel->timed_launches;
    double stddev_ns = kernel->metrics[METRIC_STDDEV_NS].value;

    return (struct moments){ count, kernel->metrics[METRIC_MEAN_NS].value,
                             stddev_ns * stddev_ns * (count - 1) };
}

/* Welford's update, backwards. */
static struct moments without(struct moments all, double launch_ns)
{
    double mean_ns = (all.mean_ns * all.count - launch_ns) / (all.count - 1);
    double removed_ns2 = (launch_ns - mean_ns) * (launch_ns - all.mean_ns);

    return (struct moments){ all.count - 1, mean_ns, fmax(all.squares_ns2 - removed_ns2, 0) };
}

static double stddev_of(struct moments moments)
{
    return moments.count > 1 ? sqrt(moments.squares_ns2 / (moments.count - 1)) : 0;
}

static double likely_stddev(struct moments moments)
{
    return fmax(stddev_of(moments),
                moments.count < ENOUGH_LAUNCHES ? ASSUMED_SPREAD * moments.mean_ns : 0);
}

static bool stands_out(double launch_ns, struct moments rest)
{
    return rest.mean_ns > 0 &&
           launch_ns - rest.mean_ns >
               fmax(OUTLIER_STDDEVS * likely_stddev(rest), OUTLIER_EXCESS * rest.mean_ns);
}

static size_t slowest_slot(const struct profile_kernel *kernel, size_t from)
{
    size_t slowest = from;

    for (size_t i = from; i < kernel->history_count; i++)
        slowest = kernel->history_ns[i] > kernel->history_ns[slowest] ? i : slowest;
    return slowest;
}

static struct moments steady_moments(const struct profile_kernel *kernel)
{
    struct moments all = moments_of(kernel);

    if (all.count < 3)
        return all;

    /* Until the history is full, each of its slots is one launch. */
    if (all.count >= ENOUGH_LAUNCHES && kernel->history_count == kernel->timed_launches) {
        double first_ns = kernel->history_ns[0];
        double later_ns = kernel->history_ns[slowest_slot(kernel, 1)];
        struct moments rest = without(without(all, first_ns), later_ns);

        if (stands_out(first_ns, rest) && stands_out(later_ns, rest))
            return rest;
    }

    struct moments rest = without(all, (double)kernel->max_ns);
    return stands_out((double)kernel->max_ns, rest) ? rest : all;
}

static int compare_doubles(const void *a, const void *b)
{
    return ORDER(*(const double *)a, *(const double *)b);
}

static double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* How far the time wandered during the run, by a measure that outliers do not move. */
static double drift_ns(const struct profile_kernel *kernel)
{
    double slots[RECORD_HISTORY_SLOTS];
    size_t count = kernel->history_count;

    if (count < ENOUGH_LAUNCHES)
        return 0;
    for (size_t i = 0; i < count; i++)
        slots[i] = kernel->history_ns[i];

    double middle = median(slots, count);
    for (size_t i = 0; i < count; i++)
        slots[i] = fabs(slots[i] - middle);
    return STDDEVS_PER_MAD * median(slots, count);
}

static bool is_timed(const struct profile_kernel *kernel)
{
    return kernel && kernel->timed_launches && kernel->metrics[METRIC_MEAN_NS].value > 0;
}

/* Untraced launches count at the mean of a few traced ones. How far that moved the row's mean shows
 * how much those few may be out by. */
static double untraced_error_ns(const struct profile_kernel *kernel)
{
    double traced_ns = (double)kernel->total_ns - (double)kernel->untraced_ns;
    double launches = (double)kernel->timed_launches + (double)kernel->capture.launches;
    double moved_ns = fabs(kernel->metrics[METRIC_MEAN_NS].value - traced_ns / launches);

    return kernel->untraced_launches ? timing_error_within(UNTRACED_DOUBT * moved_ns) : 0;
}

/* The mean is of untraced launches too, so leaving an outlier out moves it less. */
static struct timing timing_from(const struct profile_kernel *kernel, struct moments kept)
{
    struct moments all = moments_of(kernel);
    double untraced = (double)kernel->untraced_launches;
    double unseen_ns = (double)kernel->untraced_error_ns / (all.count + untraced);
    double error_ns =
        fmax(likely_stddev(kept) / sqrt(kept.count), drift_ns(kernel) / sqrt(MOST_OBSERVATIONS));

    return (struct timing){
        .launches = kernel->timed_launches,
        .outliers = (unsigned)((double)kernel->timed_launches - kept.count),
        .mean_ns = kept.mean_ns + (all.mean_ns - kept.mean_ns) * untraced / (all.count + untraced),
        .stddev_ns = stddev_of(kept),
        .error_ns = hypot(hypot(error_ns, unseen_ns), untraced_error_ns(kernel)),
        .unseen_ns = unseen_ns,
    };
}

struct timing timing_of(const struct profile_kernel *kernel)
{
    return is_timed(kernel) ? timing_from(kernel, steady_moments(kernel)) : (struct timing){ 0 };
}

struct timing timing_whole(const struct profile_kernel *kernel)
{
    return is_timed(kernel) ? timing_from(kernel, moments_of(kernel)) : (struct timing){ 0 };
}

static bool outliers_weigh(const struct profile_kernel *kernel)
{
    return timing_of(kernel).mean_ns < (1 - WEIGHTY_SHARE) * timing_whole(kernel).mean_ns;
}

/* Outliers that hold much of the time, at the same point of two runs, are part of the work. */
static bool outliers_recur(const struct profile_kernel *a, const struct profile_kernel *b)
{
    return outliers_weigh(a) && outliers_weigh(b) &&
           (a->timed_launches != b->timed_launches || slowest_slot(a, 0) == slowest_slot(b, 0));
}

static struct timing_change judge(struct timing old, struct timing new, double error_ns)
{
    struct timing_change change = { .old = old, .new = new, .error_ns = error_ns };

    if (!old.launches || !new.launches)
        return change;
    change.pct = 100 * (new.mean_ns - old.mean_ns) / old.mean_ns;
    change.noise_pct =
        100 * hypot(BETWEEN_RUNS * old.mean_ns + TIMING_TIMER_STEP_NS, STANDARD_ERRORS * error_ns) /
        old.mean_ns;
    change.verdict = fabs(change.pct) <= change.noise_pct ? TIMING_SAME
                     : change.pct < 0                     ? TIMING_FASTER
                                                          : TIMING_SLOWER;
    return change;
}

double timing_error_within(double bound_ns)
{
    return bound_ns / STANDARD_ERRORS;
}

double timing_unseen_pct(const struct timing_change *change)
{
    return 100 * STANDARD_ERRORS * hypot(change->old.unseen_ns, change->new.unseen_ns) /
           change->old.mean_ns;
}

struct timing_change timing_judge(struct timing old, struct timing new)
{
    return judge(old, new, hypot(old.error_ns, new.error_ns));
}

/* Where launches do unequal work, as the levels of a search do, their spread is not noise. Two runs
 * of as many launches can be laid side by side, and the noise is what one ratio leaves unexplained.
 */
static double paired_error_ns(const struct profile_kernel *old, const struct profile_kernel *new)
{
    size_t count = old->history_count;
    double ratio = moments_of(new).mean_ns / moments_of(old).mean_ns;
    double squares_ns2 = 0;

    if (old->timed_launches != new->timed_launches || count != new->history_count ||
        count < ENOUGH_LAUNCHES || old->untraced_launches || new->untraced_launches)
        return INFINITY;
    for (size_t i = 0; i < count; i++)
        squares_ns2 += pow(new->history_ns[i] - ratio * old->history_ns[i], 2);
    return sqrt(squares_ns2 / (double)(count - 1) / (double)MIN(count, MOST_OBSERVATIONS));
}

struct timing_change timing_compare(const struct profile_kernel *old,
                                    const struct profile_kernel *new)
{
    struct timing before = timing_of(old);
    struct timing after = timing_of(new);

    if (!is_timed(old) || !is_timed(new))
        return judge(before, after, 0);
    if (outliers_recur(old, new)) {
        before = timing_whole(old);
        after = timing_whole(new);
    }
    return judge(before, after,
                 fmin(hypot(before.error_ns, after.error_ns), paired_error_ns(old, new)));
}
