#include "tests/collectors/standin/call.h"

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "collectors/record/thread.h"

_Thread_local CUcontext call_context;

static _Thread_local bool is_inside, is_in_callback;
static _Atomic pid_t started_in;
static atomic_bool torn_down;

bool standin_is_alive(void)
{
    return !torn_down && (!started_in || started_in == getpid());
}

bool standin_has_started(void)
{
    return started_in == getpid();
}

bool standin_is_inside_driver(void)
{
    return is_inside;
}

#define NAMED(name)    NAMED_AS(name)
#define NAMED_AS(name) [CUPTI_DRIVER_TRACE_CBID_##name] = #name

/* The collector treats all other calls alike. */
const char *standin_callback_name(CUpti_CallbackId id)
{
    static const char *const names[CUPTI_DRIVER_TRACE_CBID_SIZE] = {
        NAMED(cuCtxDestroy),         NAMED(cuCtxSynchronize),
        NAMED(cuStreamSynchronize),  NAMED(cuEventQuery),
        NAMED(cuGraphLaunch),        NAMED(cuLaunchKernel),
        NAMED(cuStreamBeginCapture), NAMED(cuStreamEndCapture),
        NAMED(cuProfilerStart),      NAMED(cuProfilerStop),
        NAMED(cuEventRecord),        NAMED(cuEventElapsedTime),
        NAMED(cuStreamWaitEvent),    NAMED(cuLaunchHostFunc),
        NAMED(cuMemAlloc),           NAMED(cuMemFree),
        NAMED(cuMemcpyDtoH),         NAMED(cuMemsetD8),
        NAMED(cuModuleLoad),         NAMED(cuGraphExecKernelNodeSetParams),
    };

    return id < CUPTI_DRIVER_TRACE_CBID_SIZE ? names[id] : NULL;
}

static void call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    void (*callback)(CUpti_CallbackDomain, CUpti_CallbackId, const void *) = standin.callback;
    int callers_errno = errno;

    if (!callback || !standin_is_alive())
        return;
    is_in_callback = true;
    errno = EDOM;
    callback(domain, id, data);
    standin_require(errno == EDOM, "a callback changed errno");
    errno = callers_errno;
    is_in_callback = false;
}

CUresult call_enter(struct call *call, const char *name)
{
    static atomic_uint correlation;

    standin_require(!is_in_callback, "a driver call inside a callback");
    call->data.functionName = name;
    call->data.context = call_context;
    call->data.contextUid = call_context ? call_context->id : 0;
    call->data.correlationId = ++correlation;
    call->is_watched = standin.callback != NULL;
    if (call->is_watched)
        call_back(CUPTI_CB_DOMAIN_DRIVER_API, call->id, &call->data);

    standin_lock();
    standin_require(!standin.is_disabling_pc, "PC disable with another thread in the driver");
    standin.threads_inside++;
    is_inside = true;
    standin_unlock();

    CUresult result = torn_down ? CUDA_ERROR_DEINITIALIZED : (CUresult)standin_fault(name);
    standin_lock();
    return result;
}

CUresult call_leave(struct call *call, CUresult result)
{
    standin.threads_inside--;
    is_inside = false;
    standin_unlock();
    standin_fault("return");
    call->data.callbackSite = CUPTI_API_EXIT;
    call->data.functionReturnValue = &result;
    if (call->is_watched)
        call_back(CUPTI_CB_DOMAIN_DRIVER_API, call->id, &call->data);
    call->data.functionReturnValue = NULL;
    return result;
}

void call_announce(CUpti_CallbackId id, CUcontext context, void *descriptor)
{
    standin_unlock();
    call_back(CUPTI_CB_DOMAIN_RESOURCE, id,
              &(CUpti_ResourceData){ .context = context, .resourceDescriptor = descriptor });
    standin_lock();
}

static void tear_down(void)
{
    torn_down = true;
}

/* As the driver's own threads do. */
static void *handle_events(void *unused)
{
    pthread_setname_np(pthread_self(), "cuda-EvtHandlr");
    for (;;)
        standin_require(poll(NULL, 0, -1) == 0, "the driver's thread was interrupted");
    return unused;
}

static void inject(void)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path && *path ? dlopen(path, RTLD_NOW) : NULL;
    int (*start)(void) = library ? (int (*)(void))dlsym(library, "InitializeInjection") : NULL;

    started_in = getpid();
    atexit(tear_down);
    if (standin_setting("STANDIN_DRIVER_THREAD", 0))
        thread_start(handle_events, NULL, NULL);
    errno = EDOM;
    standin_require(!start || (start() && errno == EDOM), "injection failed, or changed errno");
}

CUresult cuInit(unsigned flags)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    CUresult result = (CUresult)standin_fault(__func__);

    if (result || flags)
        return result ? result : CUDA_ERROR_INVALID_VALUE;
    pthread_once(&once, inject);
    return standin_setting("STANDIN_GPUS", 1) ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}
