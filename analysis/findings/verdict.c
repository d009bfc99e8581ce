/* verdict.c: the one thing that limits a kernel. */
#include <math.h>

#include "analysis/findings/rules.h"

#define TENSOR_PCT      30
#define LISTED_PIPE_PCT 10
#define FEW_WAVES       0.5
/* These give a share to within 10 points, which is enough to suspect the largest. */
#define ROUGH_SAMPLES 100
/* Ready warps that wait their turn, for each that issues. Measured kernels with more had an issue
 * rate of about 60% or over, unless one stall took most of their time. */
#define QUEUED_WARPS 2.5
#define DOMINANT_PCT 50

static struct findings_verdict verdict_of(enum findings_bound bound, const char *label)
{
    return (struct findings_verdict){ .bound = bound, .label = label };
}

struct wait {
    double pct; /* of warps' time */
    struct findings_verdict verdict;
};

static struct wait longest_wait(const struct wait *waits, size_t count)
{
    struct wait longest = { EVIDENCE_LEADING_PCT, verdict_of(FINDINGS_LATENCY, "latency") };

    for (size_t i = 0; i < count; i++) {
        if (waits[i].pct > longest.pct)
            longest = waits[i];
    }
    return longest;
}

/* No unit is near its peak, so it is whatever warps wait for most. */
static struct findings_verdict by_waits(const struct evidence *evidence)
{
    const double *cause = evidence->cause;
    const double *stall = evidence->stall;
    const struct wait waits[] = {
        { evidence->memory_wait, verdict_of(FINDINGS_LATENCY, "memory latency") },
        { cause[BLAME_SHARED], verdict_of(FINDINGS_LATENCY, "shared memory") },
        { cause[BLAME_BARRIER], verdict_of(FINDINGS_LATENCY, "barrier") },
        { cause[BLAME_FP64] + cause[BLAME_SLOW_FP64], verdict_of(FINDINGS_PIPE, "FP64 pipe") },
        { cause[BLAME_SPECIAL], verdict_of(FINDINGS_PIPE, "special maths") },
        { stall[RECORD_STALL_WAIT], verdict_of(FINDINGS_LATENCY, "dependencies") },
        { stall[RECORD_STALL_NO_INSTRUCTIONS], verdict_of(FINDINGS_LATENCY, "code fetch") },
    };

    return longest_wait(waits, COUNT(waits)).verdict;
}

/* GPM gives a long kernel its DRAM traffic, and nothing of the other units. */
static struct findings_verdict by_memory_wait(const struct evidence *evidence)
{
    if (!isnan(evidence->busiest.pct))
        return verdict_of(FINDINGS_LATENCY, "memory latency");
    return evidence->pct[METRIC_DRAM_BYTES_PER_S] >= EVIDENCE_BUSY_PCT
               ? verdict_of(FINDINGS_BANDWIDTH, "DRAM")
               : verdict_of(FINDINGS_MEMORY, "memory");
}

/* With no counters to say which unit is busy, or with too few samples for the rules. */
static struct findings_verdict by_stalls_alone(const struct evidence *evidence, const double *stall)
{
    const double *cause = evidence->cause;
    bool has_counters = !isnan(evidence->busiest.pct);
    bool has_shared =
        evidence->function->static_shared_bytes || evidence->kernel->shape.dynamic_shared_bytes;
    double near = stall[RECORD_STALL_SHORT_SCOREBOARD] + stall[RECORD_STALL_MIO_THROTTLE];
    double issuing = stall[RECORD_STALL_SELECTED] + stall[RECORD_STALL_NOT_SELECTED];
    const struct findings_verdict issue = verdict_of(FINDINGS_PIPE, "issue rate");
    const struct wait waits[] = {
        { stall[RECORD_STALL_LONG_SCOREBOARD] + stall[RECORD_STALL_LG_THROTTLE] +
              stall[RECORD_STALL_TEX_THROTTLE] + stall[RECORD_STALL_DRAIN],
          by_memory_wait(evidence) },
        { evidence->has_blame ? cause[BLAME_SHARED] : near * has_shared,
          verdict_of(FINDINGS_LATENCY, "shared memory") },
        { stall[RECORD_STALL_BARRIER], verdict_of(FINDINGS_LATENCY, "barrier") },
        { cause[BLAME_FP64] + cause[BLAME_SLOW_FP64], verdict_of(FINDINGS_PIPE, "FP64 pipe") },
        { cause[BLAME_SPECIAL], verdict_of(FINDINGS_PIPE, "special maths") },
        { stall[RECORD_STALL_MATH_PIPE_THROTTLE], verdict_of(FINDINGS_PIPE, "arithmetic") },
        { has_counters ? 0 : issuing, issue },
        { stall[RECORD_STALL_WAIT], verdict_of(FINDINGS_LATENCY, "dependencies") },
        { stall[RECORD_STALL_NO_INSTRUCTIONS], verdict_of(FINDINGS_LATENCY, "code fetch") },
    };
    struct wait longest = longest_wait(waits, COUNT(waits));

