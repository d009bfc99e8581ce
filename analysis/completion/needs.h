/* needs.h: which figures a profile lacks that another run of the program could fetch. */
#pragma once

#include "analysis/model/profile.h"
#include "collectors/record/settings.h"

/* Less of the GPU's time than this is not worth a run. */
#define NEEDS_LEAST_SHARE 0.005

/* Whether a run with that one instrument could give the row something that it lacks. */
bool needs_instrument(const struct profile *profile, const struct profile_kernel *kernel,
                      enum settings_instrument instrument);

/* Each row's part in the time of those that are shown, from 0 to 1. The caller frees them. */
double *needs_shares(const struct profile *profile);

/* The part of that time whose rows lack counters or stalls; 0 if it is not worth a run. */
double needs_missing_share(const struct profile *profile);
