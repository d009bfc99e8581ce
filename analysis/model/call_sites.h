/* call_sites.h: rows' time, summed by where it was launched from. */
#pragma once

#include "analysis/model/profile.h"

/* What two stacks must have in common to count as one. */
enum call_grouping {
    CALL_BY_STACK,
    CALL_BY_SITE,     /* the user's line, the package's, the operator and the backward node */
    CALL_BY_LINE,     /* the user's line */
    CALL_BY_OPERATOR, /* or the backward node, outside any operator */
};

/* A comparator of stacks, either of which may be NULL. */
int call_sites_compare(const struct call_frame *a, const struct call_frame *b,
                       enum call_grouping grouping);

/* Sums those that count as one, and puts the most GPU time first. Each keeps its heaviest stack.
 * Returns how many are left. */
size_t call_sites_merge(struct call_share *shares, size_t count, enum call_grouping grouping);

/* Appends a row's stacks to a list for APPEND. They keep their proportions and add up to the row,
 * which may be of a window or a range, or have untraced launches. */
void call_sites_add_row(const struct profile_kernel *kernel, struct call_share **list,
                        size_t *count);

/* A row's call sites, merged. The caller frees *ret. */
size_t call_sites_of(const struct profile_kernel *kernel, enum call_grouping grouping,
                     struct call_share **ret);

/* The call site with most of a row's time, of those that are known; its frame is NULL if none is.
 * *ret_count, unless that is NULL, is how many are known. */
struct call_share call_sites_heaviest(const struct profile_kernel *kernel, size_t *ret_count);
