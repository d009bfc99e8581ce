/* instrument.h: what the stand-in's three instruments share. All of it needs the lock. */
#pragma once

#include <pthread.h>

#include "tests/collectors/standin/standin.h"

#define INSTRUMENT_MOST_RANGES 64

/* The one that has a GPU's counters; it is also the handle that CUPTI gives out. */
struct instrument {
    enum instrument_kind {
        INSTRUMENT_NONE,
        INSTRUMENT_PC,
        INSTRUMENT_PM,
        INSTRUMENT_RANGE,
    } kind;
    uint32_t device;
    CUcontext context; /* NULL for PM sampling */
    bool knows_layout, is_running;
    uint64_t interval_ns, from_ns, until_ns;
    uint32_t launches;
    uint64_t launch_ns[INSTRUMENT_MOST_RANGES];
    bool has_pushed_range;
    pthread_t starter;
    void *buffer; /* PC sampling's last samples, or the range profiler's image */
};

struct instrument *instrument_enable(enum instrument_kind kind, uint32_t device, CUcontext context);
struct instrument *instrument_of(uint32_t device);

/* Aborts unless the handle is of an enabled instrument of this kind. */
struct instrument *instrument_check(void *handle, enum instrument_kind kind);

/* A disable that is made to fail still lets the counters go. */
void instrument_disable(struct instrument *instrument);

/* A counter data image. Sample n lasts an interval, from n intervals after from_ns. For a
 * range, busy_ns is the duration of its launch. */
struct image {
    uint64_t from_ns, interval_ns;
    size_t count, capacity;
    uint64_t busy_ns[];
};
