/* trace_events.h: writes a timeline in the Trace Event Format, the JSON that Perfetto and
 * chrome://tracing open, an event at a time. It holds no command line, host name or path. */
#pragma once

#include <stdio.h>

#include "analysis/recording/segments.h"

#define TRACE_EVENTS_SIGNATURE "{\"creator\":\"warptop timeline\","

/* Times count from origin_ns (CLOCK_REALTIME). out is borrowed until trace_events_end. */
struct trace_events *trace_events_begin(FILE *out, uint64_t origin_ns);

struct segments_sink trace_events_sink(struct trace_events *writer);

/* Completes the file, and frees the writer. Returns the errno of the first write that failed, or 0.
 */
int trace_events_end(struct trace_events *writer);
