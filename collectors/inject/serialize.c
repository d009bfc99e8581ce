#include "collectors/inject/serialize.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "collectors/hooks/nvml_guard.h"
#include "collectors/hooks/nvtx.h"
#include "collectors/inject/segments.h"
#include "collectors/record/redact.h"
#include "collectors/sampling/exact.h"
#include "collectors/totals/cutoff.h"
#include "collectors/totals/skipped_totals.h"

/* For samples by instruction and recent events, which are the bulk of a recording. */
#define BULK_EVERY_NS  (600 * CLOCK_MS)
#define PCS_PER_RECORD 1024

#define ADD_TAIL(type, record, tail, bytes)                                                        \
    recorder_add(&collector->recorder, type, record, sizeof *(record), tail, bytes)
#define ADD(type, record)            ADD_TAIL(type, record, NULL, 0)
#define ADD_TEXT(type, record, text) ADD_TAIL(type, record, text, strlen(text))

void serialize_init(struct collector *collector)
{
    struct serializer *serializer = &collector->serializer;
    char *command = serializer->command;
    int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, command, sizeof serializer->command);

    serializer->command_bytes =
        redact_arguments(command, size > 0 ? (size_t)size - (command[size - 1] == '\0') : 0);
    if (fd >= 0)
        close(fd);
    serializer->process = (struct record_process){ .start_ns = clock_wall_ns(),
                                                   .pid = (uint32_t)getpid(),
                                                   .has_rank = collector->settings.has_rank,
                                                   .rank = collector->settings.rank,
                                                   .attached = collector->settings.is_late };
    gethostname(serializer->process.host, sizeof serializer->process.host - 1);
}

/* Whether to write a key, which then counts as written. */
static bool is_due(const struct collector *collector, bool *changed)
{
    bool due = *changed || collector->recorder.rewriting;

    *changed = false;
    return due;
}

static void add_history(struct collector *collector, uint32_t device)
{
    const struct history *history = &collector->serializer.history;
    struct record_history record = { .device = device };

    if (history->count)
        ADD_TAIL(RECORD_HISTORY, &record, history->items, history->count * sizeof *history->items);
}

/* count is how many events the serializer's scratch has had. */
static void add_events(struct collector *collector, const struct gpu *gpu, uint64_t count)
{
    struct serializer *serializer = &collector->serializer;
    struct record_recent recent = { .device = gpu->device.ordinal };
    const struct record_event *events = serializer->events;

    ADD_TAIL(RECORD_RECENT, &recent, events, MIN(count, RECORD_RECENT_KEPT) * sizeof *events);
    timeline_earlier(&gpu->timeline, &serializer->history);
    add_history(collector, recent.device);
    serializer->gpus[recent.device].oldest_ns =
        serializer->history.count ? serializer->history.items[0].start_ns : 0;
}

/* As far back as the GPUs' histories go. */
static void add_host_history(struct collector *collector)
{
    struct serializer *serializer = &collector->serializer;
    struct history *history = &collector->totals.events.history;
    uint64_t since_ns = UINT64_MAX;

    if (!collector->recorder.rewriting && history->added == serializer->host_intervals)
        return;
    GPUS_EACH(gpu, &collector->totals)
        if (serializer->gpus[gpu->device.ordinal].events)
            since_ns = MIN(since_ns, serializer->gpus[gpu->device.ordinal].oldest_ns);
    serializer->host_intervals = history->added;
    serializer->history = *history;
    history_compact(&serializer->history, since_ns == UINT64_MAX ? 0 : since_ns);
    add_history(collector, RECORD_HISTORY_HOST);
}

static void add_activity(struct collector *collector, const struct gpu *gpu, bool with_events)
{
    struct written_gpu *written = &collector->serializer.gpus[gpu->device.ordinal];
    struct record_activity activity = timeline_activity(&gpu->timeline);

    activity.device = gpu->device.ordinal;
    if (collector->recorder.rewriting ||
        memcmp(&activity, &written->activity, sizeof activity) != 0)
        ADD(RECORD_ACTIVITY, &activity);
    written->activity = activity;
    if (!with_events)
        return;

    uint64_t count = timeline_latest(&gpu->timeline, collector->serializer.events);
    if (collector->recorder.rewriting || count != written->events)
        add_events(collector, gpu, count);
    written->events = count;
}

static void add_gpu(struct collector *collector, struct gpu *gpu)
{
    const struct sampler *sampler = sampler_of(&collector->mux, gpu);
    struct record_device *written = &collector->serializer.gpus[gpu->device.ordinal].device;
    struct record_device device = sampler->session.record;

    device.refusal = sampler->refusal;
    smi_index_fill(&collector->hooks.smi, &device);
    if (collector->recorder.rewriting || memcmp(&device, written, sizeof device) != 0)
        ADD_TEXT(RECORD_DEVICE, &device, sampler->session.why.text);
    *written = device;
    for (size_t i = 0; i < RECORD_BUCKETS_KEPT; i++) {
        struct bucket *bucket = &gpu->buckets.ring[i];

        if (bucket->record.index && is_due(collector, &bucket->changed))
            ADD(RECORD_BUCKET, &bucket->record);
    }
}