    /* Tensor kernels park warps by design, so their stalls say little. */
    if (evidence->tensor && !has_counters)
        return verdict_of(FINDINGS_PIPE, "tensor pipe");
    if (!has_counters && longest.pct < DOMINANT_PCT &&
        stall[RECORD_STALL_NOT_SELECTED] > QUEUED_WARPS * stall[RECORD_STALL_SELECTED])
        return issue;
    if (evidence->value[METRIC_WAVES] < FEW_WAVES && longest.verdict.bound != FINDINGS_PIPE &&
        !evidence->overlapped)
        return verdict_of(FINDINGS_TOO_LITTLE_WORK, "too little work");
    return longest.verdict;
}

static bool waits_for_unmeasured(const struct evidence *evidence)
{
    return evidence->unmeasured && !isnan(evidence->value[METRIC_ISSUE_PCT]) &&
           evidence->memory_wait >= EVIDENCE_LEADING_PCT;
}

static struct findings_verdict by_evidence(const struct evidence *evidence)
{
    const struct evidence_unit *unit = &evidence->busiest;

    if (evidence->communication)
        return verdict_of(FINDINGS_COMMUNICATION, "communication");
    if (evidence->autotuners)
        return verdict_of(FINDINGS_AUTOTUNING, "autotuning");
    if (unit->pct >= EVIDENCE_BUSY_PCT)
        return verdict_of(unit->bound,
                          unit->pct >= EVIDENCE_ROOF_PCT ? unit->at_roof : unit->brief);
    if (evidence->value[METRIC_MEAN_NS] < EVIDENCE_TINY_NS)
        return verdict_of(FINDINGS_TOO_LITTLE_WORK, "too little work");
    if (evidence->value[METRIC_TENSOR_PCT] >= TENSOR_PCT)
        return verdict_of(FINDINGS_PIPE, "tensor pipe");
    if (evidence_demand_pct(evidence, BLAME_BIT(BLAME_SHARED)) >= EVIDENCE_BUSY_PCT &&
        evidence->cause[BLAME_SHARED] > EVIDENCE_LEADING_PCT)
        return verdict_of(FINDINGS_BANDWIDTH, "shared memory");
    if (evidence_demand_pct(evidence, BLAME_GLOBAL) >= EVIDENCE_BUSY_PCT)
        return verdict_of(FINDINGS_BANDWIDTH, "L1");
    if (isnan(unit->pct) && waits_for_unmeasured(evidence))
        return verdict_of(FINDINGS_MEMORY, "memory");
    if (isnan(unit->pct))
        return verdict_of(FINDINGS_UNKNOWN, "unknown");
    if (evidence->value[METRIC_WAVES] < FEW_WAVES)
        return verdict_of(FINDINGS_TOO_LITTLE_WORK, "too little work");
    if (isnan(evidence->stall[RECORD_STALL_LONG_SCOREBOARD]))
        return verdict_of(FINDINGS_UNKNOWN, "unknown");
    return by_waits(evidence);
}

static const char *why_unknown(const struct evidence *evidence)
{
    const struct reading *metrics = evidence->kernel->metrics;
    const char *why = isnan(evidence->value[METRIC_ISSUE_PCT]) ? metrics[METRIC_ISSUE_PCT].why
                      : isnan(evidence->busiest.pct) && !evidence->unmeasured
                          ? metrics[METRIC_DRAM_BYTES_PER_S].why
                          : evidence->function->stalls.why;

    return why ? why : "there are too few samples";
}

