/* segments.h: takes the events that collectors leave in a recording's folder under --timeline. It
 * removes each file once it has read it, and holds only a few events at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "collectors/record/events.h"

/* One process's series of segments. */
struct segments_source {
    size_t index; /* in the order of their first segments */
    size_t taken;
    struct record_segment latest;
    bool is_damaged; /* so the rest of it is dropped */
    char stem[32];
};

/* Each call borrows its arguments. */
struct segments_sink {
    /* Before a segment's names and events. */
    void (*segment)(void *context, const struct segments_source *source);
    void (*name)(void *context, const struct segments_source *source, const char *text,
                 bool is_symbol);
    /* Its kind and device are valid, and so are its times. */
    void (*event)(void *context, const struct segments_source *source,
                  const struct record_timeline_event *event);
    void *context;
};

/* Zeroed has read nothing. */
struct segments {
    struct segments_source *sources;
    size_t count;
};

void segments_deinit(struct segments *segments);

/* Passes on the next segment of each process, and returns whether there was any. With no sink, they
 * are only removed. */
bool segments_take(struct segments *segments, int folder_fd, const struct segments_sink *sink);
