/* activity.c: the stand-in CUPTI's trace. As on a GPU, a record gets its place when its work is
 * submitted, later ones get a new buffer after any flush, and a plain flush stops at the first
 * buffer with unfinished work. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tests/collectors/standin/standin.h"

#define MAX_BUFFERS 4096

union record {
    CUpti_Activity any;
    CUpti_ActivityKernel9 kernel;
    CUpti_ActivityMemset4 memset;
    struct batch {
        CUpti_ActivityMemcpy5 copy; /* its times are where a memset's are */
        uint64_t count;
    } batch;
    CUpti_ActivityContext3 context;
};

static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static bool traces_memsets, traces_contexts;
static size_t dropped;

/* Oldest first. */
static struct buffer {
    union record *records;
    size_t count, capacity;
    bool is_closed;
} buffers[MAX_BUFFERS];
static size_t buffer_count;
static union record *stuck; /* a buffer of one record, which later ones overtake */

static void give_back(bool forced);

static union record *next_place(void)
{
    struct buffer *last = buffer_count ? &buffers[buffer_count - 1] : NULL;

    if (!last || last->is_closed || last->count == last->capacity) {
        uint8_t *bytes = NULL;
        size_t size = 0, most = 0;

        if (!standin_setting("STANDIN_CHASE", 0))
            give_back(false);
        if (buffer_count < MAX_BUFFERS)
            request(&bytes, &size, &most);
        if (!bytes)
            return NULL;
        standin_require((uintptr_t)bytes % 8 == 0, "an activity buffer is not aligned");
        last = &buffers[buffer_count++];
        *last = (struct buffer){ .records = (union record *)bytes,
                                 .capacity = size / sizeof(union record) };
    }
    return &last->records[last->count++];
}

static void reserve(void)
{
    if (standin.traces_kernels && next_place())
        buffers[buffer_count - 1].count--;
}

static CUpti_ActivityKernel9 kernel_record(const struct standin_work *work)
{
    return (CUpti_ActivityKernel9){
        .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
        .name = work->function->name,
        .registersPerThread = (uint16_t)standin_setting("STANDIN_REGISTERS", STANDIN_REGISTERS),
        .start = work->start_ns,
        .end = work->end_ns,
        .deviceId = work->context->device,
        .contextId = work->context->id,
        .streamId = work->end_ns == STANDIN_UNTIL_RELEASED,
        .gridX = (int32_t)work->grid,
        .gridY = 1,
        .gridZ = 1,
        .blockX = (int32_t)work->block,
        .blockY = 1,
        .blockZ = 1,
        .correlationId = work->correlation,
        .graphId = work->graph,
        .graphNodeId = work->node,
    };
}

/* An untraced graph still writes where its last traced launch did. */
static void overwrite_end(const struct standin_work *work)
{
    struct buffer *last = buffer_count ? &buffers[buffer_count - 1] : NULL;
    union record *record = last && last->count ? &last->records[last->count - 1] : NULL;

    if (record && record->any.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL &&
        record->kernel.graphId == work->graph)
        record->kernel.end = MAX(record->kernel.end, MIN(work->end_ns, clock_wall_ns()));
}

static void describe_context(CUcontext context)
{
    long sm_count = context->id == standin_setting("STANDIN_GREEN_CONTEXT", 1)
                        ? standin_setting("STANDIN_GREEN", 0)
                        : 0;
    union record *record = traces_contexts ? next_place() : NULL;

    if (record)
        record->context = (CUpti_ActivityContext3){ .kind = CUPTI_ACTIVITY_KIND_CONTEXT,
                                                    .contextId = context->id,
                                                    .deviceId = context->device,
                                                    .isGreenContext = sm_count > 0,
                                                    .numMultiprocessors = (uint16_t)sm_count };
}

static void stick(const struct standin_work *work)
{
    size_t size = 0, most = 0;

    request((uint8_t **)&stuck, &size, &most);
    stuck->memset = (CUpti_ActivityMemset4){ .kind = CUPTI_ACTIVITY_KIND_MEMSET,
                                             .deviceId = work->context->device };
}

static void trace(const struct standin_work *work)
{
    if (work->function && work->graph && !standin.traces_kernels)
        overwrite_end(work);
    if (!(work->function ? standin.traces_kernels : traces_memsets))
        return;
    if (!work->function && !stuck && standin_fault("stuck")) {
        stick(work);
        return;
    }

    union record *record = standin_fault("drop") ? NULL : next_place();
    if (!record)
        dropped++;
    else if (work->function)
        record->kernel = kernel_record(work);
    else if (getenv("STANDIN_BATCH"))
        record->batch = (struct batch){ { .kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                                          .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
                                          .bytes = work->end_ns - work->start_ns,
                                          .start = work->start_ns,
                                          .end = work->end_ns,
                                          .deviceId = work->context->device,
                                          .correlationId = work->correlation },
                                        strtoull(getenv("STANDIN_BATCH"), NULL, 10) };
    else
        record->memset = (CUpti_ActivityMemset4){ .kind = CUPTI_ACTIVITY_KIND_MEMSET,
                                                  .bytes = work->end_ns - work->start_ns,
                                                  .start = work->start_ns,
                                                  .end = work->end_ns,
                                                  .deviceId = work->context->device,
                                                  .correlationId = work->correlation };
}

static bool is_kernel(const union record *record)
{
    return record->any.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
}

