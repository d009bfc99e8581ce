#include "analysis/output/text/columns.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/model/job.h"
#include "analysis/model/name.h"
#include "analysis/model/profile_code.h"
#include "analysis/util/text.h"

#define LABEL_CHARS 80

static struct phrase label_words(const char *label)
{
    char *printable = text_printable(label);
    struct phrase words =
        phrase_printf(" %.*s", (int)text_prefix_bytes(printable, LABEL_CHARS), printable);

    free(printable);
    return words;
}

static struct phrase qualifier(const struct profile *profile, const struct profile_kernel *kernel,
                               unsigned parts)
{
    const struct profile_function *function = &profile->functions[kernel->function];
    struct phrase words =
        phrase_printf("%s", profile_code_is_debug(profile, function) ? " -G" : "");

    if (function->form)
        phrase_join(
            &words, "",
            phrase_printf(" form %u%s", function->form, kernel->dropped ? " (dropped)" : "").text);
    if (parts & COLUMNS_SHAPE && function->kernel_count > 1)
        phrase_join(&words, "", phrase_printf(" %s", phrase_shape(kernel).text).text);
    if (parts & COLUMNS_OWNER && profile->device_count > 1)
        phrase_join(&words, "", label_words(profile->devices[kernel->device].label).text);
    if (parts & COLUMNS_OWNER && profile->process_count > 1)
        phrase_join(&words, "", label_words(profile->processes[kernel->process].label).text);
    return words;
}

struct phrase columns_qualifier(const struct profile *profile, const struct profile_kernel *kernel)
{
    return qualifier(profile, kernel, COLUMNS_SHAPE | COLUMNS_OWNER);
}

static void add_label(struct doc *doc, const struct profile *profile,
                      const struct profile_kernel *kernel, size_t name_chars)
{
    const char *name = profile->functions[kernel->function].label;

    doc_span(doc, DOC_NAME, "%s", doc_keep(doc, name_fit_among(profile, name, name_chars)));
    doc_subject(doc, kernel);
}

void columns_add_name(struct doc *doc, const struct profile *profile,
                      const struct profile_kernel *kernel, size_t name_chars, unsigned parts)
{
    add_label(doc, profile, kernel, name_chars);
    doc_add(doc, "%s", qualifier(profile, kernel, parts).text);
}

void columns_add_verdict(struct doc *doc, const struct findings *findings)
{
    enum doc_style style = findings->verdict.is_problem                       ? DOC_WARNING
                           : findings->count && findings->headroom.is_at_roof ? DOC_GOOD
                                                                              : DOC_PLAIN;

    doc_span(doc, style, "%s", findings_label(&findings->verdict).text);
}

void columns_add_bar(struct doc *doc, const struct reading *reading, enum metric_unit unit)
{
    if (reading->source == READING_UNKNOWN)
        return;
    if (unit == METRIC_UNIT_PCT)
        doc_bar(doc, reading->value, reading->has_limit ? reading->limit : 100);
    else if (reading->has_limit)
        doc_bar(doc, 100 * reading->value / reading->limit, 100);
}

void columns_add_share(struct doc *doc, const char *label, double pct, struct phrase marks)
{
    doc_begin(doc, DOC_FIELD, label);
    doc_span(doc, DOC_NUMBER, "%5s%s", text_figure(pct, METRIC_UNIT_PCT).text, marks.text);
    doc_bar(doc, pct, 100);
    doc_add(doc, " ");
}

/* A cell that sorts by the reading, and has its bar. The table shows a rate as a share. */
static void add_reading(struct doc *doc, struct phrase words, const struct reading *reading,
                        enum metric_unit unit)
{
    double key = reading->value / (unit == METRIC_UNIT_BYTES_PER_S ? reading->limit : 1);

    doc_keyed_cell(doc, words.text, reading->source == READING_UNKNOWN ? NAN : key);
    columns_add_bar(doc, reading, unit);
}

static void add_metric(struct doc *doc, const struct reading *reading, enum metric_unit unit)
{
    add_reading(doc, phrase_value(reading, unit), reading, unit);
}

