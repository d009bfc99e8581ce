#include "analysis/completion/join_sampled.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/completion/amend.h"
#include "analysis/recording/varying_grids.h"
#include "analysis/util/memory.h"

#define PCS_PER_RECORD 1024

static bool is_same_code(const struct profile_function *a, const struct profile_function *b)
{
    return a->cubin_crc == b->cubin_crc && a->registers == b->registers &&
           strcmp(a->mangled, b->mangled) == 0 && strcmp(a->arch, b->arch) == 0;
}

static bool is_same_row(const struct join *join, const struct profile_kernel *first,
                        const struct profile_kernel *later)
{
    return memcmp(&first->shape, &later->shape, sizeof first->shape) == 0 &&
           first->folded == later->folded && first->green_sm_count == later->green_sm_count &&
           is_same_code(&join->first.profile->functions[first->function],
                        &join->later.profile->functions[later->function]);
}

static bool takes_as_long(const struct profile_kernel *first, const struct profile_kernel *later)
{
    return !later->timed_launches || picks_agree(first, later->metrics[METRIC_MEAN_NS].value);
}

static bool has_samples(const struct join *join, const struct profile_kernel *later)
{
    return join->planning->instrument == SETTINGS_PC
               ? join->later.profile->functions[later->function].stalls.samples > 0
               : later->metrics[METRIC_OCCUPANCY_PCT].source != READING_UNKNOWN;
}

/* The paired process's if that has samples; or else another's, since processes that share a GPU
 * take turns. Without any that will do, it is one that shows why not; or NULL. */
static const struct profile_kernel *find_match(const struct join *join,
                                               const struct profile_kernel *kernel)
{
    const struct profile_kernel *best = NULL;
    int best_rank = -1;

    for (size_t i = 0; i < join->later.profile->kernel_count; i++) {
        const struct profile_kernel *later = &join->later.profile->kernels[i];

        if (!is_same_row(join, kernel, later))
            continue;

        bool is_paired =
            join_are_paired(join, &planning_file(&join->first, kernel)->state,
                            &planning_file(&join->later, later)->state) &&
            planning_ordinal(&join->later, later) == planning_ordinal(&join->first, kernel);
        bool will_do = has_samples(join, later) && takes_as_long(kernel, later) &&
                       (is_paired || later->launches == kernel->launches);
        if ((will_do || is_paired) && 2 * will_do + is_paired > best_rank) {
            best = later;
            best_rank = 2 * will_do + is_paired;
        }
    }
    return best;
}

static void copy_counters(struct join *join, const struct profile_kernel *kernel,
                          const struct profile_kernel *later)
{
    const struct tail *file = planning_file(&join->first, kernel);
    struct recent_row sum = file->state.rows[(uint32_t)kernel->id].totals;
    struct recent_row more = { .counters =
                                   varying_grids_whole(&planning_file(&join->later, later)->state,
                                                       (uint32_t)later->id)
                                       .counters };

    varying_grids_add(&sum, &more);
    sum.counters.row = (uint32_t)kernel->id;
    join_check(join, AMEND(file, RECORD_COUNTERS, &sum.counters, ""));
}

/* The first run's functions that have had samples added, by file: no file is read again meanwhile.
 */
struct copied {
    const struct tail *file;
    const char *mangled;
    uint64_t cubin_crc;
    uint32_t device;
    bool is_new;
};

struct copies {
    struct copied *each;
    size_t count;
};

static void copy_pcs(struct join *join, const struct tail *file, uint32_t id,
                     const struct pc_samples *from)
{
    struct record_pcs header = { .stalls = id };
    size_t count, old_count = 0;
    struct record_pc *pcs = pc_samples_unpack(from, &count);
    struct record_pc *old = id < file->state.stalls_count
                                ? pc_samples_unpack(&file->state.stalls[id].pcs, &old_count)
                                : NULL;

    for (size_t i = 0; i < old_count; i++) {
        for (size_t k = 0; k < count; k++) {
            if (pcs[k].offset == old[i].offset && pcs[k].reason == old[i].reason)
                pcs[k].samples += old[i].samples;
        }
    }
    for (size_t i = 0; i < count; i += PCS_PER_RECORD)
        join_check(join, amend_add(file, RECORD_PCS, &header, sizeof header, pcs + i,
                                   MIN(count - i, PCS_PER_RECORD) * sizeof *pcs));
    free(old);
    free(pcs);
}

