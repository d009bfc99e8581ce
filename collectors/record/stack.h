/* stack.h: the records of call stacks. They follow format.h's rules, but ids count from 1, and 0
 * means none. Only record_stack_row ever changes. They hold names, files, lines and addresses, and
 * never the value of a variable. */
#pragma once

#include "collectors/record/format.h"

#define RECORD_MAX_OBJECTS     4096
#define RECORD_MAX_CODES       (1 << 14)
#define RECORD_MAX_FRAMES      (1 << 18)
#define RECORD_MAX_STACKS      (1 << 16)
#define RECORD_MAX_STACK_ROWS  (1 << 17)
#define RECORD_MAX_STACK_DEPTH 256 /* of each language; outer frames are left out */

/* Key: id. An executable or a shared library. Tail: its path. */
struct record_object {
    uint32_t id;
    uint32_t build_id_bytes; /* 0 if it has none; the file's size and time then identify it */
    uint8_t build_id[32];
    uint64_t file_bytes;
    uint64_t modified_ns;
};

/* Key: id. A Python function. Tail: its name, a NUL, and its file. */
struct record_code {
    uint32_t id;
    uint32_t reserved;
};

/* Tail: an array of record_frame, with ids from first. */
struct record_frames {
    uint32_t first;
    uint32_t reserved;
};

/* A call, with all the calls that led to it. */
struct record_frame {
    uint32_t caller; /* an earlier frame of the same language, or 0 */
    uint16_t object; /* for a native frame; otherwise 0 */
    uint16_t code;   /* for a Python frame; otherwise 0 */
    uint64_t place;  /* the return address, as the object's file numbers it; or the line */
};

/* Key: id. Native frames are those within the innermost Python frame, and end where the driver was
 * called. Either part may be missing. */
struct record_stack {
    uint32_t id;
    uint32_t python; /* the innermost frame of each */
    uint32_t native;
    uint32_t reserved;
};

/* Key: (stack, row). A graph's kernels count under the stack that captured them. Untraced launches
 * are shared out as the row's were when it was last traced. */
struct record_stack_row {
    uint32_t stack;
    uint32_t row;
    uint64_t launches;
    uint64_t total_ns;
    /* Of launches, those whose own stack was taken. The rest were like a launch that had this. */
    uint64_t sampled_launches;
};

static_assert(sizeof(struct record_object) == 56, "stored layout");
static_assert(sizeof(struct record_frame) == 16, "stored layout");
static_assert(sizeof(struct record_stack_row) == 32, "stored layout");
