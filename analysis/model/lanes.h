/* lanes.h: an activity's events as lanes of equal cells: one for each depth of range, for the
 * host's waits, for warptop's holds and pauses, and for each stream. */
#pragma once

#include "analysis/model/activity.h"

/* An activity's history and its latest events, in one list by start. */
struct lanes {
    struct job_event *events;
    size_t count;
    uint64_t on_gpu; /* how many launches and copies they stand for */
    double end_ns;   /* of the last of those to end */

    /* Those that have events, in the order above. */
    struct lanes_lane {
        uint32_t kind;   /* JOB_KERNEL for a stream, which has copies too */
        uint32_t number; /* a stream, or a depth */
    } * lanes;
    size_t lane_count;
};

struct lanes_cell {
    const struct job_event *event; /* the one that takes most of the cell; NULL if it is idle */
    double busy;                   /* from 0 to 1 */
};

/* In the events' own time. Cell n covers cell_ns from start_ns + n x cell_ns. */
struct lanes_window {
    double start_ns;
    double cell_ns;
    size_t cells;
};

/* Ranges get lanes only if they are less deep than depths. */
void lanes_init(struct lanes *lanes, const struct job_activity *activity, uint32_t depths);
void lanes_deinit(struct lanes *lanes);

/* How far from the end to go back to see a few whole steps; 0 if nothing repeats. */
double lanes_steps_ns(const struct lanes *lanes);

/* ret has window.cells items. */
void lanes_fill(const struct lanes *lanes, struct lanes_lane lane, struct lanes_window window,
                struct lanes_cell *ret);
