#include "analysis/recording/recent.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/util/memory.h"

#define STEP_NS 1000000000ULL

static void drop_oldest(struct recent *recent)
{
    free(recent->checkpoints[0].rows);
    free(recent->checkpoints[0].stalls);
    memmove(recent->checkpoints, recent->checkpoints + 1,
            --recent->count * sizeof *recent->checkpoints);
}

void recent_deinit(struct recent *recent)
{
    while (recent->count)
        drop_oldest(recent);
}

static uint64_t age_ns(const struct recent *recent, size_t index, uint64_t now_ns)
{
    return recent_count_since(now_ns, recent->checkpoints[index].start_ns);
}

static bool oldest_has_expired(const struct recent *recent, uint64_t now_ns)
{
    if (recent->count < 2)
        return false;

    /* A compacted file opens with one batch that spans the whole run so far. Once anything has
     * followed that, a short window is closer to the truth than one of any length. */
    bool spans_a_gap = age_ns(recent, 0, now_ns) > 2 * RECENT_WINDOW_NS;
    return recent->count == RECENT_CHECKPOINTS || age_ns(recent, 1, now_ns) >= RECENT_WINDOW_NS ||
           (spans_a_gap && age_ns(recent, 1, now_ns) > 0);
}

void recent_advance(struct recent *recent, uint64_t now_ns)
{
    while (oldest_has_expired(recent, now_ns))
        drop_oldest(recent);
    if (!recent->count || age_ns(recent, recent->count - 1, now_ns) >= STEP_NS) {
        recent->checkpoints[recent->count++] = (struct recent_checkpoint){ .start_ns = now_ns };
        recent->serial++;
    }
}

bool recent_holds(const struct recent *recent, uint64_t serial)
{
    return recent->serial - serial < recent->count;
}

struct recent_checkpoint *recent_open(struct recent *recent)
{
    return &recent->checkpoints[recent->count - 1];
}

struct recent_baseline recent_baseline(const struct recent *recent, size_t row_count,
                                       size_t stalls_count)
{
    struct recent_baseline baseline = {
        .rows = memory_array(row_count, sizeof(void *)),
        .stalls = memory_array(stalls_count, sizeof(void *)),
    };

    /* Newest first, so that the oldest saved value of each key stays. */
    for (size_t at = recent->count; at-- > 0;) {
        const struct recent_checkpoint *checkpoint = &recent->checkpoints[at];

        for (size_t i = 0; i < checkpoint->row_count; i++)
            baseline.rows[checkpoint->rows[i].row.id] = &checkpoint->rows[i];
        for (size_t i = 0; i < checkpoint->stalls_count; i++)
            baseline.stalls[checkpoint->stalls[i].id] = &checkpoint->stalls[i];
    }
    return baseline;
}

uint64_t recent_count_since(uint64_t now, uint64_t then)
{
    return now > then ? now - then : 0;
}

static struct record_sum sum_since(const struct record_sum *now, const struct record_sum *then)
{
    return (struct record_sum){
        .count = fmax(now->count - then->count, 0),
        .capacity = fmax(now->capacity - then->capacity, 0),
        .busy_ns = fmax(now->busy_ns - then->busy_ns, 0),
        .launch_ns = fmax(now->launch_ns - then->launch_ns, 0),
        .launches = recent_count_since(now->launches, then->launches),
    };
}

/* Chan's formula for pooling two variances, solved for the second. */
static double deviations_since(const struct record_row *now, const struct record_row *then,
                               const struct record_row *since)
{
    double before = (double)then->timed_launches;
    double after = (double)since->timed_launches;

    if (!then->timed_launches || !since->timed_launches)
        return since->timed_launches ? now->squared_deviations_ns2 : 0;

    double step_ns = (double)since->total_ns / after - (double)then->total_ns / before;
    double between = step_ns * step_ns * before * after / (before + after);
    return fmax(now->squared_deviations_ns2 - then->squared_deviations_ns2 - between, 0);
}

struct recent_row recent_row_since(const struct recent_row *now, const struct recent_row *then)
{
    struct recent_row since = *now;
    struct record_row *row = &since.row;
    uint32_t replaced = then->counters.provisional & ~now->counters.provisional;

    row->launches = recent_count_since(row->launches, then->row.launches);
    row->timed_launches = recent_count_since(row->timed_launches, then->row.timed_launches);
    row->graph_launches = recent_count_since(row->graph_launches, then->row.graph_launches);
    row->overlapped_launches =
        recent_count_since(row->overlapped_launches, then->row.overlapped_launches);
    row->total_ns = recent_count_since(row->total_ns, then->row.total_ns);
    row->untraced_launches =
        recent_count_since(row->untraced_launches, then->row.untraced_launches);
    row->untraced_graph_launches =
        recent_count_since(row->untraced_graph_launches, then->row.untraced_graph_launches);
    row->counted_launches = recent_count_since(row->counted_launches, then->row.counted_launches);
    row->untraced_ns = recent_count_since(row->untraced_ns, then->row.untraced_ns);
    row->untraced_error_ns =
        recent_count_since(row->untraced_error_ns, then->row.untraced_error_ns);
    row->squared_deviations_ns2 = deviations_since(&now->row, &then->row, row);
    for (size_t i = 0; i < RECORD_COUNTER_COUNT; i++) {
        if (!(replaced >> i & 1))
            since.counters.sums[i].clean =
                sum_since(&now->counters.sums[i].clean, &then->counters.sums[i].clean);
        since.counters.sums[i].mixed =
            sum_since(&now->counters.sums[i].mixed, &then->counters.sums[i].mixed);
    }
    for (size_t i = 0; i < RECORD_STALL_COUNT; i++)
        since.stalls.samples[i] =
            recent_count_since(now->stalls.samples[i], then->stalls.samples[i]);
    return since;
}
