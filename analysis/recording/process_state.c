#include "analysis/recording/process_state.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "analysis/code/code.h"
#include "analysis/model/name.h"
#include "analysis/model/profile.h"
#include "analysis/recording/reasons.h"
#include "analysis/util/memory.h"
#include "analysis/util/text.h"
#include "collectors/record/redact.h"
#include "collectors/record/symbol.h"

struct record {
    union {
        struct record_process process;
        struct record_status status;
        struct record_device device;
        struct record_function function;
        struct record_row row;
        struct record_counters counters;
        struct record_stalls stalls;
        struct record_row_stalls row_stalls;
        struct record_pcs pcs;
        struct record_bucket bucket;
        struct record_exact exact;
        struct record_joined joined;
        struct record_later_runs later_runs;
        struct record_activity activity;
        struct record_recent recent;
        struct record_range range;
        struct record_range_row range_row;
        struct record_range_time range_time;
        struct record_history history;
        struct record_failure failure;
        struct record_object object;
        struct record_code code;
        struct record_frames frames;
        struct record_stack stack;
        struct record_stack_row stack_row;
        struct record_host_call host_call;
        struct record_host_gap host_gap;
        struct record_parameters parameters;
    };
    const char *tail;
    size_t tail_bytes;
};

/* False for NaN too. The bound keeps sums and products of amounts finite. */
static bool is_amount(double value)
{
    return value >= 0 && value < 1e36;
}

/* A snapshot stores no more than this, and what is worked out from it must read back the same. */
static bool is_count(uint64_t value)
{
    return value <= INT64_MAX;
}

static bool has_device(const struct process_state *state, uint32_t ordinal)
{
    return ordinal < RECORD_MAX_DEVICES && state->devices[ordinal];
}

/* Whether an id is one of the count so far, or the next. */
static bool check_id(struct process_state *state, uint32_t id, size_t count)
{
    state->too_large = id <= count && id >= PROFILE_MAX_ROWS;
    return id <= count && !state->too_large;
}

static struct process_name *intern(struct process_state *state, const struct record *record)
{
    char *mangled = text_valid(record->tail, record->tail_bytes);
    struct process_name *entry;

    HASH_FIND_STR(*state->names, mangled, entry);
    if (entry) {
        free(mangled);
        return entry;
    }

    char *demangled = memory_check(symbol_demangle(mangled));
    entry = memory_array(1, sizeof *entry);
    entry->mangled = mangled;
    entry->name = text_valid(demangled, strlen(demangled));
    entry->short_name = name_shorten(entry->name);
    HASH_ADD_KEYPTR(hh, *state->names, mangled, strlen(mangled), entry);
    free(demangled);
    return entry;
}

static bool apply_process(struct process_state *state, const struct record *record)
{
    if (state->started && state->process.warmup_end_ns == record->process.warmup_end_ns)
        return true;

    /* The totals that follow have begun again. */
    process_state_deinit(state);
    *state = (struct process_state){ .alive = state->alive, .names = state->names };

    /* An older collector wrote the arguments with their secrets. */
    char *line = memcpy(memory_array(record->tail_bytes + 1, 1), record->tail, record->tail_bytes);
    size_t size = redact_arguments(line, record->tail_bytes);
    for (size_t i = 0; i < size; i++)
        line[i] = (char)(line[i] ? line[i] : ' ');
    state->command = text_valid(line, size);
    redact_line(state->command); /* as loading its snapshot will */
    free(line);

    state->started = true;
    state->process = record->process;
    state->process.start_ns = MAX(record->process.start_ns, record->process.warmup_end_ns);
    recent_advance(&state->recent, state->process.start_ns);
    return true;
}

/* An empty tail leaves NULL. */
static void replace_text(char **text, const struct record *record)
{
    free(*text);
    *text = record->tail_bytes ? text_valid(record->tail, record->tail_bytes) : NULL;
}

static bool apply_status(struct process_state *state, const struct record *record)
{
    const struct record_warmup *warmup = &record->status.warmup;

    if (!is_count(warmup->elapsed_ns | warmup->remaining_ns | warmup->launches | warmup->kernel_ns))
        return false;
    state->status = record->status;
    replace_text(&state->problem, record);
    recent_advance(&state->recent, record->status.now_ns);
    return true;
}

