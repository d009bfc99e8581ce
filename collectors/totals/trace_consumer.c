#include "collectors/totals/trace_consumer.h"

#include <sys/param.h>

#include "collectors/record/clock.h"
#include "collectors/totals/cutoff.h"
#include "collectors/totals/events.h"
#include "collectors/totals/gpm_queue.h"
#include "collectors/totals/range_times.h"
#include "collectors/totals/skipped_totals.h"

/* Forcing costs the running kernels their times, so it takes signs that others are finishing behind
 * them: since the stall was noticed, the program has both launched and waited for work, or has
 * launched more than the driver can queue. */
#define STALL_NOTICED_NS (300 * CLOCK_MS)
#define STALL_FORCED_NS  (800 * CLOCK_MS)
#define DEEPEST_QUEUE    4096

/* The mean time of a launch call's kernels is taken over about this many calls. */
#define RECENT_CALLS 16

/* About 32 MiB. */
#define MAX_WAITING_SPANS (1 << 20)

/* Longer than the gaps between queued kernels. */
#define EMPTY_QUEUE_NS (10 * CLOCK_US)

/* CUPTI gives no times for a launch that a forced flush overtook, or that it had no room to time.
 */
static bool has_times(uint64_t start_ns, uint64_t end_ns)
{
    return start_ns != 0 && end_ns >= start_ns;
}

static void add_span(struct gpu *gpu, struct span span)
{
    bool is_added =
        has_times(span.start_ns, span.end_ns) && spans_add(&gpu->timeline.waiting, span);

    if (is_added) {
        burst_queue_note(&gpu->bursts, span);
        gpm_queue_note(&gpu->gpm, span);
    } else {
        burst_queue_note_incomplete(&gpu->bursts);
        range_times_note_untimed(gpu->totals);
    }
    if (!is_added || !cutoff_is_on_our_clock(gpu->totals, span.start_ns))
        event_timers_note_untimed(&gpu->totals->hooks->timers, UINT64_C(1) << gpu->device.ordinal);
}

/* A graph's records come together, and share an id. */
static void count_call(struct trace_consumer *consumer, uint32_t correlation, uint64_t duration_ns)
{
    if (correlation != consumer->last_correlation) {
        consumer->recorded_calls++;
        consumer->recent_call_ns -= consumer->recent_call_ns / RECENT_CALLS;
        consumer->recent_calls += 1 - consumer->recent_calls / RECENT_CALLS;
    }
    consumer->recent_call_ns += (double)duration_ns;
    consumer->last_correlation = correlation;
}

/* Joins a counted record to the call that launched it. duration_ns is 0 if it is not timed, and row
 * is NULL for warm-up. */
static struct launch_link link_to_call(struct totals *totals, struct gpu *gpu,
                                       const trace_kernel *kernel, struct row *row,
                                       uint64_t duration_ns)
{
    struct launch_table *table = &totals->hooks->launches;
    struct launch_link link =
        launch_table_link(table, kernel->correlationId, kernel->graphId != 0, row);

    if (!row) {
        if (kernel->graphId)
            totals->cutoff.split_call = kernel->correlationId;
        return link;
    }
    if (link.key && kernel->correlationId)
        row_note_call(row, table, link.key);
    totals->observer.counted(totals->observer.observer, gpu, kernel, row, link.key);
    /* The rest of a graph that began in the warm-up does not stand for a whole one. */
    bool is_split = kernel->correlationId && kernel->correlationId == totals->cutoff.split_call;
    double mean_ns =
        totals->hooks->skipped.may_pause
            ? skipped_totals_learn(totals, is_split ? NULL : link.key, row, kernel, duration_ns)
            : 0;
    if (skipped_totals_distorts(totals, kernel)) {
        rows_make_untraced(row, mean_ns);
        rows_add_untraced_to_range(&totals->rows, row, link.range, 1, true, mean_ns);
        return link;
    }
    rows_add_to_range(&totals->rows, row, link.range, totals->skipped.resumes, duration_ns);
    if (totals->hooks->stacks.is_on)
        stack_totals_add(&totals->stacks, &totals->hooks->sites,
                         (struct stack_launch){ row, kernel->correlationId, kernel->graphNodeId,
                                                duration_ns, totals->skipped.resumes });
    events_add_kernel(totals, kernel, row, link.range);
    return link;
}

static struct span span_of(const trace_kernel *kernel, uint32_t row)
{
    return (struct span){ .start_ns = kernel->start,
                          .end_ns = kernel->end,
                          .row = row,
                          .stream = kernel->streamId,
                          .is_warmup = row == SPAN_NO_ROW,
                          .in_graph = kernel->graphId != 0,
                          .correlation = kernel->correlationId };
}

