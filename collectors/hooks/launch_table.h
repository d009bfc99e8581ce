/* launch_table.h: kernels as a launch call sees them. A launch key is a function handle with a
 * shape, or a whole graph. The launch path counts launches by key and learns which are sync points,
 * with no lock and no allocation. Correlation ids later tell the worker which rows a key has. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

#include "collectors/policy/schedule.h"
#include "collectors/record/format.h"
#include "collectors/record/launch_counts.h"

#define SYNC_NEVER         UINT32_MAX
#define LAUNCH_TABLE_SLOTS RECORD_LAUNCH_SLOTS
/* A quarter of a second of the fastest calling. */
#define LAUNCH_TABLE_RING_SLOTS (1 << 18)

struct launch_key {
    _Atomic uint64_t hash;
    _Atomic uint32_t launches; /* stops counting once it is retired: sync_at is SYNC_NEVER */
    _Atomic uint32_t sync_at;  /* after this many, each launch is a sync point */
    atomic_bool is_forced;     /* even while sync points are off: it awaits an exact capture */
    atomic_bool is_used;       /* since the last sweep */

    /* A function has one key with no shape, for all its shapes past RECORD_MAX_SHAPES. */
    atomic_bool is_folded; /* launches have found this one, and may be of any shape */
    struct shape_series {  /* those that got keys of their own */
        _Atomic uint32_t count;
        _Atomic uint32_t slot; /* the rest is of the latest */
        _Atomic uint64_t blocks, block;
        atomic_bool crept;
    } shapes;

    /* The worker's own. */
    struct capture *capture;
    struct row **rows;
    uint32_t row_count;
    uint32_t records;
    uint32_t recorded_calls, latest_correlation;
    struct key_history history;
};

struct launch_table {
    atomic_bool allows_sync_points;
    atomic_bool is_sync_point_requested; /* set it to make the next launch of any kernel one */
    bool has_evicted;
    atomic_uint taken;
    _Atomic uint64_t latest_graph_tag;
    struct record_launch_counts *counts, unmapped_counts;
    struct launch_key keys[LAUNCH_TABLE_SLOTS];
    struct recent_launch {
        _Atomic uint64_t
            tag; /* the id, above 16 bits each of the range + 1 and the key's slot + 1 */
        _Atomic uint64_t made_ns;
    } ring[LAUNCH_TABLE_RING_SLOTS]; /* by correlation id */
};

/* In zeroed storage. Calls are counted in mapped, unless it is NULL. */
void launch_table_init(struct launch_table *table, struct record_launch_counts *mapped);

/* For the launch path. */

/* words describe the launch. NULL while the table is full: ticks then cover the rest. */
struct launch_key *launch_table_find(struct launch_table *table, const uint64_t *words,
                                     size_t count);

/* The same for a kernel, whose function the words describe. A grid that seems to be a passing one
 * has no sync point until it has had some launches. */
struct launch_key *launch_table_find_kernel(struct launch_table *table, const uint64_t *words,
                                            size_t count, const struct record_shape *shape)
    __attribute__((nonnull));

/* Below LAUNCH_TABLE_SLOTS. */
size_t launch_table_slot(const struct launch_table *table, const struct launch_key *key);

/* Whether the launch is to park, and for which key (NULL if only because that was requested). */
bool launch_table_is_sync_point(struct launch_table *table, struct launch_key *key,
                                struct launch_key **ret);

/* Before the call, because its record can come before it returns. range is the thread's NVTX range.
 */
void launch_table_launching(struct launch_table *table, struct launch_key *key, bool is_graph,
                            uint32_t correlation, uint32_t range);
void launch_table_launched(struct launch_table *table, struct launch_key *key,
                           uint32_t correlation);

/* Counts a launch that is to get a record. True for the key's first. */
bool launch_table_count_call(struct launch_table *table, const struct launch_key *key);

/* For the worker. */

/* Once half of the table is taken, it evicts the keys that have not been used since the last
 * sweep, and returns whether there were any. Launches no longer find them; the next sweep passes
 * each to release, and frees its slot. */
bool launch_table_sweep(struct launch_table *table,
                        void (*release)(void *context, struct launch_key *key), void *context);
bool launch_table_is_evicted(struct launch_table *table, size_t slot);

/* Passes each key to renew, and makes its next launch a sync point: as its first, or as its second
 * if it has rows. */
void launch_table_renew(struct launch_table *table, void (*renew)(struct launch_key *key));

/* launches is how many more it makes first, or SYNC_NEVER. */
void launch_key_sync_after(struct launch_key *key, uint32_t launches);

struct launch_link {
    struct launch_key *key; /* or NULL */
    uint64_t made_ns;       /* when the call returned; 0 if it has not, or is forgotten */
    uint32_t range;
};

/* Joins a record's row to the launch that it came from. row is NULL for a record that gets none. */
struct launch_link launch_table_link(struct launch_table *table, uint32_t correlation,
                                     bool is_graph, struct row *row);