static const char *list_peaks(const struct evidence *evidence)
{
    static const enum metric_id listed[] = {
        METRIC_DRAM_BYTES_PER_S, METRIC_L2_PCT,   METRIC_L1_PCT,     METRIC_FMA_PCT,
        METRIC_ALU_PCT,          METRIC_FP64_PCT, METRIC_TENSOR_PCT,
    };
    struct phrase peaks = phrase_printf("issue %s", rule_pct(evidence->pct[METRIC_ISSUE_PCT]).text);

    for (size_t i = 0; i < COUNT(listed); i++) {
        const struct metric *metric = &metric_table[listed[i]];
        double pct = evidence->pct[listed[i]];
        bool is_minor = metric->group == METRIC_GROUP_PIPE || metric->source == METRIC_FROM_CAPTURE;

        if (pct >= (is_minor ? LISTED_PIPE_PCT : 0))
            phrase_join(&peaks, ", ",
                        phrase_printf("%s %s", metric->title, rule_pct(pct).text).text);
    }
    if (evidence->unmeasured)
        return rule_printf(evidence, "Of their peaks: %s. There is no counter for %s here.",
                           peaks.text, evidence->unmeasured);
    return rule_printf(evidence, "Of their peaks: %s.", peaks.text);
}

static const char *explain(const struct evidence *evidence, enum findings_bound bound)
{
    if (bound == FINDINGS_COMMUNICATION)
        return "It uses few blocks and waits for its peers by design, so its time is "
               "that of the links and of the slowest peer.";
    if (bound == FINDINGS_AUTOTUNING)
        return "XLA runs it while it compiles, to time and check the kernels that it might use. It "
               "is no part of the program's own work.";
    if (bound == FINDINGS_DEBUG_BUILD)
        return "It was compiled with -G.";
    if (bound == FINDINGS_TOO_LITTLE_WORK && evidence->value[METRIC_MEAN_NS] < EVIDENCE_TINY_NS)
        return rule_printf(evidence,
                           "A launch takes only %s, which is mostly starting and ending. That "
                           "matters only if such kernels add up.",
                           rule_value(evidence, METRIC_MEAN_NS).text);
    if (bound == FINDINGS_MEMORY)
        return rule_printf(evidence,
                           "Warps wait for memory for %s of their time. There is no counter for %s "
                           "here, to tell bandwidth from latency: compare the bytes that a launch "
                           "needs, over its time, with the memory's rating.",
                           rule_pct(evidence->memory_wait).text, evidence->unmeasured);
    if (bound == FINDINGS_UNKNOWN)
        return rule_printf(evidence, "No verdict: %s.", why_unknown(evidence));
    return isnan(evidence->busiest.pct) ? "Its use of each unit is not known."
                                        : list_peaks(evidence);
}

static struct findings_verdict suspect(const struct evidence *evidence,
                                       const struct profile_stalls *stalls)
{
    struct findings_verdict verdict = by_stalls_alone(evidence, stalls->pct);
    const char *lack =
        isnan(evidence->busiest.pct)
            ? rule_printf(evidence, "Only counters can confirm it: %s.", why_unknown(evidence))
            : list_peaks(evidence);
    const char *memory = "";

    if (verdict.bound == FINDINGS_MEMORY)
        memory = " They cannot tell bandwidth from latency.";
    else if (verdict.bound == FINDINGS_BANDWIDTH)
        memory = rule_printf(evidence, " DRAM is at %s of its peak.",
                             rule_pct(evidence->pct[METRIC_DRAM_BYTES_PER_S]).text);
    verdict.suspected = verdict.is_from_stalls = true;
    verdict.evidence =
        rule_printf(evidence, "This is suspected from %s stall samples%s.%s %s",
                    text_count(stalls->samples).text,
                    stalls->thin ? ", which are too few to look for a cause" : "", memory, lack);
    return verdict;
}

struct findings_verdict verdict_reach(const struct evidence *evidence, const struct finding *first)
{
    struct profile_stalls stalls = profile_kernel_stalls(evidence->profile, evidence->kernel);
    bool is_problem = first && first->is_problem;
    struct findings_verdict verdict =
        is_problem ? verdict_of(first->rule->bound, first->rule->label) : by_evidence(evidence);

    verdict.is_problem = is_problem;
    verdict.suspected = is_problem && first->suspected;
    verdict.evidence = explain(evidence, verdict.bound);
    if (verdict.bound == FINDINGS_UNKNOWN && stalls.source != READING_UNKNOWN &&
        stalls.samples >= ROUGH_SAMPLES)
        verdict = suspect(evidence, &stalls);
    verdict.is_of_dropped = evidence->kernel->dropped;
    verdict.lacks_stalls = isnan(evidence->stall[RECORD_STALL_SELECTED]);
    return verdict;
}
