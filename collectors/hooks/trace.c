#include "collectors/hooks/trace.h"

#include <stdalign.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

#include "collectors/record/clock.h"

/* Small, because every flush starts a new one for each launching thread. */
#define BUFFER_BYTES (256 << 10)
/* 48 MiB, a quarter of a second of the fastest graphs. The next launch then waits for the worker.
 */
#define BACKLOG_FILLED 192
/* 128 MiB. Past it, records are counted and dropped. */
#define MAX_FILLED 512
#define MAX_SPARE  32

/* 4 MiB. A program that fills this many between two collections counts as fast, for a while. */
#define FAST_BUFFERS 16
#define FAST_FOR_NS  CLOCK_S
/* A flush that takes this long beside a fast program may go on until the launching stops. */
#define OUTRUN_NS (50 * CLOCK_MS)
/* With no buffer out for longer than this, CUPTI's own thread is bringing them back. */
#define FLOWING_NS (200 * CLOCK_MS)

struct trace_buffer {
    struct trace_buffer *prev, *next;
    uint64_t lent_ns;
    size_t valid_bytes;
    alignas(8) uint8_t bytes[BUFFER_BYTES];
};

/* CUPTI's buffer callbacks are handed no pointer of ours. */
static struct trace *started;

/* With the mutex held. */
static void stop_outrunning(struct trace *trace, uint64_t now_ns)
{
    if (trace->flushing_since_ns && ++trace->lent_since_flush >= FAST_BUFFERS &&
        now_ns > trace->flushing_since_ns + OUTRUN_NS) {
        trace->was_outrun = true;
        trace->launches->is_sync_point_requested = true;
    }
}

static void lend(uint8_t **bytes, size_t *size, size_t *max_records)
{
    struct trace *trace = started;

    pthread_mutex_lock(&trace->mutex);
    struct trace_buffer *buffer = trace->spare;
    if (buffer) {
        DL_DELETE(trace->spare, buffer);
        trace->spare_count--;
    } else {
        buffer = malloc(sizeof *buffer);
    }
    if (buffer) {
        buffer->lent_ns = clock_wall_ns();
        DL_APPEND(trace->lent, buffer);
        stop_outrunning(trace, buffer->lent_ns);
    }
    pthread_mutex_unlock(&trace->mutex);

    *bytes = buffer ? buffer->bytes : NULL;
    *size = buffer ? BUFFER_BYTES : 0;
    *max_records = 0;
}

/* With the mutex held. */
static void recycle(struct trace *trace, struct trace_buffer *buffer)
{
    if (trace->spare_count == MAX_SPARE) {
        free(buffer);
        return;
    }
    DL_PREPEND(trace->spare, buffer);
    trace->spare_count++;
}

static bool next_record(struct trace_buffer *buffer, struct fault *fault, CUpti_Activity **record)
{
    CUptiResult result = api.cuptiActivityGetNextRecord(buffer->bytes, buffer->valid_bytes, record);

    return result != CUPTI_ERROR_MAX_LIMIT_REACHED &&
           api_check(fault, "cuptiActivityGetNextRecord", result);
}

/* With the mutex held. After a late start, a client that was there first may have lent it. */
static struct trace_buffer *find_lent(const struct trace *trace, const uint8_t *bytes)
{
    struct trace_buffer *buffer = trace->lent;

    while (buffer && buffer->bytes != bytes)
        buffer = buffer->next;
    return buffer;
}

static void take_back(CUcontext context, uint32_t stream, uint8_t *bytes, size_t size, size_t valid)
{
    struct trace *trace = started;

    (void)context, (void)stream, (void)size;
    pthread_mutex_lock(&trace->mutex);

    struct trace_buffer *buffer = find_lent(trace, bytes);
    if (!buffer) {
        pthread_mutex_unlock(&trace->mutex);
        return;
    }
    buffer->valid_bytes = valid;
    DL_DELETE(trace->lent, buffer);
    trace->returned_ns = clock_wall_ns();
    if (trace->is_discarding) {
        recycle(trace, buffer);
    } else if (trace->filled_count < MAX_FILLED) {
        DL_APPEND(trace->filled, buffer);
        if (++trace->filled_count > BACKLOG_FILLED && trace->launches->allows_sync_points)
            trace->launches->is_sync_point_requested = true;
    } else {
        struct fault ignored;

        for (CUpti_Activity *record = NULL; next_record(buffer, &ignored, &record);)
            trace->lost++;
        recycle(trace, buffer);
    }
    pthread_mutex_unlock(&trace->mutex);
}

/* Copies are traced whether or not anyone looks at them: with kernels alone, a graph's copy and
 * memset nodes leak GPU memory until launches vanish from the trace. */
static const CUpti_ActivityKind kinds[] = {
    CUPTI_ACTIVITY_KIND_CONTEXT,           CUPTI_ACTIVITY_KIND_MEMCPY,
    CUPTI_ACTIVITY_KIND_MEMCPY2,           CUPTI_ACTIVITY_KIND_MEMSET,
    CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
};

