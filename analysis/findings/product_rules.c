/* product_rules.c: the rules about matrix products that leave the tensor cores idle. */
#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "analysis/code/describe.h"
#include "analysis/findings/rules.h"
#include "analysis/findings/tensor.h"
#include "analysis/model/library.h"
#include "analysis/recording/row_metrics.h"

/* Of the tensor pipe's peak. */
#define FED_PCT     50
#define LIBRARY_PCT 75 /* what a library's best kernels reach on large products */
#define TUNED_PCT   85

#define RAMP_NS        3e3 /* filling and draining its pipeline, however fast its products are */
#define UNCOUNTED_PCT  75  /* the share at stake of a slow path, with no counters to say more */
#define LEAST_TF32     2   /* times FP32's rate: with less, only a 16-bit type is worth advising */
#define RELOADING_PCT  45  /* of DRAM's peak */
#define RELOADED_WAVES 2

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

/* The share of its time that goes if work that fills so much of a pipe is done as a library does
 * at its best. SMs that get no block now will get none then. */
static double beyond_best_pct(const struct evidence *evidence, double pipe_pct)
{
    double active = fmin(evidence->value[METRIC_SM_ACTIVE_PCT] / 100, 1);
    double left = pipe_pct / active / LIBRARY_PCT + RAMP_NS / evidence->value[METRIC_MEAN_NS];

    return isnan(left) ? UNCOUNTED_PCT : 100 * (1 - left);
}

static struct phrase tensor_use(const struct evidence *evidence)
{
    double pct = evidence->pct[METRIC_TENSOR_PCT];

    return isnan(pct) ? (struct phrase){ "" }
                      : phrase_printf(" The tensor pipe is at %s of its peak.", rule_pct(pct).text);
}

/* By the architecture in its name. Later ones than Ampere differ in their matrix instructions only
 * from Hopper to the data-centre Blackwells. */
static const char *older_architecture(const struct evidence *evidence)
{
    const char *name = evidence->function->name;
    unsigned major = evidence->device->compute_major;

    if (major >= 8 && matches("?(*<)@(cutlass_7[05]|sm7[05]_xmma|volta|turing)_*", name))
        return "Volta or Turing";
    if (major >= 9 && major < 12 && matches("?(*<)@(cutlass_80|sm8[069]_xmma|ampere)_*", name))
        return "Ampere";
    return NULL;
}

#define PAD_SIZES                                                                                  \
    "Pad every size of the product, such as a vocabulary or a channel count, to a multiple of 8, " \
    "or better 64, and pass whole contiguous tensors."

static double narrow_path(const struct evidence *evidence, const char *label,
                          struct finding *finding)
{
    const char *older = older_architecture(evidence);
    bool is_unaligned = matches("* align[12]", label) && !matches("* @(f64|complex) *", label);
    double rate_pct = evidence->pct[METRIC_TENSOR_PCT] * fmin(tensor_efficiency(evidence), 1);

    if (rate_pct >= FED_PCT || !(is_unaligned || (older && evidence->tensor)) ||
        (!is_unaligned && !(evidence->value[METRIC_WAVES] >= 1)))
        return 0;
    finding->suspected = !is_unaligned;
    finding->title = is_unaligned ? "Unaligned sizes make the library pick a slow kernel."
                                  : "The library may have picked a slow kernel, for an older GPU.";
    finding->evidence =
        rule_printf(evidence, "Its name says that it %s%s%s%s.%s",
                    !is_unaligned             ? ""
                    : strstr(label, "align1") ? "loads one element at a time"
                                              : "loads two elements at a time",
                    is_unaligned && older ? ", and " : "", older ? "was written for " : "",
                    older ? older : "", tensor_use(evidence).text);
    finding->advice = is_unaligned ? PAD_SIZES : PAD_SIZES " If they are, try a newer library.";
    return beyond_best_pct(evidence, rate_pct);
}

/* The tensor cores' rate for a type, in times that of the FMA pipe. */
static double times_fp32(const struct evidence *evidence, enum roofline_precision precision)
{
    return roofline_peak(evidence, precision) / roofline_peak(evidence, ROOFLINE_FP32) /
           (row_metrics_halves_fp32_products(evidence->device) ? 2 : 1);
}

static double fp32_path(const struct evidence *evidence, struct finding *finding)
{
    bool by_tf32 = times_fp32(evidence, ROOFLINE_TENSOR_TF32) >= LEAST_TF32;
    double times = times_fp32(evidence, by_tf32 ? ROOFLINE_TENSOR_TF32 : ROOFLINE_TENSOR_FP16);

    if (isnan(times) || evidence->tensor)
        return 0;
    finding->title = "This FP32 product leaves the tensor cores idle.";
    finding->evidence = rule_printf(
        evidence, "It runs on the FMA pipe. In %s, the tensor cores have %s times its peak.",
        by_tf32 ? "TF32" : "FP16", text_figure(times, METRIC_UNIT_NUMBER).text);
    finding->advice =
        by_tf32 ? "Allow TF32: torch.set_float32_matmul_precision(\"high\") in PyTorch, or "
                  "CUBLAS_TF32_TENSOR_OP_MATH in cuBLAS. Or use a 16-bit type. Both change the "
                  "results, since inputs keep 10 bits or fewer."
                : "Use a 16-bit type, as torch.autocast does. That changes the results, since "
                  "inputs keep 10 bits or fewer.";
    return beyond_best_pct(evidence, evidence->pct[METRIC_FMA_PCT] / times);
}

