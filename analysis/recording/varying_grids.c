#include "analysis/recording/varying_grids.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/model/profile.h"
#include "analysis/util/memory.h"

/* A grid that has this share of its function's launches is no passing one, and keeps its row. */
#define STEADY_SHARE 0.1

static bool differs_in_grid_alone(const struct record_row *a, const struct record_row *b)
{
    size_t rest = offsetof(struct record_shape, block);

    return a->sm_count == b->sm_count &&
           memcmp((const char *)&a->shape + rest, (const char *)&b->shape + rest,
                  sizeof a->shape - rest) == 0;
}

void varying_grids_link(struct process_state *state)
{
    struct process_row *rows = state->rows;
    struct {
        const struct record_row *folded;
        double launches;
    } *functions = memory_array(state->function_count, sizeof *functions);

    for (uint32_t id = 0; id < state->row_count; id++) {
        const struct record_row *row = &state->rows[id].totals.row;

        rows[id].lead = rows[id].next = id;
        state->functions[row->function].joined_count = 0;
        functions[row->function].launches += (double)row->launches;
        if (varying_grids_include(row))
            functions[row->function].folded = row;
    }
    for (uint32_t id = (uint32_t)state->row_count; id-- > 0;) {
        const struct record_row *row = &state->rows[id].totals.row;
        const struct record_row *folded = functions[row->function].folded;

        /* What an exact capture found holds for its own grid alone. */
        if (!folded || row->folded || !row->launches ||
            process_row_exact(&state->rows[id])->passes_done ||
            (double)row->launches >= STEADY_SHARE * functions[row->function].launches ||
            !differs_in_grid_alone(row, folded))
            continue;
        rows[id].lead = folded->id;
        rows[id].next = rows[folded->id].next;
        rows[folded->id].next = id;
        state->functions[row->function].joined_count++;
    }
    free(functions);
}

/* A snapshot stores no more. */
static void add_count(uint64_t *sum, uint64_t more)
{
    *sum = MIN(*sum, INT64_MAX) + MIN(more, INT64_MAX - MIN(*sum, INT64_MAX));
}

static void add_sum(struct record_sum *sum, const struct record_sum *more)
{
    sum->count += more->count;
    sum->capacity += more->capacity;
    sum->busy_ns += more->busy_ns;
    sum->launch_ns += more->launch_ns;
    sum->launches += more->launches;
}

/* The variances pool by Chan's formula. */
static void add_times(struct record_row *sum, const struct record_row *more)
{
    double before = (double)sum->timed_launches, added = (double)more->timed_launches;
    double step_ns = (double)more->total_ns / added - (double)sum->total_ns / fmax(before, 1);

    sum->squared_deviations_ns2 +=
        more->squared_deviations_ns2 + step_ns * step_ns * before * added / (before + added);
    sum->min_ns = sum->timed_launches ? MIN(sum->min_ns, more->min_ns) : more->min_ns;
    sum->max_ns = MAX(sum->max_ns, more->max_ns);
    sum->last_end_ns = MAX(sum->last_end_ns, more->last_end_ns);
    add_count(&sum->timed_launches, more->timed_launches);
    add_count(&sum->total_ns, more->total_ns);
}

void varying_grids_add(struct recent_row *sum, const struct recent_row *more)
{
    struct record_row *row = &sum->row;

    if (more->row.timed_launches)
        add_times(row, &more->row);
    add_count(&row->launches, more->row.launches);
    add_count(&row->graph_launches, more->row.graph_launches);
    add_count(&row->overlapped_launches, more->row.overlapped_launches);
    add_count(&row->untraced_launches, more->row.untraced_launches);
    add_count(&row->untraced_graph_launches, more->row.untraced_graph_launches);
    add_count(&row->counted_launches, more->row.counted_launches);
    add_count(&row->untraced_ns, more->row.untraced_ns);
    add_count(&row->untraced_error_ns, more->row.untraced_error_ns);
    sum->counters.sampled_ns = MAX(sum->counters.sampled_ns, more->counters.sampled_ns);
    for (size_t i = 0; i < RECORD_COUNTER_COUNT; i++) {
        add_sum(&sum->counters.sums[i].clean, &more->counters.sums[i].clean);
        add_sum(&sum->counters.sums[i].mixed, &more->counters.sums[i].mixed);
    }
    sum->stalls.sampled_ns = MAX(sum->stalls.sampled_ns, more->stalls.sampled_ns);
    for (size_t i = 0; i < RECORD_STALL_COUNT; i++)
        add_count(&sum->stalls.samples[i], more->stalls.samples[i]);
}

double varying_grids_launches_per_slot(uint64_t timed_launches)
{
    return exp2(ceil(log2(fmax((double)timed_launches / RECORD_HISTORY_SLOTS, 1))));
}

/* Lays a row's history over that of sum, in which `before` launches precede it. */
static void add_history(struct record_row *sum, double before, const struct record_row *more)
{
    double own_width = varying_grids_launches_per_slot(more->timed_launches);
    double width = varying_grids_launches_per_slot(sum->timed_launches);

    for (uint32_t own = 0; own < more->history_slots; own++) {
        double from = before + own * own_width;
        double until = fmin(from + own_width, before + (double)more->timed_launches);

        for (uint32_t slot = 0; slot < sum->history_slots; slot++) {
            double start = slot * width, end = fmin(start + width, (double)sum->timed_launches);
            double shared = fmax(fmin(end, until) - fmax(start, from), 0);

            sum->history_ns[slot] += (float)(more->history_ns[own] * shared / (end - start));
        }
    }
}

struct recent_row varying_grids_whole(const struct process_state *state, uint32_t lead)
{
    struct recent_row sum = state->rows[lead].totals;
    double before = 0;

    if (state->rows[lead].next == lead)
        return sum;
    for (uint32_t id = state->rows[lead].next; id != lead; id = state->rows[id].next) {
        const struct recent_row *more = &state->rows[id].totals;
        double blocks = profile_volume(more->row.shape.grid) * (double)more->row.launches;

        varying_grids_add(&sum, more);
        add_count(&sum.row.blocks, (uint64_t)fmin(blocks, 0x1p62));
    }
    sum.row.history_slots =
        (uint32_t)fmin(ceil((double)sum.row.timed_launches /
                            varying_grids_launches_per_slot(sum.row.timed_launches)),
                       RECORD_HISTORY_SLOTS);
    memset(sum.row.history_ns, 0, sizeof sum.row.history_ns);

    uint32_t id = lead;
    do {
        id = state->rows[id].next;
        add_history(&sum.row, before, &state->rows[id].totals.row);
        before += (double)state->rows[id].totals.row.timed_launches;
    } while (id != lead);
    return sum;
}
