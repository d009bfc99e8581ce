#include "collectors/inject/worker.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "collectors/hooks/exit_hooks.h"
#include "collectors/hooks/nvtx.h"
#include "collectors/inject/quiet.h"
#include "collectors/inject/serialize.h"
#include "collectors/record/thread.h"
#include "collectors/sampling/bursts.h"
#include "collectors/sampling/mux.h"
#include "collectors/sampling/session.h"
#include "collectors/sampling/trace_throttle.h"
#include "collectors/totals/gpm_queue.h"
#include "collectors/totals/row_stalls.h"
#include "collectors/totals/skipped_totals.h"
#include "collectors/totals/stale_samples.h"
#include "collectors/totals/trace_consumer.h"

#define TICK_NS  (100 * CLOCK_MS)
#define WRITE_NS (180 * CLOCK_MS)
/* The most that the program waits for the worker at exit, to destroy a context, or to start a
 * profiler. */
#define TIMEOUT_NS (3 * CLOCK_S)
/* Of that, for running kernels: at exit, and before another profiler starts. */
#define EXIT_DRAIN_NS     (250 * CLOCK_MS)
#define MAKE_WAY_DRAIN_NS (2 * CLOCK_S)

/* A job that takes this long may let records pile up. */
#define SLOW_NS (200 * CLOCK_MS)

#define EXIT_REGISTRATIONS 16
#define MOST_REQUESTS      64 /* in a tick */

/* Handlers are handed no pointer of ours. */
static struct collector *started;

/* Has the worker do the job, once. A child of the process has no worker. */
static void have_done(struct collector *collector, struct last_job *job)
{
    int host_errno = errno, cancel_state;

    if (getpid() != collector->worker.pid || callbacks_ignore_thread ||
        atomic_exchange(&job->is_wanted, true))
        return;

    uint64_t deadline_ns = clock_steady_ns() + TIMEOUT_NS;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    gate_interrupt(&collector->hooks.gate);
    /* Before glibc 2.30, a semaphore can wait only by the wall clock, which may be set back. */
    while (sem_trywait(&job->done) != 0 && clock_steady_ns() < deadline_ns)
        clock_sleep_ns(CLOCK_MS);
    gate_abandon(&collector->hooks.gate);
    pthread_setcancelstate(cancel_state, NULL);
    errno = host_errno;
}

/* Waits while the worker ends the recording. It may be called more than once, and in a child. */
static void at_exit(void)
{
    have_done(started, &started->worker.finish);
}

void worker_make_way(void)
{
    if (started->worker.is_collecting)
        have_done(started, &started->worker.make_way);
}

/* Exit handlers run newest first, and CUDA's libraries add theirs as their parts are first used.
 * Ours must run before those, so it is registered again after each of the first few slices. */
static void stay_first_at_exit(struct collector *collector)
{
    struct worker *worker = &collector->worker;
    uint64_t digest = 1 + single_digest(&collector->single);

    SAMPLERS_EACH(sampler, &collector->mux)
        digest += 1 + sampler->schedule.began_ns + sampler->schedule.burst_ended_ns +
                  sampler->captured_ns;
    if (digest != worker->registered_for && worker->exit_registrations < EXIT_REGISTRATIONS) {
        worker->exit_registrations++;
        atexit(at_exit);
    }
    worker->registered_for = digest;
}

static void timed(struct mux *mux, const char *name, void (*job)(struct mux *mux))
{
    uint64_t began_ns = clock_steady_ns();

    job(mux);

    uint64_t took_ns = clock_steady_ns() - began_ns;
    if (took_ns >= SLOW_NS)
        log_debug(mux->log, "%s took %llu ms", name, (unsigned long long)(took_ns / CLOCK_MS));
}

static void read_trace(struct mux *mux)
{
    trace_consumer_collect(mux->totals, TRACE_RECENT);
}

