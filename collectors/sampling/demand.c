#include "collectors/sampling/demand.h"

#include "collectors/totals/row_stalls.h"

static bool counts(const struct row *row, const struct sampler *sampler)
{
    return row->function->key.device == sampler->gpu->device.ordinal &&
           !row->function->key.symbol->filtered;
}

/* A kernel that has no stack has no local traffic, so a set that counts nothing else is no use. */
static bool can_use(const struct row *row, const struct sampler *sampler, int instrument)
{
    const uint32_t local = 1U << RECORD_COUNTER_LOCAL_LOAD | 1U << RECORD_COUNTER_LOCAL_STORE;
    const struct record_function *function = &row->function->record;

    return instrument == INSTRUMENT_PC ||
           chip_set_counters(&sampler->session.chip.sets[instrument - INSTRUMENT_PM]) & ~local ||
           !(function->flags & (RECORD_FUNCTION_HAS_CUBIN | RECORD_FUNCTION_NO_STACK)) ||
           function->flags & RECORD_FUNCTION_UNBOUNDED_STACK || function->stack_bytes > 0;
}

static double recent_ns(const struct sampler *sampler)
{
    double total_ns = 0;

    TABLE_EACH(row, sampler->mux->totals->rows.table)
        if (counts(row, sampler))
            total_ns += row->recent_ns;
    return total_ns;
}

static uint64_t busy_sms(const struct sampler *sampler, const struct row *row)
{
    const uint32_t *grid = row->record.shape.grid;
    uint64_t blocks = row->record.folded ? UINT64_MAX : (uint64_t)grid[0] * grid[1] * grid[2];

    return MIN(blocks, row->record.sm_count ? row->record.sm_count : sampler->gpu->device.sm_count);
}

static struct demand_row describe(const struct sampler *sampler, struct row *row, unsigned usable,
                                  double total_ns)
{
    struct function_samples samples =
        functions_samples(&sampler->mux->totals->functions, row->function);
    struct demand_row described = {
        .coverage = &row->coverage,
        .target = { .share = total_ns > 0 ? row->recent_ns / total_ns : 0,
                    .kernel_ns = row->coverage.kernel_ns,
                    .sm_ns = row->coverage.kernel_ns * busy_sms(sampler, row),
                    .periodicity = row->periodicity },
        .is_selected = row == sampler->focus,
    };

    row->coverage.stall_samples = samples.count;
    row->coverage.instruments[INSTRUMENT_PC].seen_ns = samples.seen_ns;
    for (int instrument = 0; instrument < INSTRUMENT_COUNT; instrument++)
        if (usable >> instrument & 1 && can_use(row, sampler, instrument))
            described.instruments |= 1U << instrument;
    return described;
}

void demand_of_key(const struct sampler *sampler, const struct launch_key *key,
                   struct schedule_event *event)
{
    double total_ns = key->row_count ? recent_ns(sampler) : 0;

    for (uint32_t i = 0; i < key->row_count; i++) {
        struct row *row = key->rows[i];

        if (!counts(row, sampler))
            continue;

        struct demand_row described = describe(sampler, row, event->usable, total_ns);
        /* A shape that runs by itself can have stalls of its own. */
        if (event->kind != KEY_OF_GRAPH && schedule_key_is_alone(event))
            row->coverage.stall_samples = row_stalls_count(sampler->mux->totals, row);
        demands_add_missing(&event->demands, &described);
    }
}

void demand_of_gpu(const struct sampler *sampler, struct schedule_event *event)
{
    double total_ns = recent_ns(sampler);
    uint64_t now_ns = clock_wall_ns();

    event->busy = total_ns / (double)COVERAGE_RECENT_NS;
    TABLE_EACH(row, sampler->mux->totals->rows.table) {
        if (!counts(row, sampler) || row->recent_ns == 0)
            continue;

        struct demand_row described = describe(sampler, row, event->usable, total_ns);
        demands_add_poor(&event->demands, &described, now_ns);
    }
}
