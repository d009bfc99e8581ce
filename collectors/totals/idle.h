/* idle.h: why one GPU was idle. Each gap in its timeline is laid beside the driver calls of the
 * thread that ended it, and of the one that gave the GPU its previous work. Pure arithmetic. */
#pragma once

#include "collectors/totals/host_totals.h"

struct idle_gap {
    uint64_t from_ns, until_ns;
    uint64_t kernel_ns;   /* of the process, before it */
    uint64_t copy_ns;     /* of the work that ended it, if that is a copy to or from the host */
    uint32_t correlation; /* of that work */
    bool is_in_graph;
};

/* Zeroed is empty. */
struct idle {
    struct idle_gap *gaps; /* that are yet to be explained, in order */
    size_t count, capacity;
    size_t closed;  /* those of them that a kernel has followed */
    size_t retried; /* those that were left last time, for a call that had not returned */

    uint64_t next_call; /* the number of the latest gap's submitter */
    uint32_t thread;    /* which made that call */
    struct host_total *latest;

    /* How far ahead the thread would be, had its latest wait not held it back. */
    struct idle_lead {
        struct host_total *owner;
        uint64_t ns;
        uint64_t longest_ns; /* of the calls that make up the wait */
        uint64_t copy_ns;    /* in a queued copy, which is part of a wait that follows at once */
        bool has_ended;      /* work has been submitted since */
    } lead;
};

/* For how much of a stretch warptop held the program. */
struct idle_holds {
    uint64_t (*between)(void *context, uint64_t from_ns, uint64_t until_ns);
    void *context;
};

/* A gap that finds no room stays unexplained. */
void idle_add_gap(struct idle *idle, struct idle_gap gap);

/* A kernel has run. Gaps after the last one are the program's ending, and do not count. */
void idle_close_gaps(struct idle *idle);

/* Charges the closed gaps to the totals, which must have taken the latest calls. */
void idle_explain(struct idle *idle, struct host_totals *totals, const struct idle_holds *holds,
                  bool is_last);

/* Leaves it empty. It must go with host_totals_zero, since it points into those. */
void idle_zero(struct idle *idle);
