#include "collectors/sampling/earlier_work.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collectors/policy/backoff.h"
#include "collectors/sampling/exact.h"
#include "collectors/sampling/quiesce.h"

/* For a call that only waits for a lock. */
#define SETTLING_NS (150 * CLOCK_MS)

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

/* A call that lasts either computes, as when it compiles PTX, or waits for the GPU. Quiescing every
 * context ends the second kind, so here it is enough that each thread has called again or has been
 * seen asleep. */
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

/* False too if that cannot be told. */
static bool has_met_primary_contexts(struct contexts *contexts)
{
    uint64_t met = contexts_devices(contexts);
    int count;

    if (api.cuDeviceGetCount(&count))
        return false;
    for (int ordinal = 0; ordinal < count; ordinal++) {
        CUdevice device;
        unsigned flags;
        int is_active;

        if (ordinal < RECORD_MAX_DEVICES && met >> ordinal & 1)
            continue;
        if (api.cuDeviceGet(&device, ordinal) ||
            api.cuDevicePrimaryCtxGetState(device, &flags, &is_active) || is_active)
            return false;
    }
    return true;
}

/* A context that has not launched cannot be quiesced, for want of its handle. The trace began with
 * a record of each context that there was; should CUPTI fail in that, the driver still knows the
 * primary ones. */
static bool contexts_are_met(struct mux *mux)
{
    struct earlier_work *work = &mux->earlier_work;
    struct contexts *contexts = &mux->hooks->contexts;
    const struct trace_consumer *consumer = &mux->totals->consumer;

    if (!work->has_counted_contexts) {
        unsigned made = contexts->made;

        /* Those records come together, perhaps while an unfinished one keeps its buffer back. */
        if (consumer->context_count <= made && consumer->complete_ns < work->tries.began_ns)
            return false;
        work->context_count = consumer->context_count - MIN(made, consumer->context_count);
        work->has_counted_contexts = true;
        log_debug(mux->log, "%u earlier contexts", work->context_count);
    }
    return contexts->met >= work->context_count && has_met_primary_contexts(contexts);
}

/* With one GPU, the quiescing that comes before each switch is enough. */
static bool waits_have_ended(struct mux *mux)
{
    uint64_t devices = contexts_devices(&mux->hooks->contexts);

    return __builtin_popcountll(devices) <= 1 || !(devices & ~mux->earlier_work.quiesced_devices);
}

static uint64_t hold_ns(const struct sampler *sampler)
{
    return MIN(SCHEDULE_BRIEF_WAIT_NS + sampler->gpu->queue_ns, CLOCK_S);
}

static void put_off(struct earlier_tries *tries)
{
    tries->retry_ns = clock_steady_ns() + backoff_ns(++tries->timeouts);
}

