/* roof_rules.c: what is said of a kernel that has no problem and keeps a unit near its peak. It is
 * an all-clear only for DRAM or an arithmetic pipe, with waste ruled out. */
#include <math.h>

#include "analysis/findings/headroom.h"
#include "analysis/findings/rules.h"
#include "analysis/findings/tensor.h"

#define IDLE_DRAM_PCT 20
/* Of the work: a mend of so much would be felt, though no rule fires on it. */
#define WASTED_PCT 15

static bool has_slow_products(const struct evidence *evidence)
{
    return evidence->busiest.metric == METRIC_TENSOR_PCT && tensor_efficiency(evidence) < 1;
}

static const char *roof_advice(const struct evidence *evidence)
{
    if (has_slow_products(evidence))
        return "Use a kernel or a library that was written for this GPU's warpgroup instructions, "
               "wgmma.";
    if (evidence->library)
        return headroom_counts(evidence, evidence->busiest.metric)
                   ? "This is a library's kernel, and it is doing well. Only less work, or a "
                     "narrower type, can help much; a narrower type changes the results."
                   : "This is a library's kernel, so change the call: give it contiguous data of "
                     "one type, or fuse it with its neighbours.";
    switch (evidence->busiest.metric) {
    case METRIC_DRAM_BYTES_PER_S:
        return "Only moving fewer bytes can help: fuse it with a neighbouring kernel, or reuse "
               "data.";
    case METRIC_L2_PCT:
        if (evidence->tensor)
            return "Larger tiles read less from L2 for each product.";
        return evidence->pct[METRIC_DRAM_BYTES_PER_S] < IDLE_DRAM_PCT
                   ? "Its data stays in L2, so low DRAM use is success. Only fewer accesses can "
                     "help: reuse values within a block, and use all of each sector."
                   : "Only fewer or wider accesses can help: reuse values within a block.";
    case METRIC_SHARED_PCT:
    case METRIC_L1_PCT:
        return "Only fewer accesses can help: reuse values in registers.";
    case METRIC_TENSOR_PCT:
        return "Only less work, or a narrower type, can help; a narrower type changes the results.";
    default:
        return "Only fewer instructions can help much. More occupancy will not.";
    }
}

static const char *roof_check(const struct evidence *evidence)
{
    bool memory = evidence->busiest.bound == FINDINGS_BANDWIDTH;
    bool captured = !isnan(evidence->value[METRIC_ACTIVE_THREADS]);
    bool is_judged = evidence->tensor || evidence->library;

    if (!is_judged && !captured)
        return rule_capture(evidence, memory ? "To see whether every byte moved is used"
                                             : "To see whether whole warps do the work");
    return !is_judged && !memory && isnan(evidence->stall[RECORD_STALL_SELECTED])
               ? "To get stall samples, use --complete."
               : "Judge any change by the mean time.";
}

static bool is_near_roof(const struct evidence *evidence)
{
    const struct evidence_unit *unit = &evidence->busiest;

    /* Issuing many instructions is no achievement in itself, but a pipe has to share the slots. */
    if (unit->metric == METRIC_ISSUE_PCT)
        return unit->pct >= EVIDENCE_ROOF_PCT;
    return unit->pct >= EVIDENCE_NEAR_ROOF_PCT ||
           (unit->bound == FINDINGS_PIPE && unit->pct >= EVIDENCE_BUSY_PCT &&
            evidence->value[METRIC_ISSUE_PCT] >= EVIDENCE_NEAR_ROOF_PCT);
}

static const char *bandwidth_doubt(const struct evidence *evidence)
{
    if (isnan(evidence->stall[RECORD_STALL_LONG_SCOREBOARD]))
        return "Without stall samples, local memory and wasted sectors are not ruled out.";
    if (isnan(evidence->value[METRIC_GLOBAL_LOAD_BYTES]) &&
        !(evidence_l2_per_byte(evidence) < EVIDENCE_WASTED_SECTORS))
        return "Sampling has not ruled out wasted sectors.";
    return NULL;
}

/* Wasted work fills a unit as well as useful work does. Returns the waste that the evidence cannot
 * rule out, or NULL. */
static const char *roof_doubt(const struct evidence *evidence)
{
    struct pattern_site waste = waste_find_any(evidence);
    double slow_pct = evidence->cause[BLAME_SLOW_MATH] + evidence->cause[BLAME_SLOW_FP64];

    if (waste.access.pattern != ACCESS_NONE)
        return rule_pattern(evidence, &waste);
    if (has_slow_products(evidence))
        return rule_printf(evidence,
                           "But its products are each one warp's, which reach only %s of the rate "
                           "that a warpgroup's have on this GPU.",
                           rule_pct(100 * tensor_efficiency(evidence)).text);
    if (evidence->tensor || evidence->library)
        return NULL;
    if (evidence->busiest.bound == FINDINGS_BANDWIDTH)
        return bandwidth_doubt(evidence);
    if (isnan(evidence->stall[RECORD_STALL_SELECTED]))
        return "Without stall samples, stray doubles and slow maths are not ruled out.";
    if (evidence_of_work(evidence, slow_pct) >= WASTED_PCT)
        return rule_printf(evidence, "Lines with slow maths take %s of warp time.",
                           rule_pct(slow_pct).text);
    if (!evidence->has_blame)
        return "Without samples by instruction and a disassembly, stray doubles and slow maths are "
               "not ruled out.";
    return isnan(evidence->value[METRIC_ACTIVE_THREADS]) ? "Sampling cannot rule out divergence."
                                                         : NULL;
}

static double test_at_roof(const struct evidence *evidence, struct finding *finding)
{
    const struct evidence_unit *unit = &evidence->busiest;
    bool estimated = unit->metric == METRIC_L2_PCT && isnan(evidence->value[METRIC_L2_PCT]);

    if (!is_near_roof(evidence))
        return 0;

    const char *doubt = roof_doubt(evidence);
    bool is_clear =
        !doubt && unit->pct >= EVIDENCE_ROOF_PCT && headroom_counts(evidence, unit->metric);
    struct phrase reach =
        estimated ? phrase_printf("L2 moves %s, near the most that it can pass to the SMs.",
                                  rule_value(evidence, METRIC_L2_BYTES_PER_S).text)
                  : phrase_printf("It reaches %s of that peak.", rule_pct(unit->pct).text);
    rule_place(evidence, rule_locate(evidence, BLAME_ANY).cause, finding);
    finding->title =
        rule_printf(evidence, "%s is %s the roof of %s.", is_clear ? "Nothing to fix: it" : "It",
                    unit->pct >= EVIDENCE_ROOF_PCT ? "at" : "near", unit->name);
    finding->evidence =
        rule_printf(evidence, "%s%s%s", reach.text, doubt ? " " : "", doubt ? doubt : "");
    finding->advice = roof_advice(evidence);
    finding->check = roof_check(evidence);
    return 100;
}

const struct rule roof_rules[] = {
    {
        .id = "at-roof",
        .test = test_at_roof,
        .role = RULE_ALL_CLEAR,
        .suits_any_language = true,
    },
    { 0 },
};
