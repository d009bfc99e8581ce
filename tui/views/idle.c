/* Why the GPU was idle: the causes with their lines, the long gaps, and the driver's calls. */
#include "analysis/output/text/idle_print.h"
#include "tui/views/state/screen.h"
#include "tui/widgets/render_screen.h"

static struct pager pager;

static void draw_text(struct text_area *pane, const void *subject)
{
    const struct screen *screen = subject;
    struct doc doc = { 0 };

    idle_print_page(&doc, screen->profile);
    render_screen(&doc, pane, 0);
}

const struct view idle_view = {
    .title = "Idle time",
    .available = screen_has_row,
    .draw = screen_draw_text,
    .text = draw_text,
    .pager = &pager,
};
