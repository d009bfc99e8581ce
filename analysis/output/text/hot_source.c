#include "analysis/output/text/hot_source.h"

#include <string.h>
#include <sys/param.h>

#include "analysis/code/source_page.h"
#include "analysis/model/phrases.h"
#include "analysis/model/profile_code.h"

enum {
    WHOLE_LISTING_ROWS = 40,
    CONTEXT_ROWS = 3,
};
#define LISTED_PCT 2.0

/* A long function is shown only around its hot lines. */
static bool is_listed(const struct page *page, const struct lines *lines, size_t index)
{
    const struct page_row *row = &page->rows[index];
    bool listed = page->count <= WHOLE_LISTING_ROWS;

    for (size_t i = index - MIN(index, CONTEXT_ROWS); i <= index + CONTEXT_ROWS && i < page->count;
         i++) {
        const struct line *line = page->rows[i].line;

        listed |= line && line->file == row->file &&
                  (line == lines->hottest[0] || lines_pct(lines, line->own.count) >= LISTED_PCT);
    }
    return listed && row->kind == PAGE_LINE && source_line(row->source, row->number);
}

static void add_listed_line(struct doc *doc, const struct page_row *row, const struct lines *lines,
                            struct phrase marks)
{
    double pct = row->line ? lines_pct(lines, row->line->own.count) : 0;
    enum record_stall top = pct > 0 ? lines_top_stall(&row->line->own) : RECORD_STALL_SELECTED;
    bool stalled = top != RECORD_STALL_SELECTED && top != RECORD_STALL_NOT_SELECTED;

    doc_cell(doc, text_number(row->number).text);
    doc_cell(doc, "");
    if (pct > 0) {
        doc_span(doc, DOC_NUMBER, "%s%s", text_figure(pct, METRIC_UNIT_PCT).text, marks.text);
        doc_bar(doc, pct, 100);
    }
    doc_cell(doc, stalled ? metric_stalls[top].label : "");
    doc_cell(doc, source_line(row->source, row->number));
}

void hot_source_add(struct doc *doc, const struct profile *profile,
                    const struct profile_kernel *kernel)
{
    static const struct doc_column columns[] = {
        { "Line", DOC_NUMBER }, { "Samples", DOC_NUMBER }, { "Top stall", DOC_PLAIN }, { 0 }
    };
    const struct profile_function *function = &profile->functions[kernel->function];
    struct profile_stalls stalls = profile_function_stalls(function);
    const struct code *code = profile_code_get(profile, function);
    struct sources *sources = store_sources(profile->store);
    const struct page_row *last = NULL;
    bool withheld = false;
    struct lines lines;
    struct page page;

    profile_code_lines(&lines, code, function);
    page_init(&page, code, &lines, sources);
    for (size_t i = 0; lines.hottest_count && i < page.count; i++) {
        const struct page_row *row = &page.rows[i];

        if (row->source->changed || !is_listed(&page, &lines, i))
            continue;
        if (!sources->embed && !row->source->embedded) {
            withheld = true;
            continue;
        }
        if (!last || last->file != row->file) {
            doc_table(doc, DOC_LISTING, columns);
            doc_column(doc, basename(row->source->file.path), DOC_NAME, 0);
        } else if (last->number + 1 != row->number) {
            doc_cell(doc, "...");
            doc_last_cell(doc, "");
        }
        add_listed_line(doc, row, &lines, phrase_marks(stalls.source, stalls.thin, stalls.stale));
        last = row;
    }
    if (withheld)
        doc_field(doc, "Source", "left out of the page; --embed-source puts it in");
    page_deinit(&page);
    lines_deinit(&lines);
}
