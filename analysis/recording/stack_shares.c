#include "analysis/recording/stack_shares.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/model/call_sites.h"
#include "analysis/recording/stack_names.h"
#include "analysis/util/memory.h"

void stack_shares_prepare(const struct recording *recording)
{
    for (size_t i = 0; i < recording->count; i++)
        stack_names_attach(recording->stack_names, &recording->files[i]->state.stacks,
                           recording->files[i]->path);
}

static void add_process(const struct process_state *state, uint64_t id_base,
                        struct profile *profile)
{
    for (const struct stack_log_row *row = state->stacks.rows; row; row = row->hh.next) {
        const struct record_stack_row *totals = &row->record;
        const struct profile_kernel *found =
            profile_find_kernel(profile, id_base | state->rows[totals->row].lead);

        if (!found || !totals->launches)
            continue;

        struct profile_kernel *kernel = &profile->kernels[found - profile->kernels];
        APPEND(kernel->stacks, kernel->stack_count,
               (struct call_share){ stack_log_frame(&state->stacks, totals->stack),
                                    totals->launches, totals->total_ns, totals->sampled_launches });
    }
}

void stack_shares_fill(const struct recording *recording, struct profile *profile)
{
    const struct call_tree *tree = &recording->stack_names->tree;

    for (size_t i = 0; i < recording->count; i++)
        add_process(&recording->files[i]->state, (uint64_t)i << 32, profile);
    for (struct profile_kernel *kernel = profile->kernels;
         kernel < profile->kernels + profile->kernel_count; kernel++) {
        kernel->stack_count = call_sites_merge(kernel->stacks, kernel->stack_count, CALL_BY_STACK);
        if (kernel->stacks)
            profile_take(profile, kernel->stacks);
    }
    profile->frame_count = tree->count;
    profile->frames = profile_array(profile, tree->count, sizeof(void *));
    if (tree->count)
        memcpy((void *)profile->frames, (void *)tree->frames, tree->count * sizeof(void *));
    symbol_files_keep(recording->stack_names->files);
}
