#include "collectors/totals/totals.h"

#include <sys/param.h>
#include <utlist.h>

#include "collectors/cupti/device.h"
#include "collectors/record/clock.h"

void totals_init(struct totals *totals, struct hooks *hooks, struct kernel_observer observer)
{
    totals->hooks = hooks;
    totals->observer = observer;
    totals->events.log.is_on = hooks->settings->timeline;
    totals->host.calls = &hooks->calls;
    totals->stalls.symbols = &totals->symbols;
    totals->functions.modules = &hooks->modules;
    totals->functions.stalls = &totals->stalls;
}

struct gpu *totals_gpu(struct totals *totals, uint32_t ordinal)
{
    struct record_device device;

    if (ordinal >= RECORD_MAX_DEVICES)
        return NULL;
    if (totals->gpus_by_ordinal[ordinal] || !device_describe(ordinal, &device))
        return totals->gpus_by_ordinal[ordinal];

    struct gpu *gpu = calloc(1, sizeof *gpu);
    if (!gpu)
        return NULL;
    gpu->device = device;
    gpu->totals = totals;
    gpu->timeline.known_from_ns = totals->hooks->late.is_on ? UINT64_MAX : 0;
    smi_index_ask(&totals->hooks->smi, &device);
    LL_APPEND(totals->gpus, gpu);
    return totals->gpus_by_ordinal[ordinal] = gpu;
}

void totals_add_lost(struct totals *totals, uint64_t records)
{
    totals->lost += records;
    totals->lost_ns = clock_wall_ns();
    GPUS_EACH(gpu, totals)
        burst_queue_note_incomplete(&gpu->bursts);
}

uint64_t totals_nominal_cost_ns(const struct totals *totals)
{
    uint64_t most = 0;

    GPUS_EACH(gpu, totals)
        most = MAX(most, gpu->nominal_cost_ns);
    return most;
}

void totals_age(struct totals *totals, uint64_t elapsed_ns)
{
    double kept = (double)COVERAGE_RECENT_NS / ((double)COVERAGE_RECENT_NS + (double)elapsed_ns);

    TABLE_EACH(row, totals->rows.table)
        row->recent_ns = row->recent_ns < 1 ? 0 : row->recent_ns * kept;
    GPUS_EACH(gpu, totals)
        gpu->queue_ns = (uint64_t)((double)gpu->queue_ns * kept);
}
