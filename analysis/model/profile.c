#include "analysis/model/profile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/code/store.h"
#include "analysis/util/memory.h"

const char *const profile_state_names[PROFILE_STATE_COUNT] = {
    [PROFILE_RUNNING] = "running",
    [PROFILE_ENDED] = "ended",
    [PROFILE_CUT_SHORT] = "cut_short",
};

struct profile *profile_create(void)
{
    struct profile *profile = memory_array(1, sizeof *profile);

    profile->store = store_create();
    return profile;
}

void profile_destroy(struct profile *profile)
{
    if (!profile)
        return;
    store_release(profile->store);
    for (size_t i = 0; i < profile->owned.block_count; i++)
        free(profile->owned.blocks[i]);
    free(profile->owned.blocks);
    for (size_t i = 0; i < profile->owned.pcs_count; i++)
        pc_samples_release(&profile->owned.pcs[i]);
    free(profile->owned.pcs);
    free(profile);
}

void *profile_take(struct profile *profile, void *block)
{
    APPEND(profile->owned.blocks, profile->owned.block_count, block);
    return block;
}

struct pc_samples profile_take_pcs(struct profile *profile, struct pc_samples pcs)
{
    APPEND(profile->owned.pcs, profile->owned.pcs_count, pcs);
    return pcs;
}

void profile_free(struct profile *profile, void *block)
{
    size_t after = profile->owned.block_count;

    while (after && profile->owned.blocks[after - 1] != block)
        after--;
    if (after) {
        profile->owned.blocks[after - 1] = NULL;
        free(block);
    }
}

void *profile_array(struct profile *profile, size_t count, size_t item_bytes)
{
    return profile_take(profile, memory_array(count, item_bytes));
}

const char *profile_text(struct profile *profile, const char *text)
{
    return text ? profile_take(profile, memory_strdup(text)) : NULL;
}

const char *profile_field(struct profile *profile, const char *bytes, size_t size)
{
    return profile_take(profile, text_valid(bytes, strnlen(bytes, size)));
}

static int compare_kernels(const void *left, const void *right)
{
    const struct profile_kernel *a = left;
    const struct profile_kernel *b = right;

    return THEN(ORDER(b->total_ns, a->total_ns), ORDER(a->id, b->id));
}

static int compare_ids(const void *a, const void *b)
{
    return ORDER(((const struct profile_kernel *)a)->id, ((const struct profile_kernel *)b)->id);
}

static void index_kernels(struct profile *profile)
{
    profile->code_links = NULL;
    profile->kernels_by_id =
        profile_take(profile, memory_sorted(profile->kernels, profile->kernel_count,
                                            sizeof *profile->kernels, compare_ids));
}

static int compare_with_id(const void *id, const void *kernel)
{
    return ORDER(*(const uint64_t *)id, (*(struct profile_kernel *const *)kernel)->id);
}

int profile_compare_code(const void *left, const void *right)
{
    const struct profile_function *a = left;
    const struct profile_function *b = right;

    if (a->cubin_crc != b->cubin_crc)
        return ORDER(a->cubin_crc, b->cubin_crc);
    if (a->registers != b->registers)
        return ORDER(a->registers, b->registers);
    return THEN(ORDER(a->static_shared_bytes, b->static_shared_bytes),
                strcmp(a->mangled, b->mangled));
}

const struct profile_kernel *profile_find_kernel(const struct profile *profile, uint64_t id)
{
    struct profile_kernel **found =
        profile->kernel_count ? bsearch(&id, profile->kernels_by_id, profile->kernel_count,
                                        sizeof(void *), compare_with_id)
                              : NULL;

    return found ? *found : NULL;
}

void profile_sort(struct profile *profile)
{
    qsort(profile->kernels, profile->kernel_count, sizeof *profile->kernels, compare_kernels);
    index_kernels(profile);
}

void profile_hide(struct profile *profile, const bool *hidden)
{
    size_t *moved_to = memory_array(profile->function_count, sizeof *moved_to);
    size_t kept = 0;

    for (size_t i = 0; i < profile->function_count; i++) {
        moved_to[i] = kept;
        if (!hidden[i])
            profile->functions[kept++] = profile->functions[i];
    }
    profile->function_count = kept;

    kept = 0;
    for (size_t i = 0; i < profile->kernel_count; i++) {
        size_t function = profile->kernels[i].function;

        if (hidden[function])
            continue;
        profile->kernels[kept] = profile->kernels[i];
        profile->kernels[kept++].function = moved_to[function];
    }
    profile->hidden_kernels += profile->kernel_count - kept;
    profile->kernel_count = kept;
    index_kernels(profile);
    free(moved_to);
}

