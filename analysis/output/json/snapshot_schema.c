#include "analysis/output/json/snapshot_schema.h"

#include "analysis/model/job.h"
#include "analysis/output/json/callers_json.h"
#include "analysis/output/json/code_json.h"
#include "analysis/output/json/findings_json.h"
#include "analysis/output/json/host_json.h"
#include "analysis/output/json/metric_json.h"
#include "analysis/output/json/ranks_json.h"

static const char *const sampler_names[] = {
    [RECORD_SAMPLER_NONE] = "none",
    [RECORD_SAMPLER_STALLS] = "stalls",
    [RECORD_SAMPLER_COUNTERS] = "counters",
    [RECORD_SAMPLER_EXACT] = "exact",
};

static const struct profile_process initial_process = { .rank = -1 };

static const struct schema_field process[] = {
    { FIELD(struct profile_process, pid, schema_unsigned), .required = true },
    { FIELD(struct profile_process, rank, schema_optional) },
    { FIELD(struct profile_process, host, schema_text) },
    { FIELD(struct profile_process, command, schema_text), .required = true },
    { FIELD(struct profile_process, state, schema_enum), NAMES(profile_state_names),
      .required = true },
    { FIELD(struct profile_process, elapsed_ns, schema_unsigned) },
    { FIELD(struct profile_process, tracing_ns, schema_unsigned) },
    { FIELD(struct profile_process, tracing_measured, schema_flag) },
    { FIELD(struct profile_process, untraced_ns, schema_nonzero) },
    { FIELD(struct profile_process, startup_ns, schema_nonzero) },
    { FIELD(struct profile_process, lost_records, schema_unsigned) },
    { MEMBER(struct profile_process, "warmup_ns", warmup.elapsed_ns, schema_nonzero) },
    { MEMBER(struct profile_process, "warmup_remaining_ns", warmup.remaining_ns, schema_nonzero) },
    { MEMBER(struct profile_process, "warmup_launches", warmup.launches, schema_nonzero) },
    { MEMBER(struct profile_process, "warmup_kernel_ns", warmup.kernel_ns, schema_nonzero) },
    { FIELD(struct profile_process, attached, schema_flag) },
    { FIELD(struct profile_process, stopped, schema_flag) },
    { FIELD(struct profile_process, problem, schema_text) },
    { FIELD(struct profile_process, cupti_path, schema_text) },
    { FIELD(struct profile_process, cupti_note, schema_text) },
    { 0 },
};

static const struct schema_field limits[] = {
    { FIELD(struct record_device, ordinal, schema_unsigned) },
    { FIELD(struct record_device, compute_major, schema_unsigned) },
    { FIELD(struct record_device, compute_minor, schema_unsigned) },
    { FIELD(struct record_device, sm_count, schema_unsigned) },
    { FIELD(struct record_device, memory_bytes, schema_unsigned) },
    { FIELD(struct record_device, threads_per_sm, schema_unsigned) },
    { FIELD(struct record_device, threads_per_block, schema_unsigned) },
    { FIELD(struct record_device, blocks_per_sm, schema_unsigned) },
    { FIELD(struct record_device, registers_per_sm, schema_unsigned) },
    { FIELD(struct record_device, registers_per_block, schema_unsigned) },
    { FIELD(struct record_device, shared_per_sm_bytes, schema_unsigned) },
    { FIELD(struct record_device, shared_per_block_bytes, schema_unsigned) },
    { FIELD(struct record_device, shared_per_block_optin_bytes, schema_unsigned) },
    { FIELD(struct record_device, reserved_shared_per_block_bytes, schema_unsigned) },
    { FIELD(struct record_device, l2_bytes, schema_unsigned) },
    { FIELD(struct record_device, sm_clock_khz, schema_unsigned) },
    { FIELD(struct record_device, memory_clock_khz, schema_unsigned) },
    { FIELD(struct record_device, memory_bus_bits, schema_unsigned) },
    { FIELD(struct record_device, counter_sets, schema_unsigned) },
    { FIELD(struct record_device, lacks_counters, schema_nonzero) },
    { 0 },
};

