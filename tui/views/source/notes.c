/* The source view's title, and its notes on the line or instruction that has the cursor. */
#include <stdlib.h>
#include <string.h>

#include "analysis/code/describe.h"
#include "analysis/emulation/pattern_phrases.h"
#include "analysis/model/profile_code.h"
#include "tui/views/parts/value.h"
#include "tui/views/source/panes.h"

#define LABEL_CELLS     10
#define LISTED_STALLS   4
#define LISTED_ACCESSES 3

void panes_draw_title(const struct browser *browser, struct rect *area)
{
    const struct profile_function *function = browser->selected.function;
    const struct code_facts *facts = &browser->code->facts;
    struct line_writer out = selected_function_title(area, browser->selected.name);

    if (function) {
        struct phrase samples = phrase_counted(browser->lines.samples, "sample", "samples");

        line_right(&out, STYLE_FAINT, glyphs->rule);
        line_right(&out, function->stalls.thin ? STYLE_WARNING : STYLE_LABEL,
                   phrase_printf(" %s%s%s ", samples.text, function->stalls.thin ? ", too few" : "",
                                 function->kernel_count > 1 ? " of all shapes" : "")
                       .text);
    }
    if (browser->code->has_facts) {
        struct phrase build = describe_build(facts);

        if (facts->debug)
            line_text(&out, STYLE_WARNING, "-G ");
        line_whole(&out, STYLE_PLAIN, "%s ", facts->arch);
        if (!line_whole(&out, STYLE_PLAIN, " %s ", describe_resources(facts).text))
            line_whole(&out, STYLE_PLAIN, " %u registers ", facts->registers);
        if (*build.text && !facts->debug)
            line_whole(&out, STYLE_LABEL, " %s ", build.text);
    }
}

static void note(struct text_area *pane, const char *label, enum style style, const char *text)
{
    if (text && *text)
        text_area_wrap(pane, text_area_labelled(pane, label, LABEL_CELLS), style, text);
}

static void note_stalls(struct text_area *pane, const struct lines_samples *samples)
{
    struct lines_samples rest = *samples;
    struct line_writer out = text_area_labelled(pane, "Stalls", LABEL_CELLS);

    for (int i = 0; i < LISTED_STALLS && rest.count; i++) {
        enum record_stall reason = lines_top_stall(&rest);
        double pct = 100.0 * (double)rest.by_reason[reason] / (double)samples->count;
        struct phrase text = phrase_printf(
            "%s%s %s", i ? ", " : "", i ? metric_stalls[reason].label : metric_stalls[reason].title,
            value_brief(pct, METRIC_UNIT_PCT).text);

        if ((i && pct < 1) || !line_whole(&out, STYLE_PLAIN, "%s", text.text))
            break;
        rest.count -= rest.by_reason[reason];
        rest.by_reason[reason] = 0;
    }
}

static void note_cause(struct text_area *pane, const struct browser *browser, int32_t cause)
{
    const struct code *code = browser->code;
    const struct code_place *home = code_home(code, (size_t)cause);
    const struct line *line = browser->in_machine ? NULL : browser_line(browser);
    const char *text = NULL;
    struct line_writer out = text_area_labelled(pane, "Waits for", LABEL_CELLS);

    if (home && !browser->in_machine)
        text = source_line(
            sources_get(store_sources(browser->selected.store), &code->files[home->file]),
            home->line);
    if (!text)
        text = code->instructions[cause].text;
    line_text(&out, STYLE_STRONG, describe_cause(code, (size_t)cause).text);
    if (line && line->own.count && !lines_mostly_waits(line))
        line_printf(&out, STYLE_PLAIN, " (in %s of its samples)",
                    value_brief(100.0 * (double)line->wait_samples / (double)line->own.count,
                                METRIC_UNIT_PCT)
                        .text);
    line_printf(&out, STYLE_PLAIN, "  %s", text + strspn(text, " "));
}

static void note_problems(struct text_area *pane, const struct browser *browser)
{
    const struct profile_function *function = browser->selected.function;

    if (browser->page.count)
        note(pane, "Source", STYLE_WARNING, browser->page.rows[browser->at.row].source->problem);
    note(pane, "Build", STYLE_WARNING,
         profile_code_rebuild(browser->selected.function, browser->code));
    note(pane, "Code", STYLE_WARNING, profile_code_problem(browser->code));
    if (function && !browser->lines.samples)
        note(pane, "Samples", STYLE_PLAIN,
             function->stalls.why ? function->stalls.why : "none by instruction yet");
}

