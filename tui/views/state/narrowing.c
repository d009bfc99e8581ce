#include "tui/views/state/narrowing.h"

#include <stdlib.h>

#include "analysis/model/job.h"
#include "analysis/model/scope.h"
#include "analysis/util/memory.h"

static void drop_steps(struct narrowing *narrowing)
{
    profile_destroy(narrowing->of_launches);
    profile_destroy(narrowing->of_process);
    narrowing->of_launches = narrowing->of_process = NULL;
}

const struct profile *narrowing_apply(struct narrowing *narrowing, const struct profile *whole)
{
    const struct profile *left = whole;
    bool *chosen = memory_array(MAX(whole->process_count, whole->range_count), sizeof *chosen);

    drop_steps(narrowing);
    if (narrowing->process && narrowing->process <= whole->process_count) {
        chosen[narrowing->process - 1] = true;
        left = narrowing->of_process =
            scope_processes(whole, chosen, whole->processes[narrowing->process - 1].label);
    }
    narrowing->whole = whole;
    narrowing->unranged = left;

    /* The range may have no launch in this window or process, and then nothing is left. */
    for (size_t i = 0; i < left->range_count; i++)
        chosen[i] = left->ranges[i].id == narrowing->range;
    if (narrowing->range)
        left = narrowing->of_launches = scope_ranges(left, chosen, narrowing->title);
    else if (narrowing->caller)
        left = narrowing->of_launches =
            scope_caller(left, narrowing->caller_order, narrowing->caller, narrowing->title);
    free(chosen);
    return left;
}

void narrowing_deinit(struct narrowing *narrowing)
{
    drop_steps(narrowing);
    free(narrowing->title);
}

void narrowing_pick_range(struct narrowing *narrowing, size_t index)
{
    bool one = index < narrowing->unranged->range_count;

    free(narrowing->title);
    narrowing->caller = 0;
    narrowing->range = one ? narrowing->unranged->ranges[index].id : 0;
    narrowing->title = one ? job_range_path(narrowing->unranged, index) : NULL;
}

void narrowing_pick_caller(struct narrowing *narrowing, enum callers_order order,
                           const struct caller *caller)
{
    narrowing_pick_range(narrowing, SIZE_MAX);
    if (!caller)
        return;
    narrowing->caller = caller->id;
    narrowing->caller_order = order;
    narrowing->title = caller->frame->caller
                           ? memory_printf("%s under %s", caller_name(caller).text,
                                           call_frame_place(caller->frame->caller).text)
                           : memory_strdup(caller_name(caller).text);
}

bool narrowing_splits_rows(const struct narrowing *narrowing)
{
    return narrowing->range || narrowing->caller;
}