static const struct profile_bucket initial_bucket = {
    .busy_pct.why = SCHEMA_NOT_STORED,
    .copy_pct.why = SCHEMA_NOT_STORED,
    .warps_per_sm.why = SCHEMA_NOT_STORED,
    .issue_pct.why = SCHEMA_NOT_STORED,
    .dram_bytes_per_s.why = SCHEMA_NOT_STORED,
};

static const struct schema_field bucket[] = {
    { FIELD(struct profile_bucket, busy_pct, schema_reading) },
    { FIELD(struct profile_bucket, copy_pct, schema_reading) },
    { FIELD(struct profile_bucket, warps_per_sm, schema_reading) },
    { FIELD(struct profile_bucket, issue_pct, schema_reading) },
    { FIELD(struct profile_bucket, dram_bytes_per_s, schema_reading) },
    { 0 },
};

static const struct profile_device initial_device = { .smi_index = -1 };

static const struct schema_field device[] = {
    { FIELD(struct profile_device, name, schema_text), .required = true },
    { FIELD(struct profile_device, uuid, schema_text), .required = true },
    { FIELD(struct profile_device, arch, schema_text), .required = true },
    { FIELD(struct profile_device, host, schema_text) },
    { FIELD(struct profile_device, smi_index, schema_optional) },
    { FIELD(struct profile_device, limits, schema_object), .members = limits },
    { FIELD(struct profile_device, sampler, schema_enum), NAMES(sampler_names) },
    { FIELD(struct profile_device, problem, schema_text) },
    { LIST(struct profile_device, history, history_count, bucket), .initial = &initial_bucket },
    { 0 },
};

static const struct schema_field stalls[] = {
    { FIELD(struct profile_stalls, source, schema_enum), NAMES(reading_source_names) },
    { FIELD(struct profile_stalls, why, schema_text) },
    { FIELD(struct profile_stalls, stale, schema_flag) },
    { FIELD(struct profile_stalls, thin, schema_flag) },
    { FIELD(struct profile_stalls, samples, schema_unsigned) },
    { FIELD(struct profile_stalls, pct, schema_stall_pct) },
    { 0 },
};

static const struct profile_function initial_function = { .stack_bytes = -1, .barriers = -1 };

static const struct schema_field function[] = {
    { FIELD(struct profile_function, name, schema_text), .required = true },
    { FIELD(struct profile_function, short_name, schema_text) },
    { FIELD(struct profile_function, label, schema_text) },
    { FIELD(struct profile_function, form, schema_nonzero) },
    { FIELD(struct profile_function, mangled, schema_text), .required = true },
    { FIELD(struct profile_function, arch, schema_text), .required = true },
    { INDEX(struct profile_function, device) },
    { FIELD(struct profile_function, cubin_crc, schema_hex) },
    { FIELD(struct profile_function, registers, schema_unsigned), .required = true },
    { FIELD(struct profile_function, static_shared_bytes, schema_unsigned), .required = true },
    { FIELD(struct profile_function, stack_bytes, schema_optional) },
    { FIELD(struct profile_function, barriers, schema_optional) },
    { FIELD(struct profile_function, kernel_count, schema_unsigned) },
    { FIELD(struct profile_function, stalls, schema_object), .members = stalls },
    { FIELD(struct profile_function, pcs, schema_pcs) },
    { DERIVED("spill_instructions", code_json_spills) },
    { DERIVED("emulated_block", code_json_emulated_block) },
    { DERIVED("lines", code_json_lines) },
    { .key = "code", .codec = &code_json_code },
    { 0 },
};

static const char *const capture_state_names[] = {
    [PROFILE_CAPTURE_NONE] = "none",
    [PROFILE_CAPTURE_WAITING] = "waiting",
    [PROFILE_CAPTURE_CAPTURING] = "capturing",
    [PROFILE_CAPTURE_DONE] = "done",
    [PROFILE_CAPTURE_NEVER_IDLE] = "never_idle",
    [PROFILE_CAPTURE_IN_GRAPH] = "in_graph",
    [PROFILE_CAPTURE_COMMUNICATION] = "communication",
    [PROFILE_CAPTURE_FAILED] = "failed",
    [PROFILE_CAPTURE_GREEN_CONTEXT] = "green_context",
    [PROFILE_CAPTURE_PARTIAL] = "partial",
};

