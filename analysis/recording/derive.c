#include "analysis/recording/derive.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/model/job.h"
#include "analysis/model/profile_code.h"
#include "analysis/recording/activity.h"
#include "analysis/recording/autotuning.h"
#include "analysis/recording/devices.h"
#include "analysis/recording/exact_metrics.h"
#include "analysis/recording/host_sites.h"
#include "analysis/recording/launch_parameters.h"
#include "analysis/recording/pc_attribution.h"
#include "analysis/recording/prologue.h"
#include "analysis/recording/range_tree.h"
#include "analysis/recording/row_metrics.h"
#include "analysis/recording/skipped_launches.h"
#include "analysis/recording/stack_shares.h"
#include "analysis/recording/varying_grids.h"
#include "analysis/util/memory.h"
#include "analysis/util/text.h"

/* The trace gives this many for any kernel that has fewer. */
#define LEAST_TRACED_REGISTERS 16

/* One process's part of the profile. */
struct part {
    const struct process_state *state;
    uint64_t id_base;
    size_t process;
    const size_t *devices; /* the profile's index of each ordinal */
    struct recent_baseline baseline;
    struct reasons_setting settings[RECORD_MAX_DEVICES];
    struct pc_attribution *attribution;
    double skipped_launches_scale;
    size_t *functions; /* by id, 1 + the profile's index; 0 until it has one */
};

static int pid_of(const struct process_state *state)
{
    return (int)(state->process.pid & INT_MAX);
}

/* Only once it has cost a figure: a run that asked for no counters misses nothing. */
static const char *cupti_note(struct profile *profile, const struct process_state *state,
                              const char *path)
{
    const struct record_process *record = &state->process;
    const char *lacks = reasons_cupti_lacks(record->cupti_version);
    bool is_missed = false;

    for (size_t i = 0; i < RECORD_MAX_DEVICES; i++)
        is_missed |= state->devices[i] && state->devices[i]->record.lacks_counters;
    if (!lacks || !path || !is_missed)
        return NULL;

    const char *remedy = profile_take(profile, reasons_cupti_remedy(path, record->driver_version));
    return profile_take(profile, memory_printf("CUPTI %s (%s) %s. %s",
                                               reasons_cupti_release(record->cupti_version).text,
                                               path, lacks, remedy));
}

/* Why a counter that the device lacks is missing, if CUPTI may be to blame. */
static const char *cupti_excuse(struct profile *profile, uint32_t version)
{
    if (!reasons_cupti_lacks(version))
        return NULL;
    return profile_take(profile,
                        memory_printf("CUPTI %s lacks the counter; `warptop doctor` names one "
                                      "that has more",
                                      reasons_cupti_release(version).text));
}

static void add_process(struct profile *profile, const struct process_state *state)
{
    const struct record_status *status = &state->status;
    const struct record_process *record = &state->process;
    const char *path = *record->cupti_path
                           ? profile_field(profile, record->cupti_path, sizeof record->cupti_path)
                           : NULL;

    profile->processes[profile->process_count++] = (struct profile_process){
        .pid = pid_of(state),
        .rank = record->has_rank ? (int32_t)(record->rank & INT32_MAX) : -1,
        .host = *record->host ? profile_field(profile, record->host, sizeof record->host) : NULL,
        .command = profile_text(profile, state->command),
        .elapsed_ns = process_state_now_ns(state) - record->start_ns,
        .tracing_ns = status->tracing_ns,
        .tracing_measured = status->is_tracing_measured != 0,
        .untraced_ns = status->untraced_ns,
        .lost_records = status->lost_records,
        .warmup = status->warmup,
        .state = status->ended  ? PROFILE_ENDED
                 : state->alive ? PROFILE_RUNNING
                                : PROFILE_CUT_SHORT,
        .stopped = status->stopped != RECORD_STOP_NONE,
        .quiet = status->stopped == RECORD_STOP_QUIET,
        .stays_traced = record->cupti_version && record->cupti_version < RECORD_CUPTI_13_0_UPDATE_1,
        .attached = record->attached != 0,
        .problem = profile_text(profile, state->damage ? state->damage : state->problem),
        .cupti_path = path,
        .cupti_note = cupti_note(profile, state, path),
    };
    if (state->later_runs.count || state->later_runs_problem) {
        profile->later_runs = state->later_runs.count;
        profile->later_runs_problem = profile_text(profile, state->later_runs_problem);
    }
    profile->ranges_hold_untraced |= status->untraced_ns && status->ranges_hold_untraced;
    profile->held_ns += status->held_ns;
    profile->longest_hold_ns = MAX(profile->longest_hold_ns, status->longest_hold_ns);
    profile->lost_records += status->lost_records;
    profile->dropped_samples += status->dropped_samples;
    if (!status->ended)
        profile->waiting_ns = MAX(profile->waiting_ns, status->waiting_ns);
}

