#include "analysis/model/lanes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/util/memory.h"

/* A stretch in which the kernels with this part of the GPU's time have each run is most of a step.
 */
#define STEP_PART   0.9
#define STEPS_SHOWN 4

static struct lanes_lane lane_of(const struct job_event *event)
{
    return (struct lanes_lane){ MAX(event->kind, JOB_KERNEL), event->stream };
}

static int compare_lanes(const void *left, const void *right)
{
    const struct lanes_lane *a = left;
    const struct lanes_lane *b = right;

    return THEN(ORDER(a->kind == JOB_KERNEL, b->kind == JOB_KERNEL),
                THEN(ORDER(a->kind, b->kind), ORDER(a->number, b->number)));
}

static int compare_starts(const void *left, const void *right)
{
    const struct job_event *a = left;
    const struct job_event *b = right;

    return THEN(ORDER(a->start_ns, b->start_ns), ORDER(a->stream, b->stream));
}

static double busy_ns(const struct job_event *event)
{
    return (double)(event->merged ? MIN(event->busy_ns, event->duration_ns) : event->duration_ns);
}

static void add_events(struct lanes *lanes, const struct packed *list, uint64_t offset_ns)
{
    struct job_event *events = packed_items(list, sizeof *events);

    for (size_t i = 0; i < list->count; i++) {
        struct job_event *event = &lanes->events[lanes->count++];

        *event = events[i];
        event->start_ns += offset_ns;
        if (event->kind > JOB_KERNEL)
            continue;
        lanes->on_gpu += MAX(event->merged, 1);
        lanes->end_ns = fmax(lanes->end_ns, (double)event->start_ns + (double)event->duration_ns);
    }
    free(events);
}

static void find_lanes(struct lanes *lanes, uint32_t depths)
{
    struct lanes_lane *found = lanes->lanes = memory_array(lanes->count, sizeof *found);

    for (size_t i = 0; i < lanes->count; i++)
        found[i] = lane_of(&lanes->events[i]);
    qsort(found, lanes->count, sizeof *found, compare_lanes);
    for (size_t i = 0; i < lanes->count; i++) {
        bool is_new = !lanes->lane_count || compare_lanes(&found[i], &found[lanes->lane_count - 1]);

        if (is_new && (found[i].kind != JOB_RANGE || found[i].number < depths))
            found[lanes->lane_count++] = found[i];
    }
}

void lanes_init(struct lanes *lanes, const struct job_activity *activity, uint32_t depths)
{
    uint64_t origin_ns = activity->history.count
                             ? MIN(activity->history_start_ns, activity->events_start_ns)
                             : activity->events_start_ns;

    *lanes =
        (struct lanes){ .events = memory_array(activity->history.count + activity->events.count,
                                               sizeof *lanes->events) };
    add_events(lanes, &activity->history, activity->history_start_ns - origin_ns);
    add_events(lanes, &activity->events, activity->events_start_ns - origin_ns);
    qsort(lanes->events, lanes->count, sizeof *lanes->events, compare_starts);
    find_lanes(lanes, depths);
}

void lanes_deinit(struct lanes *lanes)
{
    free(lanes->lanes);
    free(lanes->events);
}

struct weight {
    uint64_t kernel;
    double ns;
    int step; /* the latest that it was seen in, from 1 */
};

static int compare_weights(const void *left, const void *right)
{
    return ORDER(((const struct weight *)left)->kernel, ((const struct weight *)right)->kernel);
}

/* One for each kernel, in order. Returns how many. */
static size_t weigh_kernels(const struct lanes *lanes, struct weight *ret)
{
    size_t count = 0, kept = 0;

    for (const struct job_event *event = lanes->events; event < lanes->events + lanes->count;
         event++) {
        if (event->kind == JOB_KERNEL)
            ret[count++] = (struct weight){ .kernel = event->kernel, .ns = busy_ns(event) };
    }
    qsort(ret, count, sizeof *ret, compare_weights);
    for (size_t i = 0; i < count; i++) {
        if (kept && ret[kept - 1].kernel == ret[i].kernel)
            ret[kept - 1].ns += ret[i].ns;
        else
            ret[kept++] = ret[i];
    }
    return kept;
}

