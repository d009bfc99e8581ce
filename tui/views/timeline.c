/* How one process's time on one GPU went, its copies, and its latest steps lane by lane. */
#include <math.h>
#include <stdlib.h>

#include "analysis/model/job.h"
#include "analysis/model/lanes.h"
#include "analysis/output/text/job_phrases.h"
#include "analysis/util/memory.h"
#include "tui/views/parts/cells.h"
#include "tui/views/parts/value.h"
#include "tui/views/state/screen.h"

#define LABEL_CELLS       11
#define LETTERS           26
#define CELLS_PER_EVENT   2 /* at the zoom that it opens with */
#define LEAST_CELL_NS     10.0
#define TICK_CELLS        20
#define LEGEND_CELLS      38
#define MOST_LEGEND_CELLS 130
#define MEAN_CELLS        8
#define MOST_ZOOM         24
#define LINES_PER_DEPTH   6 /* of the view, for each lane of ranges */

/* A copy's kind, a letter for each of the rows with most time, and one for the rest. */
enum {
    FIRST_LETTER = RECORD_COPY_KIND_COUNT,
    OTHER_KERNEL = FIRST_LETTER + LETTERS,
    SYMBOL_COUNT,
};

struct legend {
    const struct profile_kernel *kernels[LETTERS];
    bool seen[SYMBOL_COUNT];
};

static size_t shown;   /* an index into the activities */
static int zoom;       /* each step halves the time to a cell */
static double back_ns; /* from the right edge to the end of the last event */
static struct pager pager;
static struct lanes_window window; /* as last drawn */

static bool available(const struct screen *screen)
{
    return screen->profile->activity_count > 0;
}

/* The letters go to the rows in view, in the table's order. */
static void deal_letters(const struct profile *whole, const struct lanes_cell *cells, size_t count,
                         struct legend *legend)
{
    const struct profile_kernel **kernels = legend->kernels;

    for (size_t i = 0; i < count; i++) {
        const struct profile_kernel *kernel =
            cells[i].event && cells[i].event->kind == JOB_KERNEL
                ? profile_find_kernel(whole, cells[i].event->kernel)
                : NULL;

        for (size_t at = 0; kernel && at < LETTERS && kernels[at] != kernel; at++) {
            const struct profile_kernel *displaced = kernels[at];

            if (!displaced || displaced > kernel) {
                kernels[at] = kernel;
                kernel = displaced;
            }
        }
    }
}

static int symbol_of(const struct legend *legend, const struct job_event *event)
{
    if (event->kind != JOB_KERNEL)
        return (int)event->kind;
    for (int at = 0; at < LETTERS && legend->kernels[at]; at++) {
        if (legend->kernels[at]->id == event->kernel)
            return FIRST_LETTER + at;
    }
    return OTHER_KERNEL;
}

static void draw_symbol(struct line_writer *out, int symbol, bool filled)
{
    static const int colours[] = { 71, 68, 173, 133, 37, 167, 143, 104 };
    static const char copies[RECORD_COPY_KIND_COUNT] = { '>', '<', '=', '%', '0' };
    bool letter = symbol >= FIRST_LETTER && symbol < OTHER_KERNEL;
    uint32_t character = letter ? (uint32_t)((filled ? 'A' : 'a') + symbol - FIRST_LETTER)
                         : symbol < FIRST_LETTER ? (uint32_t)copies[symbol]
                                                 : '#';
    struct theme_look look = {
        .foreground = letter ? colours[(size_t)(symbol - FIRST_LETTER) % COUNT(colours)] : 244,
        .background = -1,
        .reverse = filled,
    };

    line_cell(out, look, &character, 1);
}

static void draw_totals(const struct profile *profile, const struct job_activity *activity,
                        struct rect *area)
{
    static const enum style styles[JOB_PHRASE_PARTS] = { STYLE_TIME, STYLE_MEMORY, STYLE_STALL,
                                                         STYLE_STALL, STYLE_FAINT };
    const struct job_activity whole = job_activity_extrapolated(profile, activity);
    int parts = 0;
    char *owner = job_phrase_owner(profile, activity);

    line_title(area, phrase_printf("%s%s%s from first kernel to last%s", owner, *owner ? ": " : "",
                                   job_span_is_unknown(profile, activity)
                                       ? "An unknown time"
                                       : value_text((double)activity->span_ns, METRIC_UNIT_NS).text,
                                   activity->untraced_ns ? " (extrapolated)" : "")
                         .text);
    free(owner);

