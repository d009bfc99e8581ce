/* language.h: what a kernel was written in, and advice in those terms. Triton's users choose block
 * sizes, num_warps and num_stages, and never see threads or shared memory. Numba's see both, but
 * neither sees nvcc's options. */
#pragma once

#include "analysis/code/code.h"
#include "analysis/model/profile.h"

enum language {
    LANGUAGE_CUDA, /* its user compiles it */
    LANGUAGE_TRITON,
    LANGUAGE_NUMBA,
    LANGUAGE_LIBRARY, /* its user cannot edit it */
};

enum language language_of(const struct profile_function *function, const struct code *code);

/* In place of the advice of the rule with this id; NULL if that will do. */
const char *language_advice(enum language language, const char *id);
