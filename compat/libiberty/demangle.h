/* demangle.h: libiberty's demangler for the Itanium C++ ABI. */
#pragma once

#define DMGL_NO_OPTS          0
#define DMGL_PARAMS           (1 << 0)
#define DMGL_ANSI             (1 << 1)
#define DMGL_NO_RECURSE_LIMIT (1 << 18)

/* NULL if the name is not mangled. The caller frees it. */
char *cplus_demangle_v3(const char *mangled, int options);