static const struct schema_field capture[] = {
    { FIELD(struct profile_capture, state, schema_enum), NAMES(capture_state_names) },
    { FIELD(struct profile_capture, passes_done, schema_unsigned) },
    { FIELD(struct profile_capture, passes, schema_unsigned) },
    { FIELD(struct profile_capture, launches, schema_unsigned) },
    { FIELD(struct profile_capture, unreturned_ns, schema_unsigned) },
    { FIELD(struct profile_capture, why, schema_text) },
    { 0 },
};

#define SHAPE(type, member, codec) MEMBER(type, #member, shape.member, codec)
#define SIZES(type)                                                                                \
    { SHAPE(type, grid, schema_triple), .required = true },                                        \
        { SHAPE(type, block, schema_triple), .required = true },                                   \
    {                                                                                              \
        SHAPE(type, cluster, schema_triple)                                                        \
    }

/* Left out unless they are known for the row's shape alone. */
static json_t *write_own_stalls(struct schema_slot slot)
{
    const struct profile_kernel *row = slot.owner;
    struct profile_stalls own = profile_kernel_stalls(slot.profile, row);
    bool is_own = slot.profile->functions[row->function].kernel_count > 1
                      ? row->stalls.source != READING_UNKNOWN
                      : own.source == READING_SAMPLED;

    return is_own ? schema_write(slot.profile, stalls, &own) : NULL;
}

static bool read_own_stalls(struct schema_slot slot, json_t *value)
{
    return schema_read(slot.reader, stalls, value, slot.member);
}

static const struct schema_codec own_stalls = { write_own_stalls, .read = read_own_stalls };

static const struct profile_kernel initial_kernel = { .shape.carveout_pct = -1 };

static const struct schema_field kernel[] = {
    { INDEX(struct profile_kernel, function), .required = true },
    { DERIVED("name", schema_kernel_name) },
    { INDEX(struct profile_kernel, device), .required = true },
    { INDEX(struct profile_kernel, process) },
    { FIELD(struct profile_kernel, pid, schema_unsigned), .required = true },
    SIZES(struct profile_kernel),
    { SHAPE(struct profile_kernel, dynamic_shared_bytes, schema_unsigned), .required = true },
    { SHAPE(struct profile_kernel, carveout_pct, schema_optional) },
    { SHAPE(struct profile_kernel, cache_config, schema_unsigned) },
    { FIELD(struct profile_kernel, folded, schema_flag) },
    { FIELD(struct profile_kernel, mean_blocks, schema_nonzero) },
    { FIELD(struct profile_kernel, dropped, schema_flag) },
    { FIELD(struct profile_kernel, shared_executed_bytes, schema_unsigned) },
    { FIELD(struct profile_kernel, green_sm_count, schema_nonzero) },
    { FIELD(struct profile_kernel, launches, schema_unsigned), .required = true },
    { FIELD(struct profile_kernel, timed_launches, schema_unsigned) },
    { FIELD(struct profile_kernel, graph_launches, schema_unsigned) },
    { FIELD(struct profile_kernel, overlapped_launches, schema_unsigned) },
    { FIELD(struct profile_kernel, total_ns, schema_unsigned), .required = true },
    { FIELD(struct profile_kernel, untraced_launches, schema_nonzero) },
    { FIELD(struct profile_kernel, counted_launches, schema_nonzero) },
    { FIELD(struct profile_kernel, untraced_ns, schema_nonzero) },
    { FIELD(struct profile_kernel, untraced_error_ns, schema_nonzero) },
    { FIELD(struct profile_kernel, min_ns, schema_unsigned) },
    { FIELD(struct profile_kernel, max_ns, schema_unsigned) },
    { .key = "history_ns", .codec = &schema_durations },
    { FIELD(struct profile_kernel, blocks_per_sm, schema_unsigned) },
    { FIELD(struct profile_kernel, limiters, schema_limiters) },
    { FIELD(struct profile_kernel, metrics, schema_metrics), .required = true },
    { FIELD(struct profile_kernel, stalls, own_stalls) },
    { FIELD(struct profile_kernel, capture, schema_object), .members = capture },
    { .key = "stacks", .codec = &schema_stacks },
    { DERIVED("call_sites", callers_json_sites) },
    { DERIVED("verdict", findings_json_verdict) },
    { DERIVED("findings", findings_json_kernel) },
    { DERIVED("headroom", findings_json_headroom) },
    { DERIVED("roofline", findings_json_roofline) },
    { 0 },
};

