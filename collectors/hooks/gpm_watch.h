/* gpm_watch.h: reads one GPU's GPM while a long kernel may be running. GPM has counters of its own,
 * so it works beside PC sampling. NVML can block, and launches wait for the worker, so a thread
 * does the reading for as long as the worker goes on asking. Only the worker calls these. */
#pragma once

#include <stdatomic.h>

#include "collectors/cupti/gpm.h"

#define GPM_WATCH_SPANS 32

/* Zeroed is idle. It must last as long as the process. */
struct gpm_watch {
    unsigned smi_index;
    atomic_bool is_running;
    atomic_bool is_absent; /* this GPU or driver has no GPM */
    _Atomic uint64_t wanted_until_ns;
    atomic_uint written, taken;
    struct gpm_watch_span {
        struct gpm_span gpm;
        unsigned sm_mhz; /* at its end; 0 if NVML does not say */
        bool was_alone;  /* NVML listed one process on the GPU, both before it and after */
    } ring[GPM_WATCH_SPANS];
};

/* Has it read for the next second or two. */
void gpm_watch_ask(struct gpm_watch *watch, unsigned smi_index);

/* The oldest span that has not been taken; false if there is none. */
bool gpm_watch_take(struct gpm_watch *watch, struct gpm_watch_span *ret);
