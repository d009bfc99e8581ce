#include "analysis/recording/launch_parameters.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/model/profile_code.h"
#include "analysis/util/memory.h"

#define STEADY_DEVIATION 0.5 /* of the mean time */

struct member {
    struct profile_kernel *kernel;
    const struct profile_function *function;
    const struct common_parameters *recorded; /* NULL if they are not known */
};

/* The rows of one code and shape. */
struct group {
    const struct member *first, *end;
    uint64_t total_ns;
};

/* Past its first launches, the collector compares only some. Others that it missed are few, and can
 * matter only if they are much longer, which would show in the spread of times. */
static bool may_hide_others(const struct process_state *state, const struct record_row *row)
{
    double launches = (double)MAX(row->timed_launches, 1);
    bool all_compared = row->folded || row->launches == row->graph_launches ||
                        (row->launches + row->untraced_launches <= RECORD_COMPARED_LAUNCHES &&
                         !state->process.warmup_end_ns);

    return !all_compared && sqrt(row->squared_deviations_ns2 / launches) >
                                STEADY_DEVIATION * (double)row->total_ns / launches;
}

static struct member member_of(const struct recording *recording, const struct profile *profile,
                               struct profile_kernel *kernel)
{
    const struct process_state *state = &recording->files[kernel->id >> 32]->state;
    const struct process_row *row = &state->rows[(uint32_t)kernel->id];

    return (struct member){ kernel, &profile->functions[kernel->function],
                            may_hide_others(state, &row->totals.row) ? NULL : row->parameters };
}

/* A recording has one copy of each name. */
static int compare_code(const struct member *a, const struct member *b)
{
    return THEN(ORDER(a->function->cubin_crc, b->function->cubin_crc),
                ORDER((uintptr_t)a->function->mangled, (uintptr_t)b->function->mangled));
}

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left, *b = right;

    return THEN(compare_code(a, b), memcmp(&a->kernel->shape, &b->kernel->shape,
                                           offsetof(struct record_shape, cluster)));
}

static int compare_groups(const void *left, const void *right)
{
    const struct group *a = left, *b = right;

    return THEN(compare_code(a->first, b->first),
                THEN(ORDER(b->total_ns, a->total_ns), ORDER(a->first, b->first)));
}

static void fill_group(struct profile *profile, const struct group *group)
{
    size_t size = SIZE_MAX;

    for (const struct member *member = group->first; member < group->end; member++)
        size = MIN(size, member->recorded ? member->recorded->key.size : 0);
    if (!size)
        return;

    struct emulate_launch *launch = profile_array(profile, 1, sizeof *launch + 2 * size);
    uint8_t *bytes = memcpy(launch + 1, group->first->recorded->bytes, size);

    *launch = (struct emulate_launch){ .parameters = bytes,
                                       .varying_bits = bytes + size,
                                       .parameter_bytes = size };
    memcpy(launch->block, group->first->kernel->shape.block, sizeof launch->block);
    memcpy(launch->grid, group->first->kernel->shape.grid, sizeof launch->grid);
    for (const struct member *member = group->first; member < group->end; member++) {
        if (member == group->first || member->recorded != member[-1].recorded)
            common_parameters_merge(bytes, size, member->recorded->bytes,
                                    member->recorded->key.size);
        member->kernel->launch = launch;
    }
}

void launch_parameters_fill(const struct recording *recording, struct profile *profile)
{
    size_t count = profile->kernel_count, group_count = 0;
    struct member *members = memory_array(count, sizeof *members);
    struct group *groups = memory_array(count, sizeof *groups);

    for (size_t i = 0; i < count; i++)
        members[i] = member_of(recording, profile, &profile->kernels[i]);
    qsort(members, count, sizeof *members, compare_members);
    for (const struct member *member = members; member < members + count; member++) {
        if (member == members || compare_members(member - 1, member) != 0)
            groups[group_count++].first = member;
        groups[group_count - 1].end = member + 1;
        groups[group_count - 1].total_ns += member->kernel->total_ns;
    }
    qsort(groups, group_count, sizeof *groups, compare_groups);
    for (size_t i = 0; i < group_count; i++) {
        if (i < PROFILE_CODE_MOST_GRIDS ||
            compare_code(groups[i - PROFILE_CODE_MOST_GRIDS].first, groups[i].first) != 0)
            fill_group(profile, &groups[i]);
    }
    free(groups);
    free(members);
}
