/* entry.c: how libwarptop.so gets into a program. The driver loads the library that
 * CUDA_INJECTION64_PATH names as CUDA starts, and calls InitializeInjection. Under LD_PRELOAD a
 * constructor sets that variable, and nothing else happens before CUDA starts. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "collectors/hooks/other_profiler.h"
#include "collectors/inject/serialize.h"
#include "collectors/inject/worker.h"

#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"

__attribute__((visibility("default"))) int InitializeInjection(void);

static struct collector instance;

static bool is_free(const char *variable)
{
    const char *value = getenv(variable);

    return !value || !*value;
}

__attribute__((constructor)) static void preload(void)
{
    int host_errno = errno;
    char path[PATH_MAX];
    Dl_info self;

    /* Absolute, because the program may change its folder before it starts CUDA. */
    if (is_free(INJECTION_VARIABLE) && dladdr((void *)preload, &self) &&
        realpath(self.dli_fname, path)) {
        setenv(INJECTION_VARIABLE, path, 1);
        if (is_free(RECORD_ENV_NVTX))
            setenv(RECORD_ENV_NVTX, path, 1);
    }
    errno = host_errno;
}

static void explain(struct log *log, const struct fault *fault, int driver_version)
{
    if (fault->result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        log_stop(log, "Nothing is collected: another profiler or debugger already has CUPTI in "
                      "this process. Run the program without it.");
    else if (fault->result == CUPTI_ERROR_NOT_INITIALIZED)
        log_stop(log,
                 "Nothing is collected: %s does not work with this driver (CUDA %d.%d). Name "
                 "that version's CUPTI in " LOCATE_ENV_PIN ", or update the driver.",
                 api.cupti_path, driver_version / 1000, driver_version % 1000 / 10);
    else
        log_stop(log, "Nothing is collected: %s. Run `warptop doctor` for what is wrong here.",
                 fault_describe(fault).text);
}

static bool attach(struct collector *collector)
{
    const char *pattern = collector->settings.kernel_pattern;
    struct hooks *hooks = &collector->hooks;
    struct log *log = &collector->log;
    int driver_version = 0;
    struct fault fault;

    if (pattern && !symbols_filter(&collector->totals.symbols, pattern))
        log_problem(log,
                    "Every kernel is shown: " RECORD_ENV_KERNEL " is not a regular expression.");
    if (collector->settings.skip_is_bad)
        log_problem(log,
                    "No warm-up is left out: " RECORD_ENV_SKIP " is not " SETTINGS_SKIP_WANTED ".");
    if (!api_load_driver() || api.cuDriverGetVersion(&driver_version) != CUDA_SUCCESS) {
        log_stop(log, "Nothing is collected: the NVIDIA driver is too old. Update it to one for "
                      "CUDA 12.6 or later.");
        return false;
    }
    other_profiler_find_cupti();
    if (!api_load_cupti(driver_version)) {
        if (is_free(LOCATE_ENV_PIN))
            log_stop(log,
                     "Nothing is collected: CUPTI was not found. Install the cuda-cupti "
                     "package for CUDA %d, or name its folder in " LOCATE_ENV_PIN ".",
                     driver_version / 1000);
        else
            log_stop(log,
                     "Nothing is collected: CUPTI was not found, for CUDA %d or earlier, "
                     "at " LOCATE_ENV_PIN "=%s. Correct that, or unset it.",
                     driver_version / 1000, getenv(LOCATE_ENV_PIN));
        return false;
    }
    launch_table_init(&hooks->launches, recorder_map_launch_counts(&collector->recorder));
    /* Nobody times a later run, and its launcher bounds it. */
    if (settings_has_one_instrument(&collector->settings) &&
        planned_load(&hooks->planned, collector->recorder.folder))
        hooks->gate.longest_wait_ns = hooks->planned.plan->limit_ns;
    else if (!settings_has_trace(&collector->settings))
        collector->settings.instrument = SETTINGS_MULTIPLEXED;
    if (callbacks_start(hooks, &fault) && trace_start(&hooks->trace, &fault)) {
        if (!settings_has_trace(&collector->settings))
            trace_stop();
        other_profiler_watch(worker_make_way);
        return true;
    }
    hooks->is_stopped = true;
    explain(log, &fault, driver_version);
    return false;
}

static void start(void)
{
    instance.log.began_ns = clock_steady_ns();
    settings_read(&instance.settings);
    instance.log.is_debugging = instance.settings.debug;
    worker_init(&instance);
    serialize_init(&instance);
    if (!recorder_open(&instance.recorder, instance.settings.folder))
        return;
    pthread_atfork(NULL, NULL, worker_forget);
    worker_start(&instance, attach(&instance));
}

/* Whatever goes wrong is ours alone, so the driver always hears of success. */
int InitializeInjection(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int host_errno = errno;

    pthread_once(&once, start);
    errno = host_errno;
    return 1;
}
