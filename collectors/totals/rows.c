#include "collectors/totals/rows.h"

#include <sys/param.h>

#include "collectors/record/clock.h"

/* Past it, a new pair of a range and a row has its launches count under no range. */
#define MAX_RANGE_TOTALS (1 << 17)

struct green_context {
    uint32_t key; /* its id */
    uint32_t sm_count;
    UT_hash_handle hh;
};

void rows_add_green_context(struct rows *rows, uint32_t id, uint32_t sm_count)
{
    struct green_context *context;

    TABLE_NEW(rows->green_contexts, &id, context);
    if (context)
        context->sm_count = sm_count;
}

static uint32_t owned_sms(struct rows *rows, uint32_t context_id)
{
    struct green_context *context;

    TABLE_FIND(rows->green_contexts, &context_id, context);
    return context ? context->sm_count : 0;
}

static struct record_shape shape_of(const trace_kernel *k)
{
    bool clustered = (uint64_t)k->clusterX * k->clusterY * k->clusterZ > 1;

    return (struct record_shape){
        .grid = { (uint32_t)k->gridX, (uint32_t)k->gridY, (uint32_t)k->gridZ },
        .block = { (uint32_t)k->blockX, (uint32_t)k->blockY, (uint32_t)k->blockZ },
        .cluster = { clustered ? k->clusterX : 0, clustered ? k->clusterY : 0,
                     clustered ? k->clusterZ : 0 },
        .dynamic_shared_bytes = (uint32_t)k->dynamicSharedMemory,
        .carveout_pct = k->isSharedMemoryCarveoutRequested ? k->sharedMemoryCarveoutRequested : -1,
        .cache_config = k->cacheConfig.config.requested,
    };
}

static void begin_totals(struct row *row, uint32_t id)
{
    row->launches_per_slot = 1;
    row->ran_from_ns = UINT64_MAX;
    row->ran_until_ns = 0;
    row->record = (struct record_row){
        .id = id,
        .function = row->key.function,
        .shape = row->key.shape,
        .folded = row->key.folded,
        .sm_count = row->key.sm_count,
    };
}

static struct row *add_row(struct rows *rows, struct function *function, const struct row_key *key)
{
    struct row *row = NULL;

    if (rows->count < ROWS_MAX)
        TABLE_NEW(rows->table, key, row);
    if (!row)
        return NULL;
    row->function = function;
    row->older_sibling = function->newest_row;
    function->newest_row = row;
    begin_totals(row, rows->count);
    function->shapes++;
    return rows->by_id[rows->count++] = row;
}

static struct row *row_for(struct rows *rows, struct function *function, const trace_kernel *kernel)
{
    struct row_key key = {
        .function = function->record.id,
        .sm_count = owned_sms(rows, kernel->contextId),
        .shape = shape_of(kernel),
    };
    struct row *row;

    TABLE_FIND(rows->table, &key, row);
    if (!row && function->shapes >= RECORD_MAX_SHAPES) {
        key = (struct row_key){ .function = function->record.id,
                                .folded = true,
                                .sm_count = key.sm_count };
        TABLE_FIND(rows->table, &key, row);
    }
    return row ? row : add_row(rows, function, &key);
}

/* When the slots are full, neighbours merge, and each then stands for twice as many launches. */
static void add_to_history(struct row *row, uint64_t duration_ns)
{
    float *slots = row->record.history_ns;
    uint64_t earlier = row->record.timed_launches;

    if (earlier == row->launches_per_slot * RECORD_HISTORY_SLOTS) {
        for (size_t i = 0; i < RECORD_HISTORY_SLOTS; i++)
            slots[i] = i < RECORD_HISTORY_SLOTS / 2 ? (slots[2 * i] + slots[2 * i + 1]) / 2 : 0;
        row->launches_per_slot *= 2;
    }

    uint64_t slot = earlier / row->launches_per_slot;
    uint64_t in_slot = earlier % row->launches_per_slot + 1;
    row->slot_total_ns = (in_slot == 1 ? 0 : row->slot_total_ns) + duration_ns;
    slots[slot] = (float)((double)row->slot_total_ns / (double)in_slot);
    row->record.history_slots = (uint32_t)slot + 1;
}

