/* compute_rules.c: the rules about the instructions that a kernel issues. */
#include <math.h>
#include <string.h>

#include "analysis/code/occupancy.h"
#include "analysis/findings/rules.h"

/* Of the time in which warps work or stall. */
#define FP64_PCT       25
#define CONVERSION_PCT 1 /* less is a double computation with float input and output */
#define SLOW_MATH_PCT  35
#define MEMORY_PCT     50

#define DIVERGENT_THREADS 20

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

static double test_fp64(const struct evidence *evidence, struct finding *finding)
{
    const unsigned doubles = BLAME_BIT(BLAME_FP64) | BLAME_BIT(BLAME_SLOW_FP64);
    const double *cause = evidence->cause;
    double conversion_pct = cause[BLAME_WIDENING] + cause[BLAME_NARROWING];
    double pct = cause[BLAME_FP64] + cause[BLAME_SLOW_FP64] + conversion_pct;

    /* Doubles that are meant stay doubles. These come from floats and go straight back. */
    if (!(evidence_of_work(evidence, pct) >= FP64_PCT &&
          evidence_of_work(evidence, conversion_pct) >= CONVERSION_PCT &&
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
    return evidence_of_work(evidence, pct);
}

#define CHANGES_RESULTS " That changes the last bits of the results."
#define WHOLE_DIVISION                                                                             \
    "Make the divisor a compile-time constant or a power of two, keep it to 32 bits, or "          \
    "step the quotient and remainder instead of dividing."
#define POWERS "Multiply for small whole powers, or use __powf." CHANGES_RESULTS
#define EXPONENTS                                                                                  \
    "Use __expf and __logf, or work the value out once outside the loop." CHANGES_RESULTS

/* By words of the instruction that shows which routine it is. */
static const char *cheaper_form(const char *sign)
{
    static const char *const forms[][2] = {
        { "105615", "Use sinpif and cospif for multiples of pi, sincosf for both at once, or "
                    "__sinf and __cosf for small angles." CHANGES_RESULTS },
        { "trig",
          "Use sinpi and cospi for multiples of pi, or sincos for both at once." CHANGES_RESULTS },
        { "FRND", POWERS },
        { "pow", POWERS },
        { "12583039", EXPONENTS },
        { "3f2aaaab", EXPONENTS },
        { "f64", "Use rsqrt for 1/sqrt, or multiply by a reciprocal that is worked out "
                 "once." CHANGES_RESULTS },
        { "I2F", WHOLE_DIVISION },
        { "64)", WHOLE_DIVISION },
        { "16)", WHOLE_DIVISION },
    };

    for (size_t i = 0; i < COUNT(forms); i++) {
        if (strstr(sign, forms[i][0]))
            return forms[i][1];
    }
    return "Use rsqrtf for 1/sqrtf, multiply by a reciprocal that is worked out once, or use "
           "__fdividef." CHANGES_RESULTS;
}

static double test_slow_math(const struct evidence *evidence, struct finding *finding)
{
    double pct = evidence->cause[BLAME_SLOW_MATH] + evidence->cause[BLAME_SLOW_FP64];

    if (!(evidence_of_work(evidence, pct) >= SLOW_MATH_PCT) || is_memory_bound(evidence))
        return 0;

    int32_t sign = rule_locate(evidence, ROUTINES).cause;
    finding->title = "Exact division, roots or maths functions take much of the time.";
    finding->evidence = rule_printf(
        evidence, "Each is a long run of instructions. Lines that use them take %s of warp time%s.",
        rule_pct(pct).text, rule_place_cause(evidence, ROUTINES, finding).text);
    finding->advice = cheaper_form(evidence->code->instructions[sign].text);
    finding->check = "That line's share of the samples should fall. Compare the "
                     "results, and the mean time.";
    return evidence_of_work(evidence, pct);
}

static double test_divergence(const struct evidence *evidence, struct finding *finding)
{
    double block_threads = profile_volume(evidence->kernel->shape.block);
    int32_t idlest = CODE_NONE;
    double emulated = waste_active_threads(evidence, &idlest);
    double counted = evidence->value[METRIC_ACTIVE_THREADS];
    double threads = isnan(counted) ? emulated : counted;
    bool narrow = !evidence->kernel->folded && block_threads <= DIVERGENT_THREADS;

    /* Fuller warps save issue slots, which a kernel that mostly waits does not lack. */
    if (!(threads <= DIVERGENT_THREADS) || is_memory_bound(evidence) || evidence->tensor ||
        (evidence->starved && !narrow &&
         evidence->stall[RECORD_STALL_LONG_SCOREBOARD] +
                 fmax(evidence->stall[RECORD_STALL_BARRIER], 0) >=
             MEMORY_PCT))
        return 0;
    rule_place(evidence,
               isnan(emulated) || idlest == CODE_NONE ? rule_locate(evidence, BLAME_ANY).cause
                                                      : idlest,
               finding);
    finding->title = "Warps run with many of their threads idle.";
    finding->evidence = rule_printf(
        evidence,
        "An instruction serves %s of 32 threads on average, and takes a whole issue slot all the "
        "same.",
        text_figure(threads, metric_table[METRIC_ACTIVE_THREADS].unit).text);
    finding->advice =
        narrow
            ? "Launch blocks of a multiple of 32 threads: a smaller block still takes a whole warp."
            : "Give the threads of a warp the same path: sort or compact the work, so that "
              "neighbours take the same branches and loop as often.";
    finding->check =
        isnan(counted)
            ? "Run it again: this finding should go. " RULE_TIME_DECIDES
            : "Capture it again: threads per instruction should near 32. " RULE_TIME_DECIDES;
    return 100 * (1 - threads / OCCUPANCY_WARP_THREADS);
}

const struct rule compute_rules[] = {
    {
        .id = "fp64",
        .test = test_fp64,
        .bound = FINDINGS_PIPE,
        .label = "stray doubles",
        .mend = { .relieves = SPEEDUP_FP64, .removes = CONVERSIONS | BLAME_BIT(BLAME_SLOW_FP64) },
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
