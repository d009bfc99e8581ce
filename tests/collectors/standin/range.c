/* range.c: the stand-in's range profiler. It only counts the launches of a pass, and like
 * the real one, it says nothing of those that it has no room for. */
#include <string.h>
#include <sys/param.h>

#include "tests/collectors/standin/instrument.h"

#define PROFILER(params) instrument_check((params)->pRangeProfilerObject, INSTRUMENT_RANGE)

CUptiResult cuptiRangeProfilerEnable(CUpti_RangeProfiler_Enable_Params *params)
{
    CUPTI_CALL;
    STANDIN_LOCKED;
    params->pRangeProfilerObject =
        (void *)instrument_enable(INSTRUMENT_RANGE, params->ctx->device, params->ctx);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerDisable(CUpti_RangeProfiler_Disable_Params *params)
{
    CUptiResult result = standin_enter_cupti(__func__);

    STANDIN_LOCKED;
    instrument_disable(PROFILER(params));
    return result;
}

CUptiResult
cuptiRangeProfilerGetCounterDataSize(CUpti_RangeProfiler_GetCounterDataSize_Params *params)
{
    CUPTI_CALL;
    STANDIN_LOCKED;
    PROFILER(params)->knows_layout = true;
    params->counterDataSize = sizeof(struct image) + sizeof PROFILER(params)->launch_ns;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerCounterDataImageInitialize(
    CUpti_RangeProfiler_CounterDataImage_Initialize_Params *params)
{
    CUPTI_CALL;
    *(struct image *)params->pCounterData = (struct image){ 0 };
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerSetConfig(CUpti_RangeProfiler_SetConfig_Params *params)
{
    CUPTI_CALL;
    STANDIN_LOCKED;
    standin_require(PROFILER(params)->knows_layout,
                    "an image's size was not asked after an enable");
    standin_require(params->maxRangesPerPass <= INSTRUMENT_MOST_RANGES, "too many ranges");
    if (params->replayMode == CUPTI_KernelReplay) {
        standin_require(standin_setting("STANDIN_MAY_REPLAY", 0), "kernel replay");
        standin_note("replays", "range");
    }
    PROFILER(params)->buffer = params->pCounterDataImage;
    ((struct image *)params->pCounterDataImage)->capacity = params->maxRangesPerPass;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerStart(CUpti_RangeProfiler_Start_Params *params)
{
    CUPTI_CALL;
    STANDIN_LOCKED;
    struct instrument *profiler = PROFILER(params);
    standin_require(!profiler->context->waits_for_host,
                    "the range profiler beside a kernel that waits for the host");
    standin_require(profiler->buffer && !profiler->is_running,
                    "range start while running, or unconfigured");
    profiler->is_running = true;
    profiler->launches = 0;
    profiler->has_pushed_range = false;
    profiler->starter = pthread_self();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerPushRange(CUpti_RangeProfiler_PushRange_Params *params)
{
    CUPTI_CALL;
    STANDIN_LOCKED;
    standin_require(PROFILER(params)->is_running, "a range pushed outside a pass");
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerPopRange(CUpti_RangeProfiler_PopRange_Params *params)
{
    CUPTI_CALL;
    STANDIN_LOCKED;
    PROFILER(params)->has_pushed_range = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerStop(CUpti_RangeProfiler_Stop_Params *params)
{
    CUPTI_CALL;
    STANDIN_LOCKED;
    struct instrument *profiler = PROFILER(params);
    standin_require(profiler->is_running && pthread_equal(profiler->starter, pthread_self()),
                    "range stop on a thread that did not start it");
    profiler->is_running = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerDecodeData(CUpti_RangeProfiler_DecodeData_Params *params)
{
    CUPTI_CALL;
    STANDIN_LOCKED;
    struct image *image = PROFILER(params)->buffer;
    size_t launches = PROFILER(params)->launches + (standin_fault("extra_kernel") != 0);

    memcpy(image->busy_ns, PROFILER(params)->launch_ns, sizeof PROFILER(params)->launch_ns);
    /* Under driver 580, CUPTI 12 makes no range of its own. */
    image->count = STANDIN_VERSION < 130000 ? PROFILER(params)->has_pushed_range
                                            : MIN(launches, image->capacity);
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiRangeProfilerGetCounterDataInfo(CUpti_RangeProfiler_GetCounterDataInfo_Params *params)
{
    CUPTI_CALL;
    params->numTotalRanges = ((const struct image *)params->pCounterDataImage)->count;
    return CUPTI_SUCCESS;
}
