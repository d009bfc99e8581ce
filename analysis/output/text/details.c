#include "analysis/output/text/details.h"

#include <string.h>

#include "analysis/code/occupancy.h"
#include "analysis/model/job.h"
#include "analysis/model/ranks.h"
#include "analysis/output/text/callers_print.h"
#include "analysis/output/text/code_print.h"
#include "analysis/output/text/columns.h"
#include "analysis/output/text/findings_print.h"
#include "analysis/output/text/hot_source.h"
#include "analysis/util/text.h"

#define LONGEST_NAME_CHARS 240
#define LISTED_STALL_PCT   1.0
#define LISTED_FLOWING_PCT 10.0
#define MOST_SITES         3
#define MOST_NAMED         4

static bool knows(const struct profile_kernel *kernel, enum metric_id id)
{
    return kernel->metrics[id].source != READING_UNKNOWN;
}

static struct phrase value_of(const struct profile_kernel *kernel, enum metric_id id)
{
    return phrase_value(&kernel->metrics[id], metric_table[id].unit);
}

static struct phrase rate_of(const struct profile_kernel *kernel, enum metric_id id)
{
    const struct reading *rate = &kernel->metrics[id];
    struct phrase share = phrase_printf(" (%s)", phrase_share(rate).text);

    if (!rate->has_limit)
        return value_of(kernel, id);
    return phrase_printf("%s of %s%s", value_of(kernel, id).text,
                         text_figure(rate->limit, metric_table[id].unit).text,
                         rate->source == READING_UNKNOWN ? "" : share.text);
}

static void add_heading(struct doc *doc, const struct profile *profile,
                        const struct profile_kernel *kernel)
{
    const struct profile_function *function = &profile->functions[kernel->function];
    bool fits = text_length(function->name) <= LONGEST_NAME_CHARS;
    const char *symbol = fits ? function->name : function->short_name;
    bool is_renamed = strcmp(function->label, doc->drawn ? symbol : function->short_name) != 0;

    doc_begin(doc, DOC_HEADING, "");
    doc_span(doc, DOC_NAME, "%s", is_renamed ? function->label : symbol);
    doc_subject(doc, kernel);
    if (function->kernel_count <= 1)
        doc_add(doc, " %s", phrase_shape(kernel).text);
    doc_add(doc, "%s", columns_qualifier(profile, kernel).text);
    if (is_renamed) {
        doc_begin(doc, DOC_FIELD, "Symbol");
        doc_span(doc, DOC_NAME, "%s", symbol);
    }
}

static void add_sum(struct doc *doc, const struct profile *profile, const struct kernel_sum *sum)
{
    struct ranks_spread spread = ranks_spread_of(profile, sum->rows, sum->row_count);

    doc_field(doc, "One of", "%s, with %s of GPU time in all",
              phrase_counted(sum->row_count, "row",
                             spread.count == sum->row_count         ? "ranks"
                             : sum->dropped_forms == sum->row_count ? "dropped forms"
                             : sum->dropped_forms > 1               ? "rows"
                             : spread.count == 1                    ? "shapes"
                                                                    : "rows")
                  .text,
              phrase_value(&sum->time_pct, METRIC_UNIT_PCT).text);
    if (spread.most_ns > spread.least_ns)
        doc_add(doc, "; a rank has from %s to %s, most in %s",
                text_figure((double)spread.least_ns, METRIC_UNIT_NS).text,
                text_figure((double)spread.most_ns, METRIC_UNIT_NS).text,
                ranks_label(profile, spread.most_in));
}