static bool apply_device(struct process_state *state, const struct record *record)
{
    uint32_t ordinal = record->device.ordinal;

    if (ordinal >= RECORD_MAX_DEVICES)
        return false;
    state->device_count += !state->devices[ordinal];
    if (!state->devices[ordinal])
        state->devices[ordinal] = memory_array(1, sizeof(struct process_device));

    struct process_device *device = state->devices[ordinal];
    char *detail = text_valid(record->tail, record->tail_bytes);
    device->record = record->device;
    device->first_bucket = state->process.start_ns / RECORD_BUCKET_NS;
    free(device->problem);
    device->problem = state->process.attached
                          ? reasons_attached_access(record->device.access, detail)
                          : reasons_access(record->device.access, detail);
    free(detail);
    return true;
}

static bool apply_function(struct process_state *state, const struct record *record)
{
    const struct record_function *function = &record->function;

    if (!has_device(state, function->device) ||
        !check_id(state, function->id, state->function_count))
        return false;
    if (function->id < state->function_count) {
        struct record_function *known = &state->functions[function->id].record;

        if (function->flags & ~known->flags & RECORD_FUNCTION_HAS_CUBIN &&
            function->device == known->device)
            *known = *function;
        known->flags ^= (known->flags ^ function->flags) & RECORD_FUNCTION_SHADOWED;
        return true;
    }

    APPEND(state->functions, state->function_count,
           (struct process_function){ *function, .name = intern(state, record) });
    return true;
}

struct recent_row *process_state_change_row(struct process_state *state, uint32_t id)
{
    struct process_row *row = &state->rows[id];
    struct recent_checkpoint *open = recent_open(&state->recent);

    if (row->saved_in != state->recent.serial)
        APPEND(open->rows, open->row_count, row->totals);
    row->saved_in = state->recent.serial;
    return &row->totals;
}

static bool is_sound_row(const struct record_row *row)
{
    if (row->history_slots > RECORD_HISTORY_SLOTS || row->timed_launches > row->launches ||
        !is_count(row->launches) || !is_count(row->total_ns) || !is_count(row->untraced_launches) ||
        !is_count(row->untraced_ns) || !is_count(row->untraced_error_ns) ||
        row->untraced_graph_launches > row->untraced_launches ||
        row->counted_launches > row->untraced_launches || !is_amount(row->squared_deviations_ns2))
        return false;
    for (uint32_t slot = 0; slot < row->history_slots; slot++) {
        if (!is_amount(row->history_ns[slot]))
            return false;
    }
    return true;
}

/* One that only the warm-up launched has none. */
static bool has_launches(const struct record_row *row)
{
    return row->launches || row->untraced_launches;
}

static bool apply_row(struct process_state *state, const struct record *record)
{
    const struct record_row *row = &record->row;

    if (row->function >= state->function_count || !is_sound_row(row) ||
        !check_id(state, row->id, state->row_count))
        return false;

    if (row->id == state->row_count)
        APPEND(state->rows, state->row_count,
               (struct process_row){ .first_in = state->recent.serial,
                                     .saved_in = state->recent.serial });
    else if (row->function != state->rows[row->id].totals.row.function)
        return false;

    struct record_row *kept = &process_state_change_row(state, row->id)->row;
    state->functions[row->function].row_count += has_launches(row) && !has_launches(kept);
    *kept = *row;
    return true;
}

static bool is_sound_sum(const struct record_sum *sum)
{
    return is_amount(sum->count) && is_amount(sum->capacity) && is_amount(sum->busy_ns) &&
           is_amount(sum->launch_ns);
}

static bool apply_counters(struct process_state *state, const struct record *record)
{
    const struct record_counters *counters = &record->counters;

    if (counters->row >= state->row_count)
        return false;
    for (size_t i = 0; i < RECORD_COUNTER_COUNT; i++) {
        if (!is_sound_sum(&counters->sums[i].clean) || !is_sound_sum(&counters->sums[i].mixed))
            return false;
    }
    process_state_change_row(state, counters->row)->counters = *counters;
    return true;
}