/* A row's id, as its index in the file; a loaded row has that index for its id. */
static json_t *write_kernel_index(struct schema_slot slot)
{
    const struct profile_kernel *row =
        profile_find_kernel(slot.profile, *(const uint64_t *)slot.member);

    return row ? to_json_count(true, (uint64_t)(row - slot.profile->kernels)) : NULL;
}

static const struct schema_codec kernel_index = { write_kernel_index,
                                                  .read = schema_read_unsigned };

static const struct schema_field copies[] = {
    { FIELD(struct record_copies, count, schema_unsigned) },
    { FIELD(struct record_copies, bytes, schema_unsigned) },
    { FIELD(struct record_copies, pageable_bytes, schema_unsigned) },
    { FIELD(struct record_copies, total_ns, schema_unsigned) },
    { 0 },
};

#define KIND(name, kind)                                                                           \
    {                                                                                              \
        .key = (name), .codec = &schema_object, .offset = (kind) * sizeof(struct record_copies),   \
        .members = copies                                                                          \
    }

static const struct schema_field copies_by_kind[] = {
    KIND("to_device", RECORD_COPY_TO_DEVICE), KIND("to_host", RECORD_COPY_TO_HOST),
    KIND("on_device", RECORD_COPY_ON_DEVICE), KIND("between_devices", RECORD_COPY_BETWEEN_DEVICES),
    KIND("memset", RECORD_COPY_MEMSET),       { 0 },
};

static const struct job_event initial_event = { .kernel = JOB_NO_KERNEL };

static const struct schema_field event[] = {
    { FIELD(struct job_event, start_ns, schema_unsigned), .required = true },
    { FIELD(struct job_event, duration_ns, schema_unsigned), .required = true },
    { FIELD(struct job_event, stream, schema_unsigned) },
    { FIELD(struct job_event, kind, schema_enum), NAMES(job_kind_names), .required = true },
    { FIELD(struct job_event, kernel, kernel_index) },
    { FIELD(struct job_event, name, schema_text) },
    { FIELD(struct job_event, merged, schema_nonzero) },
    { FIELD(struct job_event, busy_ns, schema_nonzero) },
    { 0 },
};

struct event_list {
    struct job_event *items;
    size_t count;
};

static struct schema_slot slot_of(struct schema_slot packed, struct event_list *list)
{
    static const struct schema_field field = { LIST(struct event_list, items, count, event),
                                               .initial = &initial_event };

    return (struct schema_slot){ packed.profile, packed.reader, &field, list, &list->items };
}

static json_t *write_events(struct schema_slot slot)
{
    const struct packed *packed = slot.member;
    struct event_list list = { packed_items(packed, sizeof *list.items), packed->count };
    json_t *value = schema_write_long_list(slot_of(slot, &list));

    free(list.items);
    return value;
}

static bool read_events(struct schema_slot slot, json_t *value)
{
    struct packed *packed = slot.member;
    struct event_list list = { 0 };

    if (!schema_list.read(slot_of(slot, &list), value))
        return false;
    *packed = packed_from(list.items, list.count, sizeof *list.items);
    profile_free(slot.reader->profile, list.items);
    profile_take(slot.reader->profile, packed->bytes);
    return true;
}

static const struct schema_codec packed_events = { write_events, .read = read_events };

static const struct job_activity initial_activity = { .held_ns = -1 };