static void gather(struct collector *collector)
{
    struct hooks *hooks = &collector->hooks;

    if (!collector->worker.is_collecting)
        return;
    for (uint32_t device = 0; device < RECORD_MAX_DEVICES; device++)
        if (contexts_devices(&hooks->contexts) >> device & 1)
            totals_gpu(&collector->totals, device);
    modules_note_correlation(&hooks->modules, hooks->latest_correlation);
    timed(&collector->mux, "reading the trace", read_trace);
    SAMPLERS_EACH(sampler, &collector->mux) {
        session_drain(sampler);
        if (sampler_instrument(sampler) == INSTRUMENT_PC)
            gpm_queue_watch(sampler->gpu);
    }
    stale_samples_settle(&collector->totals);
    row_stalls_settle(&collector->totals);
}

static void write_if_due(struct collector *collector)
{
    if (clock_steady_ns() < collector->worker.write_due_ns)
        return;
    serialize(collector, SERIALIZE_ROUTINE);
    collector->hooks.checkpoint.written_launches = collector->totals.consumer.recorded_calls;
    collector->worker.write_due_ns = clock_steady_ns() + WRITE_NS;
}

static void write_quickly(void *collector)
{
    serialize(collector, SERIALIZE_QUICK);
}

/* The program is waiting, so samples are left for the next tick. */
static void make_checkpoint(struct collector *collector)
{
    struct checkpoint *checkpoint = &collector->hooks.checkpoint;
    uint64_t request = checkpoint->requests;

    if (request <= checkpoint->met || bursts_are_urgent(&collector->mux))
        return;
    trace_consumer_collect(&collector->totals, TRACE_FINISHED);
    write_quickly(collector);
    checkpoint->met = request;
}

/* Keeps the screen live during a long wait for the GPU. */
static bool meanwhile(void *context)
{
    struct collector *collector = context;

    bursts_poll(&collector->mux);
    if (clock_steady_ns() >= collector->worker.write_due_ns + WRITE_NS &&
        !bursts_are_urgent(&collector->mux)) {
        gather(collector);
        write_if_due(collector);
    }
    return collector->worker.contexts_ending == 0;
}

static void log_held_time(struct collector *collector)
{
    uint64_t held_ms = gate_holds(&collector->hooks.gate).total_ns / CLOCK_MS;

    if (held_ms > collector->worker.logged_held_ms)
        log_debug(&collector->log, "held the program for %llu ms",
                  (unsigned long long)(held_ms - collector->worker.logged_held_ms));
    collector->worker.logged_held_ms = held_ms;
}

static bool is_sampling(const struct collector *collector)
{
    return collector->worker.is_collecting && !collector->hooks.gate.abandoned;
}

static void take_requests(struct collector *collector)
{
    struct record_request requests[MOST_REQUESTS];
    size_t count = recorder_take_requests(&collector->recorder, requests, MOST_REQUESTS);

    for (size_t i = 0; i < count; i++)
        if (requests[i].kind == RECORD_REQUEST_ZERO || !single_is_on(&collector->single))
            mux_request(&collector->mux, &requests[i]);
    mux_follow_cutoff(&collector->mux);
}

static void tick(struct collector *collector)
{
    log_held_time(collector);
    stacks_tick(&collector->hooks.stacks);
    gather(collector);
    if (collector->worker.is_collecting) {
        trace_throttle_tick(&collector->mux);
        mux_evict_keys(&collector->mux);
    }
    write_if_due(collector);
    if (collector->worker.is_collecting)
        take_requests(collector);
    if (is_sampling(collector) && single_is_on(&collector->single))
        single_tick(&collector->single);
    else if (is_sampling(collector))
        timed(&collector->mux, "rescheduling", mux_tick);
}

