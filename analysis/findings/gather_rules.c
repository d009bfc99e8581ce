/* gather_rules.c: the rules about addresses that come from loaded data. Such data may well be in
 * order, so the counters or the samples must show that it is not. */
#include <math.h>

#include "analysis/findings/rules.h"
#include "analysis/findings/traffic.h"

/* Of warps' time. */
#define MOSTLY_PCT 50
#define QUEUE_PCT  20

#define STREAM_L2_SECTORS 2 /* a sector that streams from DRAM passes through L2 up to twice */
#define SCATTERED_RATIO   2.5
#define LIGHT_DEMAND_PCT  15
/* For each 128 bytes. DRAM answers in about 800 cycles, and a stream at its roof waits no longer.
 */
#define SLOW_CYCLES 2000
/* Of the accesses by data. A list of indices is walked too, once for each gather. */
#define WALKS_SHARE 0.6

static bool is_other_global(const struct pattern_site *site)
{
    return site->space == CODE_GLOBAL && !traffic_is_gather(site);
}

/* What gathers cost, as a multiple of their ideal: all sectors, less those of other accesses. */
static double counted_scatter(const struct evidence *evidence, const struct traffic *gathers,
                              const struct traffic *others)
{
    enum metric_id id =
        gathers->site.kind == CODE_STORE ? METRIC_STORE_SECTORS : METRIC_LOAD_SECTORS;
    double ideal = gathers->ideal_sectors + others->ideal_sectors;
    double sectors = ideal * evidence->pct[id] / 100;

    return (sectors - fmax(others->sectors, others->ideal_sectors)) / gathers->ideal_sectors;
}

static double sampled_scatter(const struct evidence *evidence, const struct traffic *gathers,
                              const struct traffic *others)
{
    double bytes_per_s = evidence->value[METRIC_L2_BYTES_PER_S] -
                         STREAM_L2_SECTORS * fmax(evidence->value[METRIC_LOCAL_BYTES_PER_S], 0);
    double sectors =
        evidence->mixed_stalls ? NAN : bytes_per_s / ACCESS_SECTOR_BYTES / evidence->cycles_per_s;

    return (sectors - STREAM_L2_SECTORS * fmax(others->sectors, others->ideal_sectors)) /
           gathers->ideal_sectors;
}

/* Why to suspect them, where sectors are not counted; or NULL. */
static const char *sign_in_samples(const struct evidence *evidence, const struct traffic *gathers,
                                   const struct traffic *others)
{
    double passes = gathers->passes + others->passes;
    double cycles = (gathers->pct + others->pct) / 100 * evidence_resident_warps(evidence) / passes;

    if (!(gathers->pct >= MOSTLY_PCT && 100 * passes < LIGHT_DEMAND_PCT))
        return NULL;
    if (evidence->is_issue_inferred && cycles >= SLOW_CYCLES &&
        traffic_dram_pct(evidence) < EVIDENCE_BUSY_PCT / 2)
        return "each takes several times as long as DRAM's latency";

    /* A stream at DRAM's roof fills the queue too. An inferred rate is the most that it can be. */
    bool has_room = evidence->is_issue_inferred
                        ? traffic_dram_pct(evidence) < EVIDENCE_NEAR_ROOF_PCT
                        : evidence->busiest.pct < EVIDENCE_BUSY_PCT;
    return evidence->stall[RECORD_STALL_LG_THROTTLE] >= QUEUE_PCT && has_room
               ? "a few of them fill their queue"
               : NULL;
}

