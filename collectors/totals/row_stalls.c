#include "collectors/totals/row_stalls.h"

/* NULL unless exactly one of the function's rows can have run in the batch's span. */
static struct row *sole_row(const struct function *function, const struct stall_batch *batch)
{
    struct row *found = NULL;

    for (struct row *row = function->newest_row; row; row = row->older_sibling) {
        if (row->ran_until_ns < batch->from_ns || row->ran_from_ns > batch->until_ns)
            continue;
        if (found)
            return NULL;
        found = row;
    }
    return found;
}

static void give(struct row *row, const struct stall_batch *batch)
{
    if (!row || (!row->stalls && !(row->stalls = calloc(1, sizeof *row->stalls))))
        return;
    row->stalls->row = row->record.id;
    row->stalls->sampled_ns = batch->until_ns;
    for (size_t reason = 0; reason < RECORD_STALL_COUNT; reason++)
        row->stalls->samples[reason] += batch->samples[reason];
    row->stalls_changed = true;
}

/* A launch that has no record could be of any shape. */
static bool is_fully_traced(const struct totals *totals, const struct stall_batch *batch)
{
    return !pc_excludes_trace() && totals->lost_ns < batch->from_ns;
}

void row_stalls_settle(struct totals *totals)
{
    TABLE_EACH(function, totals->functions.table) {
        const struct function_key *key = &function->key;
        struct stalls *stalls =
            key->flags & RECORD_FUNCTION_HAS_CUBIN
                ? stalls_find(&totals->stalls, key->symbol, key->device, key->cubin_crc)
                : NULL;

        while (stalls && (stalls->waiting.until_ns || stalls->filling.until_ns) &&
               stalls->waiting.until_ns <= totals->consumer.complete_ns) {
            if (stalls->waiting.until_ns && is_fully_traced(totals, &stalls->waiting))
                give(sole_row(function, &stalls->waiting), &stalls->waiting);
            stalls->waiting = stalls->filling;
            stalls->filling = (struct stall_batch){ 0 };
        }
    }
}

uint64_t row_stalls_count(struct totals *totals, const struct row *row)
{
    uint64_t count = 0;

    if (row->key.folded || !row->function->newest_row->older_sibling)
        return functions_samples(&totals->functions, row->function).count;
    for (size_t reason = 0; row->stalls && reason < RECORD_STALL_COUNT; reason++)
        count += row->stalls->samples[reason];
    return count;
}