static void add_mean(struct doc *doc, const struct kernel_sum *sum)
{
    bool is_estimate = sum->estimated && sum->mean_ns.source == READING_SAMPLED;
    struct phrase words = phrase_printf("%s%s", phrase_value(&sum->mean_ns, METRIC_UNIT_NS).text,
                                        is_estimate ? JOB_ESTIMATE_MARK : "");

    add_reading(doc, words, &sum->mean_ns, METRIC_UNIT_NS);
}

static const struct doc_column columns[] = {
    { "Kernel", DOC_NAME },     { "Time", DOC_NUMBER },    { "Launches", DOC_NUMBER },
    { "Mean", DOC_NUMBER },     { "Regs", DOC_NUMBER },    { "Occupancy", DOC_PLAIN },
    { "Top stall", DOC_PLAIN }, { "Local", DOC_NUMBER },   { "DRAM", DOC_NUMBER },
    { "Issue", DOC_NUMBER },    { "Bound by", DOC_PLAIN }, { 0 },
};

static void add_spread(struct doc *doc, const struct profile *profile, const struct kernel_sum *sum)
{
    struct ranks_spread spread = ranks_spread_of(profile, sum->rows, sum->row_count);
    double above_pct =
        100 * (double)(spread.most_ns - spread.median_ns) / (double)MAX(spread.median_ns, 1);
    bool known = spread.count > 1 && spread.median_ns;

    doc_keyed_cell(doc, text_count(spread.count).text, (double)spread.count);
    doc_keyed_cell(doc, known ? phrase_printf("+%.0f%%", above_pct).text : "",
                   known ? above_pct : NAN);
    doc_cell(doc, spread.count == 1 || spread.most_ns > spread.least_ns
                      ? label_words(ranks_label(profile, spread.most_in)).text + 1
                      : "");
}

/* Ranks can differ in shape, though each has only one. */
static bool has_sibling(const struct kernel_sums *sums, size_t count, const struct profile *profile,
                        const struct kernel_sum *sum)
{
    const char *name = profile->functions[sum->lead->function].label;

    for (const struct kernel_sum *other = sums->lines; other < sums->lines + count; other++) {
        if (other != sum && strcmp(profile->functions[other->lead->function].label, name) == 0 &&
            memcmp(&other->lead->shape, &sum->lead->shape, sizeof sum->lead->shape) != 0)
            return true;
    }
    return false;
}

static void add_line(struct doc *doc, const struct overview *overview, size_t count,
                     const struct kernel_sum *sum, size_t name_chars)
{
    const struct profile *profile = overview->profile;
    const struct profile_kernel *kernel = sum->lead;
    const struct profile_function *function = &profile->functions[kernel->function];
    const struct reading *metrics = kernel->metrics;
    const char *mark = job_launches_mark(sum->undercounted, sum->count_is_estimated);
    const struct reading *dram = &metrics[METRIC_DRAM_BYTES_PER_S];
    struct reading local = profile_local_bytes(kernel);
    bool has_ranks = overview->ranks.work.count > 1;

    doc_cell(doc, "");
    add_label(doc, profile, kernel, name_chars);
    if (sum->dropped_forms <= 1)
        doc_add(doc, "%s", qualifier(profile, kernel, 0).text);
    if (sum->dropped_forms > 1)
        doc_add(doc, " (%s dropped forms)", text_count(sum->dropped_forms).text);
    else if (sum->shape_count > 1)
        doc_add(doc, " (%s shapes)", text_count(sum->shape_count).text);
    else if (function->kernel_count > 1 ||
             (has_ranks && has_sibling(&overview->sums, count, profile, sum)))
        doc_add(doc, " %s", phrase_shape(kernel).text);
    add_metric(doc, &sum->time_pct, METRIC_UNIT_PCT);
    doc_keyed_cell(doc, phrase_printf("%s%s", text_count(sum->launches).text, mark).text,
                   (double)sum->launches);
    add_mean(doc, sum);
    doc_keyed_cell(doc, text_number(function->registers).text, function->registers);
    add_reading(doc, phrase_occupancy(profile, kernel), &metrics[METRIC_OCCUPANCY_PCT],
                METRIC_UNIT_PCT);
    doc_cell(doc, phrase_top_stall(profile, kernel).text);
    add_metric(doc, &local, METRIC_UNIT_BYTES);
    add_reading(doc, phrase_share(dram), dram, METRIC_UNIT_BYTES_PER_S);
    add_metric(doc, &metrics[METRIC_ISSUE_PCT], METRIC_UNIT_PCT);
    doc_cell(doc, "");
    columns_add_verdict(doc, findings_of_kernel(profile, kernel));
    if (has_ranks)
        add_spread(doc, profile, sum);
}

