/* launch_parameters.h: gives a profile's rows the parameters that their launches were recorded
 * with, for emulation. Rows with the same code and shape, as ranks have, get what they have in
 * common, so that they are emulated once. */
#pragma once

#include "analysis/recording/recording.h"

/* Sets the `launch` of the rows of each function's heaviest PROFILE_CODE_MOST_GRIDS shapes. */
void launch_parameters_fill(const struct recording *recording, struct profile *profile);
