#include "analysis/output/text/findings_print.h"

#include <string.h>
#include <sys/param.h>

#include "analysis/output/text/columns.h"

#define NOTABLE_SUSPICION_PCT 1 /* of the GPU time */

enum {
    BRIEFLY_LISTED = 3,
    NAME_CHARS = 60,
    HEAVY_PCT = 10, /* of the GPU time */
    HEAVY_ROWS = 100 / HEAVY_PCT,
};

static void add_gain(struct doc *doc, const struct profile *profile, const struct finding *finding)
{
    double weight_ns = (double)findings_weight_ns(finding);
    struct phrase time =
        finding->kernel && profile->kernel_ns
            ? phrase_printf(
                  "%s of GPU time",
                  text_figure(100 * weight_ns / (double)profile->kernel_ns, METRIC_UNIT_PCT).text)
            : text_figure(weight_ns, METRIC_UNIT_NS);

    if (finding->speedup > 0)
        doc_add(doc, ": est. %s faster, saving %s", findings_speedup(finding).text, time.text);
    else
        doc_add(doc, ": %s at stake", time.text);
}

static void add_heading(struct doc *doc, const struct profile *profile,
                        const struct finding *finding)
{
    unsigned parts =
        (finding->across_shapes ? 0 : COLUMNS_SHAPE) | (finding->across_ranks ? 0 : COLUMNS_OWNER);

    doc_span(doc, DOC_STRONG, "%s", finding->id);
    doc_add(doc, "%s in ", finding->suspected ? " (suspected)" : "");
    if (finding->kernel)
        columns_add_name(doc, profile, finding->kernel, NAME_CHARS, parts);
    else
        doc_add(doc, "the whole program");
    if (finding->across_shapes || finding->across_ranks)
        doc_add(doc, " (several %s)",
                !finding->across_ranks   ? "shapes"
                : finding->across_shapes ? "shapes and ranks"
                                         : "ranks");
    if (finding->file) {
        doc_add(doc, ", ");
        doc_span(doc, DOC_NAME, "%s", findings_where(finding).text);
    }
    add_gain(doc, profile, finding);
}

void findings_add_estimate(struct doc *doc, const struct finding *finding)
{
    if (finding->speedup == 0)
        return;
    doc_add(doc, " Estimate: %s%s faster", finding->kernel ? "" : "the program runs ",
            findings_speedup(finding).text);
    if (finding->next_roof)
        doc_add(doc, ", then bound by %s", finding->next_roof);
    doc_add(doc, ".");
}

void findings_add_body(struct doc *doc, const struct finding *finding, bool with_title)
{
    doc_block(doc, DOC_EVIDENCE, "%s%s%s", with_title ? finding->title : "", with_title ? " " : "",
              finding->evidence);
    doc_block(doc, DOC_ADVICE, "%s", finding->advice);
    findings_add_estimate(doc, finding);
    doc_block(doc, DOC_CHECK, "%s", finding->check);
}

