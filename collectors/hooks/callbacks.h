/* callbacks.h: CUPTI's callbacks, which run on the program's threads: around every driver call, and
 * as contexts and modules come and go. They make no CUDA call and leave errno alone. */
#pragma once

#include "collectors/hooks/call_sites.h"
#include "collectors/hooks/event_timers.h"
#include "collectors/hooks/failures.h"
#include "collectors/hooks/host_calls.h"
#include "collectors/hooks/late_start.h"
#include "collectors/hooks/parameters.h"
#include "collectors/hooks/skipped_launches.h"
#include "collectors/hooks/smi_index.h"
#include "collectors/hooks/trace.h"
#include "collectors/record/settings.h"

#define CALLBACKS_MAX_IDS 2048

/* Both run inside a callback. */
struct callbacks_listener {
    /* By a thread that holds `own` places in the gate. */
    void (*context_ending)(void *listener, CUcontext context, unsigned own);
    /* CUPTI has detached itself: any further call would attach it again. */
    void (*detached)(void *listener);
    void *listener;
};

/* All that the program's threads share with the worker. Each part is safe to use from both. */
struct hooks {
    const struct settings *settings;
    struct log *log;

    struct callbacks_listener listener;
    CUpti_SubscriberHandle subscriber;
    uint8_t kinds[CALLBACKS_MAX_IDS];
    atomic_bool is_stopped; /* set it, and the callbacks do nothing from then on */
    atomic_bool is_quiet;   /* they follow no launch and no wait; see inject/quiet.h */
    /* CUPTI leaves most of enabling PC sampling to the next launch; that counts as held time. */
    atomic_bool next_launch_is_slow;
    _Atomic uint64_t kernel_launches, graph_launches, waits;
    atomic_uint destroying;           /* calls under way that may destroy a context */
    _Atomic uint64_t first_launch_ns; /* wall clock; 0 before it */
    _Atomic uint32_t latest_correlation, latest_launch;

    /* For a first run with PC sampling alone, which starts before the program's timers do. */
    _Atomic enum new_context {
        NEW_CONTEXT_NONE,
        NEW_CONTEXT_PARKS_ANY_CALL,
        NEW_CONTEXT_PARKS_WORK,
    } new_context;

    struct late_start late;
    struct planned planned;
    struct checkpoint checkpoint;
    struct trace trace;
    struct gate gate;
    struct contexts contexts;
    struct event_timers timers;
    struct failures failures;
    struct smi_index smi;
    struct modules modules;
    struct parameters parameters;
    struct skipped_launches skipped;
    struct stacks stacks;
    struct call_sites sites;
    struct host_calls calls;
    struct launch_table launches; /* initialised once the recording has its file of counts */
};

/* Set on a thread that is doing the collector's work, whose calls are not the program's. */
extern _Thread_local bool callbacks_ignore_thread;

/* In zeroed storage, of which it touches only a few pages. */
void callbacks_init(struct hooks *hooks, const struct settings *settings, struct log *log,
                    struct callbacks_listener listener);

/* Subscribes. It is the first CUPTI call to make, and after a failure the last. */
bool callbacks_start(struct hooks *hooks, struct fault *fault);

/* Launches are those outside captures, less any that went untraced. */
struct call_counts {
    uint64_t launches;      /* of kernels and graphs */
    uint64_t waits;         /* calls that returned because some GPU work had finished */
    uint32_t latest_launch; /* its correlation id */
};

struct call_counts callbacks_counts(const struct hooks *hooks);
