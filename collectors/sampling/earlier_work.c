#include "collectors/sampling/earlier_work.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collectors/policy/backoff.h"

/* For a call that only waits for a lock. */
#define SETTLING_NS (150 * CLOCK_MS)

/* For how long at a time every call is kept out; and launches, besides the time of their queue. */
#define CLOSING_NS      (500 * CLOCK_US)
#define HOLDING_NS      (50 * CLOCK_MS)
#define LONGEST_HOLD_NS CLOCK_S

/* False leaves the list for the next tick. */
static bool list_threads(struct earlier_work *work)
{
    DIR *folder = opendir("/proc/self/task");
    pid_t own = (pid_t)syscall(SYS_gettid);
    bool fits = folder != NULL;

    work->thread_count = 0;
    for (const struct dirent *entry; fits && (entry = readdir(folder));) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);

        fits = work->thread_count < EARLIER_WORK_THREADS;
        if (fits && id && id != own)
            work->threads[work->thread_count++] = id;
    }
    if (folder)
        closedir(folder);
    return fits;
}

static bool is_asleep_or_gone(pid_t id)
{
    char path[64], text[128] = "";

    snprintf(path, sizeof path, "/proc/self/task/%d/stat", (int)id);

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return access(path, F_OK) != 0;

    const char *state = read(fd, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(fd);
    return state && (state[2] == 'S' || state[2] == 'Z');
}

/* A call that lasts either computes, as when it compiles PTX, or waits for the GPU. Quiescing ends
 * the second kind, so it is enough that each thread has called again or has been seen asleep. */
static bool calls_have_ended(struct mux *mux)
{
    struct earlier_work *work = &mux->earlier_work;

    if (!work->has_threads && !(work->has_threads = list_threads(work)))
        return false;
    if (!work->settled_ns)
        work->settled_ns = clock_steady_ns() + SETTLING_NS;
    for (size_t i = work->thread_count; i-- > 0;)
        if (late_start_has_called(&mux->hooks->late, work->threads[i]) ||
            is_asleep_or_gone(work->threads[i]))
            work->threads[i] = work->threads[--work->thread_count];
    return work->thread_count == 0 && clock_steady_ns() >= work->settled_ns;
}

/* Unlike quiescing, this makes no CUDA call. On success the caller opens the gate. */
static bool empty_driver(struct mux *mux, uint64_t timeout_ns)
{
    uint64_t deadline_ns = clock_steady_ns() + timeout_ns;

    while (!gate_close(mux->gate, 0, CLOSING_NS)) {
        if (mux->gate->abandoned || clock_steady_ns() >= deadline_ns ||
            !mux->worker.meanwhile(mux->worker.worker)) {
            gate_open(mux->gate);
            return false;
        }
        clock_sleep_ns(CLOSING_NS);
    }
    return true;
}

/* Of an empty capture on a stream that is tied to no other; 0 on failure. The gate must be closed,
 * because the program could not synchronise its context meanwhile. */
static cuuint64_t next_capture_id(void)
{
    CUstreamCaptureMode relaxed = CU_STREAM_CAPTURE_MODE_RELAXED;
    CUstreamCaptureStatus status;
    CUgraph graph = NULL;
    CUstream stream;
    cuuint64_t id = 0;

    if (api.cuThreadExchangeStreamCaptureMode(&relaxed) ||
        api.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING))
        return 0;
    if (api.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED) == CUDA_SUCCESS) {
        if (api.cuStreamGetCaptureInfo_v3(stream, &status, &id, NULL, NULL, NULL, NULL))
            id = 0;
        if (api.cuStreamEndCapture(stream, &graph) == CUDA_SUCCESS && graph)
            api.cuGraphDestroy(graph);
    }
    api.cuStreamDestroy(stream);
    return id;
}

/* No call lists the open captures. But the driver numbers a process's captures from 1, so the next
 * number shows whether there has been any that was not seen. */
static void count_captures(struct sampler *sampler)
{
    struct mux *mux = sampler->mux;
    struct earlier_work *work = &mux->earlier_work;
    struct context contexts[CONTEXTS_MAX];

    if (!empty_driver(mux, MIN(HOLDING_NS + sampler->gpu->queue_ns, LONGEST_HOLD_NS))) {
        work->retry_ns = clock_steady_ns() + backoff_ns(++work->timeouts);
        return;
    }
    if (contexts_list(&mux->hooks->contexts, sampler->gpu->device.ordinal, contexts) &&
        sampler_enter_context(mux, contexts[0].handle)) {
        uint64_t id = next_capture_id(), seen = mux->hooks->late.captures_begun;

        log_debug(mux->log, "capture %llu follows %llu that were seen", (unsigned long long)id,
                  (unsigned long long)seen);
        if (id == seen + 1)
            contexts_rule_out_all_captures(&mux->hooks->contexts);
    }
    work->retry_ns = UINT64_MAX;
    gate_open(mux->gate);
}

enum record_refusal earlier_work_refusal(const struct sampler *sampler)
{
    struct hooks *hooks = sampler->mux->hooks;

    if (!hooks->late.is_on)
        return RECORD_REFUSAL_NONE;
    if (!hooks->late.calls_have_ended)
        return RECORD_REFUSAL_EARLIER_CALL;
    return contexts_may_hide_capture(&hooks->contexts, sampler->gpu->device.ordinal)
               ? RECORD_REFUSAL_EARLIER_CAPTURE
               : RECORD_REFUSAL_NONE;
}

bool earlier_work_is_possible(struct mux *mux)
{
    SAMPLERS_EACH(sampler, mux)
        if (earlier_work_refusal(sampler) != RECORD_REFUSAL_NONE)
            return true;
    return mux->hooks->late.is_on && !mux->totals->gpus;
}

void earlier_work_tick(struct mux *mux)
{
    struct late_start *late = &mux->hooks->late;

    if (!late->is_on)
        return;
    if (!late->calls_have_ended)
        late->calls_have_ended = calls_have_ended(mux);
    SAMPLERS_EACH(sampler, mux) {
        if (earlier_work_refusal(sampler) == RECORD_REFUSAL_EARLIER_CAPTURE &&
            api.has_capture_calls && !mux->settings->trace_only &&
            clock_steady_ns() >= mux->earlier_work.retry_ns)
            count_captures(sampler);

        enum record_refusal refusal = earlier_work_refusal(sampler);
        if (refusal != RECORD_REFUSAL_NONE || sampler->refusal == RECORD_REFUSAL_EARLIER_CALL ||
            sampler->refusal == RECORD_REFUSAL_EARLIER_CAPTURE)
            sampler->refusal = refusal;
    }
}