static double mean_ns(const struct record_row *record)
{
    return (double)record->total_ns / (double)MAX(record->timed_launches, 1);
}

static void add_time(struct row *row, uint64_t duration_ns, uint64_t end_ns)
{
    struct record_row *record = &row->record;
    double from_old_mean_ns = (double)duration_ns - mean_ns(record);

    add_to_history(row, duration_ns);
    record->min_ns = record->timed_launches ? MIN(record->min_ns, duration_ns) : duration_ns;
    record->max_ns = MAX(record->max_ns, duration_ns);
    record->last_end_ns = MAX(record->last_end_ns, end_ns);
    record->timed_launches++;
    record->total_ns += duration_ns;
    record->squared_deviations_ns2 += from_old_mean_ns * ((double)duration_ns - mean_ns(record));
    row->coverage.kernel_ns = MAX((uint64_t)mean_ns(record), 1);
    row->recent_ns += (double)duration_ns;
    periodicity_note(&row->periodicity, end_ns - duration_ns, end_ns);
}

static void add_folded_shape(struct record_row *record, struct record_shape shape)
{
    record->blocks += (uint64_t)shape.grid[0] * shape.grid[1] * shape.grid[2];
    memset(shape.grid, 0, sizeof shape.grid);
    if (record->launches == 0)
        record->shape = shape;
    else if (memcmp(&record->shape, &shape, sizeof shape) != 0)
        record->shape = (struct record_shape){ 0 };
}

struct row *rows_add_launch(struct rows *rows, struct function *function,
                            const trace_kernel *kernel, bool timed)
{
    struct row *row = function ? row_for(rows, function, kernel) : NULL;

    if (!row)
        return NULL;
    if (row->key.folded)
        add_folded_shape(&row->record, shape_of(kernel));
    /* A launch whose record was forced out has no end, and may still be running. */
    row->ran_from_ns = MIN(row->ran_from_ns, kernel->start);
    row->ran_until_ns = MAX(row->ran_until_ns, kernel->end ? kernel->end : UINT64_MAX);
    row->changed = true;
    row->record.launches++;
    row->record.graph_launches += kernel->graphId != 0;
    row->record.shared_executed_bytes = kernel->sharedMemoryExecuted;
    row->record.max_active_clusters = row->key.shape.cluster[0] ? kernel->maxActiveClusters : 0;
    if (timed)
        add_time(row, kernel->end - kernel->start, kernel->end);
    return row;
}

void rows_add_untraced(struct row *row, struct untraced_launches launches)
{
    double time_ns = launches.mean_ns * (double)launches.count;

    row->record.untraced_launches += launches.count;
    row->record.untraced_graph_launches += launches.is_of_graph ? launches.count : 0;
    row->record.counted_launches += launches.is_exact ? launches.count : 0;
    row->record.untraced_ns += (uint64_t)time_ns;
    row->record.untraced_error_ns += (uint64_t)(launches.error_ns * (double)launches.count);
    row->recent_ns += time_ns;
    row->changed = true;
}

void rows_make_untraced(struct row *row, double mean_ns)
{
    row->record.launches--;
    row->record.graph_launches--;
    rows_add_untraced(row,
                      (struct untraced_launches){
                          .count = 1, .mean_ns = mean_ns, .is_of_graph = true, .is_exact = true });
}

/* Marks it as changed. NULL for no range, or if there is no room. */
static struct range_total *range_total_for(struct rows *rows, const struct row *row, uint32_t range)
{
    uint64_t key = (uint64_t)range << 32 | row->record.id;
    struct range_total *total;

