#include "collectors/totals/history.h"

#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

/* An interval spans at most its age divided by this. With many lanes, it takes the coarser. */
#define FINEST_STEPS   128
#define COARSEST_STEPS 32
/* Some steps of the largest models. */
#define MOST_EVENTS (1 << 17)
#define LANE_SLOTS  251

/* Copies share their streams with kernels. */
static uint64_t lane_of(const struct record_interval *item)
{
    uint32_t kind = item->kind == RECORD_INTERVAL_COPY ? RECORD_INTERVAL_KERNEL : item->kind;

    return (uint64_t)item->lane * RECORD_INTERVAL_KIND_COUNT + kind;
}

static bool merge(struct record_interval *into, const struct record_interval *item,
                  uint64_t latest_ns, unsigned steps)
{
    uint64_t start_ns = MIN(into->start_ns, item->start_ns);
    uint64_t end_ns = MAX(into->end_ns, item->end_ns);

    if (lane_of(into) != lane_of(item) || (end_ns - start_ns) * steps > latest_ns - end_ns)
        return false;
    if (into->kind == item->kind && into->id == item->id) {
        into->top_ns += item->top_ns;
    } else if (item->top_ns > into->top_ns) {
        into->top_ns = item->top_ns;
        into->kind = item->kind;
        into->id = item->id;
    }
    into->start_ns = start_ns;
    into->end_ns = end_ns;
    into->busy_ns += item->busy_ns;
    into->count += item->count;
    return true;
}

static void merge_neighbours(struct history *history, unsigned steps)
{
    struct record_interval *last[LANE_SLOTS] = { 0 };
    size_t kept = 0;

    for (size_t i = 0; i < history->count; i++) {
        const struct record_interval *item = &history->items[i];
        struct record_interval **slot = &last[lane_of(item) % LANE_SLOTS];

        if (*slot && merge(*slot, item, history->latest_ns, steps))
            continue;
        *slot = &history->items[kept++];
        **slot = *item;
    }
    history->count = kept;
}

/* Drops the oldest, until the rest are within every limit. */
static void keep_latest(struct history *history, size_t most, uint64_t since_ns)
{
    struct record_interval *end = history->items + history->count, *first = end;
    uint64_t events = 0;

    for (size_t i = history->count;
         i-- > 0 && (size_t)(end - first) < most && events < MOST_EVENTS;) {
        if (history->items[i].end_ns >= since_ns) {
            *--first = history->items[i];
            events += first->count;
        }
    }
    history->count = (size_t)(end - first);
    memmove(history->items, first, history->count * sizeof *first);
}

void history_compact(struct history *history, uint64_t since_ns)
{
    keep_latest(history, history->count, since_ns);
    for (unsigned steps = FINEST_STEPS;
         steps >= COARSEST_STEPS && history->count > RECORD_HISTORY_KEPT; steps /= 2)
        merge_neighbours(history, steps);
    keep_latest(history, RECORD_HISTORY_KEPT, since_ns);
}

void history_add(struct history *history, enum record_interval_kind kind, uint32_t id,
                 uint32_t lane, uint64_t start_ns, uint64_t end_ns)
{
    if (history->count == sizeof history->items / sizeof *history->items)
        history_compact(history, 0);
    history->items[history->count++] = (struct record_interval){ .start_ns = start_ns,
                                                                 .end_ns = end_ns,
                                                                 .busy_ns = end_ns - start_ns,
                                                                 .top_ns = end_ns - start_ns,
                                                                 .kind = kind,
                                                                 .id = id,
                                                                 .lane = lane,
                                                                 .count = 1 };
    history->added++;
    history->latest_ns = MAX(history->latest_ns, end_ns);
}
