#include "analysis/findings/overview.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/model/job.h"
#include "analysis/util/memory.h"

static void add_activity(struct job_activity *sum, const struct job_activity *more)
{
    uint64_t held_ns = (uint64_t)sum->held_ns + MIN((uint64_t)more->held_ns, more->long_gap_ns);

    sum->span_ns += more->span_ns;
    sum->kernel_ns += more->kernel_ns;
    sum->copy_only_ns += more->copy_only_ns;
    sum->short_gap_ns += more->short_gap_ns;
    sum->long_gap_ns += more->long_gap_ns;
    sum->held_ns = sum->held_ns < 0 || more->held_ns < 0 ? -1 : (int64_t)MIN(held_ns, INT64_MAX);
    for (size_t kind = 0; kind < RECORD_COPY_KIND_COUNT; kind++) {
        sum->copies[kind].count += more->copies[kind].count;
        sum->copies[kind].bytes += more->copies[kind].bytes;
        sum->copies[kind].pageable_bytes += more->copies[kind].pageable_bytes;
        sum->copies[kind].total_ns += more->copies[kind].total_ns;
    }
}

static void add_bound(struct overview *overview, const struct kernel_sum *sum)
{
    const struct findings_verdict *verdict =
        &findings_of_kernel(overview->profile, sum->lead)->verdict;
    size_t at = 0;

    while (at < overview->bound_count && strcmp(findings_label(overview->bounds[at].verdict).text,
                                                findings_label(verdict).text) != 0)
        at++;
    if (at == overview->bound_count)
        APPEND(overview->bounds, overview->bound_count,
               (struct overview_bound){ verdict, .heaviest = sum->lead });
    overview->bounds[at].kernel_count++;
    overview->bounds[at].time_pct += sum->time_pct.value;
}

/* Rows that --kernel, --rank or --range leaves out do not count as having no verdict. */
static void add_shares(struct overview *overview)
{
    double judged_pct = 0;
    double from_stalls_pct = 0;
    double shown_pct = 0;

    for (size_t i = 0; i < overview->bound_count; i++) {
        if (overview->bounds[i].verdict->bound != FINDINGS_UNKNOWN)
            judged_pct += overview->bounds[i].time_pct;
        if (overview->bounds[i].verdict->is_from_stalls)
            from_stalls_pct += overview->bounds[i].time_pct;
    }
    for (size_t i = 0; i < overview->sums.shape_count; i++)
        shown_pct += overview->sums.shapes[i].time_pct.value;
    if (shown_pct > 0) {
        overview->judged_pct = 100 * judged_pct / shown_pct;
        overview->from_stalls_pct = 100 * from_stalls_pct / shown_pct;
    }
}

/* Shares are rounded, so that a snapshot's ten digits give the order that the recording gave. */
static int compare_bounds(const void *left, const void *right)
{
    const struct overview_bound *a = left;
    const struct overview_bound *b = right;

    return THEN(ORDER(round(1e4 * b->time_pct), round(1e4 * a->time_pct)),
                ORDER(a->heaviest, b->heaviest));
}

void overview_init(struct overview *overview, const struct profile *profile)
{
    *overview = (struct overview){ .profile = profile };
    kernel_sums_init(&overview->sums, profile);
    overview->ranks = ranks_compare(profile, &overview->sums);
    for (size_t i = 0; i < profile->activity_count; i++) {
        struct job_activity whole = job_activity_extrapolated(profile, &profile->activities[i]);

        add_activity(&overview->activity, &whole);
        overview->untraced_ns += profile->activities[i].untraced_ns;
        overview->span_count += profile->activities[i].span_ns > 0;
    }
    for (size_t i = 0, count = findings_ranked_count(&overview->sums); i < count; i++)
        add_bound(overview, &overview->sums.shapes[i]);
    if (overview->bound_count)
        qsort(overview->bounds, overview->bound_count, sizeof *overview->bounds, compare_bounds);
    add_shares(overview);
}

void overview_deinit(struct overview *overview)
{
    kernel_sums_deinit(&overview->sums);
    free(overview->bounds);
}

double overview_idle_pct(const struct overview *overview)
{
    const struct job_activity *activity = &overview->activity;
    double held_ns =
        activity->held_ns < 0 ? (double)overview->profile->held_ns : (double)activity->held_ns;

    return 100 * fmax((double)activity->long_gap_ns - held_ns, 0) /
           fmax((double)activity->span_ns, 1);
}