    struct line_writer line =
        line_at(rect_inset(rect_take_top(area, activity->span_ns > 0), 1, 0), 0);
    int spare = line_room(&line);
    for (size_t i = 0; i < JOB_PHRASE_PARTS; i++) {
        const char *title = job_phrase_part(&whole, i).title;

        parts += title != NULL;
        spare -= title ? line_cells(title) + (int)sizeof "  100% " : 0;
    }

    int bar_cells = parts && spare >= 4 * parts ? spare / parts : 0;
    for (size_t i = 0; i < JOB_PHRASE_PARTS; i++) {
        struct job_phrase_part part = job_phrase_part(&whole, i);

        if (!part.title)
            continue;
        line_printf(&line, STYLE_LABEL, "%s ", part.title);
        value_bar(line_take(&line, bar_cells), styles[i], value_exact(part.pct), 100);

        line_take(&line, bar_cells > 0);

        struct phrase share = value_brief(part.pct, METRIC_UNIT_PCT);
        struct line_writer number = line_take(&line, spare < 0 ? line_cells(share.text) + 1 : 6);
        line_whole(&number, STYLE_STRONG, "%s", share.text);
    }
    for (size_t kind = 0; kind < RECORD_COPY_KIND_COUNT; kind++) {
        if (!activity->copies[kind].count)
            continue;

        struct line_writer out = line_next(area);
        line_printf(&out, STYLE_LABEL, " %-17s", job_kind_titles[kind]);
        line_printf(&out, STYLE_STRONG, "%10s  ", text_count(activity->copies[kind].count).text);
        line_text(&out, STYLE_PLAIN, job_phrase_copies(&activity->copies[kind]).text);
    }
}

/* How far back it opens: on some events, and on whole steps. Many programs end with copies, which
 * would fill the window. */
static double usual_span_ns(const struct lanes *lanes, size_t cells)
{
    size_t first = lanes->count;

    while (first > 0 && lanes->events[first - 1].kind != JOB_KERNEL)
        first--;
    if (first == 0)
        first = lanes->count;
    for (size_t seen = 0; first > 0 && seen <= cells / CELLS_PER_EVENT;)
        seen += lanes->events[--first].kind <= JOB_KERNEL;
    return fmax(lanes->end_ns - (double)lanes->events[first].start_ns, lanes_steps_ns(lanes));
}

static void place_window(const struct lanes *lanes, size_t cells)
{
    double end_ns = lanes->end_ns;
    double usual_ns = fmax(usual_span_ns(lanes, cells) / (double)cells, LEAST_CELL_NS);
    double widest_ns = fmax(end_ns / (double)cells, LEAST_CELL_NS);

    while (zoom < 0 && ldexp(usual_ns, -zoom - 1) >= widest_ns)
        zoom++;
    while (zoom > 0 && ldexp(usual_ns, -zoom) < LEAST_CELL_NS)
        zoom--;
    window.cells = cells;
    window.cell_ns = fmin(ldexp(usual_ns, -zoom), widest_ns);
    back_ns = fmax(0, fmin(back_ns, end_ns - window.cell_ns * (double)cells));
    window.start_ns = end_ns - back_ns - window.cell_ns * (double)cells;
}

/* Each time is that of the mark to its right, before the end of the last event. */
static void draw_axis(struct line_writer out)
{
    line_take(&out, LABEL_CELLS);
    for (int back = 0; line_room(&out) >= TICK_CELLS / 2; back += TICK_CELLS) {
        struct line_writer tick = line_take_right(&out, TICK_CELLS);
        double before_ns = back_ns + back * window.cell_ns;

        line_right(&tick, STYLE_FAINT,
                   before_ns > 0
                       ? phrase_printf("-%s|", value_text(before_ns, METRIC_UNIT_NS).text).text
                       : "latest|");
    }
}

static void draw_stream(const struct lanes_cell *cells, struct line_writer out,
                        struct legend *legend)
{
    for (size_t i = 0; i < window.cells; i++) {
        if (!cells[i].event) {
            line_text(&out, STYLE_FAINT, glyphs->track);
            continue;
        }

        int symbol = symbol_of(legend, cells[i].event);
        legend->seen[symbol] = true;
        draw_symbol(&out, symbol, cells[i].busy >= 0.5);
    }
}

