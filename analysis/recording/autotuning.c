#include "analysis/recording/autotuning.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/model/generated.h"
#include "analysis/model/job.h"
#include "analysis/util/memory.h"

/* More GPU time than this is a phase of the program's own work, and no trial. */
#define LONGEST_TRIAL_NS 1000000000

/* Forms that a program uses in turn end within a step of each other. A dropped one ends sooner, by
 * at least this share of the time from the process's first kernel to its last. */
#define LEAST_SILENCE_PCT 5

/* On an H200, XLA's autotuner launched a candidate from 2 to 16 times. */
#define MOST_TRIAL_LAUNCHES 32

static int compare_names(const struct profile *profile, const struct profile_kernel *a,
                         const struct profile_kernel *b)
{
    if (a->device != b->device)
        return ORDER(a->device, b->device);
    return strcmp(profile->functions[a->function].mangled, profile->functions[b->function].mangled);
}

/* Within a name, the row that ran last comes first. */
static int compare_rows(const void *left, const void *right, void *profile)
{
    const struct profile_kernel *a = *(struct profile_kernel *const *)left;
    const struct profile_kernel *b = *(struct profile_kernel *const *)right;
    int order = compare_names(profile, a, b);

    return THEN(order, ORDER(b->last_end_ns, a->last_end_ns));
}

static bool is_brief(const struct profile_kernel *row)
{
    return row->last_end_ns && !row->untraced_launches && row->total_ns < LONGEST_TRIAL_NS;
}

static bool was_dropped(const struct profile *profile, const struct profile_kernel *row,
                        const struct profile_kernel *last)
{
    const struct job_activity *activity = job_activity_of(profile, row);

    return activity && is_brief(row) &&
           last->last_end_ns - row->last_end_ns > activity->span_ns / 100 * LEAST_SILENCE_PCT;
}

/* When XLA's autotuner last ran a kernel of its own, as it does after each trial; or 0. */
static uint64_t find_tuning_end(const struct profile *profile, struct profile_kernel **rows,
                                size_t count)
{
    uint64_t end_ns = 0;

    for (size_t i = 0; i < count; i++) {
        if (generated_is_autotuners(profile->functions[rows[i]->function].name))
            end_ns = MAX(end_ns, rows[i]->last_end_ns);
    }
    return end_ns;
}

/* Of the rows of one name, the latest first. XLA also tries a library's kernel, and if that wins,
 * no form is left to run on. */
static void mark_name(const struct profile *profile, struct profile_kernel **rows, size_t count,
                      uint64_t tuning_end_ns)
{
    bool has_forms = false;
    bool all_lost = rows[0]->last_end_ns && rows[0]->last_end_ns <= tuning_end_ns;

    for (size_t i = 0; i < count; i++) {
        bool is_other = profile_compare_code(&profile->functions[rows[0]->function],
                                             &profile->functions[rows[i]->function]) != 0;

        rows[i]->dropped = is_other && was_dropped(profile, rows[i], rows[0]);
        has_forms |= is_other;
        all_lost &= is_brief(rows[i]) && rows[i]->launches <= MOST_TRIAL_LAUNCHES;
    }
    for (size_t i = 0; has_forms && all_lost && i < count; i++)
        rows[i]->dropped = true;
}

void autotuning_mark_dropped(struct profile *profile, size_t first)
{
    size_t count = profile->kernel_count - first;
    struct profile_kernel **rows = memory_array(count, sizeof(void *));

    for (size_t i = 0; i < count; i++)
        rows[i] = &profile->kernels[first + i];
    qsort_r(rows, count, sizeof(void *), compare_rows, profile);

    uint64_t tuning_end_ns = find_tuning_end(profile, rows, count);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && compare_names(profile, rows[start], rows[end]) == 0)
            end++;
        mark_name(profile, rows + start, end - start, tuning_end_ns);
    }
    free(rows);
}
