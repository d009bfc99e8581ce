/* stack_table.h: gives each distinct Python function, frame and stack an id. It only grows, within
 * fixed storage. One thread may add at a time, and the worker may read up to the counts. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

#include "collectors/record/stack.h"

/* Zeroed is empty. Each array is by id. */
struct stack_table {
    _Atomic uint32_t code_count, frame_count, stack_count;
    size_t text_bytes;
    struct stack_code {
        const char *text; /* a record_code's tail, and a NUL */
        size_t bytes;
    } codes[RECORD_MAX_CODES];
    struct record_frame frames[RECORD_MAX_FRAMES];
    struct record_stack stacks[RECORD_MAX_STACKS];
    uint32_t code_index[2 * RECORD_MAX_CODES];
    uint32_t frame_index[2 * RECORD_MAX_FRAMES];
    uint32_t stack_index[2 * RECORD_MAX_STACKS];
    char text[RECORD_MAX_CODES * 128];
};

/* Each returns 0 if there is no room. */
uint32_t stack_table_code(struct stack_table *table, const char *text, size_t bytes);

/* frames are innermost first, and their callers are ignored. Returns the innermost's id. */
uint32_t stack_table_frames(struct stack_table *table, const struct record_frame *frames,
                            size_t count);
uint32_t stack_table_stack(struct stack_table *table, uint32_t python, uint32_t native);
