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

/* Returns the time that they now count from. */
static uint64_t sort_events(struct job_event *events, size_t count)
{
    qsort(events, count, sizeof *events, compare_events);

    uint64_t origin_ns = count ? events[0].start_ns : 0;
    for (size_t i = 0; i < count; i++)
        events[i].start_ns -= origin_ns;
    return origin_ns;
}

static void fill_events(const struct process_state *state, const struct process_device *device,
                        uint64_t id_base, struct profile *profile, struct job_activity *activity)
{
    activity->events = profile_array(profile, device->event_count, sizeof *activity->events);
    for (size_t i = 0; i < device->event_count; i++) {
        const struct record_event *event = &device->events[i];
        struct record_interval interval = {
            .start_ns = event->start_ns,
            .end_ns = event->end_ns,
            .kind = event->is_copy ? RECORD_INTERVAL_COPY : RECORD_INTERVAL_KERNEL,
            .id = event->id,
            .lane = event->stream,
        };

        activity->event_count +=
            event_of(state, id_base, &interval, &activity->events[activity->event_count]);
    }
    activity->events_start_ns = sort_events(activity->events, activity->event_count);
}

/* The host's events are cut to the time that the device's cover. */
static void fill_history(const struct process_state *state, const struct process_device *device,
                         uint64_t id_base, struct profile *profile, struct job_activity *activity)
{
    struct job_event *events =
        profile_array(profile, device->history.count + state->history.count, sizeof *events);
    uint64_t from_ns = activity->events_start_ns, until_ns = 0;
    size_t count = 0;

    for (size_t i = 0; i < activity->event_count; i++)
        until_ns = MAX(until_ns, activity->events_start_ns + activity->events[i].start_ns +
                                     activity->events[i].duration_ns);
    for (size_t i = 0; i < device->history.count && activity->event_count; i++) {
        if (event_of(state, id_base, &device->history.items[i], &events[count])) {
            from_ns = MIN(from_ns, events[count].start_ns);
            count++;
        }
    }
    for (size_t i = 0; i < state->history.count; i++) {
        struct record_interval interval = state->history.items[i];

        interval.start_ns = MAX(interval.start_ns, from_ns);
        interval.end_ns = MIN(interval.end_ns, until_ns);
        count += event_of(state, id_base, &interval, &events[count]);
    }
    for (size_t i = 0; i < count; i++)
        events[i].name = events[i].name ? profile_text(profile, events[i].name) : NULL;
    activity->history = events;
    activity->history_count = count;
    activity->history_start_ns = sort_events(events, count);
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
        fill_events(state, device, id_base, profile, activity);
        fill_history(state, device, id_base, profile, activity);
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
