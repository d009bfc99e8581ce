/* cells.h: what the table's columns are made of: a row's value for each, and ways to draw it. */
#pragma once

#include "analysis/model/phrases.h"
#include "tui/views/state/rows.h"
#include "tui/widgets/line_writer.h"

struct column;

typedef struct reading cell_value(const struct row *row);
typedef void cell_draw(struct line_writer out, const struct row *row, const struct column *column);

/* A width, and how soon the column gets it as the terminal widens: lower ranks come first. */
struct column_size {
    int cells;
    int rank; /* 0: only if the user asks for the column */
};

struct column {
    const char *title;
    const char *narrow_title; /* below its medium width; or NULL */
    const char *wide_title;   /* or NULL */
    const char *help;         /* NULL takes the metric's meaning */
    struct column_size narrow, medium, wide;

    enum metric_id metric;
    enum style bar;    /* the style of the bar that the column has when wide, if any */
    bool left;         /* aligned left */
    bool ascending;    /* the order that sorting by it starts with */
    bool compares;     /* it needs a baseline */
    bool per_function; /* true of all of a function's rows together, not only of one */
    bool per_code;     /* likewise, unless they are of several forms */
    bool stays;        /* it keeps its rank even if every row is unknown or zero */

    bool of_peak; /* its value is the metric's share of its limit */

    cell_value *value;                               /* NULL: the metric */
    cell_draw *draw;                                 /* NULL: the value, in the metric's unit */
    bool (*relevant)(const struct profile *profile); /* NULL: always */

    /* The rank that its narrow form has instead in a run to which it matters. */
    bool (*matters)(const struct profile *profile);
    int urgent_rank;
};

struct reading cell_reading(const struct row *row, const struct column *column);

cell_value cell_time, cell_total, cell_launches, cell_registers, cell_shared, cell_stack,
    cell_threads, cell_top_stall, cell_local, cell_pid, cell_device, cell_change, cell_was,
    cell_line;

/* The column's value in its metric's unit, beside any bar; as a count; as a bare integer. */
cell_draw cell_draw_figure, cell_draw_count, cell_draw_id;
cell_draw cell_draw_name, cell_draw_shape, cell_draw_occupancy, cell_draw_top_stall;
cell_draw cell_draw_process, cell_draw_device, cell_draw_launches, cell_draw_duration,
    cell_draw_change, cell_draw_line;

enum style cell_change_style(const struct timing_change *time);

/* What limits occupancy, such as "regs" or "registers and shared memory"; "" if nothing does. */
struct phrase cell_limiter_words(const struct profile_kernel *kernel, bool brief);

/* Its label, shortened so that what tells it from its like stays. */
void cell_name(struct line_writer *out, enum style style, const struct profile *profile,
               const struct profile_function *function);

/* What goes before the name of a -G build. cell_name draws it too. */
void cell_mark_debug(struct line_writer *out, const struct profile *profile,
                     const struct profile_function *function);