static void take_kernel(struct totals *totals, const trace_kernel *kernel)
{
    struct gpu *gpu = totals_gpu(totals, kernel->deviceId);

    if (!gpu) {
        log_problem(totals->hooks->log, "Launches are lost: the driver does not describe their "
                                        "GPU. Run `warptop doctor` for what is wrong here.");
        totals_add_lost(totals, 1);
        return;
    }

    enum kernel_origin origin = totals->observer.classify(totals->observer.observer, gpu, kernel);
    if (origin == KERNEL_OF_CUPTI ||
        skipped_has_call(&totals->hooks->skipped, kernel->correlationId))
        return;

    bool spans_pause = skipped_totals_distorts(totals, kernel);
    bool timed = has_times(kernel->start, kernel->end) && origin == KERNEL_NORMAL && !spans_pause;
    uint64_t duration_ns = timed ? kernel->end - kernel->start : 0;
    bool is_warmup = cutoff_excludes(totals, kernel->start);
    struct row *row =
        is_warmup ? NULL
                  : rows_add_launch(&totals->rows, functions_for(&totals->functions, kernel),
                                    kernel, timed);
    if (!row && !is_warmup) {
        totals_add_lost(totals, 1);
        return;
    }
    gpu->launches++;
    count_call(&totals->consumer, kernel->correlationId, duration_ns);
    if (!spans_pause)
        add_span(gpu, span_of(kernel, row ? row->record.id : SPAN_NO_ROW));
    if (is_warmup)
        cutoff_add(totals, 1, kernel->graphId != 0, duration_ns);
    else
        gpu->nominal_cost_ns +=
            kernel->graphId ? TRACE_COST_GRAPH_LAUNCH_NS : TRACE_COST_STREAM_LAUNCH_NS;

    uint64_t made_ns = link_to_call(totals, gpu, kernel, row, duration_ns).made_ns;
    if (timed && made_ns && kernel->end > made_ns)
        gpu->queue_ns = MAX(gpu->queue_ns, kernel->end - made_ns);
}

static enum record_copy_kind copy_kind(uint8_t kind)
{
    switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
        return RECORD_COPY_TO_DEVICE;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
        return RECORD_COPY_TO_HOST;
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
        return RECORD_COPY_BETWEEN_DEVICES;
    default:
        return RECORD_COPY_ON_DEVICE;
    }
}

/* CUPTI 12.8 appended this field, which the headers of 12.6 lack. */
static uint64_t copy_count(const CUpti_ActivityMemcpy5 *record)
{
#if CUPTI_API_VERSION >= RECORD_CUPTI_12_8
    static_assert(offsetof(CUpti_ActivityMemcpy6, copyCount) == sizeof *record, "CUPTI's layout");
#endif
    return api.cupti_version < RECORD_CUPTI_12_8 ? 1 : MAX(*(const uint64_t *)(record + 1), 1);
}

/* What the three kinds of copy record have in common. */
struct copy {
    uint32_t device;
    uint64_t bytes;
    struct span span;
};

#define COPY_OF(record, kind)                                                                      \
    (struct copy)                                                                                  \
    {                                                                                              \
        (record)->deviceId, (record)->bytes,                                                       \
        {                                                                                          \
            (record)->start, (record)->end, SPAN_COPY, (record)->streamId,                         \
                .copy_kind = (kind), .correlation = (record)->correlationId                        \
        }                                                                                          \
    }

/* count is more than 1 for a batch. */
static void take_copy(struct totals *totals, struct copy copy, uint64_t count, bool is_pageable)
{
    struct gpu *gpu = totals_gpu(totals, copy.device);
    struct span span = copy.span;

    if (!gpu) {
        totals_add_lost(totals, 1);
        return;
    }

    span.is_warmup = cutoff_excludes(totals, span.start_ns);
    add_span(gpu, span);
    if (span.is_warmup)
        return;
    events_add_copy(totals, copy.device, span, copy.bytes);

    struct record_copies *copies = &gpu->timeline.activity.copies[span.copy_kind];
    copies->count += count;
    copies->bytes += copy.bytes;
    copies->pageable_bytes += is_pageable ? copy.bytes : 0;
    copies->total_ns += has_times(span.start_ns, span.end_ns) ? span.end_ns - span.start_ns : 0;
}

