#include "analysis/output/text/ranges.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/model/job.h"
#include "analysis/model/name.h"
#include "analysis/output/text/job_phrases.h"
#include "analysis/util/memory.h"

enum {
    MOST_RANGES = 30,
    RANGE_CHARS = 40,
    PATH_CHARS = 80,
    KERNEL_CHARS = 40,
    MOST_INDENT = 8,
};

#define ESTIMATES_DIFFER 0.001

static const struct {
    const char *title;
    enum job_phrase_time figure;
} time_columns[] = {
    { "Wall", JOB_PHRASE_WALL },
    { "Idle", JOB_PHRASE_IDLE },
    { "Calls", JOB_PHRASE_CALLS },
};

static int compare_weights(const void *left, const void *right, void *context)
{
    const uint64_t *weights = context;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;

    return THEN(ORDER(weights[b], weights[a]), ORDER(a, b));
}

/* By index: the more of its GPU time and its wall time, and no less than that of any within it, so
 * that it is ranked before them. The caller frees it. */
static uint64_t *weigh_ranges(const struct profile *profile)
{
    uint64_t *weights = memory_array(profile->range_count, sizeof *weights);
    uint64_t *inner = memory_array(profile->range_count + 1, sizeof *inner); /* by depth */

    for (size_t i = profile->range_count; i-- > 0;) {
        const struct job_range *range = &profile->ranges[i];

        weights[i] = MAX(range->total_ns, job_range_time(range).wall_ns);
        weights[i] = MAX(weights[i], inner[range->depth + 1]);
        inner[range->depth + 1] = 0;
        inner[range->depth] = MAX(inner[range->depth], weights[i]);
    }
    free(inner);
    return weights;
}

/* By index: whether a range is among the count that have most time. The caller frees it. */
static bool *choose_ranges(const struct profile *profile, size_t count)
{
    size_t *ranked = memory_array(profile->range_count, sizeof *ranked);
    uint64_t *weights = weigh_ranges(profile);
    bool *chosen = memory_array(profile->range_count, sizeof *chosen);

    for (size_t i = 0; i < profile->range_count; i++)
        ranked[i] = i;
    qsort_r(ranked, profile->range_count, sizeof *ranked, compare_weights, weights);
    for (size_t i = 0; i < count; i++)
        chosen[ranked[i]] = true;
    free(weights);
    free(ranked);
    return chosen;
}

static void add_figure(struct doc *doc, const struct job_range *range, enum job_phrase_time which)
{
    struct job_phrase_figure figure = job_phrase_range_time(range, which);
    struct phrase text = isnan(figure.value)         ? phrase_printf("n/a")
                         : which == JOB_PHRASE_CALLS ? text_count((uint64_t)figure.value)
                                                     : text_figure(figure.value, METRIC_UNIT_NS);

    doc_keyed_cell(doc, phrase_printf("%s%s", text.text, figure.mark).text, figure.value);
}

static void add_time(struct doc *doc, const struct profile *profile, uint64_t ns, bool is_estimate)
{
    double pct = 100 * (double)ns / (double)MAX(job_ranged_kernel_ns(profile), 1);
    struct phrase time = phrase_printf("%s%s", text_figure((double)ns, METRIC_UNIT_NS).text,
                                       is_estimate ? JOB_ESTIMATE_MARK : "");

    doc_keyed_cell(doc, text_figure(pct, METRIC_UNIT_PCT).text, pct);
    doc_bar(doc, pct, 100);
    doc_keyed_cell(doc, time.text, (double)ns);
}

/* Where it is posted, indentation may not survive, so a range has its whole path. */
static void add_range(struct doc *doc, const struct profile *profile, size_t index, size_t times)
{
    const struct job_range *range = &profile->ranges[index];
    const struct profile_kernel *top = job_phrase_top_kernel(profile, index);
    size_t indent = doc->posted ? 0 : 2 * (size_t)MIN(range->depth, MOST_INDENT);
    const char *path = doc->posted ? doc_keep(doc, job_range_path(profile, index)) : range->name;
    const char *name = doc_keep(doc, job_phrase_range(range, path));
    size_t width = doc->posted ? PATH_CHARS : RANGE_CHARS - indent;
    const char *kernel = top ? profile->functions[top->function].label : "";

    doc_cell(doc, "");
    doc_span(doc, DOC_NAME, "%*s%s", (int)indent, "", doc_keep(doc, name_fit(name, width)));
    add_time(doc, profile, range->total_ns, range->untraced_ns);
    for (size_t i = 0; i < times; i++)
        add_figure(doc, range, time_columns[i].figure);
    doc_keyed_cell(doc, job_phrase_range_launches(profile, range).text, (double)range->launches);
    doc_cell(doc, doc_keep(doc, name_fit_among(profile, kernel,
                                               doc->drawn ? PATH_CHARS : KERNEL_CHARS)));
    doc_subject(doc, top);
}

static void add_outside(struct doc *doc, const struct profile *profile, size_t times)
{
    uint64_t outside_ns = job_ranged_kernel_ns(profile);
    uint64_t untraced_ns = profile->ranges_hold_untraced ? profile->untraced_kernel_ns : 0;

    for (size_t i = 0; i < profile->range_count; i = job_range_end(profile, i))
        outside_ns -= MIN(outside_ns, profile->ranges[i].total_ns);
    /* Rows and ranges each have their own estimate. */
    if ((double)outside_ns <= ESTIMATES_DIFFER * (double)untraced_ns || profile->scope)
        return;
    doc_cell(doc, "");
    doc_add(doc, "(in no range)");
    add_time(doc, profile, outside_ns, untraced_ns);
    for (size_t i = 0; i < times + 2; i++)
        doc_cell(doc, "");
}

void ranges_add_table(struct doc *doc, const struct profile *profile)
{
    size_t count = MIN(profile->range_count, MOST_RANGES);
    size_t times = job_ranges_are_timed(profile) ? COUNT(time_columns) : 0;

    if (!count)
        return;
    doc_break(doc);
    doc_section(doc, "Ranges");
    doc_table(doc, DOC_TABLE, NULL);
    doc_column(doc, "NVTX range", DOC_NAME, 0);
    doc_column(doc, "Time", DOC_NUMBER, 5);
    doc_column(doc, times ? "GPU" : "Total", DOC_NUMBER, 7);
    for (size_t i = 0; i < times; i++)
        doc_column(doc, time_columns[i].title, DOC_NUMBER, 7);
    doc_column(doc, "Launches", DOC_NUMBER, 0);
    doc_column(doc, "Top kernel", DOC_NAME, 0);

    bool *chosen = choose_ranges(profile, count);
    for (size_t i = 0; i < profile->range_count; i++) {
        if (chosen[i])
            add_range(doc, profile, i, times);
    }
    free(chosen);
    add_outside(doc, profile, times);
    if (count < profile->range_count)
        doc_block(doc, DOC_ITEM, "and %s with less time",
                  phrase_counted(profile->range_count - count, "range", "ranges").text);
    if (!profile->scope && !doc->posted)
        doc_block(doc, DOC_ITEM, "For one range's kernels, use `warptop report --range REGEX`.");
}
