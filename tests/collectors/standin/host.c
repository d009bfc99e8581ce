/* host.c: the stand-in's profiler host API. Any metrics fit one pass, but for FP64 beside issue on
 * chips other than GH100, and local traffic beside warps if asked. Whatever runs uses half of
 * everything, and most exact values are 50. */
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/collectors/standin/instrument.h"

static const char *chip_name(void)
{
    const char *name = getenv("STANDIN_CHIP");

    return name ? name : "GH100";
}

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params *params)
{
    CUPTI_CALL;
    return CUPTI_SUCCESS;
}

static CUpti_Profiler_Support_Level level_of(const char *obstacle)
{
    const char *barred = getenv("STANDIN_BARRED");

    return barred && (!obstacle || strcmp(barred, obstacle) == 0)
               ? CUPTI_PROFILER_CONFIGURATION_UNSUPPORTED
               : CUPTI_PROFILER_CONFIGURATION_SUPPORTED;
}

CUptiResult cuptiProfilerDeviceSupported(CUpti_Profiler_DeviceSupported_Params *params)
{
    CUPTI_CALL;
    params->isSupported = level_of(NULL);
    params->architecture = level_of("architecture");
    params->sli = level_of("sli");
    params->vGpu = level_of("vgpu");
    params->confidentialCompute = level_of("confidential");
    params->cmp = level_of("cmp");
    params->wsl = level_of("wsl");
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiProfilerGetCounterAvailability(CUpti_Profiler_GetCounterAvailability_Params *params)
{
    CUPTI_CALL;
    STANDIN_LOCKED;
    standin_require(instrument_of(params->ctx->device)->kind == INSTRUMENT_NONE,
                    "the counters were asked about during a session");
    params->counterAvailabilityImageSize = 1;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params *params)
{
    CUPTI_CALL;
    params->pChipName = chip_name();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostGetSupportedChips(CUpti_Profiler_Host_GetSupportedChips_Params *params)
{
    static const char *name;

    CUPTI_CALL;
    name = chip_name();
    params->numChips = 1;
    params->ppChipNames = &name;
    return CUPTI_SUCCESS;
}

static const char *const base_metrics[] = {
    "LTS.TriageCompute.lts__throughput",
    "dram__bytes",
    "dram__cycles_elapsed",
    "dramc__throughput",
    "gpu__gr_cycles_active_cmd_ctxsw",
    "l1tex__t_sectors_pipe_lsu_mem_local_op_ld",
    "l1tex__t_sectors_pipe_lsu_mem_local_op_st",
    "lts__t_sectors",
    "sm__cycles_active",
    "sm__inst_executed_pipe_alu_realtime",
    "sm__inst_executed_pipe_fma_realtime",
    "sm__inst_executed_pipe_fmaheavy_realtime",
    "sm__inst_executed_realtime",
    "sm__pipe_fp64_cycles_active_realtime",
    "sm__pipe_tensor_cycles_active_realtime",
    "sm__warps_active",
};

#define METRIC_COUNT (sizeof base_metrics / sizeof *base_metrics)

struct CUpti_Profiler_Host_Object {
    CUpti_ProfilerType type;
    bool has_issue, has_fp64, has_warps, has_local;
    const char *listed[CUPTI_METRIC_TYPE__COUNT][METRIC_COUNT];
};

CUptiResult cuptiProfilerHostInitialize(CUpti_Profiler_Host_Initialize_Params *params)
{
    CUPTI_CALL;
    if (strncmp(params->pChipName, "ZZ", 2) == 0)
        return CUPTI_ERROR_INVALID_PARAMETER;
    params->pHostObject = calloc(1, sizeof *params->pHostObject);
    if (!params->pHostObject)
        return CUPTI_ERROR_OUT_OF_MEMORY;
    params->pHostObject->type = params->profilerType;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostDeinitialize(CUpti_Profiler_Host_Deinitialize_Params *params)
{
    CUPTI_CALL;
    free(params->pHostObject);
    return CUPTI_SUCCESS;
}

static bool is_lacking(const char *metric)
{
    const char *pattern = getenv("STANDIN_LACKS");

    return pattern && fnmatch(pattern, metric, FNM_EXTMATCH) == 0;
}

CUptiResult cuptiProfilerHostGetBaseMetrics(CUpti_Profiler_Host_GetBaseMetrics_Params *params)
{
    const char **listed = params->pHostObject->listed[params->metricType];

    CUPTI_CALL;
    params->ppMetricNames = listed;
    params->numMetrics = 0;
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        CUpti_MetricType type = strstr(base_metrics[i], "_throughput")
                                    ? CUPTI_METRIC_TYPE_THROUGHPUT
                                    : CUPTI_METRIC_TYPE_COUNTER;

        if (type == params->metricType && !is_lacking(base_metrics[i]))
            listed[params->numMetrics++] = base_metrics[i];
    }
    return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostConfigAddMetrics(CUpti_Profiler_Host_ConfigAddMetrics_Params *params)
{
    CUPTI_CALL;
    for (size_t i = 0; i < params->numMetrics; i++) {
        if (is_lacking(params->ppMetricNames[i]))
            return CUPTI_ERROR_INVALID_PARAMETER;
        params->pHostObject->has_fp64 |= strstr(params->ppMetricNames[i], "pipe_fp64") != NULL;
        params->pHostObject->has_issue |= strstr(params->ppMetricNames[i], "executed_real") != NULL;
        params->pHostObject->has_warps |= strstr(params->ppMetricNames[i], "warps_active") != NULL;
        params->pHostObject->has_local |= strstr(params->ppMetricNames[i], "mem_local") != NULL;
    }
    return params->numMetrics ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult
cuptiProfilerHostGetConfigImageSize(CUpti_Profiler_Host_GetConfigImageSize_Params *params)
{
    CUPTI_CALL;
    params->configImageSize = 1;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostGetConfigImage(CUpti_Profiler_Host_GetConfigImage_Params *params)
{
    CUPTI_CALL;
    const CUpti_Profiler_Host_Object *host = params->pHostObject;
    bool parts_fp64 = host->has_issue && host->has_fp64 && strcmp(chip_name(), "GH100") != 0;
    bool parts_local = host->has_warps && host->has_local &&
                       host->type == CUPTI_PROFILER_TYPE_PM_SAMPLING &&
                       standin_setting("STANDIN_LOCAL_APART", 0);

    params->pConfigImage[0] = 1 + (parts_fp64 || parts_local);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostGetNumOfPasses(CUpti_Profiler_Host_GetNumOfPasses_Params *params)
{
    CUPTI_CALL;
    params->numOfPasses = params->pConfigImage[0];
    return CUPTI_SUCCESS;
}

/* Four fifths of the device's top clock. */
#define DRAM_CYCLES_PER_NS 0.05

/* Every peak is one a nanosecond, and an SM has 64 warp slots. */
static double sampled_value(const char *metric, uint64_t busy_ns, uint64_t interval_ns)
{
    if (strstr(metric, "_throughput"))
        return 50.0 * (double)busy_ns / (double)interval_ns;
    if (strstr(metric, "dram__cycles_elapsed"))
        return (double)interval_ns * DRAM_CYCLES_PER_NS;
    if (strstr(metric, ".peak_"))
        return 1e9;
    if (strstr(metric, "ctxsw"))
        return 0;
    if (strstr(metric, "sm__cycles_active"))
        return (double)busy_ns;
    return (double)busy_ns * (strstr(metric, "warps_active") ? 32 : 0.5);
}

static double exact_value(const char *metric, uint64_t launch_ns)
{
    if (standin_setting("STANDIN_TIMED", 0) &&
        (strstr(metric, "time_duration") || strstr(metric, "dram__bytes")))
        return (double)launch_ns;
    if (strstr(metric, "per_inst_executed"))
        return 16;
    return strstr(metric, "cycles_elapsed") ? 2e9 : 50;
}

CUptiResult
cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params *params)
{
    const struct image *image = (const struct image *)params->pCounterDataImage;

    CUPTI_CALL;
    if (params->rangeIndex >= image->count)
        return CUPTI_ERROR_INVALID_PARAMETER;

    bool is_sampled = params->pHostObject->type == CUPTI_PROFILER_TYPE_PM_SAMPLING;
    bool is_nan = !is_sampled && standin_fault("nan");
    for (size_t i = 0; i < params->numMetrics; i++)
        params->pMetricValues[i] =
            is_sampled ? sampled_value(params->ppMetricNames[i], image->busy_ns[params->rangeIndex],
                                       image->interval_ns)
            : is_nan   ? NAN
                       : exact_value(params->ppMetricNames[i], image->busy_ns[params->rangeIndex]);
    return CUPTI_SUCCESS;
}
