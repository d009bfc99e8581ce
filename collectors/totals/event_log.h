/* event_log.h: with --timeline, every event until it has been written. The worker's own. */
#pragma once

#include <stdbool.h>

#include "collectors/record/events.h"
#include "collectors/record/table.h"

struct event_name {
    const char *key; /* its text, which lasts for ever */
    uint32_t id;
    bool is_symbol;
    UT_hash_handle hh;
};

/* Zeroed is empty, and off. */
struct event_log {
    bool is_on;
    struct record_timeline_event *events;
    size_t count, capacity;
    uint64_t lost;
    struct event_name *names; /* in the order of their ids */
};

/* The id of a text that lasts for ever. RECORD_NO_NAME for NULL, or if there is no memory. */
uint32_t event_log_name(struct event_log *log, const char *text, bool is_symbol);

/* One with no times, or for which there is no room, counts as lost. */
void event_log_add(struct event_log *log, const struct record_timeline_event *event);

/* Sorts the events by their starts, and returns how many of the first are ready to be written:
 * those that start before complete_ns, since any that are still to come start later. */
size_t event_log_sort(struct event_log *log, uint64_t complete_ns);
void event_log_remove(struct event_log *log, size_t count);
