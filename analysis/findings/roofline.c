/* roofline.c: where a kernel stands between the GPU's DRAM roof and its arithmetic roofs. */
#include <math.h>

#include "analysis/code/occupancy.h"
#include "analysis/findings/rules.h"

#define LEAST_BYTES_PER_S 1e6
#define ENOUGH_ISSUED                                                                              \
    20 /* samples of arithmetic being issued, which its neighbours help to count */

static const enum metric_id rates[ROOFLINE_PRECISION_COUNT] = { METRIC_FP16_FLOPS_PER_S,
                                                                METRIC_FP32_FLOPS_PER_S,
                                                                METRIC_FP64_FLOPS_PER_S };

/* Results per cycle on one SM, from the table of arithmetic throughput in NVIDIA's CUDA C++
 * Best Practices Guide, where FP16 counts pairs. That lacks the Jetsons, sm_87 and sm_110: the
 * Programming Guide gives their FP32 and FP64, and neither gives their FP16. */
static const struct {
    unsigned sm;
    double lanes[ROOFLINE_PRECISION_COUNT];
} throughputs[] = {
    { 75, { 128, 64, 2 } },    { 80, { 256, 64, 32 } },  { 86, { 128, 128, 2 } },
    { 87, { NAN, 128, 2 } },   { 89, { 128, 128, 2 } },  { 90, { 256, 128, 64 } },
    { 100, { 128, 128, 64 } }, { 103, { 128, 128, 2 } }, { 110, { NAN, 128, 2 } },
    { 120, { 128, 128, 2 } },  { 121, { 128, 128, 2 } },
};

static double peak_of(const struct evidence *evidence, enum roofline_precision precision)
{
    const struct record_device *device = evidence->device;

    if (!isnan(evidence->limit[rates[precision]]))
        return evidence->limit[rates[precision]];
    for (size_t i = 0; i < COUNT(throughputs); i++) {
        if (throughputs[i].sm == 10 * device->compute_major + device->compute_minor)
            return 2 * throughputs[i].lanes[precision] * evidence->cycles_per_s;
    }
    return NAN;
}

static double estimate(const struct evidence *evidence, enum roofline_precision precision)
{
    double threads = evidence->value[METRIC_ACTIVE_THREADS];

    return evidence_per_cycle(evidence, evidence->blame.issued_flops[precision]) *
           evidence->cycles_per_s * (isnan(threads) ? OCCUPANCY_WARP_THREADS : threads);
}

/* The count of FP16 includes constants loaded with HFMA2, which only the code can rule out. */
static double counted(const struct evidence *evidence, enum roofline_precision precision)
{
    const struct code *code = evidence->code;
    bool real = precision != ROOFLINE_FP16 || !code->instruction_count;

    for (size_t i = 0; !real && i < code->instruction_count; i++)
        real = blame_is_half_arithmetic(&code->instructions[i]);
    return real ? evidence->value[rates[precision]] : 0;
}

static const char *why_absent(const struct evidence *evidence, bool exact)
{
    const struct blame *blame = &evidence->blame;

    if (evidence->tensor)
        return "tensor cores' FLOPs are not counted";
    if (isnan(evidence->pct[METRIC_DRAM_BYTES_PER_S]))
        return "its DRAM traffic is not known";
    if (exact)
        return NULL;
    if (!evidence->has_blame || evidence->mixed_code || isnan(evidence->value[METRIC_ISSUE_PCT]))
        return "its FLOPs take exact capture";
    return blame->issued_arithmetic >= ENOUGH_ISSUED ? NULL : "too little arithmetic to sample";
}

/* False for NaN too. Logarithmic axes need bounds. */
static bool is_plausible(double rate)
{
    return rate >= 1 && rate < 1e24;
}

struct roofline_point roofline_place(const struct evidence *evidence)
{
    struct roofline_point point = { .exact = !isnan(evidence->value[METRIC_FP32_FLOPS_PER_S]) };
    const char *why = why_absent(evidence, point.exact);
    double most = 0;

    if (why)
        return (struct roofline_point){ .why = why };
    for (enum roofline_precision each = 0; each < ROOFLINE_PRECISION_COUNT; each++) {
        double rate = point.exact ? counted(evidence, each) : estimate(evidence, each);

        point.flops_per_s += rate;
        if (rate > most) {
            most = rate;
            point.precision = each;
        }
    }
    if (most == 0)
        return (struct roofline_point){ .why = "no floating-point arithmetic" };
    point.peak_flops_per_s = peak_of(evidence, point.precision);
    point.peak_bytes_per_s = evidence->limit[METRIC_DRAM_BYTES_PER_S];
    point.flops_per_byte =
        point.flops_per_s / fmax(evidence->value[METRIC_DRAM_BYTES_PER_S], LEAST_BYTES_PER_S);
    point.ceiling_flops_per_s =
        fmin(point.peak_flops_per_s, point.flops_per_byte * point.peak_bytes_per_s);
    if (!is_plausible(point.peak_flops_per_s) || !is_plausible(point.peak_bytes_per_s) ||
        !is_plausible(point.flops_per_s))
        return (struct roofline_point){ .why = "this GPU's peaks are not known" };
    return point;
}
