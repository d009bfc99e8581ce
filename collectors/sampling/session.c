#include "collectors/sampling/session.h"

#include <limits.h>
#include <sys/param.h>
#include <unistd.h>

#include "collectors/cupti/lock.h"
#include "collectors/cupti/primer.h"
#include "collectors/policy/backoff.h"
#include "collectors/sampling/bursts.h"
#include "collectors/totals/row_stalls.h"
#include "collectors/totals/skipped_totals.h"
#include "collectors/totals/stale_samples.h"
#include "collectors/totals/trace_consumer.h"

bool session_is_possible(const struct sampler *sampler)
{
    enum record_access access = sampler->session.record.access;

    return access != RECORD_ACCESS_TRACE_ONLY && access != RECORD_ACCESS_NO_PERMISSION &&
           access != RECORD_ACCESS_UNSUPPORTED;
}

/* Forgotten before it is closed: a forked child must never close a number that has been reused. */
static void unlock(struct session *session)
{
    int lock = session->lock;

    session->lock = -1;
    if (lock >= 0)
        close(lock);
}

void session_unlock_all(struct mux *mux)
{
    SAMPLERS_EACH(sampler, mux)
        unlock(&sampler->session);
}

/* Returns when to try again. Failures that are much further apart than any wait do not add up. */
static uint64_t count_failure(struct session *session)
{
    uint64_t now_ns = clock_steady_ns();

    if (now_ns > session->failed_ns + 4 * backoff_ns(UINT_MAX))
        session->failures = 0;
    session->failed_ns = now_ns;
    return now_ns + backoff_ns(++session->failures);
}

void session_release(struct sampler *sampler, struct access access)
{
    struct session *session = &sampler->session;

    unlock(session);
    log_debug(sampler->mux->log, "no counters, cause %d %s", (int)access.state, access.why.text);
    session->record.access = access.state;
    session->why = access.why;
    /* Asking for the lock is free; anything else takes CUPTI a tenth of a second to refuse. */
    session->retry_ns = access.state == RECORD_ACCESS_OTHER_WARPTOP ? clock_steady_ns() + SLICE_NS
                                                                    : count_failure(session);
}

bool session_has_pm(const struct sampler *sampler)
{
    return sampler->schedule.instrument_count > INSTRUMENT_PM;
}

/* A fault of PM sampling's own leaves the counters to PC sampling. */
static void give_up_pm(struct sampler *sampler, struct access access)
{
    struct session *session = &sampler->session;

    if (access.state == RECORD_ACCESS_BUSY || access.state == RECORD_ACCESS_NO_PERMISSION) {
        session_release(sampler, access);
        return;
    }
    log_debug(sampler->mux->log, "no PM sampling: %s", access.why.text);
    sampler->schedule.instrument_count = INSTRUMENT_PM;
    session->record.access = RECORD_ACCESS_FAILED;
    session->why = session->pm_why = access.why;
    session->pm_retry_ns = count_failure(session);
}

static void retry_pm(struct sampler *sampler)
{
    if (!session_has_pm(sampler) && sampler->session.pm &&
        clock_steady_ns() >= sampler->session.pm_retry_ns)
        sampler->schedule.instrument_count = INSTRUMENT_PM + (int)sampler->session.chip.set_count;
}

static void take_samples(void *context, const struct pc_samples *taken)
{
    const struct sampler *sampler = context;
    struct totals *totals = sampler->mux->totals;
    uint32_t device = sampler->gpu->device.ordinal;
    struct pc_samples samples = *taken;

    samples.cubin_crc =
        modules_crc_of_samples(&totals->hooks->modules, taken->cubin_crc, taken->function);
    if (!sampler->session.discards_samples && !primer_is_named(samples.function) &&
        !stale_samples_take(totals, device, &samples, sampler->session.undrained_from_ns))
        stalls_add(&totals->stalls, device, &samples, sampler->session.undrained_from_ns);
}

