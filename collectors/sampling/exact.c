#include "collectors/sampling/exact.h"

#include <sys/param.h>

#include "collectors/cupti/primer.h"
#include "collectors/record/symbol.h"
#include "collectors/sampling/quiesce.h"
#include "collectors/sampling/session.h"
#include "collectors/totals/trace_consumer.h"

/* Less than the gate's own limit, so that a slow capture does not end all sampling. */
#define TIMEOUT_NS (GATE_LONGEST_WAIT_NS - 2 * CLOCK_S)
/* With --exact and more rows than this, one with less of the time gets the first pass alone. */
#define FEW_ROWS    16
#define MINOR_SHARE 0.01
/* Few enough that a kernel launched twenty times still gets every pass. */
#define PC_LAUNCHES 4

/* A launch key's own, because its row is not known before its first record. */
struct capture {
    struct record_exact record;
    struct range_progress progress;
    struct fault_text why;
    bool has_had_pc;
    bool is_requested; /* for this row, rather than by --exact */
};

static void tell_row(struct row *row, const struct record_exact *record, struct fault_text why)
{
    if (row->record.folded || (!row->exact && !(row->exact = calloc(1, sizeof *row->exact))))
        return;
    row->exact->record = *record;
    row->exact->record.row = row->record.id;
    row->exact->why = why;
    row->exact->changed = true;
    if (row->record.timed_launches == 0)
        row->coverage.kernel_ns = (uint64_t)record->values[RECORD_EXACT_DURATION_NS];
}

static void refuse(struct row *row, enum record_exact_state cause)
{
    tell_row(row, &(struct record_exact){ .state = cause }, (struct fault_text){ "" });
}

void exact_set_state(struct launch_key *key, enum record_exact_state state)
{
    struct capture *capture = key->capture;

    capture->record.state = state;
    key->is_forced = state == RECORD_EXACT_WAITING || state == RECORD_EXACT_CAPTURING ||
                     state == RECORD_EXACT_NEVER_IDLE;
    if (!key->is_forced)
        range_progress_deinit(&capture->progress);
    if (key->row_count)
        tell_row(key->rows[0], &capture->record, capture->why);
}

/* Earlier values stay until new ones replace them. */
static void begin(struct launch_key *key)
{
    if (!key->capture && !(key->capture = calloc(1, sizeof *key->capture)))
        return;
    range_progress_deinit(&key->capture->progress);
    key->capture->record.passes_done = 0;
    key->capture->why = (struct fault_text){ "" };
    exact_set_state(key, RECORD_EXACT_WAITING);
}

void exact_request(struct row *row)
{
    if (symbol_may_communicate(row->function->key.symbol->text)) {
        refuse(row, RECORD_EXACT_COMMUNICATION);
    } else if (!row->launch_key) {
        refuse(row, row->record.graph_launches ? RECORD_EXACT_IN_GRAPH : RECORD_EXACT_FAILED);
    } else if (!row->launch_key->is_forced) {
        begin(row->launch_key);
        if (row->launch_key->capture)
            row->launch_key->capture->is_requested = true;
        launch_key_sync_after(row->launch_key, 0);
    }
}

static double time_ns(const struct row *row)
{
    return (double)row->coverage.kernel_ns * (double)row->record.launches;
}

/* Among the rows that --kernel has chosen. */
static bool is_minor(struct rows *rows, const struct row *row)
{
    double total_ns = 0;
    uint32_t count = 0;

    TABLE_EACH(each, rows->table) {
        if (!each->function->key.symbol->filtered) {
            total_ns += time_ns(each);
            count++;
        }
    }
    return count > FEW_ROWS && time_ns(row) < MINOR_SHARE * total_ns;
}

/* Further passes take a fifth of a second each. */
static bool has_had_enough(struct rows *rows, const struct launch_key *key)
{
    const struct capture *capture = key->capture;

    return key->row_count && (key->rows[0]->record.folded ||
                              (!capture->is_requested && capture->record.passes_done == 1 &&
                               is_minor(rows, key->rows[0])));
}

