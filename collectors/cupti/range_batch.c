#include "collectors/cupti/range_batch.h"

#include <stdio.h>
#include <string.h>

#include "collectors/cupti/counters.h"

#define ESSENTIAL_VALUES (RANGE_VALUES(DURATION_NS, ISSUE_PCT) | RANGE_VALUE(CLOCK_HZ))
#define FURTHER_VALUES                                                                             \
    (RANGE_VALUE(LONG_SCOREBOARD_PCT) | RANGE_VALUE(L2_SECTORS) |                                  \
     RANGE_VALUES(WARP_CYCLES, L2_PEAK_SECTORS_PER_S))
/* Restoring memory between passes leaves half of L2 for the next pass to write back. */
#define REPLAYED_VALUES (((UINT64_C(1) << RECORD_EXACT_VALUE_COUNT) - 1) & ~RANGE_VALUE(DRAM_BYTES))

static const struct {
    int slot;
    enum record_exact_value value;
} units[RANGE_BATCH_UNITS] = {
    { RECORD_COUNTER_TENSOR, RECORD_EXACT_TENSOR_PCT },
    { RECORD_COUNTER_FP64, RECORD_EXACT_FP64_PCT },
    { RECORD_COUNTER_L2_BUSY, RECORD_EXACT_L2_PCT },
    { RECORD_COUNTER_FMA, RECORD_EXACT_FMA_PCT },
    { CHIP_SLOT_FMA_HEAVY, RECORD_EXACT_FMA_HEAVY_PCT },
    { RECORD_COUNTER_ALU, RECORD_EXACT_ALU_PCT },
};

/* L2's tag lookups alone are no exact figure for its busiest part. */
static const char *counter_of(const struct chip *chip, int slot)
{
    for (const struct chip_set *set = chip->sets; set < chip->sets + chip->set_count; set++)
        if (chip_set_has(set, slot) &&
            (slot != RECORD_COUNTER_L2_BUSY || strstr(set->counters[slot], "_throughput")))
            return set->counters[slot];
    return NULL;
}

static bool add_unit(struct range_batch *batch, const char *chip, size_t unit, const char *counter)
{
    char *name = batch->unit_names[unit];
    struct fault ignored;

    if (counter) {
        snprintf(name, sizeof batch->unit_names[unit], "%s" RANGE_OF_PEAK, counter);
        if (range_group_add_optional(&batch->group, chip, units[unit].value, name))
            return true;
    }
    return !range_group_fill(&batch->group, chip, UINT64_C(1) << units[unit].value, 1, &ignored);
}

/* Few of the usual counters for these fit the pass, whereas PM sampling's are made to share one.
 * The heavy half of the FMA pipe says too little without the whole. */
static void add_units(struct range_batch *batch, const char *name)
{
    struct chip chip = { 0 };
    struct fault ignored;
    bool has_previous = false;

    counters_choose(name, &ignored, &chip);
    for (size_t i = 0; i < RANGE_BATCH_UNITS; i++)
        if (units[i].value != RECORD_EXACT_FMA_HEAVY_PCT || has_previous)
            has_previous = add_unit(batch, name, i, counter_of(&chip, units[i].slot));
}

bool range_batch_init(struct range_batch *batch, const char *chip, bool replays,
                      struct fault *fault)
{
    batch->replays = replays;
    if (replays) {
        range_group_fill(&batch->group, chip, REPLAYED_VALUES, SIZE_MAX, fault);
    } else {
        range_group_fill(&batch->group, chip, ESSENTIAL_VALUES, 1, fault);
        range_group_fill(&batch->group, chip, FURTHER_VALUES, 1, fault);
        add_units(batch, chip);
    }
    return batch->group.count > 0;
}

bool range_batch_start(struct range_batch *batch, CUcontext context, size_t most_launches,
                       struct fault *fault)
{
    /* The spare range shows whether a kernel ran that nobody counted. A single pass replays nothing
     * in any mode, but as ApplicationReplay it takes twice as long to start. */
    struct range_pass pass = {
        .group = &batch->group,
        .ranges = most_launches + 1,
        .kind = CUPTI_AutoRange,
        .replay = batch->replays ? CUPTI_KernelReplay : CUPTI_UserReplay,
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
