/* callers.h: a profile's GPU time as a tree of the code that launched it. The dashboard's view, the
 * reports' tables and the flame graph all read one of these. */
#pragma once

#include "analysis/model/profile.h"

enum callers_order {
    CALLERS_BY_LINE,     /* the user's lines, and under each its operators */
    CALLERS_BY_OPERATOR, /* the reverse */
    CALLERS_TREE,        /* whole stacks from the outermost frame, less libraries' wrappers */
    CALLERS_TO_KERNELS,  /* the same, and each ends in its kernel */
};

struct caller {
    const struct call_frame *frame; /* its depth is this one's */
    uint64_t id;                    /* the same in any profile that has it; never 0 */
    enum {
        CALLER_CODE,
        CALLER_UNKNOWN, /* its function is words for what is missing */
        CALLER_KERNEL,  /* its function is the kernel's label */
    } kind;
    size_t end;                       /* the index after those within it */
    uint64_t launches, total_ns;      /* with those within it */
    const struct profile_kernel *top; /* a row of the function with most of that time */
};

/* Zeroed is empty. */
struct callers {
    struct caller *list; /* each before those within it; of siblings, most GPU time first */
    size_t count;

    struct call_tree tree;
    size_t *by_stack; /* 1 + where a stack ends in the list, by 1 + its id; the first is for none */
};

/* It borrows the profile's rows. */
void callers_init(struct callers *callers, const struct profile *profile, enum callers_order order);
void callers_deinit(struct callers *callers);

/* Whether it has any stack; and whether any stack has an operator. */
bool callers_are_known(const struct profile *profile);
bool callers_have_operators(const struct profile *profile);

/* Whether any of the user's own code, or all code, has no line information. */
bool callers_lack_lines(const struct profile *profile);

/* Its index; or the count, if there is none. */
size_t callers_find(const struct callers *callers, uint64_t id);

/* Whether a row's stack, which may be NULL, is within the caller with that index. */
bool callers_hold(const struct callers *callers, size_t index, const struct call_frame *stack);

/* "train.py:22", or else its function. */
struct phrase caller_name(const struct caller *caller);

/* Its function, unless that is its name; otherwise empty. */
const char *caller_detail(const struct caller *caller);
