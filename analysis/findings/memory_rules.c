/* memory_rules.c: the rules about local memory and atomics. */
#include <math.h>

#include "analysis/findings/rules.h"

/* Of warps' time. */
#define LOCAL_PCT   15
#define ATOMIC_PCT  30
#define WAITING_PCT 30

#define BUSY_ISSUE_PCT 80
#define IDLE_UNIT_PCT  10

static struct phrase local_traffic(const struct evidence *evidence)
{
    double bytes =
        evidence->value[METRIC_LOCAL_LOAD_BYTES] + evidence->value[METRIC_LOCAL_STORE_BYTES];

    if (evidence->may_be_local)
        return phrase_printf(" No counter here says how much of that is local; nvdisasm would.");
    return isnan(bytes) ? (struct phrase){ "" }
                        : phrase_printf(" A launch moves %s of local memory.",
                                        text_figure(bytes, METRIC_UNIT_BYTES).text);
}

/* Issuing local accesses costs time too, so they count even when the schedulers are busy. */
static bool local_matters(const struct evidence *evidence, enum blame_cause cause)
{
    return evidence->cause[cause] >= LOCAL_PCT &&
           (evidence->starved || evidence->value[METRIC_ISSUE_PCT] < BUSY_ISSUE_PCT ||
            evidence->cause[cause] >= 2 * LOCAL_PCT);
}

static struct phrase about_registers(const struct code *code)
{
    const struct code_facts *facts = &code->facts;

    if (code->has_facts && facts->spill_instructions == 0)
        return phrase_printf("neither more of them nor fewer will help");
    if (facts->spill_instructions > 0 && facts->register_cap)
        return phrase_printf("more of them will not cure that. But lift the limit of %u, which "
                             "makes it spill as well",
                             facts->register_cap);
    return phrase_printf("more of them will not cure that");
}

static double test_indexed_array(const struct evidence *evidence, struct finding *finding)
{
    const struct code_facts *facts = &evidence->code->facts;
    double pct = evidence->cause[BLAME_ARRAY];

    if (!local_matters(evidence, BLAME_ARRAY))
        return 0;

    bool untagged = !evidence->code->has_facts || facts->spill_instructions == CODE_NONE;
    finding->suspected =
        untagged || evidence->may_be_local || (!evidence->has_blame && facts->spill_instructions);
    finding->title = facts->unbounded_stack
                         ? "Calls, or an array indexed at run time, use local memory."
                     : finding->suspected ? "An array indexed at run time may live in local memory."
                                          : "An array indexed at run time lives in local memory.";
    finding->evidence = rule_printf(
        evidence, "%s take %s of warp time%s.%s%s",
        evidence->has_blame ? "Its accesses" : "Waits for memory",
        rule_waiting_share(evidence, pct).text,
        rule_place_cause(evidence, BLAME_BIT(BLAME_ARRAY), finding).text,
        local_traffic(evidence).text,
        untagged ? " It may be spills instead: only a cubin from CUDA 12.6 or later tells."
        : facts->spill_instructions ? ""
                                    : " Nothing spills.");
    finding->advice = rule_printf(evidence,
                                  "Make every index a constant by unrolling, or move the array "
                                  "to shared memory. Registers cannot be indexed, so %s.",
                                  about_registers(evidence->code).text);
    finding->check = "Local loads and stores should all but vanish, though occupancy "
                     "may drop. " RULE_TIME_DECIDES;
    return pct;
}

static const char *spill_advice(const struct evidence *evidence)
{
    const struct code_facts *facts = &evidence->code->facts;

    if (facts->registers >= CODE_MAX_REGISTERS)
        return "It has all the registers that a thread can have, so keep fewer "
               "values live: unroll less, use a smaller tile, or split the kernel.";
    if (facts->launch_bound_threads)
        return rule_printf(evidence,
                           "Its __launch_bounds__ hold it to %u registers. Ask for fewer blocks "
                           "per SM, or smaller ones, so that it can have more.",
                           facts->registers);
    if (facts->register_cap)
        return rule_printf(evidence,
                           "Raise or remove the cap of %u registers, which -maxrregcount or "
                           "__maxnreg__ sets.",
                           facts->register_cap);
    return rule_printf(evidence,
                       "The compiler stopped at %u registers. Let it have more, with "
                       "__launch_bounds__(threads, 1) and no -maxrregcount.",
                       facts->registers);
}

