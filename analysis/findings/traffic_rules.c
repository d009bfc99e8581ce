/* traffic_rules.c: the rules about which accesses a kernel makes: constants that differ by thread,
 * gathers, loads of what has been loaded already, and accesses too narrow to fill DRAM. */
#include <math.h>

#include "analysis/code/describe.h"
#include "analysis/findings/rules.h"
#include "analysis/findings/traffic.h"

#define SECTOR_BYTES 32
#define WIDEST_BYTES 16

/* Of warps' time. */
#define MOSTLY_PCT 50
#define QUEUE_PCT  20

#define CONSTANT_CYCLES      2 /* for each address */
#define CONSTANT_CYCLES_PCT  35
#define SLOW_CONSTANT_CYCLES 8

#define STREAM_L2_SECTORS 2 /* a sector that streams from DRAM passes through L2 up to twice */
#define SCATTERED_RATIO   2.5
#define LIGHT_DEMAND_PCT  15

#define RELOADED_SHARE      0.75
#define MUCH_RELOADED_SHARE 0.87
#define KEPT_LOADS_SHARE    0.2 /* by a thread with 4 x 4 results or so */

#define FULL_DRAM_PCT     70
#define ROOMY_CEILING_PCT 50
#define FULL_WARP_THREADS 24

static struct phrase where(const struct evidence *evidence, const struct pattern_site *site)
{
    return describe_cause(evidence->code, site->instruction);
}

static bool is_divergent_constant(const struct pattern_site *site)
{
    return site->space == CODE_CONSTANT && (!access_is_resolved(site->access.pattern) ||
                                            patterns_is_wasteful(&site->access, site->space));
}

static double sampled_constants(const struct evidence *evidence, struct finding *finding)
{
    struct traffic traffic = traffic_of(evidence, is_divergent_constant);
    const struct access *access = &traffic.site.access;
    bool is_known = access_is_resolved(access->pattern);
    /* Loaded indices may be the same in all threads, and then the queue is short or moves fast. */
    bool queues = evidence->stall[RECORD_STALL_MIO_THROTTLE] >= QUEUE_PCT &&
                  !(traffic.requests * SLOW_CONSTANT_CYCLES > 1);

    if (traffic.pct < EVIDENCE_LEADING_PCT || traffic_is_outweighed(evidence) ||
        !(is_known || queues))
        return 0;
    rule_place(evidence, (int32_t)traffic.site.instruction, finding);
    finding->suspected = !is_known || (access_is_tentative(access) && !queues);
    finding->evidence = rule_printf(
        evidence, "%s Such loads take %s of warp time%s.", rule_pattern(evidence, &traffic.site),
        rule_pct(traffic.pct).text, is_known ? "" : ", and their queue moves slowly");
    if (!is_known)
        return traffic.pct * (1 - (double)CONSTANT_CYCLES / SLOW_CONSTANT_CYCLES);

    /* What queues behind them is sampled elsewhere. */
    double counted_pct = CONSTANT_CYCLES * waste_cycles_pct(evidence, CODE_CONSTANT);
    return fmin(fmax(traffic.pct * (1 - 1 / access->cost), counted_pct), 100);
}

static double unsampled_constants(const struct evidence *evidence, struct finding *finding)
{
    double pct = CONSTANT_CYCLES * waste_cycles_pct(evidence, CODE_CONSTANT);
    struct waste waste = waste_find(evidence, CODE_CONSTANT, WASTE_POSSIBLE);

    if (!(pct >= CONSTANT_CYCLES_PCT) || waste.site.access.pattern == ACCESS_NONE)
        return 0;
    rule_place(evidence, (int32_t)waste.site.instruction, finding);
    finding->suspected = true;
    finding->evidence =
        rule_printf(evidence,
                    "%s That takes about %s of a launch, but there are no stall "
                    "samples by instruction to confirm it.",
                    rule_pattern(evidence, &waste.site), rule_pct(fmin(pct, 100)).text);
    return fmin(pct, 100);
}

static double test_constant_divergence(const struct evidence *evidence, struct finding *finding)
{
    double pct = (evidence->has_blame ? sampled_constants : unsampled_constants)(evidence, finding);

    if (!finding->evidence)
        return 0;
    finding->title = finding->suspected ? "The threads of a warp may read different constants."
                                        : "The threads of a warp read different constants.";
    finding->advice = "Constant memory, which holds parameters too, serves a warp one address at a "
                      "time. Copy the table to shared memory, or read it from global memory.";
    finding->check = "The MIO throttle stall should fall. " RULE_TIME_DECIDES;
    return pct;
}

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
        evidence->mixed_stalls ? NAN : bytes_per_s / SECTOR_BYTES / evidence->cycles_per_s;

    return (sectors - STREAM_L2_SECTORS * fmax(others->sectors, others->ideal_sectors)) /
           gathers->ideal_sectors;
}