/* Each is a mark, as much of its name as fits, and a rule to its end. */
static void draw_ranges(const struct lanes_cell *cells, struct line_writer out)
{
    for (size_t from = 0, to = 0; from < window.cells; from = to) {
        const struct job_event *event = cells[from].event;

        while (to < window.cells && cells[to].event == event)
            to++;

        struct line_writer span = line_take(&out, (int)(to - from));
        if (!event)
            continue;

        char *name = text_printable(event->name ? event->name : "");
        line_text(&span, STYLE_FAINT, "|");
        line_printf(&span, STYLE_STRONG, "%.*s", (int)line_fit(name, line_room(&span)), name);
        line_fill(span, STYLE_FAINT, glyphs->rule);
        free(name);
    }
}

static void draw_stops(const struct lanes_cell *cells, struct line_writer out, enum style style)
{
    for (size_t i = 0; i < window.cells; i++)
        line_text(&out, style,
                  !cells[i].event        ? " "
                  : cells[i].busy >= 0.5 ? glyphs->bar
                                         : glyphs->half_bar);
}

static void draw_lane(struct lanes_lane lane, const struct lanes_cell *cells,
                      struct line_writer out, struct legend *legend)
{
    struct line_writer label = line_take(&out, LABEL_CELLS);

    if (lane.kind == JOB_KERNEL) {
        line_printf(&label, STYLE_LABEL, lane.number < 1000 ? "stream %u" : "%u", lane.number);
        draw_stream(cells, out, legend);
    } else if (lane.kind == JOB_RANGE) {
        line_text(&label, STYLE_LABEL, lane.number ? " within" : job_kind_titles[lane.kind]);
        draw_ranges(cells, out);
    } else {
        line_text(&label, STYLE_LABEL, job_kind_titles[lane.kind]);
        draw_stops(cells, out, lane.kind == JOB_WAIT ? STYLE_STALL : STYLE_WARNING);
    }
}

/* From the lane at top. */
static void draw_lanes(const struct profile *whole, const struct lanes *lanes, size_t top,
                       struct rect area, struct legend *legend)
{
    size_t count = (size_t)area.height;
    struct lanes_cell *cells = memory_array(count * window.cells, sizeof *cells);

    for (size_t i = 0; i < count; i++)
        lanes_fill(lanes, lanes->lanes[top + i], window, cells + i * window.cells);
    deal_letters(whole, cells, count * window.cells, legend);
    for (size_t i = 0; i < count; i++)
        draw_lane(lanes->lanes[top + i], cells + i * window.cells, line_at(area, (int)i), legend);
    free(cells);
}

static void draw_entry(const struct profile *whole, int symbol, const struct legend *legend,
                       struct line_writer out)
{
    draw_symbol(&out, symbol, true);
    line_take(&out, 1);
    line_take_right(&out, 2);
    if (symbol < FIRST_LETTER || symbol == OTHER_KERNEL) {
        line_take(&out, MEAN_CELLS + 1);
        line_text(&out, STYLE_PLAIN,
                  symbol < FIRST_LETTER ? job_kind_titles[symbol] : "other kernels");
        return;
    }

    const struct profile_kernel *kernel = legend->kernels[symbol - FIRST_LETTER];
    struct reading mean = kernel->metrics[METRIC_MEAN_NS];
    value_draw_right(line_take(&out, MEAN_CELLS), mean,
                     value_text(mean.value, METRIC_UNIT_NS).text);
    line_take(&out, 1);
    cell_name(&out, STYLE_PLAIN, whole, &whole->functions[kernel->function]);
    line_take(&out, 1);
    line_whole(&out, STYLE_FAINT, "%s", phrase_shape(kernel).text);
}

static void draw_legend(const struct profile *whole, const struct legend *legend, struct rect area)
{
    int count = 0;
    int placed = 0;

    for (int symbol = 0; symbol < SYMBOL_COUNT; symbol++)
        count += legend->seen[symbol];

    /* As few columns as hold them all, so that long names get the most room. */
    int across = clamp((count - 1) / MAX(1, area.height) + 1, 1, area.width / LEGEND_CELLS);
    int width = MIN(area.width / across, MOST_LEGEND_CELLS);
    for (int i = 0; i < SYMBOL_COUNT; i++) {
        int symbol = (i + FIRST_LETTER) % SYMBOL_COUNT; /* kernels first */

        if (!legend->seen[symbol])
            continue;

        struct line_writer line = line_at(area, placed / across);
        line_take(&line, placed++ % across * width);
        if (line_room(&line) > 0)
            draw_entry(whole, symbol, legend, line_take(&line, width));
    }
}