static double test_register_spill(const struct evidence *evidence, struct finding *finding)
{
    double pct = evidence->cause[BLAME_SPILL];

    if (!local_matters(evidence, BLAME_SPILL))
        return 0;
    finding->suspected = evidence->may_be_local ||
                         (!evidence->has_blame && evidence->code->facts.array_instructions > 0);
    finding->title = "Registers spill to local memory.";
    finding->evidence =
        rule_printf(evidence, "%s take %s of warp time%s.%s",
                    evidence->has_blame ? "Spills and refills" : "Waits for memory",
                    rule_waiting_share(evidence, pct).text,
                    rule_place_cause(evidence, BLAME_BIT(BLAME_SPILL), finding).text,
                    local_traffic(evidence).text);
    finding->advice = spill_advice(evidence);
    finding->check =
        "Local traffic should fall, and so will occupancy. " RULE_TIME_DECIDES
        " -Xptxas --warn-on-spills,--warning-as-error then fails any build that spills.";
    return pct;
}

/* No warp waits for an atomic whose result is unused, except to drain at its exit. But loads share
 * the path to L2, so where every unit is idle and they are slow, they are queued behind it. */
static double queued_loads_pct(const struct evidence *evidence)
{
    const double *cause = evidence->cause;

    if (!(cause[BLAME_ATOMIC] >= ATOMIC_PCT / 2.0 && cause[BLAME_LOAD] >= WAITING_PCT &&
          evidence->busiest.pct < IDLE_UNIT_PCT))
        return 0;

    int32_t atomic = rule_locate(evidence, BLAME_BIT(BLAME_ATOMIC)).cause;
    return evidence->code->instructions[atomic].space == CODE_SHARED ? 0 : cause[BLAME_LOAD];
}

static double test_atomics(const struct evidence *evidence, struct finding *finding)
{
    double pct = evidence->cause[BLAME_ATOMIC];
    double queued_pct = queued_loads_pct(evidence);

    if (!(pct + queued_pct >= ATOMIC_PCT && evidence->starved) ||
        evidence->pct[METRIC_DRAM_BYTES_PER_S] >= EVIDENCE_ROOF_PCT)
        return 0;

    int32_t atomic = rule_locate(evidence, BLAME_BIT(BLAME_ATOMIC)).cause;
    bool shared = evidence->code->instructions[atomic].space == CODE_SHARED;
    finding->title = "Warps queue for atomics.";
    finding->evidence = rule_printf(
        evidence, "Atomics on %s memory take %s of warp time%s. Those on one address take turns%s.",
        shared ? "shared" : "global", rule_pct(pct).text,
        rule_place_cause(evidence, BLAME_BIT(BLAME_ATOMIC), finding).text,
        queued_pct > 0
            ? phrase_printf(", and loads, which take another %s, likely queue behind them",
                            rule_pct(queued_pct).text)
                  .text
            : "");
    finding->advice = rule_printf(
        evidence,
        "Combine values in registers, then %s. That reorders sums, so floating-point results "
        "change in the last bits.",
        shared ? "across the warp, or give each warp its own copy of the totals"
               : "within the block in shared memory, and issue one atomic for each block and "
                 "address");
    finding->check = "That line's share of the samples should fall. " RULE_TIME_DECIDES;
    return pct + queued_pct;
}

const struct rule memory_rules[] = {
    {
        .id = "indexed-array",
        .test = test_indexed_array,
        .bound = FINDINGS_LATENCY,
        .label = "local memory",
        .mend = { .relieves = SPEEDUP_MEMORY },
        .reads_stalls = true,
    },
    {
        .id = "register-spill",
        .test = test_register_spill,
        .bound = FINDINGS_LATENCY,
        .label = "register spills",
        .mend = { .relieves = SPEEDUP_MEMORY, .removes = BLAME_BIT(BLAME_SPILL) },
        .reads_stalls = true,
    },
    {
        .id = "atomics",
        .test = test_atomics,
        .bound = FINDINGS_LATENCY,
        .label = "atomics",
        .mend = { .relieves = SPEEDUP_L2 | SPEEDUP_L1 },
        .reads_stalls = true,
    },
    { 0 },
};
