/* schedule.h: which instrument gets a GPU's counters next. One pure function decides, for a parked
 * launch as for a tick. The caller keeps time, counts coverage and does the switching.
 *
 * An instrument is due when the rows that lack it have a larger share of GPU time than the price of
 * holding the program. That price doubles with each second of the budget that is spent. */
#pragma once

#include "collectors/policy/budget.h"
#include "collectors/policy/demand.h"

/* For a GPU to quiesce, beyond the time that its queue should take. */
#define SCHEDULE_BRIEF_WAIT_NS (50 * CLOCK_MS)

struct schedule {
    int instrument_count; /* PC sampling and this chip's PM sets */
    struct slice slice;
    bool is_suspended;   /* a PM set has the slice, but its session is closed until a burst */
    int latest;          /* the instrument to have had a slice last */
    uint64_t entered_ns; /* since when it has had the counters, in one slice or several */
    uint64_t began_ns;   /* of the slice */
    struct {
        uint64_t ended_ns;
        unsigned unmet; /* slices that ticks have given it since its demand was last met */
        struct budget cpu;
    } instruments[INSTRUMENT_COUNT];
    unsigned timeouts; /* of quiescing, in a row */
    uint64_t timed_out_ns;
    unsigned overflows;     /* of PC sampling */
    unsigned search_bursts; /* in this slice, since its demand was last met */
    uint64_t burst_ended_ns;
    uint64_t burst_cost_ns; /* CPU time */
    uint64_t opening_ns;    /* CPU time that the next burst is charged with */
    uint32_t keys;
    uint64_t newest_key_call;
    uint64_t newest_kernel_ns; /* when the latest key came that is no graph */
};

/* What the schedule remembers of a launch key. Zeroed is the start. */
struct key_history {
    bool is_known;
    uint64_t first_call;
    uint64_t burst; /* the serial of the last one that it was launched into */
    uint8_t attempts[INSTRUMENT_COUNT];
};

struct schedule_event {
    uint64_t now_ns;
    uint64_t budget_ns;  /* of held time */
    uint64_t queue_ns;   /* how long launches have lately taken from their call to their end */
    uint64_t backlog_ns; /* what the launches still without a record may take; often too high */
    bool program_waits;  /* it has waited for the GPU itself since the last timeout */
    unsigned usable;     /* bit n: instrument n works */
    bool pc_pauses_trace;
    bool is_spoiled; /* the slice gives nothing more, or is of PC sampling in another context */
    struct demands demands;
    double busy; /* for a tick: the part of the last few seconds with a kernel running */

    /* For a sync point. */
    struct key_history *key; /* NULL for a tick */
    uint64_t calls;          /* the launches of all keys so far */
    uint32_t launches;       /* this key's */
    enum key_kind {
        KEY_OF_NEW_FUNCTION,
        KEY_OF_NEW_SHAPE,
        KEY_OF_GRAPH
    } kind;
    uint64_t burst;   /* the serial of the one that is running, or 0 */
    bool has_rows;    /* its records have come */
    bool is_partial;  /* work on another GPU can be holding records back */
    bool is_quiesced; /* and all the key's launches have been counted */
};

struct plan {
    enum plan_action {
        PLAN_KEEP,
        PLAN_QUIESCE,  /* and ask again */
        PLAN_SEPARATE, /* the PC samples so far from those to come; quiesced */
        PLAN_SWITCH,   /* to slice, even if its instrument is the present one */
        PLAN_SUSPEND,
    } action;
    struct slice slice;
    bool burst;
    struct periodicity
        awaited; /* the burst starts lead_ns before that kernel's return, if it can */
    uint64_t lead_ns;
    uint32_t launches; /* that the key makes before its next sync point; 0 for never */
};

void schedule_init(struct schedule *schedule, int set_count);

struct plan schedule_next(const struct schedule *schedule, const struct schedule_event *event);

/* For a sync point at which the GPU could not be quiesced, or the switch failed. */
struct plan schedule_put_off(const struct schedule *schedule, uint32_t launches);

/* The slice that a GPU starts with. */
struct slice schedule_first_slice(const struct schedule *schedule);

/* Whether any sync point could be worth its price. The rest of the budget is left to the ticks. */
bool schedule_can_afford_sync_points(uint64_t budget_ns);

/* Whether the key has had the program to itself since it came. */
bool schedule_key_is_alone(const struct schedule_event *event);

/* For how long to wait for the GPU to quiesce; 0 if the program may not be held now. */
uint64_t schedule_quiesce_timeout_ns(const struct schedule *schedule,
                                     const struct schedule_event *event, bool is_sync_point);

/* What came of it. Each event ends with the first, and with the plan that was carried out. */
void schedule_followed(struct schedule *schedule, const struct schedule_event *event,
                       const struct plan *plan, uint64_t burst);
void schedule_began(struct schedule *schedule, struct slice slice, uint64_t now_ns);
void schedule_opened(struct schedule *schedule, uint64_t cost_ns); /* a PM session */
void schedule_suspended(struct schedule *schedule);
void schedule_quiesced(struct schedule *schedule);
void schedule_quiesce_timed_out(struct schedule *schedule, uint64_t now_ns);
void schedule_overflowed(struct schedule *schedule);
void schedule_burst_ended(struct schedule *schedule, uint64_t now_ns, uint64_t cost_ns);
