/* mux_sync_point.c: switches instruments for a parked launch whose kernel lacks a figure, so that
 * short programs get every figure too. */
#include "collectors/sampling/mux.h"

#include "collectors/cupti/pc.h"
#include "collectors/sampling/bursts.h"
#include "collectors/sampling/demand.h"
#include "collectors/sampling/exact.h"
#include "collectors/sampling/mux_switch.h"
#include "collectors/sampling/session.h"
#include "collectors/sampling/trace_throttle.h"
#include "collectors/totals/skipped_totals.h"
#include "collectors/totals/trace_consumer.h"

/* Here each uint32_t result is how many launches the key makes before its next sync point, or
 * SYNC_NEVER. */
static uint32_t back_off(const struct sampler *sampler, const struct launch_key *key)
{
    return schedule_put_off(&sampler->schedule, key->launches).launches;
}

static bool pc_covers_launch(const struct sampler *sampler)
{
    return sampler_instrument(sampler) == INSTRUMENT_PC &&
           sampler->session.pc_context.handle == sampler->launching_context.handle;
}

/* PC sampling comes first, because it sees a kernel of any length from its first launch. It
 * returns whether the counters are held. */
static bool begin_first_slice(struct sampler *sampler)
{
    bool is_first = sampler->session.record.access == RECORD_ACCESS_UNTRIED;
    bool is_held = session_hold(sampler);

    if (is_held && !pc_excludes_trace() && !sampler->session.pc_failed &&
        mux_quiesce(sampler, MUX_SYNC_POINT) &&
        !mux_switch(sampler, schedule_first_slice(&sampler->schedule)))
        session_hold(sampler);
    /* Starting CUPTI up is held time, but no switch. */
    if (is_first)
        mux_exempt_held_time(sampler->mux);
    return sampler_instrument(sampler) != INSTRUMENT_NONE ||
           (is_held && pc_excludes_trace() && !session_has_pm(sampler));
}

static enum key_kind kind_of(const struct sampler *sampler, const struct sync_point *point)
{
    if (!point->name)
        return KEY_OF_GRAPH;

    struct symbol *symbol = symbols_intern(&sampler->mux->totals->symbols, point->name);
    uint64_t device = UINT64_C(1) << sampler->gpu->device.ordinal;
    if (!symbol || symbol->keyed_devices & device || symbol->filtered)
        return KEY_OF_NEW_SHAPE;
    symbol->keyed_devices |= device;
    return KEY_OF_NEW_FUNCTION;
}

static struct schedule_event event_of(const struct sampler *sampler, struct launch_key *key,
                                      enum key_kind kind)
{
    struct schedule_event event = mux_event(sampler);

    event.is_spoiled |= sampler_instrument(sampler) == INSTRUMENT_PC && !pc_covers_launch(sampler);
    event.key = &key->history;
    event.calls = callbacks_counts(sampler->mux->hooks).launches;
    event.launches = key->launches;
    event.kind = kind;
    event.burst = bursts_running(sampler);
    event.has_rows = key->row_count > 0;
    event.is_partial = sampler->mux->totals->consumer.is_partial;
    demand_of_key(sampler, key, &event);
    return event;
}

/* It can find that another tool has taken the counters. */
static bool quiesce_and_count(struct sampler *sampler)
{
    struct mux *mux = sampler->mux;
    int instrument = sampler_instrument(sampler);

    if (!mux_quiesce(sampler, MUX_SYNC_POINT) || sampler_instrument(sampler) != instrument)
        return false;
    bursts_finish(mux);
    trace_consumer_collect(mux->totals, TRACE_FINISHED);
    session_drain(sampler);
    if (sampler_pauses_trace(sampler))
        skipped_totals_credit(mux->totals, false);
    return true;
}