static void add_time(struct doc *doc, const struct profile_kernel *kernel)
{
    doc_field(doc, "Time", "%s of GPU time; %s%s", value_of(kernel, METRIC_TIME_PCT).text,
              job_count_is_estimated(kernel) ? "an estimated " : "",
              phrase_counted(kernel->launches, "launch", "launches").text);
    if (kernel->graph_launches)
        doc_add(doc, " (%s in graphs)", text_count(kernel->graph_launches).text);
    if (kernel->untraced_launches)
        doc_add(doc, " (%s untraced)", text_count(kernel->untraced_launches).text);
    if (kernel->capture.launches)
        doc_add(doc, " (%s captured)", text_count(kernel->capture.launches).text);
    if (job_untimed(kernel))
        doc_add(doc, " (%s without times)", text_count(job_untimed(kernel)).text);
    doc_add(doc, " of %s", value_of(kernel, METRIC_MEAN_NS).text);
    if (knows(kernel, METRIC_STDDEV_NS))
        doc_add(doc, " +/- %s, from %s to %s", value_of(kernel, METRIC_STDDEV_NS).text,
                text_figure((double)kernel->min_ns, METRIC_UNIT_NS).text,
                text_figure((double)kernel->max_ns, METRIC_UNIT_NS).text);
}

static void add_resources(struct doc *doc, const struct profile_function *function,
                          const struct profile_kernel *kernel)
{
    uint64_t shared = (uint64_t)function->static_shared_bytes + kernel->shape.dynamic_shared_bytes;

    doc_field(doc, "Resources", "%u registers, %s B shared, ", function->registers,
              text_count(shared).text);
    if (function->stack_bytes < 0)
        doc_add(doc, "stack unknown");
    else
        doc_add(doc, "%s B stack", text_count((uint64_t)function->stack_bytes).text);
    doc_add(doc, "; waves %s", value_of(kernel, METRIC_WAVES).text);
}

static void add_occupancy(struct doc *doc, const struct profile_kernel *kernel)
{
    const struct reading *occupancy = &kernel->metrics[METRIC_OCCUPANCY_PCT];

    doc_field(doc, "Occupancy", "%s", value_of(kernel, METRIC_OCCUPANCY_PCT).text);
    columns_add_bar(doc, occupancy, METRIC_UNIT_PCT);
    if (occupancy->has_limit)
        doc_add(doc, " of a possible %s", text_figure(occupancy->limit, METRIC_UNIT_PCT).text);
    if (kernel->blocks_per_sm)
        doc_add(doc, "; %s per SM", phrase_counted(kernel->blocks_per_sm, "block", "blocks").text);
    if (kernel->limiters && occupancy->limit < 100)
        doc_add(doc, ", limited by %s", occupancy_limiter_list(kernel->limiters, false).text);
}

static void add_share(struct doc *doc, const struct profile_stalls *stalls, double pct,
                      const char *title)
{
    columns_add_share(doc, "", pct, phrase_marks(stalls->source, stalls->thin, stalls->stale));
    doc_add(doc, "%s", title);
}

static void add_stalls(struct doc *doc, const struct profile_stalls *stalls,
                       const struct profile_kernel *kernel)
{
    enum record_stall ranked[RECORD_STALL_COUNT];
    size_t count = profile_rank_stalls(stalls, ranked);

    doc_begin(doc, DOC_FIELD, "Stalls");
    if (stalls->source == READING_UNKNOWN) {
        doc_add(doc, "n/a");
        return;
    }
    if (knows(kernel, METRIC_CYCLES_PER_ISSUE))
        doc_add(doc, "%s cycles per issued instruction, ",
                value_of(kernel, METRIC_CYCLES_PER_ISSUE).text);
    doc_add(doc, "from %s", phrase_counted(stalls->samples, "sample", "samples").text);
    for (size_t i = 0; i < count && stalls->pct[ranked[i]] >= LISTED_STALL_PCT; i++)
        add_share(doc, stalls, stalls->pct[ranked[i]], metric_stalls[ranked[i]].title);

    double flowing = stalls->pct[RECORD_STALL_SELECTED] + stalls->pct[RECORD_STALL_NOT_SELECTED];
    if (flowing >= LISTED_FLOWING_PCT)
        add_share(doc, stalls, flowing, "not stalled: issuing, or ready to");
}