/* An index from memory may well be in order, so the counters must show that it is not. */
static double test_scattered_gather(const struct evidence *evidence, struct finding *finding)
{
    struct traffic gathers = traffic_of(evidence, traffic_is_gather);

    if (gathers.pct < EVIDENCE_LEADING_PCT || traffic_is_outweighed(evidence))
        return 0;

    struct traffic others = traffic_of(evidence, is_other_global);
    double counted = counted_scatter(evidence, &gathers, &others);
    double ratio = isnan(counted) ? sampled_scatter(evidence, &gathers, &others) : counted;
    bool is_certain = ratio >= (isnan(counted) ? SCATTERED_RATIO : EVIDENCE_WASTED_SECTORS);
    bool queues = isnan(counted) && gathers.pct >= MOSTLY_PCT &&
                  evidence->stall[RECORD_STALL_LG_THROTTLE] >= QUEUE_PCT &&
                  evidence->busiest.pct < EVIDENCE_BUSY_PCT &&
                  100 * (gathers.passes + others.passes) < LIGHT_DEMAND_PCT;
    if (!is_certain && !queues)
        return 0;

    struct phrase sign =
        is_certain
            ? phrase_printf("%s at least %s times the bytes that they ask for",
                            isnan(counted) ? "L2 moves" : "their sectors hold",
                            text_figure(floor(2 * ratio + 1e-6) / 2, METRIC_UNIT_NUMBER).text)
            : phrase_printf("a few of them fill their queue");
    rule_place(evidence, (int32_t)gathers.site.instruction, finding);
    finding->suspected = !is_certain;
    finding->title = is_certain ? "Indices from memory scatter a warp's accesses."
                                : "Indices from memory may scatter a warp's accesses.";
    finding->evidence =
        rule_printf(evidence,
                    "In the %s, the address depends on loaded data. Such accesses take %s of warp "
                    "time, and %s.",
                    where(evidence, &gathers.site).text, rule_pct(gathers.pct).text, sign.text);
    finding->advice =
        "Sort or renumber the data, so that neighbouring threads use nearby elements: by cell, "
        "by row or by first use. Failing that, pack the fields that are used together into one "
        "aligned struct, and move it with one wide access.";
    finding->check = is_certain ? "L2 traffic for each launch should fall. " RULE_TIME_DECIDES
                                : rule_capture(evidence, "To settle it");
    if (!is_certain)
        return gathers.pct * (1 - 1 / EVIDENCE_WASTED_SECTORS);

    /* The other accesses wait in the same queue, for as much of it as the waste takes. */
    double wasted = (ratio - 1) * gathers.ideal_sectors;
    double all = ratio * gathers.ideal_sectors + fmax(others.sectors, others.ideal_sectors);
    return fmax(gathers.pct * (1 - 1 / ratio), (gathers.pct + others.pct) * wasted / all);
}

static bool is_global_load(const struct pattern_site *site)
{
    return site->space == CODE_GLOBAL && site->kind == CODE_LOAD;
}

static bool is_shared_load(const struct pattern_site *site)
{
    return site->space == CODE_SHARED && site->kind == CODE_LOAD;
}

static bool is_any(const struct pattern_site *site)
{
    return site->space != CODE_NO_SPACE;
}

static double test_low_reuse(const struct evidence *evidence, struct finding *finding)
{
    struct traffic global = traffic_of(evidence, is_global_load);
    struct traffic shared = traffic_of(evidence, is_shared_load);
    bool is_shared = shared.passes > global.passes;
    const struct traffic *loads = is_shared ? &shared : &global;
    double l1_pct = 100 * traffic_of(evidence, is_any).passes;
    bool fills = 100 * loads->passes >= MOSTLY_PCT && l1_pct >= EVIDENCE_BUSY_PCT &&
                 l1_pct > evidence->value[METRIC_ISSUE_PCT];
    /* With no unit full, the waits may be for each value's first load alone. */
    bool waits = !is_shared && loads->pct >= MOSTLY_PCT && loads->reloaded >= MUCH_RELOADED_SHARE &&
                 evidence->starved;

    if (!(evidence_of_work(evidence, loads->pct) >= EVIDENCE_LEADING_PCT) ||
        loads->reloaded < RELOADED_SHARE || !(fills || waits) || traffic_is_outweighed(evidence) ||
        !(evidence->pct[METRIC_DRAM_BYTES_PER_S] < EVIDENCE_BUSY_PCT))
        return 0;
    rule_place(evidence, (int32_t)loads->site.instruction, finding);
    finding->suspected = !fills;
    finding->title = fills ? "The same values are loaded again and again."
                           : "Warps may be waiting to load the same values again.";
    finding->evidence = rule_printf(
        evidence,
        "Of what %s loads read, %s has been read by the same block already. They take %s of warp "
        "time, most of all the %s%s.",
        is_shared ? "shared" : "global", rule_pct(fmin(100 * loads->reloaded, 99)).text,
        rule_pct(loads->pct).text, where(evidence, &loads->site).text,
        fills ? phrase_printf("; accesses keep L1 and shared memory busy in about %s of cycles",
                              rule_pct(fmin(l1_pct, 100)).text)
                    .text
              : "");
    finding->advice =
        is_shared
            ? "Give each thread several results, such as 4 x 4 of a matrix, so that each value "
              "that it loads serves several from a register."
            : "Give each thread several neighbouring results, so that each value that it loads "
              "serves several from a register; stage what a whole block uses in shared memory.";
    finding->check = "The share of arithmetic's peak should rise. " RULE_TIME_DECIDES;
    return fills ? fmin(fmax(l1_pct, loads->pct), 100) : loads->pct / 2;
}

