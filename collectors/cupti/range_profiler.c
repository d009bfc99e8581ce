#include "collectors/cupti/range_profiler.h"

#include <stdlib.h>

#include "collectors/cupti/range_calls.h"

enum {
    FIRST_GROUP,
    PATCHED_GROUP, /* counted by code that CUPTI adds to the kernel */
    ACCESS_GROUP,
    THROUGHPUT_GROUP,
    GROUP_COUNT,
};

#define PATCHED_VALUES                                                                             \
    (RANGE_VALUES(FP16_ADDS, FP64_FMAS) | RANGE_VALUE(GLOBAL_LOAD_USED_PCT) |                      \
     RANGE_VALUE(GLOBAL_STORE_USED_PCT))

/* What does not fit the first group's single pass moves to the access group. */
static const uint64_t group_values[GROUP_COUNT] = {
    [FIRST_GROUP] = RANGE_VALUES(DURATION_NS, CLOCK_HZ),
    [PATCHED_GROUP] = PATCHED_VALUES | RANGE_VALUE(THREAD_INSTRUCTIONS),
    [ACCESS_GROUP] = RANGE_VALUES(GLOBAL_LOAD_REQUESTS, FP64_PEAK_FMAS_PER_CYCLE) & ~PATCHED_VALUES,
    [THROUGHPUT_GROUP] = RANGE_VALUES(COMPUTE_PCT, L2_PCT),
};

struct range_profiler {
    struct range_group groups[GROUP_COUNT];
    CUpti_RangeProfiler_Object *session;
    CUcontext context;
    const struct range_group *configured; /* the session's; NULL until its first pass */
    const uint8_t *unfinished; /* the image that the session is between the passes of, or NULL */
    bool is_spent;             /* it must not begin another image */
    bool pushes_ranges;        /* CUPTI makes none of its own: see use_pushed_ranges */
};

bool range_profiler_create(const char *chip, struct fault *fault, struct range_profiler **ret)
{
    struct range_profiler *profiler = calloc(1, sizeof *profiler);

    if (!profiler)
        return api_check(fault, "calloc", CUPTI_ERROR_OUT_OF_MEMORY);

    struct range_group *groups = profiler->groups;
    uint64_t moved =
        range_group_fill(&groups[FIRST_GROUP], chip, group_values[FIRST_GROUP], 1, fault);
    if (groups[FIRST_GROUP].count == 0) {
        range_profiler_destroy(profiler);
        return false;
    }
    for (size_t i = FIRST_GROUP + 1; i < GROUP_COUNT; i++)
        range_group_fill(&groups[i], chip, group_values[i] | (i == ACCESS_GROUP ? moved : 0),
                         SIZE_MAX, fault);
    *ret = profiler;
    return true;
}

void range_profiler_destroy(struct range_profiler *profiler)
{
    if (!profiler)
        return;
    range_profiler_disable(profiler);
    for (size_t i = 0; i < GROUP_COUNT; i++)
        config_deinit(&profiler->groups[i].config);
    free(profiler);
}

uint32_t range_profiler_passes(const struct range_profiler *profiler,
                               const struct range_progress *progress)
{
    size_t passes = 1 + progress->retried_passes; /* the first is made twice */

    for (size_t i = 0; i < GROUP_COUNT; i++)
        passes += profiler->groups[i].config.passes;
    return (uint32_t)passes;
}

uint64_t range_profiler_first_values(const struct range_profiler *profiler)
{
    uint64_t values = 0;

    for (size_t i = 0; i < profiler->groups[0].count; i++)
        values |= UINT64_C(1) << profiler->groups[0].values[i];
    return values;
}

bool range_profiler_enable(struct range_profiler *profiler, CUcontext context, struct fault *fault)
{
    if (!range_calls_enable(context, fault, &profiler->session))
        return false;
    profiler->context = context;
    profiler->configured = NULL;
    profiler->unfinished = NULL;
    profiler->is_spent = false;
    return true;
}

void range_profiler_disable(struct range_profiler *profiler)
{
    range_calls_disable(profiler->session);
    profiler->session = NULL;
}

/* One is wanted. Room for a second shows whether the driver launches a kernel of its own beside
 * this one, since CUPTI says nothing of those that do not fit. Later groups rely on that check: a
 * new session leaves 1.8 MB in L2 for each range, and writing four back slowed a launch by 2%. */
static size_t room_for_ranges(const struct range_progress *progress)
{
    return progress->group <= PATCHED_GROUP ? 2 : 1;
}

bool range_profiler_start(struct range_profiler *profiler, struct range_progress *progress,
                          struct fault *fault)
{
    struct range_group *group = &profiler->groups[progress->group];

