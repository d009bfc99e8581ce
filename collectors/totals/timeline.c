#include "collectors/totals/timeline.h"

#include <string.h>
#include <sys/param.h>

#include "collectors/record/clock.h"

#define FAR_BEHIND_NS (500 * CLOCK_MS)

static void add_shared(struct timeline_leader *launch, uint64_t from_ns, uint64_t until_ns,
                       const struct timeline_sink *sink)
{
    double limit_ns = SPAN_SHARED_PART * (double)(launch->span.end_ns - launch->span.start_ns);
    bool was_shared = (double)launch->shared_ns > limit_ns;

    launch->shared_ns += until_ns - MIN(MAX(from_ns, launch->shared_until_ns), until_ns);
    launch->shared_until_ns = MAX(launch->shared_until_ns, until_ns);
    if (!was_shared && (double)launch->shared_ns > limit_ns && launch->span.row != SPAN_COPY &&
        !launch->span.is_warmup)
        sink->shared(sink->context, launch->span.row);
}

static bool is_in_pause(const struct timeline *timeline, uint64_t at_ns)
{
    return at_ns > timeline->paused_ns && timeline->activity.last_ns < timeline->resumed_ns;
}

/* Of the time from the last kernel until then. Kernels that were queued before the pause still have
 * their short gaps. */
static uint64_t untraced_until(const struct timeline *timeline, uint64_t until_ns)
{
    uint64_t last_ns = timeline->activity.last_ns;

    if (!is_in_pause(timeline, until_ns) || until_ns < last_ns + RECORD_SHORT_GAP_NS)
        return 0;
    return until_ns - MAX(last_ns, timeline->paused_ns);
}

static void learn_copies(struct timeline_copies *copies, uint64_t only_ns)
{
    uint64_t exposed_ns = only_ns - MIN(copies->only_before_ns, only_ns);

    if (copies->traced_ns)
        copies->hidden_share =
            1 - (double)MIN(exposed_ns, copies->traced_ns) / (double)copies->traced_ns;
    copies->traced_ns = 0;
    copies->only_before_ns = only_ns;
}

static void add_copy(struct timeline *timeline, struct span span)
{
    uint64_t ns = span.end_ns - MIN(MAX(span.start_ns, timeline->copies_reach_ns), span.end_ns);

    if (is_in_pause(timeline, span.start_ns))
        timeline->activity.untraced_copy_ns +=
            (uint64_t)((double)ns * (1 - timeline->copies.hidden_share));
    else
        timeline->copies.traced_ns += ns;
}

void timeline_pause(struct timeline *timeline, uint64_t now_ns)
{
    learn_copies(&timeline->copies, timeline->activity.copy_only_ns);
    /* If the sweep has not passed the previous pause, the two become one. */
    if (timeline->activity.last_ns >= timeline->resumed_ns)
        timeline->paused_ns = timeline->untraced_due_ns = now_ns;
    timeline->resumed_ns = UINT64_MAX;
}

void timeline_resume(struct timeline *timeline, uint64_t now_ns)
{
    if (timeline->resumed_ns == UINT64_MAX)
        timeline->resumed_ns = now_ns;
}

void timeline_add_untraced(struct timeline *timeline, struct span stretch, uint64_t work_ns)
{
    timeline->untraced_seen_ns = MAX(timeline->untraced_seen_ns, stretch.end_ns);
    timeline->untraced_due_ns = MAX(timeline->untraced_due_ns, stretch.start_ns) + work_ns;
}

void timeline_note_wait(struct timeline *timeline, uint64_t begin_ns, uint64_t end_ns)
{
    if (timeline->untraced_seen_ns && end_ns >= begin_ns + RECORD_SHORT_GAP_NS &&
        begin_ns <= MAX(timeline->untraced_seen_ns, timeline->untraced_due_ns))
        timeline->untraced_seen_ns = MAX(timeline->untraced_seen_ns, end_ns);
}

