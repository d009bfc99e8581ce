#include "collectors/hooks/other_profiler.h"

#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <link.h>

#include "collectors/cupti/api.h"
#include "collectors/cupti/redirect.h"

/* Each would fail beside the collector, or would change its trace. */
#define FIRST_CALLS(X)                                                                             \
    X(cuptiActivityEnable)                                                                         \
    X(cuptiActivityRegisterCallbacks)                                                              \
    X(cuptiActivityRegisterTimestampCallback)                                                      \
    X(cuptiSubscribe)                                                                              \
    X(cuptiSubscribe_v2)

/* None has more arguments, and all of them travel in integer registers. */
typedef CUptiResult cupti_call(void *, void *, void *, void *);

static void (*make_way)(void);

/* The copies of CUPTI that the program had loaded, and an address in one. */
static unsigned copies;
static const void *programs_cupti;

#define DEFINE_HOOK(name)                                                                          \
    static cupti_call *real_##name;                                                                \
    static CUptiResult hook_##name(void *a, void *b, void *c, void *d)                             \
    {                                                                                              \
        int host_errno = errno;                                                                    \
                                                                                                   \
        make_way();                                                                                \
        errno = host_errno;                                                                        \
        return real_##name(a, b, c, d);                                                            \
    }
FIRST_CALLS(DEFINE_HOOK)

static int count_copy(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (fnmatch("*/libcupti*.so*", library->dlpi_name, 0) == 0) {
        copies++;
        programs_cupti = library->dlpi_phdr;
    }
    return 0;
}

void other_profiler_find_cupti(void)
{
    copies = 0;
    dl_iterate_phdr(count_copy, NULL);
}

#define ADD_HOOK(name)                                                                             \
    if ((real_##name = (cupti_call *)dlsym(library, #name)))                                       \
        hooks[count++] = (struct redirect){ #name, (void (*)(void))hook_##name };
#define PLACE(name) { 0 },

void other_profiler_watch(void (*make_way_for_it)(void))
{
    /* A program that has no copy yet gets the collector's when it asks for one by name. */
    const void *cupti = copies ? programs_cupti : (const void *)api.cuptiSubscribe;
    struct redirect hooks[] = { FIRST_CALLS(PLACE) };
    size_t count = 0;
    void *library;
    Dl_info info;

    /* With several, there is no telling which one a call was meant for. */
    if (copies > 1 || !dladdr(cupti, &info) ||
        !(library = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD)))
        return;
    make_way = make_way_for_it;
    FIRST_CALLS(ADD_HOOK)
    redirect_exports(cupti, hooks, count);
    if (copies)
        redirect_all_imports(hooks, count);
}
