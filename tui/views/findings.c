/* Every problem of the run, most time saved first. */

#include <string.h>

#include "analysis/output/text/findings_print.h"
#include "tui/views/parts/advice.h"
#include "tui/views/parts/value.h"
#include "tui/widgets/render_screen.h"

#define BESIDE_NAME_CELLS 44 /* the columns of fixed width, the cursor's mark and the scrollbar */
#define TEXT_LINES        10

static struct table table;

/* So that the keys for the selected kernel act on this finding's. */
static void choose(struct screen *screen, int index)
{
    const struct findings *findings = findings_of_all(screen->profile);

    table.cursor = index;
    if ((size_t)index < findings->count && findings->list[index].kernel)
        rows_reveal(&screen->rows, screen->profile, findings->list[index].kernel);
}

static void draw_line(struct table_row *row, const struct profile *profile,
                      const struct finding *finding)
{
    bool is_estimated = finding->speedup > 0;

    table_text(row, STYLE_STRONG,
               phrase_printf("%s%s", is_estimated ? "" : "<",
                             value_text((double)findings_weight_ns(finding), METRIC_UNIT_NS).text)
                   .text);
    table_text(row, is_estimated ? STYLE_STRONG : STYLE_FAINT,
               is_estimated ? findings_speedup(finding).text : "n/a");
    table_text(row, STYLE_WARNING,
               phrase_printf("%s%s", finding->id, finding->suspected ? "?" : "").text);

    struct line_writer name = table_cell(row);
    if (finding->kernel) {
        const struct profile_function *function = &profile->functions[finding->kernel->function];

        cell_name(&name, STYLE_PLAIN, profile, function);
        if (function->form)
            line_whole(&name, STYLE_PLAIN, " form %u", function->form);
        if (finding->kernel->dropped)
            line_whole(&name, STYLE_FAINT, " dropped");
    } else {
        line_text(&name, STYLE_FAINT, "the whole program");
    }

    struct line_writer where = table_cell(row);
    line_whole(&where, STYLE_PLAIN, "%s", findings_where(finding).text);
    line_whole(&row->out, STYLE_FAINT, "%s", finding->title);
}

static void draw_list(struct screen *screen, struct rect area, const struct findings *findings)
{
    int id_cells = (int)strlen("FINDING");

    for (size_t i = 0; i < findings->count; i++)
        id_cells = MAX(id_cells, (int)strlen(findings->list[i].id) + findings->list[i].suspected);

    const struct table_column columns[] = {
        { "MAY SAVE", 9, 1, .right = true },
        { "GAIN", 4, 2, .right = true },
        { "FINDING", id_cells, 2 },
        { "KERNEL AND LINE", clamp(area.width - BESIDE_NAME_CELLS - id_cells, 15, 39), 1 },
        { "", 26 },
        { 0 },
    };
    struct table_row row = table_start(&table, area, columns, (int)findings->count);

    while (screen_next_row(screen, &row, screen_select))
        draw_line(&row, screen->profile, &findings->list[row.index]);
}

static void draw(struct screen *screen, struct rect body)
{
    const struct findings *findings = findings_of_all(screen->profile);
    struct doc doc = { 0 };

    if (findings->count) {
        int count = (int)findings->count;
        int list_lines = MIN(count + 2, MAX(body.height - TEXT_LINES, body.height / 3));

        draw_list(screen, rect_take_top(&body, list_lines), findings);
        line_title(&body, findings->list[table.cursor].title);
        findings_add_body(&doc, &findings->list[table.cursor], false);
        render_screen(&doc, &(struct text_area){ .area = body, .fixed = true }, 3);
    } else {
        struct text_area pane = { .area = rect_inset(body, 1, 1), .fixed = true };

        text_area_paragraph(&pane, STYLE_STRONG, "No problem has been found.");
        text_area_paragraph(
            &pane, STYLE_PLAIN,
            "A kernel is judged once it has enough samples; until then BOUND BY reads "
            "n/a, or ends in a ?. Only exact capture shows divergence.");
        findings_add_headroom(&doc, screen->profile);
        text_area_line(&pane);
        render_screen(&doc, &pane, 0);
    }
}

static void open(struct screen *screen)
{
    choose(screen, 0);
}

static const struct binding keys[] = {
    { { KEY_RETURN }, "Kernel", "Go to the finding's kernel in the table", screen_close },
    { { 0 } },
};

const struct view findings_view = {
    .title = "Findings",
    .available = screen_has_row,
    .keys = keys,
    .open = open,
    .draw = draw,
    .table = &table,
    .select = choose,
};