static void take_context(struct totals *totals, const CUpti_ActivityContext3 *context)
{
    struct trace_consumer *consumer = &totals->consumer;
    size_t i = 0;

    while (i < consumer->context_count && consumer->context_ids[i] != context->contextId)
        i++;
    if (i == consumer->context_count && i < CONTEXTS_MAX)
        consumer->context_ids[consumer->context_count++] = context->contextId;
    /* Before 12.4, the record is shorter. */
    if (api.cupti_version >= RECORD_CUPTI_12_4 && context->isGreenContext)
        rows_add_green_context(&totals->rows, context->contextId, context->numMultiprocessors);
}

static void take_record(void *sink_context, const CUpti_Activity *record)
{
    struct totals *totals = sink_context;
    const CUpti_ActivityMemcpy5 *plain = (const void *)record;
    const CUpti_ActivityMemcpyPtoP4 *peer = (const void *)record;
    const CUpti_ActivityMemset4 *set = (const void *)record;

    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONTEXT:
        take_context(totals, (const void *)record);
        break;
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
    case CUPTI_ACTIVITY_KIND_KERNEL:
        take_kernel(totals, (const trace_kernel *)record);
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        take_copy(totals, COPY_OF(plain, copy_kind(plain->copyKind)), copy_count(plain),
                  plain->srcKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ||
                      plain->dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE);
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        take_copy(totals, COPY_OF(peer, RECORD_COPY_BETWEEN_DEVICES), 1, false);
        break;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        take_copy(totals, COPY_OF(set, RECORD_COPY_MEMSET), 1, false);
        break;
    default:
        break;
    }
}

static void count_busy(void *context, struct span stretch)
{
    struct gpu *gpu = context;
    const struct rows *rows = &gpu->totals->rows;

    if (stretch.row != SPAN_COPY)
        idle_close_gaps(&gpu->idle);
    buckets_add(&gpu->buckets, gpu->device.ordinal, stretch,
                stretch.row < rows->count ? rows->by_id[stretch.row]->counters : NULL, 1);
    range_times_note_busy(gpu->totals, stretch);
}

static void count_shared(void *gpu, uint32_t id)
{
    struct row *row = ((struct gpu *)gpu)->totals->rows.by_id[id];

    row->record.overlapped_launches++;
    row->changed = true;
}

static uint64_t held_between(void *gpu, uint64_t from_ns, uint64_t until_ns)
{
    return gate_held_between(&((struct gpu *)gpu)->totals->hooks->gate, from_ns, until_ns);
}

static void note_idle(void *context, uint64_t from_ns, uint64_t until_ns)
{
    struct gpu *gpu = context;

    event_timers_note_idle(&gpu->totals->hooks->timers, gpu->device.ordinal, from_ns, until_ns);
}

static void add_gap(void *context, uint64_t from_ns, struct span next)
{
    struct gpu *gpu = context;
    struct idle_gap gap = { from_ns, next.start_ns, .correlation = next.correlation,
                            .is_in_graph = next.in_graph };

    if (next.row == SPAN_COPY && next.copy_kind <= RECORD_COPY_TO_HOST)
        gap.copy_ns = next.end_ns - next.start_ns;
    GPUS_EACH(each, gpu->totals)
        gap.kernel_ns += each->timeline.activity.kernel_ns + each->untraced_ns;
    idle_add_gap(&gpu->idle, gap);
}

/* When the burst first found that no SM had had work for a while; UINT64_MAX if it never did. */
static uint64_t first_rest_ns(const struct queued_burst *queued)
{
    const struct burst *burst = &queued->burst;
    uint64_t resting_ns = 0;

    if (!chip_set_has(&queued->chip->sets[queued->slice.instrument - INSTRUMENT_PM],
                      CHIP_SLOT_CYCLES))
        return UINT64_MAX;
    for (size_t i = 0; i < burst->count; i++) {
        const struct burst_sample *sample = &burst->samples[i];

        resting_ns = sample->counts[CHIP_SLOT_CYCLES] == 0
                         ? resting_ns + (sample->end_ns - sample->start_ns)
                         : 0;
        if (resting_ns >= EMPTY_QUEUE_NS)
            return sample->start_ns;
    }
    return UINT64_MAX;
}

/* For the bursts that are about to be attributed. Work from before a late start has no records, so
 * it may have run beside any kernel, until the GPU is quiesced or a burst finds it at rest. */
