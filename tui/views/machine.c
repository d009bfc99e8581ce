/* Every GPU of this machine, and the processes on them. */
#include <stdlib.h>

#include "analysis/util/memory.h"
#include "tui/session/attach/injection.h"
#include "tui/views/parts/graphs.h"
#include "tui/views/parts/header.h"
#include "tui/views/parts/value.h"
#include "tui/views/state/screen.h"

#define LEAST_LIST_LINES 4
#define MOST_GRAPH_LINES 9
#define MOST_NOTE_LINES  6
#define FIGURE_CELLS     6  /* "100%", its mark and a gap */
#define RATE_CELLS       10 /* "12.3 GB/s" and a gap */

static const struct machine_state *state;
static struct table table;
static int chosen_pid, chosen_gpu; /* the selection follows them; 0 until the user has moved */

static void draw_name(struct line_writer out, size_t index, bool alone)
{
    const struct machine_gpu *gpu = &state->gpus[index];

    line_printf(&out, STYLE_TITLE, " %s  ", gpu->device.label);
    if (alone) {
        struct line_writer busy = line_take(&out, (int)sizeof "Busy" + FIGURE_CELLS);

        line_text(&busy, STYLE_LABEL, "Busy ");
        value_draw(&busy, gpu->busy_pct, value_brief(gpu->busy_pct.value, METRIC_UNIT_PCT).text);
    }
    line_text(&out, STYLE_STRONG, gpu->device.name);
    line_printf(&out, STYLE_PLAIN, "  %s  ", gpu->device.arch);
    header_draw_telemetry(&gpu->telemetry, &out);
}

static bool has_bar(const struct machine_figure *figure)
{
    return figure->kind != MACHINE_GRAPHED && figure->kind != MACHINE_LINK;
}

static void draw_figure(struct line_writer *out, const struct machine_figure *figure, int bar_cells,
                        int number_cells)
{
    if (line_room(out) < line_cells(figure->title) + number_cells) {
        line_take(out, line_room(out));
        return;
    }
    line_printf(out, STYLE_LABEL, "%s ", figure->title);
    if (bar_cells) {
        value_bar(line_take(out, bar_cells - 1),
                  figure->kind == MACHINE_SMS     ? STYLE_WARPS
                  : figure->kind == MACHINE_CACHE ? STYLE_MEMORY
                                                  : STYLE_COMPUTE,
                  figure->reading, 100);
        line_take(out, 1);
    }

    struct line_writer number = line_take(out, number_cells);
    value_draw(&number, figure->reading, value_brief(figure->reading.value, figure->unit).text);
}

static void draw_shares(struct line_writer out, const struct machine_gpu *gpu)
{
    int spare = line_room(&out);
    int count = 0;

    for (size_t i = 0; i < gpu->figure_count; i++) {
        if (has_bar(&gpu->figures[i])) {
            spare -= line_cells(gpu->figures[i].title) + 1 + FIGURE_CELLS;
            count++;
        }
    }

    int bar_cells = count && spare / count >= 4 ? spare / count : 0;
    for (size_t i = 0; i < gpu->figure_count; i++) {
        if (has_bar(&gpu->figures[i]))
            draw_figure(&out, &gpu->figures[i], bar_cells, FIGURE_CELLS);
    }
}

static void draw_links(struct text_area *pane, const struct machine_gpu *gpu)
{
    struct line_writer out = { 0 };

    for (size_t i = 0; i < gpu->figure_count; i++) {
        if (gpu->figures[i].kind != MACHINE_LINK)
            continue;
        if (!out.end)
            out = text_area_line(pane);
        draw_figure(&out, &gpu->figures[i], 0, RATE_CELLS);
    }
}

/* The figures, or in their place why they are missing. Returns the lines that it wants. */
static int draw_foot(struct rect area, const struct machine_gpu *gpu)
{
    struct text_area pane = { .area = area, .fixed = area.height > 0 };
    struct line_writer out = text_area_line(&pane);
    char *note = NULL;

    if (gpu->problem) {
        line_text(&out, STYLE_BAD, "! ");
        text_area_wrap(&pane, out, STYLE_WARNING,
                       note = memory_printf("No counters: %s", gpu->problem));
    } else if (gpu->recorded) {
        line_text(&out, STYLE_WARNING, "Counters lent to a recorded program; these graphs are of ");
        line_text(&out, STYLE_STRONG, gpu->recorded);
    } else {
        draw_shares(out, gpu);
        draw_links(&pane, gpu);
    }
    free(note);
    return pane.lines;
}

/* One line names it; further ones go to the graphs and the foot in turn. */
static void draw_gpu(struct rect area, size_t index)
{
    const struct machine_gpu *gpu = &state->gpus[index];

    draw_name(line_at(area, 0), index, area.height == 1);
    rect_take_top(&area, 1);
    rect_take_bottom(&area, area.height > 3);

    int wanted = draw_foot((struct rect){ .width = area.width - 2 }, gpu);
    struct rect foot =
        rect_take_bottom(&area, clamp(MIN(wanted, MOST_NOTE_LINES), 0, area.height - 1));
    if (foot.height)
        draw_foot(rect_inset(foot, 1, 0), gpu);
    graphs_draw(&(struct graphs_source){ &gpu->device, gpu->gpm, .live = true, .gpm_prefix = "" },
                area);
}

