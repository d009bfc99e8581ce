#include "collectors/totals/events.h"

#include <sys/param.h>

#include "collectors/hooks/nvtx_names.h"
#include "collectors/record/clock.h"

/* The screen has no room for ranges that are deeper. */
#define MOST_DEPTH 4
/* A shorter hold is only the taking of the gate's mutex. */
#define SHORTEST_HOLD_NS CLOCK_US

/* False if nothing is left of it. */
static bool cut(struct record_timeline_event *event, uint64_t cutoff_ns)
{
    event->start_ns = MAX(event->start_ns, cutoff_ns);
    return event->start_ns <= event->end_ns;
}

static void add_to_history(struct totals *totals, enum record_interval_kind kind, uint32_t id,
                           uint32_t lane, const struct record_timeline_event *event)
{
    history_add(&totals->events.history, kind, id, lane, event->start_ns, event->end_ns);
}

static void add_call(struct totals *totals, const struct host_call *call, uint64_t cutoff_ns)
{
    struct event_log *log = &totals->events.log;
    bool is_wait = call->traits & HOST_CALL_BLOCKS;
    struct record_timeline_event event = {
        .start_ns = call->begin_ns,
        .end_ns = call->end_ns,
        .kind = is_wait ? RECORD_TIMELINE_WAIT : RECORD_TIMELINE_CALL,
        .lane = call->thread,
        .detail = RECORD_NO_NAME,
        .correlation = call->traits & HOST_CALL_SUBMITS ? call->correlation : 0,
    };

    if (!(is_wait || log->is_on) || !cut(&event, cutoff_ns))
        return;
    if (is_wait)
        add_to_history(totals, RECORD_INTERVAL_WAIT, 0, 0, &event);
    if (log->is_on) {
        event.name = event_log_name(log, totals->hooks->calls.functions[call->id].name, false);
        event_log_add(log, &event);
    }
}

static void take_calls(struct totals *totals, uint64_t cutoff_ns)
{
    const struct host_calls *calls = &totals->hooks->calls;
    struct events *events = &totals->events;

    for (uint64_t count = host_calls_count(calls); events->next_call < count; events->next_call++) {
        struct host_call call;

        if (host_calls_read(calls, events->next_call, &call))
            add_call(totals, &call, cutoff_ns);
        else if (events->next_call < host_calls_oldest(calls))
            events->log.lost++;
        else
            return; /* it is still being written */
    }
}

static void take_holds(struct totals *totals, uint64_t cutoff_ns)
{
    struct gate_hold hold;

    while (gate_next_hold(&totals->hooks->gate, &totals->events.next_hold, &hold)) {
        struct record_timeline_event event = { .start_ns = hold.from_ns,
                                               .end_ns = hold.until_ns,
                                               .kind = RECORD_TIMELINE_HOLD,
                                               .name = RECORD_NO_NAME,
                                               .detail = RECORD_NO_NAME };

        if (hold.until_ns < hold.from_ns + SHORTEST_HOLD_NS || !cut(&event, cutoff_ns))
            continue;
        add_to_history(totals, RECORD_INTERVAL_HOLD, 0, 0, &event);
        if (totals->events.log.is_on)
            event_log_add(&totals->events.log, &event);
    }
}

void events_take_host(struct totals *totals, uint64_t cutoff_ns)
{
    take_calls(totals, cutoff_ns);
    take_holds(totals, cutoff_ns);
}

void events_add_range(struct totals *totals, const struct nvtx_event *end, uint64_t cutoff_ns)
{
    struct event_log *log = &totals->events.log;
    const struct nvtx_range *range = nvtx_at(end->range);
    struct record_timeline_event event = {
        .start_ns = end->since_ns,
        .end_ns = end->at_ns,
        .kind = end->is_started ? RECORD_TIMELINE_STARTED : RECORD_TIMELINE_PUSHED,
        .lane = end->thread,
    };
    uint32_t depth = 0;

    for (uint32_t id = range->record.parent; id != RECORD_NO_RANGE; depth++)
        id = nvtx_at(id)->record.parent;
    if (!cut(&event, cutoff_ns))
        return;
    /* Those that the cutoff cuts would start together, and viewers nest them by their starts. */
    if (event.start_ns != end->since_ns)
        event.start_ns = MIN(event.start_ns + depth, event.end_ns);
    if (depth < MOST_DEPTH)
        add_to_history(totals, RECORD_INTERVAL_RANGE, end->range, depth, &event);
    if (log->is_on) {
        event.name = event_log_name(log, range->label.name, false);
        event.detail = event_log_name(log, range->label.domain, false);
        event_log_add(log, &event);
    }
}

void events_add_kernel(struct totals *totals, const trace_kernel *kernel, const struct row *row,
                       uint32_t range)
{
    struct event_log *log = &totals->events.log;

    if (!log->is_on)
        return;

    const char *range_name = range == RECORD_NO_RANGE ? NULL : nvtx_at(range)->label.name;
    struct record_timeline_event event = {
        .start_ns = kernel->start,
        .end_ns = kernel->end,
        .kind = RECORD_TIMELINE_KERNEL,
        .device = (uint8_t)kernel->deviceId,
        .in_graph = kernel->graphId != 0,
        .lane = kernel->streamId,
        .correlation = kernel->correlationId,
        .grid = { (uint32_t)kernel->gridX, (uint32_t)kernel->gridY, (uint32_t)kernel->gridZ },
        .block = { (uint32_t)kernel->blockX, (uint32_t)kernel->blockY, (uint32_t)kernel->blockZ },
    };
    event.name = event_log_name(log, row->function->key.symbol->text, true);
    event.detail = event_log_name(log, range_name, false);
    event_log_add(log, &event);
}

void events_add_copy(struct totals *totals, uint32_t device, struct span span, uint64_t bytes)
{
    if (totals->events.log.is_on)
        event_log_add(&totals->events.log,
                      &(struct record_timeline_event){ .start_ns = span.start_ns,
                                                       .end_ns = span.end_ns,
                                                       .bytes = bytes,
                                                       .kind = RECORD_TIMELINE_COPY,
                                                       .device = (uint8_t)device,
                                                       .in_graph = span.in_graph,
                                                       .lane = span.stream,
                                                       .name = span.copy_kind,
                                                       .detail = RECORD_NO_NAME,
                                                       .correlation = span.correlation });
}
