/* stack_shares.h: gives a profile its frames, and each row the stacks that launched it. */
#pragma once

#include "analysis/recording/recording.h"

/* Before anything else asks for a stack. */
void stack_shares_prepare(const struct recording *recording);

/* Last of all, with the rows sorted. */
void stack_shares_fill(const struct recording *recording, struct profile *profile);