static void draw_process(struct table_row *row, const struct machine_process *process)
{
    table_text(row, STYLE_PLAIN, phrase_printf("%d", process->pid).text);
    table_text(row, STYLE_PLAIN, machine_gpu_number(state, process).text);
    table_text(row, STYLE_PLAIN, process->user);
    value_draw_right(table_cell(row), process->memory_bytes,
                     value_text(process->memory_bytes.value, METRIC_UNIT_BYTES).text);
    table_text(row, process->recording ? STYLE_GOOD : STYLE_FAINT,
               process->recording ? "yes" : "no");
    table_text(row, *process->command ? STYLE_PLAIN : STYLE_FAINT,
               *process->command ? process->command : MACHINE_HIDDEN_COMMAND);
}

static void choose(struct screen *screen, int index)
{
    (void)screen;
    chosen_pid = state->processes[index].pid;
    chosen_gpu = state->processes[index].gpu;
}

static void draw_processes(struct screen *screen, struct rect area)
{
    static const struct table_column columns[] = {
        { "PID", 7, .right = true },
        { "GPU", 5, 2, .right = true },
        { "USER", 9 },
        { "MEMORY ", 10, 1, .right = true },
        { "RECORDED", 10 },
        { "COMMAND", TABLE_REST },
        { 0 },
    };
    struct table_row row = table_start(&table, area, columns, table.count);

    while (screen_next_row(screen, &row, screen_select))
        draw_process(&row, &state->processes[row.index]);
    if (!state->process_count)
        text_area_paragraph(
            &(struct text_area){ .area = rect_inset(row.area, 1, 0) }, STYLE_PLAIN,
            "No process uses CUDA. To see a program's kernels, start it with `warptop "
            "PROGRAM`, or try `warptop demo`.");
}

static void draw(struct screen *screen, struct rect body)
{
    int count = (int)state->gpu_count;
    int list_lines = clamp((int)state->process_count + 1, LEAST_LIST_LINES, body.height / 3);
    int room = body.height - list_lines;
    int each = clamp(room / count, 1, MOST_GRAPH_LINES + 3);
    int shown = count * each > room ? room - 1 : count;

    for (int i = 0; i < shown; i++)
        draw_gpu(rect_take_top(&body, each), (size_t)i);
    if (shown < count)
        line_put(line_next(&body), STYLE_FAINT,
                 phrase_printf(" and %d more, on a taller terminal", count - shown).text);
    draw_processes(screen, body);
}

static void tick(struct screen *screen)
{
    state = machine_read(screen->subject.machine);
    table.count = (int)state->process_count;
    table.cursor = clamp(table.cursor, 0, table.count - 1);
    for (size_t i = 0; chosen_pid && i < state->process_count; i++) {
        if (state->processes[i].pid == chosen_pid && state->processes[i].gpu == chosen_gpu)
            table.cursor = (int)i;
    }
    screen->dirty = true;
}

static bool has_process(const struct screen *screen)
{
    (void)screen;
    return state->process_count > 0;
}

/* One that has been attached to before only needs a viewer. */
static bool can_attach(int pid, struct error *err)
{
    struct injection injection;

    if (run_folder_is_running_for(pid))
        return true;

    bool can = injection_init(&injection, pid, err);
    injection_deinit(&injection);
    return can;
}

static void attach_selected(struct screen *screen, int argument)
{
    const struct machine_process *process = &state->processes[table.cursor];
    struct error err;

    (void)argument;
    if (!process->recording && !can_attach(process->pid, &err)) {
        screen_say(screen, STYLE_ALERT, "Cannot attach to process %d. %s", process->pid, err.text);
        return;
    }
    *screen->subject.picked =
        process->recording ? memory_strdup(process->recording) : memory_printf("%d", process->pid);
    screen->quitting = true;
}

static const struct term glossary[] = {
    { "Busy", "Time with a kernel running, from NVML. One warp is enough to make it 100%." },
    { "Warps", "Warps resident on an SM, of the most that it can hold. This and the figures "
               "below are of all processes, idle time included. They come from NVML's GPM on "
               "Hopper and later, and otherwise from bursts of 20 ms a few times a second." },
    { "Issue", "Instructions issued, of the peak." },
    { "DRAM, L2", "Their traffic, of the peak. Above 80% the memory is the limit." },
    { "SMs active", "SM cycles with at least one warp resident. Well under Busy means that "
                    "grids are too small to fill the GPU." },
    { "Pipes", "FMA, ALU, Integer, FP16, FP32, FP64 and Tensor: how busy each is. The FP "
               "figures leave tensor cores out." },
    { "PCIe, NVLink", "Traffic into and out of the GPU. A graph adds the two, and its full "
                      "height is the highest rate in it." },
    { "RECORDED", "Whether warptop is collecting in the process. If not, Enter offers to load the "
                  "collector into it." },
    { "Counters",
      "GPM leaves them free for other tools. Without it, this view holds them: it lends them "
      "to any program under warptop, but keeps Nsight from them until you quit." },
    { 0 },
};

static const struct binding keys[] = {
    { { KEY_RETURN },
      "Attach",
      "Watch the kernels of the selected process",
      attach_selected,
      .available = has_process },
    { { 0 } },
};

const struct view machine_view = {
    .title = "The whole GPU",
    .keys = keys,
    .draw = draw,
    .table = &table,
    .select = choose,
    .tick = tick,
    .glossary = glossary,
};
