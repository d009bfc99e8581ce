/* picks.h: which few of a row's launches to count exactly, and what they say of the row. Pure
 * arithmetic. */
#pragma once

#include "analysis/model/profile.h"
#include "collectors/record/plan.h"

struct picks {
    size_t count;
    struct pick {
        uint64_t launch;   /* among those outside graphs, from 0 */
        double time_share; /* of the row's time, that it stands for */
        double weight;     /* of its amounts in those of a mean launch */
    } each[PLAN_MOST_WANTED];
    bool is_estimate; /* the row has other launches, which are unlike these */
};

/* One, if the launches are alike. Otherwise up to most, spread evenly over the row's time. */
struct picks picks_choose(const struct profile_kernel *kernel, size_t most);

/* Whether a launch of another run that took so long could be one of the row's. */
bool picks_agree(const struct profile_kernel *kernel, double duration_ns);

/* results has one for each pick, or NULL. It sets the known and values of a mean launch, unless
 * they stand for under half of the row's time. */
bool picks_combine(const struct picks *picks, const struct plan_result *const *results,
                   struct record_exact *ret);
