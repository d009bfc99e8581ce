/* driver.c: the stand-in's contexts, modules, launches, captures and events. A context's work takes
 * its turns on one queue, by the clock. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "tests/collectors/standin/call.h"

#define MAX_CUBIN_BYTES (1 << 20)
#define MAX_NODES       64
#define GAP_NS          CLOCK_US
#define POLL_NS         (100 * CLOCK_US)

struct CUmod_st {
    CUpti_ModuleResourceData resource;
    char bytes[MAX_CUBIN_BYTES];
};

struct CUevent_st {
    CUcontext context;
    uint64_t due_ns;
    bool waits_for_host;
};

/* While a graph is captured, end_ns is a node's duration. */
struct CUgraph_st {
    size_t count;
    struct standin_work nodes[MAX_NODES];
};

static _Thread_local CUgraph capturing;
static _Thread_local uint64_t capture_id;
static bool is_capturing_its_own; /* the collector is */
static CUfunction unforgotten;

static void *make(size_t size)
{
    void *object = calloc(1, size);

    standin_require(object, "out of memory");
    return object;
}

CUresult cuCtxCreate_v4(CUcontext *context, CUctxCreateParams *params, unsigned flags,
                        CUdevice device)
{
    static uint32_t count;

    DRIVER_CALL(cuCtxCreate);
    call_context = *context = make(sizeof **context);
    **context =
        (struct CUctx_st){ .id = ++count, .device = (uint32_t)device, .next = standin.contexts };
    standin.contexts = *context;
    if (standin.describe_context)
        standin.describe_context(*context);
    call_announce(CUPTI_CBID_RESOURCE_CONTEXT_CREATED, *context, NULL);
    return DONE;
}

static void await_queue(CUcontext context, bool with_waiting_kernel)
{
    for (uint64_t due_ns = context->busy_until_ns;
         (with_waiting_kernel && context->waits_for_host) || clock_wall_ns() < due_ns;) {
        standin_unlock();
        clock_sleep_ns(POLL_NS);
        standin_lock();
    }
}

CUresult cuCtxDestroy(CUcontext context)
{
    DRIVER_CALL(cuCtxDestroy);
    context->is_going = true;
    call_announce(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, context, NULL);
    await_queue(context, false);
    context->is_gone = true;
    if (standin.lose_context)
        standin.lose_context(context);
    call_context = NULL;
    return DONE;
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    DRIVER_CALL(cuCtxSetCurrent);
    standin_require(!context || !context->is_gone, "a destroyed context was made current");
    call_context = context;
    return DONE;
}

CUresult cuCtxPushCurrent(CUcontext context)
{
    DRIVER_CALL(cuCtxPushCurrent);
    call_context = context;
    return DONE;
}

CUresult cuCtxSynchronize(void)
{
    DRIVER_CALL(cuCtxSynchronize);
    standin_require(!is_capturing_its_own, "cuCtxSynchronize during a capture of the collector's");
    await_queue(call_context, true);
    return DONE;
}

CUresult cuStreamSynchronize(CUstream stream)
{
    DRIVER_CALL(cuStreamSynchronize);
    await_queue(call_context, true);
    return DONE;
}

CUresult standin_compile(const char *path)
{
    DRIVER_CALL(cuLinkComplete);
    standin_unlock();
    standin_note("compiling", "PTX");
    while (access(path, F_OK) != 0)
        continue;
    standin_lock();
    return DONE;
}

/* Only the collector makes one. It runs nothing. */
CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    DRIVER_CALL(cuStreamCreate);
    standin_require(flags == CU_STREAM_NON_BLOCKING, "a stream that is tied to the legacy one");
    *stream = make(1);
    return DONE;
}

CUresult cuStreamDestroy(CUstream stream)
{
    DRIVER_CALL(cuStreamDestroy);
    free(stream);
    return DONE;
}

CUresult cuProfilerStart(void)
{
    DRIVER_CALL(cuProfilerStart);
    return DONE;
}

CUresult cuProfilerStop(void)
{
    DRIVER_CALL(cuProfilerStop);
    return DONE;
}

CUresult cuModuleLoad(CUmodule *module, const char *path)
{
    static uint32_t count;

    DRIVER_CALL(cuModuleLoad);

    FILE *file = fopen(path, "re");
    if (!file)
        return call_leave(&call, CUDA_ERROR_FILE_NOT_FOUND);

    CUmodule loaded = *module = make(sizeof **module);
    loaded->resource =
        (CUpti_ModuleResourceData){ ++count, fread(loaded->bytes, 1, sizeof loaded->bytes, file),
                                    loaded->bytes };
    fclose(file);
    call_announce(CUPTI_CBID_RESOURCE_MODULE_LOADED, call_context, &loaded->resource);
    return DONE;
}

