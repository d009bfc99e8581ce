#include "tui/views/parts/advice.h"

#include <string.h>

#include "analysis/model/job.h"
#include "analysis/output/text/details.h"
#include "analysis/output/text/findings_print.h"
#include "tui/views/parts/value.h"
#include "tui/widgets/render_screen.h"

#define TITLE_CELLS 15
#define BAR_CELLS   16
#define VALUE_CELLS 14

static enum style verdict_style(const struct findings *findings)
{
    if (findings->verdict.is_problem)
        return STYLE_WARNING;
    if (findings->count && findings->headroom.is_at_roof)
        return STYLE_GOOD;
    return findings->verdict.bound == FINDINGS_UNKNOWN ? STYLE_FAINT : STYLE_PLAIN;
}

struct reading advice_cell_stake(const struct row *row)
{
    const struct findings *findings = findings_of_kernel(row->profile, row->kernel);

    if (findings->verdict.bound == FINDINGS_UNKNOWN || findings->verdict.is_from_stalls)
        return (struct reading){ 0 };
    return value_exact(
        findings->count && !row->kernel->dropped ? (double)findings_weight_ns(findings->list) : 0);
}

/* Of the others that a folded row hides, the heaviest that has a problem; or NULL. */
static const struct findings *hidden_problem(const struct row *row)
{
    for (size_t i = 0; row->kind == ROW_FOLDED && i < row->group->row_count &&
                       row->group->rows[i] < FINDINGS_RANKED_ROWS;
         i++) {
        const struct profile_kernel *kernel = &row->profile->kernels[row->group->rows[i]];

        if (kernel != row->kernel && !kernel->dropped &&
            findings_of_kernel(row->profile, kernel)->verdict.is_problem)
            return findings_of_kernel(row->profile, kernel);
    }
    return NULL;
}

bool advice_has_problem(const struct row *row)
{
    return (!row->kernel->dropped &&
            findings_of_kernel(row->profile, row->kernel)->verdict.is_problem) ||
           hidden_problem(row);
}

void advice_cell_draw(struct line_writer out, const struct row *row, const struct column *column)
{
    const struct findings *findings = findings_of_kernel(row->profile, row->kernel);

    (void)column;
    line_take(&out, 1);
    line_text(&out, row->kernel->dropped ? STYLE_FAINT : verdict_style(findings),
              findings_label(&findings->verdict).text);
}

/* A finding's text is for every reader, so only the screen names the key. */
static void add_capture_key(struct doc *doc, const struct row *row, const struct finding *finding)
{
    if (job_has_process(row->profile, PROFILE_RUNNING) &&
        strstr(finding->check, METRIC_EXACT_COMMAND))
        doc_add(doc, " Or press x.");
}

static void draw_first(struct text_area *pane, const struct row *row, const struct finding *finding)
{
    const struct findings_headroom *headroom =
        &findings_of_kernel(row->profile, row->kernel)->headroom;
    struct doc doc = { 0 };

    doc_block(&doc, finding->is_problem ? DOC_PROBLEM : DOC_AT_ROOF, "%s %s", finding->title,
              !finding->is_problem && headroom->text && !headroom->is_at_roof ? headroom->text
                                                                              : finding->evidence);
    render_screen(&doc, pane, (text_area_room(pane) + 1) / 2);
    doc_block(&doc, DOC_NEXT, "%s", finding->advice);
    if (finding->suspected) {
        doc_add(&doc, " %s", finding->check);
        add_capture_key(&doc, row, finding);
    }
    findings_add_estimate(&doc, finding);
    render_screen(&doc, pane, 0);
}

static void add_all(struct doc *doc, const struct row *row, const struct findings *findings)
{
    findings_add_verdict(doc, findings);
    for (const struct finding *each = findings->list; each < findings->list + findings->count;
         each++) {
        doc_break(doc);
        doc_begin(doc, each->is_problem ? DOC_PROBLEM : DOC_AT_ROOF, "");
        doc_span(doc, DOC_STRONG, "%s  [%s]  %s", each->title, each->id, findings_where(each).text);
        findings_add_body(doc, each, false);
        add_capture_key(doc, row, each);
    }
}

void advice_panel(struct text_area *pane, const struct row *row)
{
    const struct findings *findings = findings_of_kernel(row->profile, row->kernel);
    const struct findings *hidden = findings->verdict.is_problem ? NULL : hidden_problem(row);
    struct doc doc = { 0 };

    if (hidden)
        doc_block(&doc, DOC_PROBLEM, "Another of its %s has a problem: %s. Unfold it to see.",
                  row_members(row).text, findings_label(&hidden->verdict).text);
    if (!pane->fixed)
        add_all(&doc, row, findings);
    if (pane->fixed && row->kernel->capture.why)
        details_add_capture(&doc, &row->kernel->capture);
    if (pane->fixed && !findings->count && findings->verdict.bound != FINDINGS_UNKNOWN)
        findings_add_verdict(&doc, findings);
    render_screen(&doc, pane, 2);
    if (pane->fixed && findings->count)
        draw_first(pane, row, findings->list);
}

static void draw_exact(struct text_area *pane, const struct metric *metric, struct reading reading)
{
    struct line_writer out = text_area_labelled(pane, metric->title, TITLE_CELLS);
    struct line_writer bar = line_take(&out, pane->area.width >= 4 * BAR_CELLS ? BAR_CELLS : 0);

    if (!metric->limit_is_ideal && (reading.has_limit || metric->unit == METRIC_UNIT_PCT))
        value_bar(bar, STYLE_COMPUTE, reading, reading.has_limit ? reading.limit : 100);
    value_draw_right(line_take(&out, VALUE_CELLS), reading,
                     value_text(reading.value, metric->unit).text);
    if (reading.has_limit)
        line_whole(&out, STYLE_FAINT, "%s %s", metric->limit_is_ideal ? "a request; ideal" : "of",
                   value_text(reading.limit, metric->unit).text);
}

void advice_exact_panel(struct text_area *pane, const struct row *row)
{
    const struct profile_kernel *kernel = row->kernel;
    bool tried = kernel->capture.state != PROFILE_CAPTURE_NONE;
    struct doc doc = { 0 };

    if (tried)
        details_add_capture(&doc, &kernel->capture);
    else
        doc_field(&doc, "Exact",
                  "for sectors per request, hit rates, bank conflicts, active threads and FLOPs, "
                  "press x while it runs, or run with --exact.");
    render_screen(&doc, pane, 2);
    for (enum metric_id id = 0; tried && id < METRIC_COUNT; id++) {
        if (metric_needs_capture(id) && kernel->metrics[id].source != READING_UNKNOWN)
            draw_exact(pane, &metric_table[id], kernel->metrics[id]);
    }
}