static struct history_span add_processes(struct profile *profile, const struct recording *recording)
{
    struct history_span span = { 0 };

    profile->processes = profile_array(profile, recording->count, sizeof *profile->processes);
    for (size_t i = 0; i < recording->count; i++) {
        const struct process_state *state = &recording->files[i]->state;

        if (!state->started)
            continue;

        /* Buckets hold warm-up too, so the one in which it ends is as long as any. */
        uint64_t start_ns =
            state->process.start_ns - state->process.warmup_end_ns % RECORD_BUCKET_NS;
        if (!profile->process_count || start_ns < span.start_ns)
            span.start_ns = start_ns;
        span.end_ns = MAX(span.end_ns, process_state_now_ns(state));
        span.running |= process_state_is_running(state);
        add_process(profile, state);
    }
    job_label_processes(profile);
    span.partly_traced = job_is_partly_traced(profile);
    span.delivered_ns = recent_count_since(span.end_ns, profile->waiting_ns);
    return span;
}

/* CUPTI traces some of the launches that the driver refuses, with no times. They never ran. */
static void take_out_refused(const struct process_state *state, struct record_row *row)
{
    const struct process_function *function = &state->functions[row->function];

    for (size_t i = 0; i < state->failure_count && row->launches > row->timed_launches; i++) {
        const struct process_failure *failure = &state->failures[i];

        if (failure->name == function->name && failure->record.device == function->record.device &&
            memcmp(&failure->record.shape, &row->shape, offsetof(struct record_shape, cluster)) ==
                0)
            row->launches =
                MAX(row->timed_launches, recent_count_since(row->launches, failure->record.count));
    }
}

/* False for a row with no launch in the window. */
static bool window_totals(const struct part *part, size_t id, struct recent_row *ret)
{
    const struct recent_row *now = &part->state->rows[id].totals;

    if (!part->baseline.rows || recent_holds(&part->state->recent, part->state->rows[id].first_in))
        *ret = *now;
    else if (part->baseline.rows[id])
        *ret = recent_row_since(now, part->baseline.rows[id]);
    else
        return false;
    take_out_refused(part->state, &ret->row);
    if (part->skipped_launches_scale < 1)
        ret->row.untraced_ns =
            (uint64_t)((double)ret->row.untraced_ns * part->skipped_launches_scale);
    return ret->row.launches > 0 || ret->row.untraced_launches > 0;
}

static void describe_code(const struct record_function *record, struct profile_function *function)
{
    const uint32_t doubts = RECORD_FUNCTION_AMBIGUOUS | RECORD_FUNCTION_UNBOUNDED_STACK;
    bool has_cubin = record->flags & RECORD_FUNCTION_HAS_CUBIN;
    bool knows_stack =
        (has_cubin && !(record->flags & doubts)) || record->flags & RECORD_FUNCTION_NO_STACK;

    function->cubin_crc = has_cubin ? record->cubin_crc : 0;
    function->registers = record->registers;
    function->static_shared_bytes = record->static_shared_bytes;
    function->stack_bytes = knows_stack ? (int64_t)record->stack_bytes : -1;
    function->barriers = has_cubin ? (int32_t)(record->barriers & INT32_MAX) : -1;
}

/* For a record without RECORD_FUNCTION_EXACT_RESOURCES. It has the trace's count of registers, and
 * gives a stack that grows at run time as none, which would rule out local traffic. */
static void complete_old_record(const struct profile *profile, struct profile_function *function)
{
    bool may_have_fewer = function->registers == LEAST_TRACED_REGISTERS;

    if (!may_have_fewer && function->stack_bytes != 0)
        return;

    const struct code_facts *facts = &profile_code_get(profile, function)->facts;
    if (may_have_fewer && facts->kernel && facts->registers < function->registers)
        function->registers = facts->registers;
    if (function->stack_bytes == 0 && facts->unbounded_stack)
        function->stack_bytes = -1;
}

static size_t add_function(struct profile *profile, struct part *part, uint32_t id)
{
    const struct process_function *source = &part->state->functions[id];
    struct profile_function *function = &profile->functions[profile->function_count];

    if (part->functions[id])
        return part->functions[id] - 1;
    function->id = part->id_base | id;
    function->name = source->name->name;
    function->short_name = source->name->short_name;
    function->mangled = source->name->mangled;
    function->device = part->devices[source->record.device];
    function->arch = profile->devices[function->device].arch;
    function->kernel_count = source->row_count - source->joined_count;
    describe_code(&source->record, function);
    if (!(source->record.flags & RECORD_FUNCTION_EXACT_RESOURCES))
        complete_old_record(profile, function);
    pc_attribution_fill(part->attribution, id, &part->settings[source->record.device], function);
    part->functions[id] = ++profile->function_count;
    return profile->function_count - 1;
}

