#include "analysis/completion/picks.h"

#include <math.h>

#include "analysis/recording/varying_grids.h"
#include "analysis/util/util.h"

#define ALIKE_SPREAD 0.15 /* of the mean */
/* Late enough for warm caches, and early enough for a program that loops by the clock. */
#define ALIKE_LAUNCH 4

/* The trace slows brief blocks, and counting adds to the start and end of a launch. */
#define MOST_FASTER 2.0
#define MOST_SLOWER 1.5
#define SLACK_NS    10e3

static bool are_alike(const struct profile_kernel *kernel)
{
    const struct reading *spread = &kernel->metrics[METRIC_STDDEV_NS];

    return !kernel->folded &&
           (spread->source == READING_UNKNOWN ||
            spread->value <= ALIKE_SPREAD * kernel->metrics[METRIC_MEAN_NS].value);
}

static void add_pick(struct picks *picks, struct pick pick)
{
    struct pick *latest = picks->count ? &picks->each[picks->count - 1] : NULL;

    if (latest && latest->launch == pick.launch) {
        latest->time_share += pick.time_share;
        latest->weight += pick.weight;
    } else {
        picks->each[picks->count++] = pick;
    }
}

/* A launch is picked with a chance in proportion to its time, as far as the history tells that, and
 * weighed by the inverse (Horvitz and Thompson's estimator). */
static void pick_by_time(const struct profile_kernel *kernel, size_t count, struct picks *picks)
{
    double launches = (double)kernel->launches;
    double width = varying_grids_launches_per_slot(kernel->launches);
    double slot_ns[RECORD_HISTORY_SLOTS] = { 0 }, total_ns = 0, before_ns = 0;
    size_t slot = 0;

    for (size_t i = 0; i < kernel->history_count; i++) {
        slot_ns[i] = kernel->history_ns[i] * fmax(fmin(width, launches - (double)i * width), 0);
        total_ns += slot_ns[i];
    }
    for (size_t i = 0; i < count && total_ns > 0; i++) {
        double at_ns = ((double)i + 0.5) / (double)count * total_ns;

        while (before_ns + slot_ns[slot] <= at_ns)
            before_ns += slot_ns[slot++];

        double each_ns = kernel->history_ns[slot];
        add_pick(picks,
                 (struct pick){
                     .launch = (uint64_t)((double)slot * width + (at_ns - before_ns) / each_ns),
                     .time_share = 1 / (double)count,
                     .weight = total_ns / launches / each_ns / (double)count,
                 });
    }
}

static void pick_evenly(uint64_t launches, size_t count, struct picks *picks)
{
    for (size_t i = 0; i < count; i++)
        add_pick(picks,
                 (struct pick){ (uint64_t)(((double)i + 0.5) / (double)count * (double)launches),
                                1 / (double)count, 1 / (double)count });
}

struct picks picks_choose(const struct profile_kernel *kernel, size_t most)
{
    uint64_t launches = kernel->launches - kernel->graph_launches;
    struct picks picks = { 0 };

    if (are_alike(kernel)) {
        add_pick(&picks, (struct pick){ MIN(launches / 2, ALIKE_LAUNCH), 1, 1 });
        return picks;
    }
    most = MIN(most, PLAN_MOST_WANTED);
    picks.is_estimate = launches > most || kernel->graph_launches;
    if (launches > most && launches == kernel->launches && launches == kernel->timed_launches)
        pick_by_time(kernel, most, &picks);
    if (!picks.count)
        pick_evenly(launches, MIN(launches, most), &picks);
    return picks;
}

bool picks_agree(const struct profile_kernel *kernel, double duration_ns)
{
    /* Alone, one that shared the GPU may be any amount faster. */
    double least_ns = kernel->overlapped_launches ? 0 : (double)kernel->min_ns / MOST_FASTER;

    return !kernel->timed_launches ||
           (duration_ns >= least_ns - SLACK_NS &&
            duration_ns <= (double)kernel->max_ns * MOST_SLOWER + SLACK_NS);
}

bool picks_combine(const struct picks *picks, const struct plan_result *const *results,
                   struct record_exact *ret)
{
    double sums[RECORD_EXACT_VALUE_COUNT] = { 0 }, weights[RECORD_EXACT_VALUE_COUNT] = { 0 };
    double reached = 0;

    for (size_t i = 0; i < picks->count; i++)
        reached += results[i] ? picks->each[i].time_share : 0;
    if (reached < 0.5)
        return false;
    for (size_t i = 0; i < picks->count; i++) {
        for (int id = 0; results[i] && id < RECORD_EXACT_VALUE_COUNT; id++) {
            double weight = picks->each[i].weight / reached;

            if (!record_exact_is_amount(id))
                weight *= results[i]->values[RECORD_EXACT_DURATION_NS];
            if (results[i]->known >> id & 1) {
                sums[id] += weight * results[i]->values[id];
                weights[id] += weight;
            }
        }
    }
    for (int id = 0; id < RECORD_EXACT_VALUE_COUNT; id++) {
        if (weights[id] > 0) {
            ret->values[id] = record_exact_is_amount(id) ? sums[id] : sums[id] / weights[id];
            ret->known |= UINT64_C(1) << id;
        }
    }
    return true;
}
