#include "collectors/sampling/quiesce.h"

#include <sys/param.h>

#define POLL_NS (100 * CLOCK_US)

static bool meanwhile(const struct mux *mux)
{
    return mux->worker.meanwhile(mux->worker.worker);
}

void quiesce_await_launch_gap(const struct sampler *sampler)
{
    uint64_t deadline_ns = clock_steady_ns() + 2 * SCHEDULE_BRIEF_WAIT_NS;

    while (sampler->gpu->queue_ns > QUIESCE_LAUNCH_GAP_NS && clock_steady_ns() < deadline_ns &&
           meanwhile(sampler->mux)) {
        uint32_t latest = sampler->mux->hooks->latest_launch;

        clock_sleep_ns(QUIESCE_LAUNCH_GAP_NS);
        if (sampler->mux->hooks->latest_launch == latest)
            return;
    }
}

struct marks {
    struct context contexts[CONTEXTS_MAX];
    size_t count;
};

/* Only with the gate closed and no capture open, which recording an event would invalidate. */
static bool mark_queues(struct sampler *sampler, struct marks *marks)
{
    struct contexts *contexts = &sampler->mux->hooks->contexts;

    marks->count = contexts_list(contexts, sampler->gpu->device.ordinal, marks->contexts);
    for (size_t i = 0; i < marks->count; i++) {
        struct context *context = &marks->contexts[i];

        if (context->may_hide_capture || !sampler_enter_context(sampler->mux, context->handle) ||
            (!context->event && api.cuEventCreate(&context->event, CU_EVENT_DISABLE_TIMING)))
            return false;
        contexts_set_event(contexts, context->handle, context->event);
        if (api.cuCtxRecordEvent(context->handle, context->event))
            return false;
    }
    return !contexts->is_incomplete;
}

static CUresult query(const struct marks *marks)
{
    CUresult result = CUDA_SUCCESS;

    for (size_t i = 0; i < marks->count && result == CUDA_SUCCESS; i++)
        result = api.cuEventQuery(marks->contexts[i].event);
    return result;
}

static CUresult await(const struct sampler *sampler, const struct marks *marks,
                      uint64_t deadline_ns)
{
    CUresult result;

    while ((result = query(marks)) == CUDA_ERROR_NOT_READY && clock_steady_ns() < deadline_ns &&
           meanwhile(sampler->mux))
        clock_sleep_ns(POLL_NS);
    return result;
}

/* One try with the gate closed. NOT_READY leaves it holding work, and is worth another try. */
static CUresult try_quiesce(struct sampler *sampler, uint64_t deadline_ns)
{
    struct gate *gate = sampler->mux->gate;
    struct marks marks;

    if (gate->captures || !gate_close(gate, 0, QUIESCE_CLOSING_NS))
        return CUDA_ERROR_NOT_READY;
    if (gate->captures) {
        gate_hold_work(gate);
        return CUDA_ERROR_NOT_READY;
    }
    if (!mark_queues(sampler, &marks))
        return CUDA_ERROR_UNKNOWN;

    /* A copy may have slipped in while the queue drained. */
    CUresult result = await(sampler, &marks, clock_steady_ns() + 4 * QUIESCE_CLOSING_NS);
    if (result != CUDA_ERROR_NOT_READY)
        return result;

    /* The kernel may be waiting for one of the program's other calls. */
    gate_hold_work(gate);
    result = await(sampler, &marks, deadline_ns);
    return result == CUDA_SUCCESS ? CUDA_ERROR_NOT_READY : result;
}

enum record_refusal quiesce(struct sampler *sampler, uint64_t timeout_ns)
{
    struct gate *gate = sampler->mux->gate;
    uint64_t began_ns = clock_steady_ns();
    CUresult result;

    gate_hold_work(gate);
    while ((result = try_quiesce(sampler, began_ns + timeout_ns)) == CUDA_ERROR_NOT_READY) {
        uint64_t limit_ns = gate->captures ? MIN(timeout_ns, SCHEDULE_BRIEF_WAIT_NS) : timeout_ns;

        if (clock_steady_ns() - began_ns >= limit_ns || gate->abandoned || !meanwhile(sampler->mux))
            break;
        clock_sleep_ns(POLL_NS);
    }
    if (result == CUDA_SUCCESS && !gate->abandoned)
        return RECORD_REFUSAL_NONE;

    bool capturing = gate->captures;
    gate_open(gate);
    return capturing ? RECORD_REFUSAL_CAPTURE : RECORD_REFUSAL_NEVER_IDLE;
}
