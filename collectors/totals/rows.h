/* rows.h: running totals for each function and launch shape. The worker's own. */
#pragma once

#include "collectors/policy/coverage.h"
#include "collectors/policy/periodicity.h"
#include "collectors/record/exact.h"
#include "collectors/totals/functions.h"
#include "collectors/totals/recent_mean.h"

struct row {
    struct row_key {
        uint32_t function;
        uint32_t folded;
        uint32_t sm_count;
        struct record_shape shape;
    } key;
    struct function *function;
    struct row *older_sibling; /* the function's rows form a list */
    struct record_row record;
    struct record_counters *counters;   /* NULL until it is sampled */
    struct record_row_stalls *stalls;   /* likewise; row_stalls.c writes it */
    uint64_t ran_from_ns, ran_until_ns; /* all its launches lie between these */
    /* Exact capture writes the next two. */
    struct row_exact {
        struct record_exact record;
        struct fault_text why;
        bool changed;
    } * exact;                     /* NULL until a capture is asked for */
    struct launch_key *launch_key; /* the latest to launch it outside a graph, or NULL */
    struct coverage coverage;
    struct periodicity periodicity;
    double recent_ns;   /* GPU time, fading with age */
    struct row_stacks { /* stack_totals.c */
        struct recent_mean traced;
        uint64_t shared_launches, shared_ns; /* of its untraced ones */
    } stacks;
    uint64_t launches_per_slot; /* of the history */
    uint64_t slot_total_ns;
    bool changed;
    bool counters_changed;
    bool stalls_changed;
    UT_hash_handle hh;
};

/* As many as a viewer will open. */
#define ROWS_MAX 100000

/* Zeroed is empty. */
struct rows {
    struct row *table; /* in the order of their ids */
    uint32_t count;
    struct green_context *green_contexts; /* NULL if the program has made none */
    struct range_total {
        uint64_t key;
        struct record_range_row record;
        struct recent_mean mean;
        double owed; /* the fraction of an untraced launch not yet counted */
        bool changed;
        UT_hash_handle hh;
    } * by_range;
    struct row *by_id[ROWS_MAX];
};

/* Kernels that run in that context get rows of their own, which are judged by its SMs. */
void rows_add_green_context(struct rows *rows, uint32_t id, uint32_t sm_count);

/* Counts a launch, and its time if that is to be trusted. NULL if there is no room for its row. */
struct row *rows_add_launch(struct rows *rows, struct function *function,
                            const trace_kernel *kernel, bool timed);

struct untraced_launches {
    uint64_t count;
    double mean_ns, error_ns;
    bool is_of_graph;
    bool is_exact; /* the count is */
};

void rows_add_untraced(struct row *row, struct untraced_launches launches);

/* Makes the graph's kernel that rows_add_launch has just counted, with no time, an untraced one. */
void rows_make_untraced(struct row *row, double mean_ns);

/* Both count some of the row's launches under an NVTX range, unless that is RECORD_NO_RANGE. span
 * is the number of the traced one. is_typical is as in recent_mean.h, and mean_ns is for a range in
 * which the row was never timed. */
void rows_add_to_range(struct rows *rows, const struct row *row, uint32_t range, uint64_t span,
                       uint64_t duration_ns);
void rows_add_untraced_to_range(struct rows *rows, const struct row *row, uint32_t range,
                                double launches, bool is_typical, double mean_ns);

/* Forgets every launch and sample. Rows keep their ids, and the durations that slices are set for.
 */
void rows_zero(struct rows *rows);

/* After launch_table_link has joined one of the row's launches to the key. */
void row_note_call(struct row *row, const struct launch_table *table, const struct launch_key *key);

enum row_sums {
    ROW_SUMS_MIXED,
    ROW_SUMS_CLEAN,
    /* Clean, but of a part that may be unlike the whole launch: kept until there are clean ones. */
    ROW_SUMS_PROVISIONAL,
};

/* Adds the counters that a set has (bit n for enum record_counter n). */
void row_add_sums(struct row *row, const struct record_sum sums[RECORD_COUNTER_COUNT],
                  uint32_t counters, enum row_sums kind);