static const struct schema_field activity[] = {
    { INDEX(struct job_activity, process), .required = true },
    { INDEX(struct job_activity, device), .required = true },
    { FIELD(struct job_activity, start_ns, schema_nonzero) },
    { FIELD(struct job_activity, span_ns, schema_unsigned) },
    { FIELD(struct job_activity, kernel_ns, schema_unsigned) },
    { FIELD(struct job_activity, copy_only_ns, schema_unsigned) },
    { FIELD(struct job_activity, short_gap_ns, schema_unsigned) },
    { FIELD(struct job_activity, long_gap_ns, schema_unsigned) },
    { FIELD(struct job_activity, held_ns, schema_optional) },
    { FIELD(struct job_activity, untraced_ns, schema_nonzero) },
    { FIELD(struct job_activity, untraced_kernel_ns, schema_nonzero) },
    { FIELD(struct job_activity, untraced_copy_ns, schema_nonzero) },
    { FIELD(struct job_activity, copies, schema_object), .members = copies_by_kind },
    { FIELD(struct job_activity, events_start_ns, schema_unsigned) },
    { FIELD(struct job_activity, events, packed_events) },
    { FIELD(struct job_activity, history_start_ns, schema_nonzero) },
    { FIELD(struct job_activity, history, packed_events) },
    { 0 },
};

static const struct job_share initial_share = { .kernel = JOB_NO_KERNEL };

static const struct schema_field share[] = {
    { FIELD(struct job_share, kernel, kernel_index) },
    { FIELD(struct job_share, launches, schema_unsigned), .required = true },
    { FIELD(struct job_share, total_ns, schema_unsigned), .required = true },
    { FIELD(struct job_share, untraced_launches, schema_nonzero) },
    { FIELD(struct job_share, untraced_ns, schema_nonzero) },
    { 0 },
};

static const struct schema_field range_time[] = {
    { INDEX(struct job_range_time, process), .required = true },
    { FIELD(struct job_range_time, calls, schema_unsigned) },
    { FIELD(struct job_range_time, summed_ns, schema_unsigned) },
    { FIELD(struct job_range_time, wall_ns, schema_unsigned), .required = true },
    { FIELD(struct job_range_time, idle_ns, schema_unsigned) },
    { FIELD(struct job_range_time, held_ns, schema_unsigned) },
    { FIELD(struct job_range_time, unseen_ns, schema_nonzero) },
    { 0 },
};

static json_t *write_range_sum(struct schema_slot slot, uint64_t sum)
{
    return ((const struct job_range *)slot.owner)->time_count ? json_integer((json_int_t)sum)
                                                              : NULL;
}

static json_t *write_range_calls(struct schema_slot slot)
{
    return write_range_sum(slot, job_range_time(slot.owner).calls);
}

static json_t *write_range_wall(struct schema_slot slot)
{
    return write_range_sum(slot, job_range_time(slot.owner).wall_ns);
}

static json_t *write_range_held(struct schema_slot slot)
{
    return write_range_sum(slot, job_range_time(slot.owner).held_ns);
}

static json_t *write_range_idle(struct schema_slot slot)
{
    struct reading idle = job_range_idle_ns(slot.owner);

    if (idle.source == READING_UNKNOWN)
        return NULL;
    return write_range_sum(slot, MIN((uint64_t)idle.value, job_range_time(slot.owner).wall_ns));
}

static json_t *write_range_idle_estimated(struct schema_slot slot)
{
    return job_range_idle_ns(slot.owner).source == READING_SAMPLED ? json_true() : NULL;
}

static const struct schema_field range[] = {
    { FIELD(struct job_range, name, schema_text), .required = true },
    { FIELD(struct job_range, domain, schema_text) },
    { FIELD(struct job_range, folded, schema_flag) },
    { FIELD(struct job_range, depth, schema_unsigned), .required = true },
    { FIELD(struct job_range, launches, schema_unsigned), .required = true },
    { FIELD(struct job_range, total_ns, schema_unsigned), .required = true },
    { FIELD(struct job_range, untraced_ns, schema_nonzero) },
    { DERIVED("calls", write_range_calls) },
    { DERIVED("wall_ns", write_range_wall) },
    { DERIVED("idle_ns", write_range_idle) },
    { DERIVED("idle_estimated", write_range_idle_estimated) },
    { DERIVED("held_ns", write_range_held) },
    { LIST(struct job_range, times, time_count, range_time) },
    { LIST(struct job_range, kernels, kernel_count, share), .initial = &initial_share },
    { 0 },
};

