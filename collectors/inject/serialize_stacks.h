/* serialize_stacks.h: adds stacks, and the rows' totals under them, to a batch of records. */
#pragma once

#include "collectors/inject/recorder.h"
#include "collectors/totals/stack_totals.h"

/* How many of each the recording has already. Zeroed is none. */
struct written_stacks {
    uint32_t objects, codes, frames, stacks;
    uint32_t examined; /* objects whose files have been looked at, which is done once */
    struct record_object examined_objects[RECORD_MAX_OBJECTS];
};

/* After the rows, and before any other record that names a stack. */
void serialize_stacks(struct recorder *recorder, struct written_stacks *written,
                      const struct stacks *stacks, struct stack_totals *totals);
