/* totals.h: all that the worker has learned from the trace and the samplers. The recording is
 * written from it. Only the worker uses this folder. */
#pragma once

#include "collectors/hooks/callbacks.h"
#include "collectors/hooks/gpm_watch.h"
#include "collectors/policy/pause_sample.h"
#include "collectors/policy/trace_cost.h"
#include "collectors/record/range_time.h"
#include "collectors/totals/buckets.h"
#include "collectors/totals/burst_queue.h"
#include "collectors/totals/event_log.h"
#include "collectors/totals/idle.h"
#include "collectors/totals/stack_totals.h"
#include "collectors/totals/timeline.h"

#define GPM_QUEUE_SPANS 256

/* gpm_queue.c writes it. */
struct gpm_queue {
    struct gpm_watch watch;
    uint64_t reach_ns;    /* the latest end of the launches and copies that have been noted */
    uint64_t credited_ns; /* the start of the latest launch to get a reading */
    size_t count;
    struct gpm_reading {
        uint64_t from_ns, until_ns;
        double sm_cycles, warp_cycles, dram_ns; /* each share of the peak, times the length */
        bool is_shared;
        struct span launch;      /* the one that fills it; zero until that is noted */
    } readings[GPM_QUEUE_SPANS]; /* oldest first */
};

/* What the trace says of one GPU. Its counters are in sampling/sampler.h. */
struct gpu {
    struct record_device device; /* its name and limits */
    struct totals *totals;
    struct gpu *next;
    struct timeline timeline;
    struct idle idle;
    struct buckets buckets;
    struct burst_queue bursts;
    struct gpm_queue gpm;
    uint64_t launches;
    uint64_t nominal_cost_ns; /* of tracing those, warm-up apart */
    uint64_t untraced_ns;     /* the estimated time of its untraced launches, since the cutoff */
    uint64_t queue_ns;        /* the longest lately from a launch call to the kernel's end */
};

/* The multiplexer's part in reading a kernel's record: it knows which instrument ran beside it. */
struct kernel_observer {
    enum kernel_origin {
        KERNEL_NORMAL,
        KERNEL_DISTORTED,
        KERNEL_OF_CUPTI
    } (*classify)(void *observer, struct gpu *gpu, const trace_kernel *kernel);
    /* Once it is in its row. key may be NULL. */
    void (*counted)(void *observer, struct gpu *gpu, const trace_kernel *kernel, struct row *row,
                    struct launch_key *key);
    void *observer;
};

/* Each part is written by the module that it is named for. */
struct totals {
    struct hooks *hooks;
    struct kernel_observer observer;
    struct gpu *gpus, *gpus_by_ordinal[RECORD_MAX_DEVICES];
    uint64_t lost;    /* records */
    uint64_t lost_ns; /* when the latest of those was noticed (wall clock), or 0 */

    struct trace_consumer {
        struct fault fault;   /* the trace's latest, or zero */
        uint64_t stalled_ns;  /* for how long unfinished GPU work has kept all records back */
        uint64_t complete_ns; /* all that was submitted before this has its record (wall clock) */
        bool is_partial;      /* some record that CUPTI has begun has not arrived */
        struct call_counts counts_at_stall;
        uint64_t recorded_calls; /* launch calls that have had their records */
        uint32_t last_correlation;
        double recent_calls, recent_call_ns;
        unsigned context_count; /* of the ids that have had a record */
        uint32_t context_ids[CONTEXTS_MAX];
    } consumer;

    struct skipped_totals {
        unsigned pc_slices; /* that keep the trace paused; sampling/session.c */
        uint64_t resumes;
        uint64_t credited_ns;                /* wall clock */
        uint64_t paused_since_ns, before_ns; /* steady clock; the length of earlier pauses */
        struct span latest_pause;            /* wall clock */
        struct pause_samples samples;
        struct budget asks[SKIPPED_REASONS];
        bool may_ask[SKIPPED_REASONS]; /* as the launch path was last told */
        struct skipped_share *shares;
        /* Only launches since the latest resume count, because a graph can be changed. */
        struct skipped_model {
            struct skipped_share *shares;
            uint64_t resumes;
            uint64_t recorded_launches;
            uint32_t correlation; /* of the latest of those */
            struct pause_sample sample;
        } by_slot[LAUNCH_TABLE_SLOTS];
    } skipped;
    struct trace_cost cost; /* sampling/trace_throttle.c */

    /* One batch fills while the other waits for the trace to catch up with it. */
    struct stale_samples {
        struct stale_batch {
            uint64_t samples;
            uint64_t devices;
            uint64_t from_ns, until_ns;
            uint64_t unload; /* the earliest of the code that they name */
        } filling, waiting;
        bool any_charged;
    } stale;

    struct cutoff {
        uint64_t moved_ns;                   /* when a viewer last moved it (wall clock), or 0 */
        uint64_t nominal_cost_ns, paused_ns; /* the running totals then */
        uint64_t launches, graph_launches, untraced_launches, kernel_ns; /* that are left out */
        uint64_t forgotten_launches, forgotten_ns; /* of those, an earlier viewer's */
        uint32_t split_call; /* the latest graph launch with a record that is left out */
    } cutoff;

    struct range_times {
        uint64_t now_ns; /* how far the clocks have run; wall clock */
        uint64_t busy_until_ns;
        uint64_t open; /* openings, of any range */
        uint64_t lost; /* records, as of the last round */
        bool has_untimed;
        struct spans busy; /* of this round */
        /* They run while any range is open, and a range gains what they do while it is. */
        struct range_clocks {
            uint64_t wall_ns, idle_ns, held_ns, unseen_ns;
        } clocks;
        struct range_time {
            struct record_range_time record;
            struct range_clocks settled;
            uint64_t open, closed;
            bool changed;
        } by_id[RECORD_MAX_RANGES];
    } range_times;

    struct events {
        uint64_t next_call, next_hold;
        struct history history; /* of the host */
        struct event_log log;
    } events;

    struct symbols symbols;
    struct stall_totals stalls;
    struct functions functions;
    struct rows rows;
    struct stack_totals stacks;
    struct host_totals host;
};

#define GPUS_EACH(name, totals)                                                                    \
    for (struct gpu * (name) = (totals)->gpus; (name); (name) = (name)->next)

/* In zeroed storage. */
void totals_init(struct totals *totals, struct hooks *hooks, struct kernel_observer observer);

/* Describes the GPU when it is first asked for. NULL if it cannot. */
struct gpu *totals_gpu(struct totals *totals, uint32_t ordinal);

void totals_add_lost(struct totals *totals, uint64_t records);

/* Of tracing, as policy/trace_cost.h has it; on the GPU where that is most. */
uint64_t totals_nominal_cost_ns(const struct totals *totals);

/* Lets rows' recent time, and GPUs' queue times, decay with the time constant COVERAGE_RECENT_NS.
 */
void totals_age(struct totals *totals, uint64_t elapsed_ns);
