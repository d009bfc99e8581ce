#include "collectors/hooks/callbacks.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>

#define XXH_INLINE_ALL /* so that the program gets no further library */
#include <xxhash.h>

#include "collectors/hooks/call_kind.h"
#include "collectors/hooks/nvtx.h"
#include "collectors/record/clock.h"

/* The most that a launch call takes on a thread that has just slept. */
#define COLD_LAUNCH_NS (2 * CLOCK_MS)

_Thread_local bool callbacks_ignore_thread;

/* The calling thread's outermost driver call. */
static _Thread_local struct {
    unsigned depth;
    uint32_t correlation;
    bool is_real_launch;
    bool is_untraced;
    bool has_made_context;
    bool is_quiet;
    bool launches_kernel;
    struct launch_key *key;
    struct skipped_launch skipped;
    uint64_t slow_since_ns;   /* from when the call counts as held time; or 0 */
    uint64_t longest_slow_ns; /* if it takes longer, the cause is the program's own */
} call;

static uint32_t range_of(enum call_kind kind, const CUpti_CallbackData *data)
{
    if (!nvtx_count())
        return RECORD_NO_RANGE;
    return nvtx_launching(data->context,
                          kind == CALL_LAUNCH_UNREAD ? NULL : call_launch_of(kind, data).stream);
}

static struct launch_key *key_of(struct hooks *hooks, enum call_kind kind,
                                 const CUpti_CallbackData *data)
{
    if (kind == CALL_LAUNCH_UNREAD)
        return NULL;

    struct launch_call launch = call_launch_of(kind, data);
    uint64_t words[] = {
        (uintptr_t)data->context,
        (uintptr_t)launch.handle,
        /* A new function may get an unloaded one's handle. */
        kind == CALL_LAUNCH_GRAPH ? 0 : modules_identity(&hooks->modules, data->symbolName),
    };
    size_t count = sizeof words / sizeof *words;

    return kind == CALL_LAUNCH_GRAPH
               ? launch_table_find(&hooks->launches, words, count)
               : launch_table_find_kernel(&hooks->launches, words, count, &launch.shape);
}

/* True if the worker has let the launch in. */
static bool park_if_due(struct hooks *hooks, enum call_kind kind, const CUpti_CallbackData *data)
{
    struct sync_point point = {
        .name = kind == CALL_LAUNCH_GRAPH ? NULL : data->symbolName,
        .context = data->context,
        .context_id = data->contextUid,
    };

    call.key = key_of(hooks, kind, data);
    if (!launch_table_is_sync_point(&hooks->launches, call.key, &point.key))
        return false;

    bool is_admitted = gate_park(&hooks->gate, point);
    /* The GPU goes on waiting until the call has reached it. A first launch also loads its code,
     * which is the program's own time. */
    if (call.key && call.key->launches)
        call.slow_since_ns = clock_steady_ns();
    return is_admitted;
}

static void park_after_new_context(struct hooks *hooks, enum call_kind kind)
{
    enum new_context due = atomic_load_explicit(&hooks->new_context, memory_order_relaxed);

    if (due && (due == NEW_CONTEXT_PARKS_ANY_CALL || kind >= CALL_BEGIN_CAPTURE) &&
        atomic_exchange(&hooks->new_context, NEW_CONTEXT_NONE))
        gate_park(&hooks->gate, (struct sync_point){ .follows_new_context = true });
}

static struct planned_launch count_by_plan(struct hooks *hooks, enum call_kind kind,
                                           const CUpti_CallbackData *data)
{
    uint32_t device;

    if (!call.is_real_launch || (kind != CALL_LAUNCH_KERNEL && kind != CALL_LAUNCH_CONFIGURED) ||
        (hooks->settings->skip_ns &&
         clock_wall_ns() < hooks->first_launch_ns + hooks->settings->skip_ns) ||
        !data->symbolName || api.cuptiGetDeviceId(data->context, &device) != CUPTI_SUCCESS)
        return (struct planned_launch){ 0 };

    struct launch_call launch = call_launch_of(kind, data);
    return planned_count(&hooks->planned, data->symbolName, device, &launch.shape);
}