static void draw_events(struct screen *screen, const struct job_activity *activity,
                        struct rect area)
{
    struct legend legend = { 0 };
    struct lanes all;

    lanes_init(&all, activity, (uint32_t)(area.height / LINES_PER_DEPTH));

    int count = (int)all.lane_count;
    place_window(&all, (size_t)MAX(1, area.width - 2 - LABEL_CELLS));
    line_title(&area, phrase_printf("The latest %s %slaunches and copies, %s to a cell",
                                    text_count(all.on_gpu).text,
                                    job_is_partly_traced(screen->profile) ? "traced " : "",
                                    value_text(window.cell_ns, METRIC_UNIT_NS).text)
                          .text);

    struct rect side = rect_take_right(&area, 1);
    rect_take_left(&area, 1);
    draw_axis(line_next(&area));

    struct rect lanes = rect_take_top(&area, MIN(count, MAX(1, area.height * 2 / 3)));
    int top = pager_place(&pager, (struct rect){ side.x, lanes.y, 1, lanes.height }, count);
    screen->page_lines = lanes.height;
    draw_lanes(screen->narrowing.whole, &all, (size_t)top, lanes, &legend);
    rect_take_top(&area, area.height > 1);
    draw_legend(screen->narrowing.whole, &legend, area);
    lanes_deinit(&all);
}

static void draw(struct screen *screen, struct rect body)
{
    const struct profile *profile = screen->profile;

    if (!profile->activity_count)
        return;
    shown %= profile->activity_count;
    draw_totals(profile, &profile->activities[shown], &body);
    rect_take_top(&body, body.height > 12);
    if (profile->activities[shown].events.count)
        draw_events(screen, &profile->activities[shown], body);
}

static void open(struct screen *screen)
{
    const struct row *row = rows_selected(&screen->rows);
    const struct job_activity *activity =
        row ? job_activity_of(screen->profile, row->kernel) : NULL;

    shown = activity ? (size_t)(activity - screen->profile->activities) : 0;
    zoom = 0;
    back_ns = 0;
}

static void change_zoom(struct screen *screen, int steps)
{
    (void)screen;
    zoom = clamp(zoom + steps, -MOST_ZOOM, MOST_ZOOM);
}

static void pan(struct screen *screen, int direction)
{
    (void)screen;
    back_ns += direction * window.cell_ns * TICK_CELLS;
}

static bool has_others(const struct screen *screen)
{
    return screen->profile->activity_count > 1;
}

static void show_next(struct screen *screen, int argument)
{
    (void)screen;
    (void)argument;
    shown++;
    back_ns = 0;
}

static const struct term glossary[] = {
    { "copies alone", "Time with a copy or memset running and no kernel. This and the next two "
                      "are of one process, over its whole run." },
    { "launch gaps", "Idle time in gaps under 50 microseconds: the cost of launching. CUDA "
                     "graphs or larger kernels cut it." },
    { "idle, held", "Longer gaps: the program's work on the host, and warptop holding it." },
    { "A a", "A cell shows what ran longest in it, filled if the stream was busy for at least "
             "half of it. The legend has each kernel's mean time. Older launches are "
             "merged, so they show less detail." },
    { "ranges", "The NVTX ranges that were open on the host, and below them those within. Their "
                "kernels may run later." },
    { "waiting", "A thread was waiting for the GPU: in a synchronise, a copy or a free." },
    { "held", "warptop was holding the program. Without it, this time would not be there." },
    { 0 },
};

static const struct binding keys[] = {
    { { '+', '=' }, "Zoom in", "Zoom in", change_zoom, 1 },
    { { '-' }, "Out", "Zoom out", change_zoom, -1 },
    { { KEY_ARROW_LEFT, 'h' }, NULL, "Go back in time", pan, 1 },
    { { KEY_ARROW_RIGHT, 'l' }, NULL, "Go forward", pan, -1 },
    { { ' ' }, "Next", "Show the next process or GPU", show_next, .available = has_others },
    { { 0 } },
};

const struct view timeline_view = {
    .title = "Timeline",
    .available = available,
    .keys = keys,
    .open = open,
    .draw = draw,
    .pager = &pager,
    .glossary = glossary,
};