static void add_local(struct doc *doc, const struct profile_kernel *kernel)
{
    const struct reading *local = &kernel->metrics[METRIC_LOCAL_BYTES_PER_S];

    doc_begin(doc, DOC_FIELD, "Local");
    if (local->source == READING_EXACT && local->value == 0)
        doc_add(doc, "0 B: it has no stack");
    else if (!knows(kernel, METRIC_LOCAL_LOAD_BYTES) && !knows(kernel, METRIC_LOCAL_STORE_BYTES))
        doc_add(doc, "n/a");
    else
        doc_add(doc, "%s loaded and %s stored per launch; rate %s",
                value_of(kernel, METRIC_LOCAL_LOAD_BYTES).text,
                value_of(kernel, METRIC_LOCAL_STORE_BYTES).text,
                rate_of(kernel, METRIC_LOCAL_BYTES_PER_S).text);
}

/* Where there are bars, each figure with a limit has a line to itself. Two have had theirs. */
static void add_gauges(struct doc *doc, const struct profile_kernel *kernel)
{
    for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
        const struct metric *metric = &metric_table[id];
        const struct reading *reading = &kernel->metrics[id];

        if (!metric->limit || metric_needs_capture(id) || id == METRIC_OCCUPANCY_PCT ||
            id == METRIC_LOCAL_BYTES_PER_S || !knows(kernel, id))
            continue;
        if (metric->unit == METRIC_UNIT_PCT && reading->limit == 100)
            doc_field(doc, metric->title, "%s of peak", value_of(kernel, id).text);
        else
            doc_field(doc, metric->title, "%s", rate_of(kernel, id).text);
        columns_add_bar(doc, reading, metric->unit);
    }
}

static void add_throughputs(struct doc *doc, const struct profile_kernel *kernel)
{
    const struct reading *tensor = &kernel->metrics[METRIC_TENSOR_PCT];
    bool known = knows(kernel, METRIC_ISSUE_PCT);
    struct phrase reach =
        phrase_printf(" of a possible %s", text_figure(tensor->limit, METRIC_UNIT_PCT).text);

    for (enum metric_id id = 0; id < METRIC_COUNT; id++)
        known |= metric_table[id].group == METRIC_GROUP_PIPE && knows(kernel, id);
    doc_field(doc, "Memory", "DRAM %s; L2 %s", rate_of(kernel, METRIC_DRAM_BYTES_PER_S).text,
              rate_of(kernel, METRIC_L2_BYTES_PER_S).text);
    doc_begin(doc, DOC_FIELD, "Compute");
    if (!known)
        doc_add(doc, "n/a");
    else
        doc_add(doc, "issue %s of peak; pipes: FMA %s, ALU %s, FP64 %s, tensor %s%s",
                value_of(kernel, METRIC_ISSUE_PCT).text, value_of(kernel, METRIC_FMA_PCT).text,
                value_of(kernel, METRIC_ALU_PCT).text, value_of(kernel, METRIC_FP64_PCT).text,
                value_of(kernel, METRIC_TENSOR_PCT).text,
                tensor->has_limit && tensor->limit < 100 ? reach.text : "");
}

void details_add_capture(struct doc *doc, const struct profile_capture *capture)
{
    doc_begin(doc, DOC_FIELD, "Exact");
    if (capture->state == PROFILE_CAPTURE_DONE || capture->state == PROFILE_CAPTURE_PARTIAL)
        doc_add(doc, "%scaptured in %s", capture->state == PROFILE_CAPTURE_PARTIAL ? "partly " : "",
                capture->passes_done ? phrase_counted(capture->passes_done, "pass", "passes").text
                                     : "a later run, by replay");
    else if (capture->passes_done && capture->passes)
        doc_add(doc, "%u of %u passes done", capture->passes_done, capture->passes);
    else if (capture->state == PROFILE_CAPTURE_WAITING ||
             capture->state == PROFILE_CAPTURE_CAPTURING)
        doc_add(doc, "no pass done yet");
    else
        doc_add(doc, "not captured");
    if (capture->why)
        doc_add(doc, "; %s", capture->why);
}

