#include "collectors/hooks/call_kind.h"

#include <fnmatch.h>

/* By name, so that versions of a call that are newer than this build are still known. The first
 * match counts. */
static const struct {
    const char *pattern;
    enum call_kind kind;
} patterns[] = {
    { "cuLaunchKernel", CALL_LAUNCH_KERNEL },
    { "cuLaunchKernel_ptsz", CALL_LAUNCH_KERNEL },
    { "cuLaunchCooperativeKernel", CALL_LAUNCH_KERNEL },
    { "cuLaunchCooperativeKernel_ptsz", CALL_LAUNCH_KERNEL },
    { "cuLaunchKernelEx", CALL_LAUNCH_CONFIGURED },
    { "cuLaunchKernelEx_ptsz", CALL_LAUNCH_CONFIGURED },
    { "cuGraphLaunch*", CALL_LAUNCH_GRAPH },
    { "cuLaunchHostFunc*", CALL_QUEUE_UNTRACED },
    { "cuLaunch*", CALL_LAUNCH_UNREAD },
    { "cuStreamBegin*[Cc]apture*", CALL_BEGIN_CAPTURE },
    { "cuStreamEnd*[Cc]apture*", CALL_END_CAPTURE },
    { "cu*CtxDestroy*", CALL_END_CONTEXT },
    { "cuDevicePrimaryCtxReset*", CALL_END_CONTEXT },
    { "cuDevicePrimaryCtxRelease*", CALL_END_CONTEXT },
    { "cu*Synchronize*", CALL_WAIT },
    { "cuStreamQuery*", CALL_WAIT },
    { "cuEventQuery*", CALL_WAIT },
    { "cuMemcpyDtoH_*", CALL_WAIT },
    { "cuEventRecord*", CALL_RECORD_EVENT },
    { "cuEventElapsedTime*", CALL_READ_TIMER },
    { "cuStreamWaitEvent*", CALL_QUEUE_WAIT },
    { "cuStreamWaitValue*", CALL_QUEUE_UNTRACED },
    { "cuStreamBatchMemOp*", CALL_QUEUE_UNTRACED },
    { "cuStreamAddCallback*", CALL_QUEUE_UNTRACED },
    { "cuWaitExternalSemaphores*", CALL_QUEUE_UNTRACED },
    { "cu*CtxWaitEvent*", CALL_QUEUE_UNTRACED },
    { "cuMem*Prefetch*", CALL_QUEUE_UNTRACED },
    { "cuMem*Decompress*", CALL_QUEUE_UNTRACED },
    { "cuProfilerStart*", CALL_START_PROFILING },
    { "cuProfilerStop*", CALL_STOP_PROFILING },
    { "cuGraphExecKernelNodeSetParams*", CALL_SET_LIVE_NODE },
    { "cuGraphExecNodeSetParams*", CALL_SET_LIVE_NODE },
    { "cuGraph*KernelNodeSetParams*", CALL_SET_NODE },
    { "cuGraphAddKernelNode*", CALL_SET_NODE },
    { "cuGraphAddNode*", CALL_SET_NODE },
    { "cuGraphNodeSetParams*", CALL_SET_NODE },
    { "cuGraphExecChildGraphNodeSetParams*", CALL_VARY_GRAPH },
    { "cuGraphExecUpdate*", CALL_VARY_GRAPH },
    { "cuGraphNodeSetEnabled*", CALL_VARY_GRAPH },
    { "cuGraphConditionalHandleCreate*", CALL_VARY_GRAPH },
    { "cuGraphInstantiate*", CALL_MAKE_GRAPH },
    /* PyTorch makes seventeen of these for each launch. */
    { "cuCtxGetCurrent", CALL_UNWATCHED },
    { "cuCtxGetDevice", CALL_UNWATCHED },
    { "cuCtxGetDevice_v2", CALL_UNWATCHED },
    { "cuDevicePrimaryCtxGetState", CALL_UNWATCHED },
    { "cuDriverGetVersion", CALL_UNWATCHED },
    { "cuGetErrorString", CALL_UNWATCHED },
};

enum call_kind call_kind_of(const char *name)
{
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        if (fnmatch(patterns[i].pattern, name, 0) == 0)
            return patterns[i].kind;
    return CALL_OTHER;
}

#define SHAPE_OF(p)                                                                                \
    {                                                                                              \
        .grid = { (p)->gridDimX, (p)->gridDimY, (p)->gridDimZ },                                   \
        .block = { (p)->blockDimX, (p)->blockDimY, (p)->blockDimZ },                               \
        .dynamic_shared_bytes = (p)->sharedMemBytes                                                \
    }

struct launch_call call_launch_of(enum call_kind kind, const CUpti_CallbackData *data)
{
    const cuGraphLaunch_params *graph = data->functionParams;
    const cuLaunchKernelEx_params *configured = data->functionParams;
    /* The arguments of cuLaunchKernel begin alike. */
    const cuLaunchCooperativeKernel_params *plain = data->functionParams;

    if (kind == CALL_LAUNCH_GRAPH)
        return (struct launch_call){ .handle = graph->hGraph, .stream = graph->hStream };
    if (kind != CALL_LAUNCH_CONFIGURED)
        return (struct launch_call){ plain->f, SHAPE_OF(plain), plain->hStream };
    if (!configured->config)
        return (struct launch_call){ .handle = configured->f };
    return (struct launch_call){ configured->f, SHAPE_OF(configured->config),
                                 configured->config->hStream };
}