/* Unlike quiescing, this makes no CUDA call. On success the caller opens the gate. */
static bool empty_driver(struct mux *mux, uint64_t timeout_ns)
{
    uint64_t deadline_ns = clock_steady_ns() + timeout_ns;

    while (!gate_close(mux->gate, 0, QUIESCE_CLOSING_NS)) {
        if (mux->gate->abandoned || clock_steady_ns() >= deadline_ns ||
            !mux->worker.meanwhile(mux->worker.worker)) {
            gate_open(mux->gate);
            return false;
        }
        clock_sleep_ns(QUIESCE_CLOSING_NS);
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

    if (!empty_driver(mux, hold_ns(sampler))) {
        put_off(&work->tries);
        return;
    }
    if (contexts_list(&mux->hooks->contexts, sampler->gpu->device.ordinal, contexts) &&
        sampler_enter_context(mux, contexts[0].handle)) {
        uint64_t id = next_capture_id(), seen = mux->hooks->late.captures_begun;

        log_debug(mux->log, "capture %llu follows %llu that were seen", (unsigned long long)id,
                  (unsigned long long)seen);
        if (id == seen + 1)
            contexts_rule_out_all_captures(&mux->hooks->contexts);
        work->has_counted_captures = true;
    }
    gate_open(mux->gate);
}

/* What stands in the way of quiescing. */
static enum record_refusal first_obstacle(struct mux *mux)
{
    if (!mux->hooks->late.calls_have_ended)
        return RECORD_REFUSAL_EARLIER_CALL;
    if (!mux->earlier_work.contexts_are_met)
        return RECORD_REFUSAL_EARLIER_CONTEXT;
    return contexts_may_hide_capture(&mux->hooks->contexts) ? RECORD_REFUSAL_EARLIER_CAPTURE
                                                            : RECORD_REFUSAL_NONE;
}

static enum record_refusal refusal_of(struct mux *mux)
{
    if (!mux->hooks->late.is_on)
        return RECORD_REFUSAL_NONE;

    enum record_refusal obstacle = first_obstacle(mux);
    return obstacle || mux->earlier_work.waits_have_ended ? obstacle
                                                          : RECORD_REFUSAL_EARLIER_CONTEXT;
}

enum record_refusal earlier_work_refusal(const struct sampler *sampler)
{
    return refusal_of(sampler->mux);
}

bool earlier_work_is_possible(struct mux *mux)
{
    return refusal_of(mux) || (mux->hooks->late.is_on && !mux->totals->gpus);
}

static bool may_be_running(const struct sampler *sampler)
{
    return sampler->gpu->timeline.known_from_ns == UINT64_MAX;
}

/* An ordinary program's is known to have ended within a slice. */
bool earlier_work_may_soon_end(const struct sampler *sampler)
{
    uint64_t since_ns = clock_wall_ns() - sampler->mux->earlier_work.tries.began_ns;

    return may_be_running(sampler) && since_ns < SLICE_NS;
}

void earlier_work_note_quiesced(struct sampler *sampler)
{
    struct timeline *timeline = &sampler->gpu->timeline;

    sampler->mux->earlier_work.quiesced_devices |= UINT64_C(1) << sampler->gpu->device.ordinal;
    timeline->known_from_ns = MIN(timeline->known_from_ns, clock_wall_ns());
}

static bool wants_draining(const struct sampler *sampler)
{
    const struct earlier_work *work = &sampler->mux->earlier_work;

    return may_be_running(sampler) ||
           !(work->waits_have_ended || work->quiesced_devices >> sampler->gpu->device.ordinal & 1);
}

static void drain(struct sampler *sampler)
{
    if (quiesce(sampler, hold_ns(sampler)) != RECORD_REFUSAL_NONE) {
        put_off(&sampler->mux->earlier_work.tries);
        return;
    }
    earlier_work_note_quiesced(sampler);
    gate_open(sampler->mux->gate);
    log_debug(sampler->mux->log, "earlier work has ended on GPU %u", sampler->gpu->device.ordinal);
}

void earlier_work_renew(struct mux *mux)
{
    mux->earlier_work.tries = (struct earlier_tries){ .began_ns = clock_wall_ns() };
    GPUS_EACH(gpu, mux->totals)
        gpu->timeline.known_from_ns = UINT64_MAX;
}

static void seek_evidence(struct mux *mux)
{
    struct late_start *late = &mux->hooks->late;
    struct earlier_work *work = &mux->earlier_work;

    late->calls_have_ended = late->calls_have_ended || calls_have_ended(mux);
    work->contexts_are_met = work->contexts_are_met || contexts_are_met(mux);
    work->waits_have_ended |= work->contexts_are_met && waits_have_ended(mux);
    if (clock_steady_ns() < work->tries.retry_ns || exact_open_since_ns(mux))
        return;
    SAMPLERS_EACH(sampler, mux) {
        if (first_obstacle(mux) == RECORD_REFUSAL_EARLIER_CAPTURE && api.has_capture_calls &&
            !work->has_counted_captures)
            count_captures(sampler);
        if (!first_obstacle(mux) && wants_draining(sampler))
            drain(sampler);
    }
}

void earlier_work_tick(struct mux *mux)
{
    if (!mux->hooks->late.is_on)
        return;
    seek_evidence(mux);

    enum record_refusal refusal = refusal_of(mux);
    SAMPLERS_EACH(sampler, mux)
        if (refusal || record_refusal_is_earlier(sampler->refusal))
            sampler->refusal = refusal;
}