/* Only the collector calls it, and CUPTI's callbacks are then ignored. */
CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    DRIVER_CALL(cuModuleLoadData);
    *module = make(sizeof **module);
    return DONE;
}

/* The next function gets the address of the latest. Only PC sampling makes CUPTI forget that. */
CUresult cuModuleUnload(CUmodule module)
{
    DRIVER_CALL(cuModuleUnload);
    call_announce(CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING, call_context, &module->resource);
    unforgotten = standin.has_pc ? NULL : standin.functions;
    return DONE;
}

/* Any name will do, in the cubin or not. */
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    DRIVER_CALL(cuModuleGetFunction);
    *function = make(sizeof **function);
    snprintf((*function)->name, sizeof(*function)->name, "%s", name);
    (*function)->module = module;
    (*function)->crc = standin_own_crc(module->resource.cubinSize);
    if (standin.compute_crc)
        standin.compute_crc(module->bytes, module->resource.cubinSize, &(*function)->crc);
    (*function)->sampled_as = unforgotten ? unforgotten : *function;
    unforgotten = NULL;
    (*function)->next = standin.functions;
    standin.functions = *function;
    return DONE;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
    DRIVER_CALL(cuFuncGetAttribute);
    *value = attribute == CU_FUNC_ATTRIBUTE_NUM_REGS ? STANDIN_REGISTERS : 0;
    return DONE;
}

/* Gives it a new id. One that had an id becomes a clone of what it was. */
static void announce_node(struct standin_work *node)
{
    static uint64_t count;
    uint64_t original = node->node;
    CUpti_GraphData data = { .node = (CUgraphNode)&node->node };

    node->node = ++count;
    call_announce(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, call_context, &data);
    data.originalNode = (CUgraphNode)&original;
    if (original)
        call_announce(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, call_context, &data);
}

/* work.end_ns comes in as a duration. */
static void submit(const struct call *call, struct standin_work work)
{
    if (capturing) {
        standin_require(capturing->count < MAX_NODES, "a graph has too many nodes");
        capturing->nodes[capturing->count] = work;
        announce_node(&capturing->nodes[capturing->count++]);
        return;
    }
    if (standin.reserve)
        standin.reserve();
    work.context = call_context;
    work.correlation = call->data.correlationId;
    work.start_ns = MAX(clock_wall_ns(), call_context->busy_until_ns) + GAP_NS;
    if (work.function && standin.traces_kernels)
        work.start_ns += (uint64_t)standin_setting("STANDIN_TRACE_US", 0) * CLOCK_US;
    if (work.end_ns == STANDIN_UNTIL_RELEASED)
        call_context->waits_for_host = true;
    else
        call_context->busy_until_ns = work.end_ns += work.start_ns;
    standin.history[standin.work_count++ % STANDIN_HISTORY] = work;
    if ((!standin.sample || standin.sample(&work)) && standin.trace)
        standin.trace(&work);
}

/* PC sampling offers the cubin of each launch outside a graph. */
static void offer_cubin(CUfunction function)
{
    CUmodule module = function->module;

    if (!standin.has_pc || capturing)
        return;
    if (module->resource.pCubin)
        call_announce(CUPTI_CBID_RESOURCE_MODULE_PROFILED, call_context, &module->resource);
}

CUresult cuLaunchKernel(CUfunction f, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void **arguments, void **extra)
{
    cuLaunchKernel_params params = { f,       grid_x, grid_y, grid_z,    block_x, block_y,
                                     block_z, shared, stream, arguments, extra };

    DRIVER_LAUNCH(cuLaunchKernel, &params, f->name);
    if (block_x > 1024)
        return call_leave(&call, CUDA_ERROR_INVALID_VALUE);
    offer_cubin(f);
    submit(&call, (struct standin_work){
                      .function = f,
                      .grid = grid_x,
                      .block = block_x,
                      .end_ns = arguments || extra
                                    ? *(const uint64_t *)(arguments ? arguments[0] : extra[1])
                                    : CLOCK_US });
    return DONE;
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t bytes)
{
    DRIVER_CALL(cuMemsetD8);
    submit(&call, (struct standin_work){ .end_ns = bytes });
    return DONE;
}

/* It is traced as a memset. */
CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes)
{
    DRIVER_CALL(cuMemcpyDtoH);
    submit(&call, (struct standin_work){ .end_ns = bytes });
    await_queue(call_context, true);
    return DONE;
}

CUresult cuMemAlloc(CUdeviceptr *memory, size_t bytes)
{
    DRIVER_CALL(cuMemAlloc);
    *memory = 0;
    return DONE;
}

CUresult cuMemFree(CUdeviceptr memory)
{
    DRIVER_CALL(cuMemFree);
    await_queue(call_context, true);
    return DONE;
}

CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr to, cuuint32_t value, unsigned flags)
{
    DRIVER_CALL(cuStreamWriteValue32);
    call_context->waits_for_host = false;
    for (size_t i = 0; i < STANDIN_HISTORY; i++)
        if (standin.history[i].end_ns == STANDIN_UNTIL_RELEASED)
            standin.history[i].end_ns = MAX(clock_wall_ns(), standin.history[i].start_ns);
    if (standin.release)
        standin.release();
    return DONE;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode)
{
    cuStreamBeginCapture_v2_params params = { stream, mode };

    DRIVER_LAUNCH(cuStreamBeginCapture, &params, NULL);
    standin_require(!stream || mode == CU_STREAM_CAPTURE_MODE_RELAXED,
                    "a capture that restricts the program");
    capturing = make(sizeof *capturing);
    capture_id = ++standin.capture_ids;
    standin.captures++;
    is_capturing_its_own |= stream != NULL;
    return DONE;
}

CUresult cuStreamGetCaptureInfo_v3(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **nodes,
                                   const CUgraphEdgeData **edges, size_t *count)
{
    DRIVER_CALL(cuStreamGetCaptureInfo_v3);
    *status = CU_STREAM_CAPTURE_STATUS_ACTIVE;
    *id = capture_id;
    return DONE;
}

CUresult cuGraphDestroy(CUgraph graph)
{
    DRIVER_CALL(cuGraphDestroy);
    free(graph);
    return DONE;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph)
{
    cuStreamEndCapture_params params = { stream, graph };

    DRIVER_LAUNCH(cuStreamEndCapture, &params, NULL);
    is_capturing_its_own &= stream == NULL;
    *graph = capturing;
    capturing = NULL;
    standin.captures--;
    return DONE;
}

CUresult cuGraphInstantiate(CUgraphExec *executable, CUgraph graph, unsigned long long flags)
{
    DRIVER_CALL(cuGraphInstantiate);
    for (size_t i = 0; i < graph->count; i++)
        announce_node(&graph->nodes[i]);
    *executable = (CUgraphExec)graph;
    return DONE;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream)
{
    cuGraphLaunch_params params = { executable, stream };
    CUgraph graph = (CUgraph)executable;

    DRIVER_LAUNCH(cuGraphLaunch, &params, NULL);
    for (size_t i = 0; i < graph->count; i++) {
        graph->nodes[i].graph = 1;
        submit(&call, graph->nodes[i]);
    }
    return DONE;
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS *params)
{
    DRIVER_CALL(cuGraphExecKernelNodeSetParams);
    if (params->func)
        ((CUgraph)executable)->nodes[0].function = params->func;
    return DONE;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    DRIVER_CALL(cuThreadExchangeStreamCaptureMode);
    *mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    return DONE;
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    DRIVER_CALL(cuEventCreate);
    if (!call_context)
        return call_leave(&call, CUDA_ERROR_INVALID_CONTEXT);
    *event = make(sizeof **event);
    (*event)->context = call_context;
    return DONE;
}

CUresult cuCtxRecordEvent(CUcontext context, CUevent event)
{
    DRIVER_CALL(cuCtxRecordEvent);
    standin_require(standin.captures == 0, "cuCtxRecordEvent during a capture");
    standin_require(event->context == context && !context->is_gone,
                    "an event was recorded in the wrong context, or a destroyed one");
    event->due_ns = context->busy_until_ns;
    event->waits_for_host = context->waits_for_host;
    return DONE;
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    cuEventRecord_params params = { event, stream };

    DRIVER_LAUNCH(cuEventRecord, &params, NULL);
    event->due_ns = MAX(clock_wall_ns(), call_context->busy_until_ns);
    return DONE;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    cuStreamWaitEvent_params params = { stream, event, flags };

    DRIVER_LAUNCH(cuStreamWaitEvent, &params, NULL);
    call_context->busy_until_ns = MAX(event->due_ns, call_context->busy_until_ns);
    return DONE;
}

/* The function is not called. It takes the nanoseconds that its argument points to. */
CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *argument)
{
    DRIVER_CALL(cuLaunchHostFunc);
    call_context->busy_until_ns =
        MAX(clock_wall_ns(), call_context->busy_until_ns) + *(const uint64_t *)argument;
    return DONE;
}

CUresult cuEventElapsedTime(float *ms, CUevent start, CUevent stop)
{
    cuEventElapsedTime_params params = { ms, start, stop };

    DRIVER_LAUNCH(cuEventElapsedTime, &params, NULL);
    *ms = (float)(stop->due_ns - start->due_ns) / CLOCK_MS;
    return DONE;
}

CUresult cuEventQuery(CUevent event)
{
    DRIVER_CALL(cuEventQuery);
    standin_require(!event->context->is_gone, "an event was used after its context's end");

    bool is_pending = clock_wall_ns() < event->due_ns ||
                      (event->waits_for_host && event->context->waits_for_host);
    return call_leave(&call, is_pending ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS);
}