/* One round of work; it returns when the next is due. point is NULL unless a launch is parked. */
static uint64_t work(struct collector *collector, const struct sync_point *point)
{
    struct worker *worker = &collector->worker;
    struct mux *mux = &collector->mux;
    uint64_t cutoff_due_ns = UINT64_MAX;

    if (worker->is_collecting) {
        cutoff_due_ns = mux_follow_cutoff(mux);
        bursts_poll(mux);
        make_checkpoint(collector);
    }
    if (point) {
        if (is_sampling(collector) && single_is_on(&collector->single))
            single_sync_point(&collector->single, point);
        else if (is_sampling(collector))
            mux_sync_point(mux, point);
        stay_first_at_exit(collector);
        gate_release(mux->gate);
    }
    if (worker->is_collecting && mux->gate->abandoned)
        log_problem(mux->log, "Sampling stopped: warptop held the program for too long at once, "
                              "and will not risk that again. Launches are still traced.");
    if (worker->is_collecting && !mux->burst.is_running)
        timed(mux, "reading a burst", bursts_finish);
    if (clock_steady_ns() >= worker->tick_due_ns &&
        !(worker->is_collecting && bursts_are_urgent(mux))) {
        tick(collector);
        worker->tick_due_ns = clock_steady_ns() + TICK_NS;
    }

    uint64_t start_ns = is_sampling(collector) ? mux_start_bursts(mux) : UINT64_MAX;
    if (worker->is_collecting)
        sampler_enter_context(mux, NULL);
    stay_first_at_exit(collector);
    if (!worker->is_collecting) {
        session_unlock_all(mux);
        return worker->tick_due_ns;
    }
    return bursts_are_urgent(mux)
               ? bursts_due_ns(mux)
               : MIN(MIN(worker->tick_due_ns, start_ns), MIN(cutoff_due_ns, bursts_due_ns(mux)));
}

/* A round of work while the collector is quiet. */
static uint64_t rest(struct collector *collector)
{
    struct hooks *hooks = &collector->hooks;

    gate_release(&hooks->gate);
    if (collector->worker.is_collecting) {
        make_checkpoint(collector);
        modules_note_correlation(&hooks->modules, hooks->latest_correlation);
        modules_store(&hooks->modules, recorder_store_cubin, &collector->recorder);
    }
    return clock_steady_ns() + TICK_NS;
}

static void follow_viewers(struct collector *collector)
{
    struct worker *worker = &collector->worker;

    if (!worker->is_collecting || clock_steady_ns() < worker->viewers_due_ns)
        return;
    quiet_follow_viewers(collector);
    sampler_enter_context(&collector->mux, NULL);
    worker->viewers_due_ns = clock_steady_ns() + TICK_NS / 2;
}

/* Ends the slices and takes the last records. */
static void wind_down(struct collector *collector, uint64_t drain_ns)
{
    struct mux *mux = &collector->mux;
    struct sync_point unserved;

    collector->hooks.launches.allows_sync_points = false;
    if (gate_await_sync_point(mux->gate, 0, &unserved))
        gate_release(mux->gate);
    if (collector->worker.is_collecting) {
        single_finish(&collector->single);
        mux_finish(mux, drain_ns);
        nvtx_finish();
        trace_consumer_collect_all(mux->totals);
        stale_samples_settle(mux->totals);
        row_stalls_settle(mux->totals);
        if (skipped_totals_paused_ns(mux->totals))
            skipped_totals_credit(mux->totals, true);
        sampler_enter_context(mux, NULL);
    }
}

/* From now on, no CUPTI call is made and no thread waits. */
static void stop_collecting(void *context)
{
    struct collector *collector = context;

    collector->worker.is_collecting = false;
    collector->log.has_stopped = true;
    collector->hooks.is_stopped = true;
    gate_abandon(&collector->hooks.gate);
}

/* Never with cuptiFinalize, which makes running graphs fail. */
static void make_way(struct collector *collector)
{
    wind_down(collector, MAKE_WAY_DRAIN_NS);
    if (collector->worker.is_collecting) {
        collector->hooks.is_stopped = true;
        api.cuptiUnsubscribe(collector->hooks.subscriber);
        trace_stop();
        trace_consumer_collect_all(&collector->totals);
        log_stop(&collector->log,
                 "Later launches are missing: the program started a profiler of its own, and "
                 "warptop stepped aside. Turn that profiler off to see the whole run.");
        stop_collecting(collector);
        write_quickly(collector);
    }
    sem_post(&collector->worker.make_way.done);
}

static void finish(struct collector *collector)
{
    wind_down(collector, EXIT_DRAIN_NS);
    collector->worker.is_collecting = false;
    collector->hooks.is_stopped = true;
    log_held_time(collector);
    stacks_log_cost(&collector->hooks.stacks, &collector->log);
    serialize(collector, SERIALIZE_LAST);
}

