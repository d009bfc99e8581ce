/* coverage.h: how much of a row each instrument has seen, and whether that is enough. */
#pragma once

#include "collectors/policy/slice.h"
#include "collectors/record/clock.h"

/* GPU time counts as recent for about this long, and so do the selected row's counters. */
#define COVERAGE_RECENT_NS (3 * CLOCK_S)
/* Even after a pause of the trace, a slice then comes before the viewer calls a figure stale, at
 * 60 s. */
#define COVERAGE_OLD_NS (45 * CLOCK_S)

struct coverage {
    uint64_t kernel_ns;     /* the mean duration */
    uint64_t stall_samples; /* of its function */
    struct {
        uint64_t launches; /* for PC, those made in its slices; for PM, those attributed */
        uint64_t mixed;    /* launches that a suitable interval could not separate */
        uint64_t seen_ns;  /* when samples last came */
    } instruments[INSTRUMENT_COUNT];
};

/* How many launches of such a kernel an instrument should see. */
uint32_t coverage_launches_wanted(int instrument, uint64_t kernel_ns);

/* How many more it should see. While there are any, it is worth holding the program for them. */
uint32_t coverage_launches_missing(const struct coverage *coverage, int instrument);

/* Whether its samples are missing, thin or growing old, which the selected row's do sooner. */
bool coverage_is_poor(const struct coverage *coverage, int instrument, uint64_t now_ns,
                      bool is_selected);