/* Parameters are given before the launch that uses them, which changes the row. */
static void add_parameters(struct collector *collector, const struct row *row)
{
    uint32_t *written = &collector->serializer.parameter_versions[row->record.id];
    struct record_parameters record = { .row = row->record.id };
    struct parameters_copy copy;

    if (row->function->record.flags & RECORD_FUNCTION_FILTERED)
        return;
    parameters_of_row(&collector->hooks.parameters, row->function->key.symbol->text, &row->record,
                      &copy);
    if (copy.version != *written || (copy.version && collector->recorder.rewriting))
        ADD_TAIL(RECORD_PARAMETERS, &record, copy.tail, copy.tail_bytes);
    *written = copy.version;
}

static void add_rows(struct collector *collector)
{
    TABLE_EACH(function, collector->totals.functions.table)
        if (is_due(collector, &function->changed))
            ADD_TEXT(RECORD_FUNCTION, &function->record, function->key.symbol->text);
    TABLE_EACH(row, collector->totals.rows.table) {
        if (is_due(collector, &row->changed)) {
            ADD(RECORD_ROW, &row->record);
            add_parameters(collector, row);
        }
        if (row->counters && is_due(collector, &row->counters_changed))
            ADD(RECORD_COUNTERS, row->counters);
        if (row->stalls && row->function->newest_row->older_sibling &&
            is_due(collector, &row->stalls_changed))
            ADD(RECORD_ROW_STALLS, row->stalls);
        if (row->exact && is_due(collector, &row->exact->changed))
            ADD_TEXT(RECORD_EXACT, &row->exact->record, row->exact->why.text);
    }
}

static void add_range(struct collector *collector, const struct nvtx_range *range)
{
    char names[2 * NVTX_MAX_NAME_BYTES + 1];

    snprintf(names, sizeof names, "%s%s", range->label.name,
             range->label.domain ? range->label.domain : "");
    ADD_TEXT(RECORD_RANGE, &range->record, names);
}

static void add_ranges(struct collector *collector)
{
    uint32_t id = collector->recorder.rewriting ? 0 : collector->serializer.ranges;

    for (; id < nvtx_count(); id++)
        add_range(collector, nvtx_at(id));
    collector->serializer.ranges = id;
    for (id = 0; id < collector->serializer.ranges; id++) {
        struct range_time *time = &collector->totals.range_times.by_id[id];

        if (is_due(collector, &time->changed) && (time->record.calls || time->record.wall_ns))
            ADD(RECORD_RANGE_TIME, &time->record);
    }
    TABLE_EACH(total, collector->totals.rows.by_range)
        if (is_due(collector, &total->changed))
            ADD(RECORD_RANGE_ROW, &total->record);
}

static void add_host(struct collector *collector)
{
    TABLE_EACH(total, collector->totals.host.table)
        if (is_due(collector, &total->changed))
            ADD_TEXT(RECORD_HOST_CALL, &total->record, total->name);
    TABLE_EACH(gap, collector->totals.host.gaps)
        if (is_due(collector, &gap->changed))
            ADD(RECORD_HOST_GAP, &gap->record);
}

static void add_failures(struct collector *collector)
{
    struct failures *failures = &collector->hooks.failures;

    pthread_mutex_lock(&failures->mutex);
    for (uint32_t i = 0; i < failures->count; i++) {
        struct failure *failure = &failures->items[i];
        struct gpu *gpu;

        if (!is_due(collector, &failure->changed) ||
            !(gpu = totals_gpu(&collector->totals, failure->record.device)))
            continue;
        /* Its context may have come and gone between two ticks. */
        if (collector->serializer.gpus[gpu->device.ordinal].device.sm_count == 0)
            add_gpu(collector, gpu);
        ADD_TEXT(RECORD_FAILURE, &failure->record, failure->name);
    }
    pthread_mutex_unlock(&failures->mutex);
}

static void add_pcs(struct collector *collector, struct stalls *stalls)
{
    struct record_pcs header = { .stalls = stalls->record.id };
    struct record_pc pcs[PCS_PER_RECORD];
    size_t count = 0;

    TABLE_EACH(pc, stalls->pcs) {
        if (is_due(collector, &pc->changed))
            pcs[count++] = pc->record;
        if (count == PCS_PER_RECORD || (count && !pc->hh.next)) {
            ADD_TAIL(RECORD_PCS, &header, pcs, count * sizeof *pcs);
            count = 0;
        }
    }
}

static void add_stalls(struct collector *collector, bool with_pcs)
{
    TABLE_EACH(stalls, collector->totals.stalls.table) {
        if (is_due(collector, &stalls->changed))
            ADD_TEXT(RECORD_STALLS, &stalls->record, stalls->key.symbol->text);
        if (with_pcs && is_due(collector, &stalls->pcs_changed))
            add_pcs(collector, stalls);
    }
}

