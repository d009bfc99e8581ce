/* The main view: graphs, the kernel table, the selected kernel's details, and on a tall terminal
 * the last lines of the program's output. */
#include "tui/views/parts/detail.h"
#include "tui/views/parts/graphs.h"
#include "tui/views/parts/kernel_table.h"
#include "tui/views/parts/notices.h"
#include "tui/views/state/console.h"
#include "tui/views/views.h"

#define SHORT_BODY_LINES 28

static struct table table = { .no_scrollbar = true };
static bool detail_hidden;

static void draw(struct screen *screen, struct rect body)
{
    const struct row *row = rows_selected(&screen->rows);
    struct text_area notices = { .area = { .width = body.width - 2 } };
    bool is_short = body.height < SHORT_BODY_LINES;

    notices_draw(screen, &notices, is_short);

    struct layout_needs needs = {
        .graphs = screen_device(screen),
        .notice_lines = notices.lines,
        .rows = screen->rows.count,
        .detail = row && !detail_hidden,
        .output = screen->console,
    };
    struct layout_main parts = layout_main(body, needs);

    /* Whether or not there is output yet, so that its first line is drawn when it comes. */
    screen->shows_output = parts.output.height > 0;
    graphs_draw(&(struct graphs_source){ screen_device(screen),
                                         screen->has_gpm ? &screen->gpm : NULL, "GPU ",
                                         screen_is_live(screen) },
                parts.graphs);
    notices_draw(screen,
                 &(struct text_area){ .area = rect_inset(parts.notices, 1, 0), .fixed = true },
                 is_short);
    kernel_table_draw(screen, parts.table, &table);
    detail_draw(row, parts.detail);
    if (screen->shows_output && console_end_line(screen->console) > 0) {
        line_title(&parts.output, "Output");
        console_draw_end(screen->console, parts.output);
    }
}

/* To the next column in view on that side. */
static void shift_sort(struct screen *screen, int step)
{
    int cells[COLUMNS_MAX];

    kernel_table_fit(screen, cells);
    for (int i = screen->columns.sorted + step; i >= 0 && i < column_count; i += step) {
        if (cells[i]) {
            kernel_table_sort(screen, i);
            return;
        }
    }
}

static void invert_sort(struct screen *screen, int argument)
{
    (void)argument;
    kernel_table_sort(screen, screen->columns.sorted);
}

static void toggle_detail(struct screen *screen, int argument)
{
    (void)screen;
    (void)argument;
    detail_hidden = !detail_hidden;
}

static bool is_filtered(const struct screen *screen)
{
    return screen->rows.filter[0] || narrowing_splits_rows(&screen->narrowing) ||
           screen->narrowing.process;
}

static void clear_filter(struct screen *screen, int argument)
{
    (void)argument;
    if (screen->rows.filter[0])
        screen->rows.filter[0] = '\0';
    else if (narrowing_splits_rows(&screen->narrowing))
        narrowing_pick_range(&screen->narrowing, SIZE_MAX);
    else
        screen->narrowing.process = 0;
    screen_load(screen);
}

static const struct binding keys[] = {
    { { KEY_RETURN }, NULL, "Show the kernel's source", .opens = &source_view },
    { { KEY_ARROW_RIGHT, 'l', '+' },
      NULL,
      "Unfold a function's launch shapes",
      kernel_table_fold,
      TABLE_UNFOLD },
    { { KEY_ARROW_LEFT, 'h', '-' }, NULL, "Fold them", kernel_table_fold, TABLE_FOLD },
    { { ' ' }, NULL, "Fold or unfold them", kernel_table_fold, TABLE_TOGGLE },
    { { '*' }, NULL, "Fold or unfold every function", kernel_table_fold, TABLE_TOGGLE_ALL },
    { { '<' }, NULL, "Sort by the column to the left", shift_sort, -1 },
    { { '>' }, NULL, "Sort by the column to the right", shift_sort, 1 },
    { { 'I' }, NULL, "Invert the order", invert_sort },
    { { 'c' }, "Columns", "Choose the columns", .opens = &columns_view },
    { { 'd' }, NULL, "Hide or show the detail pane", toggle_detail },
    { { KEY_ESCAPE },
      NULL,
      "Clear the filter, range, caller or process",
      clear_filter,
      .available = is_filtered },
    { { 0 } },
};

const struct view kernels_view = {
    .title = "Kernels",
    .keys = keys,
    .draw = draw,
    .table = &table,
    .select = screen_choose_row,
};
