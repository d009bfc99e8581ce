/* The table's kernels on logarithmic axes, under the GPU's DRAM and arithmetic roofs. */
#include <math.h>

#include "analysis/findings/findings.h"
#include "tui/views/parts/advice.h"
#include "tui/views/parts/value.h"

#define MOST_MARKS     26
#define AXIS_CELLS     7
#define SIDE_COLUMNS   150 /* from here on the list goes beside the plot */
#define LIST_CELLS     76
#define FIGURES_CELLS  48
#define MOST_DECADES   5 /* below the roof, and each side of the ridge */
#define PAST_THE_RIDGE 2.0

struct mark {
    int row;
    struct roofline_point point;
};

struct plot {
    struct mark marks[MOST_MARKS];
    int count;
    double peaks[ROOFLINE_PRECISION_COUNT]; /* 0 for one that no kernel here uses most */
    double bytes_per_s;
    double left, right, bottom, top; /* in decades */
    struct rect area;
};

static struct table table = { .no_scrollbar = true };

/* The selected row, and those around it that run on its GPU and have a place. */
static void gather(const struct screen *screen, struct plot *plot)
{
    const struct rows *rows = &screen->rows;
    int first = MAX(0, rows->cursor - MOST_MARKS + 1);

    for (int i = first; i < rows->count && plot->count < MOST_MARKS && i < first + 8 * MOST_MARKS;
         i++) {
        const struct row *row = &rows->list[i];

        if (row->kind == ROW_UNFOLDED || row->kernel->device != rows_selected(rows)->kernel->device)
            continue;

        struct roofline_point point = findings_of_kernel(row->profile, row->kernel)->roofline;
        if (point.why)
            continue;
        plot->marks[plot->count++] = (struct mark){ i, point };
        plot->peaks[point.precision] = fmax(plot->peaks[point.precision], point.peak_flops_per_s);
        plot->bytes_per_s = point.peak_bytes_per_s;
    }
}

static void fit_axes(struct plot *plot)
{
    double peak = fmax(plot->peaks[0], fmax(plot->peaks[1], plot->peaks[2]));
    double ridge = log10(peak / plot->bytes_per_s);

    plot->left = ridge - 1;
    plot->right = ridge + 1;
    plot->bottom = log10(peak) - 1;
    plot->top = log10(peak) + 0.15;
    for (int i = 0; i < plot->count; i++) {
        const struct roofline_point *point = &plot->marks[i].point;

        plot->left = fmin(plot->left, log10(point->flops_per_byte) - 0.2);
        plot->right = fmax(plot->right, log10(point->flops_per_byte) + 0.2);
        plot->bottom = fmin(plot->bottom, log10(point->flops_per_s) - 0.1);
    }
    plot->left = fmax(plot->left, ridge - MOST_DECADES);
    plot->right = fmin(plot->right, ridge + PAST_THE_RIDGE);
    plot->bottom = fmax(plot->bottom, plot->top - MOST_DECADES);
}

/* In cells from the left, and from the bottom. */
static double across(const struct plot *plot, double decades)
{
    return (decades - plot->left) / (plot->right - plot->left) * plot->area.width;
}

static double upward(const struct plot *plot, double decades)
{
    return (decades - plot->bottom) / (plot->top - plot->bottom) * plot->area.height;
}

static struct line_writer writer_at(const struct plot *plot, int x, int y)
{
    struct line_writer out = line_at(plot->area, plot->area.height - 1 - y);

    line_take(&out, x);
    return out;
}

/* Which of a cell's dots, two across and four up, lie on a roof: bit 4 x column + row. */
static unsigned dots_on(const struct plot *plot, double peak, int x, int y)
{
    unsigned dots = 0;

    for (int column = 0; column < 2; column++) {
        double part = (x + 0.25 + 0.5 * column) / plot->area.width;
        double slope = plot->left + part * (plot->right - plot->left) + log10(plot->bytes_per_s);
        double row = floor(4 * (upward(plot, fmin(slope, log10(peak))) - y));

        if (row >= 0 && row < 4)
            dots |= 1U << (4 * column + (int)row);
    }
    return dots;
}

static void draw_dots(struct line_writer out, enum style style, unsigned dots)
{
    static const unsigned braille[] = { 0x40, 0x04, 0x02, 0x01, 0x80, 0x20, 0x10, 0x08 };
    static const char *const ascii[] = { "_", ".", "-", "'" };
    unsigned bits = 0;

    for (size_t i = 0; i < COUNT(braille); i++)
        bits |= dots >> i & 1 ? braille[i] : 0;

    const char utf8[] = { '\xe2', (char)(0xa0 | bits >> 6), (char)(0x80 | (bits & 0x3f)), 0 };
    line_text(&out, style, theme_is_utf8() ? utf8 : ascii[__builtin_ctz(dots) % 4]);
}

