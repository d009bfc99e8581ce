/* function_groups.h: a profile's rows, grouped by their code: all of a function's launch shapes, in
 * every process and on every GPU. Snapshots give the totals. */
#pragma once

#include "analysis/model/profile.h"

/* Only what adds up is added up; nothing is averaged. */
struct function_group {
    uint64_t id;  /* stays the same as a live recording grows */
    size_t *rows; /* indexes into the profile's kernels, most GPU time first */
    size_t row_count;
    bool spread;    /* over several processes or GPUs */
    bool has_forms; /* of different code */
    bool undercounted;
    bool estimated; /* total_ns includes untraced launches */
    bool count_is_estimated;
    struct reading time_pct;
    uint64_t total_ns;
    uint64_t launches;
    struct profile_stalls stalls; /* of all of its samples */
};

/* Zeroed is empty. */
struct function_groups {
    struct function_group *list; /* in the order of their first rows */
    size_t count;
};

void function_groups_init(struct function_groups *groups, const struct profile *profile);

/* As the table folds them: with all the forms of a name in one group. */
void function_groups_init_by_name(struct function_groups *groups, const struct profile *profile);
void function_groups_deinit(struct function_groups *groups);

/* The totals of one row alone. It has no id, rows or stalls. */
struct function_group function_group_of_row(const struct profile *profile,
                                            const struct profile_kernel *kernel);
