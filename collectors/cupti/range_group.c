#include "collectors/cupti/range_group.h"

#include <math.h>

#define OF_PEAK             RANGE_OF_PEAK
#define STALLED(reason)     "smsp__warp_issue_stalled_" reason "_per_warp_active.pct"
#define L1(what, space, op) "l1tex__t_" what "_pipe_lsu_mem_" space "_op_" op ".sum"
#define USED(op)            "smsp__sass_average_data_bytes_per_sector_mem_global_op_" op ".pct"
#define THREADS(op)         "smsp__sass_thread_inst_executed_op_" op "_pred_on.sum"
#define PEAK(op)            "sm__sass_thread_inst_executed_op_" op "_pred_on.sum.peak_sustained"

static const char *const metrics[RECORD_EXACT_VALUE_COUNT] = {
    [RECORD_EXACT_DURATION_NS] = "gpu__time_duration.sum",
    [RECORD_EXACT_OCCUPANCY_PCT] = "sm__warps_active.avg.pct_of_peak_sustained_active",
    [RECORD_EXACT_DRAM_BYTES] = "dram__bytes.sum",
    [RECORD_EXACT_LOCAL_LOAD_SECTORS] = L1("sectors", "local", "ld"),
    [RECORD_EXACT_LOCAL_STORE_SECTORS] = L1("sectors", "local", "st"),
    [RECORD_EXACT_ISSUE_PCT] = "sm__inst_executed" OF_PEAK,
    [RECORD_EXACT_LONG_SCOREBOARD_PCT] = STALLED("long_scoreboard"),
    [RECORD_EXACT_SHORT_SCOREBOARD_PCT] = STALLED("short_scoreboard"),
    [RECORD_EXACT_CLOCK_HZ] = "sm__cycles_elapsed.avg.per_second",
    [RECORD_EXACT_GLOBAL_LOAD_REQUESTS] = L1("requests", "global", "ld"),
    [RECORD_EXACT_GLOBAL_LOAD_SECTORS] = L1("sectors", "global", "ld"),
    [RECORD_EXACT_GLOBAL_LOAD_USED_PCT] = USED("ld"),
    [RECORD_EXACT_GLOBAL_STORE_REQUESTS] = L1("requests", "global", "st"),
    [RECORD_EXACT_GLOBAL_STORE_SECTORS] = L1("sectors", "global", "st"),
    [RECORD_EXACT_GLOBAL_STORE_USED_PCT] = USED("st"),
    [RECORD_EXACT_L1_HIT_PCT] = "l1tex__t_sector_hit_rate.pct",
    [RECORD_EXACT_L2_HIT_PCT] = "lts__t_sector_hit_rate.pct",
    [RECORD_EXACT_L2_SECTORS] = "lts__t_sectors.sum",
    [RECORD_EXACT_SHARED_WAVEFRONTS] = "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum",
    [RECORD_EXACT_SHARED_CONFLICTS] = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum",
    [RECORD_EXACT_THREADS_PER_INSTRUCTION] = "smsp__thread_inst_executed_per_inst_executed.ratio",
    [RECORD_EXACT_FP16_ADDS] = THREADS("hadd"),
    [RECORD_EXACT_FP16_MULS] = THREADS("hmul"),
    [RECORD_EXACT_FP16_FMAS] = THREADS("hfma"),
    [RECORD_EXACT_FP32_ADDS] = THREADS("fadd"),
    [RECORD_EXACT_FP32_MULS] = THREADS("fmul"),
    [RECORD_EXACT_FP32_FMAS] = THREADS("ffma"),
    [RECORD_EXACT_FP64_ADDS] = THREADS("dadd"),
    [RECORD_EXACT_FP64_MULS] = THREADS("dmul"),
    [RECORD_EXACT_FP64_FMAS] = THREADS("dfma"),
    [RECORD_EXACT_FP32_PEAK_FMAS_PER_CYCLE] = PEAK("ffma"),
    [RECORD_EXACT_FP64_PEAK_FMAS_PER_CYCLE] = PEAK("dfma"),
    [RECORD_EXACT_COMPUTE_PCT] = "sm__throughput" OF_PEAK,
    [RECORD_EXACT_MEMORY_PCT] = "gpu__compute_memory_throughput" OF_PEAK,
    [RECORD_EXACT_L1_PCT] = "l1tex__throughput" OF_PEAK,
    [RECORD_EXACT_L2_PCT] = "lts__throughput" OF_PEAK,
    [RECORD_EXACT_THREAD_INSTRUCTIONS] = "smsp__sass_thread_inst_executed.sum",
    [RECORD_EXACT_WARP_CYCLES] = "sm__warps_active.sum",
    [RECORD_EXACT_WARP_INSTRUCTIONS] = "sm__inst_executed.sum",
    [RECORD_EXACT_SM_ACTIVE_PCT] = "sm__cycles_active" OF_PEAK,
    [RECORD_EXACT_L2_PEAK_SECTORS_PER_S] = "lts__t_sectors.sum.peak_sustained_elapsed.per_second",
    [RECORD_EXACT_TENSOR_PCT] = "sm__pipe_tensor_cycles_active" OF_PEAK,
    [RECORD_EXACT_ALU_PCT] = "sm__inst_executed_pipe_alu" OF_PEAK,
    [RECORD_EXACT_FMA_PCT] = "sm__pipe_fma_cycles_active" OF_PEAK,
    [RECORD_EXACT_FMA_HEAVY_PCT] = "sm__pipe_fmaheavy_cycles_active" OF_PEAK,
    [RECORD_EXACT_FP64_PCT] = "sm__pipe_fp64_cycles_active" OF_PEAK,
};