static void note_share(struct line_writer *out, const struct browser *browser, uint64_t samples,
                       const char *what)
{
    if (!samples)
        return;

    struct reading share = panes_share(browser, samples);
    line_text(out, STYLE_PLAIN, " ");
    value_draw(out, share, value_brief(share.value, METRIC_UNIT_PCT).text);
    line_printf(out, STYLE_PLAIN, "%s ", what);
}

static void draw_rule(const struct browser *browser, struct rect *area)
{
    const struct line *line = browser->in_machine ? NULL : browser_line(browser);
    int32_t instruction = browser_instruction(browser);
    struct line_writer out;

    if (line) {
        out = selected_function_title(area,
                                      describe_line(browser->code, line->file, line->number).text);
        note_share(&out, browser, line->own.count, "of samples");
        note_share(&out, browser, line->inlined.count, "in code inlined here");
        note_share(&out, browser, line->caused_samples, "wait for it");
        line_printf(&out, STYLE_LABEL, " %s ",
                    phrase_counted(line->instructions, "instruction", "instructions").text);
    } else if (instruction != CODE_NONE) {
        out =
            selected_function_title(area, describe_where(browser->code, (size_t)instruction).text);
        note_share(&out, browser, browser->lines.by_instruction[instruction].count, "of samples");
    } else {
        line_fill(line_next(area), STYLE_FAINT, glyphs->rule);
    }
}

static void note_marks(struct text_area *pane, const struct browser *browser, unsigned marks)
{
    bool local = marks & (CODE_MARK_SPILL | CODE_MARK_ARRAY | CODE_MARK_LOCAL);

    if (!marks)
        return;

    struct line_writer out = text_area_labelled(pane, "Marks", LABEL_CELLS);
    line_printf(&out, STYLE_WARNING, "%s  ", describe_marks(marks).text);
    if (local)
        text_area_wrap(pane, out, STYLE_PLAIN, describe_local(&browser->code->facts).text);
}

/* Those that are marked, or those that are not. */
static void note_accesses(struct text_area *pane, struct pattern_sites sites, bool marked)
{
    for (const struct pattern_site *site = sites.first;
         site != sites.end && site - sites.first < LISTED_ACCESSES; site++) {
        if ((pattern_mark(site) != NULL) == marked && site->access.pattern != ACCESS_NONE)
            note(pane, "Access", marked ? STYLE_WARNING : STYLE_PLAIN, pattern_describe(site).text);
    }
}

void panes_draw_notes(const struct browser *browser, struct rect area)
{
    const struct line *line = browser->in_machine ? NULL : browser_line(browser);
    int32_t instruction = browser_instruction(browser);
    int32_t cause = browser_cause(browser);
    char *peak = describe_peak(browser->code, &browser->lines);
    struct pattern_sites sites = browser_accesses(browser, line);
    struct pattern_site own;

    if (!line && instruction != CODE_NONE) {
        own = patterns_of_instruction(browser->patterns, browser->code, (size_t)instruction);
        sites = (struct pattern_sites){ &own, &own + 1 };
    }
    draw_rule(browser, &area);

    struct text_area pane = { .area = rect_inset(area, 1, 0), .fixed = true };
    if (instruction != CODE_NONE) {
        const struct lines_samples *samples =
            line ? &line->own : &browser->lines.by_instruction[instruction];
        struct phrase inlining = describe_inlining(browser->code, (size_t)instruction);

        if (samples->count)
            note_stalls(&pane, samples);
        if (cause != CODE_NONE)
            note_cause(&pane, browser, cause);
        note_accesses(&pane, sites, true);
        if (*inlining.text)
            note(&pane, "Inlined", STYLE_PLAIN, inlining.text + strlen("inlined "));
    }
    note_problems(&pane, browser);
    if (line && line->peak)
        note(&pane, "Peak", STYLE_PLAIN, peak);
    if (instruction != CODE_NONE)
        note_marks(&pane, browser,
                   line ? line->marks : browser->code->instructions[instruction].marks);
    note_accesses(&pane, sites, false);
    if (!(line && line->peak) && text_area_room(&pane) > 0)
        note(&pane, "Peak", STYLE_FAINT, peak);
    free(peak);
}
