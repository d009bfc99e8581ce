/* planned.h: a later run's plan, on the launch path: it numbers each target's launches and tells
 * which are wanted, with no lock and no allocation. */
#pragma once

#include <stdatomic.h>

#include "collectors/record/plan.h"

/* Zeroed, there is no plan. */
struct planned {
    const struct run_plan *plan;
    int folder;
    _Atomic uint64_t *launches; /* by target; one more counts those that have none */
    /* The worker's, while a pass of the range profiler is open: all work parks then. It is set only
     * with the gate closed. */
    atomic_bool parks_all;
    /* Until the worker clears it, a launch parks one before it is wanted. */
    atomic_bool wants_warm_up;
};

struct planned_launch {
    const struct plan_target *target; /* NULL if it has none, or is no plain launch */
    uint64_t number;
    uint64_t until_wanted; /* in launches of its target; UINT64_MAX if no more are */
    bool is_wanted, is_warm_up;
};

static inline bool planned_opens_pass(const struct planned_launch *launch)
{
    return launch->is_wanted || launch->is_warm_up;
}

/* Before the callbacks start. The folder stays open. False if it has no plan that can be read. */
bool planned_load(struct planned *planned, int folder);

struct planned_launch planned_count(struct planned *planned, const char *name, uint32_t device,
                                    const struct record_shape *shape);

/* For the worker. The pid is filled in. */
void planned_report(const struct planned *planned, struct plan_result result);
void planned_report_counts(const struct planned *planned);
