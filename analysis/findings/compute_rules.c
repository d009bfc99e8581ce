/* compute_rules.c: the rules about the instructions that a kernel issues. */
#include <math.h>

#include "analysis/code/occupancy.h"
#include "analysis/findings/routines.h"
#include "analysis/findings/rules.h"

/* Of the time in which warps work or stall. */
#define FP64_PCT       25
#define CONVERSION_PCT 1 /* less is a double computation with float input and output */
#define SLOW_MATH_PCT  35
#define MEMORY_PCT     50

#define DIVERGENT_THREADS 20
#define IDLE_ISSUE_PCT    35 /* of a launch, with no samples to say what its warps wait for */

#define CONVERSIONS (BLAME_BIT(BLAME_WIDENING) | BLAME_BIT(BLAME_NARROWING))
#define ROUTINES    (BLAME_BIT(BLAME_SLOW_MATH) | BLAME_BIT(BLAME_SLOW_FP64))
/* Of a line with slow maths: the cheaper form, and the line's other work. */
#define CHEAPER_FORM_SHARE 0.35

/* Cheaper arithmetic cannot help a kernel that memory holds back. */
static bool is_memory_bound(const struct evidence *evidence)
{
    return evidence->busiest.bound == FINDINGS_BANDWIDTH &&
           evidence->busiest.pct >= EVIDENCE_ROOF_PCT;
}

/* Where the schedulers are busy, an instruction costs its issue slot, however briefly it stalls. */
static double work_pct(const struct evidence *evidence, unsigned causes)
{
    double stall_pct = 0, issued = 0;

    for (size_t cause = 0; cause < BLAME_CAUSE_COUNT; cause++) {
        stall_pct += causes & BLAME_BIT(cause) ? evidence->cause[cause] : 0;
        issued += causes & BLAME_BIT(cause) ? evidence->blame.causes[cause].issued : 0;
    }
    return fmax(evidence_of_work(evidence, stall_pct),
                evidence->starved || isnan(stall_pct)
                    ? NAN
                    : evidence_per_cycle(evidence, issued) * 100 / OCCUPANCY_SCHEDULERS);
}

static double test_fp64(const struct evidence *evidence, struct finding *finding)
{
    const unsigned doubles = BLAME_BIT(BLAME_FP64) | BLAME_BIT(BLAME_SLOW_FP64);
    const double *cause = evidence->cause;
    double conversion_pct = cause[BLAME_WIDENING] + cause[BLAME_NARROWING];
    double pct = cause[BLAME_FP64] + cause[BLAME_SLOW_FP64] + conversion_pct;

    /* Doubles that are meant stay doubles. These come from floats and go straight back. */
    if (!(work_pct(evidence, CONVERSIONS | doubles) >= FP64_PCT &&
          work_pct(evidence, CONVERSIONS) >= CONVERSION_PCT &&
          fmin(cause[BLAME_WIDENING], cause[BLAME_NARROWING]) >= conversion_pct / 50) ||
        is_memory_bound(evidence))
        return 0;
    finding->title = "Float arithmetic is being done in double precision.";
    finding->evidence = rule_printf(
        evidence,
        "FP64 arithmetic and conversions between float and double take %s of warp time%s.",
        rule_pct(pct).text, rule_place_cause(evidence, CONVERSIONS | doubles, finding).text);
    finding->advice =
        "Unless you need the precision, write 0.1f for 0.1, and call sinf or powf for sin or pow. "
        "That changes the last bits of the results.";
    finding->check = "The FP64 pipe should fall to 0%. Compare the results, and the mean time.";
    return work_pct(evidence, CONVERSIONS | doubles);
}

static double test_slow_math(const struct evidence *evidence, struct finding *finding)
{
    double pct = evidence->cause[BLAME_SLOW_MATH] + evidence->cause[BLAME_SLOW_FP64];

    if (!(work_pct(evidence, ROUTINES) >= SLOW_MATH_PCT) || is_memory_bound(evidence))
        return 0;

    int32_t sign = rule_locate(evidence, ROUTINES).cause;
    finding->title = "Exact division, roots or maths functions take much of the time.";
    finding->evidence = rule_printf(
        evidence, "Each is a long run of instructions. Lines that use them take %s of warp time%s.",
        rule_pct(pct).text, rule_place_cause(evidence, ROUTINES, finding).text);
    finding->advice = routines_cheaper_form(evidence->code, (size_t)sign);
    finding->check = "That line's share of the samples should fall. Compare the "
                     "results, and the mean time.";
    return work_pct(evidence, ROUTINES);
}