void timeline_zero(struct timeline *timeline)
{
    spans_mark_warmup(&timeline->waiting);
    timeline->leader.span.is_warmup = true;
    timeline->activity = (struct record_activity){ 0 };
    timeline->busy_ns = timeline->short_gap_ns = timeline->held_ns = timeline->reach_ns = 0;
    timeline->copies = (struct timeline_copies){ 0 };
    timeline->swept = timeline->earlier.count = 0;
    memset(timeline->latest, 0, sizeof timeline->latest);
}

struct record_activity timeline_activity(const struct timeline *timeline)
{
    struct record_activity activity = timeline->activity;
    uint64_t more_ns = untraced_until(timeline, timeline->untraced_seen_ns);

    activity.has_held = true;
    if (activity.first_ns && more_ns) {
        activity.untraced_ns += more_ns;
        activity.last_ns = timeline->untraced_seen_ns;
    }
    return activity;
}

/* reach_ns is the latest end of the spans before this one. */
static void add_to_totals(struct timeline *timeline, struct span span, uint64_t reach_ns,
                          const struct timeline_sink *sink)
{
    struct record_activity *activity = &timeline->activity;
    uint64_t new_reach_ns = MAX(reach_ns, span.end_ns);
    bool is_kernel = span.row != SPAN_COPY;

    if (!is_kernel && activity->first_ns)
        add_copy(timeline, span);
    if (!is_kernel && (activity->first_ns == 0 || is_in_pause(timeline, span.start_ns)))
        return;

    uint64_t untraced_ns = activity->first_ns ? untraced_until(timeline, span.start_ns) : 0;
    activity->untraced_ns += untraced_ns;
    if (activity->first_ns == 0)
        activity->first_ns = reach_ns = span.start_ns;
    if (!untraced_ns && span.start_ns > reach_ns)
        sink->gap(sink->context, reach_ns, span);
    if (!untraced_ns && span.start_ns > reach_ns &&
        span.start_ns - reach_ns < RECORD_SHORT_GAP_NS) {
        timeline->short_gap_ns += span.start_ns - reach_ns;
    } else if (span.start_ns - untraced_ns > reach_ns) {
        timeline->held_ns += sink->held_ns(sink->context, reach_ns, span.start_ns - untraced_ns);
    }
    timeline->busy_ns += new_reach_ns - MAX(reach_ns, span.start_ns);
    if (!is_kernel || span.end_ns <= activity->last_ns)
        return;

    activity->kernel_ns += span.end_ns - MAX(activity->last_ns, span.start_ns);
    activity->last_ns = span.end_ns;
    activity->short_gap_ns = timeline->short_gap_ns;
    activity->held_ns = timeline->held_ns;

    uint64_t accounted_ns = activity->kernel_ns + (new_reach_ns - span.end_ns);
    activity->copy_only_ns = timeline->busy_ns - MIN(accounted_ns, timeline->busy_ns);
}

static void note_gap(const struct timeline *timeline, uint64_t until_ns,
                     const struct timeline_sink *sink)
{
    if (until_ns >= timeline->leader.span.end_ns + RECORD_SHORT_GAP_NS && until_ns != UINT64_MAX)
        sink->idle(sink->context, timeline->leader.span.end_ns, until_ns);
}

/* Whatever else is running as a span starts has already met the leader, so only the leader is told.
 */
static void take(struct timeline *timeline, struct span span, const struct timeline_sink *sink)
{
    struct timeline_leader next = { .span = span };
    uint64_t reach_ns = timeline->leader.span.end_ns;

    note_gap(timeline, span.start_ns, sink);
    if (span.start_ns < reach_ns && span.end_ns > timeline->leader.span.start_ns) {
        uint64_t until_ns = MIN(span.end_ns, reach_ns);

        add_shared(&next, span.start_ns, until_ns, sink);
        add_shared(&timeline->leader, span.start_ns, until_ns, sink);
    }
    if (span.end_ns > reach_ns)
        timeline->leader = next;

    if (!span.is_warmup && span.start_ns >= timeline->known_from_ns) {
        add_to_totals(timeline, span, timeline->reach_ns, sink);
        timeline->reach_ns = MAX(timeline->reach_ns, span.end_ns);
    }

    uint64_t *own_reach_ns =
        span.row == SPAN_COPY ? &timeline->copies_reach_ns : &timeline->kernels_reach_ns;
    span.start_ns = MAX(span.start_ns, *own_reach_ns);
    *own_reach_ns = MAX(span.end_ns, *own_reach_ns);
    if (span.end_ns > span.start_ns)
        sink->busy(sink->context, span);
}

