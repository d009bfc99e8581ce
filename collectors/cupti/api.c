#include "collectors/cupti/api.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "collectors/cupti/redirect.h"

/* cuda.h renames some calls to their _v2, so the name must expand before it is quoted. */
#define QUOTE(name) #name
#define FIND(name)  (api.name = (__typeof__(api.name))dlsym(library, QUOTE(name)))
/* Looks up every call of the list, and is true if all are there. */
#define FIND_ALL(calls) (calls(FIND_NEXT) true)
#define FIND_NEXT(name) (FIND(name) != NULL) &

struct api api;

bool api_load_driver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);

    if (!library)
        return false;
    FIND(cuCtxRecordEvent);
    api.has_capture_calls = FIND_ALL(API_CAPTURE_CALLS);
    return FIND_ALL(API_DRIVER_CALLS);
}

/* CUPTI opens libnvperf_host.so by its bare name, which finds none beside NVIDIA's wheel, or that
 * of another version. For the same reason, another copy of CUPTI must not find this one's. */
static void *open_for_cupti(const char *name, int flags)
{
    char path[PATH_MAX];

    if (!name || strncmp(name, "libnvperf_", strlen("libnvperf_")) != 0 ||
        !locate_beside(api.cupti_path, name, path))
        return dlopen(name, flags);

    void *loaded = dlopen(path, flags | RTLD_NOLOAD);
    void *library = loaded ? loaded : dlopen(path, flags);
    if (library && !loaded)
        redirect_hide_soname(library);
    return library;
}

uint32_t api_version_of(int release)
{
    uint32_t minor = (uint32_t)release % 1000 / 10;

    if (release >= 13000)
        return (uint32_t)release / 1000 * 10000 + minor * 100;
    return RECORD_CUPTI_12_6 - 6 + minor;
}

bool api_load_cupti_from(const struct locate_copy *copy)
{
    static const struct redirect hook = { "dlopen", (void (*)(void))open_for_cupti };
    static char path[PATH_MAX];
    void *library = copy->release ? dlopen(copy->path, RTLD_LAZY) : NULL;
    bool found = library && FIND_ALL(API_TRACE_CALLS);

    if (found) {
        api.has_pc_sampling = FIND_ALL(API_PC_CALLS);
        api.has_counters = FIND_ALL(API_COUNTER_CALLS);
        FIND(cuptiActivityEnableAndDump);
        FIND(cuptiProfilerGetCounterAvailability);
        api.cupti_path = memcpy(path, copy->path, sizeof path);
        redirect_imports((const void *)api.cuptiGetVersion, &hook, 1);
        /* 13.2.23 overflows its stack in any call, unless a driver answers it. */
        if (!api.cuDriverGetVersion || api.cuptiGetVersion(&api.cupti_version) != CUPTI_SUCCESS)
            api.cupti_version = api_version_of(copy->release);
    }
    dlerror(); /* the program's next dlerror is not about our search */
    return found;
}

bool api_load_cupti(int driver_version)
{
    static struct locate_result found;

    api.driver_version = driver_version;
    locate_cupti(driver_version, NULL, &found);
    return api_load_cupti_from(&found.best);
}

bool api_load_cupti_at(int driver_version, const char *pin)
{
    struct locate_result found;

    api.driver_version = driver_version;
    locate_cupti_at(driver_version, pin, &found);
    return api_load_cupti_from(&found.best);
}

bool api_check(struct fault *fault, const char *call, CUptiResult result)
{
    if (result != CUPTI_SUCCESS)
        *fault = (struct fault){ call, result };
    return result == CUPTI_SUCCESS;
}

struct fault_text fault_describe(const struct fault *fault)
{
    struct fault_text ret;
    const char *name = NULL;

    if (api.cuptiGetResultString(fault->result, &name) == CUPTI_SUCCESS && name)
        snprintf(ret.text, sizeof ret.text, "%s gave %s", fault->call, name);
    else
        snprintf(ret.text, sizeof ret.text, "%s gave error %d", fault->call, (int)fault->result);
    return ret;
}
