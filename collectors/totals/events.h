/* events.h: passes single events on to the host's history, which the screen draws, and with
 * --timeline to the event log. What ends before the cutoff goes to neither. */
#pragma once

#include "collectors/hooks/nvtx_events.h"
#include "collectors/totals/totals.h"

/* The driver calls and holds since the last call. */
void events_take_host(struct totals *totals, uint64_t cutoff_ns);

/* For an event that closes a range. */
void events_add_range(struct totals *totals, const struct nvtx_event *end, uint64_t cutoff_ns);

/* range is the one that it was launched in. */
void events_add_kernel(struct totals *totals, const trace_kernel *kernel, const struct row *row,
                       uint32_t range);
void events_add_copy(struct totals *totals, uint32_t device, struct span span, uint64_t bytes);
