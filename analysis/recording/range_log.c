#include "analysis/recording/range_log.h"

#include <stdlib.h>

#include "analysis/util/memory.h"
#include "analysis/util/text.h"

#define MOST_ROWS 1000000
#define KEY_BYTES offsetof(struct record_range_row, launches)

void range_log_deinit(struct range_log *log)
{
    HASH_DESTROY(log->rows, free);
    for (size_t i = 0; i < log->count; i++) {
        free(log->ranges[i].name);
        free(log->ranges[i].domain);
    }
    free(log->ranges);
}

bool range_log_add(struct range_log *log, const struct record_range *range, const char *names,
                   size_t bytes)
{
    if (range->id < log->count)
        return true;
    if (range->id > log->count || range->id >= RECORD_MAX_RANGES || range->domain_bytes > bytes ||
        (range->parent != RECORD_NO_RANGE && range->parent >= range->id))
        return false;

    size_t name_bytes = bytes - range->domain_bytes;
    char *domain = range->domain_bytes ? text_valid(names + name_bytes, range->domain_bytes) : NULL;
    APPEND(log->ranges, log->count,
           (struct range_log_range){
               .record = *range, .name = text_valid(names, name_bytes), .domain = domain });
    return true;
}

bool range_log_update(struct range_log *log, const struct record_range_row *totals,
                      const struct recent *recent)
{
    size_t slot = recent->serial % RECENT_CHECKPOINTS;
    struct range_log_row *row;

    if (totals->untraced_launches > totals->launches || totals->untraced_ns > totals->total_ns)
        return false;
    HASH_FIND(hh, log->rows, totals, KEY_BYTES, row);
    if (!row) {
        if (totals->range >= log->count || HASH_COUNT(log->rows) >= MOST_ROWS)
            return false;
        row = memory_array(1, sizeof *row);
        row->record = (struct record_range_row){ .range = totals->range, .row = totals->row };
        HASH_ADD(hh, log->rows, record, KEY_BYTES, row);
    }
    if (row->before[slot].serial != recent->serial) {
        row->before[slot].serial = recent->serial;
        row->before[slot].totals = row->record;
    }
    row->record = *totals;
    return true;
}

bool range_log_update_time(struct range_log *log, const struct record_range_time *time,
                           const struct recent *recent)
{
    size_t slot = recent->serial % RECENT_CHECKPOINTS;

    if (time->range >= log->count || (time->calls | time->summed_ns | time->wall_ns |
                                      time->idle_ns | time->held_ns | time->unseen_ns) > INT64_MAX)
        return false;

    struct range_log_range *range = &log->ranges[time->range];
    if (range->before[slot].serial != recent->serial) {
        range->before[slot].serial = recent->serial;
        range->before[slot].time = range->time;
    }
    range->time = *time;
    return true;
}

struct record_range_row range_log_recent(const struct range_log_row *row,
                                         const struct recent *recent)
{
    struct record_range_row since = { .range = row->record.range, .row = row->record.row };

    for (uint64_t serial = recent->serial - recent->count + 1; serial <= recent->serial; serial++) {
        size_t slot = serial % RECENT_CHECKPOINTS;

        if (row->before[slot].serial == serial) {
            const struct record_range_row *now = &row->record, *then = &row->before[slot].totals;

            since.launches = recent_count_since(now->launches, then->launches);
            since.total_ns = recent_count_since(now->total_ns, then->total_ns);
            since.untraced_launches =
                recent_count_since(now->untraced_launches, then->untraced_launches);
            since.untraced_ns = recent_count_since(now->untraced_ns, then->untraced_ns);
            break;
        }
    }
    return since;
}

struct record_range_time range_log_recent_time(const struct range_log_range *range,
                                               const struct recent *recent)
{
    const struct record_range_time *now = &range->time, *then = now;

    for (uint64_t serial = recent->serial; serial > recent->serial - recent->count; serial--) {
        if (range->before[serial % RECENT_CHECKPOINTS].serial == serial)
            then = &range->before[serial % RECENT_CHECKPOINTS].time;
    }
    return (struct record_range_time){
        .range = now->range,
        .calls = recent_count_since(now->calls, then->calls),
        .summed_ns = recent_count_since(now->summed_ns, then->summed_ns),
        .wall_ns = recent_count_since(now->wall_ns, then->wall_ns),
        .idle_ns = recent_count_since(now->idle_ns, then->idle_ns),
        .held_ns = recent_count_since(now->held_ns, then->held_ns),
        .unseen_ns = recent_count_since(now->unseen_ns, then->unseen_ns),
    };
}
