/* stack_names.h: turns a recording's stacks into frames of its call tree, each when it is first
 * needed. Of native code it keeps the user's frames, PyTorch's operators, and the call by which
 * each library was entered. */
#pragma once

#include "analysis/recording/stack_log.h"
#include "analysis/recording/symbol_files.h"

struct stack_names {
    struct call_tree tree;
    struct symbol_file *files;
    struct process_name **kernels; /* the recording's table */
};

struct stack_names *stack_names_create(struct process_name **kernels);
void stack_names_destroy(struct stack_names *names);

/* Before any of its stacks is asked for. Both last as long as the log. */
void stack_names_attach(struct stack_names *names, struct stack_log *log, const char *path);

/* NULL for an id that the log lacks, and for a stack with no frame worth showing. The frame lasts
 * as long as the recording. */
const struct call_frame *stack_log_frame(const struct stack_log *log, uint32_t id);
