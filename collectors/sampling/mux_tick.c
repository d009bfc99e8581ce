/* mux_tick.c: switches instruments on a timer, by where recent GPU time went, which keeps the
 * figures of a long run fresh. */
#include "collectors/sampling/mux.h"

#include "collectors/cupti/lock.h"
#include "collectors/sampling/bursts.h"
#include "collectors/sampling/demand.h"
#include "collectors/sampling/earlier_work.h"
#include "collectors/sampling/exact.h"
#include "collectors/sampling/mux_switch.h"
#include "collectors/sampling/session.h"
#include "collectors/sampling/trace_throttle.h"
#include "collectors/totals/skipped_totals.h"

/* Below this part of the time, a burst at a random moment would mostly see an idle GPU. */
#define SELDOM_BUSY 0.25

static void reschedule(struct sampler *sampler)
{
    struct schedule *schedule = &sampler->schedule;
    struct schedule_event event = mux_event(sampler);

    demand_of_gpu(sampler, &event);
    sampler->is_in_demand = false;
    for (int instrument = 0; instrument < schedule->instrument_count; instrument++)
        sampler->is_in_demand |= demands_press(&event.demands, instrument);

    struct plan plan = schedule_next(schedule, &event);
    /* Suspending and resuming can wait for the end of another GPU's burst. */
    if (plan.action != PLAN_SWITCH && (plan.action == PLAN_SUSPEND || schedule->is_suspended) &&
        sampler->mux->burst.is_running)
        return;
    if (!mux_carry_out(sampler, &event, &plan))
        return;
    schedule_followed(schedule, &event, &plan, 0);
    if (plan.burst && event.busy < SELDOM_BUSY) {
        sampler->planned.awaits_launch = true;
        sampler->mux->hooks->launches.is_sync_point_requested = true;
    } else if (plan.burst) {
        /* Opening the session took time, so the kernel's return is worked out afresh. */
        sampler->planned.at_ns =
            clock_steady_ns() + periodicity_wait_ns(&plan.awaited, clock_wall_ns(), plan.lead_ns);
    }
}

uint64_t mux_start_bursts(struct mux *mux)
{
    uint64_t next_ns = UINT64_MAX;

    SAMPLERS_EACH(sampler, mux) {
        if (sampler->planned.at_ns > clock_steady_ns())
            next_ns = MIN(next_ns, sampler->planned.at_ns);
        else if (sampler->planned.at_ns && !mux->burst.is_running && !exact_open_since_ns(mux))
            bursts_start(sampler);
    }
    return next_ns;
}

/* An idle GPU is left as it is. Exact capture keeps the counters for a slice, in case another
 * follows. */
static bool is_worth_rescheduling(const struct sampler *sampler, uint64_t now_ns)
{
    return session_is_possible(sampler) && !sampler->mux->is_warming_up &&
           !earlier_work_may_soon_end(sampler) &&
           (contexts_devices(&sampler->mux->hooks->contexts) >> sampler->gpu->device.ordinal & 1) &&
           sampler->gpu->launches && now_ns < sampler->last_launch_ns + COVERAGE_RECENT_NS &&
           !bursts_running(sampler) && !exact_open_since_ns(sampler->mux) &&
           now_ns >= sampler->captured_ns + SLICE_NS;
}

/* A slice that keeps the trace paused is half as long. */
static void tend_untraced_slice(struct sampler *sampler, uint64_t now_ns)
{
    skipped_totals_credit(sampler->mux->totals, false);
    if (now_ns >= sampler->schedule.began_ns + SLICE_NS / 2)
        mux_resume_trace(sampler);
}

void mux_tick(struct mux *mux)
{
    uint64_t now_ns = clock_steady_ns();
    bool can_sample = !mux->totals->gpus;

    totals_age(mux->totals, mux->last_tick_ns ? now_ns - mux->last_tick_ns : 0);
    mux->last_tick_ns = now_ns;
    exact_poll(mux);
    earlier_work_tick(mux);
    SAMPLERS_EACH(sampler, mux) {
        if (sampler->session.lock >= 0)
            lock_accept_queries(sampler->session.lock);
        if (mux_trace_is_silent(sampler) && now_ns >= sampler->schedule.began_ns + SLICE_NS &&
            mux_quiesce(sampler, MUX_TICK))
            gate_open(mux->gate);
        /* If it is still wanted, it is timed again by the newer records. */
        sampler->planned.at_ns = 0;
        if (sampler->gpu->launches != sampler->launches_at_tick)
            sampler->last_launch_ns = now_ns;
        sampler->launches_at_tick = sampler->gpu->launches;
        if (sampler_pauses_trace(sampler))
            tend_untraced_slice(sampler, now_ns);
        else if (is_worth_rescheduling(sampler, now_ns) && trace_throttle_allows_sampling(sampler))
            reschedule(sampler);
        can_sample |= session_is_possible(sampler);
    }
    mux->hooks->launches.allows_sync_points = can_sample && !mux->settings->trace_only &&
                                              !earlier_work_is_possible(mux) &&
                                              schedule_can_afford_sync_points(mux_budget_ns(mux));
}
