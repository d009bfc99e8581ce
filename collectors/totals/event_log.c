#include "collectors/totals/event_log.h"

/* 36 MiB: a quarter of a second of the fastest graphs. */
#define MOST_EVENTS (1 << 19)

uint32_t event_log_name(struct event_log *log, const char *text, bool is_symbol)
{
    struct event_name *name = NULL;

    TABLE_FIND(log->names, &text, name);
    if (!name && text) {
        uint32_t id = HASH_COUNT(log->names);

        TABLE_NEW(log->names, &text, name);
        if (name) {
            name->id = id;
            name->is_symbol = is_symbol;
        }
    }
    return name ? name->id : RECORD_NO_NAME;
}

static bool make_room(struct event_log *log)
{
    size_t capacity = log->capacity ? 2 * log->capacity : 1024;

    if (log->count < log->capacity)
        return true;

    struct record_timeline_event *events =
        capacity <= MOST_EVENTS ? reallocarray(log->events, capacity, sizeof *events) : NULL;
    if (!events)
        return false;
    log->events = events;
    log->capacity = capacity;
    return true;
}

void event_log_add(struct event_log *log, const struct record_timeline_event *event)
{
    if (event->start_ns && event->end_ns >= event->start_ns && make_room(log))
        log->events[log->count++] = *event;
    else
        log->lost++;
}

/* What lies within another comes after it. */
static int by_start(const void *a, const void *b)
{
    const struct record_timeline_event *x = a, *y = b;

    if (x->start_ns != y->start_ns)
        return x->start_ns > y->start_ns ? 1 : -1;
    return (x->end_ns < y->end_ns) - (x->end_ns > y->end_ns);
}

size_t event_log_sort(struct event_log *log, uint64_t complete_ns)
{
    size_t ready = 0;

    if (log->count)
        qsort(log->events, log->count, sizeof *log->events, by_start);
    while (ready < log->count && log->events[ready].start_ns < complete_ns)
        ready++;
    return log->count - ready > MOST_EVENTS / 4 ? log->count : ready;
}

void event_log_remove(struct event_log *log, size_t count)
{
    log->count -= count;
    if (log->count)
        memmove(log->events, log->events + count, log->count * sizeof *log->events);
}
