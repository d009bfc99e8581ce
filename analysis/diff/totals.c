#include "analysis/diff/totals.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/diff/pairing.h"
#include "analysis/model/job.h"
#include "analysis/model/phrases.h"
#include "analysis/util/hash.h"
#include "analysis/util/memory.h"

/* A launch that overran by more than a few time slices was not merely interrupted. */
#define MOST_INTERRUPTION_NS 10e6

/* How far these may differ between two runs of one program, as shares of themselves. */
#define OVERRUN_DOUBT  0.25
#define ESTIMATE_DOUBT 0.1

/* Launches with no times count at their row's mean, up to this share of the run's kernel time. */
#define MOST_UNTIMED_SHARE 0.01

static double excess_of(const struct profile_kernel *kernel, const struct timing *each)
{
    return (timing_whole(kernel).mean_ns - each->mean_ns) *
           ((double)kernel->timed_launches + (double)kernel->untraced_launches);
}

static double interruptions_of(const struct profile_kernel *kernel, const struct timing *each)
{
    return fmin(excess_of(kernel, each), each->outliers * MOST_INTERRUPTION_NS);
}

struct timing totals_of_row(const struct profile_kernel *kernel, const struct timing *each)
{
    if (!kernel)
        return (struct timing){ 0 };

    double launches = (double)kernel->launches;
    double uncounted =
        fmax((double)kernel->untraced_launches - (double)kernel->counted_launches, 0);
    double overrun_ns = excess_of(kernel, each) - interruptions_of(kernel, each);
    double untimed_ns = each->launches ? 0 : (double)kernel->total_ns;
    double doubt_ns = TIMING_TIMER_STEP_NS * launches + OVERRUN_DOUBT * overrun_ns +
                      ESTIMATE_DOUBT * (each->mean_ns * uncounted + untimed_ns);
    double total_ns = each->mean_ns * launches + overrun_ns + untimed_ns;

    return (struct timing){
        .launches = total_ns > 0 ? kernel->launches : 0,
        .outliers = each->outliers,
        .mean_ns = total_ns,
        .error_ns = hypot(each->error_ns * launches, timing_error_within(doubt_ns)),
    };
}

static int compare_keys(const void *left, const void *right)
{
    const struct totals_kernel *a = left;
    const struct totals_kernel *b = right;

    return ORDER(a->key, b->key);
}

void totals_add(struct totals_kernel *sum, const struct totals_kernel *kernel)
{
    sum->launches += kernel->launches;
    sum->threads += kernel->threads;
    sum->time_ns += kernel->time_ns;
}

static void merge_names(struct totals *totals, size_t count)
{
    struct totals_kernel *kernels = totals->kernels;

    qsort(kernels, count, sizeof *kernels, compare_keys);
    for (size_t i = 0; i < count; i++) {
        if (i && kernels[totals->kernel_count - 1].key == kernels[i].key)
            totals_add(&kernels[totals->kernel_count - 1], &kernels[i]);
        else
            kernels[totals->kernel_count++] = kernels[i];
    }
}

static void add_rows(struct totals *totals, const struct profile *profile)
{
    totals->kernels = memory_array(profile->kernel_count, sizeof *totals->kernels);
    for (size_t i = 0; i < profile->kernel_count; i++) {
        const struct profile_kernel *kernel = &profile->kernels[i];
        struct timing each = timing_of(kernel);
        struct timing all = totals_of_row(kernel, &each);
        char *stem = pairing_stem(profile->functions[kernel->function].name);
        double launches = (double)kernel->launches;

        totals->kernels[i] =
            (struct totals_kernel){ hash_bytes(0, stem, strlen(stem)), launches,
                                    launches * (double)pairing_threads(kernel), all.mean_ns };
        free(stem);
        totals->launches += launches;
        totals->kernel_ns += all.mean_ns;
        totals->outliers_ns += interruptions_of(kernel, &each);
        if (i == 0) {
            totals->main = *kernel;
        } else {
            totals->rest.mean_ns += all.mean_ns;
            totals->rest.outliers += all.outliers;
            totals->rest.error_ns = hypot(totals->rest.error_ns, all.error_ns);
        }
    }
    merge_names(totals, profile->kernel_count);
}

static double timed_ns_of(const struct profile_kernel *kernel)
{
    double timed = (double)kernel->timed_launches;

    if (!kernel->untraced_launches || !kernel->timed_launches)
        return timing_whole(kernel).mean_ns * timed;
    return fmax((double)kernel->total_ns - (double)kernel->untraced_ns, 0) * timed /
           (timed + (double)kernel->capture.launches);
}

/* The timeline has only the launches that were timed, so it gives the overlap as a ratio. */
static void add_activities(struct totals *totals, const struct profile *profile)
{
    double timed_ns = 0;
    double running_ns = 0;

    for (size_t i = 0; i < profile->kernel_count; i++)
        timed_ns += timed_ns_of(&profile->kernels[i]);
    for (size_t i = 0; i < profile->activity_count; i++) {
        struct job_activity whole = job_activity_extrapolated(profile, &profile->activities[i]);

        running_ns += (double)profile->activities[i].kernel_ns;
        totals->copy_ns += (double)whole.copy_only_ns;
        totals->short_gap_ns += (double)whole.short_gap_ns;
    }
    totals->unshared = running_ns > 0 && running_ns < timed_ns ? running_ns / timed_ns : 1;
    for (size_t i = 0; i < profile->process_count; i++)
        totals->tracing_ns += (double)profile->processes[i].tracing_ns;
}

