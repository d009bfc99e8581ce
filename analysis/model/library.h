/* library.h: what a library's kernel does, as far as its symbol says. */
#pragma once

#include <stdbool.h>

#include "analysis/util/strbuf.h"

/* From a demangled name: "gemm bf16 128x128 align1", "add f32 strided". It is empty unless the name
 * follows the scheme of a known library. A detail that the symbol leaves in doubt is left out. */
struct phrase library_describe(const char *name);

/* Whether a kernel is a library's or a framework's compiler's, which its user cannot edit. Other
 * code with line information was built by its user, whatever it is called. */
bool library_owns(const char *name, bool has_line_info);

/* Whether Numba compiled it. */
bool library_is_numba(const char *name);
