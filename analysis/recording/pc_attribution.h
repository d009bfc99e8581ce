/* pc_attribution.h: which of a process's PC samples belong to which function, by the rule that
 * format.h gives at record_stalls, and the stall shares that follow from them. Those of a
 * separately compiled device function go to the kernels that can call it. */
#pragma once

#include "analysis/model/profile.h"
#include "analysis/recording/process_state.h"
#include "analysis/recording/reasons.h"

struct pc_attribution;

/* baseline is NULL for the whole run. Samples that belong to no function go to the profile's
 * unclaimed_samples, and their kernels to its device_launched, which must have room. */
struct pc_attribution *pc_attribution_create(const struct process_state *state,
                                             const struct recent_baseline *baseline, size_t process,
                                             struct profile *profile);
void pc_attribution_destroy(struct pc_attribution *attribution);

/* Sets stalls and pcs of the function with this id in the process. */
void pc_attribution_fill(const struct pc_attribution *attribution, uint32_t id,
                         const struct reasons_setting *setting, struct profile_function *function);

/* A row's own stalls; unknown unless it has enough samples that are its own for certain. Its
 * function must have been filled. */
struct profile_stalls pc_attribution_of_row(const struct pc_attribution *attribution,
                                            const struct profile_function *function,
                                            const struct recent_row *window,
                                            const struct recent_row *whole);
