/* range_calls.h: the order of CUPTI's calls for a session of the range profiler, and for a pass in
 * it. A pass stops on the thread that started it. */
#pragma once

#include "collectors/cupti/range_group.h"

/* No sampler may be enabled. */
bool range_calls_enable(CUcontext context, struct fault *fault, CUpti_RangeProfiler_Object **ret);

/* session may be NULL. */
void range_calls_disable(CUpti_RangeProfiler_Object *session);

struct range_pass {
    struct range_group *group;
    size_t ranges; /* that it has room for; CUPTI says nothing of further ones */
    CUpti_ProfilerRange kind;
    CUpti_ProfilerReplayMode replay;
    size_t index; /* the first replaces the image, whose bytes the caller frees */
};

bool range_calls_start(CUpti_RangeProfiler_Object *session, const struct range_pass *pass,
                       struct fault *fault, struct range_image *image);

/* Once the launches have ended. It decodes them into the image. */
bool range_calls_stop(CUpti_RangeProfiler_Object *session, struct fault *fault);

bool range_calls_count(const struct range_image *image, struct fault *fault, size_t *ret);