static double steps_by_kernels_ns(const struct lanes *lanes)
{
    struct weight *weights = memory_array(lanes->count, sizeof *weights);
    size_t count = weigh_kernels(lanes, weights);
    double total_ns = 0, seen_ns = 0, back_ns = 0;
    int steps = 0;

    for (size_t i = 0; i < count; i++)
        total_ns += weights[i].ns;
    for (size_t i = lanes->count; i-- > 0 && steps < STEPS_SHOWN;) {
        const struct job_event *event = &lanes->events[i];
        struct weight *weight = event->kind == JOB_KERNEL
                                    ? bsearch(&(struct weight){ .kernel = event->kernel }, weights,
                                              count, sizeof *weights, compare_weights)
                                    : NULL;

        if (!weight || weight->step > steps)
            continue;
        weight->step = steps + 1;
        seen_ns += weight->ns;
        if (seen_ns >= STEP_PART * total_ns) {
            steps++;
            seen_ns = 0;
            back_ns = lanes->end_ns - (double)event->start_ns;
        }
    }
    free(weights);
    return steps > 1 ? back_ns : 0;
}

static int compare_ranges(const struct job_event *a, const struct job_event *b)
{
    return THEN(ORDER(a->stream, b->stream),
                strcmp(a->name ? a->name : "", b->name ? b->name : ""));
}

static int compare_openings(const void *left, const void *right)
{
    return THEN(compare_ranges(left, right), compare_starts(right, left));
}

/* Of the ranges that recur, the one with most time comes once in a step. */
static double steps_by_ranges_ns(const struct lanes *lanes)
{
    struct job_event *openings = memory_array(lanes->count, sizeof *openings);
    double most_ns = 0, back_ns = 0;
    size_t count = 0;

    for (size_t i = 0; i < lanes->count; i++) {
        if (lanes->events[i].kind == JOB_RANGE)
            openings[count++] = lanes->events[i];
    }
    qsort(openings, count, sizeof *openings, compare_openings);
    for (size_t first = 0, end = 0; first < count; first = end) {
        double ns = 0;

        for (; end < count && compare_ranges(&openings[first], &openings[end]) == 0; end++)
            ns += busy_ns(&openings[end]);
        if (end - first >= STEPS_SHOWN && ns > most_ns) {
            most_ns = ns;
            back_ns = lanes->end_ns - (double)openings[first + STEPS_SHOWN - 1].start_ns;
        }
    }
    free(openings);
    return back_ns;
}

double lanes_steps_ns(const struct lanes *lanes)
{
    return fmax(steps_by_kernels_ns(lanes), steps_by_ranges_ns(lanes));
}

void lanes_fill(const struct lanes *lanes, struct lanes_lane lane, struct lanes_window window,
                struct lanes_cell *ret)
{
    double *largest = memory_array(window.cells, sizeof *largest);

    for (size_t cell = 0; cell < window.cells; cell++)
        ret[cell] = (struct lanes_cell){ 0 };
    for (size_t i = 0; i < lanes->count; i++) {
        const struct job_event *event = &lanes->events[i];
        struct lanes_lane own = lane_of(event);
        double from = ((double)event->start_ns - window.start_ns) / window.cell_ns;
        double to = fmin(from + (double)event->duration_ns / window.cell_ns, (double)window.cells);
        double density = busy_ns(event) / (double)MAX(event->duration_ns, 1);

        if (compare_lanes(&own, &lane) != 0 || from >= (double)window.cells)
            continue;
        for (size_t cell = (size_t)fmax(from, 0); (double)cell < to; cell++) {
            double part = density * (fmin(to, (double)cell + 1) - fmax(from, (double)cell));

            ret[cell].busy = fmin(ret[cell].busy + part, 1);
            if (part > largest[cell]) {
                largest[cell] = part;
                ret[cell].event = event;
            }
        }
    }
    free(largest);
}
