#include "collectors/sampling/trace_throttle.h"

#include "collectors/cupti/pc.h"
#include "collectors/record/request.h"
#include "collectors/sampling/bursts.h"
#include "collectors/sampling/earlier_work.h"
#include "collectors/sampling/exact.h"
#include "collectors/sampling/mux_switch.h"
#include "collectors/sampling/session.h"
#include "collectors/totals/cutoff.h"
#include "collectors/totals/skipped_totals.h"
#include "collectors/totals/trace_consumer.h"

/* A span with more of its time held says little about the trace. */
#define MOST_HELD_SHARE 0.1
/* A viewer that has been silent for so long has left. */
#define WATCHED_NS (CLOCK_S * 2 * RECORD_REQUEST_REPEAT_S)

/* By NVIDIA's release notes, an earlier CUPTI may deadlock as the kernel trace is disabled. That is
 * risked only for whoever asks. */
static bool may_pause(const struct settings *settings)
{
    return settings->overhead_pct < SETTINGS_TRACE_ALL_PCT &&
           (settings->overhead_is_given || api.cupti_version >= RECORD_CUPTI_13_0_UPDATE_1);
}

void trace_throttle_init(struct mux *mux)
{
    mux->throttle.may_pause = may_pause(mux->settings);
    mux->hooks->skipped.may_pause =
        mux->throttle.may_pause || (pc_excludes_trace() && !mux->settings->trace_only);
    trace_throttle_renew(mux);
    if (mux->settings->overhead_is_bad)
        log_problem(mux->log, "Every launch is traced: " RECORD_ENV_OVERHEAD " is not %s.",
                    SETTINGS_OVERHEAD_WANTED);
}

void trace_throttle_renew(struct mux *mux)
{
    struct trace_throttle *throttle = &mux->throttle;

    if (!throttle->duty.is_paused)
        duty_cycle_init(&throttle->duty, mux->settings->overhead_pct,
                        mux->settings->overhead_is_given ? 0 : DUTY_CYCLE_GRACE_NS,
                        clock_steady_ns());
}

static struct trace_work work_between(struct mux *mux, struct pace_mark from,
                                      struct pace_mark until)
{
    uint64_t ns = until.at_ns - MIN(from.at_ns, until.at_ns);

    return (struct trace_work){
        .ns = (double)ns - (double)gate_held_between(mux->gate, from.at_ns, until.at_ns),
        .calls = (double)(until.calls - from.calls),
    };
}

/* As the trace is switched. It begins the next span. */
static struct trace_span end_span(struct mux *mux)
{
    struct pace *pace = &mux->totals->host.pace;

    host_totals_take(&mux->totals->host, cutoff_ns(mux->totals));

    uint64_t now_ns = clock_wall_ns();
    struct trace_span span = {
        .whole = work_between(mux, (struct pace_mark){ pace->from_ns, 0 },
                              (struct pace_mark){ now_ns, pace->calls }),
        .steps = work_between(mux, pace->first_wait, pace->last_wait),
        .nominal_ns = totals_nominal_cost_ns(mux->totals),
    };

    span.is_disturbed = mux->throttle.was_interrupted ||
                        span.whole.ns < (1 - MOST_HELD_SHARE) * (double)(now_ns - pace->from_ns);
    *pace = (struct pace){ .from_ns = now_ns };
    return span;
}

static bool close_gate(struct mux *mux)
{
    return gate_close_patiently(mux->gate, CLOCK_MS, mux->worker.meanwhile, mux->worker.worker);
}

static bool trace_is_needed(struct mux *mux)
{
    SAMPLERS_EACH(sampler, mux)
        if (sampler_is_in_context(sampler) || bursts_running(sampler) ||
            sampler->gpu->bursts.oldest)
            return true;
    return exact_open_since_ns(mux) || mux->gate->captures;
}

/* A process that another has kept from the counters has nothing to search with. */
static bool is_in_demand(struct mux *mux)
{
    SAMPLERS_EACH(sampler, mux)
        if (sampler->is_in_demand && sampler->session.lock >= 0)
            return true;
    return false;
}

static void pause_trace(struct mux *mux)
{
    struct trace_throttle *throttle = &mux->throttle;
    struct fault fault;

    if (!close_gate(mux) || mux->gate->captures) {
        duty_cycle_timed_out(&throttle->duty, clock_steady_ns());
    } else if (trace_pause_kernels(&fault)) {
        skipped_totals_begin(mux->totals, false);
        duty_cycle_paused(&throttle->duty, clock_steady_ns(), clock_wall_ns());
        trace_cost_add_traced(&mux->totals->cost, end_span(mux));
        throttle->was_interrupted = false;
    } else {
        throttle->may_pause = false;
        log_problem(mux->log, "Every launch is traced, whatever that costs: %s.",
                    fault_describe(&fault).text);
    }
    gate_open(mux->gate);
    log_debug(mux->log, throttle->duty.is_paused ? "trace paused" : "trace not paused");
    if (throttle->duty.is_paused)
        SAMPLERS_EACH(sampler, mux)
            session_suspend(sampler);
}

/* A thread that waits in the driver must not keep the trace off. Launches are held back even if the
 * gate does not close. */