static void prepare_pm(struct sampler *sampler)
{
    struct session *session = &sampler->session;
    struct access access = device_choose_counters(&session->record, &session->chip);
    struct fault fault;

    if (access.state != RECORD_ACCESS_OK) {
        give_up_pm(sampler, access);
        return;
    }
    schedule_init(&sampler->schedule, (int)session->chip.set_count);
    if (!pm_create(&session->record, &session->chip, &fault, &session->pm))
        give_up_pm(sampler, device_access(&fault));
}

static bool prepare(struct sampler *sampler)
{
    struct pc_sink sink = { take_samples, sampler, &sampler->mux->totals->stalls.dropped };
    struct access access = device_support(&sampler->session.record);

    if (access.state == RECORD_ACCESS_OK && !(sampler->session.pc = pc_create(sink)))
        access = (struct access){ RECORD_ACCESS_FAILED, { "out of memory" } };
    if (access.state == RECORD_ACCESS_OK)
        prepare_pm(sampler);
    else
        session_release(sampler, access);
    return access.state == RECORD_ACCESS_OK;
}

static bool may_claim(const struct sampler *sampler)
{
    return session_is_possible(sampler) && clock_steady_ns() >= sampler->session.retry_ns &&
           !(sampler->session.is_abandoned && sampler->mux->hooks->destroying);
}

bool session_claim(struct sampler *sampler, struct slice slice)
{
    struct session *session = &sampler->session;

    if (!may_claim(sampler))
        return false;
    session->is_abandoned = false;
    bursts_finish(sampler->mux);
    if (!session->pc && !prepare(sampler))
        return false;
    if (session->lock < 0 && !lock_claim(session->record.uuid, &session->lock)) {
        session_release(sampler, (struct access){ .state = RECORD_ACCESS_OTHER_WARPTOP });
        return false;
    }
    retry_pm(sampler);
    return session_has_pm(sampler) && session_begin(sampler, slice);
}

bool session_hold(struct sampler *sampler)
{
    struct slice first = { .instrument = INSTRUMENT_PM, .interval_ns = slice_interval_ns(0) };

    if (sampler_instrument(sampler) != INSTRUMENT_NONE)
        return session_resume(sampler);
    return sampler->session.exact_context || session_claim(sampler, first) ||
           (!session_has_pm(sampler) && may_claim(sampler));
}

/* PC sampling covers one context at a time. */
static bool choose_context(struct sampler *sampler)
{
    struct contexts *contexts = &sampler->mux->hooks->contexts;
    struct context all[CONTEXTS_MAX];

    if (contexts_find(contexts, sampler->launching_context.handle, all))
        sampler->session.pc_context = sampler->launching_context;
    else if (contexts_list(contexts, sampler->gpu->device.ordinal, all))
        sampler->session.pc_context = (struct sampled_context){ .handle = all[0].handle };
    else
        return false;
    return sampler_enter_context(sampler->mux, sampler->session.pc_context.handle);
}

/* A CUPTI without PM sampling has not tried the counters yet. Beside another tool, PC sampling
 * would empty the trace. */
static bool counters_are_free(struct sampler *sampler)
{
    struct access access = device_try_counters(sampler->session.pc_context.handle);

    if (access.state != RECORD_ACCESS_OK)
        session_release(sampler, access);
    return access.state == RECORD_ACCESS_OK;
}

/* With the gate closed, for a CUPTI that cannot trace beside PC sampling. The launches are counted
 * by key, so a kernel is traced first, and the slices are brief. */
static bool pause_trace(struct mux *mux, struct fault *fault)
{
    struct totals *totals = mux->totals;

    if (!pc_excludes_trace())
        return true;
    if (totals->skipped.pc_slices == 0) {
        if (!trace_pause_kernels(fault))
            return false;
        skipped_totals_begin(totals, true);
    }
    totals->skipped.pc_slices++;
    return true;
}

static void resume_trace(struct mux *mux)
{
    struct totals *totals = mux->totals;
    struct fault fault;

    if (totals->skipped.pc_slices == 0)
        return;
    skipped_totals_credit(totals, false);
    if (--totals->skipped.pc_slices > 0)
        return;
    if (trace_resume_kernels(&fault))
        skipped_totals_end(totals);
    else
        log_stop(mux->log, "Kernels are no longer traced: after PC sampling, %s.",
                 fault_describe(&fault).text);
}

