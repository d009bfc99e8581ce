/* host_calls.h: the latest driver calls that can leave a GPU idle, in the order in which they
 * returned. The program's threads add to a ring, with no lock and no allocation. Each reader keeps
 * its own place, and loses what has been overwritten. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "collectors/record/host.h"
#include "collectors/stacks/stacks.h"

/* Half a second of the fastest calling. */
#define HOST_CALLS_KEPT    (1 << 18)
#define HOST_CALLS_MAX_IDS 2048

enum host_call_trait {
    HOST_CALL_SUBMITS = 1 << 0, /* it gives the GPU work, whose record has its correlation id */
    HOST_CALL_BLOCKS = 1 << 1,  /* it waits for earlier work */
    HOST_CALL_COPIES = 1 << 2,
    HOST_CALL_FREES = 1 << 3,
};

struct host_call {
    uint64_t begin_ns, end_ns; /* wall clock; waits at the gate are outside */
    uint32_t correlation;
    uint32_t thread; /* as gettid has it */
    uint32_t stack;
    /* After a long time with no call: the range that was open for most of it, and how long before
     * this call that ended. */
    uint32_t range, range_ago_us;
    uint16_t id;    /* CUPTI's, of the function */
    uint8_t cause;  /* enum record_cause */
    uint8_t traits; /* enum host_call_trait */
};

struct host_calls {
    struct host_function {
        const char *name; /* CUPTI's; NULL if its calls are left out */
        uint8_t cause, traits;
    } functions[HOST_CALLS_MAX_IDS];
    _Atomic uint64_t count;
    struct host_slot {
        _Atomic uint64_t stamp; /* the call's number + 1; 0 while it is written */
        struct host_call call;
    } ring[HOST_CALLS_KEPT];
};

/* Before the first call. */
void host_calls_learn(struct host_calls *calls, uint32_t id, const char *name);

/* For the program's threads, around an outermost driver call. One that is to wait has its stack
 * taken first, while the GPU is still busy. */
void host_calls_enter(struct host_calls *calls, struct stacks *stacks, uint32_t id,
                      uint32_t correlation);
void host_calls_note_loading(void);

/* held_ns is for how long warptop delayed the call inside the driver. */
void host_calls_leave(uint64_t held_ns);

/* After that, and outside the gate: adds the call. A launch has a stack already; for other calls
 * launch_stack is NULL. */
void host_calls_finish(struct host_calls *calls, struct stacks *stacks,
                       const uint32_t *launch_stack);

void host_calls_add(struct host_calls *calls, const struct host_call *call);

/* Calls are numbered from 0. The latest may still be being written. */
uint64_t host_calls_count(const struct host_calls *calls);

/* The first that has not been overwritten. */
uint64_t host_calls_oldest(const struct host_calls *calls);

/* False if it has been overwritten, or is not written yet. */
bool host_calls_read(const struct host_calls *calls, uint64_t number, struct host_call *ret);
