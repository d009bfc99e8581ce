#include "collectors/totals/stalls.h"

#include "collectors/record/clock.h"

/* About 45 MiB. Past it, functions still get their samples, but new instructions do not. */
#define MAX_PCS       (1 << 19)
#define MAX_FUNCTIONS (1 << 16)

static struct stalls *stalls_for(struct stall_totals *totals, uint32_t device,
                                 const struct pc_samples *samples)
{
    if (totals->last && totals->last->key.cubin_crc == samples->cubin_crc &&
        totals->last->key.device == device &&
        strcmp(totals->last->key.symbol->text, samples->function) == 0)
        return totals->last;

    struct stalls_key key = { symbols_intern(totals->symbols, samples->function),
                              samples->cubin_crc, device };
    uint32_t id = HASH_COUNT(totals->table);

    TABLE_FIND(totals->table, &key, totals->last);
    if (totals->last || !key.symbol || id == MAX_FUNCTIONS)
        return totals->last;
    TABLE_NEW(totals->table, &key, totals->last);
    if (totals->last)
        totals->last->record =
            (struct record_stalls){ .id = id, .device = device, .cubin_crc = key.cubin_crc };
    return totals->last;
}

static struct stalls_pc *pc_for(struct stall_totals *totals, struct stalls *stalls,
                                const struct pc_samples *samples)
{
    uint64_t key = (uint64_t)samples->offset << 32 | samples->reason;
    struct stalls_pc *pc;

    TABLE_FIND(stalls->pcs, &key, pc);
    if (pc || totals->pc_count == MAX_PCS)
        return pc;
    TABLE_NEW(stalls->pcs, &key, pc);
    if (pc)
        pc->record = (struct record_pc){ .offset = samples->offset, .reason = samples->reason };
    totals->pc_count += pc != NULL;
    return pc;
}

void stalls_add(struct stall_totals *totals, uint32_t device, const struct pc_samples *samples,
                uint64_t from_ns)
{
    struct stalls *stalls = stalls_for(totals, device, samples);
    struct stalls_pc *pc = stalls ? pc_for(totals, stalls, samples) : NULL;

    totals->added += samples->count;
    if (stalls) {
        stalls->record.samples[samples->reason] += samples->count;
        stalls->record.sampled_ns = stalls->key.symbol->stalls_seen_ns = clock_wall_ns();
        stalls->samples += samples->count;
        stalls->key.symbol->stall_samples += samples->count;
        stalls->changed = true;
        if (!stalls->filling.until_ns)
            stalls->filling.from_ns = from_ns;
        stalls->filling.until_ns = stalls->record.sampled_ns;
        stalls->filling.samples[samples->reason] += samples->count;
    }
    if (pc) {
        pc->record.samples += samples->count;
        pc->changed = stalls->pcs_changed = true;
    } else {
        totals->dropped += samples->count;
    }
}

void stalls_zero(struct stall_totals *totals)
{
    TABLE_EACH(stalls, totals->table) {
        stalls->key.symbol->stall_samples = stalls->key.symbol->stalls_seen_ns = 0;
        TABLE_FREE(stalls->pcs);
    }
    TABLE_FREE(totals->table);
    *totals = (struct stall_totals){ .symbols = totals->symbols };
}

struct stalls *stalls_find(struct stall_totals *totals, struct symbol *symbol, uint32_t device,
                           uint64_t cubin_crc)
{
    struct stalls_key key = { symbol, cubin_crc, device };
    struct stalls *stalls;

    TABLE_FIND(totals->table, &key, stalls);
    return stalls;
}
