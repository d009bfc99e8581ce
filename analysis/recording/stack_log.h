/* stack_log.h: one process's stacks as they were recorded, and each row's totals under them. */
#pragma once

#include <stdbool.h>
#include <uthash.h>

#include "analysis/model/call_tree.h"
#include "collectors/record/stack.h"

/* Zeroed is empty. The item with an id is at that id less 1. */
struct stack_log {
    struct stack_log_object {
        struct record_object record;
        char *path;
        struct symbol_file *symbols; /* stack_names.c's, as is each named */
    } * objects;
    struct stack_log_code {
        char *function, *file;
        enum call_kind kind;
    } * codes;
    struct stack_log_frame {
        struct record_frame record;
        const struct call_frame *named; /* for a Python frame */
    } * frames;
    struct stack_log_stack {
        struct record_stack record;
        bool is_named;
        size_t kernels_known; /* then */
        const struct call_frame *named;
    } * stacks;
    size_t object_count, code_count, frame_count, stack_count;
    struct stack_log_row {
        struct record_stack_row record; /* stack and row are the key */
        UT_hash_handle hh;
    } * rows;

    struct stack_names *names; /* its recording's; see stack_names_attach */
    const char *path;          /* of its process's file */
};

void stack_log_deinit(struct stack_log *log);

/* Each is false for a record that names what the log lacks, or that is past a limit. */
bool stack_log_add_object(struct stack_log *log, const struct record_object *object,
                          const char *tail, size_t tail_bytes);
bool stack_log_add_code(struct stack_log *log, const struct record_code *code, const char *tail,
                        size_t tail_bytes);
bool stack_log_add_frames(struct stack_log *log, const struct record_frames *frames,
                          const char *tail, size_t tail_bytes);
bool stack_log_add_stack(struct stack_log *log, const struct record_stack *stack);
bool stack_log_update(struct stack_log *log, const struct record_stack_row *totals);
