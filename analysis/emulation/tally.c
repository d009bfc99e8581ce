#include "analysis/emulation/tally.h"

#include "analysis/util/util.h"

void tally_add(struct tally *tally, const struct access *request, enum tally_count count)
{
    struct access *sum = &tally->sum;
    bool is_counted = count == TALLY_ONCE;

    /* Widening has lost the address, and what the trips before it showed is worth keeping. */
    if (count == TALLY_ABRIDGED && sum->pattern > ACCESS_ONE_THREAD &&
        access_is_resolved(sum->pattern) &&
        (request->pattern == ACCESS_RUN_TIME_STRIDE || request->pattern == ACCESS_RUN_TIME)) {
        sum->is_partial = true;
        return;
    }

    if (sum->requests == 0)
        tally->first = *request;
    tally->lanes_vary |= request->lanes != tally->first.lanes;
    tally->costs_vary |=
        request->cost != tally->first.cost || request->ideal_cost != tally->first.ideal_cost;
    tally->is_uncounted |= !is_counted;
    tally->block_digest += 1 + 64 * (request->lanes + 64 * request->cost);
    if (request->pattern == ACCESS_STRIDED) {
        sum->least_stride_bytes = MIN(request->least_stride_bytes,
                                      tally->has_stride ? sum->least_stride_bytes : UINT32_MAX);
        sum->most_stride_bytes = MAX(request->most_stride_bytes, sum->most_stride_bytes);
        tally->has_stride = true;
    }
    sum->pattern = MAX(sum->pattern, request->pattern);
    sum->doubt = MAX(sum->doubt, request->doubt);
    sum->is_optional |= request->is_optional;
    sum->width_bytes = MAX(sum->width_bytes, request->width_bytes);
    sum->sure_excess += is_counted ? request->cost - request->ideal_cost : 0;
    sum->requests++;
    sum->lanes += request->lanes;
    sum->cost += request->cost;
    sum->most_cost += request->most_cost;
    sum->ideal_cost += request->ideal_cost;
}

bool tally_end_block(struct tally *tally, bool is_first)
{
    tally->blocks_vary |= !is_first && tally->block_digest != tally->last_block_digest;
    tally->last_block_digest = tally->block_digest;
    tally->block_digest = 0;
    return tally->blocks_vary;
}

struct access tally_result(const struct tally *tally, size_t warps, enum tally_coverage coverage)
{
    struct access mean = tally->sum;
    double requests = mean.requests;

    if (requests == 0)
        return mean;

    /* The mean of figures that vary is exact only if every request was seen as often as it occurs.
     */
    bool is_fair = !tally->is_uncounted && (coverage == TALLY_WHOLE_GRID ||
                                            (coverage == TALLY_SOME_BLOCKS && !tally->blocks_vary));
    bool is_sure = mean.doubt == ACCESS_SURE && !mean.is_partial && coverage != TALLY_CUT_SHORT;
    bool has_cost = access_is_resolved(mean.pattern) && mean.cost > 0;

    mean.has_exact_lanes = is_sure && (is_fair || !tally->lanes_vary);
    mean.is_exact =
        is_sure && (is_fair || !tally->costs_vary) && has_cost && mean.cost == mean.most_cost;
    mean.is_partial &= access_is_resolved(mean.pattern);
    mean.requests /= (double)warps;
    mean.sure_excess /= (double)warps;
    mean.lanes /= requests;
    mean.reloaded = tally->reloaded_lanes / MAX(tally->watched_lanes, 1);
    mean.cost = has_cost ? mean.cost / requests : 0;
    mean.most_cost = has_cost ? mean.most_cost / requests : 0;
    mean.ideal_cost = has_cost ? mean.ideal_cost / requests : 0;
    if (mean.pattern != ACCESS_STRIDED)
        mean.least_stride_bytes = mean.most_stride_bytes = 0;
    return mean;
}
