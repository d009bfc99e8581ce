/* entry.c: how libwarptop.so gets into a program. The driver loads the library that
 * CUDA_INJECTION64_PATH names as CUDA starts, and calls InitializeInjection. Under LD_PRELOAD a
 * constructor sets that variable, and nothing else happens before CUDA starts. `warptop attach`
 * loads it later, on a new thread, and calls warptop_attach. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collectors/hooks/other_profiler.h"
#include "collectors/inject/attach_guard.h"
#include "collectors/inject/serialize.h"
#include "collectors/inject/worker.h"
#include "collectors/record/attach.h"
#include "collectors/sampling/earlier_work.h"

#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"

#define NO_FOLDER "It cannot open the recording's folder."

__attribute__((visibility("default"))) int InitializeInjection(void);
__attribute__((visibility("default"))) attach_entry warptop_attach;

static struct collector instance;
static atomic_bool is_recording;
static pthread_mutex_t attaching = PTHREAD_MUTEX_INITIALIZER;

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

    /* Absolute, because the program may change its folder before it starts CUDA. Any thread but
     * the first is attaching, and must leave a running program's environment alone. */
    if (syscall(SYS_gettid) == getpid() && is_free(INJECTION_VARIABLE) &&
        dladdr((void *)preload, &self) && realpath(self.dli_fname, path)) {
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

static bool load_driver(struct log *log, int *version)
{
    if (api_load_driver() && api.cuDriverGetVersion(version) == CUDA_SUCCESS)
        return true;
    log_stop(log, "Nothing is collected: the NVIDIA driver is too old. Update it to one for "
                  "CUDA 12.6 or later.");
    return false;
}

/* pin takes the place of the environment's, unless it is empty. */
static bool load_cupti(struct log *log, int driver_version, const char *pin)
{
    other_profiler_find_cupti();
    if (!(*pin ? api_load_cupti_at(driver_version, pin) : api_load_cupti(driver_version))) {
        if (!*pin && is_free(LOCATE_ENV_PIN))
            log_stop(log,
                     "Nothing is collected: CUPTI was not found. Install the cuda-cupti "
                     "package for CUDA %d, or name its folder in " LOCATE_ENV_PIN ".",
                     driver_version / 1000);
        else
            log_stop(log,
                     "Nothing is collected: CUPTI was not found, for CUDA %d or earlier, "
                     "at " LOCATE_ENV_PIN "=%s. Correct that, or unset it.",
                     driver_version / 1000, *pin ? pin : getenv(LOCATE_ENV_PIN));
        return false;
    }
    return true;
}

static void apply_settings(struct collector *collector)
{
    const char *pattern = collector->settings.kernel_pattern;
    struct log *log = &collector->log;

    if (pattern && !symbols_filter(&collector->totals.symbols, pattern))
        log_problem(log,
                    "Every kernel is shown: " RECORD_ENV_KERNEL " is not a regular expression.");
    if (collector->settings.skip_is_bad)
        log_problem(log,
                    "No warm-up is left out: " RECORD_ENV_SKIP " is not " SETTINGS_SKIP_WANTED ".");
}

static bool subscribe(struct collector *collector)
{
    struct hooks *hooks = &collector->hooks;
    struct fault fault;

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
        if (collector->settings.is_late) {
            trace_describe_contexts();
            earlier_work_renew(&collector->mux);
        }
        other_profiler_watch(worker_make_way);
        return true;
    }
    hooks->is_stopped = true;
    explain(&collector->log, &fault, api.driver_version);
    return false;
}

static void forget_in_child(void)
{
    pthread_mutex_init(&attaching, NULL);
    if (is_recording)
        worker_forget();
}

/* Before glibc 2.36, this would wait for a fork that is itself waiting for a late start. */
static void watch_forks(void)
{
    static atomic_bool is_watching;

    if (!atomic_exchange(&is_watching, true))
        pthread_atfork(NULL, NULL, forget_in_child);
}