/* Enters the gate in a later run of --complete. A pass may have been opened while the call waited
 * there, and nothing may run in one unseen. */
static void enter_by_plan(struct hooks *hooks, enum call_kind kind, const CUpti_CallbackData *data)
{
    struct sync_point point = { .name = data->symbolName,
                                .context = data->context,
                                .planned = count_by_plan(hooks, kind, data) };
    bool is_work = kind >= CALL_BEGIN_CAPTURE;

    call.key = call.is_real_launch ? key_of(hooks, kind, data) : NULL;
    for (bool parks = planned_opens_pass(&point.planned); !parks || !gate_park(&hooks->gate, point);
         parks = true) {
        gate_enter(&hooks->gate, is_work);
        if (!is_work || !hooks->planned.parks_all || hooks->gate.abandoned)
            return;
        gate_leave(&hooks->gate);
    }
}

/* Any sync point resumes it. */
static void ask_for_trace(struct hooks *hooks)
{
    gate_leave(&hooks->gate);
    if (!gate_park(&hooks->gate, (struct sync_point){ 0 }))
        gate_enter(&hooks->gate, true);
}

/* Inside the gate, where a pause can neither begin nor end. */
static void enter_launch(struct hooks *hooks, enum call_kind kind, const CUpti_CallbackData *data)
{
    size_t slot = call.key ? launch_table_slot(&hooks->launches, call.key) : LAUNCH_TABLE_SLOTS;
    uint32_t range = range_of(kind, data);

    call.skipped = hooks->skipped.may_pause && call.is_real_launch
                       ? skipped_find(&hooks->skipped, slot, range, kind == CALL_LAUNCH_GRAPH)
                       : (struct skipped_launch){ 0 };
    if (hooks->skipped.is_paused && skipped_asks_for_trace(&hooks->skipped, &call.skipped))
        ask_for_trace(hooks);
    call.is_untraced = hooks->skipped.is_paused;
    if (call.is_untraced)
        skipped_note_call(&hooks->skipped, call.correlation);
    launch_table_launching(&hooks->launches, call.key, kind == CALL_LAUNCH_GRAPH, call.correlation,
                           range);
    call_sites_enter(&hooks->sites, &hooks->stacks, call.correlation,
                     kind == CALL_LAUNCH_UNREAD ? NULL : call_launch_of(kind, data).handle,
                     call.key);
}

static void enter(struct hooks *hooks, enum call_kind kind, const CUpti_CallbackData *data)
{
    call.correlation = data->correlationId;
    atomic_store_explicit(&hooks->latest_correlation, call.correlation, memory_order_relaxed);

    /* A launch into a capture runs nothing. Which stream is being captured cannot be asked here. */
    call.is_real_launch = kind >= CALL_LAUNCH_KERNEL && hooks->gate.captures == 0;
    call.key = NULL;
    call.slow_since_ns = 0;
    if (call.is_real_launch && !hooks->first_launch_ns)
        atomic_compare_exchange_strong(&hooks->first_launch_ns, &(uint64_t){ 0 }, clock_wall_ns());
    park_after_new_context(hooks, kind);
    if (hooks->planned.plan)
        enter_by_plan(hooks, kind, data);
    else if (!call.is_real_launch || !park_if_due(hooks, kind, data))
        gate_enter(&hooks->gate, kind >= CALL_BEGIN_CAPTURE);
    if (kind == CALL_END_CONTEXT)
        hooks->destroying++;
    if (kind >= CALL_LAUNCH_KERNEL)
        enter_launch(hooks, kind, data);
    /* Launches beside a capture cannot be counted. */
    if (kind == CALL_BEGIN_CAPTURE && hooks->skipped.is_paused)
        ask_for_trace(hooks);
    if (kind == CALL_BEGIN_CAPTURE)
        hooks->gate.captures++;

    bool is_slow = call.is_real_launch && hooks->next_launch_is_slow &&
                   atomic_exchange(&hooks->next_launch_is_slow, false);
    if (is_slow)
        modules_note_sampling(&hooks->modules);
    if (is_slow && !call.slow_since_ns)
        call.slow_since_ns = clock_steady_ns();
    call.longest_slow_ns = is_slow ? UINT64_MAX : COLD_LAUNCH_NS;
}