static void copy_function(struct join *join, const struct profile_kernel *kernel,
                          const struct process_stalls *from, struct copies *copies)
{
    const struct tail *file = planning_file(&join->first, kernel);
    struct copied copy = { file, from->name->mangled, from->record.cubin_crc,
                           planning_ordinal(&join->first, kernel), true };
    struct record_stalls sum = from->record;

    sum.device = planning_ordinal(&join->first, kernel);
    sum.id = (uint32_t)file->state.stalls_count;
    for (const struct copied *done = copies->each; done < copies->each + copies->count; done++) {
        if (done->file == file && done->cubin_crc == copy.cubin_crc &&
            done->device == copy.device && strcmp(done->mangled, copy.mangled) == 0)
            return;
        sum.id += done->file == file && done->is_new;
    }
    for (size_t id = 0; id < file->state.stalls_count; id++) {
        const struct process_stalls *old = &file->state.stalls[id];

        if (old->record.cubin_crc != copy.cubin_crc || old->record.device != copy.device ||
            strcmp(old->name->mangled, copy.mangled) != 0)
            continue;
        sum.id = (uint32_t)id;
        copy.is_new = false;
        for (size_t reason = 0; reason < RECORD_STALL_COUNT; reason++)
            sum.samples[reason] += old->record.samples[reason];
    }
    APPEND(copies->each, copies->count, copy);
    join_check(join, AMEND(file, RECORD_STALLS, &sum, copy.mangled));
    copy_pcs(join, file, sum.id, &from->pcs);
}

static bool is_launched(const struct process_state *state, const char *mangled)
{
    for (size_t id = 0; id < state->function_count; id++) {
        if (strcmp(state->functions[id].name->mangled, mangled) == 0)
            return true;
    }
    return false;
}

/* Its own, and those in the functions of its cubin that it may call. Returns whether it has any. */
static bool copy_stalls(struct join *join, const struct profile_kernel *kernel,
                        const struct process_state *later, struct copies *copies)
{
    const struct profile_function *function = &join->first.profile->functions[kernel->function];
    bool has_own = false;

    for (size_t id = 0; id < later->stalls_count; id++) {
        const struct process_stalls *from = &later->stalls[id];
        bool is_own = strcmp(from->name->mangled, function->mangled) == 0;

        if (function->cubin_crc ? from->record.cubin_crc != function->cubin_crc : !is_own)
            continue;
        if (is_own || (later->function_count && !is_launched(later, from->name->mangled)))
            copy_function(join, kernel, from, copies);
        has_own |= is_own;
    }
    return has_own;
}

/* With an old CUPTI, PC sampling leaves the run untraced: its code is then all there is to go by.
 */
static bool copy_untraced_stalls(struct join *join, const struct profile_kernel *kernel,
                                 struct copies *copies)
{
    for (size_t i = 0; i < join->later.recording->count; i++) {
        const struct process_state *later = &join->later.recording->files[i]->state;

        if (later->started && later->process.cupti_version < RECORD_CUPTI_12_8 &&
            join_are_paired(join, &planning_file(&join->first, kernel)->state, later))
            return copy_stalls(join, kernel, later, copies);
    }
    return false;
}

static void join_row(struct join *join, const struct profile_kernel *kernel, struct copies *copies)
{
    const struct profile_kernel *later = find_match(join, kernel);
    bool is_pc = join->planning->instrument == SETTINGS_PC;

    if (!later && is_pc && copy_untraced_stalls(join, kernel, copies)) {
        join_succeed(join, kernel, 0);
    } else if (later && !takes_as_long(kernel, later)) {
        join_differ_in_time(join, kernel, later->metrics[METRIC_MEAN_NS].value);
    } else if (later && has_samples(join, later)) {
        if (is_pc)
            copy_stalls(join, kernel, &planning_file(&join->later, later)->state, copies);
        else
            copy_counters(join, kernel, later);
        join_succeed(join, kernel, 0);
    } else if (join_blame_device(join, kernel)) {
        return;
    } else if (later) {
        join_explain(join, kernel, "no sample fell on it, even in a run of its own");
    } else {
        join_differ(join, kernel, "was not launched with this code and shape");
    }
}

void join_sampled(struct join *join)
{
    struct copies copies = { 0 };

    for (size_t i = 0; i < join->planning->row_count; i++)
        join_row(join, profile_find_kernel(join->first.profile, join->planning->rows[i].id),
                 &copies);
    free(copies.each);
}