static bool begin_pc(struct sampler *sampler, unsigned period)
{
    struct session *session = &sampler->session;
    struct fault fault;

    if (!choose_context(sampler) || (!api.has_counters && !counters_are_free(sampler)))
        return false;

    bool is_ready = pause_trace(sampler->mux, &fault);
    session->pc_failed =
        !is_ready || !pc_enable(session->pc, session->pc_context.handle, period, &fault);
    if (session->pc_failed) {
        if (is_ready)
            resume_trace(sampler->mux);
        session->record.access = RECORD_ACCESS_FAILED;
        session->why = fault_describe(&fault);
        if (!session_has_pm(sampler))
            session_release(sampler, (struct access){ RECORD_ACCESS_FAILED, session->why });
        return false;
    }
    session->pc_from_ns = session->undrained_from_ns = clock_wall_ns();
    session->pc_until_ns = UINT64_MAX;
    sampler->mux->hooks->next_launch_is_slow = true;
    return true;
}

static bool begin_pm(struct sampler *sampler, struct slice slice)
{
    uint64_t began_ns = clock_steady_ns();
    struct fault fault;

    if (pm_enable(sampler->session.pm, (size_t)(slice.instrument - INSTRUMENT_PM),
                  slice.interval_ns, &fault)) {
        sampler->session.pm_why = (struct fault_text){ "" };
        schedule_opened(&sampler->schedule, clock_steady_ns() - began_ns);
        return true;
    }
    give_up_pm(sampler, device_access(&fault));
    return false;
}

bool session_begin(struct sampler *sampler, struct slice slice)
{
    struct session *session = &sampler->session;
    struct mux *mux = sampler->mux;
    bool is_pc = slice.instrument == INSTRUMENT_PC;

    bursts_finish(mux);
    if (mux->gate->abandoned ||
        !(is_pc ? begin_pc(sampler, slice.period) : begin_pm(sampler, slice)))
        return false;
    if (!session->pc_failed || mux->settings->instrument == SETTINGS_PM) {
        session->record.access = *session->pm_why.text ? RECORD_ACCESS_FAILED : RECORD_ACCESS_OK;
        session->why = session->pm_why;
    }
    session->record.sampler = is_pc ? RECORD_SAMPLER_STALLS : RECORD_SAMPLER_COUNTERS;
    if (is_pc)
        log_debug(mux->log, "slice of PC sampling, period 2^%u", slice.period);
    else
        log_debug(mux->log, "slice of PM set %d, interval %llu ns",
                  slice.instrument - INSTRUMENT_PM, (unsigned long long)slice.interval_ns);
    session->launches_at_slice = sampler->gpu->launches;
    session->calls_at_slice = mux->hooks->kernel_launches;
    schedule_began(&sampler->schedule, slice, clock_steady_ns());
    return true;
}

void session_drain(struct sampler *sampler)
{
    struct session *session = &sampler->session;
    struct fault fault;

    if (sampler_instrument(sampler) != INSTRUMENT_PC || session->must_restart)
        return;
    retry_pm(sampler);
    if (!pc_drain(session->pc, &fault)) {
        sampler_note_fault(sampler, &fault);
        session->pc_until_ns = clock_wall_ns();
        if (fault.result == CUPTI_ERROR_OUT_OF_MEMORY)
            schedule_overflowed(&sampler->schedule);
    }
    session->undrained_from_ns = MAX(session->undrained_from_ns, clock_wall_ns() - PC_LAG_NS);
}

void session_drain_all(struct sampler *sampler)
{
    struct session *session = &sampler->session;
    const struct stall_totals *stalls = &sampler->mux->totals->stalls;
    uint64_t began_ns = clock_steady_ns(), latest_ns = began_ns, now_ns = began_ns;

    if (sampler_instrument(sampler) != INSTRUMENT_PC || session->must_restart)
        return;
    /* If none comes for over two rounds of CUPTI's thread, an idle GPU has no more. */
    while (now_ns < MIN(latest_ns + PC_ROUND_NS * 5 / 2, began_ns + PC_LAG_NS)) {
        uint64_t taken = stalls->added + stalls->dropped;

        clock_sleep_ns(PC_ROUND_NS / 2);
        now_ns = clock_steady_ns();
        session_drain(sampler);
        if (stalls->added + stalls->dropped != taken)
            latest_ns = now_ns;
    }
    session->undrained_from_ns = clock_wall_ns();
    trace_consumer_collect(sampler->mux->totals, TRACE_FINISHED);
    row_stalls_settle(sampler->mux->totals);
}

