#include "collectors/cupti/range_batch.h"

#define ESSENTIAL_VALUES (RANGE_VALUES(DURATION_NS, ISSUE_PCT) | RANGE_VALUE(CLOCK_HZ))
#define FURTHER_VALUES                                                                             \
    (RANGE_VALUE(LONG_SCOREBOARD_PCT) | RANGE_VALUE(L2_SECTORS) |                                  \
     RANGE_VALUES(WARP_CYCLES, TENSOR_PCT))
#define ALL_VALUES ((UINT64_C(1) << RECORD_EXACT_VALUE_COUNT) - 1)

bool range_batch_init(struct range_batch *batch, const char *chip, bool replays,
                      struct fault *fault)
{
    batch->replays = replays;
    if (replays) {
        range_group_fill(&batch->group, chip, ALL_VALUES, SIZE_MAX, fault);
    } else {
        range_group_fill(&batch->group, chip, ESSENTIAL_VALUES, 1, fault);
        range_group_fill(&batch->group, chip, FURTHER_VALUES, 1, fault);
    }
    return batch->group.count > 0;
}

bool range_batch_start(struct range_batch *batch, CUcontext context, size_t most_launches,
                       struct fault *fault)
{
    /* The spare range shows whether a kernel ran that nobody counted. */
    struct range_pass pass = {
        .group = &batch->group,
        .ranges = most_launches + 1,
        .kind = CUPTI_AutoRange,
        .replay = batch->replays ? CUPTI_KernelReplay : CUPTI_ApplicationReplay,
    };

    if (!batch->session && !range_calls_enable(context, fault, &batch->session))
        return false;
    batch->context = context;
    return range_calls_start(batch->session, &pass, fault, &batch->image);
}

bool range_batch_stop(struct range_batch *batch, size_t launches, struct fault *fault)
{
    size_t ranges;

    return range_calls_stop(batch->session, fault) &&
           range_calls_count(&batch->image, fault, &ranges) &&
           api_check(fault, "cuptiRangeProfilerDecodeData",
                     ranges == launches ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_OPERATION);
}

bool range_batch_read(struct range_batch *batch, size_t launch, struct fault *fault,
                      struct range_values *ret)
{
    return range_group_evaluate(&batch->group, &batch->image, launch, fault, ret);
}

void range_batch_disable(struct range_batch *batch)
{
    range_calls_disable(batch->session);
    batch->session = NULL;
    batch->context = NULL;
}
