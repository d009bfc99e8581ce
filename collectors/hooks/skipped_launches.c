#include "collectors/hooks/skipped_launches.h"

#define MAX_PROBES 16

static_assert(RECORD_MAX_RANGES <= 1 << 16 && LAUNCH_TABLE_SLOTS < 1 << 16, "a tag holds both");

/* NULL if there is no room. */
static struct skipped_range_count *find_range(struct skipped_launches *skipped, uint32_t tag,
                                              bool *ret_is_new)
{
    uint32_t hash = tag * UINT32_C(0x9e3779b1) >> 16;

    for (unsigned step = 0; step < MAX_PROBES; step++) {
        struct skipped_range_count *count = &skipped->by_range[(hash + step) % SKIPPED_RANGE_SLOTS];
        uint32_t found = atomic_load_explicit(&count->tag, memory_order_relaxed);

        *ret_is_new = !found && atomic_compare_exchange_strong(&count->tag, &found, tag);
        if (*ret_is_new || found == tag)
            return count;
    }
    return NULL;
}

struct skipped_launch skipped_find(struct skipped_launches *skipped, size_t slot, uint32_t range,
                                   bool is_graph)
{
    /* If one has been lost since the last tick, the trace would not resume. */
    if (slot == LAUNCH_TABLE_SLOTS)
        return (struct skipped_launch){ .needs_trace = !skipped->without_key };

    bool is_new_in_range = false, has_range = range != RECORD_NO_RANGE;
    struct skipped_launch launch = {
        .count = &skipped->by_slot[slot],
        .in_range = has_range
                        ? find_range(skipped, (uint32_t)(slot + 1) << 16 | range, &is_new_in_range)
                        : NULL,
        .met = 1 + (is_graph ? skipped->graphs_made : 0),
        .graph_edits = is_graph ? skipped->graph_edits : 0,
        .is_graph = is_graph,
    };

    launch.needs_trace = skipped->by_slot[slot].met != launch.met || is_new_in_range ||
                         (has_range && !launch.in_range);
    return launch;
}

static bool take_turn(struct skipped_launches *skipped, enum skipped_reason reason)
{
    return skipped->may_ask[reason] && atomic_exchange(&skipped->may_ask[reason], false);
}

bool skipped_asks_for_trace(struct skipped_launches *skipped, const struct skipped_launch *launch)
{
    const struct skipped_count *count = launch->count;

    if (launch->needs_trace || !count)
        return launch->needs_trace;
    return (count->graph_edits != launch->graph_edits && take_turn(skipped, SKIPPED_EDITED)) ||
           (count->uncredited >= count->allowed && take_turn(skipped, SKIPPED_OUTGROWN));
}

void skipped_note_traced(const struct skipped_launch *launch)
{
    if (!launch->count)
        return;
    atomic_store_explicit(&launch->count->met, launch->met, memory_order_relaxed);
    atomic_fetch_add_explicit(&launch->count->traced, 1, memory_order_relaxed);
    atomic_store_explicit(&launch->count->graph_edits, launch->graph_edits, memory_order_relaxed);
    atomic_store_explicit(&launch->count->is_traced_graph, launch->is_graph, memory_order_relaxed);
}

void skipped_note_untraced(struct skipped_launches *skipped, const struct skipped_launch *launch)
{
    atomic_fetch_add_explicit(launch->count ? &launch->count->uncredited : &skipped->without_key, 1,
                              memory_order_relaxed);
    if (launch->count)
        atomic_store_explicit(&launch->count->met, launch->met, memory_order_relaxed);
    if (launch->in_range)
        atomic_fetch_add_explicit(&launch->in_range->uncredited, 1, memory_order_relaxed);
}

void skipped_note_call(struct skipped_launches *skipped, uint32_t correlation)
{
    atomic_store_explicit(&skipped->latest_calls[correlation % SKIPPED_LATEST_CALLS], correlation,
                          memory_order_release);
}

bool skipped_has_call(const struct skipped_launches *skipped, uint32_t correlation)
{
    return correlation && skipped->latest_calls[correlation % SKIPPED_LATEST_CALLS] == correlation;
}