static bool same_text(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

/* As findings_add_body, without what an earlier one of the list has said. */
static void add_what_is_new(struct doc *doc, const struct finding *list, size_t index)
{
    const struct finding *finding = &list[index];
    size_t evidence_bytes = strlen(finding->evidence);
    size_t same_steps = index;

    for (size_t i = index; i--;) {
        if (same_text(list[i].hint, finding->hint))
            evidence_bytes = (size_t)(finding->hint - finding->evidence);
        if (same_text(list[i].advice, finding->advice) && same_text(list[i].check, finding->check))
            same_steps = i;
    }
    doc_block(doc, DOC_EVIDENCE, "%s %.*s", finding->title, (int)evidence_bytes, finding->evidence);
    if (same_steps < index) {
        doc_block(doc, DOC_ADVICE, "As for finding %zu.", same_steps + 1);
        return;
    }
    doc_block(doc, DOC_ADVICE, "%s", finding->advice);
    doc_block(doc, DOC_CHECK, "%s", finding->check);
}

void findings_add_headroom(struct doc *doc, const struct profile *profile)
{
    size_t listed = 0;

    for (size_t i = 0; i < MIN(profile->kernel_count, HEAVY_ROWS) && listed < BRIEFLY_LISTED; i++) {
        const struct profile_kernel *kernel = &profile->kernels[i];
        const struct findings *findings = findings_of_kernel(profile, kernel);
        double pct = kernel->metrics[METRIC_TIME_PCT].value;

        if (!findings->headroom.text || findings->headroom.is_at_roof || kernel->dropped ||
            findings->verdict.is_problem || findings->verdict.bound == FINDINGS_AUTOTUNING ||
            pct < HEAVY_PCT)
            continue;
        if (!listed++)
            doc_break(doc);
        doc_begin(doc, DOC_PROSE_FIELD, listed > 1 ? "" : "Look at");
        columns_add_name(doc, profile, kernel, NAME_CHARS, COLUMNS_SHAPE | COLUMNS_OWNER);
        doc_add(doc, " has %s of GPU time, and no rule names a cause. %s",
                text_figure(pct, METRIC_UNIT_PCT).text, findings->headroom.text);
    }
}

void findings_add_all(struct doc *doc, const struct overview *overview, size_t most)
{
    const struct findings *findings = findings_of_all(overview->profile);

    if (!findings->count && !overview->profile->kernel_count)
        return;
    doc_block(doc, DOC_HEADING, "Findings");
    if (!findings->count && overview->judged_pct <= 0)
        doc_block(doc, DOC_PARAGRAPH,
                  "Nothing can be said, since no kernel has a verdict. The reasons are below.");
    else if (!findings->count && overview->from_stalls_pct >= NOTABLE_SUSPICION_PCT)
        doc_block(
            doc, DOC_PARAGRAPH,
            "Problems are not ruled out: kernels with %s of the GPU time%s have too few figures "
            "for most rules, and only a suspected verdict. The reasons are below.",
            text_figure(overview->from_stalls_pct, METRIC_UNIT_PCT).text,
            overview->profile->hidden_kernels || overview->profile->scope ? " shown" : "");
    else if (!findings->count)
        doc_block(doc, DOC_PARAGRAPH,
                  "No rule found a problem. Kernels with %s of the GPU time%s have a verdict.",
                  text_figure(overview->judged_pct, METRIC_UNIT_PCT).text,
                  overview->profile->hidden_kernels || overview->profile->scope ? " shown" : "");
    for (size_t i = 0; i < MIN(findings->count, most); i++) {
        if (i)
            doc_break(doc);
        doc_begin(doc, DOC_FINDING, text_count(i + 1).text);
        add_heading(doc, overview->profile, &findings->list[i]);
        add_what_is_new(doc, findings->list, i);
    }
    if (findings->count > most)
        doc_block(doc, DOC_PARAGRAPH, "and %s; --top N, --kernel REGEX or --format json shows them",
                  phrase_counted(findings->count - most, "more finding", "more findings").text);
    if (findings->count < most)
        findings_add_headroom(doc, overview->profile);
}

void findings_add_brief(struct doc *doc, const struct profile *profile)
{
    const struct findings *findings = findings_of_all(profile);

    for (size_t i = 0; i < MIN(findings->count, BRIEFLY_LISTED); i++) {
        doc_block(doc, DOC_ITEM, "Finding: ");
        add_heading(doc, profile, &findings->list[i]);
    }
}

void findings_add_verdict(struct doc *doc, const struct findings *findings)
{
    const struct findings_verdict *verdict = &findings->verdict;

    doc_begin(doc, DOC_VERDICT, "");
    columns_add_verdict(doc, findings);
    doc_add(doc, "%s %s", verdict->suspected ? "" : ".", verdict->evidence);
    if (roofline_is_tensor(findings->roofline.precision))
        doc_add(doc, " Its matrix products run at about %s.",
                text_figure(findings->roofline.flops_per_s, METRIC_UNIT_FLOPS_PER_S).text);
    if (findings->headroom.text && verdict->bound != FINDINGS_DEBUG_BUILD &&
        verdict->bound != FINDINGS_AUTOTUNING)
        doc_add(doc, " %s", findings->headroom.text);
    if (findings->count || verdict->bound == FINDINGS_UNKNOWN || verdict->is_from_stalls ||
        verdict->bound == FINDINGS_COMMUNICATION || verdict->bound == FINDINGS_AUTOTUNING ||
        verdict->bound == FINDINGS_MEMORY)
        return;
    if (verdict->lacks_stalls && verdict->bound != FINDINGS_TOO_LITTLE_WORK)
        doc_span(doc, DOC_ASIDE,
                 " Some causes show only in stall samples, of which it has too few.");
    else
        doc_span(doc, DOC_ASIDE, " No rule names a cause.");
}

void findings_add_kernel(struct doc *doc, const struct findings *findings)
{
    findings_add_verdict(doc, findings);
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->list[i];

        doc_labelled(doc, DOC_PROSE_FIELD, "Finding", "%s: %s", finding->id, finding->title);
        if (finding->is_problem)
            continue;
        doc_labelled(doc, DOC_PROSE_FIELD, "Next", "%s %s", finding->advice, finding->check);
        doc_mark_hints(doc, doc->count - 1);
    }
}
