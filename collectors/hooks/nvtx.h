/* nvtx.h: the NVTX ranges that each of the program's threads is within. NVTX calls this library
 * directly, with no CUPTI between, so ranges opened before CUDA starts are known too.
 *
 * A thread is within the ranges that it has pushed or started. Round those are, in order of choice:
 * - for one of PyTorch's autograd threads, the ranges of the thread that called backward();
 * - for a thread that has no outermost ranges of its own, a range that another thread has started;
 * - the range from cudaProfilerStart to cudaProfilerStop. */
#pragma once

#include "collectors/hooks/nvtx_names.h"

/* These two take no lock. Either range may be RECORD_NO_RANGE. */

/* The calling thread's innermost range, for a launch: who launches on which stream tells whose work
 * autograd is doing. */
uint32_t nvtx_launching(const void *context, const void *stream);

/* The innermost range that the calling thread has been within for over half of that time, going by
 * its latest few; and when it last was. Times are the wall clock's. */
struct nvtx_stay {
    uint32_t range;
    uint64_t until_ns;
} nvtx_mostly_in(uint64_t since_ns, uint64_t now_ns);

/* For cudaProfilerStart and Stop. In between, the launches and ranges of every thread are within
 * one outermost range. */
void nvtx_set_profiling(bool is_on);

/* For the worker, at the end: closes every range, and follows no more. */
void nvtx_finish(void);

/* For nvtx_injection.c. A label with a NULL name makes no range. They leave errno alone. */

void nvtx_init(void); /* before the rest */
const char *nvtx_register(const char *text);
void nvtx_push(struct nvtx_label label);
void nvtx_pop(const char *domain);
uint64_t nvtx_start(struct nvtx_label label);
void nvtx_end(uint64_t id); /* on any thread */
