/* host_totals.h: the program's driver calls, added up by function and stack, and the long gaps
 * between them. idle.h charges idle time to both. */
#pragma once

#include "collectors/hooks/host_calls.h"
#include "collectors/policy/pace.h"
#include "collectors/record/table.h"

struct host_total {
    struct host_total_key {
        uint32_t stack;
        uint16_t function;
        uint16_t cause;
    } key;
    struct record_host_call record;
    const char *name;
    bool changed;
    UT_hash_handle hh;
};

struct host_gap_total {
    struct host_gap_key {
        uint32_t before, after, range;
    } key;
    struct record_host_gap record;
    bool changed;
    UT_hash_handle hh;
};

/* Zeroed, with its calls set, is empty. */
struct host_totals {
    const struct host_calls *calls;
    struct host_total *table;
    struct host_gap_total *gaps;
    struct pace pace;                     /* sampling/trace_throttle.c starts each span */
    struct host_call longest_wait;        /* skipped_totals.c takes it */
    uint64_t taken;                       /* calls */
    uint32_t submitters[HOST_CALLS_KEPT]; /* the low bits of their numbers, by correlation id */
};

/* Counts the calls that have returned since the last time, but for those that began before
 * cutoff_ns. */
void host_totals_take(struct host_totals *totals, uint64_t cutoff_ns);

/* Of the calls taken, the one that submitted a record's work. False if it is not in the ring. */
bool host_totals_find_submitter(const struct host_totals *totals, uint32_t correlation,
                                uint64_t *number, struct host_call *ret);

/* Both mark the total as changed, and return NULL if there is no room. A crowded table gives new
 * totals no stack, and new gaps only the call after them. */
struct host_total *host_totals_of(struct host_totals *totals, const struct host_call *call);
struct host_gap_total *host_totals_gap(struct host_totals *totals, struct host_gap_key key);

/* Frees the totals. Ids start again, so the recording must too. */
void host_totals_zero(struct host_totals *totals);
