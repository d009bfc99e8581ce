#include "analysis/output/text/idle_print.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/model/idle.h"
#include "analysis/model/name.h"
#include "analysis/util/memory.h"
#include "analysis/util/text.h"

#define NOTABLE_PCT 10
#define MOSTLY_PCT  50
#define NOTABLE_NS  20000000
#define RANGE_CHARS 24

/* How much to list. Nothing under a share of the idle time is. */
struct extent {
    size_t sites, gaps;
    double least_pct;
};

static double share(uint64_t ns, uint64_t whole_ns)
{
    return 100 * (double)ns / (double)MAX(whole_ns, 1);
}

static bool is_idle_for(const struct idle_causes *idle, double pct)
{
    return idle->idle_ns >= NOTABLE_NS && idle->whole_pct >= pct;
}

static void add_duration(struct doc *doc, uint64_t ns)
{
    doc_keyed_cell(doc, ns ? text_figure((double)ns, METRIC_UNIT_NS).text : "0 s", (double)ns);
}

static void add_count(struct doc *doc, uint64_t count)
{
    doc_keyed_cell(doc, text_count(count).text, (double)count);
}

/* Starts a row. A count of 0 leaves its cell empty. */
static void add_times(struct doc *doc, const struct idle_causes *idle, uint64_t ns, uint64_t count,
                      enum record_cause cause)
{
    double pct = share(ns, idle->span_ns);

    add_duration(doc, ns);
    doc_keyed_cell(doc, text_figure(pct, METRIC_UNIT_PCT).text, pct);
    doc_bar(doc, pct, 100);
    doc_keyed_cell(doc,
                   !count ? ""
                   : cause == RECORD_CAUSE_HOST
                       ? phrase_counted(count, "long gap", "long gaps").text
                       : phrase_counted(count, "call", "calls").text,
                   (double)count);
}

static void add_cause(struct doc *doc, const struct idle_causes *idle,
                      const struct idle_cause *cause, const struct extent *extent)
{
    add_times(doc, idle, cause->idle_ns, cause->count, cause->cause);
    doc_cell(doc, "");
    doc_span(doc, DOC_STRONG, "%s", host_cause_titles[cause->cause]);
    for (size_t i = 0; i < MIN(cause->site_count, extent->sites); i++) {
        const struct host_site *site = &cause->sites[i];
        struct phrase place = host_place_text(&site->place);

        if (!*place.text || !site->idle_ns ||
            share(site->idle_ns, idle->idle_ns) < extent->least_pct)
            continue;
        add_times(doc, idle, site->idle_ns, site->calls, cause->cause);
        doc_cell(doc, cause->cause == RECORD_CAUSE_HOST ? "  before "
                      : site->place.file                ? "  at "
                                                        : "  in ");
        doc_span(doc, DOC_NAME, "%s", place.text);
    }
}

static void add_rest(struct doc *doc, const struct idle_causes *idle, uint64_t ns,
                     const char *title)
{
    add_times(doc, idle, ns, 0, RECORD_CAUSE_HOST);
    doc_cell(doc, title);
}

static void add_causes(struct doc *doc, const struct idle_causes *idle, const struct extent *extent)
{
    static const struct doc_column columns[] = {
        { "Idle", DOC_NUMBER },
        { "Time", DOC_NUMBER },
        { "Count", DOC_NUMBER },
        { "Cause", DOC_PLAIN },
        { 0 },
    };

    if (idle->is_partly_traced) {
        doc_block(
            doc, DOC_PARAGRAPH,
            "Causes are of the %s that were traced, start-up included. Calls are of the whole run.",
            text_figure((double)idle->span_ns, METRIC_UNIT_NS).text);
        doc_break(doc);
    }
    doc_table(doc, DOC_TABLE, columns);
    for (size_t i = 0; i < RECORD_CAUSE_COUNT; i++) {
        const struct idle_cause *cause = &idle->causes[i];

        if ((cause->idle_ns || cause->count) &&
            share(cause->idle_ns, idle->idle_ns) >= extent->least_pct)
            add_cause(doc, idle, cause, extent);
    }
    if (idle->unexplained_ns && share(idle->unexplained_ns, idle->idle_ns) >= extent->least_pct)
        add_rest(doc, idle, idle->unexplained_ns, "not known: the calls were not seen");
    if (idle->held_ns)
        add_rest(doc, idle, idle->held_ns, "held by warptop, and in no other row");
}

static int compare_gaps(const void *left, const void *right)
{
    return ORDER(((const struct host_gap *)right)->idle_ns,
                 ((const struct host_gap *)left)->idle_ns);
}

static void add_gap(struct doc *doc, const struct profile *profile, const struct host_gap *gap,
                    bool with_range)
{
    add_duration(doc, gap->idle_ns);
    add_count(doc, gap->count);
    add_duration(doc, gap->longest_ns);
    doc_cell(doc, host_gap_end_text(&gap->before).text);
    doc_cell(doc, host_gap_end_text(&gap->after).text);
    if (with_range)
        doc_cell(doc, gap->range ? doc_keep(doc, name_fit(gap->range, RANGE_CHARS)) : "");
    if (profile->process_count > 1)
        doc_cell(doc, profile->processes[gap->process].label);
}

