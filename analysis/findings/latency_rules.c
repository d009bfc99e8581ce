/* latency_rules.c: the rules about warps that wait: at barriers, or with too few others to run. */
#include <math.h>

#include "analysis/code/describe.h"
#include "analysis/code/occupancy.h"
#include "analysis/findings/rules.h"

#define BARRIER_PCT      40
#define LATENCY_PCT      50
#define L1_DEMAND_PCT    50
#define RESULTS_BUSY_PCT 35
#define LOW_CEILING_PCT  50
#define CAP_REACH        0.8 /* a cap further below the count than this spills too much to win */

static double test_barrier(const struct evidence *evidence, struct finding *finding)
{
    double pct = evidence->cause[BLAME_BARRIER];

    /* Tensor kernels park warps at barriers by design. */
    if (!(pct >= BARRIER_PCT && evidence->starved) || evidence->tensor ||
        evidence->busiest.pct >= EVIDENCE_BUSY_PCT)
        return 0;

    struct blame_place work = rule_locate(evidence, BLAME_ANY & ~BLAME_BIT(BLAME_BARRIER));
    struct phrase rest = { "" };
    if (work.cause != CODE_NONE)
        rest = phrase_printf(" Meanwhile the others are most often at %s.",
                             describe_where(evidence->code, (size_t)work.cause).text);
    finding->suspected = isnan(evidence->busiest.pct) && !evidence->unmeasured;
    finding->title = "Warps wait at a barrier for the rest of their block.";
    finding->evidence =
        rule_printf(evidence, "Barriers take %s of warp time%s.%s", rule_pct(pct).text,
                    rule_place_cause(evidence, BLAME_BIT(BLAME_BARRIER), finding).text, rest.text);
    finding->advice = "Share the work before the barrier evenly among the warps. If "
                      "it cannot be shared, use smaller blocks, so that fewer wait.";
    finding->check = "The barrier stall should fall and the issue rate rise. " RULE_TIME_DECIDES;
    return pct;
}

#define MORE_IN_FLIGHT                                                                             \
    "Give each thread more independent work: unroll, so that several loads or sums start before "  \
    "the "                                                                                         \
    "first is needed."

/* A cap is only ever an experiment, and only one that reaches the next step. */
static const char *register_advice(const struct evidence *evidence, struct occupancy_launch launch)
{
    double least = CAP_REACH * fmin(launch.registers, CODE_MAX_REGISTERS);
    struct occupancy then;

    for (launch.registers = (uint32_t)fmin(launch.registers, CODE_MAX_REGISTERS);
         launch.registers > least && occupancy_compute(evidence->device, &launch, &then);
         launch.registers--) {
        if (then.blocks_per_sm > evidence->kernel->blocks_per_sm)
            return rule_printf(evidence,
                               MORE_IN_FLIGHT
                               " Failing that, time a cap of %u registers, which "
                               "allows %s; caps often lose to the spills they cause.",
                               launch.registers, text_figure(then.pct, METRIC_UNIT_PCT).text);
    }
    return MORE_IN_FLIGHT;
}

static const char *latency_advice(const struct evidence *evidence, unsigned limiter)
{
    struct occupancy_launch launch = profile_launch(evidence->function, &evidence->kernel->shape);

    switch (limiter) {
    case OCCUPANCY_SHARED:
        return rule_printf(evidence,
                           "Use less shared memory than %s a block, or share it among more "
                           "threads, so that more warps fit.",
                           text_figure(launch.shared_bytes, METRIC_UNIT_BYTES).text);
    case OCCUPANCY_BLOCKS:
        return rule_printf(evidence,
                           "An SM holds only %u blocks, so make them larger than %u threads.",
                           evidence->kernel->blocks_per_sm, launch.block_threads);
    case OCCUPANCY_BARRIERS:
        return "Use fewer named barriers, so that more blocks fit.";
    case OCCUPANCY_REGISTERS:
        return register_advice(evidence, launch);
    default:
        return MORE_IN_FLIGHT;
    }
}

static struct phrase occupancy_words(const struct evidence *evidence, unsigned limiter)
{
    struct phrase ceiling = rule_pct(evidence->limit[METRIC_OCCUPANCY_PCT]);

    if (limiter)
        return phrase_printf("Occupancy is limited to %s by %s.", ceiling.text,
                             occupancy_limiters[__builtin_ctz(limiter)].plain);
    return phrase_printf("Occupancy is %s of a possible %s%s.",
                         rule_value(evidence, METRIC_OCCUPANCY_PCT).text, ceiling.text,
                         evidence->limit[METRIC_OCCUPANCY_PCT] > LOW_CEILING_PCT
                             ? ", so resources are not the cause"
                             : "");
}

/* A figure that the rules set aside is still shown, so nothing is claimed that it would deny. */
static struct phrase idle_units(const struct evidence *evidence)
{
    const struct evidence_unit *unit = &evidence->busiest;

