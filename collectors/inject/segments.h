/* segments.h: with --timeline, hands the event log to the viewer in the files of record/events.h.
 */
#pragma once

#include "collectors/inject/collector.h"

/* Events that cannot be written, or that the viewer is too far behind for, count as lost. */
void segments_write(struct collector *collector, bool is_last);
