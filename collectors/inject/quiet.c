#include "collectors/inject/quiet.h"

#include "collectors/inject/serialize.h"
#include "collectors/policy/backoff.h"
#include "collectors/sampling/earlier_work.h"
#include "collectors/sampling/exact.h"
#include "collectors/sampling/mux.h"
#include "collectors/sampling/session.h"
#include "collectors/sampling/trace_throttle.h"
#include "collectors/totals/cutoff.h"
#include "collectors/totals/trace_consumer.h"

/* For running kernels, besides the time that their queue should take. */
#define DRAIN_NS         (250 * CLOCK_MS)
#define LONGEST_DRAIN_NS (2 * CLOCK_S)
/* For an open capture to end. */
#define CAPTURE_NS (100 * CLOCK_MS)
#define POLL_NS    (200 * CLOCK_US)

static bool end_samplers(struct mux *mux)
{
    uint64_t queue_ns = 0;

    SAMPLERS_EACH(sampler, mux) {
        queue_ns = MAX(queue_ns, sampler->gpu->queue_ns);
        if (!sampler_is_in_context(sampler))
            session_end(sampler);
    }
    mux_finish(mux, MIN(DRAIN_NS + queue_ns, LONGEST_DRAIN_NS));
    SAMPLERS_EACH(sampler, mux)
        if (sampler_is_in_context(sampler))
            return false;
    return !exact_open_since_ns(mux);
}

/* An open capture goes on, and the next cannot begin. The caller opens the gate. */
static bool await_captures(struct gate *gate)
{
    uint64_t deadline_ns = clock_steady_ns() + CAPTURE_NS;

    gate_hold_work(gate);
    while (gate->captures && clock_steady_ns() < deadline_ns)
        clock_sleep_ns(POLL_NS);
    return !gate->captures;
}

static bool worker_is_free(void *context)
{
    const struct collector *collector = context;
    const struct worker *worker = &collector->worker;

    return !worker->contexts_ending && !worker->finish.is_wanted && !worker->make_way.is_wanted &&
           !recorder_has_viewer(&collector->recorder);
}

/* Unlike a pause, it does not wait for earlier work to be ruled out, which may never be: it comes
 * once, and was seen to leave an earlier capture whole. */
static bool stop_trace(struct collector *collector)
{
    struct quiet *quiet = &collector->quiet;
    struct gate *gate = &collector->hooks.gate;

    if (quiet->has_stopped_trace || !trace_can_stop())
        return true;
    quiet->has_stopped_trace = await_captures(gate) &&
                               gate_close_patiently(gate, DRAIN_NS, worker_is_free, collector) &&
                               !gate->captures;
    if (quiet->has_stopped_trace)
        trace_stop();
    gate_open(gate);
    log_debug(&collector->log, quiet->has_stopped_trace ? "trace stopped" : "trace not stopped");
    return quiet->has_stopped_trace;
}

/* False leaves something for another try, although it may be quiet already. */
static bool go_quiet(struct collector *collector)
{
    struct hooks *hooks = &collector->hooks;
    struct mux *mux = &collector->mux;

    if (hooks->is_quiet)
        return stop_trace(collector);
    if (!end_samplers(mux) || !trace_throttle_interrupt(mux))
        return false;
    session_unlock_all(mux);
    /* Once it is quiet, launches cannot be made to wait for a flush that they outrun. */
    trace_consumer_collect(&collector->totals, TRACE_FINISHED);
    hooks->is_quiet = true;
    trace_set_discarding(&hooks->trace, true);
    event_timers_note_untimed(&hooks->timers, UINT64_MAX);
    SAMPLERS_EACH(sampler, mux)
        sampler->focus = NULL;
    collector->quiet.since_ns = clock_wall_ns();
    serialize(collector, SERIALIZE_ROUTINE);
    log_debug(&collector->log, "quiet");
    return stop_trace(collector);
}

/* As when the trace resumes, launches are kept out even if a thread stays waiting in the driver. */
static bool keep_launches_out(struct gate *gate)
{
    if (await_captures(gate))
        gate_close(gate, 0, GATE_CLOSING_NS);
    if (gate->captures)
        gate_open(gate);
    return gate->level != GATE_OPEN;
}

static void wake(struct collector *collector)
{
    struct hooks *hooks = &collector->hooks;
    struct fault fault;

    if (!keep_launches_out(&hooks->gate))
        return;
    trace_consumer_collect(&collector->totals, TRACE_FINISHED);
    trace_set_discarding(&hooks->trace, false);
    collector->mux.wants_zero = true;
    mux_follow_cutoff(&collector->mux);
    cutoff_forget_warmup(&collector->totals);
    if (collector->quiet.has_stopped_trace && !trace_restart(&fault))
        log_stop(&collector->log, "Kernels are no longer traced: on attaching again, %s.",
                 fault_describe(&fault).text);
    trace_describe_contexts();
    earlier_work_renew(&collector->mux);
    hooks->is_quiet = false;
    collector->quiet = (struct quiet){ .earlier_held_ns = gate_holds(&hooks->gate).total_ns,
                                       .earlier_lost = collector->totals.lost };
    gate_forget_longest(&hooks->gate);
    gate_open(&hooks->gate);
    serialize(collector, SERIALIZE_ROUTINE);
    log_debug(&collector->log, "awake");
}

void quiet_follow_viewers(struct collector *collector)
{
    struct quiet *quiet = &collector->quiet;

    if (recorder_has_viewer(&collector->recorder)) {
        if (collector->hooks.is_quiet)
            wake(collector);
    } else if (clock_steady_ns() >= quiet->retry_ns && !go_quiet(collector)) {
        quiet->retry_ns = clock_steady_ns() + backoff_ns(++quiet->failures);
    }
}