static void *run(void *context)
{
    struct collector *collector = context;
    struct worker *worker = &collector->worker;
    CUstreamCaptureMode relaxed = CU_STREAM_CAPTURE_MODE_RELAXED;
    bool is_relaxed = false, has_made_way = false;
    uint64_t due_ns = 0;

    callbacks_ignore_thread = true;
    pthread_setname_np(pthread_self(), "warptop");
    while (!worker->finish.is_wanted) {
        struct sync_point point;
        bool has_parked = gate_await_sync_point(&collector->hooks.gate, due_ns, &point);

        pthread_mutex_lock(&worker->mutex);
        /* Otherwise its calls would break the program's captures. CUDA is up once it has a context.
         */
        if (!is_relaxed && worker->is_collecting &&
            (collector->settings.is_late || contexts_devices(&collector->hooks.contexts)))
            is_relaxed = api.cuThreadExchangeStreamCaptureMode(&relaxed) == CUDA_SUCCESS;
        due_ns = collector->hooks.is_quiet ? rest(collector)
                                           : work(collector, has_parked ? &point : NULL);
        if (collector->settings.is_late)
            follow_viewers(collector);
        if (worker->make_way.is_wanted && !has_made_way) {
            make_way(collector);
            has_made_way = true;
        }
        pthread_mutex_unlock(&worker->mutex);
    }
    pthread_mutex_lock(&worker->mutex);
    finish(collector);
    pthread_mutex_unlock(&worker->mutex);
    sem_post(&worker->finish.done);
    return NULL;
}

/* The program's thread does the worker's part, since CUPTI must be done with the context first. */
static void on_context_ending(void *listener, CUcontext context, unsigned own)
{
    struct collector *collector = listener;
    struct worker *worker = &collector->worker;
    struct timespec deadline = clock_timespec(clock_wall_ns() + TIMEOUT_NS);
    int cancel_state;

    /* Cancelled here, the thread would take the worker's mutex with it. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    worker->contexts_ending++;
    contexts_meet_if_unknown(&collector->hooks.contexts, context);
    if (pthread_mutex_timedlock(&worker->mutex, &deadline) == 0) {
        callbacks_ignore_thread = true;
        if (worker->is_collecting) {
            single_context_ending(&collector->single, context, own);
            mux_context_ending(&collector->mux, context, own);
        }
        callbacks_ignore_thread = false;
        pthread_mutex_unlock(&worker->mutex);
    } else {
        log_stop(&collector->log,
                 "Collection stopped: a context was destroyed while warptop was busy with it.");
        stop_collecting(collector);
    }
    worker->contexts_ending--;
    pthread_setcancelstate(cancel_state, NULL);
}

void worker_init(struct collector *collector)
{
    started = collector;
    pthread_mutex_init(&collector->worker.mutex, NULL);
    sem_init(&collector->worker.finish.done, 0, 0);
    sem_init(&collector->worker.make_way.done, 0, 0);
    callbacks_init(&collector->hooks, &collector->settings, &collector->log,
                   (struct callbacks_listener){ on_context_ending, stop_collecting, collector });
    mux_init(&collector->mux, &collector->hooks, &collector->totals,
             (struct mux_worker){ meanwhile, write_quickly, collector });
    single_init(&collector->single, &collector->mux);
}

void worker_start(struct collector *collector, bool is_collecting)
{
    collector->worker.is_collecting = is_collecting;
    trace_throttle_init(&collector->mux);
    collector->hooks.launches.allows_sync_points = !collector->settings.trace_only &&
                                                   !collector->settings.is_late &&
                                                   !single_is_on(&collector->single);
    collector->worker.pid = getpid();
    if (thread_start(run, collector, NULL)) {
        exit_hooks_install(at_exit);
    } else {
        stop_collecting(collector);
        log_stderr("warptop: not recording process %d: cannot start a thread\n", (int)getpid());
    }
}

void worker_forget(void)
{
    started->hooks.is_stopped = true;
    /* The locks would otherwise outlive the parent for as long as this child does. */
    session_unlock_all(&started->mux);
}
