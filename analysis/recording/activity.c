#include "analysis/recording/activity.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/recording/skipped_launches.h"
#include "analysis/util/memory.h"

static int compare_events(const void *left, const void *right)
{
    const struct job_event *a = left;
    const struct job_event *b = right;

    return THEN(ORDER(a->start_ns, b->start_ns), ORDER(a->stream, b->stream));
}

/* False for one that makes no sense. Its start is still CLOCK_REALTIME. */
static bool event_of(const struct process_state *state, uint64_t id_base,
                     const struct record_interval *interval, struct job_event *ret)
{
    uint32_t id = interval->id;

    if (!interval->start_ns || interval->end_ns < interval->start_ns ||
        interval->end_ns > INT64_MAX)
        return false;
    *ret = (struct job_event){ .start_ns = interval->start_ns,
                               .duration_ns = interval->end_ns - interval->start_ns,
                               .stream = interval->lane,
                               .kernel = JOB_NO_KERNEL };
    if (interval->count > 1) {
        ret->merged = interval->count;
        ret->busy_ns = MIN(interval->busy_ns, ret->duration_ns);
    }
    switch (interval->kind) {
    case RECORD_INTERVAL_KERNEL:
        ret->kind = JOB_KERNEL;
        ret->kernel = id_base | (id < state->row_count ? state->rows[id].lead : id);
        return true;
    case RECORD_INTERVAL_COPY:
        ret->kind = id;
        return id < RECORD_COPY_KIND_COUNT;
    case RECORD_INTERVAL_RANGE:
        ret->kind = JOB_RANGE;
        ret->name = id >= state->ranges.count                ? NULL
                    : state->ranges.ranges[id].record.folded ? JOB_FOLDED_RANGES
                                                             : state->ranges.ranges[id].name;
        return ret->name != NULL;
    case RECORD_INTERVAL_PAUSE:
        ret->kind = JOB_PAUSE;
        return true;
    default:
        ret->kind = interval->kind == RECORD_INTERVAL_WAIT ? JOB_WAIT : JOB_HOLD;
        return interval->kind < RECORD_INTERVAL_KIND_COUNT;
    }
}

/* Frees them, and returns the time that the list counts from. */
static uint64_t keep_events(struct profile *profile, struct job_event *events, size_t count,
                            struct packed *ret)
{
    qsort(events, count, sizeof *events, compare_events);

    uint64_t origin_ns = count ? events[0].start_ns : 0;
    for (size_t i = 0; i < count; i++)
        events[i].start_ns -= origin_ns;
    *ret = packed_from(events, count, sizeof *events);
    profile_take(profile, ret->bytes);
    free(events);
    return origin_ns;
}

/* Returns when the last of them ends. */
static uint64_t fill_events(const struct process_state *state, const struct process_device *device,
                            uint64_t id_base, struct profile *profile,
                            struct job_activity *activity)
{
    struct record_event *recorded = packed_items(&device->events, sizeof *recorded);
    struct job_event *events = memory_array(device->events.count, sizeof *events);
    uint64_t until_ns = 0;
    size_t count = 0;

    for (const struct record_event *event = recorded; event < recorded + device->events.count;
         event++) {
        struct record_interval interval = {
            .start_ns = event->start_ns,
            .end_ns = event->end_ns,
            .kind = event->is_copy ? RECORD_INTERVAL_COPY : RECORD_INTERVAL_KERNEL,
            .id = event->id,
            .lane = event->stream,
        };

        if (event_of(state, id_base, &interval, &events[count])) {
            until_ns = MAX(until_ns, event->end_ns);
            count++;
        }
    }
    free(recorded);
    activity->events_start_ns = keep_events(profile, events, count, &activity->events);
    return until_ns;
}

/* A name must outlast the state. Each range's is copied once. */
static void copy_name(struct profile *profile, const char **copies, uint32_t range,
                      struct job_event *event)
{
    if (!event->name)
        return;
    if (!copies[range])
        copies[range] = profile_text(profile, event->name);
    event->name = copies[range];
}