    if (evidence->highest_pct > unit->pct + 1e-6)
        return phrase_printf("%s reaches only %s of its peak", unit->name,
                             rule_pct(unit->pct).text);
    return phrase_printf("no unit passes %s of its peak", rule_pct(ceil(unit->pct - 1e-6)).text);
}

/* What holds the ceiling low, as one enum occupancy_limiter bit; 0 if nothing does. */
static unsigned low_limiter(const struct evidence *evidence)
{
    unsigned limiters = evidence->kernel->limiters & ~(unsigned)OCCUPANCY_WARPS;
    bool limited = evidence->limit[METRIC_OCCUPANCY_PCT] <= LOW_CEILING_PCT &&
                   evidence->value[METRIC_WAVES] >= 1;

    return limited ? limiters & -limiters : 0;
}

static struct phrase memory_wait(const struct evidence *evidence, struct finding *finding)
{
    struct blame_place place = rule_locate(evidence, BLAME_GLOBAL);

    if (place.cause == CODE_NONE)
        return phrase_printf("memory");
    rule_place(evidence, place.cause, finding);
    return phrase_printf("memory, above all the %s",
                         describe_cause(evidence->code, (size_t)place.cause).text);
}

static struct phrase result_wait(const struct evidence *evidence, struct finding *finding)
{
    rule_place(evidence, rule_locate(evidence, BLAME_ANY).waiter, finding);
    return phrase_printf("the results of earlier instructions");
}

static double suspect_few_warps(const struct evidence *evidence, unsigned limiter, double pct,
                                struct finding *finding)
{
    finding->suspected = true;
    finding->title = "Too few warps may fit to hide latency.";
    finding->evidence = rule_printf(
        evidence,
        "%s Warps spend %s of their time waiting for %s. With no counter for %s, that may be at "
        "its peak instead.",
        occupancy_words(evidence, limiter).text, rule_pct(pct).text,
        memory_wait(evidence, finding).text, evidence->unmeasured);
    finding->advice = latency_advice(evidence, limiter);
    finding->check = "The issue rate should rise. " RULE_TIME_DECIDES;
    return pct / 2;
}

static double test_exposed_latency(const struct evidence *evidence, struct finding *finding)
{
    const double *stall = evidence->stall;
    unsigned limiter = low_limiter(evidence);
    double far = fmin(evidence->global, stall[RECORD_STALL_LONG_SCOREBOARD]);
    double near = stall[RECORD_STALL_WAIT] + stall[RECORD_STALL_SHORT_SCOREBOARD];
    /* A low ceiling is worth a try even where memory may be at its peak unseen. */
    bool unseen = evidence->unmeasured && isnan(evidence->busiest.pct) && limiter;
    bool on_memory = evidence->global >= LATENCY_PCT && far >= LATENCY_PCT &&
                     (evidence->busiest.pct < EVIDENCE_BUSY_PCT || unseen);
    bool on_results = limiter && near >= LATENCY_PCT && evidence->busiest.pct < RESULTS_BUSY_PCT;

    if (!(on_memory || on_results) || isnan(evidence->pct[METRIC_OCCUPANCY_PCT]) ||
        evidence->tensor ||
        evidence_demand_pct(evidence, BLAME_GLOBAL | BLAME_BIT(BLAME_SHARED)) >= L1_DEMAND_PCT)
        return 0;

    if (unseen)
        return suspect_few_warps(evidence, limiter, far, finding);

    double pct = on_memory ? far : near;
    finding->suspected = !limiter && isnan(evidence->value[METRIC_GLOBAL_LOAD_BYTES]);
    finding->title = limiter              ? "Too few warps fit to hide latency."
                     : finding->suspected ? "Too few loads may be in flight to hide their latency."
                                          : "Too few loads are in flight to hide their latency.";
    finding->evidence = rule_printf(
        evidence, "%s Warps spend %s of their time waiting for %s, yet %s.",
        occupancy_words(evidence, limiter).text, rule_pct(pct).text,
        (on_memory ? memory_wait : result_wait)(evidence, finding).text, idle_units(evidence).text);
    finding->advice = latency_advice(evidence, limiter);
    finding->check = finding->suspected ? rule_capture(evidence, "To rule out scattered accesses")
                                        : "DRAM or the issue rate should rise. " RULE_TIME_DECIDES;
    if (limiter)
        speedup_if_queued(evidence, pct, 1 - evidence->value[METRIC_OCCUPANCY_PCT] / 100, finding);
    return pct * (1 - evidence->busiest.pct / 100);
}

const struct rule latency_rules[] = {
    {
        .id = "barrier",
        .test = test_barrier,
        .bound = FINDINGS_LATENCY,
        .label = "barrier",
        .reads_stalls = true,
    },
    {
        .id = "exposed-latency",
        .test = test_exposed_latency,
        .bound = FINDINGS_LATENCY,
        .label = "exposed latency",
        .needs_steady_state = true,
        .symptom_of = { "small-grid", "imbalance", "indexed-array", "register-spill", "atomics",
                        "uncoalesced", "bank-conflicts", "scattered-gather", "low-reuse",
                        "narrow-access", "barrier" },
        .reads_stalls = true,
    },
    { 0 },
};