struct profile_stalls profile_function_stalls(const struct profile_function *function)
{
    struct profile_stalls stalls = function->stalls;

    if (stalls.source == READING_SAMPLED && function->kernel_count > 1) {
        stalls.source = READING_MIXED;
        stalls.why = "stall samples cover all of this function's launch shapes";
    }
    return stalls;
}

/* Gives one reason a share, and the others the rest, in their proportions. */
static void set_stall_share(struct profile_stalls *stalls, enum record_stall known, double pct)
{
    double scale = (100 - pct) / (100 - stalls->pct[known]);

    for (enum record_stall reason = 0; reason < RECORD_STALL_COUNT; reason++)
        stalls->pct[reason] = reason == known ? pct : stalls->pct[reason] * scale;
}

struct profile_stalls profile_kernel_stalls(const struct profile *profile,
                                            const struct profile_kernel *kernel)
{
    const struct profile_function *function = &profile->functions[kernel->function];
    const struct reading *counted = &kernel->metrics[METRIC_LONG_SCOREBOARD_PCT];
    struct profile_stalls stalls = profile_function_stalls(function);

    if (function->kernel_count > 1 && kernel->stalls.source != READING_UNKNOWN)
        return kernel->stalls;
    if (stalls.source == READING_MIXED && reading_is_sound(*counted) && counted->value <= 100 &&
        stalls.pct[RECORD_STALL_LONG_SCOREBOARD] < 100) {
        set_stall_share(&stalls, RECORD_STALL_LONG_SCOREBOARD, counted->value);
        stalls.why = "its L1TEX wait was counted for this row alone, but the other reasons have "
                     "their function's proportions";
    }
    return stalls;
}

size_t profile_rank_stalls(const struct profile_stalls *stalls,
                           enum record_stall ret[RECORD_STALL_COUNT])
{
    size_t count = 0;

    if (stalls->source == READING_UNKNOWN)
        return 0;
    for (enum record_stall reason = 0; reason < RECORD_STALL_COUNT; reason++) {
        if (reason == RECORD_STALL_SELECTED || reason == RECORD_STALL_NOT_SELECTED ||
            stalls->pct[reason] <= 0)
            continue;

        size_t at = count++;
        for (; at > 0 && stalls->pct[ret[at - 1]] < stalls->pct[reason]; at--)
            ret[at] = ret[at - 1];
        ret[at] = reason;
    }
    return count;
}

struct reading profile_local_bytes(const struct profile_kernel *kernel)
{
    return reading_sum(kernel->metrics[METRIC_LOCAL_LOAD_BYTES],
                       kernel->metrics[METRIC_LOCAL_STORE_BYTES]);
}

const struct reading *profile_captured_stall(const struct profile_kernel *kernel,
                                             enum record_stall *ret)
{
    const struct reading *far = &kernel->metrics[METRIC_LONG_SCOREBOARD_PCT];
    const struct reading *near = &kernel->metrics[METRIC_SHORT_SCOREBOARD_PCT];

    if (far->value <= 50 && near->value <= 50)
        return NULL;
    *ret = far->value > 50 ? RECORD_STALL_LONG_SCOREBOARD : RECORD_STALL_SHORT_SCOREBOARD;
    return far->value > 50 ? far : near;
}

struct reading profile_stall(const struct profile_stalls *stalls, enum record_stall reason)
{
    return (struct reading){ stalls->source, .stale = stalls->stale, .thin = stalls->thin,
                             .value = stalls->pct[reason], .why = stalls->why };
}

double profile_volume(const uint32_t size[3])
{
    return (double)size[0] * size[1] * size[2];
}

double profile_blocks(const struct profile_kernel *kernel)
{
    return kernel->folded ? (double)kernel->mean_blocks : profile_volume(kernel->shape.grid);
}

struct occupancy_launch profile_launch(const struct profile_function *function,
                                       const struct record_shape *shape)
{
    return (struct occupancy_launch){
        .block_threads = (uint32_t)fmin(profile_volume(shape->block), UINT32_MAX),
        .registers = function->registers,
        .shared_bytes = (uint32_t)fmin(
            (double)function->static_shared_bytes + shape->dynamic_shared_bytes, UINT32_MAX),
        .barriers = function->barriers > 0 ? (uint32_t)function->barriers : 0,
    };
}