/* If in doubt a capture stays open, which only keeps the samplers from changing. */
static bool ends_capture(enum call_kind kind, CUresult result)
{
    if (kind == CALL_BEGIN_CAPTURE)
        return result != CUDA_SUCCESS;
    return kind == CALL_END_CAPTURE &&
           (result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
            result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
}

/* Every form of these calls begins with the stream. The gate has not counted a capture that began
 * before a late start. */
static void follow_capture(struct hooks *hooks, enum call_kind kind, const CUpti_CallbackData *data)
{
    const cuStreamEndCapture_params *capture = data->functionParams;
    bool ends = ends_capture(kind, *(const CUresult *)data->functionReturnValue);

    if (hooks->late.is_on && kind == CALL_BEGIN_CAPTURE && !ends)
        late_start_capture_begun(&hooks->late, capture->hStream);
    if (hooks->late.is_on && kind == CALL_END_CAPTURE && ends)
        ends = late_start_capture_ended(&hooks->late, capture->hStream);
    if (ends)
        hooks->gate.captures--;
}

static void follow_graphs(struct skipped_launches *skipped, enum call_kind kind)
{
    if (kind == CALL_SET_LIVE_NODE || kind == CALL_VARY_GRAPH) {
        skipped->graphs_vary = true;
        skipped->graph_edits++;
    }
    if (kind == CALL_MAKE_GRAPH)
        skipped->graphs_made++;
}

static void count_traced_launch(struct hooks *hooks, enum call_kind kind)
{
    atomic_fetch_add_explicit(kind == CALL_LAUNCH_GRAPH ? &hooks->graph_launches
                                                        : &hooks->kernel_launches,
                              1, memory_order_relaxed);
    skipped_note_traced(&call.skipped);
    if (launch_table_count_call(&hooks->launches, call.key))
        checkpoint_note_new_kernel(&hooks->checkpoint);
}

static void note_failure(struct hooks *hooks, enum call_kind kind, const CUpti_CallbackData *data,
                         CUresult error)
{
    const char *name = data->symbolName ? data->symbolName : "";
    struct context known;

    if (!failures_include(error) || !contexts_find(&hooks->contexts, data->context, &known))
        return;

    struct module_match match =
        modules_match(&hooks->modules, name, known.device, 0, call.correlation);
    struct record_failure record = { .device = known.device,
                                     .shape = call_launch_of(kind, data).shape,
                                     .error = error };
    failures_note(&hooks->failures, record, name, &match);
}

/* Every form of each call begins with these arguments. */
static void keep_timers_true(struct hooks *hooks, enum call_kind kind,
                             const CUpti_CallbackData *data)
{
    const cuEventRecord_params *record = data->functionParams;
    const cuEventElapsedTime_params *timer = data->functionParams;
    const cuStreamWaitEvent_params *wait = data->functionParams;

    if (kind == CALL_RECORD_EVENT)
        event_timers_recorded(&hooks->timers, record->hEvent,
                              hooks->gate.captures ? NULL : data->context);
    else if (kind == CALL_READ_TIMER)
        *timer->pMilliseconds = event_timers_correct_ms(&hooks->timers, timer->hStart, timer->hEnd,
                                                        *timer->pMilliseconds);
    else if (kind == CALL_QUEUE_WAIT && !hooks->gate.captures)
        event_timers_queued_wait(&hooks->timers, wait->hEvent, data->context);
    else if (kind == CALL_QUEUE_UNTRACED)
        event_timers_queued_untraced(&hooks->timers);
    else if (call.is_real_launch)
        event_timers_launched(&hooks->timers);
}

/* A captured launch has no key, and stands for many. */
static void note_parameters(struct hooks *hooks, enum call_kind kind,
                            const CUpti_CallbackData *data)
{
    if (kind == CALL_SET_NODE || kind == CALL_SET_LIVE_NODE)
        hooks->parameters.has_unread_nodes = true;
    if (kind == CALL_LAUNCH_UNREAD)
        hooks->parameters.has_unread_launches = true;
    /* A kernel of an unknown cubin may have the same name, and fewer parameters. */
    if (hooks->modules.is_partial ||
        (kind != CALL_LAUNCH_KERNEL && kind != CALL_LAUNCH_CONFIGURED) ||
        (call.key && !parameters_are_due(&hooks->launches, call.key, call.correlation)))
        return;

    struct record_shape shape = call_launch_of(kind, data).shape;
    if (kind == CALL_LAUNCH_KERNEL)
        parameters_note_launch(&hooks->parameters, &hooks->modules, data, &shape);
    else
        parameters_note_configured(&hooks->parameters, &hooks->modules, data, &shape);
}

static void leave(struct hooks *hooks, enum call_kind kind, const CUpti_CallbackData *data)
{
    CUresult result = *(const CUresult *)data->functionReturnValue;

    if (call.has_made_context)
        hooks->new_context = NEW_CONTEXT_PARKS_ANY_CALL;
    call.has_made_context = false;
    follow_capture(hooks, kind, data);
    if (kind == CALL_END_CONTEXT)
        hooks->destroying--;
    follow_graphs(&hooks->skipped, kind);
    if (kind == CALL_WAIT && result == CUDA_SUCCESS)
        atomic_fetch_add_explicit(&hooks->waits, 1, memory_order_relaxed);
    if ((kind == CALL_START_PROFILING || kind == CALL_STOP_PROFILING) && result == CUDA_SUCCESS)
        nvtx_set_profiling(kind == CALL_START_PROFILING);
    if (call.is_real_launch && result == CUDA_SUCCESS) {
        if (call.is_untraced)
            skipped_note_untraced(&hooks->skipped, &call.skipped);
        else
            count_traced_launch(hooks, kind);
        atomic_store_explicit(&hooks->latest_launch, call.correlation, memory_order_relaxed);
        launch_table_launched(&hooks->launches, call.key, call.correlation);
    }
    if (result == CUDA_SUCCESS)
        note_parameters(hooks, kind, data);
    if (result != CUDA_SUCCESS && (kind == CALL_LAUNCH_KERNEL || kind == CALL_LAUNCH_CONFIGURED))
        note_failure(hooks, kind, data, result);

    uint64_t slow_ns = call.slow_since_ns ? clock_steady_ns() - call.slow_since_ns : 0;
    uint64_t held_ns = slow_ns < call.longest_slow_ns ? slow_ns : 0;
    if (held_ns)
        gate_add_hold(&hooks->gate, held_ns);
    host_calls_leave(held_ns);
    gate_leave(&hooks->gate);
    if (result == CUDA_SUCCESS)
        keep_timers_true(hooks, kind, data);

    bool is_launch = kind >= CALL_LAUNCH_KERNEL;
    uint32_t stack = is_launch ? call_sites_leave(&hooks->sites, &hooks->stacks) : STACK_NONE;
    host_calls_finish(&hooks->calls, &hooks->stacks, is_launch ? &stack : NULL);
    if (kind == CALL_WAIT && result == CUDA_SUCCESS)
        checkpoint_after_wait(
            &hooks->checkpoint, &hooks->gate, hooks->kernel_launches + hooks->graph_launches,
            !hooks->settings->trace_only && !settings_has_one_instrument(hooks->settings));
}

/* Only what keeps the gate true, and the program's event timers. */
static void enter_quietly(struct hooks *hooks, enum call_kind kind, const CUpti_CallbackData *data)
{
    call.correlation = data->correlationId;
    call.is_real_launch = false;
    atomic_store_explicit(&hooks->latest_correlation, call.correlation, memory_order_relaxed);
    gate_enter(&hooks->gate, kind >= CALL_BEGIN_CAPTURE);
    if (kind == CALL_END_CONTEXT)
        hooks->destroying++;
    if (kind == CALL_BEGIN_CAPTURE)
        hooks->gate.captures++;
}

static void leave_quietly(struct hooks *hooks, enum call_kind kind, const CUpti_CallbackData *data)
{
    follow_capture(hooks, kind, data);
    if (kind == CALL_END_CONTEXT)
        hooks->destroying--;
    follow_graphs(&hooks->skipped, kind);
    gate_leave(&hooks->gate);
    if (*(const CUresult *)data->functionReturnValue == CUDA_SUCCESS)
        keep_timers_true(hooks, kind, data);
}

/* The second form names a context, or with NULL the current one. */
static void note_synchronised(struct hooks *hooks, const CUpti_CallbackData *data)
{
    const char *name = data->functionName;
    bool names_one = strcmp(name, "cuCtxSynchronize_v2") == 0;
    CUcontext named = names_one ? *(const CUcontext *)data->functionParams : NULL;

    if (*(const CUresult *)data->functionReturnValue == CUDA_SUCCESS &&
        (names_one || strcmp(name, "cuCtxSynchronize") == 0))
        late_start_synchronised(&hooks->contexts, named ? named : data->context);
}

static void on_entry(struct hooks *hooks, CUpti_CallbackId id, enum call_kind kind,
                     const CUpti_CallbackData *data)
{
    if (hooks->late.is_on)
        late_start_enter(&hooks->late, &hooks->contexts,
                         kind >= CALL_LAUNCH_KERNEL ? data->context : NULL);
    call.launches_kernel = kind >= CALL_LAUNCH_KERNEL && kind != CALL_LAUNCH_GRAPH;
    call.is_quiet = hooks->is_quiet;
    if (call.is_quiet) {
        enter_quietly(hooks, kind, data);
        return;
    }
    enter(hooks, kind, data);
    host_calls_enter(&hooks->calls, &hooks->stacks, id, data->correlationId);
}

static void on_exit_of_call(struct hooks *hooks, enum call_kind kind,
                            const CUpti_CallbackData *data)
{
    if (hooks->late.is_on && kind == CALL_WAIT)
        note_synchronised(hooks, data);
    if (call.is_quiet)
        leave_quietly(hooks, kind, data);
    else
        leave(hooks, kind, data);
}

static void on_driver_call(struct hooks *hooks, CUpti_CallbackId id, const CUpti_CallbackData *data)
{
    enum call_kind kind = id < CALLBACKS_MAX_IDS ? hooks->kinds[id] : CALL_OTHER;

    /* Its callback may be switched off between its entry and its exit. */
    if (kind == CALL_UNWATCHED)
        return;
    if (data->callbackSite == CUPTI_API_ENTER) {
        if (call.depth++ == 0)
            on_entry(hooks, id, kind, data);
    } else if (call.depth > 0 && --call.depth == 0) {
        on_exit_of_call(hooks, kind, data);
    }
}

/* Lazy loading happens inside the launch that needs the module. */
static uint32_t present_correlation(struct hooks *hooks)
{
    return call.depth ? call.correlation : hooks->latest_correlation;
}

/* PC samples name their cubin by this. CUPTI's own reads so few bytes that two forms of a kernel
 * often share it. Code from before a late start has CUPTI's already, so then all code keeps that.
 */
static void hash_cubin(const void *cubin, size_t size, uint64_t *ret)
{
    *ret = cubin ? XXH3_64bits(cubin, size) : 0;
}

static void on_module(struct hooks *hooks, CUcontext context,
                      const CUpti_ModuleResourceData *module, bool is_earlier)
{
    struct module_load load = { .id = module->moduleId,
                                .correlation = present_correlation(hooks),
                                .bytes = (const uint8_t *)module->pCubin,
                                .size = module->cubinSize,
                                .is_earlier = is_earlier };

    if (!is_earlier)
        host_calls_note_loading();
    if (!module->pCubin || (is_earlier && modules_is_known(&hooks->modules, load.id)) ||
        api.cuptiGetDeviceId(context, &load.device))
        return;
    hash_cubin(load.bytes, load.size, &load.crc);

    CUpti_GetCubinCrcParams own = { CUpti_GetCubinCrcParamsSize, load.size, load.bytes, 0 };
    if (hooks->late.is_on && api.cuptiGetCubinCrc(&own) == CUPTI_SUCCESS)
        load.cupti_crc = own.cubinCrc;
    modules_loaded(&hooks->modules, &load);
}

static void on_context_created(struct hooks *hooks, CUcontext context)
{
    struct fault fault;
    uint32_t device;

    if (API_TRY(&fault, cuptiGetDeviceId, context, &device)) {
        if (!(contexts_devices(&hooks->contexts) >> device % 64 & 1))
            modules_forget_addresses(&hooks->modules, device);
        contexts_add(&hooks->contexts, context, device);
        if (hooks->settings->instrument != SETTINGS_PC || hooks->planned.plan)
            return;
        /* Outside a call that has a callback, there is no telling when the driver's locks are free.
         */
        call.has_made_context = call.depth > 0;
        if (!call.has_made_context)
            hooks->new_context = NEW_CONTEXT_PARKS_WORK;
        return;
    }
    hooks->contexts.is_incomplete = true;
    log_problem(hooks->log, "Sampling is incomplete: a context's GPU is not known, because %s.",
                fault_describe(&fault).text);
}

/* A launch that makes a node has gone into a capture, which may be one from before a late start. */
static void on_node_created(struct hooks *hooks, const CUpti_GraphData *graph)
{
    if (hooks->late.is_on && call.depth && call.launches_kernel)
        call.is_real_launch = false;
    if (!hooks->is_quiet)
        call_sites_node_created(&hooks->sites, &hooks->stacks, graph);
}

static void on_resource(struct hooks *hooks, CUpti_CallbackId id, const CUpti_ResourceData *data)
{
    const CUpti_ModuleResourceData *module = data->resourceDescriptor;

    if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED)
        on_context_created(hooks, data->context);
    else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING)
        hooks->listener.context_ending(hooks->listener.listener, data->context, call.depth > 0);
    else if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED || id == CUPTI_CBID_RESOURCE_MODULE_PROFILED)
        on_module(hooks, data->context, module, id == CUPTI_CBID_RESOURCE_MODULE_PROFILED);
    else if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING)
        modules_unloaded(&hooks->modules, module->moduleId, present_correlation(hooks));
    else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED)
        on_node_created(hooks, data->resourceDescriptor);
    else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED)
        call_sites_node_cloned(&hooks->sites, data->resourceDescriptor);
}