static void draw_roof(const struct plot *plot, double peak)
{
    double ridge = across(plot, log10(peak / plot->bytes_per_s));

    for (int x = 0; x < plot->area.width; x++) {
        for (int y = 0; y < plot->area.height; y++) {
            unsigned dots = dots_on(plot, peak, x, y);

            if (dots)
                draw_dots(writer_at(plot, x, y), x < ridge ? STYLE_MEMORY : STYLE_COMPUTE, dots);
        }
    }
}

static void draw_axes(const struct plot *plot)
{
    static const char *const prefixes[] = { "", "k", "M", "G", "T", "P" };
    struct rect left = { plot->area.x - AXIS_CELLS, plot->area.y, AXIS_CELLS, plot->area.height };
    struct rect below = { plot->area.x - 1, left.y + left.height, plot->area.width + 1, 1 };
    struct line_writer axis = line_at(below, 0);

    for (int line = 0; line < left.height; line++) {
        struct line_writer out = line_at(left, line);
        line_right(&out, STYLE_FAINT, glyphs->side);
    }
    for (int decade = (int)fmax(ceil(plot->bottom), 0); decade < plot->top && decade < 18;
         decade++) {
        struct line_writer out = line_at(left, left.height - 1 - (int)upward(plot, decade));

        line_take_right(&out, 2);
        line_right(&out, STYLE_FAINT,
                   phrase_printf("%.0f%s", pow(10, decade % 3), prefixes[decade / 3]).text);
    }
    line_text(&axis, STYLE_FAINT, glyphs->corners[2]);
    line_fill(axis, STYLE_FAINT, glyphs->rule);
    for (int decade = (int)ceil(plot->left); decade < plot->right; decade++) {
        struct line_writer out = line_at(below, 0);

        line_take(&out, 1 + (int)across(plot, decade));
        line_whole(&out, STYLE_PLAIN, "%s", text_number(pow(10, decade)).text);
    }
}

static char letter_of(const struct plot *plot, int index)
{
    return (char)((plot->marks[index].point.exact ? 'A' : 'a') + index);
}

/* A mark whose cell is taken goes to the nearest free one on its line. */
static void draw_marks(struct screen *screen, const struct plot *plot)
{
    struct rect taken[MOST_MARKS];

    for (int i = 0; i < plot->count; i++) {
        const struct roofline_point *point = &plot->marks[i].point;
        int wanted =
            (int)fmax(fmin(across(plot, log10(point->flops_per_byte)), plot->area.width - 1), 0);
        int y = (int)fmax(fmin(upward(plot, log10(point->flops_per_s)), plot->area.height - 1), 0);
        int step = wanted > plot->area.width / 2 ? -1 : 1;
        int x = wanted;

        for (int j = 0; j < i; j++) {
            if (rect_holds(taken[j], x, y)) {
                x += step;
                j = -1;
            }
        }
        taken[i] = (struct rect){ x, y, 1, 1 };

        struct line_writer out = writer_at(plot, x, y);
        out = line_take(&out, x >= 0);
        screen_clickable(screen, out, screen_choose_row, plot->marks[i].row);
        line_printf(&out, plot->marks[i].row == screen->rows.cursor ? STYLE_ALERT : STYLE_STRONG,
                    "%c", letter_of(plot, i));
    }
}

static void draw_plot(struct screen *screen, struct plot *plot, struct rect area)
{
    rect_take_left(&area, AXIS_CELLS);
    rect_take_right(&area, 1);
    rect_take_bottom(&area, 1);
    if (area.height < 3)
        return;
    plot->area = area;
    fit_axes(plot);
    draw_axes(plot);
    for (enum roofline_precision each = ROOFLINE_PRECISION_COUNT; each--;) {
        if (plot->peaks[each] > 0)
            draw_roof(plot, plot->peaks[each]);
    }
    draw_marks(screen, plot);
}

