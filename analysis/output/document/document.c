#include "analysis/output/document/document.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/util/memory.h"
#include "analysis/util/text.h"

static void release(struct doc_block *block)
{
    for (size_t i = 0; i < block->count; i++)
        free(block->spans[i].content.text);
    free(block->spans);
    free(block->label);
}

void doc_remove_last(struct doc *doc)
{
    release(&doc->blocks[--doc->count]);
}

void doc_clear(struct doc *doc)
{
    while (doc->count)
        doc_remove_last(doc);
    while (doc->kept_count)
        free(doc->kept[--doc->kept_count]);
    free((void *)doc->kept);
    free(doc->blocks);
    *doc = (struct doc){ .posted = doc->posted, .drawn = doc->drawn };
}

void doc_begin(struct doc *doc, enum doc_role role, const char *label)
{
    doc->blocks = memory_grow(doc->blocks, &doc->capacity, doc->count + 1, sizeof *doc->blocks);
    doc->blocks[doc->count++] = (struct doc_block){ .role = role, .label = memory_strdup(label) };
}

/* Text of one style joins into one span. */
static struct doc_span *append(struct doc *doc, enum doc_style style, bool starts_cell,
                               const char *text)
{
    struct doc_block *block = &doc->blocks[doc->count - 1];

    if (starts_cell || !block->count || block->spans[block->count - 1].style != style) {
        block->spans =
            memory_grow(block->spans, &block->capacity, block->count + 1, sizeof *block->spans);
        block->spans[block->count++] =
            (struct doc_span){ .style = style, .starts_cell = starts_cell };
        block->cell_count += starts_cell;
    }
    strbuf_add(&block->spans[block->count - 1].content, text);
    return &block->spans[block->count - 1];
}

static void append_taken(struct doc *doc, enum doc_style style, char *text)
{
    append(doc, style, false, text);
    free(text);
}

void doc_labelled(struct doc *doc, enum doc_role role, const char *label, const char *format, ...)
{
    va_list args;

    doc_begin(doc, role, label);
    va_start(args, format);
    append_taken(doc, DOC_PLAIN, memory_vprintf(format, args));
    va_end(args);
}

void doc_span(struct doc *doc, enum doc_style style, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    append_taken(doc, style, memory_vprintf(format, args));
    va_end(args);
}

const char *doc_keep(struct doc *doc, char *text)
{
    APPEND(doc->kept, doc->kept_count, text);
    return text;
}

void doc_section(struct doc *doc, const char *title)
{
    if (doc->drawn)
        doc_block(doc, DOC_HEADING, "%s", title);
}

void doc_plot(struct doc *doc, enum doc_role role, const char *label, double flops_per_s,
              double bytes_per_s)
{
    doc_begin(doc, role, label);
    doc->blocks[doc->count - 1].flops_per_s = flops_per_s;
    doc->blocks[doc->count - 1].bytes_per_s = bytes_per_s;
}

void doc_flame_graph(struct doc *doc, double weight)
{
    doc_begin(doc, DOC_FLAME_GRAPH, "");
    doc->blocks[doc->count - 1].weight = weight;
}

void doc_frame(struct doc *doc, const char *kind, size_t depth, double weight)
{
    doc_begin(doc, DOC_FRAME, kind);
    doc->blocks[doc->count - 1].depth = depth;
    doc->blocks[doc->count - 1].weight = weight;
}

static struct doc_span *latest_span(const struct doc *doc)
{
    const struct doc_block *block = &doc->blocks[doc->count - 1];

    return &block->spans[block->count - 1];
}

void doc_subject(struct doc *doc, const void *subject)
{
    latest_span(doc)->subject = subject;
}

void doc_bar(struct doc *doc, double pct, double limit_pct)
{
    struct doc_span *first = latest_span(doc);

    while (!first->starts_cell && first > doc->blocks[doc->count - 1].spans)
        first--;
    first->bar_pct = pct;
    first->bar_limit_pct = limit_pct;
}

void doc_field_if(struct doc *doc, const char *label, const char *text)
{
    if (text && *text)
        doc_field(doc, label, "%s", text);
}

void doc_add_listed(struct doc *doc, size_t *count, size_t most, const char *item)
{
    if (++*count <= most)
        doc_add(doc, "%s%s", *count > 1 ? ", " : "", item);
}

void doc_end_listed(struct doc *doc, size_t count, size_t most)
{
    if (count > most)
        doc_add(doc, " and %zu more", count - most);
}