static bool apply_exact(struct process_state *state, const struct record *record)
{
    const struct record_exact *exact = &record->exact;

    if (exact->row >= state->row_count)
        return false;

    struct process_row *row = &state->rows[exact->row];
    if (!row->exact)
        row->exact = memory_array(1, sizeof *row->exact);

    bool afresh = exact->passes_done < row->exact->passes_done;
    row->captured_launches += exact->passes_done - (afresh ? 0 : row->exact->passes_done);
    *row->exact = *exact;
    if (exact->state > RECORD_EXACT_GREEN_CONTEXT)
        row->exact->state = RECORD_EXACT_FAILED;
    for (size_t i = 0; i < RECORD_EXACT_VALUE_COUNT; i++) {
        if (!is_amount(exact->values[i])) /* as a ratio of two zeros is not */
            row->exact->known &= ~(1ULL << i);
    }

    char *call = text_valid(record->tail, record->tail_bytes);
    free(row->exact_problem);
    row->exact_problem = *call ? memory_printf("exact capture failed (%s)", call) : NULL;
    free(call);
    return true;
}

static bool apply_parameters(struct process_state *state, const struct record *record)
{
    size_t bytes = record->tail_bytes;

    if (record->parameters.row >= state->row_count || bytes % 2)
        return false;

    struct process_row *row = &state->rows[record->parameters.row];
    const struct process_function *function = &state->functions[row->totals.row.function];
    row->parameters = bytes ? common_parameters_add(
                                  &function->name->parameters, function->record.cubin_crc,
                                  &row->totals.row.shape, (const uint8_t *)record->tail, bytes / 2)
                            : NULL;
    return true;
}

static bool apply_joined(struct process_state *state, const struct record *record)
{
    if (record->joined.row >= state->row_count)
        return false;
    state->rows[record->joined.row].joined = record->joined;
    replace_text(&state->rows[record->joined.row].unjoined, record);
    return true;
}

static bool apply_later_runs(struct process_state *state, const struct record *record)
{
    state->later_runs = record->later_runs;
    replace_text(&state->later_runs_problem, record);
    return true;
}

static bool apply_stalls(struct process_state *state, const struct record *record)
{
    uint32_t id = record->stalls.id;

    if (!check_id(state, id, state->stalls_count))
        return false;
    if (id == state->stalls_count)
        APPEND(state->stalls, state->stalls_count,
               (struct process_stalls){ .record.id = id,
                                        .name = intern(state, record),
                                        .pcs.as_recorded = true,
                                        .first_seen_ns = process_state_now_ns(state) });

    struct process_stalls *stalls = &state->stalls[id];
    struct recent_checkpoint *open = recent_open(&state->recent);
    if (stalls->saved_in != state->recent.serial)
        APPEND(open->stalls, open->stalls_count, stalls->record);
    stalls->saved_in = state->recent.serial;
    stalls->record = record->stalls;
    return true;
}

static bool apply_row_stalls(struct process_state *state, const struct record *record)
{
    if (record->row_stalls.row >= state->row_count)
        return false;
    process_state_change_row(state, record->row_stalls.row)->stalls = record->row_stalls;
    return true;
}

static void drop_older_totals(struct process_stalls *stalls)
{
    struct record_pc *pcs = pc_samples_unpack(&stalls->pcs, &stalls->distinct_pcs);

    pc_samples_release(&stalls->pcs);
    pc_samples_add(&stalls->pcs, pcs, stalls->distinct_pcs);
    free(pcs);
}

static bool apply_pcs(struct process_state *state, const struct record *record)
{
    if (record->pcs.stalls >= state->stalls_count || record->tail_bytes % sizeof(struct record_pc))
        return false;

    struct process_stalls *stalls = &state->stalls[record->pcs.stalls];
    pc_samples_add(&stalls->pcs, record->tail, record->tail_bytes / sizeof(struct record_pc));
    if (!stalls->distinct_pcs)
        stalls->distinct_pcs = stalls->pcs.count;
    else if (stalls->pcs.count > 2 * stalls->distinct_pcs)
        drop_older_totals(stalls);
    return true;
}

static bool is_sound_estimate(const struct record_estimate *estimate)
{
    return is_amount(estimate->count) && is_amount(estimate->capacity) &&
           is_amount(estimate->busy_ns);
}

/* A ring that starts when the process does, so that a short run needs little of it. */
static size_t bucket_slot(const struct process_device *device, uint64_t index)
{
    return (index - device->first_bucket) % RECORD_BUCKETS_KEPT;
}

const struct record_bucket *process_device_bucket(const struct process_device *device,
                                                  uint64_t index)
{
    size_t slot = bucket_slot(device, index);

    return slot < device->bucket_count && device->buckets[slot].index == index
               ? &device->buckets[slot]
               : NULL;
}

