/* sampler.h: the state of the multiplexer, which shares each GPU's counters in time slices between
 * PC sampling, PM sampling and exact capture. Only the worker uses this folder. Each part names the
 * one module that writes it; docs/architecture.md draws the states. */
#pragma once

#include "collectors/cupti/pm.h"
#include "collectors/cupti/range_profiler.h"
#include "collectors/policy/duty_cycle.h"
#include "collectors/policy/schedule.h"
#include "collectors/record/clock.h"
#include "collectors/totals/totals.h"

#define EARLIER_WORK_THREADS 4096

struct sampled_context {
    CUcontext handle;
    uint32_t id; /* as in trace records; 0 if unknown */
};

/* One GPU's counters. */
struct sampler {
    struct mux *mux;
    struct gpu *gpu;
    struct schedule schedule; /* policy/schedule.c; its slice is the present one */

    /* session.c */
    struct session {
        struct record_device record; /* with what came of asking for the counters */
        struct fault_text why;       /* goes with record.access */
        struct chip chip;
        struct pm_sampler *pm;
        struct pc_sampler *pc;
        struct range_profiler *exact; /* NULL until it is first needed */
        CUcontext exact_context;      /* while it is enabled; the schedule then has no slice */
        int lock;                     /* or -1 */
        unsigned failures;
        uint64_t failed_ns, retry_ns; /* steady clock */
        uint64_t launches_at_slice, calls_at_slice;
        bool must_restart;  /* the instrument has overflowed or failed */
        struct fault fault; /* how it failed; zero after an overflow */

        struct sampled_context pc_context;
        uint64_t pc_from_ns, pc_until_ns; /* the latest slice of PC sampling; wall clock */
        uint64_t undrained_from_ns;       /* no sample still to come is older */
        bool discards_samples;            /* this slice of PC sampling began in the warm-up */
        bool is_abandoned; /* its instrument keeps the counters until its context is gone */
        bool pc_failed;
        struct fault_text pm_why; /* why PM sampling is given up while PC sampling goes on */
        uint64_t pm_retry_ns;
    } session;

    /* mux_tick.c plans it; starting a burst or ending the slice clears it. */
    struct planned_burst {
        uint64_t at_ns; /* steady clock; or 0 */
        bool awaits_launch;
    } planned;

    /* exact.c */
    uint64_t captured_ns; /* steady clock */

    /* mux_switch.c */
    enum record_refusal refusal; /* why the latest try to quiesce failed, if it did */
    uint64_t waits_at_timeout;

    /* mux_sync_point.c */
    struct sampled_context launching_context; /* of the latest sync point */
    const struct launch_key *latest_pc_key;   /* to have been given launches under PC sampling */

    /* mux_tick.c */
    bool is_in_demand; /* heavy rows lacked figures at the latest tick that could sample */
    uint64_t launches_at_tick;
    uint64_t last_launch_ns; /* steady clock, of the tick that saw it */

    /* mux.c */
    struct row *focus; /* the one that is selected on the screen, or NULL */
};

/* What the worker does for the multiplexer. */
struct mux_worker {
    /* Runs often during each wait for the GPU, and cuts that short by returning false. */
    bool (*meanwhile)(void *worker);
    void (*write_recording)(void *worker);
    void *worker;
};

struct mux {
    const struct settings *settings;
    struct log *log;
    struct hooks *hooks;
    struct gate *gate;
    struct totals *totals;
    struct mux_worker worker;

    /* sampler.c */
    CUcontext current_context;

    /* bursts.c */
    struct running_burst {
        struct sampler *sampler;
        struct queued_burst *unread;
        bool is_running;
        uint64_t serial;
        uint64_t deadline_ns, read_by_ns, cost_ns;
        uint64_t stopped_ns; /* wall clock */
    } burst;

    /* earlier_work.c */
    struct earlier_work {
        bool has_threads;
        size_t thread_count; /* of those that may be in an earlier call */
        pid_t threads[EARLIER_WORK_THREADS];
        uint64_t settled_ns; /* steady clock */
        bool has_counted_contexts, has_counted_captures;
        unsigned context_count;
        bool contexts_are_met, waits_have_ended;
        uint64_t quiesced_devices;
        /* Since the latest start or waking. */
        struct earlier_tries {
            uint64_t began_ns; /* wall clock */
            uint64_t retry_ns; /* steady clock */
            unsigned timeouts;
        } tries;
    } earlier_work;

    /* exact.c */
    struct latest_capture {
        struct sampler *sampler;
        struct launch_key *key;
        CUcontext context;
        uint64_t from_ns, until_ns; /* wall clock; until_ns is UINT64_MAX while it is open */
        bool is_untraced;
        bool awaits_record;
        uint64_t launches_before;
    } capture;

    /* trace_throttle.c */
    struct trace_throttle {
        struct duty_cycle duty;
        bool may_pause;
        bool awaits_records;          /* none has come since the trace resumed */
        bool is_searching;            /* it is on only for figures that are missing or old */
        bool was_interrupted;         /* since it was last paused */
        uint64_t nominal_ns, held_ns; /* the running totals that have been charged */
    } throttle;

    /* mux.c */
    uint64_t swept_ns;  /* wall clock */
    bool is_warming_up; /* --skip keeps the instruments off, and the trace on */
    bool wants_zero;

    /* mux_switch.c */
    struct budget budget;
    uint64_t settled_ns; /* the held time that is charged to it, or exempt */

    /* mux_tick.c */
    uint64_t last_tick_ns;

    struct sampler samplers[RECORD_MAX_DEVICES]; /* by ordinal */
};

/* It is set up when it is first asked for. NULL if gpu is. */
struct sampler *sampler_of(struct mux *mux, struct gpu *gpu);

#define SAMPLERS_EACH(name, of_mux)                                                                \
    for (struct sampler * (name) = sampler_of(of_mux, (of_mux)->totals->gpus); (name);             \
         (name) = sampler_of(of_mux, (name)->gpu->next))

static inline int sampler_instrument(const struct sampler *sampler)
{
    return sampler->schedule.slice.instrument;
}

/* PC sampling and exact capture live in a context, need the trace, and start and stop safely only
 * while the GPU is quiesced. */
static inline bool sampler_is_in_context(const struct sampler *sampler)
{
    return sampler_instrument(sampler) == INSTRUMENT_PC || sampler->session.exact_context;
}

static inline bool sampler_pauses_trace(const struct sampler *sampler)
{
    return pc_excludes_trace() && sampler_instrument(sampler) == INSTRUMENT_PC;
}

/* For the instrument that has the slice: it gives nothing more until its session is restarted. */
void sampler_note_fault(struct sampler *sampler, const struct fault *fault);

/* Sets the worker's current context; NULL leaves none, so that none can be destroyed under it. */
bool sampler_enter_context(struct mux *mux, CUcontext context);
