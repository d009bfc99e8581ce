#include "analysis/output/text/callers_print.h"

#include <stdlib.h>

#include "analysis/model/call_sites.h"
#include "analysis/model/callers.h"
#include "analysis/model/name.h"
#include "analysis/model/phrases.h"
#include "analysis/util/text.h"
#include "analysis/util/util.h"

/* Narrower and deeper frames could not be read, and would only swell the page. */
#define FLAME_LEAST_PCT 0.1
#define FLAME_DEPTH     80

enum {
    CALLER_CHARS = 40,
    KERNEL_CHARS = 40,
    POSTED_CHARS = 80,
};

static double share_pct(const struct profile *profile, uint64_t ns)
{
    return 100 * (double)ns / (double)MAX(profile->kernel_ns, 1);
}

static void add_row(struct doc *doc, const struct profile *profile, const struct caller *caller)
{
    size_t chars = doc->posted ? POSTED_CHARS : CALLER_CHARS;
    const char *name = doc_keep(doc, name_fit(caller_name(caller).text, chars));
    const char *kernel = profile->functions[caller->top->function].label;
    double pct = share_pct(profile, caller->total_ns), ns = (double)caller->total_ns;

    doc_cell(doc, name);
    if (*caller_detail(caller) && text_length(name) + text_length(caller_detail(caller)) < chars)
        doc_add(doc, " %s", caller_detail(caller));
    doc_keyed_cell(doc, text_figure(pct, METRIC_UNIT_PCT).text, pct);
    doc_bar(doc, pct, 100);
    doc_keyed_cell(doc, text_figure(ns, METRIC_UNIT_NS).text, ns);
    doc_keyed_cell(doc, text_count(caller->launches).text, (double)caller->launches);
    doc_cell(doc, doc_keep(doc, name_fit_among(profile, kernel,
                                               doc->drawn ? POSTED_CHARS : KERNEL_CHARS)));
    doc_subject(doc, caller->top);
}

static void add_table(struct doc *doc, const struct profile *profile, enum callers_order order,
                      size_t most)
{
    struct callers callers;
    uint64_t rest_ns = 0;
    size_t count = 0;

    callers_init(&callers, profile, order);
    doc_table(doc, DOC_TABLE, NULL);
    doc_column(doc, order == CALLERS_BY_LINE ? "Line" : "Operator", DOC_NAME, CALLER_CHARS);
    doc_column(doc, "Time", DOC_NUMBER, 5);
    doc_column(doc, "Total", DOC_NUMBER, 8);
    doc_column(doc, "Launches", DOC_NUMBER, 11);
    doc_column(doc, "Top kernel", DOC_NAME, 0);
    for (size_t i = 0; i < callers.count; i = callers.list[i].end) {
        if (count++ < most)
            add_row(doc, profile, &callers.list[i]);
        else
            rest_ns += callers.list[i].total_ns;
    }
    if (count > most)
        doc_block(doc, DOC_ITEM, "and %s more, with %s", text_count(count - most).text,
                  text_figure(share_pct(profile, rest_ns), METRIC_UNIT_PCT).text);
    callers_deinit(&callers);
}

static void add_frame(struct doc *doc, const struct profile *profile, const struct caller *caller)
{
    const struct call_frame *frame = caller->frame;
    double pct = share_pct(profile, caller->total_ns);

    doc_frame(doc, caller->kind == CALLER_KERNEL ? "kernel" : call_kind_names[frame->kind],
              frame->depth, (double)caller->total_ns);
    doc_add(doc, "%s%s%s", caller_name(caller).text, *caller_detail(caller) ? " " : "",
            caller_detail(caller));
    doc_span(doc, DOC_ASIDE, ": %s of GPU time, %s in %s", text_figure(pct, METRIC_UNIT_PCT).text,
             text_figure((double)caller->total_ns, METRIC_UNIT_NS).text,
             phrase_counted(caller->launches, "launch", "launches").text);
    if (frame->file)
        doc_span(doc, DOC_ASIDE, "; %s", frame->file);
}

static void add_flame_graph(struct doc *doc, const struct profile *profile)
{
    struct callers callers;
    double all_ns = 0;

    callers_init(&callers, profile, CALLERS_TO_KERNELS);
    for (size_t i = 0; i < callers.count; i = callers.list[i].end)
        all_ns += (double)callers.list[i].total_ns;
    if (all_ns > 0) {
        doc_flame_graph(doc, all_ns);
        doc_add(doc, "Each box is as wide as the GPU time that it launched, and what it called is "
                     "below it, down to the kernels. The program's own code is orange, packages "
                     "yellow, operators purple and kernels blue. Click a box to zoom to it.");
    }
    for (const struct caller *each = callers.list; each < callers.list + callers.count; each++) {
        if (100 * (double)each->total_ns > FLAME_LEAST_PCT * all_ns &&
            each->frame->depth < FLAME_DEPTH)
            add_frame(doc, profile, each);
    }
    callers_deinit(&callers);
}

void callers_print_section(struct doc *doc, const struct profile *profile, size_t most)
{
    if (!callers_are_known(profile) || !profile->kernel_count)
        return;
    doc_block(doc, DOC_HEADING, "Callers");
    if (doc->drawn)
        add_flame_graph(doc, profile);
    add_table(doc, profile, CALLERS_BY_LINE, most);
    if (callers_have_operators(profile)) {
        doc_break(doc);
        add_table(doc, profile, CALLERS_BY_OPERATOR, most);
    }
    if (profile->untraced_kernel_ns)
        doc_block(doc, DOC_ITEM,
                  "Untraced launches are shared out as the latest traced ones were.");
    if (callers_lack_lines(profile))
        doc_block(doc, DOC_ITEM,
                  "To see the lines of host code, build it with -g, and do not strip it.");
}

void callers_print_sites(struct doc *doc, const struct profile_kernel *kernel, size_t most)
{
    struct call_share *sites = NULL;
    size_t count =
        call_sites_heaviest(kernel, NULL).frame ? call_sites_of(kernel, CALL_BY_SITE, &sites) : 0;

    for (size_t i = 0; i < MIN(count, most); i++) {
        struct phrase site = call_site_text(sites[i].frame);
        double pct = 100 * (double)sites[i].total_ns / (double)MAX(kernel->total_ns, 1);

        doc_begin(doc, DOC_FIELD, "From");
        doc_span(doc, *site.text ? DOC_NAME : DOC_PLAIN, "%s",
                 *site.text ? site.text : "a caller that is not known");
        if (count > 1 && kernel->total_ns)
            doc_add(doc, ", %s of its time", text_figure(pct, METRIC_UNIT_PCT).text);
    }
    if (count > most)
        doc_add(doc, "; and %s", phrase_counted(count - most, "more site", "more sites").text);
    free(sites);
}
