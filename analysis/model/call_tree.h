/* call_tree.h: the call stacks of a run, as one tree of named frames for all its processes. A stack
 * is its innermost frame, which also says where its call site is. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "analysis/util/strbuf.h"

#define CALL_TREE_MOST_FRAMES 100000
#define CALL_TREE_MOST_DEPTH  1024

enum call_kind {
    CALL_USER,     /* the user's own code */
    CALL_LIBRARY,  /* a framework's, the toolkit's or the system's, or generated */
    CALL_OPERATOR, /* one of PyTorch's: "aten::mm" */
    CALL_BACKWARD, /* a node of PyTorch's autograd: "AddmmBackward0" */
    CALL_PACKAGE,  /* Python of any other installed package, such as one of models */
    CALL_KIND_COUNT,
};
extern const char *const call_kind_names[CALL_KIND_COUNT]; /* as in JSON */

struct call_frame {
    const struct call_frame *caller; /* or NULL */
    enum call_kind kind;
    const char *function; /* for code with no name, its library and address */
    const char *file;     /* NULL, with a line of 0, for code without line information */
    uint32_t line;

    /* call_frame_link sets the rest. */
    uint32_t id; /* its index among the profile's frames, where its caller comes earlier */
    uint32_t depth;
    /* Each is the innermost of its kind, from this frame outwards; or NULL. */
    const struct call_frame *user;
    const struct call_frame *package; /* only within the user's */
    const char *operator_name, *backward;
};

/* Some of a row's launches. */
struct call_share {
    const struct call_frame *frame; /* NULL for those that have no stack */
    uint64_t launches;
    uint64_t total_ns;
    uint64_t sampled_launches; /* the others were matched to one of these by their signature */
};

void call_frame_link(struct call_frame *frame, uint32_t id);

/* "train.py:22", or its function if it has no line. */
struct phrase call_frame_place(const struct call_frame *frame);

/* The same for a stack's call site; empty for NULL, or if none of its frames is the user's. */
struct phrase call_site_place(const struct call_frame *stack);

/* "aten::mm in AddmmBackward0", or either of the two; or empty. */
struct phrase call_site_operator(const struct call_frame *stack);

/* All of a call site: "train.py:22 > gpt2.py:310 > aten::addmm"; or empty. */
struct phrase call_site_text(const struct call_frame *stack);

/* Zeroed is empty. */
struct call_tree {
    const struct call_frame **frames; /* by id */
    size_t count;
    struct call_node *nodes;
};

void call_tree_deinit(struct call_tree *tree);

/* The tree's frame with that caller, kind, function, file and line. It copies a new one's text. A
 * tree that is full, or a stack that is too deep, gives the caller. */
const struct call_frame *call_tree_add(struct call_tree *tree, struct call_frame frame);