static void add_gaps(struct doc *doc, const struct profile *profile, const struct idle_causes *idle,
                     const struct extent *extent)
{
    static const struct doc_column columns[] = {
        { "Long gaps", DOC_NUMBER }, { "Count", DOC_NUMBER }, { "Longest", DOC_NUMBER },
        { "From", DOC_NAME },        { "To", DOC_NAME },      { 0 },
    };
    const struct host_gap **gaps = memory_sorted(profile->host_gaps, profile->host_gap_count,
                                                 sizeof *profile->host_gaps, compare_gaps);
    bool with_range = false;
    size_t count = 0;

    for (; count < MIN(profile->host_gap_count, extent->gaps) &&
           share(gaps[count]->idle_ns, idle->idle_ns) >= extent->least_pct;
         count++)
        with_range |= gaps[count]->range != NULL;
    if (count) {
        doc_break(doc);
        doc_table(doc, DOC_TABLE, columns);
        if (with_range)
            doc_column(doc, "Range", DOC_NAME, 0);
        if (profile->process_count > 1)
            doc_column(doc, "Process", DOC_PLAIN, 0);
    }
    for (size_t i = 0; i < count; i++)
        add_gap(doc, profile, gaps[i], with_range);
    free((void *)gaps);
}

static int compare_calls(const void *left, const void *right)
{
    const struct host_function *a = left;
    const struct host_function *b = right;

    return THEN(ORDER(b->total_ns, a->total_ns), strcmp(a->name, b->name));
}

/* Over all processes. */
static void add_calls(struct doc *doc, const struct profile *profile)
{
    static const struct doc_column columns[] = {
        { "In calls", DOC_NUMBER },
        { "Count", DOC_NUMBER },
        { "GPU idle", DOC_NUMBER },
        { "Driver function", DOC_NAME },
        { 0 },
    };
    struct host_function *sums = memory_array(profile->host_function_count, sizeof *sums);
    size_t count = 0;

    for (size_t i = 0; i < profile->host_function_count; i++) {
        const struct host_function *more = &profile->host_functions[i];
        struct host_function *sum = sums;

        while (sum < sums + count && strcmp(sum->name, more->name) != 0)
            sum++;
        count += sum == sums + count;
        sum->name = more->name;
        sum->calls = host_sum(sum->calls, more->calls);
        sum->total_ns = host_sum(sum->total_ns, more->total_ns);
        sum->idle_ns = host_sum(sum->idle_ns, more->idle_ns);
    }
    qsort(sums, count, sizeof *sums, compare_calls);
    doc_break(doc);
    doc_table(doc, DOC_TABLE, columns);
    for (const struct host_function *sum = sums; sum < sums + count; sum++) {
        add_duration(doc, sum->total_ns);
        add_count(doc, sum->calls);
        add_duration(doc, sum->idle_ns);
        doc_cell(doc, sum->name);
    }
    free(sums);
}

void idle_print_section(struct doc *doc, const struct profile *profile)
{
    static const struct extent extent = { .sites = 2, .gaps = 4, .least_pct = 2 };
    struct idle_causes idle;

    if (idle_causes_init(&idle, profile) && is_idle_for(&idle, NOTABLE_PCT)) {
        doc_block(doc, DOC_HEADING, "Why the GPU was idle");
        add_causes(doc, &idle, &extent);
        add_gaps(doc, profile, &idle, &extent);
    }
    idle_causes_deinit(&idle);
}

void idle_print_page(struct doc *doc, const struct profile *profile)
{
    static const struct extent extent = { .sites = 4, .gaps = 10 };
    struct idle_causes idle;

    if (!idle_causes_init(&idle, profile)) {
        doc_block(doc, DOC_PARAGRAPH,
                  "No driver call has been recorded. Runs from warptop 0.1.0 have none.");
        return;
    }

    double idle_pct = idle.is_partly_traced ? idle.whole_pct : share(idle.idle_ns, idle.span_ns);
    doc_block(doc, DOC_PARAGRAPH,
              "From the run's first kernel to its last, the program left %s idle for %s%s of the "
              "time%s.",
              profile->activity_count > 1 ? "its GPUs" : "the GPU",
              idle.is_partly_traced ? "about " : "", text_figure(idle_pct, METRIC_UNIT_PCT).text,
              idle.held_ns ? ", besides warptop's holds" : "");
    doc_break(doc);
    add_causes(doc, &idle, &extent);
    add_gaps(doc, profile, &idle, &extent);
    add_calls(doc, profile);
    idle_causes_deinit(&idle);
}

bool idle_print_headline(struct doc *doc, enum doc_role role, const struct profile *profile)
{
    struct idle_causes idle;
    bool is_idle = idle_causes_init(&idle, profile) && is_idle_for(&idle, MOSTLY_PCT) &&
                   idle.causes->idle_ns > idle.unexplained_ns;

    if (is_idle) {
        const struct host_site *site = idle.causes->sites;
        struct phrase place = host_place_text(&site->place);

        doc_block(doc, role, "GPU idle %s%.0f%% of the time; %smost is %s",
                  idle.is_partly_traced ? "about " : "", idle.whole_pct,
                  idle.is_partly_traced ? "while traced, " : "",
                  host_cause_titles[idle.causes->cause]);
        if (*place.text && site->idle_ns >= idle.causes->idle_ns / 3)
            doc_add(doc, " (%s)", place.text);
        doc_add(doc, ".");
    }
    idle_causes_deinit(&idle);
    return is_idle;
}
