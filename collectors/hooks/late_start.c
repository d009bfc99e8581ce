#include "collectors/hooks/late_start.h"

#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Thread_local struct {
    bool has_called;
    bool follows_earlier_calls; /* its present call does, so none can begin a capture behind it */
    CUcontext known, synchronised; /* the latest of each, which save taking a lock */
} thread;

static void note_caller(struct late_start *late)
{
    unsigned index = late->caller_count++;

    if (index < LATE_START_CALLERS)
        late->callers[index] = (pid_t)syscall(SYS_gettid);
    thread.has_called = true;
}

static void note_context(struct contexts *contexts, CUcontext context)
{
    uint32_t device;

    if (api.cuptiGetDeviceId(context, &device) == CUPTI_SUCCESS)
        contexts_add_earlier(contexts, context, device);
    else
        contexts->is_incomplete = true;
    thread.known = context;
    thread.synchronised = NULL;
}

void late_start_enter(struct late_start *late, struct contexts *contexts, CUcontext launching)
{
    thread.follows_earlier_calls = late->calls_have_ended;
    if (!thread.has_called && !thread.follows_earlier_calls)
        note_caller(late);
    if (launching && launching != thread.known)
        note_context(contexts, launching);
}

void late_start_synchronised(struct contexts *contexts, CUcontext context)
{
    if (thread.follows_earlier_calls && context && context != thread.synchronised &&
        contexts_rule_out_capture(contexts, context))
        thread.synchronised = context;
}

/* Each thread's default stream has the same handle, and the legacy one cannot be captured. */
static uintptr_t key_of(CUstream stream)
{
    return !stream || stream == CU_STREAM_PER_THREAD ? (uintptr_t)&thread : (uintptr_t)stream;
}

static bool replace(struct late_start *late, uintptr_t old, uintptr_t new)
{
    for (size_t i = 0; i < LATE_START_CAPTURES; i++)
        if (atomic_compare_exchange_strong(&late->captured[i], &(uintptr_t){ old }, new))
            return true;
    return false;
}

/* One that finds no room never ends, which only keeps the samplers from changing. */
void late_start_capture_begun(struct late_start *late, CUstream stream)
{
    late->captures_begun++;
    replace(late, 0, key_of(stream));
}

bool late_start_capture_ended(struct late_start *late, CUstream stream)
{
    return replace(late, key_of(stream), 0);
}

bool late_start_has_called(const struct late_start *late, pid_t id)
{
    for (unsigned i = MIN(late->caller_count, LATE_START_CALLERS); i-- > 0;)
        if (late->callers[i] == id)
            return true;
    return false;
}