    if (range == RECORD_NO_RANGE)
        return NULL;
    TABLE_FIND(rows->by_range, &key, total);
    if (!total && HASH_COUNT(rows->by_range) < MAX_RANGE_TOTALS)
        TABLE_NEW(rows->by_range, &key, total);
    if (!total)
        return NULL;
    total->record.range = range;
    total->record.row = row->record.id;
    total->changed = true;
    return total;
}

void rows_add_to_range(struct rows *rows, const struct row *row, uint32_t range, uint64_t span,
                       uint64_t duration_ns)
{
    struct range_total *total = range_total_for(rows, row, range);

    if (!total)
        return;
    total->record.launches++;
    total->record.total_ns += duration_ns;
    recent_mean_add(&total->mean, span, duration_ns);
}

void rows_add_untraced_to_range(struct rows *rows, const struct row *row, uint32_t range,
                                double launches, bool is_typical, double mean_ns)
{
    struct range_total *total = launches > 0 ? range_total_for(rows, row, range) : NULL;

    if (!total)
        return;
    total->owed += launches;

    uint64_t whole = (uint64_t)total->owed;
    uint64_t time_ns =
        (uint64_t)(recent_mean_ns(&total->mean, is_typical, mean_ns) * (double)whole);
    total->owed -= (double)whole;
    total->record.launches += whole;
    total->record.total_ns += time_ns;
    total->record.untraced_launches += whole;
    total->record.untraced_ns += time_ns;
}

void rows_zero(struct rows *rows)
{
    TABLE_EACH(row, rows->table) {
        begin_totals(row, row->record.id);
        free(row->counters);
        free(row->stalls);
        free(row->exact);
        row->counters = NULL;
        row->stalls = NULL;
        row->exact = NULL;
        row->coverage = (struct coverage){ .kernel_ns = row->coverage.kernel_ns };
        row->recent_ns = 0;
        row->stacks = (struct row_stacks){ 0 };
    }
    TABLE_FREE(rows->by_range);
}

void row_note_call(struct row *row, const struct launch_table *table, const struct launch_key *key)
{
    struct record_call *call = &row->record.latest_call;
    uint32_t slot = (uint32_t)launch_table_slot(table, key);

    if (call->slot != slot || call->number != key->recorded_calls)
        *call = (struct record_call){ .slot = slot, .number = key->recorded_calls };
    call->kernels++;
}

/* The sum that samples of a kind join, or NULL if the counter has better ones. */
static struct record_sum *sum_for(struct record_counters *counters, int counter, enum row_sums kind)
{
    struct record_sum *clean = &counters->sums[counter].clean;
    uint32_t bit = 1U << counter;

    if (kind == ROW_SUMS_MIXED)
        return &counters->sums[counter].mixed;
    if (kind == ROW_SUMS_PROVISIONAL) {
        if (clean->busy_ns > 0 && !(counters->provisional & bit))
            return NULL;
        counters->provisional |= bit;
    } else if (counters->provisional & bit) {
        counters->provisional &= ~bit;
        *clean = (struct record_sum){ 0 };
    }
    return clean;
}

void row_add_sums(struct row *row, const struct record_sum sums[RECORD_COUNTER_COUNT],
                  uint32_t counters, enum row_sums kind)
{
    if (!row->counters && !(row->counters = calloc(1, sizeof *row->counters)))
        return;
    row->counters->row = row->record.id;
    row->counters->sampled_ns = clock_wall_ns();
    row->counters_changed = true;
    for (int i = 0; i < RECORD_COUNTER_COUNT; i++) {
        struct record_sum *sum = counters >> i & 1 ? sum_for(row->counters, i, kind) : NULL;

        if (!sum)
            continue;
        sum->count += sums[i].count;
        sum->capacity += sums[i].capacity;
        sum->busy_ns += sums[i].busy_ns;
        sum->launch_ns += sums[i].launch_ns;
        sum->launches += sums[i].launches;
    }
}