#define RATIOS                                                                                     \
    (RANGE_VALUE(GLOBAL_LOAD_USED_PCT) | RANGE_VALUE(GLOBAL_STORE_USED_PCT) |                      \
     RANGE_VALUE(L1_HIT_PCT) | RANGE_VALUE(L2_HIT_PCT))

static void append(struct range_group *group, int value, const char *name)
{
    group->names[group->count] = name;
    group->values[group->count++] = value;
}

/* Makes that the group, if the chip has all of its metrics and they fit. */
static bool adopt(struct range_group *group, struct range_group longer, const char *chip,
                  size_t most_passes, struct fault *fault)
{
    if (!config_init(&longer.config, CUPTI_PROFILER_TYPE_RANGE_PROFILER, chip, longer.names,
                     longer.count, fault))
        return false;
    if (longer.config.passes > most_passes) {
        config_deinit(&longer.config);
        return api_check(fault, "cuptiProfilerHostGetNumOfPasses", CUPTI_ERROR_NOT_SUPPORTED);
    }
    config_deinit(&group->config);
    *group = longer;
    return true;
}

static bool extend(struct range_group *group, const char *chip, uint64_t values, size_t most_passes,
                   struct fault *fault)
{
    struct range_group longer = *group;

    for (int value = 0; value < RECORD_EXACT_VALUE_COUNT; value++)
        if (values >> value & 1)
            append(&longer, value, metrics[value]);
    return adopt(group, longer, chip, most_passes, fault);
}

uint64_t range_group_fill(struct range_group *group, const char *chip, uint64_t values,
                          size_t most_passes, struct fault *fault)
{
    if (extend(group, chip, values, most_passes, fault))
        return 0;
    for (uint64_t value = 1; value <= values; value <<= 1)
        if ((values & value) && extend(group, chip, value, most_passes, fault))
            values &= ~value;
    return values;
}

bool range_group_add_optional(struct range_group *group, const char *chip,
                              enum record_exact_value value, const char *name)
{
    struct range_group longer = *group;
    struct fault ignored;

    append(&longer, (int)value, name);
    longer.optional |= UINT64_C(1) << value;
    return adopt(group, longer, chip, group->config.passes, &ignored);
}

/* A ratio has no value where there is nothing to divide by, but a sum always has one. And every
 * kernel runs some instruction, unless the code that CUPTI adds did not count. */
static bool is_whole(const struct range_group *group, const double *values)
{
    for (size_t i = 0; i < group->count; i++)
        if ((!isfinite(values[i]) && !((RATIOS | group->optional) >> group->values[i] & 1)) ||
            (group->values[i] == RECORD_EXACT_THREAD_INSTRUCTIONS && values[i] == 0))
            return false;
    return true;
}

bool range_group_evaluate(struct range_group *group, const struct range_image *image, size_t range,
                          struct fault *fault, struct range_values *ret)
{
    double values[RECORD_EXACT_VALUE_COUNT];

    if (!config_evaluate(&group->config, image->bytes, image->size, range, group->names,
                         group->count, values, fault))
        return false;
    *ret = (struct range_values){ 0 };
    if (!is_whole(group, values))
        return true;
    for (size_t i = 0; i < group->count; i++) {
        if (isfinite(values[i])) {
            ret->values[group->values[i]] = values[i];
            ret->known |= UINT64_C(1) << group->values[i];
        }
    }
    return true;
}