static bool apply_bucket(struct process_state *state, const struct record *record)
{
    const struct record_bucket *bucket = &record->bucket;

    if (!has_device(state, bucket->device) || !is_sound_estimate(&bucket->warps) ||
        !is_sound_estimate(&bucket->issue) || !is_sound_estimate(&bucket->dram))
        return false;

    struct process_device *device = state->devices[bucket->device];
    size_t slot = bucket_slot(device, bucket->index);
    device->buckets = memory_grow(device->buckets, &device->bucket_count, slot + 1, sizeof *bucket);
    if (bucket->index >= device->buckets[slot].index)
        device->buckets[slot] = *bucket;
    return true;
}

static bool apply_activity(struct process_state *state, const struct record *record)
{
    if (!has_device(state, record->activity.device) || !is_count(record->activity.last_ns))
        return false;
    for (size_t kind = 0; kind < RECORD_COPY_KIND_COUNT; kind++) {
        const struct record_copies *copies = &record->activity.copies[kind];

        if (!is_count(copies->count | copies->bytes | copies->pageable_bytes | copies->total_ns))
            return false;
    }
    state->devices[record->activity.device]->activity = record->activity;
    state->devices[record->activity.device]->has_activity = true;
    return true;
}

static void replace_list(struct packed *list, const struct record *record, size_t item_bytes)
{
    free(list->bytes);
    *list = packed_from(record->tail, record->tail_bytes / item_bytes, item_bytes);
}

static bool apply_recent(struct process_state *state, const struct record *record)
{
    size_t count = record->tail_bytes / sizeof(struct record_event);

    if (!has_device(state, record->recent.device) || count > RECORD_RECENT_KEPT ||
        record->tail_bytes % sizeof(struct record_event))
        return false;
    replace_list(&state->devices[record->recent.device]->events, record,
                 sizeof(struct record_event));
    return true;
}

static bool apply_range(struct process_state *state, const struct record *record)
{
    return range_log_add(&state->ranges, &record->range, record->tail, record->tail_bytes);
}

static bool apply_range_row(struct process_state *state, const struct record *record)
{
    return record->range_row.row < state->row_count &&
           range_log_update(&state->ranges, &record->range_row, &state->recent);
}

static bool apply_host_call(struct process_state *state, const struct record *record)
{
    return host_log_update_call(&state->host, &record->host_call, record->tail, record->tail_bytes);
}

static bool apply_host_gap(struct process_state *state, const struct record *record)
{
    return host_log_update_gap(&state->host, &record->host_gap);
}

static bool apply_object(struct process_state *state, const struct record *record)
{
    return stack_log_add_object(&state->stacks, &record->object, record->tail, record->tail_bytes);
}

static bool apply_code(struct process_state *state, const struct record *record)
{
    return stack_log_add_code(&state->stacks, &record->code, record->tail, record->tail_bytes);
}

static bool apply_frames(struct process_state *state, const struct record *record)
{
    return stack_log_add_frames(&state->stacks, &record->frames, record->tail, record->tail_bytes);
}

static bool apply_stack(struct process_state *state, const struct record *record)
{
    return stack_log_add_stack(&state->stacks, &record->stack);
}

static bool apply_stack_row(struct process_state *state, const struct record *record)
{
    return record->stack_row.row < state->row_count &&
           stack_log_update(&state->stacks, &record->stack_row);
}

static bool apply_range_time(struct process_state *state, const struct record *record)
{
    return range_log_update_time(&state->ranges, &record->range_time, &state->recent);
}

static bool apply_history(struct process_state *state, const struct record *record)
{
    uint32_t device = record->history.device;
    size_t count = record->tail_bytes / sizeof(struct record_interval);

    if ((device != RECORD_HISTORY_HOST && !has_device(state, device)) ||
        count > RECORD_HISTORY_KEPT || record->tail_bytes % sizeof(struct record_interval))
        return false;

    replace_list(device == RECORD_HISTORY_HOST ? &state->history : &state->devices[device]->history,
                 record, sizeof(struct record_interval));
    return true;
}

