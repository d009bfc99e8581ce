/* pc.c: the stand-in's PC sampling. Every launch is sampled at its first instruction, half of the
 * time issuing and half waiting. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/collectors/standin/instrument.h"

/* Long enough for a thread that the gate fails to hold to run into it. */
#define DISABLE_NS CLOCK_MS

/* The record grew in CUPTI 12.4. */
#define PC_BYTES (STANDIN_CUPTI_VERSION < 22 ? 56 : sizeof(CUpti_PCSamplingPCData))

static const char *const reasons[] = {
    "smsp__pcsamp_warps_issue_stalled_selected",
    "smsp__pcsamp_warps_issue_stalled_long_scoreboard",
    "smsp__pcsamp_warps_issue_stalled_long_scoreboard_not_issued",
    "smsp__pcsamp_sample_count",
};
#define REASON_COUNT (sizeof reasons / sizeof *reasons)

static struct instrument *sampler_of(CUcontext context)
{
    struct instrument *pc = instrument_check(instrument_of(context->device), INSTRUMENT_PC);

    standin_require(pc->context == context, "PC sampling is enabled in another context");
    return pc;
}

static void hand_over(CUpti_PCSamplingData *data, CUcontext context)
{
    data->totalNumPcs = data->remainingNumPcs = 0;
    for (CUfunction function = standin.functions; function; function = function->next) {
        if (function->samples == 0 || function->device != context->device)
            continue;
        if (data->totalNumPcs == data->collectNumPcs) {
            data->remainingNumPcs++;
            continue;
        }

        CUpti_PCSamplingPCData *at =
            (void *)((char *)data->pPcData + PC_BYTES * data->totalNumPcs++);
        at->cubinCrc = function->sampled_as->crc;
        at->functionName = function->sampled_as->name;
        at->stallReasonCount = 3;
        for (uint32_t i = 0; i < at->stallReasonCount; i++)
            at->stallReason[i] = (CUpti_PCSamplingStallReason){ i, function->samples / 2 };
        function->samples = 0;
    }
}

CUptiResult cuptiPCSamplingEnable(CUpti_PCSamplingEnableParams *params)
{
    CUPTI_CALL;
    STANDIN_LOCKED;
    standin_require(standin.captures == 0, "PC enable during a capture");
    instrument_enable(INSTRUMENT_PC, params->ctx->device, params->ctx);
    standin.has_pc = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingDisable(CUpti_PCSamplingDisableParams *params)
{
    CUptiResult result = standin_enter_cupti(__func__);
    CUcontext context = params->ctx;

    STANDIN_LOCKED;
    struct instrument *pc = sampler_of(context);
    standin_require(standin.captures == 0, "PC disable during a capture");
    standin_require(standin.threads_inside == standin_is_inside_driver(),
                    "PC disable with another thread in the driver");
    /* Destroying the context is about to wait for its kernels anyway. */
    standin_require(context->is_going ||
                        (!context->waits_for_host && context->busy_until_ns <= clock_wall_ns()),
                    "PC disable with a kernel running");
    standin.is_disabling_pc = true;
    standin_unlock();
    clock_sleep_ns(DISABLE_NS);
    standin_lock();
    standin.has_pc = standin.is_disabling_pc = false;
    if (pc->buffer && !result)
        hand_over(pc->buffer, params->ctx);
    instrument_disable(pc);
    return result;
}

CUptiResult cuptiPCSamplingGetNumStallReasons(CUpti_PCSamplingGetNumStallReasonsParams *params)
{
    CUPTI_CALL;
    *params->numStallReasons = REASON_COUNT;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingGetStallReasons(CUpti_PCSamplingGetStallReasonsParams *params)
{
    CUPTI_CALL;
    for (uint32_t i = 0; i < params->numStallReasons && i < REASON_COUNT; i++) {
        params->stallReasonIndex[i] = i;
        snprintf(params->stallReasons[i], CUPTI_STALL_REASON_STRING_SIZE, "%s", reasons[i]);
    }
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiPCSamplingSetConfigurationAttribute(CUpti_PCSamplingConfigurationInfoParams *params)
{
    CUPTI_CALL;
    STANDIN_LOCKED;
    for (size_t i = 0; i < params->numAttributes; i++) {
        const CUpti_PCSamplingConfigurationInfo *info = &params->pPCSamplingConfigurationInfo[i];

        if (info->attributeType == CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER)
            sampler_of(params->ctx)->buffer =
                info->attributeData.samplingDataBufferData.samplingDataBuffer;
    }
    return CUPTI_SUCCESS;
}

__attribute__((no_sanitize("nonnull-attribute"))) static bool copy_missing_name(void)
{
    static const char *volatile name;
    /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): as CUPTI does */
    char *copy = strdup(name);
    /* The compiler would drop a copy that is only freed. */
    bool copied = (name = copy) != NULL;

    free(copy);
    return copied;
}

CUptiResult cuptiPCSamplingGetData(CUpti_PCSamplingGetDataParams *params)
{
    CUPTI_CALL;
    STANDIN_LOCKED;
    sampler_of(params->ctx);
    if (standin_fault("null_name") && !copy_missing_name())
        return CUPTI_ERROR_OUT_OF_MEMORY;
    hand_over(params->pcSamplingData, params->ctx);
    return CUPTI_SUCCESS;
}
