#include "collectors/policy/demand.h"

#include <sys/param.h>

static void add(struct demand *demand, const struct demand_row *row, uint32_t launches)
{
    struct target target = row->target;

    if (row->is_selected)
        target.share = 1;
    if (!demand->is_wanted || target.share > demand->target.share)
        demand->target = target;
    demand->is_wanted = true;
    demand->launches = MAX(demand->launches, launches);
    demand->share += target.share;
}

void demands_add_missing(struct demands *demands, const struct demand_row *row)
{
    for (int instrument = 0; instrument < INSTRUMENT_COUNT; instrument++) {
        uint32_t launches = coverage_launches_missing(row->coverage, instrument);

        if (row->instruments >> instrument & 1 && launches)
            add(&demands->of[instrument], row, launches);
    }
}

void demands_add_poor(struct demands *demands, const struct demand_row *row, uint64_t now_ns)
{
    if (row->target.share > demands->heaviest.share)
        demands->heaviest = row->target;
    for (int instrument = 0; instrument < INSTRUMENT_COUNT; instrument++)
        if (row->instruments >> instrument & 1 &&
            coverage_is_poor(row->coverage, instrument, now_ns, row->is_selected))
            add(&demands->of[instrument], row, 0);
}
