/* traffic_rules.c: the rules about which accesses a kernel makes: constants that differ by thread,
 * loads of what has been loaded already, and accesses too narrow to fill DRAM. */
#include <math.h>

#include "analysis/code/describe.h"
#include "analysis/code/occupancy.h"
#include "analysis/findings/rules.h"
#include "analysis/findings/traffic.h"

#define WIDEST_BYTES 16

/* Of warps' time. */
#define MOSTLY_PCT 50
#define QUEUE_PCT  20

#define CONSTANT_CYCLES      2 /* for each address */
#define CONSTANT_CYCLES_PCT  35
#define SLOW_CONSTANT_CYCLES 8

#define RELOADED_SHARE      0.75
#define MUCH_RELOADED_SHARE 0.87
#define KEPT_LOADS_SHARE    0.2 /* by a thread with 4 x 4 results or so */

#define FULL_DRAM_PCT     70
#define ROOMY_CEILING_PCT 50
#define FULL_WARP_THREADS 24
#define REDUCED_WAVES     4 /* so that fewer blocks still fill the GPU */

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
    speedup_if_queued(evidence, traffic.pct, 1 - 1 / access->cost, finding);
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
    /* The other issue slots may go to those same loads' addresses. */
    double arithmetic_pct =
        evidence->issue_pct * evidence->blame.issued_arithmetic / evidence->blame.issued;
    bool fills = 100 * loads->passes >= MOSTLY_PCT && l1_pct >= EVIDENCE_BUSY_PCT &&
                 !(arithmetic_pct >= l1_pct);
    /* With no unit full, the waits may be for each value's first load alone. */
    bool waits = !is_shared && loads->pct >= MOSTLY_PCT && loads->reloaded >= MUCH_RELOADED_SHARE &&
                 evidence->starved;

    if (!(evidence_of_work(evidence, loads->pct) >= EVIDENCE_LEADING_PCT) ||
        loads->reloaded < RELOADED_SHARE || !(fills || waits) || traffic_is_outweighed(evidence) ||
        !(traffic_dram_pct(evidence) < EVIDENCE_BUSY_PCT))
        return 0;
    rule_place(evidence, (int32_t)loads->site.instruction, finding);
    finding->suspected |= !fills;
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
           access_is_packed(access) && access->lanes >= FULL_WARP_THREADS;
}

/* By Little's law, bandwidth is the bytes in flight over the latency. */
static double test_narrow_access(const struct evidence *evidence, struct finding *finding)
{
    struct traffic narrow = traffic_of(evidence, is_narrow);
    unsigned width = narrow.site.access.width_bytes;
    unsigned element_bytes = narrow.site.access.most_stride_bytes;
    double dram_pct = traffic_dram_pct(evidence);

    if (narrow.pct < MOSTLY_PCT || narrow.reloaded > 1 - RELOADED_SHARE ||
        !(dram_pct < FULL_DRAM_PCT) ||
        evidence_unit_pct(evidence, METRIC_L2_PCT) >= FULL_DRAM_PCT ||
        traffic_is_outweighed(evidence) ||
        !(evidence->limit[METRIC_OCCUPANCY_PCT] > ROOMY_CEILING_PCT &&
          evidence->value[METRIC_WAVES] >= (double)width / sizeof(float)))
        return 0;

    double bytes = fmax(traffic_bytes_in_flight(evidence, narrow.site.instruction), width);
    bool queues = width < sizeof(float) && evidence->stall[RECORD_STALL_LG_THROTTLE] >= QUEUE_PCT;
    if (bytes >= WIDEST_BYTES && !queues)
        return 0;
    rule_place(evidence, (int32_t)narrow.site.instruction, finding);
    /* Fewer threads then wait, each for as long. */
    speedup_if_queued(evidence, evidence->global, 1 - (double)element_bytes / WIDEST_BYTES,
                      finding);
    finding->title =
        rule_printf(evidence, "Each thread %s too few bytes at a time to keep memory busy.",
                    finding->suspected ? "may move" : "moves");
    finding->evidence = rule_printf(
        evidence,
        "The %s is coalesced, but only %u byte%s wide, and %s. Such accesses take %s of warp time, "
        "yet %s %s of %s peak.",
        where(evidence, &narrow.site).text, width, width > 1 ? "s" : "",
        queues ? "their queue is often full"
               : phrase_printf("a thread has at most %s in flight",
                               text_figure(bytes, METRIC_UNIT_BYTES).text)
                     .text,
        rule_pct(narrow.pct).text,
        finding->suspected ? "by the samples they ask for only about" : "DRAM reaches only",
        rule_pct(dram_pct).text, finding->suspected ? "DRAM's" : "its");
    finding->advice = rule_printf(
        evidence,
        "Give each thread %u neighbouring elements, and move them with one 16-byte access, such as "
        "a %s. That needs addresses that are multiples of 16, and a scalar loop for the "
        "remainder.%s",
        WIDEST_BYTES / element_bytes, width == sizeof(float) ? "float4" : "uint4",
        queues ? ""
               : " Failing that, unroll, so that several loads start before the first is needed.");
    finding->check = "DRAM throughput should rise. " RULE_TIME_DECIDES;
    return narrow.pct * (1 - (double)element_bytes / WIDEST_BYTES);
}

