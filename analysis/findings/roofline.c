/* roofline.c: where a kernel stands between the GPU's DRAM roof and its arithmetic roofs. */
#include <math.h>

#include "analysis/code/occupancy.h"
#include "analysis/findings/rules.h"
#include "analysis/findings/tensor.h"

#define LEAST_BYTES_PER_S 1e6
#define ENOUGH_ISSUED                                                                              \
    20 /* samples of arithmetic being issued, which its neighbours help to count */

static const enum metric_id rates[ROOFLINE_SCALAR_COUNT] = { METRIC_FP16_FLOPS_PER_S,
                                                             METRIC_FP32_FLOPS_PER_S,
                                                             METRIC_FP64_FLOPS_PER_S };

/* Results per cycle on one SM, from the table of arithmetic throughput in NVIDIA's CUDA C++
 * Best Practices Guide, where FP16 counts pairs. That lacks the Jetsons, sm_87 and sm_110: the
 * Programming Guide gives their FP32 and FP64, and neither gives their FP16. */
static const struct {
    unsigned sm;
    double lanes[ROOFLINE_SCALAR_COUNT];
} throughputs[] = {
    { 75, { 128, 64, 2 } },    { 80, { 256, 64, 32 } },  { 86, { 128, 128, 2 } },
    { 87, { NAN, 128, 2 } },   { 89, { 128, 128, 2 } },  { 90, { 256, 128, 64 } },
    { 100, { 128, 128, 64 } }, { 103, { 128, 128, 2 } }, { 110, { NAN, 128, 2 } },
    { 120, { 128, 128, 2 } },  { 121, { 128, 128, 2 } },
};

double roofline_peak(const struct evidence *evidence, enum roofline_precision precision)
{
    const struct record_device *device = evidence->device;

    if (roofline_is_tensor(precision))
        return tensor_flops_per_cycle(device, precision) * evidence->cycles_per_s;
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

/* These two set a point's rate and precision, or return why they cannot. */
static const char *count_tensor(const struct evidence *evidence, struct roofline_point *point)
{
    double cycles_per_s = 1e6 * evidence->value[METRIC_SM_CLOCK_MHZ] * evidence->sm_count;
    double reach = evidence->limit[METRIC_TENSOR_PCT] / 100;
    double efficiency = tensor_efficiency(evidence);

    if (isnan(evidence->pct[METRIC_TENSOR_PCT] + cycles_per_s))
        return "its use of the tensor cores is not known";
    if (!tensor_precision(evidence, &point->precision))
        return "its products are not of one known floating-point type";
    if (isnan(efficiency))
        return "the rate of its matrix instructions on this GPU is not known";
    point->flops_per_s = evidence->value[METRIC_TENSOR_PCT] / 100 * efficiency * cycles_per_s *
                         tensor_flops_per_cycle(evidence->device, point->precision);
    point->peak_flops_per_s = reach * roofline_peak(evidence, point->precision);
    return NULL;
}

static const char *count_scalar(const struct evidence *evidence, struct roofline_point *point)
{
    double most = 0;

    point->exact = !isnan(evidence->value[METRIC_FP32_FLOPS_PER_S]);
    if (!point->exact &&
        (!evidence->has_blame || evidence->mixed_code || isnan(evidence->value[METRIC_ISSUE_PCT])))
        return "its FLOPs take exact capture";
    if (!point->exact && evidence->blame.issued_arithmetic < ENOUGH_ISSUED)
        return "too little arithmetic to sample";
    for (enum roofline_precision each = 0; each < ROOFLINE_SCALAR_COUNT; each++) {
        double rate = point->exact ? counted(evidence, each) : estimate(evidence, each);

        point->flops_per_s += rate;
        if (rate > most) {
            most = rate;
            point->precision = each;
        }
    }
    point->peak_flops_per_s = roofline_peak(evidence, point->precision);
    return most > 0 ? NULL : "no floating-point arithmetic";
}

/* False for NaN too. Logarithmic axes need bounds. */
static bool is_plausible(double rate)
{
    return rate >= 1 && rate < 1e24;
}

struct roofline_point roofline_place(const struct evidence *evidence)
{
    struct roofline_point point = { 0 };
    const char *why = isnan(evidence->pct[METRIC_DRAM_BYTES_PER_S])
                          ? "its DRAM traffic is not known"
                          : (evidence->tensor ? count_tensor : count_scalar)(evidence, &point);

    if (why)
        return (struct roofline_point){ .why = why };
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
