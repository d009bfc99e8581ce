/* host.h: what the program's threads did while its GPUs had nothing to run. It is of the whole run,
 * whatever the profile's window. collectors/record/host.h says what each time means. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "analysis/util/strbuf.h"
#include "collectors/record/host.h"

extern const char *const host_cause_names[RECORD_CAUSE_COUNT];  /* as in JSON: "sync" */
extern const char *const host_cause_titles[RECORD_CAUSE_COUNT]; /* "synchronising" */

/* The innermost frame in the user's own code. Either text may be NULL. */
struct host_place {
    const char *file;
    uint32_t line;
    const char *function;
};

/* The calls from one place that have one cause. */
struct host_site {
    struct host_place place;
    enum record_cause cause;
    uint64_t calls;
    uint64_t total_ns;
    uint64_t idle_ns;
    uint64_t host_ns;
    uint64_t host_gaps; /* that end at them */
    uint64_t queued_ns;
    uint64_t exposed_ns;
    uint64_t copy_ns;
    struct record_reach reach;
};

/* One process's calls of one driver function. */
struct host_function {
    size_t process;
    const char *name; /* "cuMemAlloc", with no suffix for its version */
    bool frees;
    uint64_t calls; /* these three are its sites' sums */
    uint64_t total_ns;
    uint64_t idle_ns;
    struct host_site *sites; /* most idle time first */
    size_t site_count;
};

/* The long stretches of the program's own code between two places. */
struct host_gap {
    size_t process;
    struct host_gap_end {
        const char *call; /* or NULL */
        struct host_place place;
    } before, after;
    bool ends_in_load; /* so the time went on compiling, most likely */
    const char *range; /* that was open for most of that time; or NULL */
    uint64_t count;
    uint64_t idle_ns;
    uint64_t longest_ns;
    struct record_reach reach;
};

/* A sum that stops at the most that a snapshot stores. */
uint64_t host_sum(uint64_t a, uint64_t b);

int host_place_compare(const struct host_place *a, const struct host_place *b);

/* "train.py:22"; without a line, its function; otherwise empty. */
struct phrase host_place_text(const struct host_place *place);

/* The same, or else the call's name. */
struct phrase host_gap_end_text(const struct host_gap_end *end);

void host_reach_add(struct record_reach *sum, struct record_reach more);
void host_site_add(struct host_site *sum, const struct host_site *more);

/* Makes one of the sites that share a place and a cause, and puts those with most idle time first.
 * Returns how many are left. */
size_t host_sites_merge(struct host_site *sites, size_t count);

/* Whether something recurs while the process does a fair part of its GPU work. Start-up and a final
 * check do not, however long their own loops. */
bool host_is_in_loop(uint64_t count, struct record_reach reach, uint64_t process_kernel_ns);

/* The part of its idle time that a longer run would repeat: none outside a loop, and its longest
 * stretch only as long as the others. */
uint64_t host_gap_steady_ns(const struct host_gap *gap, uint64_t process_kernel_ns);
