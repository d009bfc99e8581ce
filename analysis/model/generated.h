/* generated.h: the kernels that torch.compile, XLA and CuPy write, as far as their symbols say. */
#pragma once

#include <stdbool.h>

#include "analysis/util/strbuf.h"

/* From a demangled name: "fused add_relu_3", "sqrt f32". Empty unless the name is such a one. */
struct phrase generated_describe(const char *name);

/* Whether one of them wrote it. Some come with lines of code that nobody edits; but a name that
 * a user might choose too is theirs only without line information. */
bool generated_is_one(const char *name, bool has_line_info);

/* Whether it is one with which XLA's autotuner times its candidates or checks their results. */
bool generated_is_autotuners(const char *name);
