/* html.c: a document as one page that needs no network. html.css gives it its look, and html.js
 * sorts its tables; it can be read without that. */
#include <math.h>

#include "analysis/output/document/flame_graph.h"
#include "analysis/output/document/markup.h"
#include "analysis/output/document/render.h"
#include "analysis/output/document/svg_roofline.h"
#include "analysis/util/text.h"

/* The build turns each of the two files into a list of its bytes. */
static const unsigned char style_sheet[] = {
#include "analysis/output/document/html.css.h"
};
static const unsigned char script[] = {
#include "analysis/output/document/html.js.h"
};

#define OPEN_CARDS 3 /* the rest start folded */

/* Blocks of one group that follow each other share an element. */
enum group {
    GROUP_NONE,
    GROUP_FACTS,
    GROUP_FIELDS,
    GROUP_FINDING,
};

static const struct {
    const char *open, *close;
} groups[] = {
    [GROUP_NONE] = { "", "" },
    [GROUP_FACTS] = { "<ul class=\"facts\">\n", "</ul>\n" },
    [GROUP_FIELDS] = { "<dl>\n", "</dl>\n" },
    [GROUP_FINDING] = { "<article>\n", "</article>\n" },
};

/* A role with no element is a paragraph. */
static const struct look {
    const char *element;
    const char *class;
    const char *label; /* in place of the block's own */
    enum group group;
} looks[DOC_ROLE_COUNT] = {
    [DOC_ITEM] = { "li", .group = GROUP_FACTS },
    [DOC_SUBITEM] = { "li", "sub", .group = GROUP_FACTS },
    [DOC_CODE] = { "pre" },
    [DOC_FIELD] = { "dd", .group = GROUP_FIELDS },
    [DOC_PROSE_FIELD] = { "dd", .group = GROUP_FIELDS },
    [DOC_TERM] = { "dd", .group = GROUP_FIELDS },
    [DOC_STATUS] = { "dd", .group = GROUP_FIELDS },
    [DOC_NOTICE] = { "p", "notice" },
    [DOC_CAUTION] = { "p", "notice", "Caution" },
    [DOC_UNKNOWN] = { "dd", "faint", "Unknown", GROUP_FIELDS },
    [DOC_MIXED] = { "dd", "faint", "Mixed", GROUP_FIELDS },
    [DOC_VERDICT] = { "dd", NULL, "Bound by", GROUP_FIELDS },
    [DOC_FINDING] = { "h3", .group = GROUP_FINDING },
    [DOC_EVIDENCE] = { "p", .group = GROUP_FINDING },
    [DOC_ADVICE] = { "p", "step", "Next", GROUP_FINDING },
    [DOC_CHECK] = { "p", "step faint", "Check", GROUP_FINDING },
};

static const char *const style_classes[DOC_STYLE_COUNT] = {
    [DOC_STRONG] = "strong", [DOC_NAME] = "name", [DOC_NUMBER] = "number",   [DOC_ARROW] = "arrow",
    [DOC_LABEL] = "label",   [DOC_GOOD] = "good", [DOC_WARNING] = "warning", [DOC_BAD] = "bad",
};

struct page {
    const struct doc *doc;
    FILE *out;
    enum group group;
    bool in_card; /* the part of a section that is about one subject, and folds */
    size_t cards;
};

static void put_class(const char *class, FILE *out)
{
    if (class)
        fprintf(out, " class=\"%s\"", class);
}

static double clamp_pct(double pct)
{
    return fmin(fmax(pct, 0), 100);
}

/* The text beside it says the same, so screen readers may pass over it. */
static void put_bar(const struct doc_span *cell, FILE *out)
{
    if (cell->bar_limit_pct > 0)
        fprintf(out, "<span class=\"bar\" style=\"--got:%.1f%%;--limit:%.1f%%\"></span>",
                clamp_pct(cell->bar_pct), clamp_pct(cell->bar_limit_pct));
}

static void put_spans(const struct page *page, const struct doc_span *span,
                      const struct doc_span *end, bool linking)
{
    for (; span < end; span++) {
        const char *class = style_classes[span->style];

        if (!span->content.length)
            continue;

        bool linked = linking && markup_open_link(page->doc, span->subject, page->out);
        if (class)
            fprintf(page->out, "<span class=\"%s\">", class);
        if (span->subject)
            markup_put_name(span->content.text, page->out);
        else
            markup_put_text(span->style == DOC_ARROW ? "\u2192" : span->content.text, page->out);
        fprintf(page->out, "%s%s", class ? "</span>" : "", linked ? "</a>" : "");
    }
}

/* Returns the span after the cell. */
static const struct doc_span *put_cell(const struct page *page, const struct doc_block *row,
                                       const struct doc_span *cell, size_t columns_left)
{
    const struct doc_span *end = cell + 1;

    while (end < row->spans + row->count && !end->starts_cell)
        end++;
    fputs("<td", page->out);
    put_class(cell->style == DOC_NUMBER ? "right" : NULL, page->out);
    if (cell->style == DOC_RUN_ON)
        fprintf(page->out, " colspan=\"%zu\"", columns_left);
    if (cell->has_key)
        fprintf(page->out, " data-key=\"%s\"",
                isfinite(cell->key) ? text_number(cell->key).text : "");
    fputc('>', page->out);
    put_spans(page, cell, end, true);
    put_bar(cell, page->out);
    fputs("</td>", page->out);
    return end;
}