static void add_exact(struct doc *doc, const struct profile_kernel *kernel)
{
    details_add_capture(doc, &kernel->capture);
    for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
        const struct reading *reading = &kernel->metrics[id];
        const struct metric *metric = &metric_table[id];

        if (!metric_needs_capture(id) || reading->source == READING_UNKNOWN ||
            (reading->value == 0 && !metric->scope))
            continue;
        if (doc->drawn)
            doc_field(doc, metric->title, "%s", value_of(kernel, id).text);
        else
            doc_field(doc, "", "%-15s %s", metric->title, value_of(kernel, id).text);
        if (reading->has_limit)
            doc_add(doc, "%s %s", metric->limit_is_ideal ? " a request; ideal" : " of",
                    text_figure(reading->limit, metric->unit).text);
        if (!metric->limit_is_ideal)
            columns_add_bar(doc, reading, metric->unit);
        if (metric->scope)
            doc_add(doc, " %s", metric->scope);
    }
}

struct reason {
    const char *title;
    enum reading_source source;
    const char *why;
};

void details_add_reasons(struct doc *doc, const struct profile_kernel *kernel,
                         const struct profile_stalls *stalls, bool in_full, const char *said)
{
    size_t most_named = in_full ? SIZE_MAX : MOST_NAMED;
    struct reason reasons[METRIC_COUNT + 1] = { [METRIC_COUNT] = { "Stalls", stalls->source,
                                                                   stalls->why } };

    for (size_t id = 0; id < METRIC_COUNT; id++) {
        if ((in_full || id != METRIC_STDDEV_NS) && !metric_needs_capture(id))
            reasons[id] = (struct reason){ metric_table[id].title, kernel->metrics[id].source,
                                           kernel->metrics[id].why };
    }
    for (size_t i = 0; i <= METRIC_COUNT; i++) {
        const struct reason first = reasons[i];
        size_t count = 0;

        if (!first.why || (said && strcmp(first.why, said) == 0))
            continue;
        doc_begin(doc, first.source == READING_UNKNOWN ? DOC_UNKNOWN : DOC_MIXED, "");
        for (struct reason *each = &reasons[i]; each <= &reasons[METRIC_COUNT]; each++) {
            if (!each->why || each->source != first.source || strcmp(each->why, first.why) != 0)
                continue;
            if (count++ < most_named)
                doc_span(doc, DOC_ASIDE, "%s%s", count > 1 ? ", " : "", each->title);
            each->why = NULL;
        }
        if (count > most_named)
            doc_span(doc, DOC_ASIDE, " and %zu more", count - most_named);
        doc_span(doc, DOC_ASIDE, ": ");
        doc_add(doc, "%s", first.why);
    }
}

void details_add(struct doc *doc, const struct profile *profile, const struct kernel_sum *sum)
{
    const struct profile_kernel *kernel = sum->lead;
    const struct profile_function *function = &profile->functions[kernel->function];
    struct profile_stalls stalls = profile_kernel_stalls(profile, kernel);

    add_heading(doc, profile, kernel);
    if (sum->row_count > 1)
        add_sum(doc, profile, sum);
    findings_add_kernel(doc, findings_of_kernel(profile, kernel));
    add_time(doc, kernel);
    callers_print_sites(doc, kernel, MOST_SITES);
    add_resources(doc, function, kernel);
    add_occupancy(doc, kernel);
    add_stalls(doc, &stalls, kernel);
    code_add_hot_lines(doc, profile, function);
    add_local(doc, kernel);
    if (doc->drawn)
        add_gauges(doc, kernel);
    else
        add_throughputs(doc, kernel);
    if (kernel->capture.state != PROFILE_CAPTURE_NONE)
        add_exact(doc, kernel);

    size_t first_reason = doc->count;
    details_add_reasons(doc, kernel, &stalls, false, NULL);
    doc_mark_hints(doc, first_reason);
    if (doc->drawn)
        hot_source_add(doc, profile, kernel);
}
