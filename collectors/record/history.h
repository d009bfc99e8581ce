/* history.h: the records of what came before a device's latest events, and of what the host did
 * meanwhile. format.h has the rules for stored records. */
#pragma once

#include <assert.h>
#include <stdint.h>

#define RECORD_HISTORY_KEPT 768
#define RECORD_HISTORY_HOST UINT32_MAX

/* Key: device. Tail: record_interval, in no order. A device's are older than its record_recent. */
struct record_history {
    uint32_t device; /* or RECORD_HISTORY_HOST */
    uint32_t reserved;
};

enum record_interval_kind {
    RECORD_INTERVAL_KERNEL, /* id is a row, and lane a stream */
    RECORD_INTERVAL_COPY,   /* id is an enum record_copy_kind, and lane a stream */
    RECORD_INTERVAL_RANGE,  /* id is a range, and lane its depth */
    RECORD_INTERVAL_WAIT,   /* a thread waited for the GPU */
    RECORD_INTERVAL_HOLD,   /* warptop held the program */
    RECORD_INTERVAL_PAUSE,  /* of the kernel trace */
    RECORD_INTERVAL_KIND_COUNT,
};

/* One event, or several neighbours in one lane that are short for their age. */
struct record_interval {
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t busy_ns; /* the sum of their durations */
    uint64_t top_ns;  /* of that, what is known to be of this kind and id, which took most */
    uint32_t kind;
    uint32_t id;
    uint32_t lane;
    uint32_t count;
};

static_assert(sizeof(struct record_interval) == 48, "stored layout");