static void copy_totals(const struct record_row *row, struct profile_kernel *kernel)
{
    kernel->shape = row->shape;
    kernel->folded = row->folded;
    kernel->shared_executed_bytes = row->shared_executed_bytes;
    kernel->launches = row->launches;
    kernel->timed_launches = row->timed_launches;
    kernel->graph_launches = row->graph_launches;
    kernel->overlapped_launches = row->overlapped_launches;
    kernel->total_ns = row->total_ns;
    kernel->min_ns = row->timed_launches ? row->min_ns : 0;
    kernel->max_ns = row->timed_launches ? row->max_ns : 0;
    kernel->last_end_ns = row->last_end_ns;
    kernel->history_count = row->history_slots;
    memcpy(kernel->history_ns, row->history_ns, row->history_slots * sizeof *row->history_ns);
}

static struct reasons_setting setting_of(struct profile *profile, const struct reasons_setting *gpu,
                                         const struct process_row *row)
{
    struct reasons_setting setting = *gpu;

    if (row->unjoined)
        setting.problem = profile_text(profile, row->unjoined);
    else if (row->joined.flags & RECORD_JOINED_ONE_PASS)
        setting.problem = "the one pass of --complete has no room for it; add --exact";
    return setting;
}

static void add_kernel(struct profile *profile, struct part *part, const struct recent_row *totals,
                       const struct recent_row *whole)
{
    const struct record_row *row = &totals->row;
    const struct record_function *code = &part->state->functions[row->function].record;

    if (code->flags & RECORD_FUNCTION_FILTERED) {
        profile->hidden_kernels++;
        return;
    }

    struct profile_kernel *kernel = &profile->kernels[profile->kernel_count++];
    kernel->id = part->id_base | row->id;
    kernel->function = add_function(profile, part, row->function);
    kernel->device = part->devices[code->device];
    kernel->process = part->process;
    kernel->pid = pid_of(part->state);
    copy_totals(row, kernel);
    if (varying_grids_include(&whole->row))
        kernel->mean_blocks = MIN(whole->row.blocks / whole->row.launches, INT64_MAX);

    const struct profile_function *function = &profile->functions[kernel->function];
    kernel->stalls = pc_attribution_of_row(part->attribution, function, totals, whole);

    const struct row_metrics_input input = {
        .setting = setting_of(profile, &part->settings[code->device], &part->state->rows[row->id]),
        .function = function,
        .stalls = profile_kernel_stalls(profile, kernel),
        .window = totals,
        .whole = whole,
        .kernel_ns = profile->kernel_ns,
        .at_half_rate =
            row_metrics_halves_fp32_products(part->settings[code->device].device) &&
            store_arithmetic(profile->store, profile_code_key(function)).accumulates_in_fp32,
    };
    row_metrics_compute(&input, kernel);

    const struct exact_metrics_input capture = {
        .state = part->state,
        .row = &part->state->rows[row->id],
        .window = row,
        .device = part->state->devices[code->device],
        .is_recent = part->baseline.rows != NULL,
    };
    exact_metrics_compute(&capture, profile, kernel);
    row_metrics_fit_l2_limit(kernel->metrics);
    skipped_launches_add(row, part->skipped_launches_scale, profile, kernel);
}

/* Adds a row with those that have joined it, if any has a launch in the window. */
static void add_row(struct profile *profile, struct part *part, uint32_t lead)
{
    const struct recent_row whole = varying_grids_whole(part->state, lead);
    struct recent_row sum, more;

    if (!window_totals(part, lead, &sum))
        sum = recent_row_since(&whole, &whole);
    for (uint32_t id = part->state->rows[lead].next; id != lead; id = part->state->rows[id].next) {
        if (window_totals(part, id, &more))
            varying_grids_add(&sum, &more);
    }
    sum.row.history_slots = whole.row.history_slots;
    memcpy(sum.row.history_ns, whole.row.history_ns, sizeof sum.row.history_ns);
    if (sum.row.launches || sum.row.untraced_launches)
        add_kernel(profile, part, &sum, &whole);
}

static void describe_settings(struct profile *profile, struct part *part)
{
    const struct process_state *state = part->state;

    for (size_t ordinal = 0; ordinal < RECORD_MAX_DEVICES; ordinal++) {
        const struct process_device *device = state->devices[ordinal];

        if (!device)
            continue;

        /* A process's problem explains missing samples only if the samplers never started. */
        bool untried = device->record.access == RECORD_ACCESS_UNTRIED;
        part->settings[ordinal] = (struct reasons_setting){
            .device = &device->record,
            .problem = profile_text(profile, untried ? state->problem : device->problem),
            .lacking = cupti_excuse(profile, state->process.cupti_version),
            .running = process_state_is_running(state),
            .was_run_again = profile->later_runs > 0,
        };
    }
}