    /* A session keeps its first list of metrics, whatever it is given later, and cannot follow two
     * kernels' passes at once. After a group of several passes, it reads NaN for some of the next
     * kernel's. A new one takes a fifth of a second. */
    if (profiler->configured &&
        (profiler->configured != group || profiler->is_spent ||
         profiler->unfinished != (progress->pass ? progress->image.bytes : NULL))) {
        range_profiler_disable(profiler);
        if (!range_profiler_enable(profiler, profiler->context, fault))
            return false;
    }
    profiler->configured = group;

    /* This mode takes the passes one by one, as numbered, and replays nothing itself. KernelReplay
     * would run a launch twice, and drops a graph's work. */
    struct range_pass pass = { .group = group,
                               .ranges = room_for_ranges(progress),
                               .kind = profiler->pushes_ranges ? CUPTI_UserRange : CUPTI_AutoRange,
                               .replay = CUPTI_ApplicationReplay,
                               .index = progress->pass };
    API_PARAMS(CUpti_RangeProfiler_PushRange_Params, push,
               .pRangeProfilerObject = profiler->session, .pRangeName = "launch");

    return range_calls_start(profiler->session, &pass, fault, &progress->image) &&
           (!profiler->pushes_ranges || API_TRY(fault, cuptiRangeProfilerPushRange, &push));
}

/* A CUPTI of another release than the driver's can make no range for a launch, and say nothing. A
 * pushed range does count, but it also holds the idle time round the launch, so it gives no figure
 * that is over elapsed time. */
static void use_pushed_ranges(struct range_profiler *profiler)
{
    profiler->pushes_ranges = true;
    profiler->groups[THROUGHPUT_GROUP].count = 0;
    config_deinit(&profiler->groups[THROUGHPUT_GROUP].config);
}

static bool evaluate(struct range_profiler *profiler, const struct range_progress *progress,
                     struct fault *fault, struct record_exact *record, bool *whole)
{
    struct range_group *group = &profiler->groups[progress->group];
    uint64_t wrong =
        profiler->pushes_ranges ? RANGE_VALUE(DURATION_NS) | RANGE_VALUE(ISSUE_PCT) : 0;
    struct range_values read;
    size_t ranges;

    if (!range_calls_count(&progress->image, fault, &ranges))
        return false;
    if (ranges == 0 && !profiler->pushes_ranges && !progress->has_begun) {
        use_pushed_ranges(profiler);
        *whole = false;
        return true;
    }
    /* With none or several, there is no telling which is the launch. */
    if (ranges != 1)
        return api_check(fault, "cuptiRangeProfilerDecodeData", CUPTI_ERROR_INVALID_OPERATION);
    if (!range_group_evaluate(group, &progress->image, 0, fault, &read))
        return false;
    *whole = read.known != 0;
    for (int value = 0; value < RECORD_EXACT_VALUE_COUNT; value++)
        if ((read.known & ~wrong) >> value & 1)
            record->values[value] = read.values[value];
    record->known |= read.known & ~wrong;
    return true;
}

/* A chip may have none of a group's metrics. */
static size_t group_after(const struct range_profiler *profiler, size_t group)
{
    do
        group++;
    while (group < GROUP_COUNT && profiler->groups[group].count == 0);
    return group;
}

/* A group that was not read whole gets a second try. The first is always made twice. */
static void end_group(const struct range_profiler *profiler, struct range_progress *progress,
                      bool is_whole)
{
    bool retries = !is_whole && progress->has_begun && !progress->is_retry;
    struct range_progress next = {
        .has_begun = true,
        .is_retry = retries,
        .group = retries || !progress->has_begun ? progress->group
                                                 : group_after(profiler, progress->group),
        .retried_passes = progress->retried_passes + (retries ? progress->pass + 1 : 0),
    };

    range_progress_deinit(progress);
    *progress = next;
}

bool range_profiler_stop(struct range_profiler *profiler, struct range_progress *progress,
                         struct fault *fault, struct record_exact *record)
{
    struct range_group *group = &profiler->groups[progress->group];
    API_PARAMS(CUpti_RangeProfiler_PopRange_Params, pop, .pRangeProfilerObject = profiler->session);

    if ((profiler->pushes_ranges && !API_TRY(fault, cuptiRangeProfilerPopRange, &pop)) ||
        !range_calls_stop(profiler->session, fault))
        return false;
    if (progress->pass + 1 < group->config.passes) {
        progress->pass++;
        profiler->unfinished = progress->image.bytes;
    } else {
        bool whole = false;

        profiler->unfinished = NULL;
        if (!evaluate(profiler, progress, fault, record, &whole))
            return false;
        profiler->is_spent = !whole || group->config.passes > 1;
        end_group(profiler, progress, whole);
    }
    record->passes = range_profiler_passes(profiler, progress);
    record->passes_done++;
    return true;
}

void range_progress_deinit(struct range_progress *progress)
{
    free(progress->image.bytes);
    *progress = (struct range_progress){ 0 };
}
