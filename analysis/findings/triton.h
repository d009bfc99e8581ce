/* triton.h: advice for kernels written in Triton, whose users choose block sizes, num_warps and
 * num_stages, and never see threads, shared memory or the compiler's options. */
#pragma once

#include "analysis/code/code.h"
#include "analysis/model/profile.h"

bool triton_wrote(const struct profile_function *function, const struct code *code);

/* In place of the advice of the rule with this id; NULL if that will do. */
const char *triton_advice(const char *id);