bool trace_restart(struct fault *fault)
{
    bool is_on = true;

    for (size_t i = 0; is_on && i < sizeof kinds / sizeof *kinds; i++)
        is_on = API_TRY(fault, cuptiActivityEnable, kinds[i]);
    return is_on;
}

bool trace_start(struct trace *trace, struct fault *fault)
{
    started = trace;
    return API_TRY(fault, cuptiActivityRegisterCallbacks, lend, take_back) && trace_restart(fault);
}

void trace_describe_contexts(void)
{
    if (api.cuptiActivityEnableAndDump)
        api.cuptiActivityEnableAndDump(CUPTI_ACTIVITY_KIND_CONTEXT);
}

bool trace_can_stop(void)
{
    return api.cupti_version >= RECORD_CUPTI_13_0_UPDATE_1;
}

void trace_set_discarding(struct trace *trace, bool is_discarding)
{
    pthread_mutex_lock(&trace->mutex);
    trace->is_discarding = is_discarding;
    pthread_mutex_unlock(&trace->mutex);
}

void trace_stop(void)
{
    for (size_t i = sizeof kinds / sizeof *kinds; i-- > 0;)
        api.cuptiActivityDisable(kinds[i]);
}

bool trace_pause_kernels(struct fault *fault)
{
    return API_TRY(fault, cuptiActivityDisable, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

bool trace_resume_kernels(struct fault *fault)
{
    return API_TRY(fault, cuptiActivityEnable, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

static void flush(struct trace *trace, enum trace_reach reach, struct trace_progress *progress)
{
    size_t dropped = 0;

    pthread_mutex_lock(&trace->mutex);
    bool was_outrun = trace->was_outrun;
    trace->flushing_since_ns = clock_wall_ns();
    trace->lent_since_flush = 0;
    pthread_mutex_unlock(&trace->mutex);

    API_TRY(&progress->fault, cuptiActivityFlushAll,
            reach == TRACE_FORCED ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
    api.cuptiActivityGetNumDroppedRecords(NULL, 0, &dropped);
    progress->lost = dropped;

    pthread_mutex_lock(&trace->mutex);
    trace->flushing_since_ns = 0;
    bool is_news = trace->was_outrun && !was_outrun;
    pthread_mutex_unlock(&trace->mutex);
    if (is_news)
        log_debug(trace->log, "launches outran a flush, and will wait for further ones");
}

static void flush_safely(struct trace *trace, enum trace_reach reach,
                         struct trace_progress *progress)
{
    uint64_t now_ns = clock_wall_ns();

    pthread_mutex_lock(&trace->mutex);
    bool is_risky = trace->was_outrun && now_ns < trace->fast_until_ns;
    bool is_flowing = trace->filled && trace->lent && now_ns < trace->lent->lent_ns + FLOWING_NS;
    pthread_mutex_unlock(&trace->mutex);

    if (is_risky && is_flowing && reach == TRACE_RECENT)
        return;
    if (is_risky && trace->gate->level == GATE_OPEN) {
        uint64_t held_ns = gate_holds(trace->gate).total_ns;

        gate_hold_work(trace->gate);
        flush(trace, reach, progress);
        trace->flush_held_ns += gate_holds(trace->gate).total_ns - held_ns;
        gate_open(trace->gate);
    } else {
        flush(trace, reach, progress);
    }
}

struct trace_progress trace_collect(struct trace *trace, enum trace_reach reach, trace_sink *sink,
                                    void *context)
{
    struct trace_progress progress = { .complete_ns = clock_wall_ns() };

    flush_safely(trace, reach, &progress);

    pthread_mutex_lock(&trace->mutex);
    if (trace->filled_count >= FAST_BUFFERS)
        trace->fast_until_ns = clock_wall_ns() + FAST_FOR_NS;
    struct trace_buffer *filled = trace->filled;
    /* A record gets its place when its work is submitted, so all that is missing is in a buffer
     * still lent, and was submitted after that was lent. */
    if (trace->lent && trace->lent->lent_ns < progress.complete_ns) {
        uint64_t since_ns = MAX(trace->lent->lent_ns, trace->returned_ns);

        progress.is_partial = true;
        progress.stalled_ns = progress.complete_ns - MIN(since_ns, progress.complete_ns);
        progress.complete_ns = trace->lent->lent_ns;
    }
    progress.lost += trace->lost;
    trace->lost = 0;
    trace->filled = NULL;
    trace->filled_count = 0;
    pthread_mutex_unlock(&trace->mutex);

    for (struct trace_buffer *next; filled; filled = next) {
        next = filled->next;
        for (CUpti_Activity *record = NULL; next_record(filled, &progress.fault, &record);)
            sink(context, record);
        pthread_mutex_lock(&trace->mutex);
        recycle(trace, filled);
        pthread_mutex_unlock(&trace->mutex);
    }
    return progress;
}