static void mind_earlier_work(struct gpu *gpu, uint64_t complete_ns)
{
    uint64_t *known_from_ns = &gpu->timeline.known_from_ns;

    for (struct queued_burst *queued = gpu->bursts.oldest;
         queued && queued->until_ns != UINT64_MAX && queued->until_ns <= complete_ns;
         queued = queued->next) {
        if (queued->until_ns <= cutoff_ns(gpu->totals) || queued->from_ns >= *known_from_ns)
            continue;

        uint64_t rest_ns = first_rest_ns(queued);
        queued->incomplete |= rest_ns == UINT64_MAX;
        *known_from_ns = MIN(*known_from_ns, rest_ns);
    }
}

static void collect(struct totals *totals, enum trace_reach reach, bool is_last)
{
    struct trace_consumer *consumer = &totals->consumer;

    GPUS_EACH(gpu, totals)
        gpm_queue_fill(gpu);

    struct trace_progress progress =
        trace_collect(&totals->hooks->trace, reach, take_record, totals);

    stack_totals_settle(&totals->stacks, &totals->hooks->sites);
    consumer->stalled_ns = progress.stalled_ns;
    consumer->is_partial = progress.is_partial;
    consumer->complete_ns = is_last ? UINT64_MAX : progress.complete_ns;
    if (progress.fault.result != CUPTI_SUCCESS)
        consumer->fault = progress.fault;
    if (progress.lost)
        totals_add_lost(totals, progress.lost);
    if (progress.lost || totals->hooks->skipped.is_paused)
        event_timers_note_untimed(&totals->hooks->timers, UINT64_MAX);
    host_totals_take(&totals->host, cutoff_ns(totals));
    GPUS_EACH(gpu, totals) {
        bool is_full = gpu->timeline.waiting.count > MAX_WAITING_SPANS;

        gpm_queue_attribute(gpu);
        mind_earlier_work(gpu, consumer->complete_ns);
        burst_queue_attribute(&gpu->bursts, &gpu->device, consumer->complete_ns, &totals->rows,
                              totals->hooks->log);
        timeline_sweep(&gpu->timeline, is_full ? UINT64_MAX : consumer->complete_ns,
                       &(struct timeline_sink){ count_busy, count_shared, held_between, note_idle,
                                                add_gap, gpu });
        idle_explain(&gpu->idle, &totals->host, &(struct idle_holds){ held_between, gpu }, is_last);
    }
    totals->hooks->timers.complete_ns = consumer->complete_ns;
    events_take_host(totals, cutoff_ns(totals));
    range_times_advance(totals, cutoff_ns(totals));
}

void trace_consumer_collect(struct totals *totals, enum trace_reach reach)
{
    struct trace_consumer *consumer = &totals->consumer;
    struct call_counts counts = callbacks_counts(totals->hooks);

    collect(totals, reach, false);
    if (!consumer->is_partial)
        consumer->recorded_calls = counts.launches;
    if (consumer->stalled_ns < STALL_NOTICED_NS) {
        consumer->counts_at_stall = counts;
        return;
    }

    uint64_t launches = counts.launches - consumer->counts_at_stall.launches;
    bool has_waited = counts.waits != consumer->counts_at_stall.waits;
    if (launches > DEEPEST_QUEUE ||
        (consumer->stalled_ns >= STALL_FORCED_NS && launches && has_waited)) {
        log_debug(totals->hooks->log, "forcing records out");
        collect(totals, TRACE_FORCED, false);
        consumer->counts_at_stall = counts;
    }
}

/* CUPTI does not count what a failed call of its own cost. A graph's kernels cannot be counted. */
static void count_missing(struct totals *totals, uint64_t launches)
{
    uint64_t counted = totals->lost + totals->cutoff.launches - totals->cutoff.graph_launches;

    TABLE_EACH(row, totals->rows.table)
        counted += row->record.launches - row->record.graph_launches;
    if (launches <= counted)
        return;
    totals_add_lost(totals, launches - counted);
    log_problem(totals->hooks->log,
                "Launches are lost: %s. Run `warptop doctor` for what is wrong here.",
                fault_describe(&totals->consumer.fault).text);
}

void trace_consumer_collect_all(struct totals *totals)
{
    uint64_t launches = totals->hooks->kernel_launches;

    collect(totals, TRACE_FORCED, true);
    if (totals->consumer.fault.result != CUPTI_SUCCESS)
        count_missing(totals, launches);
}

uint64_t trace_consumer_backlog_ns(const struct totals *totals)
{
    const struct trace_consumer *consumer = &totals->consumer;
    uint64_t calls = callbacks_counts(totals->hooks).launches;

    if (calls <= consumer->recorded_calls || consumer->recent_calls == 0)
        return 0;
    return (uint64_t)((double)(calls - consumer->recorded_calls) * consumer->recent_call_ns /
                      consumer->recent_calls);
}