static void on_state(struct hooks *hooks, CUpti_CallbackId id, const CUpti_StateData *state)
{
    const char *message = state->notification.message ? state->notification.message : "no message";
    int result = (int)state->notification.result;

    if (id == CUPTI_CBID_STATE_FATAL_ERROR) {
        log_stop(hooks->log, "Collection stopped: CUPTI detached itself after error %d (%s).",
                 result, message);
        hooks->listener.detached(hooks->listener.listener);
    } else {
        log_debug(hooks->log, "CUPTI notice %u: %d %s", id, result, message);
    }
}

static void on_callback(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                        const void *data)
{
    struct hooks *hooks = user;
    int host_errno = errno;

    if (hooks->is_stopped)
        return;
    if (domain == CUPTI_CB_DOMAIN_STATE)
        on_state(hooks, id, data);
    else if (domain == CUPTI_CB_DOMAIN_DRIVER_API && !callbacks_ignore_thread)
        on_driver_call(hooks, id, data);
    else if (domain == CUPTI_CB_DOMAIN_RESOURCE && !callbacks_ignore_thread)
        on_resource(hooks, id, data);
    errno = host_errno;
}

/* Blind to captures, the collector would break them. */
static bool learn_kinds(struct hooks *hooks, struct fault *fault)
{
    const char *capture;

    if (!API_TRY(fault, cuptiGetCallbackName, CUPTI_CB_DOMAIN_DRIVER_API,
                 CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2, &capture))
        return false;
    for (uint32_t id = 1; id < CALLBACKS_MAX_IDS; id++) {
        const char *name = NULL;

        if (api.cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) || !name)
            continue;
        host_calls_learn(&hooks->calls, id, name);
        hooks->kinds[id] = (uint8_t)call_kind_of(name);
    }
    return true;
}