/* Holding one process may or may not delay the others, so with several the held time is a range. So
 * it is where only the run's total is known, which includes holds that left the GPU busy. */
static void find_span(struct totals *totals, const struct profile *profile)
{
    uint64_t first_ns = UINT64_MAX;
    uint64_t last_ns = 0;
    double spans_ns = 0;
    double longest_gaps_ns = 0;
    size_t count = 0;

    for (size_t i = 0; i < profile->activity_count; i++) {
        const struct job_activity *activity = &profile->activities[i];
        double gaps_ns = (double)job_activity_extrapolated(profile, activity).long_gap_ns;
        double held_ns = fmin(fmax((double)activity->held_ns, 0), gaps_ns);

        if (!activity->span_ns)
            continue;
        first_ns = MIN(first_ns, activity->start_ns);
        last_ns = MAX(last_ns, activity->start_ns + activity->span_ns);
        spans_ns += (double)activity->span_ns;
        longest_gaps_ns = fmax(longest_gaps_ns, gaps_ns);
        totals->least_held_ns = count++ ? fmin(totals->least_held_ns, held_ns) : held_ns;
        totals->most_held_ns +=
            activity->held_ns < 0 ? fmin(gaps_ns, (double)profile->held_ns) : held_ns;
    }
    totals->wall_ns = count ? (double)(last_ns - first_ns) : totals->kernel_ns;

    double gaps_ns = longest_gaps_ns + fmax(totals->wall_ns - spans_ns, 0) * (count > 0);
    totals->most_held_ns = fmin(totals->most_held_ns, gaps_ns);
    totals->idle_ns = gaps_ns - totals->least_held_ns;
    totals->outliers_ns *= totals->unshared / fmax((double)count, 1);

    /* Captured launches run inside holds, so taking those out would take work out. */
    totals->has_span = count == 1 || (count > 1 && first_ns > 0);
    for (size_t i = 0; i < profile->kernel_count; i++)
        totals->has_span &= !profile->kernels[i].capture.launches;
}

/* warptop 0.1.0 had no flag for this, and its stored runs tell it by these words alone. */
static bool has_stopped(const struct profile_process *process)
{
    static const char *const openings[] = { "Nothing is collected", "Collection stopped",
                                            "Kernels are no longer traced",
                                            "Kernels went untraced" };
    bool stopped = process->stopped;

    for (size_t i = 0; process->problem && i < COUNT(openings); i++)
        stopped |= strncmp(process->problem, openings[i], strlen(openings[i])) == 0;
    return stopped;
}

static char *find_lost_times(double kernel_ns, const struct profile *profile)
{
    uint64_t untimed = 0;
    double untimed_ns = 0;

    if (profile->left_out_count)
        return memory_printf("lacks %s (%s)%s", profile->left_out[0].name, profile->left_out[0].why,
                             profile->left_out_count > 1 ? " and more" : "");
    if (profile->lost_records)
        return memory_printf("lost %s",
                             phrase_counted(profile->lost_records, "record", "records").text);
    for (size_t i = 0; i < profile->kernel_count; i++) {
        uint64_t count = job_untimed(&profile->kernels[i]);
        struct timing each = timing_of(&profile->kernels[i]);

        untimed += count;
        if (count)
            untimed_ns += each.launches ? each.mean_ns * (double)count : INFINITY;
    }
    if (untimed_ns > MOST_UNTIMED_SHARE * kernel_ns)
        return memory_printf("has no times for %s",
                             phrase_counted(untimed, "launch", "launches").text);
    for (size_t i = 0; i < profile->process_count; i++) {
        if (has_stopped(&profile->processes[i]))
            return memory_strdup("was not traced to its end");
    }
    return NULL;
}

static char *find_bad_end(const struct profile *profile)
{
    if (profile->exit_signal)
        return memory_printf("was ended by signal %u", profile->exit_signal);
    if (profile->exit_status)
        return memory_printf("exited with status %u", profile->exit_status);
    if (job_has_process(profile, PROFILE_CUT_SHORT))
        return memory_strdup("was cut short");
    return job_has_process(profile, PROFILE_RUNNING) ? memory_strdup("has not ended") : NULL;
}

void totals_init(struct totals *totals, const struct profile *profile)
{
    *totals = (struct totals){
        .lacks_warmup = job_leaves_out_warmup(profile),
        .rows_only = profile->hidden_kernels || profile->by_range ||
                     job_has_process(profile, PROFILE_RUNNING),
    };
    add_rows(totals, profile);
    add_activities(totals, profile);
    find_span(totals, profile);
    totals->flaw = find_lost_times(totals->kernel_ns, profile);
    totals->lacks_times = totals->flaw != NULL;
    if (!totals->flaw)
        totals->flaw = find_bad_end(profile);
}

char *totals_flaw(const struct profile *profile)
{
    char *flaw = find_lost_times((double)profile->kernel_ns, profile);

    return flaw ? flaw : find_bad_end(profile);
}

void totals_deinit(struct totals *totals)
{
    free(totals->flaw);
    free(totals->kernels);
}
