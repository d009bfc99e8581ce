/* document.h: what warptop says to people, apart from how it looks. Builders add blocks of styled
 * spans; a renderer (render.h, or the screen's) gives each role its look.
 *
 * Text goes in raw, users' text too. Each renderer escapes all of it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "analysis/util/strbuf.h"

enum doc_role {
    DOC_BREAK, /* between groups of blocks */
    DOC_HEADING,
    DOC_PARAGRAPH,
    DOC_ITEM,    /* one fact among several */
    DOC_SUBITEM, /* more about the item before it */
    DOC_CODE,    /* a line whose spaces matter */

    /* Tables: a block of titles, and then rows. A list's titles go without saying. */
    DOC_TABLE,
    DOC_LIST,
    DOC_LISTING, /* of source lines; only a drawn document has one */
    DOC_ROW,

    /* These have a label. A field without one goes on from the field before it. */
    DOC_FIELD,
    DOC_PROSE_FIELD, /* of whole sentences */
    DOC_TERM,        /* what a word means */
    DOC_STATUS,      /* the outcome of a check */

    DOC_NOTICE, /* about the run as a whole; its label, if any, says which part */
    DOC_CAUTION,
    DOC_UNKNOWN, /* why figures are unknown */
    DOC_MIXED,   /* why they are mixed */

    /* What limits a kernel; and a finding, whose label is its rank, with its parts. */
    DOC_VERDICT,
    DOC_FINDING,
    DOC_EVIDENCE,
    DOC_ADVICE,
    DOC_CHECK,

    /* A finding in brief: what is wrong, or is as good as it can be; and the next step. */
    DOC_PROBLEM,
    DOC_AT_ROOF,
    DOC_NEXT,

    /* Only in a drawn document: a roofline's caption, and then what doc_plot puts on it. */
    DOC_ROOFLINE,
    DOC_ROOF,
    DOC_POINT,
    DOC_ESTIMATED_POINT,

    /* Likewise: a flame graph's caption, and then its frames, each before those within it. */
    DOC_FLAME_GRAPH,
    DOC_FRAME,
    DOC_ROLE_COUNT,
};

enum doc_style {
    DOC_PLAIN,
    DOC_STRONG,
    DOC_NAME,   /* of a kernel, a file or a program */
    DOC_NUMBER, /* as a column, it is aligned to the right */
    DOC_ARROW,  /* "->", between an old value and a new one */
    DOC_ASIDE,  /* left out where lines are scarce */
    DOC_RUN_ON, /* from doc_last_cell */
    DOC_LABEL,
    DOC_GOOD,
    DOC_WARNING,
    DOC_BAD,
    DOC_STYLE_COUNT,
};

struct doc_span {
    struct strbuf content;
    enum doc_style style;
    bool starts_cell;
    size_t least_chars; /* of the column whose title this is */
    size_t spaces;      /* before it, from doc_align */

    /* Only a drawn document shows these. A cell's are in its first span. */
    const void *subject;
    bool has_key;
    double key;
    double bar_pct, bar_limit_pct;
};

struct doc_block {
    enum doc_role role;
    char *label;
    struct doc_span *spans;
    size_t count, capacity;
    size_t cell_count;
    bool is_hint;
    double flops_per_s, bytes_per_s; /* from doc_plot */
    double weight;                   /* these two from doc_flame_graph and doc_frame */
    size_t depth;
};

/* Zeroed is empty. */
struct doc {
    const char *title; /* for a page that stands alone; borrowed */
    bool posted;       /* it is for others: it has room for long names, and none for arguments */
    bool drawn; /* it is for a browser: it has room for more rows, and for bars and pictures */
    struct doc_block *blocks;
    size_t count, capacity;
    size_t table; /* the block that has the latest table's titles */
    char **kept;
    size_t kept_count;
};

/* Removes every block. Renderers do so themselves. */
void doc_clear(struct doc *doc);

/* Returns the text, which may be NULL, and frees it when the document is cleared. */
const char *doc_keep(struct doc *doc, char *text);

#define DOC_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

/* Each of these starts a block. */
void doc_begin(struct doc *doc, enum doc_role role, const char *label);
void doc_labelled(struct doc *doc, enum doc_role role, const char *label, const char *format, ...)
    DOC_PRINTF(4);
#define doc_block(doc, role, ...)  doc_labelled(doc, role, "", __VA_ARGS__)
#define doc_field(doc, label, ...) doc_labelled(doc, DOC_FIELD, label, __VA_ARGS__)
#define doc_break(doc)             doc_begin(doc, DOC_BREAK, "")

/* A heading for a part that needs one only if the document is drawn. Otherwise it adds nothing. */
void doc_section(struct doc *doc, const char *title);

/* A point on the latest roofline; or the ridge of a roof, where the two rates are its peaks. */
void doc_plot(struct doc *doc, enum doc_role role, const char *label, double flops_per_s,
              double bytes_per_s);

/* A flame graph, and a frame of the latest. A weight is above 0, and at most that of what holds it.
 * A frame's first span is its name, and kind is a word of the style sheet's. */
void doc_flame_graph(struct doc *doc, double weight);
void doc_frame(struct doc *doc, const char *kind, size_t depth, double weight);

/* A field, unless text is NULL or empty. */
void doc_field_if(struct doc *doc, const char *label, const char *text);

/* These add to the latest block. */
void doc_span(struct doc *doc, enum doc_style style, const char *format, ...) DOC_PRINTF(3);
#define doc_add(doc, ...) doc_span(doc, DOC_PLAIN, __VA_ARGS__)

/* Says what the latest span names. It then leads to the heading that names the same thing. */
void doc_subject(struct doc *doc, const void *subject);

/* Gives the latest cell, or a block that has none, a bar. Both are shares of its full length. */
void doc_bar(struct doc *doc, double pct, double limit_pct);

/* An item of a list with commas, which *count counts. Those beyond the most are left out, and
 * doc_end_listed says how many they are. */
void doc_add_listed(struct doc *doc, size_t *count, size_t most, const char *item);
void doc_end_listed(struct doc *doc, size_t count, size_t most);

/* Whether an earlier block has the same role and text, whatever its label. */
bool doc_repeats(const struct doc *doc, size_t block);
void doc_remove_last(struct doc *doc);

/* A hint is a block that a reader needs only once. doc_fold_hints removes those that repeat an
 * earlier one, which then says how many more of these it is for: "kernel", "kernels". */
void doc_mark_hints(struct doc *doc, size_t first_block);
void doc_fold_hints(struct doc *doc, const char *one, const char *many);

struct doc_column {
    const char *title;
    enum doc_style style;
};

/* Starts a DOC_TABLE or DOC_LIST with the columns before the first that has no title; there may be
 * none yet. */
void doc_table(struct doc *doc, enum doc_role role, const struct doc_column *columns);
void doc_column(struct doc *doc, const char *title, enum doc_style style, size_t least_chars);

/* The next cell, in its column's style; it starts a row if the last is full. */
void doc_cell(struct doc *doc, const char *text);

/* The same, with the number that it sorts by: NaN if it is unknown. */
void doc_keyed_cell(struct doc *doc, const char *text, double key);

/* A cell of plain text that runs on over the rest of its row. */
void doc_last_cell(struct doc *doc, const char *text);

/* For renderers with type of one width: sets the spaces that align the table that starts at that
 * block, with a gap between columns. Returns how many characters its columns span. */
#define DOC_USUAL_GAP 2
size_t doc_align(struct doc *doc, size_t table, size_t gap);
