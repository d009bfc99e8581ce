/* nvtx_events.h: when NVTX ranges open and close, queued for the worker in order of time. nvtx.c
 * adds them under its mutex; the worker takes them with no lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct nvtx_event {
    uint64_t at_ns;    /* wall clock */
    uint64_t since_ns; /* for one that closes, when it opened */
    uint32_t thread;   /* the system's id of the one that opened it */
    uint16_t range;
    uint8_t kind;    /* enum nvtx_event_kind */
    bool is_started; /* by nvtxRangeStart, and not by a push */
};

enum nvtx_event_kind {
    NVTX_EVENT_OPEN,
    NVTX_EVENT_CLOSE,
    NVTX_EVENT_MOVE, /* it closes here, and goes on within another range */
};

/* One opening of a range. */
struct nvtx_opening {
    struct nvtx_event event;
    bool is_queued; /* so there is room for its end too */
};

/* Both note the present time. */
struct nvtx_opening nvtx_events_open(uint32_t range, uint32_t thread, bool is_started);
void nvtx_events_close(const struct nvtx_opening *opening, enum nvtx_event_kind kind);

/* Forgets every event and opening, for the child of a fork. */
void nvtx_events_reset(void);

/* For the worker. */

/* Takes the oldest, unless that is later than until_ns. */
bool nvtx_events_take(uint64_t until_ns, struct nvtx_event *ret);

/* What the range's openings that found the queue full have added up to, since the last call. */
struct nvtx_unqueued {
    uint64_t calls, total_ns;
} nvtx_events_take_unqueued(uint32_t range);
