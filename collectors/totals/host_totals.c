#include "collectors/totals/host_totals.h"

#include <sys/param.h>

#include "collectors/record/format.h"

struct host_total *host_totals_of(struct host_totals *totals, const struct host_call *call)
{
    struct host_total_key key = { call->stack, call->id, call->cause };
    uint32_t count = HASH_COUNT(totals->table);
    struct host_total *total;

    TABLE_FIND(totals->table, &key, total);
    if (!total && count >= RECORD_MAX_HOST_CALLS - HOST_CALLS_MAX_IDS) {
        key.stack = STACK_NONE;
        TABLE_FIND(totals->table, &key, total);
    }
    if (!total && count < RECORD_MAX_HOST_CALLS) {
        TABLE_NEW(totals->table, &key, total);
        if (!total)
            return NULL;
        total->name = totals->calls->functions[call->id].name;
        total->record = (struct record_host_call){ .id = count,
                                                   .cause = call->cause,
                                                   .stack = key.stack,
                                                   .frees = (call->traits & HOST_CALL_FREES) != 0 };
    }
    if (total)
        total->changed = true;
    return total;
}

struct host_gap_total *host_totals_gap(struct host_totals *totals, struct host_gap_key key)
{
    uint32_t count = HASH_COUNT(totals->gaps);
    struct host_gap_total *gap;

    TABLE_FIND(totals->gaps, &key, gap);
    if (!gap && count >= RECORD_MAX_HOST_GAPS / 2) {
        key = (struct host_gap_key){ RECORD_NO_HOST_CALL, key.after, RECORD_NO_RANGE };
        TABLE_FIND(totals->gaps, &key, gap);
    }
    if (!gap && count < RECORD_MAX_HOST_GAPS) {
        TABLE_NEW(totals->gaps, &key, gap);
        if (!gap)
            return NULL;
        gap->record = (struct record_host_gap){ count, key.before, key.after, .range = key.range };
    }
    if (gap)
        gap->changed = true;
    return gap;
}

void host_totals_take(struct host_totals *totals, uint64_t cutoff_ns)
{
    uint64_t count = host_calls_count(totals->calls);

    for (totals->taken = MAX(totals->taken, host_calls_oldest(totals->calls));
         totals->taken < count; totals->taken++) {
        struct host_call call;
        struct host_total *total;

        if (!host_calls_read(totals->calls, totals->taken, &call)) {
            /* Its thread is about to write it, unless that was long ago. */
            if (count - totals->taken < HOST_CALLS_KEPT / 2)
                return;
            continue;
        }
        if (call.traits & HOST_CALL_SUBMITS)
            totals->submitters[call.correlation % HOST_CALLS_KEPT] = (uint32_t)totals->taken;
        pace_note(&totals->pace, call.end_ns, call.traits & HOST_CALL_SUBMITS,
                  call.traits & HOST_CALL_BLOCKS);
        if (call.traits & HOST_CALL_BLOCKS &&
            call.end_ns - call.begin_ns >
                totals->longest_wait.end_ns - totals->longest_wait.begin_ns)
            totals->longest_wait = call;
        if (call.begin_ns < cutoff_ns || !(total = host_totals_of(totals, &call)))
            continue;
        total->record.calls++;
        total->record.total_ns += call.end_ns - call.begin_ns;
    }
}

bool host_totals_find_submitter(const struct host_totals *totals, uint32_t correlation,
                                uint64_t *number, struct host_call *ret)
{
    uint32_t age = (uint32_t)totals->taken - totals->submitters[correlation % HOST_CALLS_KEPT];

    *number = totals->taken - age;
    return host_calls_read(totals->calls, *number, ret) && ret->correlation == correlation &&
           ret->traits & HOST_CALL_SUBMITS;
}

void host_totals_zero(struct host_totals *totals)
{
    TABLE_FREE(totals->table);
    TABLE_FREE(totals->gaps);
}
