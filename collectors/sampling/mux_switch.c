#include "collectors/sampling/mux_switch.h"

#include "collectors/sampling/earlier_work.h"
#include "collectors/sampling/quiesce.h"
#include "collectors/sampling/session.h"
#include "collectors/totals/trace_consumer.h"

/* Waiting for a flush is the trace's cost, and would go on with no sampler. */
static uint64_t charged_ns(struct mux *mux)
{
    return gate_holds(mux->gate).total_ns - mux->hooks->trace.flush_held_ns;
}

uint64_t mux_budget_ns(struct mux *mux)
{
    uint64_t now_ns = clock_steady_ns(), held_ns = MAX(charged_ns(mux), mux->settled_ns);

    budget_spend(&mux->budget, BUDGET_HELD, now_ns, held_ns - mux->settled_ns);
    mux->settled_ns = held_ns;
    /* Whoever asks for --exact has chosen figures over speed. */
    return mux->settings->exact ? BUDGET_HELD.full_ns
                                : budget_left_ns(&mux->budget, BUDGET_HELD, now_ns);
}

struct schedule_event mux_event(const struct sampler *sampler)
{
    unsigned all = (1U << sampler->schedule.instrument_count) - 1;
    bool lacks_pc = sampler->session.pc_failed || earlier_work_refusal(sampler);

    return (struct schedule_event){
        .now_ns = clock_steady_ns(),
        .budget_ns = mux_budget_ns(sampler->mux),
        .queue_ns = sampler->gpu->queue_ns,
        .backlog_ns = trace_consumer_backlog_ns(sampler->mux->totals),
        .program_waits = sampler->mux->hooks->waits != sampler->waits_at_timeout,
        .usable = lacks_pc ? all & ~(1U << INSTRUMENT_PC) : all,
        .pc_pauses_trace = pc_excludes_trace(),
        .is_spoiled = sampler->session.must_restart,
    };
}

void mux_exempt_held_time(struct mux *mux)
{
    mux->settled_ns = MAX(charged_ns(mux), mux->settled_ns);
}

void mux_refill_budget(struct mux *mux)
{
    mux->budget = (struct budget){ 0 };
    mux->settled_ns = charged_ns(mux);
}

/* Launches are counted for the process, so this can only be told with a single GPU. */
bool mux_trace_is_silent(const struct sampler *sampler)
{
    const struct totals *totals = sampler->mux->totals;

    return sampler_instrument(sampler) == INSTRUMENT_PC &&
           sampler->gpu->launches == sampler->session.launches_at_slice &&
           totals->hooks->kernel_launches > sampler->session.calls_at_slice &&
           !totals->consumer.is_partial && totals->gpus == sampler->gpu && !sampler->gpu->next;
}

static bool quiesce_within(struct sampler *sampler, uint64_t timeout_ns)
{
    struct mux *mux = sampler->mux;

    if (timeout_ns == 0) {
        if (sampler->schedule.timeouts == 0)
            sampler->refusal = RECORD_REFUSAL_BUDGET;
        return false;
    }
    sampler->refusal = quiesce(sampler, timeout_ns);
    if (sampler->refusal != RECORD_REFUSAL_NONE) {
        log_debug(mux->log, "not quiesced within %llu ms, cause %u",
                  (unsigned long long)(timeout_ns / CLOCK_MS), sampler->refusal);
        schedule_quiesce_timed_out(&sampler->schedule, clock_steady_ns());
        sampler->waits_at_timeout = mux->hooks->waits;
        return false;
    }
    schedule_quiesced(&sampler->schedule);

    uint64_t drained_ns = clock_wall_ns();
    trace_consumer_collect(mux->totals, TRACE_FINISHED);
    event_timers_note_quiesced(&mux->hooks->timers, sampler->gpu->device.ordinal, drained_ns,
                               !mux->hooks->skipped.is_paused && !pc_excludes_trace());
    sampler->gpu->bursts.incomplete = false;
    earlier_work_note_quiesced(sampler);
    if (mux_trace_is_silent(sampler)) {
        totals_add_lost(mux->totals, mux->hooks->kernel_launches - sampler->session.calls_at_slice);
        session_end(sampler);
        session_release(sampler, (struct access){ .state = RECORD_ACCESS_BUSY });
    }
    return true;
}

bool mux_quiesce(struct sampler *sampler, enum mux_occasion occasion)
{
    struct schedule_event event = mux_event(sampler);

    /* That is no timeout, and must not put later tries off. */
    if (earlier_work_refusal(sampler))
        return false;
    if (occasion == MUX_OBLIGED)
        event.budget_ns = BUDGET_HELD.full_ns;

    uint64_t timeout_ns =
        schedule_quiesce_timeout_ns(&sampler->schedule, &event, occasion != MUX_TICK);
    if (timeout_ns && occasion == MUX_TICK)
        quiesce_await_launch_gap(sampler);
    if (!quiesce_within(sampler, timeout_ns))
        return false;
    /* The GPU worked throughout, so the program lost at most its lead on the queue. */
    if (occasion == MUX_SYNC_POINT)
        sampler->mux->settled_ns += (clock_steady_ns() - event.now_ns) / 4 * 3;
    return true;
}

bool mux_switch(struct sampler *sampler, struct slice slice)
{
    bool is_pc = slice.instrument == INSTRUMENT_PC;
    bool has_counters = is_pc && session_resume(sampler);

    session_end(sampler);

    bool has_begun = has_counters && clock_steady_ns() >= sampler->session.retry_ns &&
                     session_begin(sampler, slice);
    gate_open(sampler->mux->gate);
    return is_pc ? has_begun : session_claim(sampler, slice);
}

/* A tick does whatever it can before it holds the program. */
static bool quiesce_for_tick(struct sampler *sampler, struct slice slice)
{
    bool is_pc = slice.instrument == INSTRUMENT_PC;

    if (is_pc && !session_resume(sampler))
        return false;
    if (!sampler_is_in_context(sampler))
        session_end(sampler);
    return !(sampler_is_in_context(sampler) || is_pc) || mux_quiesce(sampler, MUX_TICK);
}

bool mux_carry_out(struct sampler *sampler, const struct schedule_event *event,
                   const struct plan *plan)
{
    if (plan->action == PLAN_SUSPEND)
        session_suspend(sampler);
    if (plan->action == PLAN_SEPARATE)
        session_drain_all(sampler);
    if (plan->action == PLAN_SWITCH &&
        !((event->is_quiesced || quiesce_for_tick(sampler, plan->slice)) &&
          mux_switch(sampler, plan->slice)))
        return false;
    return !plan->burst || session_resume(sampler);
}

void mux_resume_trace(struct sampler *sampler)
{
    struct slice first = { .instrument = INSTRUMENT_PM, .interval_ns = slice_interval_ns(0) };

    if (sampler_pauses_trace(sampler) && mux_quiesce(sampler, MUX_OBLIGED))
        mux_switch(sampler, first);
}
