#include "collectors/hooks/launch_table.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "collectors/record/clock.h"

#define MAX_PROBES 16
/* Enough to learn any graph's rows, and a bound on the searching. */
#define MAX_LINKED_RECORDS 8192
/* A grid creeps if it differs from the last by less than its own size divided by this. */
#define CREEP_DIVISOR 8
/* A grid that has had this many launches is no passing one. */
#define STEADY_LAUNCHES 16

/* Hashes are odd, so they are neither of these. */
#define FREE    0
#define EVICTED 2

static struct launch_key *probe(struct launch_table *table, uint64_t hash, unsigned step)
{
    return &table->keys[((hash >> 32) + step) % LAUNCH_TABLE_SLOTS];
}

static struct launch_key *insert(struct launch_table *table, uint64_t hash)
{
    for (unsigned step = 0; step < MAX_PROBES; step++) {
        uint64_t found = FREE;
        bool is_new = atomic_compare_exchange_strong(&probe(table, hash, step)->hash, &found, hash);

        table->taken += is_new;
        if (is_new || found == hash)
            return probe(table, hash, step);
    }
    return NULL;
}

/* A free slot does not end the search: it may have been taken when the key was added. */
static struct launch_key *look_up(struct launch_table *table, uint64_t hash)
{
    for (unsigned step = 0; step < MAX_PROBES; step++)
        if (atomic_load_explicit(&probe(table, hash, step)->hash, memory_order_acquire) == hash)
            return probe(table, hash, step);
    return NULL;
}

static uint64_t hash_words(uint64_t hash, const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        hash = (hash ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 29;
    }
    return hash | 1;
}

static struct launch_key *use(struct launch_key *key)
{
    if (key)
        atomic_store_explicit(&key->is_used, true, memory_order_relaxed);
    return key;
}

struct launch_key *launch_table_find(struct launch_table *table, const uint64_t *words,
                                     size_t count)
{
    uint64_t hash = hash_words(0, words, count);
    struct launch_key *key = look_up(table, hash);

    return use(key ? key : insert(table, hash));
}

static uint64_t block_word(const struct record_shape *shape)
{
    const uint32_t *block = shape->block;

    return (uint64_t)shape->dynamic_shared_bytes << 32 | block[0] << 20 | block[1] << 8 | block[2];
}

/* Notes a function's new shape. True from the second step in a row by which its grid has crept on
 * after a few launches, as when an elimination works through a matrix. A sweep of sizes takes
 * larger steps, or stays longer. */
static bool is_passing(struct launch_table *table, struct shape_series *series,
                       const struct launch_key *key, const struct record_shape *shape)
{
    uint64_t blocks = (uint64_t)shape->grid[0] * shape->grid[1] * shape->grid[2];
    uint64_t before = atomic_exchange(&series->blocks, blocks);
    uint32_t slot = atomic_exchange(&series->slot, (uint32_t)launch_table_slot(table, key));
    bool creeps = atomic_exchange(&series->block, block_word(shape)) == block_word(shape) &&
                  MAX(blocks, before) - MIN(blocks, before) < blocks / CREEP_DIVISOR &&
                  __atomic_load_n(&table->counts->calls[slot], __ATOMIC_RELAXED) < STEADY_LAUNCHES;

    series->count++;
    return atomic_exchange(&series->crept, creeps) && creeps;
}

struct launch_key *launch_table_find_kernel(struct launch_table *table, const uint64_t *words,
                                            size_t count, const struct record_shape *shape)
{
    const uint32_t *grid = shape->grid;
    const uint64_t sizes[] = { (uint64_t)grid[0] << 32 | grid[1] << 16 | grid[2],
                               block_word(shape) };
    uint64_t hash = hash_words(hash_words(0, words, count), sizes, 2);
    struct launch_key *key = look_up(table, hash);

    if (key)
        return use(key);

    struct launch_key *folded = launch_table_find(table, words, count);
    if (folded && folded->shapes.count >= RECORD_MAX_SHAPES) {
        atomic_store_explicit(&folded->is_folded, true, memory_order_relaxed);
        return folded;
    }
    key = use(insert(table, hash));
    if (key && folded && is_passing(table, &folded->shapes, key, shape))
        key->sync_at = STEADY_LAUNCHES;
    return key;
}

size_t launch_table_slot(const struct launch_table *table, const struct launch_key *key)
{
    return (size_t)(key - table->keys);
}

bool launch_table_is_sync_point(struct launch_table *table, struct launch_key *key,
                                struct launch_key **ret)
{
    *ret = key && key->launches >= key->sync_at && (table->allows_sync_points || key->is_forced)
               ? key
               : NULL;
    return *ret || (table->is_sync_point_requested &&
                    atomic_exchange(&table->is_sync_point_requested, false));
}