/* Sets the evidence if the kernel's gathers are costly, and are mostly walks or not, as asked. */
static double test_scatter(const struct evidence *evidence, bool of_walks, struct finding *finding)
{
    struct traffic gathers = traffic_of(evidence, traffic_is_gather);

    if (gathers.pct < EVIDENCE_LEADING_PCT || traffic_is_outweighed(evidence))
        return 0;

    struct traffic walks = traffic_of_walks(evidence);
    if ((walks.requests > WALKS_SHARE * gathers.requests) != of_walks)
        return 0;

    const struct pattern_site *site = of_walks ? &walks.site : &gathers.site;
    struct traffic others = traffic_of(evidence, is_other_global);
    double counted = counted_scatter(evidence, &gathers, &others);
    double ratio = isnan(counted) ? sampled_scatter(evidence, &gathers, &others) : counted;
    bool is_certain = ratio >= (isnan(counted) ? SCATTERED_RATIO : EVIDENCE_WASTED_SECTORS);
    const char *sign = isnan(counted) ? sign_in_samples(evidence, &gathers, &others) : NULL;

    if (is_certain)
        sign = rule_printf(evidence, "%s at least %s times the bytes that they ask for",
                           isnan(counted) ? "L2 moves" : "their sectors hold",
                           text_figure(floor(2 * ratio + 1e-6) / 2, METRIC_UNIT_NUMBER).text);
    if (!sign)
        return 0;
    rule_place(evidence, (int32_t)site->instruction, finding);
    finding->suspected = !is_certain;
    finding->evidence = rule_printf(evidence, "%s Such accesses take %s of warp time, and %s.",
                                    rule_pattern(evidence, site), rule_pct(gathers.pct).text, sign);
    finding->check = is_certain ? "L2 traffic for each launch should fall. " RULE_TIME_DECIDES
                                : rule_capture(evidence, "To settle it");
    if (!is_certain) {
        /* If the suspicion is right, each thread has a sector to itself. */
        speedup_if_queued(evidence, gathers.pct,
                          1 - fmin((double)site->access.width_bytes / ACCESS_SECTOR_BYTES, 0.5),
                          finding);
        return gathers.pct * (1 - 1 / EVIDENCE_WASTED_SECTORS);
    }

    /* The other accesses wait in the same queue, for as much of it as the waste takes. */
    double wasted = (ratio - 1) * gathers.ideal_sectors;
    double all = ratio * gathers.ideal_sectors + fmax(others.sectors, others.ideal_sectors);
    return fmax(gathers.pct * (1 - 1 / ratio), (gathers.pct + others.pct) * wasted / all);
}

/* As in a sparse product with a thread for each row: no order of the data would help. */
static double test_walks(const struct evidence *evidence, struct finding *finding)
{
    double pct = test_scatter(evidence, true, finding);

    if (pct == 0)
        return 0;
    finding->title =
        rule_printf(evidence, "Each thread walks a row of its own, %s uncoalesced.",
                    finding->suspected ? "so its accesses may be" : "so its accesses are");
    finding->advice =
        "Give each row a warp, or a part of one if rows are short, so that neighbouring threads "
        "use neighbouring elements. Or store the rows column by column, as ELLPACK does.";
    return pct;
}

static double test_scattered_gather(const struct evidence *evidence, struct finding *finding)
{
    double pct = test_scatter(evidence, false, finding);

    if (pct == 0)
        return 0;
    finding->title = rule_printf(evidence, "Indices from memory %s a warp's accesses.",
                                 finding->suspected ? "may scatter" : "scatter");
    finding->advice =
        "Sort or renumber the data, so that neighbouring threads use nearby elements: by cell, "
        "by row or by first use. Failing that, pack the fields that are used together into one "
        "aligned struct, and move it with one wide access.";
    return pct;
}

const struct rule gather_rules[] = {
    {
        .id = "uncoalesced",
        .test = test_walks,
        .bound = FINDINGS_BANDWIDTH,
        .label = "wasted sectors",
        .mend = { .relieves = SPEEDUP_MEMORY },
        .symptom_of = { "uncoalesced" },
        .reads_stalls = true,
    },
    {
        .id = "scattered-gather",
        .test = test_scattered_gather,
        .bound = FINDINGS_BANDWIDTH,
        .label = "scattered data",
        .mend = { .relieves = SPEEDUP_MEMORY },
        .reads_stalls = true,
    },
    { 0 },
};
