/* host.h: the records of what the program's threads did while its GPUs had nothing to run. They are
 * part of format.h's recording, and its rules hold. Idle times are summed over the process's GPUs,
 * lie between each one's first kernel and its last, and leave out warptop's holds. */
#pragma once

#include <assert.h>
#include <stdint.h>

enum record_cause {
    RECORD_CAUSE_SYNC,
    RECORD_CAUSE_COPY, /* a call that returns only once the bytes have moved */
    RECORD_CAUSE_ALLOC,
    RECORD_CAUSE_LAUNCH, /* of a kernel or a graph; also a copy or memset that is only queued */
    RECORD_CAUSE_LOAD,
    /* No call has these two. */
    RECORD_CAUSE_HOST,   /* the program's own code */
    RECORD_CAUSE_QUEUED, /* work that waits for another GPU, process or host function */
    RECORD_CAUSE_COUNT,
};

#define RECORD_MAX_HOST_CALLS 16384
#define RECORD_MAX_HOST_GAPS  8192
#define RECORD_NO_HOST_CALL   UINT32_MAX

/* The process's kernel time so far, traced or not, when something first happened and when it last
 * did. So a loop round the GPU's work is told from one in start-up. */
struct record_reach {
    uint64_t first_kernel_ns;
    uint64_t last_kernel_ns;
};

/* Key: id. The calls of one driver function, with one cause, from one stack. Tail: its name. */
struct record_host_call {
    uint32_t id;
    uint32_t cause; /* enum record_cause */
    uint32_t stack;
    uint32_t frees; /* it gives memory back */
    uint64_t calls; /* these two are of the whole run */
    uint64_t total_ns;
    uint64_t idle_ns;   /* in the calls, and while their work was about to start */
    uint64_t host_ns;   /* idle in the program's own code, on its way to them */
    uint64_t queued_ns; /* idle while their work was queued, and could not start */
    /* Idle time after the calls that the thread would have been ahead of, had they not made it
     * wait. It is part of other times, but of no host gap, allocation or loading. */
    uint64_t exposed_ns;
    uint64_t copy_ns; /* of their copies to or from the host that ended a gap */
    struct record_reach reach;
};

/* Shorter stretches of the program's own code are its cost of launching. */
#define RECORD_HOST_GAP_NS 250000

/* Key: id. The times that a GPU was idle for at least RECORD_HOST_GAP_NS between two calls. */
struct record_host_gap {
    uint32_t id;
    uint32_t before; /* a record_host_call, or RECORD_NO_HOST_CALL */
    uint32_t after;
    uint32_t range; /* or RECORD_NO_RANGE */
    uint64_t count;
    uint64_t idle_ns;
    uint64_t longest_ns;
    struct record_reach reach;
};

static_assert(sizeof(struct record_host_call) == 88, "stored layout");
static_assert(sizeof(struct record_host_gap) == 56, "stored layout");