static bool says_the_same(const struct doc_block *a, const struct doc_block *b)
{
    bool same = a->role == b->role && a->count == b->count;

    for (size_t i = 0; same && i < a->count; i++)
        same = strcmp(a->spans[i].content.text, b->spans[i].content.text) == 0;
    return same;
}

bool doc_repeats(const struct doc *doc, size_t block)
{
    for (size_t i = 0; i < block; i++) {
        if (says_the_same(&doc->blocks[i], &doc->blocks[block]))
            return true;
    }
    return false;
}

void doc_mark_hints(struct doc *doc, size_t first_block)
{
    for (size_t i = first_block; i < doc->count; i++)
        doc->blocks[i].is_hint = true;
}

void doc_fold_hints(struct doc *doc, const char *one, const char *many)
{
    for (struct doc_block *hint = doc->blocks; hint < doc->blocks + doc->count; hint++) {
        struct doc_block *kept = hint + 1;

        if (!hint->is_hint)
            continue;
        for (struct doc_block *later = kept; later < doc->blocks + doc->count; later++) {
            if (later->is_hint && says_the_same(hint, later))
                release(later);
            else
                *kept++ = *later;
        }

        size_t repeats = (size_t)(doc->blocks + doc->count - kept);
        doc->count -= repeats;
        if (repeats)
            strbuf_printf(&hint->spans[hint->count - 1].content, " [likewise for %s below]",
                          phrase_counted(repeats, one, many).text);
    }
}

void doc_table(struct doc *doc, enum doc_role role, const struct doc_column *columns)
{
    doc->table = doc->count;
    doc_begin(doc, role, "");
    for (; columns && columns->title; columns++)
        doc_column(doc, columns->title, columns->style, 0);
}

void doc_column(struct doc *doc, const char *title, enum doc_style style, size_t least_chars)
{
    append(doc, style, true, title)->least_chars = least_chars;
}

void doc_cell(struct doc *doc, const char *text)
{
    if (doc->blocks[doc->count - 1].cell_count == doc->blocks[doc->table].cell_count)
        doc_begin(doc, DOC_ROW, "");

    size_t column = doc->blocks[doc->count - 1].cell_count;
    append(doc, doc->blocks[doc->table].spans[column].style, true, text);
}

void doc_keyed_cell(struct doc *doc, const char *text, double key)
{
    doc_cell(doc, text);
    latest_span(doc)->has_key = true;
    latest_span(doc)->key = key;
}

void doc_last_cell(struct doc *doc, const char *text)
{
    append(doc, DOC_RUN_ON, true, text);
    doc->blocks[doc->count - 1].cell_count = doc->blocks[doc->table].cell_count;
}

/* Of the cell that starts at *at, which moves on to the next. */
static size_t cell_chars(const struct doc_block *row, size_t *at)
{
    size_t chars = 0;

    do {
        char *printable = text_printable(row->spans[*at].content.text);

        chars += text_length(printable);
        free(printable);
    } while (++*at < row->count && !row->spans[*at].starts_cell);
    return chars;
}

size_t doc_align(struct doc *doc, size_t table, size_t gap)
{
    const struct doc_block *titles = &doc->blocks[table];
    size_t *widths = memory_array(titles->count, sizeof *widths);
    size_t first = table + (titles->role == DOC_LIST);
    size_t end = table + 1;
    size_t total = 0;

    while (end < doc->count && doc->blocks[end].role == DOC_ROW)
        end++;
    for (size_t column = 0; column < titles->count; column++)
        widths[column] = titles->spans[column].least_chars;
    for (const struct doc_block *row = &doc->blocks[first]; row < &doc->blocks[end]; row++) {
        for (size_t column = 0, at = 0; at < row->count && row->spans[at].style != DOC_RUN_ON;
             column++) {
            size_t chars = cell_chars(row, &at);

            widths[column] = MAX(widths[column], chars);
        }
    }
    for (struct doc_block *row = &doc->blocks[first]; row < &doc->blocks[end]; row++) {
        size_t owed = titles->role == DOC_LIST ? gap : 0;

        for (size_t column = 0, at = 0; at < row->count; column++) {
            struct doc_span *cell = &row->spans[at];
            size_t spare = widths[column] - cell_chars(row, &at);
            bool right = cell->style == DOC_NUMBER;

            cell->spaces = owed + (right ? spare : 0);
            owed = (right ? 0 : spare) + gap;
        }
    }
    for (size_t column = 0; column < titles->count; column++)
        total += (column ? gap : 0) + widths[column];
    free(widths);
    return total;
}
