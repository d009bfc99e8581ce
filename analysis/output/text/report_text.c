#include "analysis/output/text/report_text.h"

#include "analysis/model/profile_code.h"
#include "analysis/output/document/render.h"
#include "analysis/output/text/callers_print.h"
#include "analysis/output/text/columns.h"
#include "analysis/output/text/details.h"
#include "analysis/output/text/findings_print.h"
#include "analysis/output/text/idle_print.h"
#include "analysis/output/text/notices.h"
#include "analysis/output/text/overview_print.h"
#include "analysis/output/text/ranges.h"
#include "analysis/output/text/roofline_print.h"
#include "analysis/util/util.h"

enum {
    NAME_CHARS = 40,
    SUMMARY_NAME_CHARS = 26,
    POSTED_NAME_CHARS = 80,
    SUMMARY_ROWS = 8,
    TABLE_ROWS = 50,
    DETAILED_ROWS = 12,
    DRAWN_ROWS = 200,
    LISTED_FINDINGS = 12,
    LISTED_CALLERS = 10,
    MOST_REASONS = 16,
};

static void add_stall_meanings(struct doc *doc, const struct overview *overview, size_t lines)
{
    bool said[RECORD_STALL_COUNT] = { false };
    size_t count = 0;

    for (size_t i = 0; i < lines; i++) {
        struct profile_stalls stalls =
            profile_kernel_stalls(overview->profile, overview->sums.lines[i].lead);
        enum record_stall ranked[RECORD_STALL_COUNT];

        if (!profile_rank_stalls(&stalls, ranked) || said[ranked[0]])
            continue;
        if (!count++) {
            doc_block(doc, DOC_HEADING, "What the top stalls mean");
            doc_table(doc, DOC_LIST, NULL);
            doc_column(doc, "Stall", DOC_LABEL, METRIC_STALL_LABEL_CHARS);
            doc_column(doc, "Meaning", DOC_PLAIN, 0);
        }
        doc_cell(doc, metric_stalls[ranked[0]].label);
        doc_cell(doc, metric_stalls[ranked[0]].meaning);
        said[ranked[0]] = true;
    }
}

/* Why the table's cells that read n/a do so, each reason once. */
static void add_table_reasons(struct doc *doc, const struct overview *overview, size_t lines)
{
    static const enum metric_id shown[] = {
        METRIC_MEAN_NS,          METRIC_OCCUPANCY_PCT,    METRIC_CYCLES_PER_ISSUE,
        METRIC_LOCAL_LOAD_BYTES, METRIC_DRAM_BYTES_PER_S, METRIC_ISSUE_PCT,
    };
    size_t end = doc->count + MOST_REASONS;

    for (size_t i = 0; i < lines; i++) {
        for (size_t k = 0; k < COUNT(shown) && doc->count < end; k++) {
            const struct reading *reading = &overview->sums.lines[i].lead->metrics[shown[k]];

            if (reading->source != READING_UNKNOWN || !reading->why)
                continue;
            doc_block(doc, DOC_UNKNOWN, "%s", reading->why);
            if (doc_repeats(doc, doc->count - 1))
                doc_remove_last(doc);
        }
    }
}

static void add_details(struct doc *doc, const struct overview *overview, size_t lines)
{
    size_t count = doc->drawn ? lines : MIN(lines, DETAILED_ROWS);

    if (count)
        doc_section(doc, "Details");
    for (size_t i = 0; i < count; i++)
        details_add(doc, overview->profile, &overview->sums.lines[i]);
    if (!doc->drawn) /* where each kernel is opened by itself */
        doc_fold_hints(doc, "kernel", "kernels");
    add_stall_meanings(doc, overview, lines);
    if (overview->profile->kernel_count > count) {
        doc_break(doc);
        doc_block(doc, DOC_PARAGRAPH,
                  "For the details of another row use --kernel REGEX%s, or for all --format csv.",
                  overview->ranks.work.count > 1 ? " or --rank N" : "");
    }
}

void report_add(struct doc *doc, const struct profile *profile, size_t top)
{
    struct overview overview;

    profile_code_load(profile); /* any row's verdict may need it */
    overview_init(&overview, profile);
    overview_add_subject(doc, profile);
    overview_add_totals(doc, profile);
    notices_add_all(doc, profile);
    overview_add_time(doc, &overview);
    findings_add_all(doc, &overview, top ? top : LISTED_FINDINGS);
    idle_print_section(doc, profile);

    size_t lines = MIN(overview.sums.line_count, top ? top : doc->drawn ? DRAWN_ROWS : TABLE_ROWS);
    if (lines)
        doc_block(doc, DOC_HEADING, "Kernels");
    columns_add_table(doc, &overview, lines, doc->posted ? POSTED_NAME_CHARS : NAME_CHARS);
    if (doc->posted && !doc->drawn)
        add_table_reasons(doc, &overview, lines);
    ranges_add_table(doc, profile);
    callers_print_section(doc, profile, top ? top : doc->drawn ? TABLE_ROWS : LISTED_CALLERS);
    if (doc->drawn)
        roofline_add(doc, &overview, lines);
    if (doc->drawn || !doc->posted)
        add_details(doc, &overview, lines);
    overview_deinit(&overview);
}

void report_text(const struct profile *profile, size_t top, FILE *out)
{
    struct doc doc = { 0 };

    report_add(&doc, profile, top);
    render_plain(&doc, out);
}

/* Short enough for a pull request. */
void report_markdown(const struct profile *profile, size_t top, FILE *out)
{
    struct doc doc = { .title = "warptop report", .posted = true };

    report_add(&doc, profile, top);
    render_markdown(&doc, out);
}

void report_html(const struct profile *profile, size_t top, FILE *out)
{
    struct doc doc = { .title = "warptop report", .posted = true, .drawn = true };

    report_add(&doc, profile, top);
    render_html(&doc, out);
}

void report_summary(const struct profile *profile, FILE *out)
{
    struct doc doc = { 0 };
    struct overview overview;

    overview_init(&overview, profile);
    columns_add_table(&doc, &overview, SUMMARY_ROWS, SUMMARY_NAME_CHARS);
    findings_add_brief(&doc, profile);
    overview_add_totals(&doc, profile);
    overview_add_spans(&doc, &overview, false);
    idle_print_headline(&doc, DOC_ITEM, profile);
    overview_add_ranks(&doc, &overview);
    notices_add_all(&doc, profile);
    render_plain(&doc, out);
    overview_deinit(&overview);
}