static bool is_narrow(const struct pattern_site *site)
{
    const struct access *access = &site->access;

    return site->space == CODE_GLOBAL && (site->kind == CODE_LOAD || site->kind == CODE_STORE) &&
           access->pattern == ACCESS_STRIDED && access->width_bytes <= sizeof(float) &&
           access->most_stride_bytes == access->width_bytes && access->lanes >= FULL_WARP_THREADS;
}

/* By Little's law, bandwidth is the bytes in flight over the latency. */
static double test_narrow_access(const struct evidence *evidence, struct finding *finding)
{
    struct traffic narrow = traffic_of(evidence, is_narrow);
    unsigned width = narrow.site.access.width_bytes;

    if (narrow.pct < MOSTLY_PCT || narrow.reloaded > 1 - RELOADED_SHARE ||
        !(evidence->pct[METRIC_DRAM_BYTES_PER_S] < FULL_DRAM_PCT) ||
        evidence_unit_pct(evidence, METRIC_L2_PCT) >= FULL_DRAM_PCT ||
        traffic_is_outweighed(evidence) ||
        !(evidence->limit[METRIC_OCCUPANCY_PCT] > ROOMY_CEILING_PCT &&
          evidence->value[METRIC_WAVES] >= 1))
        return 0;

    double bytes = fmax(traffic_bytes_in_flight(evidence, narrow.site.instruction), width);
    bool queues = width < sizeof(float) && evidence->stall[RECORD_STALL_LG_THROTTLE] >= QUEUE_PCT;
    if (bytes >= WIDEST_BYTES && !queues)
        return 0;
    rule_place(evidence, (int32_t)narrow.site.instruction, finding);
    finding->title = "Each thread moves too few bytes at a time to keep memory busy.";
    finding->evidence = rule_printf(
        evidence,
        "The %s is coalesced, but only %u byte%s wide, and %s. Such accesses take %s of warp time, "
        "yet DRAM reaches only %s of its peak.",
        where(evidence, &narrow.site).text, width, width > 1 ? "s" : "",
        queues ? "their queue is often full"
               : phrase_printf("a thread has at most %s in flight",
                               text_figure(bytes, METRIC_UNIT_BYTES).text)
                     .text,
        rule_pct(narrow.pct).text, rule_pct(evidence->pct[METRIC_DRAM_BYTES_PER_S]).text);
    finding->advice = rule_printf(
        evidence,
        "Give each thread %u neighbouring elements, and move them with one 16-byte access, such as "
        "a %s. That needs addresses that are multiples of 16, and a scalar loop for the "
        "remainder.%s",
        WIDEST_BYTES / width, width == sizeof(float) ? "float4" : "uint4",
        queues ? ""
               : " Failing that, unroll, so that several loads start before the first is needed.");
    finding->check = "DRAM throughput should rise. " RULE_TIME_DECIDES;
    return narrow.pct * (1 - (double)width / WIDEST_BYTES);
}

#define OTHER_WASTE "indexed-array", "register-spill", "atomics", "uncoalesced", "scattered-gather"

const struct rule traffic_rules[] = {
    {
        .id = "constant-divergence",
        .test = test_constant_divergence,
        .bound = FINDINGS_BANDWIDTH,
        .label = "constant reads",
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
    {
        .id = "low-reuse",
        .test = test_low_reuse,
        .bound = FINDINGS_BANDWIDTH,
        .label = "low reuse",
        .mend = { .relieves = SPEEDUP_L1 | SPEEDUP_L2,
                  .removes = BLAME_BIT(BLAME_LOAD) | BLAME_BIT(BLAME_SHARED),
                  .keeps = KEPT_LOADS_SHARE },
        .symptom_of = { OTHER_WASTE, "bank-conflicts", "small-grid", "imbalance" },
        .reads_stalls = true,
    },
    {
        .id = "narrow-access",
        .test = test_narrow_access,
        .bound = FINDINGS_LATENCY,
        .label = "narrow access",
        .mend = { .relieves = SPEEDUP_L1 | SPEEDUP_ISSUE },
        .needs_steady_state = true,
        .symptom_of = { OTHER_WASTE, "low-reuse", "tail-wave", "imbalance" },
        .reads_stalls = true,
    },
    { 0 },
};
