#include "collectors/inject/quiet.h"

#include "collectors/inject/serialize.h"
#include "collectors/policy/backoff.h"
#include "collectors/sampling/exact.h"
#include "collectors/sampling/mux.h"
#include "collectors/sampling/session.h"
#include "collectors/sampling/trace_throttle.h"
#include "collectors/totals/cutoff.h"
#include "collectors/totals/trace_consumer.h"

/* For running kernels, besides the time that their queue should take. */
#define DRAIN_NS         (250 * CLOCK_MS)
#define LONGEST_DRAIN_NS (2 * CLOCK_S)
/* For the program's threads to leave the driver. */
#define CLOSING_NS (20 * CLOCK_MS)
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

/* As for a pause of the trace, launches are kept out even if a thread stays waiting in the driver.
 * On success the caller opens the gate. */
static bool keep_launches_out(struct gate *gate)
{
    uint64_t deadline_ns = clock_steady_ns() + CAPTURE_NS;

    /* An open capture goes on, and the next cannot begin. */
    gate_hold_work(gate);
    while (gate->captures && clock_steady_ns() < deadline_ns)
        clock_sleep_ns(POLL_NS);
    if (!gate->captures)
        gate_close(gate, 0, CLOSING_NS);
    if (gate->captures)
        gate_open(gate);
    return gate->level != GATE_OPEN;
}

static bool go_quiet(struct collector *collector)
{
    struct hooks *hooks = &collector->hooks;
    struct mux *mux = &collector->mux;

    if (!end_samplers(mux) || !trace_throttle_interrupt(mux) || !keep_launches_out(&hooks->gate))
        return false;
    hooks->is_quiet = true;
    trace_stop();
    gate_open(&hooks->gate);
    trace_consumer_collect(&collector->totals, TRACE_FINISHED);
    event_timers_note_untimed(&hooks->timers, UINT64_MAX);
    session_unlock_all(mux);
    SAMPLERS_EACH(sampler, mux)
        sampler->focus = NULL;
    collector->quiet.since_ns = clock_wall_ns();
    serialize(collector, SERIALIZE_ROUTINE);
    log_debug(&collector->log, "quiet");
    return true;
}

static void wake(struct collector *collector)
{
    struct hooks *hooks = &collector->hooks;
    struct fault fault;

    if (!keep_launches_out(&hooks->gate))
        return;
    trace_consumer_collect(&collector->totals, TRACE_FINISHED);
    collector->mux.wants_zero = true;
    mux_follow_cutoff(&collector->mux);
    cutoff_forget_warmup(&collector->totals);
    if (!trace_restart(&fault))
        log_stop(&collector->log, "Kernels are no longer traced: on attaching again, %s.",
                 fault_describe(&fault).text);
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

    if (recorder_has_viewer(&collector->recorder) != collector->hooks.is_quiet)
        return;
    if (collector->hooks.is_quiet)
        wake(collector);
    else if (clock_steady_ns() >= quiet->retry_ns && !go_quiet(collector))
        quiet->retry_ns = clock_steady_ns() + backoff_ns(++quiet->failures);
}
