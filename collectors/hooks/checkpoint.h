/* checkpoint.h: keeps what a process has done from being lost if it is killed. CUPTI delivers
 * nothing while launches are queued, and the worker writes only five times a second. So a
 * synchronise that ends much unrecorded work has the worker write it at once. */
#pragma once

#include "collectors/hooks/gate.h"

struct checkpoint {
    /* Written by the program's threads. */
    _Atomic uint64_t requests, requested_launches;
    _Atomic uint64_t requested_ns; /* steady clock; at first, when the collector began */
    atomic_bool has_new_kernel;
    atomic_uint for_new_kernels;

    /* Written by the worker. */
    _Atomic uint64_t met;              /* the latest request that is in the recording */
    _Atomic uint64_t written_launches; /* as of its latest routine write */
};

/* A kernel that has no row yet cannot be counted from its calls alone, and makes a checkpoint due.
 */
void checkpoint_note_new_kernel(struct checkpoint *checkpoint);

/* Outside the gate: asks for one, and holds the calling thread until it is made. */
void checkpoint_await(struct checkpoint *checkpoint, struct gate *gate, uint64_t timeout_ns);

/* After a wait for the GPU, outside the gate. launches is how many the process has made. With
 * may_hold it waits for the checkpoint, for a part of the time since the last one. */
void checkpoint_after_wait(struct checkpoint *checkpoint, struct gate *gate, uint64_t launches,
                           bool may_hold);
