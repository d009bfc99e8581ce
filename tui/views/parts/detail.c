#include <stdlib.h>

#include "tui/views/parts/detail.h"

#include "analysis/model/call_sites.h"
#include "analysis/model/name.h"
#include "tui/views/parts/advice.h"
#include "tui/views/parts/cells.h"
#include "tui/views/parts/notices.h"
#include "tui/views/parts/panels.h"
#include "tui/views/parts/value.h"

#define THREE_PANEL_COLUMNS 132
#define TWO_PANEL_COLUMNS   76
#define GAP                 2
#define PANEL_LINES         7 /* the limits, less two idle pipes; lines beyond go to the notes first */
#define NOTE_LINES          4
#define MIN_NAME_CELLS      20

/* As much of the row's heaviest call site as leaves so many cells. */
static void draw_site(struct line_writer *out, const struct row *row, int kept_cells)
{
    const struct call_frame *stack = call_sites_heaviest(row->kernel, NULL).frame;
    struct phrase forms[] = { call_site_text(stack), call_site_place(stack),
                              call_site_place(stack) };

    if (stack && stack->operator_name)
        phrase_join(&forms[1], " > ", stack->operator_name);
    for (size_t i = 0; i < COUNT(forms); i++) {
        struct phrase text = phrase_printf(" %s ", forms[i].text);

        if (*forms[i].text && line_cells(text.text) + kept_cells <= line_room(out)) {
            line_right(out, STYLE_STRONG, text.text);
            return;
        }
    }
}

/* A rule with the row's name, shape, waves and call site in it. */
static void draw_title(const struct row *row, struct rect *area)
{
    struct line_writer out = line_title(area, "");
    struct reading waves = row->kernel->metrics[METRIC_WAVES];
    struct phrase shape = phrase_printf("  %s ", phrase_shape(row->kernel).text);

    if (waves.source != READING_UNKNOWN)
        shape = phrase_printf("%s %s wave%s ", shape.text,
                              value_text(waves.value, METRIC_UNIT_NUMBER).text,
                              waves.value == 1 ? "" : "s");
    if (row->kernel->capture.passes_done)
        line_right(&out, STYLE_STRONG, " exact ");
    draw_site(&out, row, MAX(MIN_NAME_CELLS, line_room(&out) / 4) + line_cells(shape.text));

    struct line_writer name = out;
    name = line_take(&name, MAX(MIN_NAME_CELLS, line_room(&out) - line_cells(shape.text)));
    cell_mark_debug(&name, row->profile, row->function);

    /* The symbol's own name, which the table may not show and --kernel needs. */
    char *fitted = name_fit(row->function->short_name, (size_t)line_room(&name));
    if (!line_whole(&name, STYLE_TITLE, "%s", row->function->name))
        line_text(&name, STYLE_TITLE, fitted);
    free(fitted);
    out.x = name.x;
    if (!line_whole(&out, STYLE_PLAIN, "%s", shape.text))
        line_text(&out, STYLE_PLAIN, " ");
}

static struct text_area fixed(struct rect area)
{
    return (struct text_area){ .area = area, .fixed = true };
}

static void draw_three(const struct row *row, struct rect area)
{
    struct text_area launch = fixed(rect_take_right(&area, clamp(area.width / 4, 42, 52)));
    struct text_area limits = fixed(rect_take_left(&area, clamp(area.width / 2 - GAP, 48, 72)));
    struct text_area stalls = fixed(rect_inset(area, GAP, 0));

    panel_limits(&limits, row);
    panel_stalls(&stalls, row);
    panel_launch(&launch, row);
    panel_history(&launch, row, MIN(text_area_room(&launch), 3));
}

static void draw_two(const struct row *row, struct rect area)
{
    struct text_area limits = fixed(rect_take_left(&area, clamp(area.width / 2, 46, 64)));

    rect_take_left(&area, 1);
    struct text_area launch = fixed(rect_take_bottom(&area, area.height > PANEL_LINES    ? 4
                                                            : area.height == PANEL_LINES ? 3
                                                                                         : 2));
    struct text_area trend = fixed(rect_take_bottom(&launch.area, launch.area.height > 3));
    struct text_area stalls = fixed(area);

    panel_limits(&limits, row);
    panel_stalls(&stalls, row);
    panel_launch(&launch, row);
    panel_history(&trend, row, 1);
}

void detail_draw(const struct row *row, struct rect area)
{
    if (area.height == 0)
        return;
    draw_title(row, &area);
    rect_take_left(&area, 1);

    struct text_area notes =
        fixed(rect_take_bottom(&area, clamp(area.height - PANEL_LINES, 1, NOTE_LINES)));
    if (area.width >= THREE_PANEL_COLUMNS)
        draw_three(row, area);
    else if (area.width >= TWO_PANEL_COLUMNS)
        draw_two(row, area);
    else
        panel_limits(&(struct text_area){ .area = area, .fixed = true }, row);
    advice_panel(&notes, row);
    panel_notes(&notes, row);
}

void detail_draw_page(struct screen *screen, struct rect body)
{
    const struct row *row = rows_selected(&screen->rows);

    if (!row) {
        notices_draw_empty(screen, &(struct text_area){ .area = rect_inset(body, 1, 1) });
        return;
    }
    draw_title(row, &body);
    screen_draw_text(screen, body);
}

static void step(struct screen *screen, int rows)
{
    rows_choose(&screen->rows, screen->rows.cursor + rows);
}

const struct binding detail_page_keys[] = {
    { { KEY_ARROW_LEFT, 'h' }, "Previous", "Go to the previous kernel", step, -1 },
    { { KEY_ARROW_RIGHT, 'l' }, "Next", "Go to the next kernel", step, 1 },
    { { 0 } },
};
