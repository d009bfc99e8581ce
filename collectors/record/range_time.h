/* range_time.h: the record of how long an NVTX range was open. format.h has the rules for stored
 * records. */
#pragma once

#include <assert.h>
#include <stdint.h>

/* Key: range. Times are those in which it was open on at least one thread. */
struct record_range_time {
    uint32_t range;
    uint32_t reserved;
    uint64_t calls;     /* its openings, with any that are still open */
    uint64_t summed_ns; /* as wall_ns, but openings that overlap each count */
    uint64_t wall_ns;   /* it leaves held_ns out */
    uint64_t idle_ns;   /* of wall_ns, with nothing running on any of the process's GPUs */
    uint64_t held_ns;   /* with nothing running, while warptop held the program */
    uint64_t unseen_ns; /* of wall_ns, with the trace incomplete; idle_ns leaves it out */
};

static_assert(sizeof(struct record_range_time) == 56, "stored layout");