bool exact_wants(struct mux *mux, const struct sync_point *point)
{
    struct launch_key *key = point->key;

    if (mux->settings->exact && !key->capture && !key->is_folded && point->name &&
        !symbol_may_communicate(point->name)) {
        const struct symbol *symbol = symbols_intern(&mux->totals->symbols, point->name);

        if (symbol && !symbol->filtered)
            begin(key);
    }
    if (key->capture && key->is_forced && has_had_enough(&mux->totals->rows, key)) {
        key->capture->record.passes = key->capture->record.passes_done;
        exact_set_state(key, RECORD_EXACT_DONE);
    }
    return key->is_forced;
}

bool exact_awaits_record(const struct mux *mux)
{
    return mux->capture.awaits_record && mux->totals->consumer.complete_ns < mux->capture.until_ns;
}

uint32_t exact_defer_for_pc(struct launch_key *key)
{
    struct capture *capture = key->capture;

    if (capture->has_had_pc || !capture->progress.has_begun)
        return 0;
    capture->has_had_pc = true;
    if (!key->row_count || key->rows[0]->coverage.instruments[INSTRUMENT_PC].launches)
        return 0;
    return MIN(coverage_launches_wanted(INSTRUMENT_PC, key->rows[0]->coverage.kernel_ns),
               PC_LAUNCHES);
}

static void fail(struct sampler *sampler, struct launch_key *key, const struct fault *fault)
{
    key->capture->why = fault_describe(fault);
    log_debug(sampler->mux->log, "%s", key->capture->why.text);
    exact_set_state(key, RECORD_EXACT_FAILED);
    session_end(sampler);
}

/* Counts the launch that the trace did not see. Others got past only if it outlasted TIMEOUT_NS.
 */
static void resume_trace(struct mux *mux)
{
    struct call_counts counts = callbacks_counts(mux->hooks);
    uint64_t launches = counts.launches - mux->capture.launches_before;
    struct fault fault;

    if (!mux->capture.is_untraced)
        return;
    mux->capture.is_untraced = false;
    if (!trace_resume_kernels(&fault))
        log_stop(mux->log, "Kernels are no longer traced: after an exact capture, %s.",
                 fault_describe(&fault).text);
    if (launches > 0 && mux->capture.key->row_count) {
        struct row *row = mux->capture.key->rows[0];
        struct launch_link launch =
            launch_table_link(&mux->hooks->launches, counts.latest_launch, false, row);

        launches--;
        if (launch.key)
            row_note_call(row, &mux->hooks->launches, launch.key);
        row->record.launches++;
        row->changed = true;
        rows_add_to_range(&mux->totals->rows, row, launch.range, mux->totals->skipped.resumes, 0);
    }
    if (launches > 0)
        totals_add_lost(mux->totals, launches);
}

static void close_if_idle(struct mux *mux, uint64_t timeout_ns)
{
    struct sampler *sampler = mux->capture.sampler;
    struct capture *capture = mux->capture.key->capture;
    struct fault fault;

    if (quiesce(sampler, timeout_ns) != RECORD_REFUSAL_NONE)
        return;
    sampler_enter_context(mux, mux->capture.context);

    bool stopped =
        range_profiler_stop(sampler->session.exact, &capture->progress, &fault, &capture->record);
    mux->capture.until_ns = clock_wall_ns();
    sampler->captured_ns = clock_steady_ns();
    resume_trace(mux);
    trace_consumer_collect(mux->totals, TRACE_FINISHED);
    log_debug(mux->log, "exact pass %u of %u", capture->record.passes_done, capture->record.passes);
    if (!stopped)
        fail(sampler, mux->capture.key, &fault);
    else if (capture->record.passes_done < capture->record.passes)
        exact_set_state(mux->capture.key, RECORD_EXACT_WAITING);
    else
        exact_set_state(mux->capture.key, RECORD_EXACT_DONE);
    gate_open(mux->gate);
}

