/* call_kind.h: what a driver call means to the collector, and what a launch call asks for. */
#pragma once

#include "collectors/cupti/api.h"
#include "collectors/record/format.h"

enum call_kind {
    CALL_OTHER,
    CALL_UNWATCHED, /* it only reads a value on the host, so it need not pass the gate */
    CALL_WAIT,
    CALL_RECORD_EVENT,
    CALL_READ_TIMER,
    CALL_QUEUE_WAIT,
    CALL_QUEUE_UNTRACED, /* it takes a stream's time, and leaves no record */
    CALL_END_CAPTURE,
    CALL_START_PROFILING,
    CALL_STOP_PROFILING,
    CALL_SET_NODE,      /* it may give a graph's kernel its parameters */
    CALL_SET_LIVE_NODE, /* the same, in a graph that can be launched */
    CALL_VARY_GRAPH,    /* a graph's later launches may run other kernels */
    CALL_MAKE_GRAPH,
    /* These are work, to the gate. */
    CALL_BEGIN_CAPTURE,
    CALL_END_CONTEXT, /* it must not overtake the end of an exact capture */
    CALL_LAUNCH_KERNEL,
    CALL_LAUNCH_CONFIGURED,
    CALL_LAUNCH_GRAPH,
    CALL_LAUNCH_UNREAD,
};

enum call_kind call_kind_of(const char *name);

struct launch_call {
    const void *handle; /* of a function, a kernel or a graph */
    struct record_shape shape;
    CUstream stream;
};

/* For a launch of any kind but CALL_LAUNCH_UNREAD. */
struct launch_call call_launch_of(enum call_kind kind, const CUpti_CallbackData *data);
