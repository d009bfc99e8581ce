/* planning.h: what one later run of --complete is to fetch, for which rows of the first. */
#pragma once

#include "analysis/completion/needs.h"
#include "analysis/completion/picks.h"
#include "analysis/recording/recording.h"

/* A run's recording, with its profile of the whole run. */
struct recorded_run {
    const struct recording *recording;
    const struct profile *profile;
};

const struct tail *planning_file(const struct recorded_run *run,
                                 const struct profile_kernel *kernel);

/* Of the row's GPU, as its process numbers them. */
uint32_t planning_ordinal(const struct recorded_run *run, const struct profile_kernel *kernel);

struct planning {
    enum settings_instrument instrument;
    struct run_plan *plan; /* for the collector */
    struct planned_row {
        uint64_t id;  /* in the first run's profile */
        uint64_t key; /* of its target */
        struct picks picks;
    } * rows; /* the wanted ones, most GPU time first */
    size_t row_count;
};

/* run_ns is how long the first run took. False if there is too little to fetch: ret then needs no
 * planning_deinit. */
bool planning_init(struct planning *ret, const struct recorded_run *first,
                   enum settings_instrument instrument, uint64_t run_ns);
void planning_deinit(struct planning *planning);
