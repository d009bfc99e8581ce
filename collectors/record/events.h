/* events.h: every launch, copy, call, range and hold, on its way from a collector to the warptop
 * that started it with --timeline.
 *
 * A few times a second the collector adds a file to the recording's folder, and the reader removes
 * each once it has read it. A file is a record_segment, then its names, then its events. They are
 * never stored, so both ends are of one build. */
#pragma once

#include "collectors/record/format.h"

#define RECORD_ENV_TIMELINE "WARPTOP_TIMELINE" /* --timeline, when 1 */

/* After the stem of the process's file, a dot, and the segment's number, which counts from 0. */
#define RECORD_SEGMENT_SUFFIX ".events"

#define RECORD_MOST_UNREAD_SEGMENTS 4096

#define RECORD_NO_NAME UINT32_MAX

struct record_segment {
    uint64_t lost;  /* events that no segment so far has, or will have */
    uint32_t error; /* the errno of the latest failure to write one, or 0 */
    uint32_t ended; /* it is the last */
    uint32_t name_count;
    uint32_t event_count;
    uint32_t pid;
    uint32_t has_rank;
    uint32_t rank;
    uint32_t reserved;
    char host[64];                            /* NUL-padded */
    uint32_t gpu_numbers[RECORD_MAX_DEVICES]; /* by ordinal: nvidia-smi's, where that is known */
};

/* Followed by its text. Names are numbered from 0 in the order in which they come. */
struct record_name {
    uint32_t bytes;
    uint32_t is_symbol; /* a kernel's, which may be mangled */
};

enum record_timeline_kind {
    RECORD_TIMELINE_KERNEL,  /* lane is a stream, and detail its innermost range */
    RECORD_TIMELINE_COPY,    /* lane is a stream, and name an enum record_copy_kind */
    RECORD_TIMELINE_CALL,    /* lane is a thread */
    RECORD_TIMELINE_WAIT,    /* a call that waited for the GPU */
    RECORD_TIMELINE_PUSHED,  /* a range; lane is a thread, and detail its domain */
    RECORD_TIMELINE_STARTED, /* likewise */
    RECORD_TIMELINE_HOLD,
    RECORD_TIMELINE_KIND_COUNT,
};

struct record_timeline_event {
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t bytes; /* of a copy */
    uint16_t kind;
    uint8_t device;   /* ordinal */
    uint8_t in_graph; /* it is one of many with its correlation id */
    uint32_t lane;
    uint32_t name;
    uint32_t detail;      /* a name, or RECORD_NO_NAME */
    uint32_t correlation; /* joins GPU work to the call that submitted it; or 0 */
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t reserved;
};
