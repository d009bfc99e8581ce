#include "tui/views/parts/columns.h"

#include <string.h>

#include "analysis/findings/findings.h"
#include "analysis/model/callers.h"
#include "tui/views/parts/advice.h"

#define LAST_RANK         40
#define TENSOR_TIME_SHARE 0.2
#define FOLD_NOTE_CELLS   8 /* " 1 of 10" */

static bool several_processes(const struct profile *profile)
{
    return profile->process_count > 1;
}

static bool several_devices(const struct profile *profile)
{
    return profile->device_count > 1;
}

/* Whether much of the time is in kernels that work on the tensor cores. */
static bool uses_tensor_cores(const struct profile *profile)
{
    double tensor_ns = 0, all_ns = 0;

    for (size_t i = 0; i < MIN(profile->kernel_count, FINDINGS_RANKED_ROWS); i++) {
        const struct profile_kernel *kernel = &profile->kernels[i];
        struct reading use = kernel->metrics[METRIC_TENSOR_PCT];

        all_ns += (double)kernel->total_ns;
        if (reading_is_sound(use) && use.value >= FINDINGS_TENSOR_PCT)
            tensor_ns += (double)kernel->total_ns;
    }
    return tensor_ns > TENSOR_TIME_SHARE * all_ns;
}

static struct reading tensor_rate(const struct row *row)
{
    const struct roofline_point *point = &findings_of_kernel(row->profile, row->kernel)->roofline;
    struct reading rate = row->kernel->metrics[METRIC_TENSOR_PCT];

    rate.value = point->flops_per_s;
    return roofline_is_tensor(point->precision) ? rate : (struct reading){ 0 };
}

/* One that shows a metric as it is. */
#define METRIC_COLUMN(name, id, cells, rank)                                                       \
    {                                                                                              \
        .title = (name), .narrow = { cells, rank }, .metric = (id)                                 \
    }

