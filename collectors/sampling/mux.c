#include "collectors/sampling/mux.h"

#include "collectors/sampling/earlier_work.h"
#include "collectors/sampling/exact.h"
#include "collectors/sampling/mux_switch.h"
#include "collectors/sampling/quiesce.h"
#include "collectors/sampling/session.h"
#include "collectors/sampling/trace_throttle.h"
#include "collectors/totals/cutoff.h"
#include "collectors/totals/skipped_totals.h"

static void note_kernel(void *mux, struct gpu *gpu, const trace_kernel *kernel, struct row *row,
                        struct launch_key *key)
{
    const struct session *session = &sampler_of(mux, gpu)->session;

    exact_note(mux, row, key, kernel);
    if (kernel->start >= session->pc_from_ns && kernel->end <= session->pc_until_ns &&
        (kernel->contextId == session->pc_context.id || session->pc_context.id == 0))
        row->coverage.instruments[INSTRUMENT_PC].launches++;
}

void mux_init(struct mux *mux, struct hooks *hooks, struct totals *totals, struct mux_worker worker)
{
    mux->settings = hooks->settings;
    mux->log = hooks->log;
    mux->hooks = hooks;
    mux->gate = &hooks->gate;
    mux->totals = totals;
    mux->worker = worker;
    mux->is_warming_up = hooks->settings->skip_ns > 0;
    totals_init(totals, hooks, (struct kernel_observer){ exact_classify, note_kernel, mux });
}

void mux_request(struct mux *mux, const struct record_request *request)
{
    struct row *row =
        request->row < mux->totals->rows.count ? mux->totals->rows.by_id[request->row] : NULL;
    struct gpu *gpu = row ? totals_gpu(mux->totals, row->function->key.device) : NULL;

    if (request->kind == RECORD_REQUEST_ZERO)
        mux->wants_zero = mux->hooks->first_launch_ns != 0;
    if (request->kind == RECORD_REQUEST_ZERO || !gpu || mux->gate->abandoned)
        return;
    trace_throttle_hurry(mux, request->kind == RECORD_REQUEST_FOCUS &&
                                  row == sampler_of(mux, gpu)->focus);
    if (request->kind == RECORD_REQUEST_EXACT)
        exact_request(row);
    else if (request->kind == RECORD_REQUEST_FOCUS)
        sampler_of(mux, gpu)->focus = row;
}

static void zero(struct mux *mux)
{
    trace_throttle_interrupt(mux);
    skipped_totals_credit(mux->totals, false);
    SAMPLERS_EACH(sampler, mux)
        session_discard_samples(sampler);
    cutoff_move_to_now(mux->totals);
    mux->wants_zero = false;
}

uint64_t mux_follow_cutoff(struct mux *mux)
{
    if (mux->wants_zero && !exact_open_since_ns(mux))
        zero(mux);
    else if (!mux->is_warming_up)
        return UINT64_MAX;

    uint64_t now_ns = clock_wall_ns(), at_ns = cutoff_ns(mux->totals);
    if (mux->is_warming_up && at_ns > now_ns)
        return at_ns == UINT64_MAX ? at_ns : clock_steady_ns() + (at_ns - now_ns);

    /* What follows is served as the start of a program is. */
    mux->is_warming_up = false;
    mux_refill_budget(mux);
    trace_throttle_renew(mux);
    skipped_totals_renew(mux->totals);
    launch_table_renew(&mux->hooks->launches, exact_forget);
    return UINT64_MAX;
}

static void release_key(void *totals, struct launch_key *key)
{
    exact_forget(key);
    skipped_totals_forget(totals, key);
}

void mux_evict_keys(struct mux *mux)
{
    struct launch_table *table = &mux->hooks->launches;

    /* A record that was still on its way would be linked to the slot's next key. */
    if (mux->totals->consumer.complete_ns < mux->swept_ns + SLICE_NS || exact_open_since_ns(mux))
        return;
    mux->swept_ns = clock_wall_ns();
    if (!launch_table_sweep(table, release_key, mux->totals))
        return;
    TABLE_EACH(row, mux->totals->rows.table) {
        struct record_call *call = &row->record.latest_call;

        if (row->launch_key &&
            launch_table_is_evicted(table, launch_table_slot(table, row->launch_key)))
            row->launch_key = NULL;
        if (call->kernels && launch_table_is_evicted(table, call->slot)) {
            *call = (struct record_call){ 0 };
            row->changed = true;
        }
    }
}

/* No CUDA call is allowed in this callback, so there is no asking whether the GPU is idle.
 * Disabling waits for running kernels, as the destruction is about to. */
static void leave_context(struct sampler *sampler, CUcontext context, unsigned own)
{
    struct mux *mux = sampler->mux;
    bool is_in_use = sampler->session.exact_context == context ||
                     (sampler_instrument(sampler) == INSTRUMENT_PC &&
                      sampler->session.pc_context.handle == context);

    if (is_in_use) {
        if (!exact_open_since_ns(mux) && gate_close(mux->gate, own, CLOCK_S) &&
            !mux->gate->captures)
            session_end(sampler);
        else
            session_abandon(sampler);
        exact_drop(mux, context);
        gate_open(mux->gate);
    } else if (!(contexts_devices(&mux->hooks->contexts) >> sampler->gpu->device.ordinal & 1)) {
        session_end(sampler);
    }
}

void mux_context_ending(struct mux *mux, CUcontext context, unsigned own)
{
    struct context known;

    if (!contexts_find(&mux->hooks->contexts, context, &known))
        return;
    contexts_remove(&mux->hooks->contexts, context);
    SAMPLERS_EACH(sampler, mux)
        if (sampler->gpu->device.ordinal == known.device)
            leave_context(sampler, context, own);
}

void mux_finish(struct mux *mux, uint64_t timeout_ns)
{
    exact_poll(mux);
    SAMPLERS_EACH(sampler, mux) {
        bool is_on =
            sampler_instrument(sampler) != INSTRUMENT_NONE || sampler->session.exact_context;
        bool is_quiesced = is_on && !exact_open_since_ns(mux) && !earlier_work_refusal(sampler) &&
                           quiesce(sampler, timeout_ns) == RECORD_REFUSAL_NONE;

        if (is_quiesced || !sampler_is_in_context(sampler))
            session_end(sampler);
        else
            session_drain(sampler);
        gate_open(mux->gate);
    }
}
