/* demand.h: what some rows lack from each instrument, weighted by their shares of GPU time. */
#pragma once

#include "collectors/policy/coverage.h"
#include "collectors/policy/periodicity.h"

/* The kernel that a slice is set up for. */
struct target {
    double share;       /* of recent GPU time */
    uint64_t kernel_ns; /* 0 if unknown */
    uint64_t sm_ns;     /* that, times the SMs that it keeps busy */
    struct periodicity periodicity;
};

/* Zeroed is empty. */
struct demands {
    struct demand {
        double share;         /* of recent GPU time, in the rows that lack it */
        bool is_wanted;       /* by any row */
        uint32_t launches;    /* how many more should meet it */
        struct target target; /* the heaviest of those rows */
    } of[INSTRUMENT_COUNT];
    struct target heaviest; /* of all rows */
};

/* Of recent GPU time. No tick hurries for less, whatever the price. */
#define DEMAND_PRESSING_SHARE 0.02

static inline bool demands_press(const struct demands *demands, int instrument)
{
    return demands->of[instrument].share >= DEMAND_PRESSING_SHARE;
}

struct demand_row {
    const struct coverage *coverage;
    struct target target;
    unsigned instruments; /* bit n: instrument n can tell something of it */
    bool is_selected;     /* on the screen */
};

/* For a sync point: adds the launches that each instrument has yet to see. */
void demands_add_missing(struct demands *demands, const struct demand_row *row);

/* For a tick: adds the samples that are missing, thin or growing old. now_ns is the trace's. */
void demands_add_poor(struct demands *demands, const struct demand_row *row, uint64_t now_ns);