void launch_table_launching(struct launch_table *table, struct launch_key *key, bool is_graph,
                            uint32_t correlation, uint32_t range)
{
    struct recent_launch *launch = &table->ring[correlation % LAUNCH_TABLE_RING_SLOTS];
    uint64_t tag =
        (uint64_t)correlation << 32 | (range + 1) << 16 | (key ? key - table->keys + 1 : 0);

    if (is_graph)
        table->latest_graph_tag = tag;
    atomic_store_explicit(&launch->made_ns, 0, memory_order_relaxed);
    atomic_store_explicit(&launch->tag, tag, memory_order_release);
}

void launch_table_launched(struct launch_table *table, struct launch_key *key, uint32_t correlation)
{
    if (key && key->sync_at != SYNC_NEVER && key->launches < SYNC_NEVER - 1)
        key->launches++;
    atomic_store_explicit(&table->ring[correlation % LAUNCH_TABLE_RING_SLOTS].made_ns,
                          clock_wall_ns(), memory_order_relaxed);
}

bool launch_table_count_call(struct launch_table *table, const struct launch_key *key)
{
    return key && __atomic_fetch_add(&table->counts->calls[launch_table_slot(table, key)], 1,
                                     __ATOMIC_RELAXED) == 0;
}

void launch_table_init(struct launch_table *table, struct record_launch_counts *mapped)
{
    table->counts = mapped ? mapped : &table->unmapped_counts;
}

/* No launch can find it, so its fields are the worker's until the slot is free. */
static void free_slot(struct launch_table *table, struct launch_key *key)
{
    free((void *)key->rows);
    memset((char *)key + sizeof key->hash, 0, sizeof *key - sizeof key->hash);
    table->counts->calls[launch_table_slot(table, key)] = 0;
    key->hash = FREE;
    table->taken--;
}

bool launch_table_sweep(struct launch_table *table,
                        void (*release)(void *context, struct launch_key *key), void *context)
{
    bool is_crowded = table->taken > LAUNCH_TABLE_SLOTS / 2;

    if (!is_crowded && !table->has_evicted)
        return false;
    table->has_evicted = false;
    for (struct launch_key *key = table->keys; key < table->keys + LAUNCH_TABLE_SLOTS; key++) {
        /* A launch may have found it just as it was evicted. */
        bool is_idle = key->hash != FREE && !atomic_exchange(&key->is_used, false);

        if (is_idle && key->hash == EVICTED) {
            release(context, key);
            free_slot(table, key);
        } else if (is_idle && is_crowded) {
            key->hash = EVICTED;
        }
        table->has_evicted |= key->hash == EVICTED;
    }
    return table->has_evicted;
}

bool launch_table_is_evicted(struct launch_table *table, size_t slot)
{
    return table->keys[slot].hash == EVICTED;
}

void launch_table_renew(struct launch_table *table, void (*renew)(struct launch_key *key))
{
    for (struct launch_key *key = table->keys; key < table->keys + LAUNCH_TABLE_SLOTS; key++) {
        if (key->hash == FREE)
            continue;
        renew(key);
        key->shapes.count = 0;
        key->history = (struct key_history){ 0 };
        key->launches = key->row_count > 0;
        key->sync_at = 0;
    }
}

void launch_key_sync_after(struct launch_key *key, uint32_t launches)
{
    uint64_t at = (uint64_t)key->launches + launches;

    key->sync_at = at < SYNC_NEVER ? (uint32_t)at : SYNC_NEVER;
}

static void add_row(struct launch_key *key, struct row *row)
{
    if (key->records == MAX_LINKED_RECORDS)
        return;
    key->records++;
    for (uint32_t i = 0; i < key->row_count; i++)
        if (key->rows[i] == row)
            return;

    struct row **rows = reallocarray((void *)key->rows, key->row_count + 1, sizeof(struct row *));
    if (rows) {
        rows[key->row_count++] = row;
        key->rows = rows;
    }
}

struct launch_link launch_table_link(struct launch_table *table, uint32_t correlation,
                                     bool is_graph, struct row *row)
{
    struct recent_launch *slot = &table->ring[correlation % LAUNCH_TABLE_RING_SLOTS];
    uint64_t tag = atomic_load_explicit(&slot->tag, memory_order_acquire);
    struct launch_link launch = { .range = RECORD_NO_RANGE };

    if (tag && tag >> 32 == correlation) {
        launch.made_ns = atomic_load_explicit(&slot->made_ns, memory_order_relaxed);
        launch.range = (uint16_t)(tag >> 16) - UINT32_C(1);
    } else {
        /* Kernels in the body of a conditional node have correlation id 0. */
        tag = is_graph ? table->latest_graph_tag : 0;
    }
    if ((uint16_t)tag) {
        launch.key = &table->keys[(uint16_t)tag - 1];
        if (row)
            add_row(launch.key, row);
        if (correlation && correlation != launch.key->latest_correlation) {
            launch.key->latest_correlation = correlation;
            launch.key->recorded_calls++;
        }
    }
    return launch;
}