/* The table's units, and the marks that its rows use. */
static void add_legend(struct doc *doc, const struct overview *overview, size_t count)
{
    const struct profile *profile = overview->profile;
    bool seen[QUALITY_COUNT] = { false };
    bool low = false;
    bool estimated = false;
    bool debug = false;
    bool summed = false;

    for (const struct kernel_sum *sum = overview->sums.lines; sum < overview->sums.lines + count;
         sum++) {
        const struct profile_kernel *kernel = sum->lead;
        struct profile_stalls stalls = profile_kernel_stalls(profile, kernel);

        low |= sum->undercounted;
        estimated |= sum->estimated;
        summed |= sum->row_count > 1;
        seen[reading_quality(sum->mean_ns)] = true;
        debug |= profile_code_is_debug(profile, &profile->functions[kernel->function]);
        seen[reading_quality(profile_stall(&stalls, RECORD_STALL_SELECTED))] = true;
        for (size_t id = 0; id < METRIC_COUNT; id++)
            seen[reading_quality(kernel->metrics[id])] = true;
    }
    doc_block(doc, DOC_ITEM, "Local is per launch; DRAM and Issue are shares of peak%s%s%s%s%s%s",
              seen[QUALITY_MIXED] ? "; " READING_MARK_MIXED " mixed with other work" : "",
              seen[QUALITY_THIN] ? "; " READING_MARK_THIN " few samples" : "",
              seen[QUALITY_STALE] ? "; " READING_MARK_STALE " not sampled lately" : "",
              low ? "; " JOB_UNDERCOUNT_MARK " at least" : "",
              estimated ? "; " JOB_ESTIMATE_MARK " extrapolated" : "",
              debug ? "; -G debug build" : "");
    if (summed)
        doc_block(doc, DOC_ITEM,
                  "Time, Launches and Mean cover all of a line's ranks and shapes; the other "
                  "figures are those of the heaviest%s",
                  overview->ranks.work.count > 1 ? " that has counters" : "");
    if (summed && overview->ranks.work.count > 1)
        doc_block(doc, DOC_ITEM,
                  "Spread is how far the rank with most time in a kernel is above the median rank");
}

void columns_add_table(struct doc *doc, const struct overview *overview, size_t most_lines,
                       size_t name_chars)
{
    const struct kernel_sums *sums = &overview->sums;
    size_t count = MIN(sums->line_count, most_lines);
    double rest_pct = 0;

    if (!count)
        return;
    doc_table(doc, DOC_TABLE, columns);
    if (overview->ranks.work.count > 1) {
        doc_column(doc, "Ranks", DOC_NUMBER, 0);
        doc_column(doc, "Spread", DOC_NUMBER, 0);
        doc_column(doc, "Most in", DOC_PLAIN, 0);
    }
    for (size_t i = 0; i < count; i++)
        add_line(doc, overview, count, &sums->lines[i], name_chars);
    for (size_t i = count; i < sums->line_count; i++)
        rest_pct += sums->lines[i].time_pct.value;
    if (count < sums->line_count)
        doc_block(doc, DOC_ITEM, "and %s with %s of the GPU time",
                  phrase_counted(sums->line_count - count, "more row", "more rows").text,
                  text_figure(rest_pct, METRIC_UNIT_PCT).text);
    add_legend(doc, overview, count);
}
