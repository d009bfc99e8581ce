#include "collectors/cupti/range_calls.h"

#include <stdlib.h>

bool range_calls_enable(CUcontext context, struct fault *fault, CUpti_RangeProfiler_Object **ret)
{
    API_PARAMS(CUpti_RangeProfiler_Enable_Params, params, .ctx = context);

    if (!API_TRY(fault, cuptiRangeProfilerEnable, &params))
        return false;
    *ret = params.pRangeProfilerObject;
    return true;
}

void range_calls_disable(CUpti_RangeProfiler_Object *session)
{
    API_PARAMS(CUpti_RangeProfiler_Disable_Params, params, .pRangeProfilerObject = session);

    if (session)
        api.cuptiRangeProfilerDisable(&params);
}

/* The size is asked for before every pass: without that, CUPTI crashes after an enable. */
static bool prepare_image(CUpti_RangeProfiler_Object *session, const struct range_pass *pass,
                          struct fault *fault, struct range_image *image)
{
    API_PARAMS(CUpti_RangeProfiler_GetCounterDataSize_Params, size, .pRangeProfilerObject = session,
               .pMetricNames = pass->group->names, .numMetrics = pass->group->count,
               .maxNumOfRanges = pass->ranges, .maxNumRangeTreeNodes = (uint32_t)pass->ranges);

    if (!API_TRY(fault, cuptiRangeProfilerGetCounterDataSize, &size))
        return false;
    if (pass->index > 0)
        return true;

    free(image->bytes);
    *image = (struct range_image){ calloc(1, size.counterDataSize), size.counterDataSize };
    if (!image->bytes)
        return api_check(fault, "calloc", CUPTI_ERROR_OUT_OF_MEMORY);

    API_PARAMS(CUpti_RangeProfiler_CounterDataImage_Initialize_Params, clear,
               .pRangeProfilerObject = session, .counterDataSize = image->size,
               .pCounterData = image->bytes);
    return API_TRY(fault, cuptiRangeProfilerCounterDataImageInitialize, &clear);
}

bool range_calls_start(CUpti_RangeProfiler_Object *session, const struct range_pass *pass,
                       struct fault *fault, struct range_image *image)
{
    const struct config *config = &pass->group->config;

    if (!prepare_image(session, pass, fault, image))
        return false;

    API_PARAMS(CUpti_RangeProfiler_SetConfig_Params, set, .pRangeProfilerObject = session,
               .configSize = config->image_bytes, .pConfig = config->image,
               .counterDataImageSize = image->size, .pCounterDataImage = image->bytes,
               .range = pass->kind, .replayMode = pass->replay, .maxRangesPerPass = pass->ranges,
               .numNestingLevels = 1, .minNestingLevel = 1, .passIndex = pass->index,
               .targetNestingLevel = 1);
    API_PARAMS(CUpti_RangeProfiler_Start_Params, start, .pRangeProfilerObject = session);

    return API_TRY(fault, cuptiRangeProfilerSetConfig, &set) &&
           API_TRY(fault, cuptiRangeProfilerStart, &start);
}

bool range_calls_stop(CUpti_RangeProfiler_Object *session, struct fault *fault)
{
    API_PARAMS(CUpti_RangeProfiler_Stop_Params, stop, .pRangeProfilerObject = session);
    API_PARAMS(CUpti_RangeProfiler_DecodeData_Params, decode, .pRangeProfilerObject = session);

    return API_TRY(fault, cuptiRangeProfilerStop, &stop) &&
           API_TRY(fault, cuptiRangeProfilerDecodeData, &decode);
}

bool range_calls_count(const struct range_image *image, struct fault *fault, size_t *ret)
{
    API_PARAMS(CUpti_RangeProfiler_GetCounterDataInfo_Params, info,
               .pCounterDataImage = image->bytes, .counterDataImageSize = image->size);

    if (!API_TRY(fault, cuptiRangeProfilerGetCounterDataInfo, &info))
        return false;
    *ret = info.numTotalRanges;
    return true;
}
