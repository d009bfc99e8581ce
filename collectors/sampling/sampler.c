#include "collectors/sampling/sampler.h"

struct sampler *sampler_of(struct mux *mux, struct gpu *gpu)
{
    struct sampler *sampler = gpu ? &mux->samplers[gpu->device.ordinal] : NULL;

    if (sampler && !sampler->gpu) {
        sampler->mux = mux;
        sampler->session.record = gpu->device;
        sampler->session.record.access =
            mux->settings->trace_only ? RECORD_ACCESS_TRACE_ONLY : RECORD_ACCESS_UNTRIED;
        sampler->session.lock = -1;
        sampler->session.pc_failed = mux->settings->instrument == SETTINGS_PM;
        schedule_init(&sampler->schedule, 0);
        /* Last: a child that is forked just now closes the lock of any sampler that has a GPU. */
        __atomic_store_n(&sampler->gpu, gpu, __ATOMIC_RELEASE);
    }
    return sampler;
}

void sampler_note_fault(struct sampler *sampler, const struct fault *fault)
{
    log_debug(sampler->mux->log, "%s", fault_describe(fault).text);
    sampler->session.must_restart = true;
    if (fault->result != CUPTI_ERROR_OUT_OF_MEMORY)
        sampler->session.fault = *fault;
}

bool sampler_enter_context(struct mux *mux, CUcontext context)
{
    if (context != mux->current_context && api.cuCtxSetCurrent(context) == CUDA_SUCCESS)
        mux->current_context = context;
    return context == mux->current_context;
}