/* Once it has its settings. */
static bool open_recording(void)
{
    instance.log.began_ns = clock_steady_ns();
    instance.log.is_debugging = instance.settings.debug;
    worker_init(&instance);
    serialize_init(&instance);
    if (!recorder_open(&instance.recorder, instance.settings.folder))
        return false;
    is_recording = true;
    apply_settings(&instance);
    return true;
}

static void start(void)
{
    int driver_version = 0;

    if (atomic_exchange(&instance.is_claimed, true))
        return;
    watch_forks();
    settings_read(&instance.settings);
    if (open_recording())
        worker_start(&instance, load_driver(&instance.log, &driver_version) &&
                                    load_cupti(&instance.log, driver_version, "") &&
                                    subscribe(&instance));
}

/* All that can fail without leaving anything behind. */
static const char *prepare_late_start(const struct attach_request *request)
{
    CUstreamCaptureMode relaxed = CU_STREAM_CAPTURE_MODE_RELAXED;
    struct log log = { 0 };
    int driver_version = 0, devices;

    if (!attach_guard_precede_exit())
        return "It is exiting.";
    if (!load_driver(&log, &driver_version))
        return log.why_stopped;
    /* In any other mode, what CUPTI does on this thread could break a capture of the program's. */
    if (api.cuDeviceGetCount(&devices) || api.cuThreadExchangeStreamCaptureMode(&relaxed))
        return "CUDA is not running in it: it has yet to start CUDA, is exiting, or was forked "
               "from the process that uses the GPU.";
    if (!load_cupti(&log, driver_version, request->cupti))
        return log.why_stopped;
    if (access(request->folder, W_OK) != 0)
        return NO_FOLDER;
    return attach_guard_precede_exit() ? NULL : "It is exiting.";
}

static const char *start_late(const struct attach_request *request)
{
    const char *refusal = prepare_late_start(request);

    if (refusal) {
        instance.is_claimed = false;
        return refusal;
    }
    settings_read(&instance.settings);
    instance.settings.folder = strdup(request->folder);
    instance.settings.instrument = SETTINGS_MULTIPLEXED;
    instance.settings.is_late = true;
    if (!instance.settings.folder || !open_recording())
        return NO_FOLDER;

    bool is_collecting = subscribe(&instance);
    /* A viewer that has waited behind this one looks for the file next. */
    serialize(&instance, SERIALIZE_QUICK);
    worker_start(&instance, is_collecting);
    return NULL;
}

/* With a collector that has started. A cleaner of /tmp may remove a recording that is quiet. */
static const char *start_again(const struct attach_request *request)
{
    struct worker *worker = &instance.worker;
    const char *refusal =
        "It has the collector already, but no recording here. If it has another " RECORD_ENV_ROOT
        ", give warptop that; if it was forked from a process that is recorded, name that one. "
        "If its recording was removed, start it anew.";

    if (!instance.settings.is_late || worker->pid != getpid())
        return refusal;
    pthread_mutex_lock(&worker->mutex);
    if (recorder_is_removed(&instance.recorder) && !worker->finish.is_wanted) {
        refusal = recorder_move(&instance.recorder, request->folder) ? NULL : NO_FOLDER;
        if (!refusal)
            serialize(&instance, SERIALIZE_QUICK);
    }
    pthread_mutex_unlock(&worker->mutex);
    return refusal;
}

const char *warptop_attach(const struct attach_request *request)
{
    const char *refusal;

    callbacks_ignore_thread = true;
    pthread_setname_np(pthread_self(), "warptop");
    pthread_mutex_lock(&attaching);
    if (atomic_exchange(&instance.is_claimed, true)) {
        refusal = start_again(request);
    } else {
        watch_forks();
        attach_guard_enter();
        refusal = start_late(request);
        attach_guard_leave();
    }
    pthread_mutex_unlock(&attaching);
    return refusal;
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