/* The bytes that each thread moves in all, by emulation; NAN if a loop may add to them. */
static double bytes_of_a_thread(const struct evidence *evidence, bool loaded)
{
    const struct patterns *patterns = waste_patterns(evidence);
    double bytes = 0;

    for (size_t i = 0; i < patterns->site_count; i++) {
        const struct pattern_site *site = &patterns->sites[i];
        const struct access *access = &site->access;

        if (site->space != CODE_GLOBAL || (site->kind == CODE_LOAD) != loaded)
            continue;
        bytes += access->is_repeated ? NAN : access->requests * access->lanes * access->width_bytes;
    }
    return bytes / OCCUPANCY_WARP_THREADS;
}

/* Combining a block's values costs the same however many went into each. */
static double test_thin_reduction(const struct evidence *evidence, struct finding *finding)
{
    struct traffic narrow = traffic_of(evidence, is_narrow);
    double dram_pct = traffic_dram_pct(evidence);
    double waiting_pct = evidence_of_work(evidence, evidence_waiting_pct(evidence));

    if (narrow.site.kind != CODE_LOAD || traffic_is_outweighed(evidence) ||
        !(waiting_pct >= MOSTLY_PCT && dram_pct < MOSTLY_PCT &&
          evidence->value[METRIC_WAVES] >= REDUCED_WAVES))
        return 0;

    double bytes = bytes_of_a_thread(evidence, true);
    if (!(bytes <= WIDEST_BYTES / 2.0 &&
          bytes_of_a_thread(evidence, false) <= bytes / OCCUPANCY_WARP_THREADS * 2))
        return 0;
    rule_place(evidence, (int32_t)narrow.site.instruction, finding);
    finding->speedup = 2 * WIDEST_BYTES / bytes;
    finding->title = "Each thread brings too little data to its block's reduction.";
    finding->evidence = rule_printf(
        evidence,
        "A thread reads %s in all, with the %s, and the rest of its life goes to combining that "
        "with its neighbours'. DRAM reaches %s%s of its peak.",
        text_figure(bytes, METRIC_UNIT_BYTES).text, where(evidence, &narrow.site).text,
        finding->suspected ? "about " : "only ", rule_pct(dram_pct).text);
    finding->advice =
        "Use fewer threads for each result, and have each first combine many elements by itself, "
        "16 bytes at a time. If they are floats that it adds, the last bits change.";
    finding->check = "DRAM throughput should rise. " RULE_TIME_DECIDES;
    return waiting_pct;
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
        .id = "low-reuse",
        .test = test_low_reuse,
        .bound = FINDINGS_BANDWIDTH,
        .label = "low reuse",
        .mend = { .relieves = SPEEDUP_L1 | SPEEDUP_L2,
                  .removes = BLAME_BIT(BLAME_LOAD) | BLAME_BIT(BLAME_SHARED),
                  .keeps = KEPT_LOADS_SHARE },
        .symptom_of = { OTHER_WASTE, "bank-conflicts", "small-grid", "imbalance" },
        .reads_stalls = true,
        .rests_on_issue = true,
    },
    {
        .id = "narrow-access",
        .test = test_narrow_access,
        .bound = FINDINGS_LATENCY,
        .label = "narrow access",
        .mend = { .relieves = SPEEDUP_L1 | SPEEDUP_ISSUE },
        .needs_steady_state = true,
        .symptom_of = { OTHER_WASTE, "bank-conflicts", "low-reuse", "small-grid", "tail-wave",
                        "imbalance" },
        .reads_stalls = true,
        .rests_on_issue = true,
    },
    {
        .id = "narrow-access",
        .test = test_thin_reduction,
        .bound = FINDINGS_LATENCY,
        .label = "narrow access",
        .mend = { .relieves = SPEEDUP_L1 | SPEEDUP_ISSUE | SPEEDUP_PIPES, .removes = BLAME_ANY },
        .needs_steady_state = true,
        .symptom_of = { "narrow-access", OTHER_WASTE, "bank-conflicts", "imbalance", "fp64",
                        "slow-math", "divergence" },
        .suits_any_language = true,
        .reads_stalls = true,
        .rests_on_issue = true,
    },
    { 0 },
};
