/* trace.h: CUPTI's activity records of every kernel, copy and memset. Its callbacks, which run on
 * the program's threads and CUPTI's, only queue buffers; the worker reads them. */
#pragma once

#include "collectors/cupti/api.h"
#include "collectors/hooks/gate.h"
#include "collectors/hooks/launch_table.h"
#include "collectors/record/log.h"

/* Later versions of the record only append to this one. */
typedef CUpti_ActivityKernel9 trace_kernel;

typedef void trace_sink(void *context, const CUpti_Activity *record);

struct trace_progress {
    uint64_t complete_ns; /* the sink has had everything that was submitted before this */
    bool is_partial;      /* CUPTI still has a buffer from before the call */
    uint64_t stalled_ns;  /* for how long unfinished work has kept all records back */
    uint64_t lost;        /* since the last call */
    struct fault fault;   /* if any, more may be lost */
};

struct trace {
    const struct log *log;
    struct gate *gate;
    struct launch_table *launches;

    /* The worker's own. */
    uint64_t fast_until_ns;
    uint64_t flush_held_ns; /* for how long launches have waited for flushes */

    pthread_mutex_t mutex;                      /* guards the rest */
    struct trace_buffer *lent, *filled, *spare; /* each oldest first */
    size_t filled_count, spare_count;
    uint64_t returned_ns;
    uint64_t lost;
    uint64_t flushing_since_ns; /* or 0 */
    size_t lent_since_flush;
    bool was_outrun;
    bool is_discarding;
};

/* Once in a process. */
bool trace_start(struct trace *trace, struct fault *fault);

/* A forced collection then takes back every buffer. */
void trace_stop(void);
bool trace_restart(struct fault *fault);

/* By NVIDIA's release notes, an earlier CUPTI may deadlock as the kernel trace is disabled. */
bool trace_can_stop(void);

/* While it is set, buffers that come back are emptied unread, with no need of a collection. */
void trace_set_discarding(struct trace *trace, bool is_discarding);

/* After a late start: has the contexts that exist described, so that green ones are known. */
void trace_describe_contexts(void);

/* With launches kept out; work may be in flight. Launches made while it is paused get no record. */
bool trace_pause_kernels(struct fault *fault);
bool trace_resume_kernels(struct fault *fault);

enum trace_reach {
    /* As the next, but it may leave the very latest records of a program that launches fast. */
    TRACE_RECENT,
    /* CUPTI keeps back a buffer with an unfinished record, and all buffers behind it. */
    TRACE_FINISHED,
    /* Gets those too, but what is still running then never gets its times. */
    TRACE_FORCED,
};

/* CUPTI's flush does not return while a program launches fast enough. Once one has done that, its
 * launches wait for each flush, and get as few as possible. */
struct trace_progress trace_collect(struct trace *trace, enum trace_reach reach, trace_sink *sink,
                                    void *context);
