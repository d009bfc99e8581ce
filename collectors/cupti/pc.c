#include "collectors/cupti/pc.h"

#include <stdlib.h>
#include <string.h>

#include "collectors/cupti/redirect.h"
#include "collectors/record/stall.h"

/* Enough for a period of 2^14 on a busy GH100; the default is 512 MB. */
#define HARDWARE_BUFFER_BYTES (16 << 20)
#define BATCH_PCS             4096
#define MAX_REASONS           128
/* A drain that meets a PC with no name this often leaves the rest to the next. */
#define NULL_NAME_TRIES 8

#define STALL_PREFIX "smsp__pcsamp_warps_issue_stalled_"

struct batch {
    CUpti_PCSamplingData data;
    CUpti_PCSamplingPCData pcs[BATCH_PCS];
    CUpti_PCSamplingStallReason *reasons;
    size_t room; /* reasons for each PC */
};

struct pc_sampler {
    struct pc_sink sink;
    CUcontext context;
    bool default_buffer;
    bool has_drained; /* ever, without a fault */
    size_t reason_count;
    uint32_t indexes[MAX_REASONS]; /* CUPTI's, of the reasons that are sampled */
    enum record_stall reasons[MAX_REASONS];
    struct batch drained;
    struct batch final; /* which CUPTI fills as it is disabled */
};

static _Thread_local bool met_null_name;

/* Keeps a race in CUPTI from crashing the program. cuptiPCSamplingGetData names the PCs in its
 * table, lets go of the table's lock, takes it again and copies each name with strdup. A PC that
 * CUPTI's own thread adds in between has no name yet. Only stopping the sampler quiets that thread,
 * and that deadlocks beside a running kernel.
 *
 * So CUPTI's import of strdup, and nobody else's, is pointed at this one, which fails on NULL.
 * CUPTI takes that for a lack of memory, and keeps the table whole for the next call. */
static char *copy_name(const char *name)
{
    met_null_name |= !name;
    return name ? strdup(name) : NULL;
}

struct pc_sampler *pc_create(struct pc_sink sink)
{
    struct pc_sampler *pc = calloc(1, sizeof *pc);

    if (pc)
        pc->sink = sink;
    return pc;
}

static bool batch_allocate(struct batch *batch, size_t room)
{
    free(batch->reasons);
    batch->reasons = calloc(BATCH_PCS * room, sizeof *batch->reasons);
    batch->room = room;
    return batch->reasons != NULL;
}

/* CUPTI 12.4 added correlationId, and each version steps through the array by its own size. */
static size_t pc_bytes(void)
{
    return api.cupti_version < RECORD_CUPTI_12_4 ? offsetof(CUpti_PCSamplingPCData, correlationId)
                                                 : sizeof(CUpti_PCSamplingPCData);
}

static CUpti_PCSamplingPCData *pc_at(const CUpti_PCSamplingData *data, size_t index)
{
    return (CUpti_PCSamplingPCData *)((char *)data->pPcData + index * pc_bytes());
}

/* CUPTI keeps its own counts in here, which must not pass from one session to the next. */
static void batch_clear(struct batch *batch)
{
    batch->data = (CUpti_PCSamplingData){ .size = sizeof batch->data,
                                          .collectNumPcs = BATCH_PCS,
                                          .pPcData = batch->pcs };
    memset(batch->pcs, 0, sizeof batch->pcs);
    for (size_t i = 0; i < BATCH_PCS; i++) {
        pc_at(&batch->data, i)->size = pc_bytes();
        pc_at(&batch->data, i)->stallReason = batch->reasons + i * batch->room;
    }
}

/* Every reason has a _not_issued form that counts only cycles with no issue; those would count
 * twice. */
static bool learn_reasons(struct pc_sampler *pc, CUcontext context, struct fault *fault)
{
    size_t offered = 0;
    uint32_t indexes[MAX_REASONS];
    char text[MAX_REASONS][CUPTI_STALL_REASON_STRING_SIZE] = { 0 };
    char *names[MAX_REASONS];
    CUpti_PCSamplingGetNumStallReasonsParams count = {
        .size = CUpti_PCSamplingGetNumStallReasonsParamsSize,
        .ctx = context,
        .numStallReasons = &offered
    };

    if (!API_TRY(fault, cuptiPCSamplingGetNumStallReasons, &count))
        return false;
    for (size_t i = 0; i < MAX_REASONS; i++)
        names[i] = text[i];

    CUpti_PCSamplingGetStallReasonsParams list = {
        .size = CUpti_PCSamplingGetStallReasonsParamsSize,
        .ctx = context,
        .numStallReasons = offered < MAX_REASONS ? offered : MAX_REASONS,
        .stallReasonIndex = indexes,
        .stallReasons = names
    };
    if (!API_TRY(fault, cuptiPCSamplingGetStallReasons, &list))
        return false;

    size_t kept = 0;
    for (size_t i = 0; i < list.numStallReasons; i++) {
        if (strncmp(names[i], STALL_PREFIX, strlen(STALL_PREFIX)) != 0 ||
            strstr(names[i], "_not_issued"))
            continue;
        pc->indexes[kept] = indexes[i];
        pc->reasons[kept++] = stall_by_name(names[i] + strlen(STALL_PREFIX));
    }
    if (kept == 0)
        return api_check(fault, "cuptiPCSamplingGetStallReasons", CUPTI_ERROR_NOT_SUPPORTED);
    if (!batch_allocate(&pc->drained, offered) || !batch_allocate(&pc->final, offered))
        return api_check(fault, "calloc", CUPTI_ERROR_OUT_OF_MEMORY);
    pc->reason_count = kept;
    return true;
}