static uint32_t sample(struct sampler *sampler, const struct sync_point *point)
{
    struct schedule *schedule = &sampler->schedule;
    struct launch_key *key = point->key;

    if (sampler_instrument(sampler) == INSTRUMENT_NONE && !begin_first_slice(sampler))
        return session_is_possible(sampler) ? back_off(sampler, key) : SYNC_NEVER;

    struct schedule_event event = event_of(sampler, key, kind_of(sampler, point));
    struct plan plan = schedule_next(schedule, &event);

    if (plan.action == PLAN_QUIESCE && quiesce_and_count(sampler)) {
        event = event_of(sampler, key, event.kind);
        event.is_quiesced = true;
        plan = schedule_next(schedule, &event);
        log_debug(sampler->mux->log, "launch %u of a key with %u rows: %u more, with %llu ms left",
                  event.launches, key->row_count, plan.launches,
                  (unsigned long long)(event.budget_ns / CLOCK_MS));
    }
    if (plan.action == PLAN_QUIESCE || !mux_carry_out(sampler, &event, &plan))
        plan = schedule_put_off(schedule, key->launches);
    if (plan.burst)
        bursts_start(sampler);
    gate_open(sampler->mux->gate);
    schedule_followed(schedule, &event, &plan, bursts_running(sampler));
    if (plan.slice.period)
        sampler->latest_pc_key = key;
    return plan.launches ? plan.launches : SYNC_NEVER;
}

static uint32_t capture_quiesced(struct sampler *sampler, const struct sync_point *point)
{
    /* A second session there finds the counters busy, and the trace cannot be resumed. */
    if (sampler->mux->totals->rows.green_contexts) {
        exact_set_state(point->key, RECORD_EXACT_GREEN_CONTEXT);
        /* PC sampling comes first, as it would have. */
        if (!pc_covers_launch(sampler) && !pc_excludes_trace() && !sampler->session.pc_failed)
            mux_switch(sampler, schedule_first_slice(&sampler->schedule));
        return 0;
    }
    if (exact_awaits_record(sampler->mux))
        return back_off(sampler, point->key);

    uint32_t launches = sampler->session.pc_failed ? 0 : exact_defer_for_pc(point->key);
    if (launches == 0)
        exact_run(sampler, point);
    else if (!pc_covers_launch(sampler))
        mux_switch(sampler, schedule_first_slice(&sampler->schedule));
    return launches;
}

static uint32_t capture(struct sampler *sampler, const struct sync_point *point)
{
    uint32_t launches = 0;

    if (!session_hold(sampler)) {
        exact_set_state(point->key, RECORD_EXACT_FAILED);
    } else if (!mux_quiesce(sampler, MUX_OBLIGED)) {
        exact_set_state(point->key, RECORD_EXACT_NEVER_IDLE);
        launches = back_off(sampler, point->key);
    } else {
        launches = capture_quiesced(sampler, point);
        gate_open(sampler->mux->gate);
    }
    mux_exempt_held_time(sampler->mux);
    return launches;
}

static uint32_t serve_key(struct sampler *sampler, const struct sync_point *point)
{
    if (!sampler || sampler->mux->is_warming_up)
        return SYNC_NEVER;
    if (exact_open_since_ns(sampler->mux))
        return back_off(sampler, point->key);
    return exact_wants(sampler->mux, point) ? capture(sampler, point) : sample(sampler, point);
}

void mux_sync_point(struct mux *mux, const struct sync_point *point)
{
    struct launch_key *key = point->key;
    struct context context;
    bool is_known = contexts_find(&mux->hooks->contexts, point->context, &context);
    struct sampler *sampler =
        is_known ? sampler_of(mux, totals_gpu(mux->totals, context.device)) : NULL;

    if (!trace_throttle_interrupt(mux)) {
        if (key)
            launch_key_sync_after(key, key->launches + 1);
        return;
    }
    /* Only the trace can give a new kernel its row. */
    if (!key || !key->row_count)
        SAMPLERS_EACH(each, mux)
            mux_resume_trace(each);
    if (sampler)
        sampler->launching_context = (struct sampled_context){ point->context, point->context_id };
    if (key && key->launches >= key->sync_at)
        launch_key_sync_after(key, serve_key(sampler, point));
    /* Keys finish in about the order in which they began. */
    if (key && sampler && key == sampler->latest_pc_key && key->sync_at == SYNC_NEVER)
        mux_resume_trace(sampler);
    if (!key && sampler && sampler->planned.awaits_launch) {
        sampler->planned.awaits_launch = false;
        bursts_start(sampler);
    }
}
