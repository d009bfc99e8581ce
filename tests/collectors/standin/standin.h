/* standin.h: what the stand-in driver shares with the stand-in CUPTI. They exist to provoke faults:
 * nothing runs, and no number that they give was measured. README.md describes them. */
#pragma once

#include "collectors/cupti/api.h"
#include "collectors/record/clock.h"

/* As in cudaProfiler.h, which conda packs apart from the driver's other headers. */
CUresult cuProfilerStart(void);
CUresult cuProfilerStop(void);

/* The stand-in's own: a call that computes in the driver until the file exists. */
CUresult standin_compile(const char *path);

/* A kernel's one argument is its duration in nanoseconds. With this one it runs on a stream of its
 * own until the program calls cuStreamWriteValue32. */
#define STANDIN_UNTIL_RELEASED UINT64_MAX
#define STANDIN_REGISTERS      24
#define STANDIN_HISTORY        4096

/* Handles are never freed, so that a late use can be told from a wild one. */
struct CUctx_st {
    uint32_t id, device;
    uint64_t busy_until_ns;
    bool waits_for_host, is_going, is_gone;
    CUcontext next;
};

struct CUfunc_st {
    char name[64];
    uint64_t crc;
    CUmodule module;
    CUfunction sampled_as; /* itself, or unloaded code that had its address */
    uint32_t samples;      /* that PC sampling has yet to hand over */
    uint32_t device;       /* that those are of */
    CUfunction next;
};

struct standin_work {
    CUcontext context;
    CUfunction function; /* NULL for a memset */
    uint32_t grid, block, correlation, graph;
    uint64_t start_ns, end_ns;
    uint64_t node; /* in a graph: its id, to which its handle points */
};

/* Guarded by the lock, but for callback. */
extern struct standin {
    unsigned threads_inside, captures;
    uint64_t capture_ids;
    bool has_pc, is_disabling_pc;
    bool traces_kernels;
    CUcontext contexts;
    CUfunction functions;
    uint64_t work_count;
    struct standin_work history[STANDIN_HISTORY]; /* a ring */

    /* CUPTI's hooks. */
    void (*_Atomic callback)(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);
    void (*reserve)(void); /* work has a buffer for its record before it starts */
    void (*trace)(const struct standin_work *work);
    void (*release)(void);
    bool (*sample)(const struct standin_work *work); /* false: the trace is silenced */
    void (*describe_context)(CUcontext context);
    void (*lose_context)(CUcontext context);
    CUpti_ComputeCrcCallbackFunc compute_crc;
} standin;

void standin_lock(void);
void standin_unlock(void);

static inline void standin_unlock_at_end(const bool *held)
{
    if (*held)
        standin_unlock();
}

#define STANDIN_LOCKED                                                                             \
    __attribute__((cleanup(standin_unlock_at_end), unused)) bool held = (standin_lock(), true)

/* Aborts, naming the rule, unless it holds. */
void standin_require(bool holds, const char *rule);

/* Adds a line to $STANDIN_NOTES. */
void standin_note(const char *what, const char *subject);

/* Counts a use of the call, and delays it if asked. Returns the result to fail with, or 0. */
int standin_fault(const char *call);

/* The variable's value as a number. */
long standin_setting(const char *name, long otherwise);

/* False in a forked child, and once the exit handlers of CUDA have run. */
bool standin_is_alive(void);
bool standin_has_started(void); /* cuInit was called, in this process */
bool standin_is_inside_driver(void);
const char *standin_callback_name(CUpti_CallbackId id);

/* Begins each CUPTI call. */
CUptiResult standin_enter_cupti(const char *call);

#define CUPTI_CALL                                                                                 \
    do {                                                                                           \
        CUptiResult injected = standin_enter_cupti(__func__);                                      \
        if (injected)                                                                              \
            return injected;                                                                       \
    } while (0)

/* What cuptiGetVersion gives. */
#define STANDIN_VERSION standin_setting("STANDIN_VERSION", STANDIN_CUPTI_VERSION)

/* A cubin's, if no callback works it out. As weak as CUPTI's. */
static inline uint64_t standin_own_crc(size_t size)
{
    return (uint32_t)size;
}