/* A column's cells include the gap on its left and, on its right, a figure's mark. */
const struct column columns[] = {
    {
        .title = "KERNEL",
        .help = "The kernel's name, or what a library's kernel does. A function's launch shapes, "
                "autotuned forms and processes fold under it. Folded, it reads \"1 of N\": time "
                "and launches are of them all, and the other "
                "figures are of the one with the most GPU time. Nothing is averaged.",
        .narrow = { 16, 1 },
        .medium = { 30, 2 }, /* these two go no further than the names need */
        .wide = { 48, 19 },
        .left = true,
        .ascending = true,
        .per_function = true,
        .draw = cell_draw_name,
    },
    {
        .title = "TIME",
        .narrow = { 6, 1 },
        .wide = { 14, 24 },
        .metric = METRIC_TIME_PCT,
        .bar = STYLE_TIME,
        .per_function = true,
        .value = cell_time,
    },
    {
        .title = "TOTAL",
        .help = "The GPU time of all its launches.",
        .narrow = { 9, 0 },
        .metric = METRIC_MEAN_NS,
        .per_function = true,
        .value = cell_total,
        .draw = cell_draw_duration,
    },
    {
        .title = "PROCESS",
        .help = "The rank, or else the pid, of the process that launched it. A kernel that several "
                "processes launch has a row for each, under a row of totals.",
        .narrow = { 12, 14 },
        .left = true,
        .ascending = true,
        .value = cell_pid,
        .draw = cell_draw_process,
        .relevant = several_processes,
        .stays = true,
    },
    {
        .title = "GPU",
        .help = "The GPU that it ran on, as nvidia-smi numbers it.",
        .narrow = { 5, 6 },
        .ascending = true,
        .per_function = true,
        .value = cell_device,
        .draw = cell_draw_device,
        .relevant = several_devices,
        .stays = true,
    },
    {
        .title = "LAUNCHES",
        .help =
            "How many times it ran, in streams and in graphs. A + means at least so many: its "
            "process lost records, or was cut short. An e marks an estimate: the trace was paused.",
        .narrow = { 10, 15 },
        .per_function = true,
        .value = cell_launches,
        .draw = cell_draw_launches,
    },
    { .title = "MEAN", .narrow = { 8, 2 }, .metric = METRIC_MEAN_NS, .draw = cell_draw_duration },
    {
        .title = "CHANGE",
        .help = "Its time per launch against the baseline's. A change within the noise reads "
                "\"same\".",
        .narrow = { 8, 1 },
        .compares = true,
        .stays = true,
        .value = cell_change,
        .draw = cell_draw_change,
    },
    {
        .title = "WAS",
        .help = "Its time per launch in the baseline.",
        .narrow = { 8, 14 },
        .metric = METRIC_MEAN_NS,
        .compares = true,
        .stays = true,
        .value = cell_was,
    },
    METRIC_COLUMN("SPREAD", METRIC_STDDEV_NS, 9, 28),
    {
        .title = "FROM",
        .help = "The line of the program's own code that launches most of its time. A + means that "
                "it has other lines, which the details list. It sorts by the line's number.",
        .narrow = { 16, 10 },
        .wide = { 28, 27 },
        .left = true,
        .ascending = true,
        .value = cell_line,
        .draw = cell_draw_line,
        .relevant = callers_are_known,
    },
    {
        .title = "GRID, BLOCK",
        .help = "The launch shape, with any dynamic shared bytes. It sorts by threads.",
        .narrow = { 17, 26 },
        .left = true,
        .value = cell_threads,
        .draw = cell_draw_shape,
    },
    {
        .title = "REGS",
        .help = "Registers for each thread, in the machine code that ran. Without its cubin, 16 "
                "means 16 or fewer.",
        .narrow = { 5, 9 },
        .per_code = true,
        .value = cell_registers,
        .draw = cell_draw_count,
    },
    {
        .title = "SHARED",
        .help = "Shared memory for each block, static and dynamic.",
        .narrow = { 9, 32 },
        .metric = METRIC_LOCAL_LOAD_BYTES,
        .value = cell_shared,
    },
    {
        .title = "STACK",
        .help = "Local memory reserved for each thread. It costs time only when it is used.",
        .narrow = { 9, 34 },
        .metric = METRIC_LOCAL_LOAD_BYTES,
        .per_code = true,
        .value = cell_stack,
    },
    METRIC_COLUMN("WAVES", METRIC_WAVES, 7, 22),
    {
        .title = "OCCUPANCY",
        .wide_title = "OCCUPANCY got/limit",
        .help = "Achieved occupancy, then theoretical occupancy and what limits it, in percent. "
                "The bar ends at the limit.",
        .narrow = { 8, 3 },
        .medium = { 14, 11 },
        .narrow_title = "OCCUP",
        .wide = { 25, 13 },
        .metric = METRIC_OCCUPANCY_PCT,
        .bar = STYLE_WARPS,
        .left = true,
        .draw = cell_draw_occupancy,
    },
    {
        .title = "TOP STALL",
        .help = "What its warps most often wait for, and that reason's share of the samples.",
        .narrow = { METRIC_STALL_LABEL_CHARS + 5, 4 },
        .left = true,
        .per_code = true,
        .value = cell_top_stall,
        .draw = cell_draw_top_stall,
    },
    {
        .title = "LOCAL",
        .help = "Bytes that one launch loads from and stores to local memory.",
        .narrow = { 8, 7 },
        .metric = METRIC_LOCAL_LOAD_BYTES,
        .value = cell_local,
    },
    {
        .title = "DRAM",
        .help = "The rate of device-memory traffic, as a share of its peak.",
        .narrow = { 5, 5 },
        .medium = { 6, 11 },
        .wide = { 14, 20 },
        .metric = METRIC_DRAM_BYTES_PER_S,
        .bar = STYLE_MEMORY,
        .of_peak = true,
    },
    {
        .title = "L2",
        .help = "The use of the busiest part of the L2 cache.",
        .narrow = { 6, 18 },
        .metric = METRIC_L2_PCT,
        .of_peak = true,
    },
    {
        .title = "ISSUE",
        .narrow = { 6, 8 },
        .medium = { 7, 11 },
        .wide = { 15, 21 },
        .metric = METRIC_ISSUE_PCT,
        .bar = STYLE_COMPUTE,
    },
    METRIC_COLUMN("CYCLES", METRIC_CYCLES_PER_ISSUE, 8, 0),
    METRIC_COLUMN("FMA", METRIC_FMA_PCT, 5, 19),
    METRIC_COLUMN("ALU", METRIC_ALU_PCT, 5, 36),
    METRIC_COLUMN("FP64", METRIC_FP64_PCT, 6, 30),
    {
        .title = "TENSOR",
        .narrow_title = "TENS",
        .narrow = { 5, 25 },
        .medium = { 7, 11 },
        .wide = { 7, 25 },
        .metric = METRIC_TENSOR_PCT,
        .matters = uses_tensor_cores,
        .urgent_rank = 3,
    },
    {
        .title = "TENSOR RATE",
        .help = "The rate of its matrix products, from the tensor pipe's use and their type.",
        .narrow = { 14, 0 },
        .metric = METRIC_FP16_FLOPS_PER_S,
        .stays = true,
        .value = tensor_rate,
        .matters = uses_tensor_cores,
        .urgent_rank = 17,
    },
    {
        .title = "BOUND BY",
        .help = "What limits it. A row marked ! has a problem, which the detail pane explains; ? "
                "means that it is only suspected. It sorts by the time to be saved.",
        .narrow = { FINDINGS_LABEL_CHARS + 1, 1 },
        .stays = true,
        .left = true,
        .value = advice_cell_stake,
        .draw = advice_cell_draw,
    },
};