/* A call that stays watched is only slower. */
static bool watch_driver(struct hooks *hooks, struct fault *fault)
{
    if (!API_TRY(fault, cuptiEnableDomain, 1, hooks->subscriber, CUPTI_CB_DOMAIN_DRIVER_API))
        return false;
    for (uint32_t id = 0; id < CALLBACKS_MAX_IDS; id++)
        if (hooks->kinds[id] == CALL_UNWATCHED)
            api.cuptiEnableCallback(0, hooks->subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    return true;
}

void callbacks_init(struct hooks *hooks, const struct settings *settings, struct log *log,
                    struct callbacks_listener listener)
{
    hooks->settings = settings;
    hooks->log = log;
    hooks->listener = listener;
    hooks->late.is_on = hooks->modules.is_partial = settings->is_late;
    hooks->skipped.graphs_vary = settings->is_late; /* an earlier one may have a condition */
    hooks->checkpoint.requested_ns = log->began_ns;
    hooks->smi.gate = &hooks->gate;
    hooks->trace = (struct trace){ .log = log, .gate = &hooks->gate, .launches = &hooks->launches };
    pthread_mutex_init(&hooks->trace.mutex, NULL);
    pthread_mutex_init(&hooks->contexts.mutex, NULL);
    pthread_mutex_init(&hooks->failures.mutex, NULL);
    event_timers_init(&hooks->timers, &hooks->gate, &hooks->contexts, &hooks->checkpoint);
    gate_init(&hooks->gate, GATE_LONGEST_WAIT_NS);
    modules_init(&hooks->modules);
}

bool callbacks_start(struct hooks *hooks, struct fault *fault)
{
    static const CUpti_CallbackId resources[] = {
        CUPTI_CBID_RESOURCE_CONTEXT_CREATED,
        CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
        CUPTI_CBID_RESOURCE_MODULE_LOADED,
        CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
    };

    if (!API_TRY(fault, cuptiSubscribe, &hooks->subscriber, on_callback, hooks))
        return false;
    /* Older versions of CUPTI do not announce fatal errors, and work all the same. */
    api.cuptiEnableDomain(1, hooks->subscriber, CUPTI_CB_DOMAIN_STATE);

    bool enabled =
        learn_kinds(hooks, fault) &&
        (hooks->late.is_on || API_TRY(fault, cuptiRegisterComputeCrcCallback, hash_cubin));
    for (size_t i = 0; enabled && i < sizeof resources / sizeof *resources; i++)
        enabled = API_TRY(fault, cuptiEnableCallback, 1, hooks->subscriber,
                          CUPTI_CB_DOMAIN_RESOURCE, resources[i]);
    /* Under PC sampling it offers the cubin of each launch, which is the only way to an older one.
     */
    if (enabled && hooks->late.is_on)
        api.cuptiEnableCallback(1, hooks->subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                                CUPTI_CBID_RESOURCE_MODULE_PROFILED);
    if (enabled && !hooks->settings->no_stacks)
        call_sites_start(&hooks->stacks, hooks->subscriber);
    if (enabled && watch_driver(hooks, fault))
        return true;
    api.cuptiUnsubscribe(hooks->subscriber);
    return false;
}

struct call_counts callbacks_counts(const struct hooks *hooks)
{
    return (struct call_counts){ hooks->kernel_launches + hooks->graph_launches, hooks->waits,
                                 hooks->latest_launch };
}
