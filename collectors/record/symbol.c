#include "collectors/record/symbol.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares it again */
#include <libiberty/demangle.h>

static char *demangle(const char *mangled, int options)
{
    /* Template-heavy kernels have names past the 1,024 characters that libiberty allows by default.
     * It works on the stack, about 70 bytes a character, so the length still needs a bound. */
    enum {
        LONGEST_NAME = 16384
    };

    if (strlen(mangled) > LONGEST_NAME)
        return NULL;
    return cplus_demangle_v3(mangled, options | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT);
}

char *symbol_demangle_name(const char *mangled)
{
    return demangle(mangled, DMGL_NO_OPTS);
}

char *symbol_demangle(const char *mangled)
{
    static const char kernel_type[] = "void ";
    char *name = demangle(mangled, DMGL_PARAMS);

    if (!name)
        return strdup(mangled);

    /* DMGL_RET_DROP would also drop the types of function pointers among the parameters. */
    size_t skipped = sizeof kernel_type - 1;
    if (strncmp(name, kernel_type, skipped) == 0)
        memmove(name, name + skipped, strlen(name) - skipped + 1);
    return name;
}

bool symbol_matches(const regex_t *pattern, const char *mangled)
{
    if (regexec(pattern, mangled, 0, NULL, 0) == 0)
        return true;

    char *name = symbol_demangle(mangled);
    bool matches = name && regexec(pattern, name, 0, NULL, 0) == 0;

    free(name);
    return matches;
}

bool symbol_may_communicate(const char *name)
{
    static const char *const patterns[] = { "*nccl*",
                                            "*nvshmem*",
                                            "*mscclpp*",
                                            "*deep_ep*",
                                            "*all_reduce*",
                                            "*allreduce*",
                                            "*cross_device_reduce*" };

    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        if (fnmatch(patterns[i], name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}
