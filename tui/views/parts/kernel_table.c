#include "tui/views/parts/kernel_table.h"

#include "analysis/util/text.h"
#include "tui/views/parts/advice.h"
#include "tui/views/parts/notices.h"

#define MARKER_CELLS 1

void kernel_table_fit(const struct screen *screen, int cells[COLUMNS_MAX])
{
    columns_fit(&screen->columns, screen->profile, rows_show_members(&screen->rows),
                screen->width - MARKER_CELLS, cells);
}

void kernel_table_sort(struct screen *screen, int column)
{
    if (column == screen->columns.sorted) {
        screen->rows.order.ascending = !screen->rows.order.ascending;
    } else {
        screen->columns.sorted = column;
        screen->rows.order = columns_order(column);
    }
    rows_build(&screen->rows, screen->profile);
}

void kernel_table_fold(struct screen *screen, int how)
{
    const struct row *row = rows_selected(&screen->rows);

    if (!row)
        return;
    if (how == TABLE_TOGGLE_ALL)
        rows_fold_all(&screen->rows);
    else
        rows_fold(&screen->rows, row,
                  how == TABLE_TOGGLE ? row->kind != ROW_FOLDED : how == TABLE_FOLD);
    rows_build(&screen->rows, screen->profile);
}

static void click_row(struct screen *screen, int index)
{
    bool again = index == screen->rows.cursor;

    rows_choose(&screen->rows, index);
    if (again && screen->rows.count && row_is_group(rows_selected(&screen->rows)))
        kernel_table_fold(screen, TABLE_TOGGLE);
}

static void draw_title(const struct screen *screen, struct line_writer out, int index)
{
    const struct column *column = &columns[index];
    bool sorted = index == screen->columns.sorted;
    bool wide = line_room(&out) >= column->wide.cells;
    enum style style = sorted ? STYLE_SORTED : STYLE_HEADING;
    const char *title = wide && column->wide_title ? column->wide_title : column->title;
    if (column->narrow_title && line_room(&out) < column->medium.cells)
        title = column->narrow_title;

    bool left = column->left || (wide && column->wide.cells);
    int spare = line_room(&out) - line_cells(title) - 1; /* the last cell is for the arrow */
    int indent = left ? index > 0 && !(sorted && spare < 1) : spare;

    line_fill(line_take(&out, indent), style, " ");
    line_text(&out, style, title);
    if (sorted)
        line_text(&out, style,
                  screen->rows.order.ascending ? glyphs->ascending : glyphs->descending);
    if (index == 0 && screen->rows.filter[0]) {
        line_text(&out, style, " ");
        line_printf(&out, STYLE_ALERT, "/%s", screen->rows.filter);
    }
    line_fill(out, style, " ");
}

static void draw_heading(struct screen *screen, struct line_writer out, const int *cells)
{
    line_text(&out, STYLE_HEADING, " ");
    for (int i = 0; i < column_count; i++) {
        struct line_writer cell = line_take(&out, cells[i]);

        screen_clickable(screen, cell, kernel_table_sort, i);
        if (cells[i])
            draw_title(screen, cell, i);
    }
}

static void draw_row(struct table_row *line, const struct row *row, const int *cells)
{
    struct line_writer out = line->out;

    if (!out.selected && row->kind != ROW_UNFOLDED && advice_has_problem(row))
        line_text(&line->mark, STYLE_BAD, "!");
    for (int i = 0; i < column_count; i++) {
        struct line_writer cell = line_take(&out, cells[i]);
        bool is_of_all = columns[i].per_function || (columns[i].per_code && !row->group->has_forms);

        if (cells[i] && (row->kind != ROW_UNFOLDED || is_of_all))
            (columns[i].draw ? columns[i].draw : cell_draw_figure)(cell, row, &columns[i]);
    }
}

static void draw_more(struct line_writer out, int above, int below)
{
    line_take(&out, 1);
    if (above > 0)
        line_printf(&out, STYLE_FAINT, "%s %s above  ", glyphs->ascending,
                    text_count((uint64_t)above).text);
    if (below > 0)
        line_printf(&out, STYLE_FAINT, "%s %s more", glyphs->descending,
                    text_count((uint64_t)below).text);
}

void kernel_table_draw(struct screen *screen, struct rect area, struct table *table)
{
    const struct rows *rows = &screen->rows;
    int cells[COLUMNS_MAX];

    kernel_table_fit(screen, cells);
    draw_heading(screen, line_next(&area), cells);
    if (rows->count == 0) {
        rect_take_top(&area, area.height > 3);
        notices_draw_empty(screen, &(struct text_area){ .area = rect_inset(area, 1, 0) });
        return;
    }

    bool overflows = rows->count > area.height && area.height > 2;
    struct rect footer = rect_take_bottom(&area, overflows);
    table->cursor = rows->cursor;

    struct table_row line = table_start(table, area, NULL, rows->count);
    while (screen_next_row(screen, &line, click_row))
        draw_row(&line, &rows->list[line.index], cells);
    draw_more(line_at(footer, 0), table->top, rows->count - table->top - area.height);
}
