#include "analysis/output/text/code_print.h"

#include <string.h>

#include "analysis/code/describe.h"
#include "analysis/code/source_page.h"
#include "analysis/model/phrases.h"
#include "analysis/model/profile_code.h"
#include "analysis/output/text/columns.h"
#include "analysis/util/util.h"

enum {
    HOT_LINES = 5,
    LISTED_LINES = 8,
    QUOTED_CHARS = 76,
};
#define HOT_LINE_PCT 2.0

static void add_marked(struct doc *doc, const struct code *code, const struct lines *lines,
                       const char *label, unsigned marks)
{
    size_t count = 0;

    for (const struct line *line = lines->lines; line < lines->lines + lines->count; line++) {
        if (!(line->marks & marks))
            continue;
        if (!count)
            doc_begin(doc, DOC_FIELD, label);
        doc_add_listed(doc, &count, LISTED_LINES,
                       describe_line(code, line->file, line->number).text);
    }
    doc_end_listed(doc, count, LISTED_LINES);
}

void code_add_summary(struct doc *doc, const struct code *code, const struct lines *lines)
{
    doc_field_if(doc, "Peak", doc_keep(doc, describe_peak(code, lines)));
    doc_field_if(doc, "Local", describe_local(&code->facts).text);
    add_marked(doc, code, lines, "Spills at", CODE_MARK_SPILL);
    add_marked(doc, code, lines, "Arrays at", CODE_MARK_ARRAY);
    add_marked(doc, code, lines, "Local at", CODE_MARK_LOCAL);
    add_marked(doc, code, lines, "FP64 at", CODE_MARK_FP64 | CODE_MARK_FP64_CONVERSION);
    add_marked(doc, code, lines, "Slow maths", CODE_MARK_SLOW_MATH);
}

static struct phrase live_words(int32_t live_registers, bool peak)
{
    return live_registers == CODE_NONE ? phrase_printf("n/a ")
                                       : phrase_printf("%d%c", live_registers, peak ? '*' : ' ');
}

static void add_line(struct doc *doc, const struct code *code, const struct page_row *row,
                     int marks_width, struct phrase *last_inlining)
{
    const struct line *line = row->line;
    const char *text = source_line(row->source, row->number);

    doc_block(doc, DOC_CODE, "%5u %5s %-*s |", row->number,
              line ? live_words(line->live_registers, line->peak).text : "", marks_width,
              line ? describe_marks(line->marks).text : "");
    if (text && *text)
        doc_add(doc, " %s", text);
    if (!line)
        return;

    /* A call site is named where it changes, and a load when it is on another line. */
    struct phrase inlining = { "" };
    if (line->hottest != CODE_NONE)
        inlining = describe_inlining(code, (size_t)line->hottest);

    bool new_site = *inlining.text && strcmp(inlining.text, last_inlining->text) != 0;
    const struct code_place *cause =
        line->waits_for == CODE_NONE ? NULL : code_home(code, (size_t)line->waits_for);
    bool waits = cause && (cause->file != line->file || cause->line != line->number);

    *last_inlining = inlining;
    if (!new_site && !waits)
        return;
    doc_block(doc, DOC_CODE, "%*s | %*s^ ", marks_width + 12, "", text ? (int)strspn(text, " ") : 0,
              "");
    doc_add(doc, "%s", new_site ? inlining.text : "");
    if (waits)
        doc_add(doc, "%swaits for the %s", new_site ? "; " : "",
                describe_cause(code, (size_t)line->waits_for).text);
}

void code_add_source(struct doc *doc, const struct code *code, const struct lines *lines,
                     struct sources *sources)
{
    int marks_width = (int)strlen("Marks");
    struct phrase last_inlining = { "" };
    struct page page;

    for (size_t i = 0; i < lines->count; i++)
        marks_width = MAX(marks_width, (int)strlen(describe_marks(lines->lines[i].marks).text));
    page_init(&page, code, lines, sources);
    for (const struct page_row *row = page.rows; row < page.rows + page.count; row++) {
        if (row->kind == PAGE_LINE) {
            add_line(doc, code, row, marks_width, &last_inlining);
        } else if (row->kind == PAGE_GAP) {
            doc_block(doc, DOC_CODE, "  ...");
        } else {
            doc_break(doc);
            doc_field_if(doc, "Note", row->source->problem);
            doc_block(doc, DOC_CODE, " Line  Live %-*s | %s", marks_width, "Marks",
                      row->source->file.path);
        }
    }
    page_deinit(&page);
}