static double test_divergence(const struct evidence *evidence, struct finding *finding)
{
    double block_threads = profile_volume(evidence->kernel->shape.block);
    struct waste_threads emulated = waste_active_threads(evidence);
    double counted = evidence->value[METRIC_ACTIVE_THREADS];
    double threads = isnan(counted) ? emulated.mean : counted;
    bool unsampled = isnan(counted) && !evidence->has_blame;
    bool narrow = !evidence->kernel->folded && block_threads <= DIVERGENT_THREADS;

    /* Fuller warps save issue slots, which a kernel that mostly waits does not lack. */
    if (!(threads <= DIVERGENT_THREADS) || is_memory_bound(evidence) || evidence->tensor ||
        (unsampled && !(emulated.issue_pct >= IDLE_ISSUE_PCT)) ||
        (evidence->starved && !narrow &&
         evidence->stall[RECORD_STALL_LONG_SCOREBOARD] +
                 fmax(evidence->stall[RECORD_STALL_BARRIER], 0) >=
             MEMORY_PCT))
        return 0;
    rule_place(evidence,
               emulated.idlest == CODE_NONE ? rule_locate(evidence, BLAME_ANY).cause
                                            : emulated.idlest,
               finding);
    finding->suspected = unsampled;
    finding->title = "Warps run with many of their threads idle.";
    finding->evidence = rule_printf(
        evidence,
        "An instruction serves %s%s of 32 threads on average, and takes a whole issue slot all the "
        "same.%s",
        isnan(counted) && !emulated.is_exact ? "at most " : "",
        text_figure(threads, metric_table[METRIC_ACTIVE_THREADS].unit).text,
        unsampled ? phrase_printf(" Idle threads take about %s of a launch's slots, but there are "
                                  "no stall samples by instruction to confirm it.",
                                  rule_pct(emulated.issue_pct).text)
                        .text
                  : "");
    finding->advice =
        narrow
            ? "Launch blocks of a multiple of 32 threads: a smaller block still takes a whole warp."
            : "Give the threads of a warp the same path: sort or compact the work, so that "
              "neighbours take the same branches and loop as often.";
    finding->check =
        unsampled ? rule_capture(evidence, "To settle it")
        : isnan(counted)
            ? "Run it again: this finding should go. " RULE_TIME_DECIDES
            : "Capture it again: threads per instruction should near 32. " RULE_TIME_DECIDES;
    return unsampled ? emulated.issue_pct : 100 * (1 - threads / OCCUPANCY_WARP_THREADS);
}

const struct rule compute_rules[] = {
    {
        .id = "fp64",
        .test = test_fp64,
        .bound = FINDINGS_PIPE,
        .label = "stray doubles",
        .mend = { .relieves = SPEEDUP_FP64, .removes = CONVERSIONS | BLAME_BIT(BLAME_SLOW_FP64) },
        .changes_results = true,
        .reads_stalls = true,
    },
    {
        .id = "slow-math",
        .test = test_slow_math,
        .bound = FINDINGS_PIPE,
        .label = "slow maths",
        .mend = { .relieves = SPEEDUP_PIPES | SPEEDUP_FP64,
                  .removes = ROUTINES,
                  .keeps = CHEAPER_FORM_SHARE },
        .changes_results = true,
        .symptom_of = { "fp64" },
        .reads_stalls = true,
    },
    {
        .id = "divergence",
        .test = test_divergence,
        .bound = FINDINGS_PIPE,
        .label = "divergence",
        .mend = { .relieves = SPEEDUP_ISSUE | SPEEDUP_PIPES | SPEEDUP_FP64, .removes = BLAME_ANY },
    },
    { 0 },
};