static void add_status(struct collector *collector, bool ended)
{
    const struct totals *totals = &collector->totals;
    const struct log *log = &collector->log;
    struct gate_holds holds = gate_holds(&collector->hooks.gate);
    struct record_status status = {
        .now_ns = clock_wall_ns(),
        .held_ns = holds.total_ns - collector->quiet.earlier_held_ns,
        .longest_hold_ns = holds.longest_ns,
        .lost_records = totals->lost - collector->quiet.earlier_lost,
        .dropped_samples = totals->stalls.dropped,
        .waiting_ns = totals->consumer.stalled_ns,
        .ended = ended,
        .stopped = log->has_stopped,
        .capturing_since_ns = exact_open_since_ns(&collector->mux),
        .tracing_ns = totals_nominal_cost_ns(totals) - totals->cutoff.nominal_cost_ns,
        .untraced_ns = skipped_totals_paused_ns(totals) - totals->cutoff.paused_ns,
        .warmup = cutoff_warmup(totals),
        .ranges_hold_untraced = true,
    };
    const struct record_process *process = &collector->serializer.process;
    uint64_t since_ns = MIN(MAX(process->start_ns, process->warmup_end_ns), status.now_ns);
    const char *text = log->why_stopped ? log->why_stopped : log->problem;

    status.is_tracing_measured = trace_cost_measure(&totals->cost, status.tracing_ns,
                                                    status.now_ns - since_ns, &status.tracing_ns);
    if (collector->quiet.since_ns && !status.stopped) {
        status.now_ns = collector->quiet.since_ns;
        status.stopped = RECORD_STOP_QUIET;
        text = "Collection stopped when the last viewer left. `warptop attach` starts it afresh, "
               "once the program has no stream capture open.";
    }
    ADD_TEXT(RECORD_STATUS, &status, text ? text : "");
}

/* The viewer cannot be told through a recording that cannot grow. */
static void report_error(struct serializer *serializer, int error, bool ended)
{
    if (!error || (serializer->has_reported_error && !ended))
        return;
    serializer->has_reported_error = true;
    errno = error;
    dprintf(STDERR_FILENO, "warptop: cannot write the recording of process %d: %m; %s\n",
            (int)serializer->process.pid,
            ended ? "its end is missing" : "it will catch up when there is room");
}

static void write_batch(struct collector *collector, enum serialize_kind kind)
{
    struct serializer *serializer = &collector->serializer;
    uint64_t warmup_end_ns =
        cutoff_is_ahead(&collector->totals) ? 0 : cutoff_ns(&collector->totals);

    if (warmup_end_ns && warmup_end_ns != serializer->process.warmup_end_ns) {
        serializer->process.warmup_end_ns = warmup_end_ns;
        collector->recorder.must_rewrite = true;
    }
    if (!recorder_begin(&collector->recorder))
        return;

    bool whole = collector->recorder.rewriting, ended = kind == SERIALIZE_LAST;
    bool with_bulk = whole || ended ||
                     (kind == SERIALIZE_ROUTINE && clock_steady_ns() >= serializer->bulk_due_ns);
    if (with_bulk)
        serializer->bulk_due_ns = clock_steady_ns() + BULK_EVERY_NS;
    serializer->process.cupti_version = api.cupti_version;
    serializer->process.driver_version = (uint32_t)api.driver_version;
    snprintf(serializer->process.cupti_path, sizeof serializer->process.cupti_path, "%s",
             api.cupti_path ? api.cupti_path : "");
    if (whole)
        ADD_TAIL(RECORD_PROCESS, &serializer->process, serializer->command,
                 serializer->command_bytes);
    GPUS_EACH(gpu, &collector->totals)
        add_gpu(collector, gpu);
    add_rows(collector);
    serialize_stacks(&collector->recorder, &serializer->stacks, &collector->hooks.stacks,
                     &collector->totals.stacks);
    GPUS_EACH(gpu, &collector->totals)
        add_activity(collector, gpu, with_bulk);
    add_ranges(collector);
    if (with_bulk)
        add_host_history(collector);
    add_host(collector);
    add_failures(collector);
    add_stalls(collector, with_bulk);
    add_status(collector, ended);
    recorder_commit(&collector->recorder);
}

void serialize(struct collector *collector, enum serialize_kind kind)
{
    struct recorder *recorder = &collector->recorder;
    bool ended = kind == SERIALIZE_LAST;

    if (ended)
        nvml_guard_wait();
    modules_store(&collector->hooks.modules, recorder_store_cubin, recorder);
    write_batch(collector, kind);
    if (recorder->error == EFBIG)
        write_batch(collector, kind); /* a whole one, this time */
    report_error(&collector->serializer, recorder->error, ended);
    if (kind != SERIALIZE_QUICK)
        segments_write(collector, ended);
    /* Compacted second, so that the end is safe even if there is no room for a new file. */
    if (ended) {
        recorder->must_rewrite = true;
        write_batch(collector, kind);
    }
    if (ended && !recorder->error)
        recorder_remove_launch_counts(recorder);
}