static void release(void)
{
    for (struct buffer *buffer = buffers; buffer < buffers + buffer_count; buffer++)
        for (union record *at = buffer->records; at < buffer->records + buffer->count; at++)
            if (is_kernel(at) && at->kernel.end == STANDIN_UNTIL_RELEASED)
                at->kernel.end = MAX(clock_wall_ns(), at->kernel.start);
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc on_request,
                                           CUpti_BuffersCallbackCompleteFunc on_complete)
{
    CUPTI_CALL;
    STANDIN_LOCKED;
    standin_require(buffer_count == 0, "new buffer callbacks while buffers are out");
    request = on_request;
    complete = on_complete;
    standin.reserve = reserve;
    standin.trace = trace;
    standin.describe_context = describe_context;
    standin.release = release;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    CUPTI_CALL;
    STANDIN_LOCKED;
    standin_require(kind != CUPTI_ACTIVITY_KIND_KERNEL, "a trace that serialises kernels");
    if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && standin.has_pc && STANDIN_VERSION < 26)
        return CUPTI_ERROR_NOT_COMPATIBLE;
    standin.traces_kernels |= kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    traces_contexts |= kind == CUPTI_ACTIVITY_KIND_CONTEXT;
    traces_memsets |= kind == CUPTI_ACTIVITY_KIND_MEMSET;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableAndDump(CUpti_ActivityKind kind)
{
    CUPTI_CALL;
    STANDIN_LOCKED;
    standin_require(kind == CUPTI_ACTIVITY_KIND_CONTEXT, "a dump of anything but contexts");
    traces_contexts = true;
    for (CUcontext context = standin.contexts; context; context = context->next)
        if (!context->is_gone)
            describe_context(context);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    CUPTI_CALL;
    STANDIN_LOCKED;
    standin_require(!standin_setting("STANDIN_STRICT_STOP", 0) || standin.threads_inside == 0,
                    "the trace was disabled with another thread in the driver");
    standin.traces_kernels &= kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    traces_contexts &= kind != CUPTI_ACTIVITY_KIND_CONTEXT;
    traces_memsets &= kind != CUPTI_ACTIVITY_KIND_MEMSET;
    return CUPTI_SUCCESS;
}

/* Forcing takes the times from unfinished work. */
static bool is_ready(struct buffer *buffer, bool forced)
{
    uint64_t now_ns = clock_wall_ns();

    for (union record *at = buffer->records; at < buffer->records + buffer->count; at++) {
        if (at->any.kind == CUPTI_ACTIVITY_KIND_CONTEXT ||
            (is_kernel(at) ? at->kernel.end : at->memset.end) <= now_ns)
            continue;
        if (!forced)
            return false;
        if (is_kernel(at))
            at->kernel.start = at->kernel.end = 0;
        else
            at->memset.start = at->memset.end = 0;
    }
    return true;
}

static void set_times_back(struct buffer *buffer)
{
    uint64_t behind_ns = (uint64_t)standin_setting("STANDIN_DAYS_BEHIND", 0) * 24 * 3600 * CLOCK_S;

    for (union record *at = buffer->records; at < buffer->records + buffer->count; at++) {
        if (is_kernel(at) && at->kernel.end) {
            at->kernel.start -= behind_ns;
            at->kernel.end -= behind_ns;
        }
    }
}

static void give_back(bool forced)
{
    size_t given = 0;

    while (given < buffer_count && is_ready(&buffers[given], forced)) {
        struct buffer *buffer = &buffers[given++];

        set_times_back(buffer);
        complete(NULL, 0, (uint8_t *)buffer->records, buffer->capacity * sizeof(union record),
                 buffer->count * sizeof(union record));
    }
    buffer_count -= given;
    memmove(buffers, buffers + given, buffer_count * sizeof *buffers);
}

/* Goes on until no more work is submitted. */
static void chase(void)
{
    for (uint64_t seen = 0; seen != standin.work_count;) {
        seen = standin.work_count;
        give_back(false);
        standin_unlock();
        clock_sleep_ns(10 * CLOCK_MS);
        standin_lock();
    }
}

static void give_back_another_threads(void)
{
    uint8_t *bytes = NULL;
    size_t size = 0, most = 0;

    request(&bytes, &size, &most);
    complete(NULL, 0, bytes, size, 0);
}

CUptiResult cuptiActivityFlushAll(uint32_t flags)
{
    CUPTI_CALL;
    STANDIN_LOCKED;
    if (standin_setting("STANDIN_CHASE", 0))
        chase();
    if (!flags && buffer_count && standin_fault("late")) {
        give_back_another_threads();
        return CUPTI_SUCCESS;
    }
    if (stuck && flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) {
        complete(NULL, 0, (uint8_t *)stuck, sizeof *stuck, sizeof *stuck);
        stuck = NULL;
    }
    give_back(flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    if (buffer_count)
        buffers[buffer_count - 1].is_closed = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *bytes, size_t valid_bytes, CUpti_Activity **record)
{
    CUPTI_CALL;

    uint8_t *next = *record ? (uint8_t *)*record + sizeof(union record) : bytes;
    if (next >= bytes + valid_bytes)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = (CUpti_Activity *)next;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count)
{
    CUPTI_CALL;
    STANDIN_LOCKED;
    *count = dropped;
    dropped = 0;
    return CUPTI_SUCCESS;
}
