/* gate.h: where the program's threads wait while the worker switches instruments.
 *
 * Every driver call of the program is inside the gate from its outermost entry to its exit, so once
 * the gate has closed, no thread is in the driver. A launch may also be a sync point: it parks
 * outside the gate until the worker has handled it. No wait is unbounded: after one has timed out,
 * the gate is abandoned, and stays open for good. It makes no CUDA call. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "collectors/hooks/planned.h"

#define GATE_LONGEST_WAIT_NS UINT64_C(5000000000)
/* For the program's threads to leave the driver. */
#define GATE_CLOSING_NS UINT64_C(20000000)
/* A timer that the program reads later than this many holds goes uncorrected. */
#define GATE_RECENT_HOLDS 8192

struct sync_point {
    struct launch_key *key; /* NULL for a launch that only says that it is about to happen */
    const char *name;       /* the kernel's, or NULL for a graph; it holds until the release */
    void *context;
    uint32_t context_id;
    /* Only in a run with one instrument. */
    bool follows_new_context;
    struct planned_launch planned;
};

struct gate_holds {
    uint64_t total_ns; /* with at least one thread waiting; a wait under way is included */
    uint64_t longest_ns;
};

struct gate {
    /* An entering thread adds itself to inside and then reads level; a closing one does the
     * reverse. So one of them always sees the other, and an open gate takes no lock. */
    atomic_uint inside;
    _Atomic enum gate_level {
        GATE_OPEN,
        GATE_HOLDING_WORK,
        GATE_CLOSED
    } level;
    atomic_int captures; /* open stream captures; changed only inside the gate */
    atomic_bool abandoned;
    _Atomic uint64_t latest_hold_ns; /* when it ended; wall clock */
    uint64_t longest_wait_ns;

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t program_may_go, worker_is_wanted;
    unsigned waiters;
    uint64_t waited_ns;   /* a clock that runs while there are waiters */
    uint64_t advanced_ns; /* steady clock */
    uint64_t waiting_since_ns;
    struct sync_point point;
    uint64_t parked, taken, released; /* counts of sync points */
    bool *admitted;                   /* the parked launch's, for as long as it waits */
    bool interrupted;
    struct gate_holds holds;
    uint64_t recent_count;
    struct gate_hold {
        uint64_t from_ns, until_ns; /* wall clock */
    } recent[GATE_RECENT_HOLDS];    /* a ring, in the order of their ends */
};

/* In zeroed storage. */
void gate_init(struct gate *gate, uint64_t longest_wait_ns);

/* For the program's threads. work: the call launches kernels, begins a capture or ends a context.
 */
void gate_enter(struct gate *gate, bool work);
void gate_leave(struct gate *gate);

/* True if the launch was admitted, and so is inside the gate already. */
bool gate_park(struct gate *gate, struct sync_point point);

/* The rest is for one thread at a time. */

/* Keeps work out, except during a capture, which could not end otherwise. Other calls pass. */
void gate_hold_work(struct gate *gate);

/* Keeps everything out, and waits for all to leave but `own` calls. If they do not, it goes back to
 * holding work. */
bool gate_close(struct gate *gate, unsigned own, uint64_t timeout_ns);
void gate_open(struct gate *gate);

/* Closes it even on a program that spends most of its time in one wait for the GPU. Keeping it shut
 * until that returns holds nobody, unless another thread comes: it gives up once such threads have
 * been held for held_ns, after a second, or when goes_on says so. */
bool gate_close_patiently(struct gate *gate, uint64_t held_ns, bool (*goes_on)(void *context),
                          void *context);

/* Opens the gate for good, and releases every parked launch. */
void gate_abandon(struct gate *gate);

/* Waits for a launch to park, until the deadline (steady clock) or gate_interrupt. */
bool gate_await_sync_point(struct gate *gate, uint64_t deadline_ns, struct sync_point *ret);
void gate_release(struct gate *gate);

/* Releases that launch into the gate, whatever the gate keeps out. */
void gate_admit(struct gate *gate);

/* Any thread may call it. */
void gate_interrupt(struct gate *gate);

struct gate_holds gate_holds(struct gate *gate);
void gate_forget_longest(struct gate *gate);

/* For how much of a recent stretch of the wall clock the program was held. */
uint64_t gate_held_between(struct gate *gate, uint64_t from_ns, uint64_t until_ns);

/* When the latest hold to have ended by then did so; or 0. */
uint64_t gate_released_ns(struct gate *gate, uint64_t by_ns);

/* Goes through the holds that have ended, from *next, which starts at 0. */
bool gate_next_hold(struct gate *gate, uint64_t *next, struct gate_hold *ret);

/* For a delay of warptop's making inside a driver call. Any thread may call it. */
void gate_add_hold(struct gate *gate, uint64_t hold_ns);