/* A reader ignores one with no times. */
static struct record_event event_of(struct span span)
{
    bool is_copy = span.row == SPAN_COPY;

    if (span.is_warmup)
        return (struct record_event){ 0 };
    return (struct record_event){ .start_ns = span.start_ns,
                                  .end_ns = span.end_ns,
                                  .stream = span.stream,
                                  .is_copy = is_copy,
                                  .id = is_copy ? span.copy_kind : span.row };
}

/* Records come a thread at a time, so those that are waiting have gaps that the GPU had not. They
 * are shown only if the sweep is far behind, as it is while a deep queue drains. */
static size_t shown_waiting(const struct timeline *timeline)
{
    const struct span *items = timeline->waiting.items;
    size_t count = timeline->waiting.count;

    return count && items[count - 1].start_ns >= items[0].start_ns + FAR_BEHIND_NS ? count : 0;
}

uint64_t timeline_latest(const struct timeline *timeline,
                         struct record_event ret[RECORD_RECENT_KEPT])
{
    size_t count = shown_waiting(timeline);

    memcpy(ret, timeline->latest, sizeof timeline->latest);
    for (size_t i = count - MIN(count, RECORD_RECENT_KEPT); i < count; i++)
        ret[(timeline->swept + i) % RECORD_RECENT_KEPT] = event_of(timeline->waiting.items[i]);
    return timeline->swept + count;
}

/* For an event that one which starts at now_ns pushes out of the ring. */
static void keep(struct history *history, struct record_event event, uint64_t now_ns)
{
    history->latest_ns = MAX(history->latest_ns, now_ns);
    if (event.start_ns)
        history_add(history, event.is_copy ? RECORD_INTERVAL_COPY : RECORD_INTERVAL_KERNEL,
                    event.id, event.stream, event.start_ns, event.end_ns);
}

void timeline_earlier(const struct timeline *timeline, struct history *ret)
{
    const struct span *waiting = timeline->waiting.items;

    *ret = timeline->earlier;
    for (size_t i = 0, count = shown_waiting(timeline); i < count; i++)
        keep(ret,
             i < RECORD_RECENT_KEPT ? timeline->latest[(timeline->swept + i) % RECORD_RECENT_KEPT]
                                    : event_of(waiting[i - RECORD_RECENT_KEPT]),
             waiting[i].start_ns);
    history_compact(ret, 0);
}

void timeline_sweep(struct timeline *timeline, uint64_t complete_ns,
                    const struct timeline_sink *sink)
{
    struct spans *waiting = &timeline->waiting;
    size_t taken = 0;

    spans_sort(waiting);
    for (; taken < waiting->count && waiting->items[taken].start_ns < complete_ns; taken++) {
        take(timeline, waiting->items[taken], sink);
        /* The copies of a pause would push the latest whole steps out. */
        if (waiting->items[taken].row == SPAN_COPY &&
            is_in_pause(timeline, waiting->items[taken].start_ns))
            continue;
        keep(&timeline->earlier, timeline->latest[timeline->swept % RECORD_RECENT_KEPT],
             waiting->items[taken].start_ns);
        timeline->latest[timeline->swept++ % RECORD_RECENT_KEPT] = event_of(waiting->items[taken]);
    }
    note_gap(timeline, complete_ns, sink);
    if (taken == 0)
        return;
    waiting->count -= taken;
    memmove(waiting->items, waiting->items + taken, waiting->count * sizeof *waiting->items);
}