/* A line of a listing is as hot as its bar is long. */
static void put_row(const struct page *page, const struct doc_block *titles,
                    const struct doc_block *row)
{
    size_t columns_left = titles->cell_count;
    double heat_pct = 0;

    for (size_t i = 0; titles->role == DOC_LISTING && i < row->count; i++)
        heat_pct = fmax(heat_pct, row->spans[i].bar_pct);
    if (heat_pct > 0)
        fprintf(page->out, "<tr style=\"--heat:%.2f\">", sqrt(clamp_pct(heat_pct) / 100));
    else
        fputs("<tr>", page->out);
    for (const struct doc_span *cell = row->spans; cell < row->spans + row->count;)
        cell = put_cell(page, row, cell, columns_left--);
    fputs("</tr>\n", page->out);
}

/* Returns its last row. */
static const struct doc_block *put_table(const struct page *page, const struct doc_block *titles)
{
    const struct doc_block *end = page->doc->blocks + page->doc->count;
    const struct doc_block *row = titles;
    FILE *out = page->out;

    fprintf(out, "<div class=\"%s\"><table>\n<thead><tr>",
            titles->role == DOC_LISTING ? "listing"
            : titles->role == DOC_LIST  ? "list"
                                        : "table");
    for (const struct doc_span *title = titles->spans; title < titles->spans + titles->count;
         title++) {
        fputs("<th", out);
        put_class(title->style == DOC_NUMBER ? "right" : NULL, out);
        fputc('>', out);
        markup_put_text(title->content.text, out);
        fputs("</th>", out);
    }
    fputs("</tr></thead>\n<tbody>\n", out);
    while (row + 1 < end && row[1].role == DOC_ROW)
        put_row(page, titles, ++row);
    fputs("</tbody></table></div>\n", out);
    return row;
}

static void put_block(const struct page *page, const struct doc_block *block)
{
    const struct look *look = &looks[block->role];
    const char *element = look->element ? look->element : "p";
    const char *label = look->label ? look->label : block->label;
    FILE *out = page->out;

    if (*label && look->group == GROUP_FIELDS) {
        fputs("<dt>", out);
        markup_put_text(label, out);
        fputs("</dt>", out);
    }
    fprintf(out, "<%s", element);
    put_class(look->class, out);
    fputc('>', out);
    if (*label && look->group != GROUP_FIELDS) {
        fputs("<b>", out);
        markup_put_text(label, out);
        fputs("</b> ", out);
    }
    if (block->count)
        put_bar(block->spans, out);
    fputs("<span>", out);
    put_spans(page, block->spans, block->spans + block->count, true);
    fprintf(out, "</span></%s>\n", element);
}

static void enter_group(struct page *page, enum group group)
{
    if (group != page->group)
        fprintf(page->out, "%s%s", groups[page->group].close, groups[group].open);
    page->group = group;
}

static void close_card(struct page *page)
{
    enter_group(page, GROUP_NONE);
    fputs(page->in_card ? "</details>\n" : "", page->out);
    page->in_card = false;
}

static void put_heading(struct page *page, const struct doc_block *heading)
{
    size_t id = (size_t)(heading - page->doc->blocks);

    close_card(page);
    page->in_card = markup_subject(heading) != NULL;
    if (page->in_card)
        fprintf(page->out, "<details id=\"s%zu\"%s><summary>", id,
                page->cards++ < OPEN_CARDS ? " open" : "");
    else
        fprintf(page->out, "</section>\n<section id=\"s%zu\"><h2>", id);
    put_spans(page, heading->spans, heading->spans + heading->count, false);
    fputs(page->in_card ? "</summary>\n" : "</h2>\n", page->out);
}

static void put_head(const struct doc *doc, FILE *out)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
          "img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
          "<meta name=\"generator\" content=\"warptop " WARPTOP_VERSION "\">\n"
          "<link rel=\"icon\" href=\"data:,\">\n<title>",
          out);
    markup_put_text(doc->title, out);
    fprintf(out, "</title>\n<style>\n%.*s</style>\n</head>\n", (int)sizeof style_sheet,
            style_sheet);
}

/* The title, and a link to each section. */
static void put_header(const struct doc *doc, FILE *out)
{
    fputs("<header><h1>", out);
    markup_put_text(doc->title, out);
    fputs("</h1>\n<nav>", out);
    for (size_t i = 0; i < doc->count; i++) {
        if (doc->blocks[i].role != DOC_HEADING || markup_subject(&doc->blocks[i]))
            continue;
        fprintf(out, "<a href=\"#s%zu\">", i);
        markup_put_block(&doc->blocks[i], out);
        fputs("</a>\n", out);
    }
    fputs("</nav></header>\n", out);
}

void render_html(struct doc *doc, FILE *out)
{
    struct page page = { .doc = doc, .out = out };

    put_head(doc, out);
    fputs("<body>\n", out);
    put_header(doc, out);
    fputs("<main>\n<section>\n", out);
    for (const struct doc_block *block = doc->blocks; block < doc->blocks + doc->count; block++) {
        enum doc_role role = block->role;

        if (role == DOC_FINDING)
            enter_group(&page, GROUP_NONE);
        enter_group(&page, looks[role].group);
        if (role == DOC_BREAK)
            close_card(&page);
        else if (role == DOC_HEADING)
            put_heading(&page, block);
        else if (role == DOC_TABLE || role == DOC_LIST || role == DOC_LISTING)
            block = put_table(&page, block);
        else if (role == DOC_ROOFLINE)
            block = svg_roofline_put(doc, block, out);
        else if (role == DOC_FLAME_GRAPH)
            block = flame_graph_put(doc, block, out);
        else
            put_block(&page, block);
    }
    close_card(&page);
    fprintf(out, "</section>\n</main>\n<script>\n%.*s</script>\n</body>\n</html>\n",
            (int)sizeof script, script);
    doc_clear(doc);
}