static void resume_trace(struct mux *mux)
{
    struct trace_throttle *throttle = &mux->throttle;
    struct fault fault;

    close_gate(mux);

    /* A capture resumes the trace before it begins, so one is open only after a failure. */
    bool is_allowed = !mux->gate->captures;
    bool resumed = is_allowed && trace_resume_kernels(&fault);
    if (resumed) {
        skipped_totals_end(mux->totals);
        trace_cost_add_pause(&mux->totals->cost, end_span(mux));
    }
    gate_open(mux->gate);
    skipped_totals_credit(mux->totals, false);
    if (resumed) {
        duty_cycle_traces(&throttle->duty, clock_steady_ns());
        throttle->awaits_records = true;
        /* Otherwise bursts would be timed for the ends of pauses, when none can start. */
        TABLE_EACH(row, mux->totals->rows.table)
            row->periodicity = (struct periodicity){ 0 };
        log_debug(mux->log, "trace resumed");
    } else if (is_allowed) {
        throttle->may_pause = false;
        duty_cycle_timed_out(&throttle->duty, clock_steady_ns() + DUTY_CYCLE_PERIOD_NS);
        log_stop(mux->log, "Kernels went untraced for longer than they should: %s.",
                 fault_describe(&fault).text);
    }
}

static void charge(struct mux *mux, uint64_t now_ns)
{
    struct trace_throttle *throttle = &mux->throttle;
    uint64_t nominal_ns = totals_nominal_cost_ns(mux->totals);
    uint64_t held_ns = MAX(gate_holds(mux->gate).total_ns, throttle->held_ns);
    double tracing_ns =
        trace_cost_factor(&mux->totals->cost) * (double)(nominal_ns - throttle->nominal_ns);

    duty_cycle_update(&throttle->duty, now_ns,
                      (struct duty_cycle_costs){ tracing_ns, held_ns - throttle->held_ns,
                                                 throttle->is_searching });
    throttle->awaits_records &= nominal_ns == throttle->nominal_ns;
    throttle->nominal_ns = nominal_ns;
    throttle->held_ns = held_ns;
}

/* Rows' shares of a graph are right only once its last traced launch has all its records. */
static void tend_pause(struct mux *mux)
{
    const struct totals *totals = mux->totals;

    if (totals->consumer.complete_ns >= totals->skipped.latest_pause.start_ns)
        skipped_totals_credit(mux->totals, !totals->consumer.is_partial);
}

/* Round a pause of the trace, a copy or memset may never get its times. Its buffer is then held
 * back while later ones come, and nothing after it counts as complete. Forcing it out costs nothing
 * once the GPUs are idle. */
static void free_stuck_records(struct mux *mux)
{
    const struct trace_consumer *consumer = &mux->totals->consumer;
    uint64_t late_ns = clock_wall_ns() - MIN(consumer->complete_ns, clock_wall_ns());
    bool is_stuck = skipped_totals_paused_ns(mux->totals) && consumer->is_partial &&
                    consumer->stalled_ns < SLICE_NS / 2 && !exact_open_since_ns(mux);

    SAMPLERS_EACH(sampler, mux)
        is_stuck &= late_ns > SLICE_NS + 2 * sampler->gpu->queue_ns;
    if (!is_stuck)
        return;
    SAMPLERS_EACH(sampler, mux)
        is_stuck = is_stuck && mux_quiesce(sampler, MUX_OBLIGED);
    if (is_stuck && consumer->is_partial) {
        log_debug(mux->log, "forcing out a record that will not finish");
        trace_consumer_collect(mux->totals, TRACE_FORCED);
        GPUS_EACH(gpu, mux->totals)
            gpu->bursts.incomplete = false;
    }
    gate_open(mux->gate);
}

void trace_throttle_tick(struct mux *mux)
{
    struct trace_throttle *throttle = &mux->throttle;
    struct duty_cycle *duty = &throttle->duty;
    uint64_t now_ns = clock_steady_ns();

    if (!throttle->may_pause && !duty->is_paused) {
        throttle->awaits_records = false;
        return;
    }
    free_stuck_records(mux);
    charge(mux, now_ns);
    throttle->may_pause &= !mux->gate->abandoned;
    /* Behind a deep queue of untraced work, the span has yet to begin on the GPU. Beside earlier
     * work it cannot end. */
    if ((throttle->awaits_records || earlier_work_is_possible(mux)) && !duty->is_paused)
        duty_cycle_traces(duty, now_ns);

    bool is_due = throttle->may_pause && duty_cycle_wants_pause(duty);
    throttle->is_searching = is_due && is_in_demand(mux) && duty_cycle_allows_search(duty);
    if (throttle->may_pause ? duty_cycle_wants_resume(duty)
                            : duty->is_paused && now_ns >= duty->not_before_ns)
        resume_trace(mux);
    else if (duty->is_paused)
        tend_pause(mux);
    else if (is_due && !throttle->is_searching && !trace_is_needed(mux))
        pause_trace(mux);
}

/* Just after a pause, untraced work may still be queued. Before one, new bursts would put it off
 * for ever, and a slice that needs the trace has to run its course. */
bool trace_throttle_allows_sampling(const struct sampler *sampler)
{
    const struct trace_throttle *throttle = &sampler->mux->throttle;

    if (sampler_is_in_context(sampler) && !throttle->duty.is_paused)
        return true;
    if (throttle->duty.is_paused || throttle->awaits_records)
        return false;
    return !throttle->may_pause || !duty_cycle_wants_pause(&throttle->duty) ||
           throttle->is_searching;
}

bool trace_throttle_interrupt(struct mux *mux)
{
    struct trace_throttle *throttle = &mux->throttle;

    throttle->was_interrupted = true;
    if (throttle->duty.is_paused)
        resume_trace(mux);
    else
        duty_cycle_traces(&throttle->duty, clock_steady_ns());
    return !throttle->duty.is_paused;
}

void trace_throttle_hurry(struct mux *mux, bool is_repeated)
{
    if (duty_cycle_watch(&mux->throttle.duty, WATCHED_NS) && is_repeated)
        return;
    duty_cycle_hurry(&mux->throttle.duty);
    trace_throttle_interrupt(mux);
}
