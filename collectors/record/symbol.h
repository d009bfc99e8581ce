/* symbol.h: kernel names as people write them, and the --kernel filter over them. The collector and
 * the viewer share it so that both pick the same kernels. */
#pragma once

#include <regex.h>
#include <stdbool.h>

/* The flags that a --kernel pattern is compiled with. */
#define SYMBOL_REGEX_FLAGS (REG_EXTENDED | REG_NOSUB)

/* "integrate<float>(float*)": demangled, without the return type. A name that is not mangled is
 * copied. The caller frees the result; NULL means no memory. */
char *symbol_demangle(const char *mangled);

/* Of any function, whatever it returns: "thrust::reduce<float>". The caller frees the result; NULL
 * also means that the name is not mangled. */
char *symbol_demangle_name(const char *mangled);

/* Whether the pattern occurs in the mangled name or in the demangled one. */
bool symbol_matches(const regex_t *pattern, const char *mangled);

/* Whether the name, mangled or not, is like those of kernels that wait for other GPUs. Such a
 * kernel must never be made to run alone. */
bool symbol_may_communicate(const char *name);