static bool configure(struct pc_sampler *pc, unsigned period, struct fault *fault)
{
    CUpti_PCSamplingConfigurationInfo settings[] = {
        { CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD,
          .attributeData.samplingPeriodData = { period } },
        { CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_STALL_REASON,
          .attributeData.stallReasonData = { pc->reason_count, pc->indexes } },
        { CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_COLLECTION_MODE,
          .attributeData.collectionModeData = { CUPTI_PC_SAMPLING_COLLECTION_MODE_CONTINUOUS } },
        { CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER,
          .attributeData.samplingDataBufferData = { &pc->final.data } },
        { CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_WORKER_THREAD_PERIODIC_SLEEP_SPAN,
          .attributeData.workerThreadPeriodicSleepSpanData = { PC_ROUND_NS / CLOCK_MS } },
        { CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_HARDWARE_BUFFER_SIZE,
          .attributeData.hardwareBufferSizeData = { HARDWARE_BUFFER_BYTES } },
    };
    CUpti_PCSamplingConfigurationInfoParams params = {
        .size = CUpti_PCSamplingConfigurationInfoParamsSize,
        .ctx = pc->context,
        .numAttributes = sizeof settings / sizeof *settings - pc->default_buffer,
        .pPCSamplingConfigurationInfo = settings
    };

    batch_clear(&pc->drained);
    batch_clear(&pc->final);
    return API_TRY(fault, cuptiPCSamplingSetConfigurationAttribute, &params);
}

bool pc_enable(struct pc_sampler *pc, CUcontext context, unsigned period, struct fault *fault)
{
    static const struct redirect guard = { "strdup", (void (*)(void))copy_name };
    CUpti_PCSamplingEnableParams params = { .size = CUpti_PCSamplingEnableParamsSize,
                                            .ctx = context };
    struct fault ignored;

    if (!redirect_imports((const void *)api.cuptiPCSamplingGetData, &guard, 1))
        return api_check(fault, "mprotect", CUPTI_ERROR_NOT_SUPPORTED);
    if (!API_TRY(fault, cuptiPCSamplingEnable, &params))
        return false;
    pc->context = context;
    if ((pc->reason_count || learn_reasons(pc, context, fault)) && configure(pc, period, fault))
        return true;
    pc_disable(pc, &ignored);
    return false;
}

static enum record_stall reason_of(const struct pc_sampler *pc, uint32_t index)
{
    for (size_t i = 0; i < pc->reason_count; i++)
        if (pc->indexes[i] == index)
            return pc->reasons[i];
    return RECORD_STALL_COUNT;
}

/* Names are never freed: CUPTI may share them with the trace's records. */
static void hand_over(struct pc_sampler *pc, CUpti_PCSamplingData *data)
{
    for (size_t i = 0; i < data->totalNumPcs; i++) {
        const CUpti_PCSamplingPCData *at = pc_at(data, i);

        for (size_t j = 0; at->functionName && j < at->stallReasonCount; j++) {
            struct pc_samples samples = {
                .function = at->functionName,
                .cubin_crc = at->cubinCrc,
                .offset = (uint32_t)at->pcOffset,
                .reason = reason_of(pc, at->stallReason[j].pcSamplingStallReasonIndex),
                .count = at->stallReason[j].samples,
            };

            if (samples.count && samples.reason != RECORD_STALL_COUNT)
                pc->sink.take(pc->sink.context, &samples);
        }
    }
    *pc->sink.dropped += data->droppedSamples;
    data->totalNumPcs = 0;
    data->droppedSamples = 0;
}

bool pc_drain(struct pc_sampler *pc, struct fault *fault)
{
    CUpti_PCSamplingGetDataParams params = { .size = CUpti_PCSamplingGetDataParamsSize,
                                             .ctx = pc->context,
                                             .pcSamplingData = &pc->drained.data };

    for (int tries = 0; tries < NULL_NAME_TRIES;) {
        bool drained = API_TRY(fault, cuptiPCSamplingGetData, &params);

        if (!drained && !met_null_name) {
            /* On sm_120, any buffer size but the default is reported to fail every drain. */
            pc->default_buffer |= !pc->has_drained;
            return false;
        }
        /* Even a call that gave up has handed over what CUPTI set aside at an unload. */
        hand_over(pc, &pc->drained.data);
        pc->has_drained |= drained;
        if (!drained) {
            met_null_name = false;
            tries++;
        } else if (!pc->drained.data.remainingNumPcs) {
            break;
        }
    }
    return true;
}

bool pc_disable(struct pc_sampler *pc, struct fault *fault)
{
    CUpti_PCSamplingDisableParams params = { .size = CUpti_PCSamplingDisableParamsSize,
                                             .ctx = pc->context };
    bool disabled = API_TRY(fault, cuptiPCSamplingDisable, &params);

    if (disabled)
        hand_over(pc, &pc->final.data);
    pc->context = NULL;
    return disabled;
}
