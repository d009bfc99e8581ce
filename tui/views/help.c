/* Every key, mark, column, figure and stall reason, each from the table that defines it. */
#include "tui/views/parts/columns.h"
#include "tui/views/parts/value.h"

#define TERM_CELLS       18
#define MOST_TEXT_CELLS  110
#define TWO_COLUMN_CELLS 160

static struct pager pager;

static const struct term header_terms[] = {
    { "held", "For how long warptop has kept the program waiting, to switch between samplers. The "
              "program's host clocks include it; its event timers do not." },
    { "lost", "Launches and copies that no figure counts. It should be 0." },
    { "tracing costs", "An estimate of the share of the program's time that tracing its launches "
                       "takes. It shows when that is over 5%." },
    { "sampling", "Stalls and counters cannot be sampled together, so they alternate." },
    { "Busy", "The share of time with a kernel running. Well under 100% means that the GPU waits "
              "for the host or for copies." },
    { "Warps", "Warps resident on an SM, of the most that it can hold." },
    { "Issue, DRAM", "The program's, against the GPU's peaks. The figure beside a graph is of the "
                     "last second, or after the run the mean of the history kept." },
    { "GPU ...", "Graphs so named are of the whole GPU and all its processes, from NVML's GPM: SMs "
                 "with a warp resident, warps and DRAM traffic against their peaks, and traffic "
                 "both ways on PCIe and NVLink, whose full height is the highest rate shown." },
    { "slowed", "Why the driver holds the clock down, which makes times longer and less steady." },
    { 0 },
};

static void heading(struct text_area *pane, const char *title)
{
    if (pane->lines > 0)
        text_area_line(pane);

    struct line_writer out = text_area_line(pane);
    line_printf(&out, STYLE_TITLE, "%s ", title);
    line_fill(out, STYLE_FAINT, glyphs->rule);
}

static void entry(struct text_area *pane, enum style style, const char *term, const char *meaning)
{
    struct line_writer out = text_area_line(pane);

    if (line_cells(term) >= TERM_CELLS) {
        line_text(&out, style, term);
        out = text_area_line(pane);
        term = "";
    }
    line_put(line_take(&out, TERM_CELLS), style, term);
    text_area_wrap(pane, out, STYLE_PLAIN, meaning);
}

static struct phrase key_names(const struct binding *binding)
{
    struct phrase names = { "" };

    for (size_t i = 0; i < COUNT(binding->keys) && binding->keys[i]; i++)
        phrase_join(&names, " ", terminal_key_name(binding->keys[i]).text);
    return names;
}

static void list_terms(struct text_area *pane, enum style style, const struct term *terms)
{
    for (; terms && terms->term; terms++)
        entry(pane, style, terms->term, terms->meaning);
}

/* Esc is listed even while there is nothing for it to undo. */
static void list_keys(struct text_area *pane, const struct screen *screen,
                      const struct binding *table)
{
    for (const struct binding *binding = table; binding && binding->keys[0]; binding++) {
        if (binding->help && (binding->keys[0] == KEY_ESCAPE || screen_offers(screen, binding)))
            entry(pane, STYLE_STRONG, key_names(binding).text, binding->help);
    }
}

static void list_view(struct text_area *pane, const struct screen *screen, const struct view *view)
{
    heading(pane, view->title);
    list_keys(pane, screen, view->keys);
    list_terms(pane, STYLE_LABEL, view->glossary);
}

/* Dialogs are left out: their bar shows all their keys. */
static void list_views(struct text_area *pane, const struct screen *screen)
{
    for (const struct binding *binding = screen->keys; binding->keys[0]; binding++) {
        const struct view *view = binding->opens;

        if (view && (view->keys || view->glossary) && !view->dialog && view != screen->behind &&
            screen_offers(screen, binding))
            list_view(pane, screen, view);
    }
}

/* The view that the user came from is first, because the question is most likely about it. */
static void draw_keys(struct text_area *pane, const struct screen *screen)
{
    if (screen->behind != screen->subject.home &&
        (screen->behind->keys || screen->behind->glossary))
        list_view(pane, screen, screen->behind);
    heading(pane, "Keys");
    list_keys(pane, screen, screen->keys);
    list_keys(pane, screen, screen_motion_keys);
    entry(pane, STYLE_STRONG, "Mouse",
          "Click a row, a heading to sort, or the bar; the wheel moves. Shift-drag selects text");
    list_view(pane, screen, screen->subject.home);
}

static void draw_terms(struct text_area *pane)
{
    heading(pane, "How far to trust a figure");
    for (enum reading_quality quality = 0; quality < QUALITY_COUNT; quality++) {
        const struct value_look *look = &value_looks[quality];
        struct phrase term = phrase_printf("%s%s %s", quality == QUALITY_UNKNOWN ? "n/a" : "42%",
                                           look->mark, look->name);

        entry(pane, look->style, term.text, look->meaning);
    }

    heading(pane, "Header");
    list_terms(pane, STYLE_STRONG, header_terms);

    heading(pane, "Columns");
    for (int i = 0; i < column_count; i++)
        entry(pane, STYLE_STRONG, columns[i].title, columns_help(&columns[i]));
}

static void draw_figures(struct text_area *pane)
{
    heading(pane, "Figures");
    for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
        entry(pane, STYLE_STRONG, metric_table[id].title, metric_table[id].meaning);
        if (metric_table[id].limit)
            entry(pane, STYLE_FAINT, "  limit", metric_table[id].limit);
        entry(pane, STYLE_FAINT, "  healthy", metric_table[id].healthy);
    }

    heading(pane, "Stall reasons");
    for (enum record_stall reason = RECORD_STALL_SELECTED; reason < RECORD_STALL_COUNT; reason++)
        entry(pane, STYLE_STRONG, metric_stalls[reason].label, metric_stalls[reason].meaning);
}

static void draw_text(struct text_area *pane, const void *subject)
{
    const struct screen *screen = subject;
    struct rect area = pane->area;
    bool two_columns = area.width >= TWO_COLUMN_CELLS;
    struct text_area right = *pane;

    pane->area =
        rect_take_left(&area, MIN(area.width / (two_columns ? 2 : 1) - 1, MOST_TEXT_CELLS));
    rect_take_left(&area, 3);
    right.area = rect_take_left(&area, MOST_TEXT_CELLS);

    draw_keys(pane, screen);
    if (screen->subject.feed) {
        draw_terms(pane);
        draw_figures(two_columns ? &right : pane);
    }
    list_views(two_columns ? &right : pane, screen);
    pane->lines = MAX(pane->lines, right.lines);
}

const struct view help_view = {
    .title = "Help", .aside = true, .draw = screen_draw_text, .text = draw_text, .pager = &pager
};
