/* python.h: the calling thread's Python frames, on CPython 3.10 to 3.14, without the GIL. A
 * thread's frames stand still during its own call of the driver, unless the interpreter is shutting
 * down; so every read is a safe one, and every object's type is checked. */
#pragma once

#include "collectors/stacks/safe_read.h"
#include "collectors/stacks/stack_table.h"

#define PYTHON_LINE_SLOTS (1 << 13)
#define PYTHON_MOST_CHARS 1024 /* of a name or a path */

/* Zeroed is a process with no interpreter. One thread may use it at a time. */
struct python {
    const struct python_layout *layout;
    int (*is_initialized)(void);
    void *(*this_thread)(void);
    uintptr_t code_type, string_type;
    uintptr_t latest_thread; /* of the program's own, that had frames */
    struct python_line {
        uint64_t key;
        struct record_frame frame;
    } lines[PYTHON_LINE_SLOTS];

    /* Scratch. */
    struct iovec code_objects[RECORD_MAX_STACK_DEPTH];
    uint64_t instructions[RECORD_MAX_STACK_DEPTH];
    uint8_t code_copies[RECORD_MAX_STACK_DEPTH * (UINT8_MAX + 1)];
    char text[2 * (4 * PYTHON_MOST_CHARS + 1)];
};

/* Looks for the interpreter, which takes the loader's lock. */
void python_init(struct python *python);

/* Innermost first; returns how many. On one of PyTorch's autograd threads, the frames of the thread
 * that is waiting in backward() follow its own. */
size_t python_frames(struct python *python, struct safe_reader *reader, struct stack_table *table,
                     struct record_frame ret[RECORD_MAX_STACK_DEPTH]);