void exact_run(struct sampler *sampler, const struct sync_point *point)
{
    struct mux *mux = sampler->mux;
    struct launch_key *key = point->key;
    struct fault fault;

    trace_consumer_collect(mux->totals, TRACE_FINISHED);
    mux->capture.key = key;
    mux->capture.launches_before = callbacks_counts(mux->hooks).launches;

    bool ready = session_begin_exact(sampler, point->context, &fault);
    if (ready && key->capture->progress.has_begun)
        ready = mux->capture.is_untraced = trace_pause_kernels(&fault);
    if (!ready || !range_profiler_start(sampler->session.exact, &key->capture->progress, &fault)) {
        /* In this order: a session that failed to start keeps the trace from resuming. */
        fail(sampler, key, &fault);
        resume_trace(mux);
        gate_open(mux->gate);
        return;
    }
    mux->capture.sampler = sampler;
    mux->capture.awaits_record = !mux->capture.is_untraced;
    mux->capture.context = point->context;
    mux->capture.from_ns = clock_wall_ns();
    mux->capture.until_ns = UINT64_MAX;
    key->capture->record.passes =
        range_profiler_passes(sampler->session.exact, &key->capture->progress);
    exact_set_state(key, RECORD_EXACT_CAPTURING);
    /* If it never returns, this is how the viewer knows. */
    mux->worker.write_recording(mux->worker.worker);
    gate_admit(mux->gate);
    close_if_idle(mux, TIMEOUT_NS);
}

uint64_t exact_open_since_ns(const struct mux *mux)
{
    return mux->capture.until_ns == UINT64_MAX ? mux->capture.from_ns : 0;
}

void exact_poll(struct mux *mux)
{
    if (exact_open_since_ns(mux))
        close_if_idle(mux, QUIESCE_LAUNCH_GAP_NS);
}

void exact_drop(struct mux *mux, CUcontext context)
{
    if (!exact_open_since_ns(mux) || mux->capture.context != context)
        return;
    mux->capture.until_ns = clock_wall_ns();
    resume_trace(mux);
    exact_set_state(mux->capture.key, RECORD_EXACT_FAILED);
}

void exact_forget(struct launch_key *key)
{
    if (key->capture)
        range_progress_deinit(&key->capture->progress);
    free(key->capture);
    key->capture = NULL;
    key->is_forced = false;
}

enum kernel_origin exact_classify(void *mux, struct gpu *gpu, const trace_kernel *kernel)
{
    const struct sampler *sampler = sampler_of(mux, gpu);
    const struct latest_capture *latest = &sampler->mux->capture;

    if (primer_is_named(kernel->name) ||
        (sampler->session.exact && kernel->name && strcmp(kernel->name, "WaitNs") == 0))
        return KERNEL_OF_CUPTI;
    if (sampler == latest->sampler && kernel->end >= latest->from_ns &&
        kernel->start <= latest->until_ns)
        return KERNEL_DISTORTED;
    return KERNEL_NORMAL;
}

void exact_note(const struct mux *mux, struct row *row, struct launch_key *key,
                const trace_kernel *kernel)
{
    bool is_direct = key && !key->is_folded && kernel->graphId == 0;

    if (is_direct)
        row->launch_key = key;
    if (row->exact || row->function->key.symbol->filtered)
        return;
    if (is_direct && key->capture)
        tell_row(row, &key->capture->record, key->capture->why);
    else if (mux->settings->exact && row->record.launches == 1 && kernel->graphId)
        refuse(row, RECORD_EXACT_IN_GRAPH);
    else if (mux->settings->exact && row->record.launches == 1 &&
             symbol_may_communicate(kernel->name ? kernel->name : ""))
        refuse(row, RECORD_EXACT_COMMUNICATION);
}