/* The host's events are cut to the time that the device's cover. */
static void fill_history(const struct process_state *state, const struct process_device *device,
                         uint64_t id_base, uint64_t until_ns, struct profile *profile,
                         struct job_activity *activity)
{
    uint64_t from_ns = activity->events_start_ns;
    struct record_interval *own = packed_items(&device->history, sizeof *own);
    struct record_interval *hosts = packed_items(&state->history, sizeof *hosts);
    struct job_event *events =
        memory_array(device->history.count + state->history.count, sizeof *events);
    const char **names = memory_array(state->ranges.count, sizeof *names);
    size_t count = 0;

    for (size_t i = 0; i < device->history.count && activity->events.count; i++) {
        if (event_of(state, id_base, &own[i], &events[count])) {
            from_ns = MIN(from_ns, events[count].start_ns);
            copy_name(profile, names, own[i].id, &events[count++]);
        }
    }
    for (size_t i = 0; i < state->history.count; i++) {
        hosts[i].start_ns = MAX(hosts[i].start_ns, from_ns);
        hosts[i].end_ns = MIN(hosts[i].end_ns, until_ns);
        if (event_of(state, id_base, &hosts[i], &events[count]))
            copy_name(profile, names, hosts[i].id, &events[count++]);
    }
    activity->history_start_ns = keep_events(profile, events, count, &activity->history);
    free((void *)names);
    free(hosts);
    free(own);
}

static uint64_t take(uint64_t *left_ns, uint64_t wanted_ns)
{
    uint64_t taken_ns = MIN(*left_ns, wanted_ns);

    *left_ns -= taken_ns;
    return taken_ns;
}

static void fill_times(const struct record_activity *record, struct job_activity *activity)
{
    activity->start_ns = record->first_ns;
    activity->span_ns = recent_count_since(record->last_ns, record->first_ns);
    activity->long_gap_ns = activity->span_ns;
    activity->kernel_ns = take(&activity->long_gap_ns, record->kernel_ns);
    activity->copy_only_ns = take(&activity->long_gap_ns, record->copy_only_ns);
    activity->short_gap_ns = take(&activity->long_gap_ns, record->short_gap_ns);
    activity->untraced_ns = take(&activity->long_gap_ns, record->untraced_ns);
    activity->held_ns =
        record->has_held ? (int64_t)MIN(record->held_ns, activity->long_gap_ns) : -1;
    memcpy(activity->copies, record->copies, sizeof activity->copies);
}

static void fill_untraced(const struct process_state *state, size_t ordinal,
                          struct job_activity *activity)
{
    uint64_t left_ns = activity->untraced_ns;

    activity->untraced_kernel_ns = take(&left_ns, MAX(skipped_launches_busy_ns(state, ordinal), 1));
    activity->untraced_copy_ns = take(&left_ns, state->devices[ordinal]->activity.untraced_copy_ns);
}

void activity_add(const struct process_state *state, uint64_t id_base, size_t process,
                  const size_t *devices, struct profile *profile)
{
    for (size_t ordinal = 0; ordinal < RECORD_MAX_DEVICES; ordinal++) {
        const struct process_device *device = state->devices[ordinal];

        if (!device || !device->has_activity)
            continue;

        struct job_activity *activity = &profile->activities[profile->activity_count++];
        activity->process = process;
        activity->device = devices[ordinal];
        fill_times(&device->activity, activity);
        if (activity->untraced_ns)
            fill_untraced(state, ordinal, activity);
        uint64_t until_ns = fill_events(state, device, id_base, profile, activity);
        fill_history(state, device, id_base, until_ns, profile, activity);
    }
    for (size_t id = 0; id < state->failure_count; id++) {
        const struct process_failure *failure = &state->failures[id];

        profile->failures[profile->failure_count++] = (struct job_failure){
            .process = process,
            .device = devices[failure->record.device],
            .name = profile_text(profile, failure->name->short_name),
            .shape = failure->record.shape,
            .error = failure->record.error,
            .count = failure->record.count,
            .why = profile_text(profile, failure->why),
        };
    }
}