static const struct job_failure initial_failure = { .shape.carveout_pct = -1 };

static const struct schema_field failure[] = {
    { FIELD(struct job_failure, name, schema_text), .required = true },
    { INDEX(struct job_failure, process), .required = true },
    { INDEX(struct job_failure, device), .required = true },
    SIZES(struct job_failure),
    { SHAPE(struct job_failure, dynamic_shared_bytes, schema_unsigned) },
    { FIELD(struct job_failure, error, schema_unsigned) },
    { FIELD(struct job_failure, count, schema_unsigned), .required = true },
    { FIELD(struct job_failure, why, schema_text), .required = true },
    { 0 },
};

static const struct schema_field device_launch[] = {
    { FIELD(struct job_device_launch, name, schema_text), .required = true },
    { FIELD(struct job_device_launch, mangled, schema_text), .required = true },
    { INDEX(struct job_device_launch, process), .required = true },
    { FIELD(struct job_device_launch, cubin_crc, schema_hex) },
    { FIELD(struct job_device_launch, samples, schema_unsigned) },
    { 0 },
};

static const struct schema_field left_out[] = {
    { FIELD(struct job_left_out, name, schema_text), .required = true },
    { FIELD(struct job_left_out, why, schema_text), .required = true },
    { 0 },
};

const struct schema_field snapshot_schema[] = {
    { FIELD(struct profile, start_ns, schema_unsigned) },
    { FIELD(struct profile, elapsed_ns, schema_unsigned) },
    { FIELD(struct profile, kernel_ns, schema_unsigned) },
    { FIELD(struct profile, untraced_kernel_ns, schema_nonzero) },
    { FIELD(struct profile, ranges_hold_untraced, schema_flag) },
    { FIELD(struct profile, held_ns, schema_unsigned), .required = true },
    { FIELD(struct profile, longest_hold_ns, schema_unsigned) },
    { FIELD(struct profile, lost_records, schema_unsigned), .required = true },
    { FIELD(struct profile, dropped_samples, schema_unsigned) },
    { FIELD(struct profile, unclaimed_samples, schema_unsigned) },
    { FIELD(struct profile, waiting_ns, schema_unsigned) },
    { FIELD(struct profile, hidden_kernels, schema_unsigned) },
    { FIELD(struct profile, scope, schema_text) },
    { FIELD(struct profile, by_range, schema_flag) },
    { FIELD(struct profile, exit_status, schema_nonzero) },
    { FIELD(struct profile, exit_signal, schema_nonzero) },
    { FIELD(struct profile, later_runs, schema_nonzero) },
    { FIELD(struct profile, later_runs_problem, schema_text) },
    { LIST(struct profile, processes, process_count, process), .initial = &initial_process },
    { LIST(struct profile, devices, device_count, device), .initial = &initial_device },
    { .key = "frames", .codec = &schema_frames },
    { LIST(struct profile, functions, function_count, function), .initial = &initial_function,
      .required = true },
    { LIST(struct profile, kernels, kernel_count, kernel), .initial = &initial_kernel,
      .required = true },
    { LIST(struct profile, activities, activity_count, activity), .initial = &initial_activity },
    { NAMED_LIST(struct profile, "host_calls", host_functions, host_function_count,
                 host_json_function) },
    { LIST(struct profile, host_gaps, host_gap_count, host_json_gap) },
    { DERIVED("idle", host_json_causes) },
    { LIST(struct profile, ranges, range_count, range) },
    { LIST(struct profile, failures, failure_count, failure), .initial = &initial_failure },
    { NAMED_LIST(struct profile, "untraced", device_launched, device_launched_count,
                 device_launch) },
    { LIST(struct profile, left_out, left_out_count, left_out) },
    { DERIVED("function_totals", schema_function_totals) },
    { DERIVED("ranks", ranks_json_snapshot) },
    { DERIVED("findings", findings_json_program) },
    { .key = "sources", .codec = &code_json_sources },
    { 0 },
};