static void name_roofs(const struct plot *plot, struct line_writer out)
{
    if (plot->count)
        line_whole(&out, STYLE_MEMORY, " DRAM %s ",
                   value_text(plot->bytes_per_s, METRIC_UNIT_BYTES_PER_S).text);
    for (enum roofline_precision each = 0; each < ROOFLINE_PRECISION_COUNT; each++) {
        if (plot->peaks[each] > 0)
            line_whole(&out, STYLE_COMPUTE, " %s %s ", roofline_precision_names[each],
                       value_text(plot->peaks[each], METRIC_UNIT_FLOPS_PER_S).text);
    }
}

static void draw_figures(struct table_row *line, const struct roofline_point *point)
{
    enum style style = point->exact ? STYLE_STRONG : STYLE_PLAIN;
    bool flat = point->ceiling_flops_per_s >= point->peak_flops_per_s;
    double pct = fmin(100 * point->flops_per_s / point->ceiling_flops_per_s, 100);

    table_text(line, style,
               point->flops_per_byte < 9999.5
                   ? value_text(point->flops_per_byte, METRIC_UNIT_NUMBER).text
                   : ">10000");
    table_text(line, style, value_text(point->flops_per_s, METRIC_UNIT_FLOPS_PER_S).text);

    struct line_writer share = line_take(&line->out, 6);
    line_right(&share, style, value_brief(pct, METRIC_UNIT_PCT).text);
    line_printf(&line->out, STYLE_FAINT, " of %s  %s",
                flat ? roofline_type_name(point->precision) : "DRAM",
                point->exact                           ? "exact"
                : roofline_is_tensor(point->precision) ? "tensor"
                                                       : "at most");
}

static void draw_entry(const struct plot *plot, struct table_row *line, const struct row *row)
{
    struct roofline_point point = findings_of_kernel(row->profile, row->kernel)->roofline;
    char letter[] = " ";

    for (int i = 0; i < plot->count; i++) {
        if (plot->marks[i].row == line->index)
            *letter = letter_of(plot, i);
    }
    table_text(line, STYLE_STRONG, letter);
    cell_draw_name(table_cell(line), row, NULL);
    if (row->kind == ROW_UNFOLDED)
        return;
    if (point.why)
        line_printf(&line->out, STYLE_FAINT, " n/a: %s", point.why);
    else
        draw_figures(line, &point);
}

static void draw_list(struct screen *screen, const struct plot *plot, struct rect area)
{
    const struct table_column columns[] = {
        { "", 1, 1 },
        { "KERNEL", MAX(area.width - 3 - FIGURES_CELLS, 12) },
        { "FLOP/BYTE", 10, .right = true },
        { "RATE", 14, .right = true },
        { "OF ITS ROOF", 14, .right = true },
        { 0 },
    };

    table.cursor = screen->rows.cursor;

    struct table_row line = table_start(&table, area, columns, screen->rows.count);
    while (screen_next_row(screen, &line, screen_select))
        draw_entry(plot, &line, &screen->rows.list[line.index]);
}

static void draw(struct screen *screen, struct rect body)
{
    struct plot plot = { 0 };
    struct rect list;

    if (rows_selected(&screen->rows))
        gather(screen, &plot);
    name_roofs(&plot, line_title(&body, "FLOP/s by FLOP/byte"));
    if (body.width >= SIDE_COLUMNS)
        list = rect_take_right(&body, LIST_CELLS);
    else
        list = rect_take_bottom(&body, 1 + MIN(screen->rows.count, MAX(body.height / 3, 2)));
    draw_list(screen, &plot, list);
    if (plot.count)
        draw_plot(screen, &plot, body);
    else
        text_area_paragraph(
            &(struct text_area){ .area = rect_inset(body, 1, 1), .fixed = true }, STYLE_PLAIN,
            "No kernel has a place on the roofline yet. That takes its DRAM traffic and "
            "its FLOPs: press x while it runs, or run with --exact.");
}

static const struct term glossary[] = {
    { "FLOP/byte", "Floating-point operations for each byte of DRAM traffic. Left of the ridge "
                   "DRAM sets the roof, and right of it arithmetic does. A kernel beyond the "
                   "axes is drawn at their edge." },
    { "A, exact", "Its FLOPs were counted by exact capture." },
    { "a, at most", "Its FLOPs are estimated from the issue rate and the sampled instructions, as "
                    "if all 32 threads took part. With divergence the truth is lower." },
    { "a, tensor", "Its FLOPs are those of the tensor cores, from their sampled use and the type "
                   "of its products." },
    { 0 },
};

const struct view roofline_view = {
    .title = "Roofline",
    .available = screen_has_row,
    .draw = draw,
    .table = &table,
    .select = screen_choose_row,
    .glossary = glossary,
};