static bool apply_failure(struct process_state *state, const struct record *record)
{
    const struct record_failure *failure = &record->failure;

    if (!has_device(state, failure->device) || failure->id > state->failure_count ||
        failure->id >= RECORD_MAX_FAILURES || failure->registers > CODE_MAX_REGISTERS)
        return false;
    state->failure_count += failure->id == state->failure_count;
    free(state->failures[failure->id].why);
    state->failures[failure->id] =
        (struct process_failure){ *failure, intern(state, record),
                                  reasons_refused_launch(&state->devices[failure->device]->record,
                                                         failure) };
    return true;
}

static bool (*const appliers[])(struct process_state *, const struct record *) = {
    [RECORD_PROCESS] = apply_process,
    [RECORD_STATUS] = apply_status,
    [RECORD_DEVICE] = apply_device,
    [RECORD_FUNCTION] = apply_function,
    [RECORD_ROW] = apply_row,
    [RECORD_COUNTERS] = apply_counters,
    [RECORD_STALLS] = apply_stalls,
    [RECORD_PCS] = apply_pcs,
    [RECORD_BUCKET] = apply_bucket,
    [RECORD_ACTIVITY] = apply_activity,
    [RECORD_RECENT] = apply_recent,
    [RECORD_RANGE] = apply_range,
    [RECORD_RANGE_ROW] = apply_range_row,
    [RECORD_RANGE_TIME] = apply_range_time,
    [RECORD_HISTORY] = apply_history,
    [RECORD_FAILURE] = apply_failure,
    [RECORD_OBJECT] = apply_object,
    [RECORD_CODE] = apply_code,
    [RECORD_FRAMES] = apply_frames,
    [RECORD_STACK] = apply_stack,
    [RECORD_STACK_ROW] = apply_stack_row,
    [RECORD_EXACT] = apply_exact,
    [RECORD_HOST_CALL] = apply_host_call,
    [RECORD_HOST_GAP] = apply_host_gap,
    [RECORD_JOINED] = apply_joined,
    [RECORD_LATER_RUNS] = apply_later_runs,
    [RECORD_PARAMETERS] = apply_parameters,
    [RECORD_ROW_STALLS] = apply_row_stalls,
};

bool process_state_apply(struct process_state *state, const struct record_header *header,
                         const char *body)
{
    struct record record;

    state->too_large = false;
    /* No type is 0, but the zeros that a crash of the machine leaves at a file's end are. */
    if (header->type == 0 || (!state->started && header->type != RECORD_PROCESS))
        return false;
    if (header->type >= COUNT(appliers) || !appliers[header->type])
        return true;

    memset(&record, 0, sizeof record);
    memcpy(&record, body, MIN(header->fixed_bytes, offsetof(struct record, tail)));
    record.tail = body + header->fixed_bytes;
    record.tail_bytes = header->tail_bytes;
    return appliers[header->type](state, &record);
}

uint64_t process_state_now_ns(const struct process_state *state)
{
    return MAX(state->status.now_ns, state->process.start_ns);
}

bool process_state_is_running(const struct process_state *state)
{
    return state->alive && !state->status.ended;
}

const struct record_exact *process_row_exact(const struct process_row *row)
{
    static const struct record_exact none;

    return row->exact ? row->exact : &none;
}

void process_name_destroy(struct process_name *name)
{
    HASH_DESTROY(name->parameters, free);
    free(name->mangled);
    free(name->name);
    free(name->short_name);
    free(name);
}

void process_state_deinit(struct process_state *state)
{
    for (size_t i = 0; i < RECORD_MAX_DEVICES; i++) {
        if (state->devices[i]) {
            free(state->devices[i]->problem);
            free(state->devices[i]->buckets);
            free(state->devices[i]->events.bytes);
            free(state->devices[i]->history.bytes);
        }
        free(state->devices[i]);
    }
    for (size_t i = 0; i < state->stalls_count; i++)
        pc_samples_release(&state->stalls[i].pcs);
    for (size_t i = 0; i < state->row_count; i++) {
        free(state->rows[i].exact_problem);
        free(state->rows[i].unjoined);
        free(state->rows[i].exact);
    }
    for (size_t i = 0; i < state->failure_count; i++)
        free(state->failures[i].why);
    host_log_deinit(&state->host);
    free(state->history.bytes);
    range_log_deinit(&state->ranges);
    stack_log_deinit(&state->stacks);
    recent_deinit(&state->recent);
    free(state->stalls);
    free(state->rows);
    free(state->functions);
    free(state->damage);
    free(state->later_runs_problem);
    free(state->problem);
    free(state->command);
}