static double test_slow_library_path(const struct evidence *evidence, struct finding *finding)
{
    struct phrase label = library_describe(evidence->function->name);

    if (!matches("@(gemm|conv)?( *)", label.text))
        return 0;
    finding->check = "Another kernel should take its place. Compare the two runs' GPU time.";
    return matches("* f32?( *)", label.text) && !strstr(evidence->function->name, "tensor")
               ? fp32_path(evidence, finding)
               : narrow_path(evidence, label.text, finding);
}

static bool has_shared_memory(const struct evidence *evidence)
{
    return evidence->function->static_shared_bytes || evidence->kernel->shape.dynamic_shared_bytes;
}

static double test_shallow_pipeline(const struct evidence *evidence, struct finding *finding)
{
    double pct = evidence->cause[BLAME_LOAD];

    if (!(evidence->tensor && has_shared_memory(evidence) && pct >= EVIDENCE_LEADING_PCT) ||
        evidence->pct[METRIC_TENSOR_PCT] >= FED_PCT || evidence->busiest.pct >= EVIDENCE_BUSY_PCT)
        return 0;
    finding->suspected = isnan(evidence->busiest.pct);
    finding->title = "The tensor cores wait while each tile is loaded.";
    finding->evidence = rule_printf(
        evidence, "Global loads take %s of warp time%s.%s", rule_pct(pct).text,
        rule_place_cause(evidence, BLAME_BIT(BLAME_LOAD), finding).text, tensor_use(evidence).text);
    finding->advice = "Load the next tiles while this one is multiplied: keep two to four stages "
                      "in shared memory, and fill them with asynchronous copies.";
    finding->check = "The tensor pipe's use should rise. " RULE_TIME_DECIDES;
    return pct;
}

/* Blocks that run together can share their inputs in L2. A product that has enough arithmetic to
 * keep the tensor cores busy then needs little of DRAM, unless one of its sides is short. */
static double test_tile_order(const struct evidence *evidence, struct finding *finding)
{
    double tensor_pct = evidence->pct[METRIC_TENSOR_PCT];
    double dram_pct = evidence->pct[METRIC_DRAM_BYTES_PER_S];

    if (evidence->library || !(tensor_pct >= FED_PCT && dram_pct >= RELOADING_PCT &&
                               evidence->value[METRIC_WAVES] >= RELOADED_WAVES))
        return 0;
    rule_place(evidence, rule_locate(evidence, BLAME_BIT(BLAME_LOAD)).cause, finding);
    finding->suspected = true;
    finding->title = "Tiles may be read from DRAM again and again.";
    finding->evidence = rule_printf(
        evidence, "A launch moves %s, at %s of DRAM's peak: much of what it reads misses L2.%s",
        text_figure(evidence->value[METRIC_DRAM_BYTES_PER_S] * evidence->value[METRIC_MEAN_NS] /
                        1e9,
                    METRIC_UNIT_BYTES)
            .text,
        rule_pct(dram_pct).text, tensor_use(evidence).text);
    finding->advice = "If its inputs and output are much smaller than that, walk the tiles in "
                      "groups of about 8 rows, so that those in progress share rows and columns.";
    finding->check = "DRAM traffic should fall. " RULE_TIME_DECIDES;
    return 100 * (1 - tensor_pct / TUNED_PCT);
}

const struct rule product_rules[] = {
    {
        .id = "slow-library-path",
        .test = test_slow_library_path,
        .bound = FINDINGS_PIPE,
        .label = "slow path",
        .mend = { .relieves =
                      SPEEDUP_L2 | SPEEDUP_L1 | SPEEDUP_ISSUE | SPEEDUP_PIPES | SPEEDUP_TENSOR,
                  .removes = BLAME_ANY },
        .needs_steady_state = true,
        .suits_any_language = true,
    },
    {
        .id = "shallow-pipeline",
        .test = test_shallow_pipeline,
        .bound = FINDINGS_LATENCY,
        .label = "few stages",
        .needs_steady_state = true,
        .symptom_of = { "small-grid", "imbalance", "register-spill", "uncoalesced" },
        .reads_stalls = true,
    },
    {
        .id = "low-reuse",
        .test = test_tile_order,
        .bound = FINDINGS_BANDWIDTH,
        .label = "tile order",
        .mend = { .relieves = SPEEDUP_DRAM | SPEEDUP_L2, .removes = BLAME_GLOBAL },
        .needs_steady_state = true,
        .symptom_of = { "low-reuse", "register-spill" },
        .suits_any_language = true,
    },
    { 0 },
};
