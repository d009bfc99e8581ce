/* pace.h: how fast the program gave its GPUs work during one span of time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zeroed, with from_ns set, is the start of a span. Times are the wall clock's. */
struct pace {
    uint64_t from_ns;
    uint64_t calls; /* that submitted work */
    /* A program launches in bursts, so a count is true to the time only from wait to wait. */
    struct pace_mark {
        uint64_t at_ns, calls;
    } first_wait, last_wait;
};

/* For each driver call, in the order in which they returned. */
static inline void pace_note(struct pace *pace, uint64_t returned_ns, bool submits, bool waits)
{
    if (returned_ns < pace->from_ns)
        return;
    pace->calls += submits;
    if (waits)
        pace->last_wait = (struct pace_mark){ returned_ns, pace->calls };
    if (!pace->first_wait.at_ns)
        pace->first_wait = pace->last_wait;
}
