/* skipped_launches.h: counts, by launch key and by NVTX range, the launches made while the kernel
 * trace is paused. It takes no lock and allocates nothing. totals/skipped_totals.h credits them to
 * rows. */
#pragma once

#include "collectors/hooks/launch_table.h"

#define SKIPPED_RANGE_SLOTS  (1 << 16)
#define SKIPPED_LATEST_CALLS 4096

/* Why a key that has been traced may want that again. */
enum skipped_reason {
    SKIPPED_OUTGROWN, /* its traced launches are too few, or too old, to stand for so many */
    SKIPPED_EDITED,   /* it is a graph, and some graph has been edited since */
    SKIPPED_REASONS,
};

struct skipped_launches {
    atomic_bool may_pause; /* set before the first launch */
    atomic_bool is_paused; /* it changes only while launches are kept out of the gate */
    /* The worker sets these as its budgets allow, and the launch that asks clears its own. */
    atomic_bool may_ask[SKIPPED_REASONS];
    /* A graph may have been edited, or have a condition, so its launches need not all be alike. */
    atomic_bool graphs_vary;
    _Atomic uint32_t graph_edits;
    _Atomic uint32_t graphs_made; /* a new one may get an old one's handle */
    _Atomic uint64_t without_key;
    struct skipped_count {
        _Atomic uint64_t uncredited;
        _Atomic uint32_t allowed; /* with so many of those, it is outgrown; the worker sets it */
        _Atomic uint32_t traced;  /* calls since the latest pause */
        _Atomic uint32_t graph_edits; /* as of the latest of those */
        /* Once it has been traced, or has had the trace resumed for it: 1, and for a graph as many
         * more as had been made. */
        _Atomic uint32_t met;
        atomic_bool is_traced_graph;
    } by_slot[LAUNCH_TABLE_SLOTS];
    struct skipped_range_count {
        _Atomic uint32_t tag; /* the key's slot + 1, above 16 bits of the range; 0 if free */
        _Atomic uint32_t uncredited;
    } by_range[SKIPPED_RANGE_SLOTS];
    _Atomic uint32_t latest_calls[SKIPPED_LATEST_CALLS]; /* their correlation ids, by the same */
};

/* Where one launch is counted. */
struct skipped_launch {
    struct skipped_count *count;          /* NULL if it has no key */
    struct skipped_range_count *in_range; /* or NULL */
    uint32_t met, graph_edits;
    bool is_graph;
    bool needs_trace; /* only the trace can tell its rows, or its time in its range */
};

/* For the launch path. slot is its key's, or LAUNCH_TABLE_SLOTS if it has none. */
struct skipped_launch skipped_find(struct skipped_launches *skipped, size_t slot, uint32_t range,
                                   bool is_graph);

/* In a pause: whether the launch is to have the trace resumed first. */
bool skipped_asks_for_trace(struct skipped_launches *skipped, const struct skipped_launch *launch);

/* After the driver has taken it. */
void skipped_note_traced(const struct skipped_launch *launch);
void skipped_note_untraced(struct skipped_launches *skipped, const struct skipped_launch *launch);

/* Before an untraced launch's call. One that stays in the driver until the trace has resumed may
 * get a record too, which must not count again. */
void skipped_note_call(struct skipped_launches *skipped, uint32_t correlation);
bool skipped_has_call(const struct skipped_launches *skipped, uint32_t correlation);

static inline size_t skipped_slot_of(uint32_t tag)
{
    return (tag >> 16) - 1;
}

static inline uint32_t skipped_range_of(uint32_t tag)
{
    return (uint16_t)tag;
}
