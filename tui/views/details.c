/* Everything about the selected row, with nothing cut short: its whole name, every stall reason and
 * every note. */
#include "analysis/output/text/callers_print.h"
#include "analysis/output/text/diff_report.h"
#include "tui/views/parts/advice.h"
#include "tui/views/parts/compare.h"
#include "tui/views/parts/detail.h"
#include "tui/views/parts/notices.h"
#include "tui/views/parts/panels.h"
#include "tui/widgets/render_screen.h"

#define TREND_LINES 4
#define MOST_SITES  12

static struct pager pager;

static void draw_sites(struct text_area *pane, const struct row *row)
{
    struct doc doc = { 0 };

    callers_print_sites(&doc, row->kernel, MOST_SITES);
    if (!doc.count)
        return;
    render_screen(&doc, pane, 0);
    text_area_line(pane);
}

static void draw_text(struct text_area *pane, const void *subject)
{
    const struct screen *screen = subject;
    const struct row *row = rows_selected(&screen->rows);

    if (row->change) {
        struct doc doc = { 0 };

        diff_add_caveats(&doc, &screen->diff);
        render_screen(&doc, pane, 0);
        compare_draw_panel(screen, row->change, pane);
        text_area_line(pane);
    }
    advice_panel(pane, row);
    text_area_line(pane);
    draw_sites(pane, row);
    panel_limits(pane, row);
    text_area_line(pane);
    panel_launch(pane, row);
    panel_history(pane, row, TREND_LINES);
    text_area_line(pane);
    panel_stalls(pane, row);
    text_area_line(pane);
    advice_exact_panel(pane, row);
    text_area_line(pane);
    panel_notes(pane, row);
    notices_draw(screen, pane, false);
    text_area_line(pane);
    text_area_paragraph(pane, STYLE_PLAIN, row->function->name);
    text_area_paragraph(pane, STYLE_FAINT, row->function->mangled);
}

const struct view details_view = {
    .title = "Details",
    .available = screen_has_row,
    .keys = detail_page_keys,
    .draw = detail_draw_page,
    .text = draw_text,
    .pager = &pager,
};
