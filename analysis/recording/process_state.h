/* process_state.h: the newest record of every key in one process's file. tail.h feeds it, and
 * derive.h turns these into a profile. Records are untrusted; what is stored here has been
 * checked. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "analysis/code/pc_samples.h"
#include "analysis/recording/common_parameters.h"
#include "analysis/recording/host_log.h"
#include "analysis/recording/range_log.h"
#include "analysis/recording/recent.h"
#include "analysis/recording/stack_log.h"
#include "analysis/util/packed.h"
#include "collectors/record/exact.h"
#include "collectors/record/history.h"
#include "collectors/record/parameters.h"

/* One for each distinct name, so that names compare by address. All three are valid UTF-8. */
struct process_name {
    char *mangled;
    char *name;
    char *short_name;
    struct common_parameters *parameters; /* a table */
    UT_hash_handle hh;
};

struct process_device {
    struct record_device record;
    char *problem; /* why there are no counters, with the remedy; NULL if there are */
    struct record_bucket *buckets; /* see process_device_bucket */
    size_t bucket_count;
    uint64_t first_bucket;
    bool has_activity;
    struct record_activity activity;
    struct packed events;  /* of record_event */
    struct packed history; /* of record_interval */
};

struct process_function {
    struct record_function record;
    struct process_name *name;
    size_t row_count;
    size_t joined_count; /* of those, the ones that are shown in another */
};

struct process_row {
    struct recent_row totals;
    uint64_t first_in; /* the checkpoint in which it appeared, before which its totals were 0 */
    uint64_t saved_in; /* the checkpoint that holds its earlier totals */
    /* See varying_grids.h. lead is the row that it is shown in, which is mostly itself. next goes
     * from a lead, through those that joined it in order, and back. */
    uint32_t lead, next;
    const struct common_parameters *parameters; /* or NULL */
    struct record_exact *exact;                 /* or NULL; see process_row_exact */
    char *exact_problem;                        /* why its capture failed; or NULL */
    struct record_joined joined;
    char *unjoined;             /* why a later run gave it no counters; or NULL */
    uint64_t captured_launches; /* over all of its captures */
};

struct process_stalls {
    struct record_stalls record;
    const struct process_name *name;
    uint64_t first_seen_ns;
    uint64_t saved_in;
    struct pc_samples pcs;
    size_t distinct_pcs; /* about how many of those are not older totals */
};

struct process_failure {
    struct record_failure record;
    const struct process_name *name;
    char *why;
};

struct process_state {
    bool started; /* it has its process record */
    bool alive;
    bool too_large;                /* the last record was past PROFILE_MAX_ROWS of something */
    struct record_process process; /* after a warm-up, start_ns is the end of that */
    struct record_status status;
    char *command;
    char *problem; /* the collector's; NULL if it has none */
    struct record_later_runs later_runs;
    char *later_runs_problem; /* or NULL */
    char *damage;             /* why reading stopped before the end; NULL if it did not */

    struct process_device *devices[RECORD_MAX_DEVICES]; /* by ordinal */
    size_t device_count;
    struct process_function *functions;
    size_t function_count;
    struct process_row *rows;
    size_t row_count;
    struct process_stalls *stalls;
    size_t stalls_count;
    struct process_failure failures[RECORD_MAX_FAILURES];
    size_t failure_count;
    struct range_log ranges;
    struct stack_log stacks;
    struct host_log host;
    struct packed history; /* the host's, of record_interval */

    struct process_name **names; /* a table that a recording's processes share */
    struct recent recent;
};

/* Zeroed if it has had no capture. */
const struct record_exact *process_row_exact(const struct process_row *row);

/* NULL if it has none of that index. */
const struct record_bucket *process_device_bucket(const struct process_device *device,
                                                  uint64_t index);

void process_name_destroy(struct process_name *name);

/* With only its names set, a state is an empty one. */
void process_state_deinit(struct process_state *state);

/* body holds header->fixed_bytes and then header->tail_bytes. A damaged record, or one that
 * sets too_large, fails and changes nothing else. */
bool process_state_apply(struct process_state *state, const struct record_header *header,
                         const char *body);

/* A row's totals, for changing: the windows that end now keep its earlier ones. */
struct recent_row *process_state_change_row(struct process_state *state, uint32_t id);

/* The latest time that its records know of. */
uint64_t process_state_now_ns(const struct process_state *state);

bool process_state_is_running(const struct process_state *state);