static void add_part(struct profile *profile, struct part *part)
{
    size_t first_row = profile->kernel_count;

    describe_settings(profile, part);
    part->attribution = pc_attribution_create(
        part->state, part->baseline.rows ? &part->baseline : NULL, part->process, profile);
    part->functions = memory_array(part->state->function_count, sizeof *part->functions);
    for (uint32_t id = 0; id < part->state->row_count; id++) {
        if (part->state->rows[id].lead == id)
            add_row(profile, part, id);
    }
    autotuning_mark_dropped(profile, first_row);
    pc_attribution_destroy(part->attribution);
    free(part->functions);
    free(part->baseline.rows);
    free(part->baseline.stalls);
}

/* Counts its time into the profile's, of which every row's is a share. */
static void open_part(struct profile *profile, struct part *part, bool recent)
{
    const struct process_state *state = part->state;
    uint64_t start_ns = recent ? state->recent.checkpoints[0].start_ns : state->process.start_ns;
    struct recent_row totals;

    if (recent)
        part->baseline = recent_baseline(&state->recent, state->row_count, state->stalls_count);
    part->skipped_launches_scale = skipped_launches_scale(state);
    profile->start_ns = MIN(profile->start_ns, start_ns);
    for (size_t id = 0; id < state->row_count; id++) {
        if (!window_totals(part, id, &totals))
            continue;
        profile->kernel_ns += totals.row.total_ns + totals.row.untraced_ns +
                              exact_metrics_untimed_ns(&state->rows[id], &totals.row);
        profile->untraced_kernel_ns += totals.row.untraced_ns;
    }
}

static void make_room(struct profile *profile, const struct recording *recording)
{
    size_t rows = 0, functions = 0, stalls = 0, devices = 0, failures = 0;
    size_t calls = 0, gaps = 0;

    for (size_t i = 0; i < recording->count; i++) {
        const struct process_state *state = &recording->files[i]->state;

        rows += state->row_count;
        functions += state->function_count;
        stalls += state->stalls_count;
        devices += state->device_count;
        failures += state->failure_count;
        calls += state->host.call_count;
        gaps += MIN(state->host.gap_count, HOST_SITES_GAPS_KEPT);
    }
    profile->functions = profile_array(profile, functions, sizeof *profile->functions);
    profile->kernels = profile_array(profile, rows, sizeof *profile->kernels);
    profile->device_launched = profile_array(profile, stalls, sizeof *profile->device_launched);
    profile->activities = profile_array(profile, devices, sizeof *profile->activities);
    profile->host_functions = profile_array(profile, calls, sizeof *profile->host_functions);
    profile->host_gaps = profile_array(profile, gaps, sizeof *profile->host_gaps);
    profile->failures = profile_array(profile, failures, sizeof *profile->failures);
}

struct profile *derive_profile(const struct recording *recording, struct store *store, bool recent)
{
    struct profile *profile = profile_create();
    size_t(*devices)[RECORD_MAX_DEVICES] = memory_array(recording->count, sizeof *devices);
    struct part *parts = memory_array(recording->count, sizeof *parts);
    struct history_span span = add_processes(profile, recording);
    uint64_t since_ns = recent ? recent_count_since(span.end_ns, RECENT_WINDOW_NS) : 0;
    size_t count = 0; /* of the processes that have anything in the window */

    store_release(profile->store);
    profile->store = store_share(store);
    if (job_was_attached(profile))
        store_note_attached(store);
    make_room(profile, recording);
    stack_shares_prepare(recording);
    devices_merge(recording, &span, profile, devices);
    recording_list_left_out(recording, profile);
    profile->start_ns = span.end_ns;
    for (size_t i = 0, process = 0; i < recording->count; i++) {
        const struct process_state *state = &recording->files[i]->state;
        struct part *part = &parts[count];

        if (!state->started)
            continue;
        *part = (struct part){ state, (uint64_t)i << 32, process++, .devices = devices[i] };
        activity_add(state, part->id_base, part->process, part->devices, profile);
        host_sites_add(state, part->process, profile);
        if (process_state_now_ns(state) >= since_ns)
            open_part(profile, &parts[count++], recent);
    }
    profile->elapsed_ns = span.end_ns - profile->start_ns;
    for (size_t i = 0; i < count; i++)
        add_part(profile, &parts[i]);
    range_tree_fill(recording, recent, since_ns, profile);
    prologue_restore_shares(profile);
    launch_parameters_fill(recording, profile);
    profile_sort(profile);
    stack_shares_fill(recording, profile);
    free(parts);
    free(devices);
    return profile;
}