const int column_count = COUNT(columns);
static_assert(COUNT(columns) <= COLUMNS_MAX, "raise COLUMNS_MAX");

static void grow(int *cells, int wanted, int *room)
{
    if (wanted - *cells <= *room) {
        *room -= wanted - *cells;
        *cells = wanted;
    }
}

/* The cells that show every name whole, with its fold's mark and so many more. */
static int name_cells(const struct profile *profile, int more)
{
    size_t most = (size_t)columns[0].wide.cells;
    int longest = 0;

    for (size_t i = 0; i < profile->function_count; i++) {
        const struct profile_function *function = &profile->functions[i];
        bool may_fold = function->kernel_count > 1 || function->form ||
                        profile->process_count > 1 || profile->device_count > 1;

        longest = MAX(longest, (int)strnlen(function->label, most) + (may_fold ? 1 + more : 0));
    }
    return longest;
}

/* Whether there are rows, and the column is unknown or zero in all of them. */
static bool is_blank(const struct column *column, const struct profile *profile)
{
    for (size_t i = 0; !column->stays && i < profile->kernel_count; i++) {
        const struct profile_kernel *kernel = &profile->kernels[i];
        const struct row row = { ROW_SHAPE, profile, &profile->functions[kernel->function],
                                 .kernel = kernel };
        struct reading reading = cell_reading(&row, column);

        if ((reading.source != READING_UNKNOWN && reading.value != 0) ||
            (reading.has_limit && column->draw == cell_draw_occupancy))
            return false;
    }
    return !column->stays && profile->kernel_count > 0;
}

static void grow_name(int *cells, int wanted, int most, int *room)
{
    grow(cells, clamp(MIN(wanted, most), *cells, *cells + *room), room);
}

void columns_fit(const struct column_choices *choices, const struct profile *profile, bool unfolded,
                 int width, int cells[COLUMNS_MAX])
{
    const struct column *name = &columns[0];
    int least = unfolded ? name->medium.cells : 0; /* for a launch shape */
    int delays[COLUMNS_MAX] = { 0 };
    int narrow_ranks[COLUMNS_MAX] = { 0 };

    memset(cells, 0, COLUMNS_MAX * sizeof *cells);
    grow(&cells[0], name->narrow.cells, &width);
    grow(&cells[choices->sorted], columns[choices->sorted].narrow.cells, &width);
    for (int i = 1; i < column_count; i++) {
        narrow_ranks[i] = columns[i].matters && columns[i].matters(profile)
                              ? columns[i].urgent_rank
                              : columns[i].narrow.rank;
        delays[i] = is_blank(&columns[i], profile) ? LAST_RANK : 0;
        if (choices->show[i] == COLUMN_ALWAYS)
            grow(&cells[i], columns[i].narrow.cells, &width);
    }

    for (int turn = 1; turn <= 2 * LAST_RANK; turn++) {
        if (turn == name->medium.rank)
            grow_name(&cells[0], MAX(name_cells(profile, 0), least), name->medium.cells, &width);
        if (turn == name->wide.rank)
            grow_name(&cells[0], name_cells(profile, FOLD_NOTE_CELLS), name->wide.cells, &width);
        for (int i = 1; i < column_count; i++) {
            const struct column *column = &columns[i];
            int rank = turn - delays[i];

            if (rank <= 0)
                continue;
            if (narrow_ranks[i] == rank && choices->show[i] == COLUMN_IF_ROOM &&
                (!column->compares || choices->comparing) &&
                (!column->relevant || column->relevant(profile)))
                grow(&cells[i], column->narrow.cells, &width);
            if (column->medium.rank == rank && cells[i])
                grow(&cells[i], column->medium.cells, &width);
            if (column->wide.rank == rank && cells[i])
                grow(&cells[i], column->wide.cells, &width);
        }
    }
    cells[0] += width;
}

static struct reading sort_key(const struct row *row, const void *context)
{
    return cell_reading(row, context);
}

struct rows_order columns_order(int column)
{
    return (struct rows_order){ .key = column ? sort_key : NULL,
                                .context = &columns[column],
                                .ascending = columns[column].ascending };
}

const char *columns_help(const struct column *column)
{
    return column->help ? column->help : metric_table[column->metric].meaning;
}