void code_add_instructions(struct doc *doc, const struct code *code)
{
    int32_t peak = code_peak(code);

    if (!code->instruction_count)
        return;
    doc_break(doc);
    doc_block(doc, DOC_CODE, "Offset  Live Instruction");
    for (size_t i = 0; i < code->instruction_count; i++) {
        const struct code_instruction *instruction = &code->instructions[i];
        int32_t cause = instruction->waits_for[CODE_WAIT_LONG];
        bool at_peak = peak != CODE_NONE &&
                       instruction->live_registers == code->instructions[peak].live_registers;

        doc_block(doc, DOC_CODE, "0x%04zx %5s %-56s %s %s", i * CODE_INSTRUCTION_BYTES,
                  live_words(instruction->live_registers, at_peak).text, instruction->text,
                  code_home(code, i) ? describe_where(code, i).text : "",
                  describe_marks(instruction->marks).text);
        if (cause != CODE_NONE)
            doc_add(doc, " waits for 0x%04x", cause * CODE_INSTRUCTION_BYTES);
    }
}

/* ", L1TEX wait for the global load at a.cu:7" */
static struct phrase stall_words(const struct code *code, const struct lines_samples *samples,
                                 int32_t cause, const struct line *line)
{
    enum record_stall top = lines_top_stall(samples);
    const struct code_place *home = cause == CODE_NONE ? NULL : code_home(code, (size_t)cause);

    if (top == RECORD_STALL_SELECTED || top == RECORD_STALL_NOT_SELECTED)
        return (struct phrase){ "" };
    if (cause == CODE_NONE || !lines_is_wait(top))
        return phrase_printf(", %s", metric_stalls[top].label);

    bool own = line && home && home->file == line->file && home->line == line->number;
    return phrase_printf(
        ", %s for %s %s", top == RECORD_STALL_BARRIER ? "waiting" : metric_stalls[top].label,
        own ? "its" : "the", (own ? describe_operation : describe_cause)(code, (size_t)cause).text);
}

static void add_hot_line(struct doc *doc, const struct code *code, const struct line *line,
                         const struct source *source)
{
    struct phrase inlining = describe_inlining(code, (size_t)line->hottest);
    const char *text = source->changed || doc->posted ? NULL : source_line(source, line->number);

    doc_add(doc, "%s", describe_line(code, line->file, line->number).text);
    if (*inlining.text)
        doc_add(doc, " (%s)", inlining.text);

    struct phrase stall =
        stall_words(code, &line->own, lines_mostly_waits(line) ? line->waits_for : CODE_NONE, line);
    doc_add(doc, "%s", stall.text);
    if (line->marks && !(line->marks == CODE_MARK_SPILL && strstr(stall.text, "(spill)")))
        doc_add(doc, " [%s]", describe_marks(line->marks).text);
    if (text) {
        text += strspn(text, " ");

        int shown = (int)text_prefix_bytes(text, QUOTED_CHARS);
        doc_field(doc, "", "%8s%.*s%s", "", shown, text, text[shown] ? ".." : "");
    }
}

/* Without lines, the hottest instruction is the best place there is. */
static void add_hot_instruction(struct doc *doc, const struct code *code, const struct lines *lines)
{
    size_t hottest = lines_hottest_instruction(lines, code);
    const struct lines_samples *samples = &lines->by_instruction[hottest];

    doc_field(doc, "Hottest", "%s at %s %s%s",
              text_figure(lines_pct(lines, samples->count), METRIC_UNIT_PCT).text,
              describe_where(code, hottest).text, code->instructions[hottest].text,
              stall_words(code, samples, lines_waits_for(lines, code, hottest), NULL).text);
}

void code_add_hot_lines(struct doc *doc, const struct profile *profile,
                        const struct profile_function *function)
{
    const struct code *code = profile_code_get(profile, function);
    const struct profile_stalls *stalls = &function->stalls;
    struct phrase marks = phrase_marks(function->kernel_count > 1 ? READING_MIXED : stalls->source,
                                       stalls->thin, stalls->stale);
    const char *changed = NULL;
    struct lines lines;

    profile_code_lines(&lines, code, function);
    for (size_t i = 0; i < lines.hottest_count && i < HOT_LINES; i++) {
        const struct line *line = lines.hottest[i];
        double pct = lines_pct(&lines, line->own.count);

        if (i && pct < HOT_LINE_PCT)
            break;
        columns_add_share(doc, i ? "" : "Hot lines", pct, marks);

        const struct source *source =
            sources_get(store_sources(profile->store), &code->files[line->file]);
        add_hot_line(doc, code, line, source);
        changed = source->changed ? source->problem : changed;
    }
    doc_field_if(doc, "Source", changed);
    if (lines.samples && !lines.hottest_count && code->instruction_count)
        add_hot_instruction(doc, code, &lines);
    if (code->has_facts)
        doc_field_if(doc, "Stack", describe_local(&code->facts).text);

    size_t first_hint = doc->count;
    doc_field_if(doc, "Code", profile_code_rebuild(function, code));
    if (lines.samples)
        doc_field_if(doc, "Code", profile_code_problem(code));
    doc_mark_hints(doc, first_hint);
    lines_deinit(&lines);
}