void session_discard_samples(struct sampler *sampler)
{
    struct session *session = &sampler->session;

    if (sampler_instrument(sampler) == INSTRUMENT_PC)
        session->must_restart = session->discards_samples = true;
    session->pc_until_ns = MIN(session->pc_until_ns, clock_wall_ns());
}

static void leave_slice(struct sampler *sampler)
{
    struct session *session = &sampler->session;
    bool was_pm = sampler_instrument(sampler) >= INSTRUMENT_PM;

    if (sampler_pauses_trace(sampler))
        resume_trace(sampler->mux);
    schedule_began(&sampler->schedule, (struct slice){ .instrument = INSTRUMENT_NONE },
                   clock_steady_ns());
    session->pc_until_ns = MIN(session->pc_until_ns, clock_wall_ns());
    session->record.sampler = RECORD_SAMPLER_NONE;
    session->exact_context = NULL;
    session->must_restart = session->discards_samples = false;
    sampler->planned = (struct planned_burst){ 0 };
    if (session->fault.result != CUPTI_SUCCESS) {
        struct access failed = { RECORD_ACCESS_FAILED, fault_describe(&session->fault) };

        if (was_pm)
            give_up_pm(sampler, failed);
        else
            session_release(sampler, failed);
    }
    session->fault = (struct fault){ 0 };
}

void session_suspend(struct sampler *sampler)
{
    if (sampler_instrument(sampler) < INSTRUMENT_PM || sampler->schedule.is_suspended)
        return;
    bursts_finish(sampler->mux);
    pm_disable(sampler->session.pm);
    sampler->planned = (struct planned_burst){ 0 };
    schedule_suspended(&sampler->schedule);
    log_debug(sampler->mux->log, "PM suspended");
}

bool session_resume(struct sampler *sampler)
{
    if (!session_has_pm(sampler) && sampler_instrument(sampler) == INSTRUMENT_NONE)
        return session_hold(sampler);
    if (!sampler->schedule.is_suspended)
        return true;
    bursts_finish(sampler->mux);
    if (!begin_pm(sampler, sampler->schedule.slice)) {
        leave_slice(sampler);
        return false;
    }
    log_debug(sampler->mux->log, "PM resumed");
    return true;
}

void session_abandon(struct sampler *sampler)
{
    session_drain(sampler);
    leave_slice(sampler);
    sampler->session.is_abandoned = true;
}

void session_end(struct sampler *sampler)
{
    struct session *session = &sampler->session;

    bursts_finish(sampler->mux);
    session_drain(sampler);
    if (sampler->mux->gate->abandoned && sampler_is_in_context(sampler))
        return;
    if (sampler_instrument(sampler) == INSTRUMENT_PC) {
        pc_disable(session->pc, &session->fault);
    } else if (session->exact_context) {
        range_profiler_disable(session->exact);
    } else if (session->pm) {
        pm_disable(session->pm);
    }
    leave_slice(sampler);
}

bool session_begin_exact(struct sampler *sampler, CUcontext context, struct fault *fault)
{
    struct session *session = &sampler->session;

    if (session->exact_context != context)
        session_end(sampler);
    if (!sampler_enter_context(sampler->mux, context))
        return api_check(fault, "cuCtxSetCurrent", CUPTI_ERROR_INVALID_CONTEXT);
    if (!session->exact && !range_profiler_create(session->record.chip, fault, &session->exact))
        return false;
    if (sampler->mux->gate->abandoned)
        return api_check(fault, "waiting for the GPU", CUPTI_ERROR_NOT_READY);
    if (session->exact_context)
        return true;
    if (!range_profiler_enable(session->exact, context, fault))
        return false;
    session->exact_context = context;
    session->record.sampler = RECORD_SAMPLER_EXACT;
    return true;
}
