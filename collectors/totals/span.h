/* span.h: the time for which one launch or copy had the GPU. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SPAN_COPY   UINT32_MAX
#define SPAN_NO_ROW (UINT32_MAX - 1) /* for a launch of the warm-up */

struct span {
    uint64_t start_ns;
    uint64_t end_ns;
    uint32_t row; /* or SPAN_COPY, for a copy or memset */
    /* Packed, because a million spans can be waiting. */
    uint32_t stream : 27;
    uint32_t is_warmup : 1; /* it shares the GPU with others, but is counted nowhere */
    uint32_t in_graph : 1;
    uint32_t copy_kind : 3; /* an enum record_copy_kind */
    uint32_t correlation;   /* of the call that submitted it */
};

/* Zeroed is empty. */
struct spans {
    struct span *items;
    size_t count;
    size_t capacity;
};

/* False if there is no memory. */
bool spans_add(struct spans *spans, struct span span);
void spans_sort(struct spans *spans); /* by start */
void spans_mark_warmup(struct spans *spans);
void spans_deinit(struct spans *spans);

/* A launch has shared the GPU once more than this part of it overlapped other work. Less is what
 * dependent launches do at their ends, and hardly moves a figure. */
#define SPAN_SHARED_PART 0.1
