/* The NVTX ranges as a tree, to show the kernels of one. */
#include <math.h>

#include "analysis/model/job.h"
#include "analysis/output/text/job_phrases.h"
#include "tui/views/parts/cells.h"
#include "tui/views/parts/value.h"
#include "tui/views/state/screen.h"

#define FIGURES_CELLS 29 /* the share, the total, the launches and a gap */
#define MOST_DEPTH    12
#define TIME_CELLS    9
#define NAME_CELLS    22 /* that times leave, at least */

/* In the order in which they appear as the screen widens. */
static const struct {
    const char *title;
    enum job_phrase_time figure;
} times[] = {
    { "WALL", JOB_PHRASE_WALL }, { "IDLE", JOB_PHRASE_IDLE }, { "CALLS", JOB_PHRASE_CALLS },
    { "EACH", JOB_PHRASE_EACH }, { "HELD", JOB_PHRASE_HELD },
};

static struct table table; /* its first line stands for every launch */
static uint64_t chosen;    /* the cursor follows this range as they change places */

static bool available(const struct screen *screen)
{
    return screen->narrowing.range || screen->profile->range_count > 0;
}

static struct job_range everything(const struct profile *profile)
{
    bool is_traced_only = job_ranges_are_traced_only(profile);
    struct job_range all = { .name = is_traced_only ? "Every traced launch" : "Every launch" };

    for (size_t i = 0; i < profile->kernel_count; i++) {
        const struct profile_kernel *kernel = &profile->kernels[i];

        all.total_ns += kernel->total_ns;
        all.launches += kernel->launches;
        if (is_traced_only) {
            all.total_ns -= MIN(kernel->untraced_ns, kernel->total_ns);
            all.launches -= MIN(kernel->untraced_launches, kernel->launches);
        } else {
            all.untraced_ns += kernel->untraced_ns;
        }
    }
    return all;
}

static void draw_time(struct table_row *row, const struct job_range *range,
                      enum job_phrase_time which)
{
    struct job_phrase_figure figure = job_phrase_range_time(range, which);

    if (isnan(figure.value)) {
        table_text(row, STYLE_FAINT, row->index ? "n/a" : "");
        return;
    }

    struct phrase text = which != JOB_PHRASE_CALLS ? value_text(figure.value, METRIC_UNIT_NS)
                         : figure.value < 1e6      ? text_count((uint64_t)figure.value)
                                                   : value_text(figure.value, METRIC_UNIT_NUMBER);
    table_text(row, STYLE_PLAIN, phrase_printf("%s%s", text.text, figure.mark).text);
}

static void draw_line(struct table_row *row, const struct profile *profile, int bar_cells,
                      int time_count)
{
    size_t index = (size_t)row->index - 1;
    struct job_range range = row->index ? profile->ranges[index] : everything(profile);
    const struct profile_kernel *top = row->index ? job_phrase_top_kernel(profile, index) : NULL;
    struct reading share =
        value_exact(100 * (double)range.total_ns / (double)MAX(job_ranged_kernel_ns(profile), 1));
    struct line_writer name = table_cell(row);

    value_bar(line_take_right(&name, bar_cells), STYLE_TIME, share, 100);
    line_take(&name, MIN(2 * (int)MIN(range.depth, MOST_DEPTH), line_room(&name) / 2));
    line_take_right(&name, 1);
    line_text(&name,
              !row->index    ? STYLE_STRONG
              : range.folded ? STYLE_FAINT
                             : STYLE_PLAIN,
              range.name);
    if (range.domain)
        line_printf(&name, STYLE_FAINT, " (%s)", range.domain);
    table_text(row, STYLE_STRONG, value_brief(share.value, METRIC_UNIT_PCT).text);
    table_text(row, STYLE_PLAIN,
               phrase_printf("%s%s", value_text((double)range.total_ns, METRIC_UNIT_NS).text,
                             range.untraced_ns ? JOB_ESTIMATE_MARK : "")
                   .text);
    for (int i = 0; i < time_count; i++)
        draw_time(row, &range, times[i].figure);
    table_text(row, STYLE_PLAIN, job_phrase_range_launches(profile, &range).text);
    if (top && line_room(&row->out) > 0)
        cell_name(&row->out, STYLE_FAINT, profile, &profile->functions[top->function]);
}

static void choose(struct screen *screen, int line)
{
    const struct profile *profile = screen->narrowing.unranged;

    chosen = line && (size_t)line <= profile->range_count ? profile->ranges[line - 1].id : 0;
}

static int chosen_line(const struct profile *profile)
{
    for (size_t i = 0; i < profile->range_count; i++) {
        if (profile->ranges[i].id == chosen)
            return (int)i + 1;
    }
    return 0;
}

static void draw(struct screen *screen, struct rect body)
{
    const struct profile *profile = screen->narrowing.unranged;
    int spare = body.width - 1 - FIGURES_CELLS;
    int time_count = job_ranges_are_timed(profile)
                         ? clamp((spare - NAME_CELLS) / TIME_CELLS, 0, (int)COUNT(times))
                         : 0;

    spare -= time_count * TIME_CELLS;

    /* With little room beside the times, the names get it all. */
    bool is_tight = time_count && spare < 2 * NAME_CELLS;
    int bar_cells = is_tight ? 0 : clamp(spare / 8, 0, 20);
    int name_cells =
        is_tight ? spare : clamp((spare - bar_cells) * 3 / 5, MIN(spare - bar_cells, 20), 64);
    struct table_column columns[COUNT(times) + 6] = {
        { job_ranges_are_traced_only(profile) ? "NVTX RANGE (traced only)" : "NVTX RANGE",
          name_cells + bar_cells },
        { "TIME", 6, .right = true },
        { time_count ? "GPU" : "TOTAL", 9, .right = true },
    };
    struct table_column *next = columns + 3;

    for (int i = 0; i < time_count; i++)
        *next++ = (struct table_column){ times[i].title, TIME_CELLS, .right = true };
    *next++ = (struct table_column){ "LAUNCHES", 12, 2, .right = true };
    if (!is_tight)
        *next = (struct table_column){ "TOP KERNEL", TABLE_REST };
    table.cursor = chosen_line(profile);

    struct table_row row = table_start(&table, body, columns, (int)profile->range_count + 1);
    while (screen_next_row(screen, &row, screen_select))
        draw_line(&row, profile, bar_cells, time_count);
}

static void open(struct screen *screen)
{
    chosen = screen->narrowing.range;
}

static void show(struct screen *screen, int argument)
{
    (void)argument;
    narrowing_pick_range(&screen->narrowing, (size_t)chosen_line(screen->narrowing.unranged) - 1);
    screen_load(screen);
    screen_close(screen, 0);
}

static const struct term glossary[] = {
    { "TIME, GPU", "The GPU time of the kernels that were launched in the range, or in one within "
                   "it. They may run after it has ended." },
    { "WALL",
      "For how long the range was open on the host, less HELD. EACH is that for one call." },
    { "IDLE", "The part of WALL in which none of the process's GPUs had anything running." },
    { "HELD", "Time in the range for which warptop held the program and left the GPU idle." },
    { 0 },
};

static const struct binding keys[] = {
    { { KEY_RETURN }, "Show", "Show only the launches in this range, or all again", show },
    { { 0 } },
};

const struct view ranges_view = {
    .title = "NVTX ranges",
    .available = available,
    .keys = keys,
    .open = open,
    .draw = draw,
    .table = &table,
    .select = choose,
    .glossary = glossary,
};
