#include "analysis/model/scope.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/code/store.h"
#include "analysis/model/call_sites.h"
#include "analysis/model/job.h"
#include "analysis/util/memory.h"

static void *copy_of(struct profile *profile, const void *items, size_t count, size_t item_bytes)
{
    void *copy = profile_array(profile, count, item_bytes);

    return count ? memcpy(copy, items, count * item_bytes) : copy;
}

#define OWN(profile, list, count)                                                                  \
    ((profile)->list = copy_of(profile, (profile)->list, (profile)->count, sizeof *(profile)->list))

/* With no rows yet. */
static struct profile *borrow(const struct profile *whole, const char *title)
{
    struct profile *narrow = memory_array(1, sizeof *narrow);
    char *scope =
        whole->scope ? memory_printf("%s, %s", whole->scope, title) : memory_strdup(title);

    *narrow = *whole;
    narrow->owned = (struct profile_owned){ 0 };
    narrow->findings = NULL;
    narrow->store = store_share(whole->store);
    narrow->scope = profile_take(narrow, scope);
    narrow->kernels = profile_array(narrow, whole->kernel_count, sizeof *narrow->kernels);
    narrow->kernel_count = 0;
    OWN(narrow, functions, function_count);
    OWN(narrow, ranges, range_count);
    return narrow;
}

static void keep_shares(struct profile *narrow, struct job_range *range, bool wanted)
{
    const struct job_share *shares = range->kernels;
    size_t count = wanted ? range->kernel_count : 0;

    range->kernels = profile_array(narrow, count, sizeof *shares);
    range->kernel_count = range->launches = range->total_ns = range->untraced_ns = 0;
    for (size_t i = 0; i < count; i++) {
        if (!profile_find_kernel(narrow, shares[i].kernel))
            continue;
        range->kernels[range->kernel_count++] = shares[i];
        range->launches += shares[i].launches;
        range->total_ns += shares[i].total_ns;
        range->untraced_ns += shares[i].untraced_ns;
    }
}

static void keep_times(struct profile *narrow, struct job_range *range, bool wanted,
                       const bool *processes)
{
    const struct job_range_time *times = range->times;
    size_t count = wanted ? range->time_count : 0;

    range->times = profile_array(narrow, count, sizeof *times);
    range->time_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!processes || processes[times[i].process])
            range->times[range->time_count++] = times[i];
    }
}

/* Drops those with no launch and no time, unless one within them stays. */
static void drop_empty_ranges(struct profile *narrow)
{
    struct job_range *end = narrow->ranges + narrow->range_count, *first = end;

    for (size_t i = narrow->range_count; i-- > 0;) {
        const struct job_range *range = &narrow->ranges[i];

        if (range->launches || range->time_count || (first < end && first->depth > range->depth))
            *--first = *range;
    }
    narrow->ranges = first;
    narrow->range_count = (size_t)(end - first);
}

/* Counts each range afresh from what is left. NULL chooses all ranges, or all processes. */
static void recount_ranges(struct profile *narrow, const bool *wanted, const bool *processes)
{
    /* By depth: the totals of the ranges seen since the last shallower one. */
    struct job_share *inner = memory_array(narrow->range_count + 1, sizeof *inner);

    for (size_t i = narrow->range_count; i-- > 0;) {
        struct job_range *range = &narrow->ranges[i];

        keep_shares(narrow, range, !wanted || wanted[i]);
        keep_times(narrow, range, !wanted || wanted[i], processes);
        range->launches += inner[range->depth + 1].launches;
        range->total_ns += inner[range->depth + 1].total_ns;
        range->untraced_ns += inner[range->depth + 1].untraced_ns;
        inner[range->depth + 1] = (struct job_share){ 0 };
        inner[range->depth].launches += range->launches;
        inner[range->depth].total_ns += range->total_ns;
        inner[range->depth].untraced_ns += range->untraced_ns;
    }
    drop_empty_ranges(narrow);
    free(inner);
}

static void finish(struct profile *narrow, const bool *wanted_ranges, const bool *processes)
{
    bool *unused = memory_array(narrow->function_count, sizeof *unused);

    memset(unused, true, narrow->function_count);
    for (size_t i = 0; i < narrow->kernel_count; i++)
        unused[narrow->kernels[i].function] = false;
    profile_hide(narrow, unused);
    profile_sort(narrow);
    recount_ranges(narrow, wanted_ranges, processes);
    free(unused);
}

#define KEEP_CHOSEN(profile, list, count, chosen)                                                  \
    do {                                                                                           \
        size_t kept = 0;                                                                           \
                                                                                                   \
        OWN(profile, list, count);                                                                 \
        for (size_t at = 0; at < (profile)->count; at++) {                                         \
            if ((chosen)[(profile)->list[at].process])                                             \
                (profile)->list[kept++] = (profile)->list[at];                                     \
        }                                                                                          \
        (profile)->count = kept;                                                                   \
    } while (0)

struct profile *scope_processes(const struct profile *whole, const bool *chosen, const char *title)
{
    struct profile *narrow = borrow(whole, title);

    for (size_t i = 0; i < whole->kernel_count && whole->process_count; i++) {
        if (chosen[whole->kernels[i].process])
            narrow->kernels[narrow->kernel_count++] = whole->kernels[i];
    }
    KEEP_CHOSEN(narrow, activities, activity_count, chosen);
    KEEP_CHOSEN(narrow, host_functions, host_function_count, chosen);
    KEEP_CHOSEN(narrow, host_gaps, host_gap_count, chosen);
    KEEP_CHOSEN(narrow, failures, failure_count, chosen);
    KEEP_CHOSEN(narrow, device_launched, device_launched_count, chosen);
    finish(narrow, NULL, chosen);
    return narrow;
}

static void mix(enum reading_source *source, const char **why, const char *reason)
{
    if (*source == READING_EXACT || *source == READING_SAMPLED) {
        *source = READING_MIXED;
        *why = reason;
    }
}

/* For ranges that hold traced launches only. */
static void drop_untraced(const struct profile *whole, struct profile_kernel *kernel)
{
    uint64_t traced_ns = job_ranged_kernel_ns(whole);

    kernel->launches -= MIN(kernel->untraced_launches, kernel->launches);
    kernel->graph_launches = MIN(kernel->graph_launches, kernel->launches);
    kernel->total_ns -= MIN(kernel->untraced_ns, kernel->total_ns);
    kernel->untraced_launches = kernel->counted_launches = kernel->untraced_ns = 0;
    kernel->untraced_error_ns = 0;
    if (whole->untraced_kernel_ns && traced_ns)
        kernel->metrics[METRIC_TIME_PCT].value = 100 * (double)kernel->total_ns / (double)traced_ns;
}

/* whole_ns is what its share of the time is of. */
static void cut_down(uint64_t whole_ns, struct job_share part, const char *why_mixed,
                     struct profile_kernel *kernel)
{
    struct reading *mean = &kernel->metrics[METRIC_MEAN_NS];
    uint64_t untraced = MIN(part.untraced_launches, part.launches);
    bool all_timed = kernel->timed_launches + kernel->untraced_launches == kernel->launches;
    bool all_in_graphs = kernel->graph_launches == kernel->launches;

    kernel->launches = part.launches;
    kernel->total_ns = part.total_ns;
    kernel->graph_launches = all_in_graphs ? part.launches : 0;
    kernel->counted_launches = job_count_is_estimated(kernel) ? 0 : untraced;
    kernel->untraced_error_ns =
        (uint64_t)((double)kernel->untraced_error_ns *
                   fmin((double)untraced / (double)MAX(kernel->untraced_launches, 1), 1));
    kernel->untraced_launches = untraced;
    kernel->untraced_ns = MIN(part.untraced_ns, part.total_ns);
    if (all_timed || kernel->timed_launches > part.launches - untraced)
        kernel->timed_launches = part.launches - untraced;
    kernel->metrics[METRIC_TIME_PCT].value =
        whole_ns ? 100 * (double)part.total_ns / (double)whole_ns : 0;
    if (all_timed)
        mean->value = (double)part.total_ns / (double)part.launches;
    for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
        struct reading *reading = &kernel->metrics[id];
        bool holds_for_any =
            id == METRIC_TIME_PCT || id == METRIC_WAVES ||
            (id == METRIC_MEAN_NS ? all_timed
                                  : reading->source == READING_EXACT && reading->value == 0);

        if (!holds_for_any)
            mix(&reading->source, &reading->why, why_mixed);
    }
}

/* Marks the ranges within chosen ones too, and adds up what each row launched in them all. */
static struct job_share *sum_chosen(const struct profile *whole, bool *wanted)
{
    struct job_share *parts = memory_array(whole->kernel_count, sizeof *parts);

    for (size_t i = 0, end = 0; i < whole->range_count; i++) {
        const struct job_range *range = &whole->ranges[i];

        if (wanted[i] && i >= end)
            end = job_range_end(whole, i);
        wanted[i] = i < end;
        for (size_t k = 0; wanted[i] && k < range->kernel_count; k++) {
            const struct profile_kernel *kernel =
                profile_find_kernel(whole, range->kernels[k].kernel);

            if (!kernel)
                continue;
            job_share_add(&parts[kernel - whole->kernels], &range->kernels[k]);
        }
    }
    return parts;
}

/* Gives it a row with only that part of its launches, and returns it; or NULL if the part is empty.
 */
static struct profile_kernel *add_part(struct profile *narrow, uint64_t whole_ns,
                                       struct profile_kernel kernel, struct job_share part,
                                       const char *why_mixed)
{
    struct profile_stalls *stalls = &narrow->functions[kernel.function].stalls;
    bool partial = part.launches < kernel.launches;

    if (partial) {
        mix(&stalls->source, &stalls->why, why_mixed);
        mix(&kernel.stalls.source, &kernel.stalls.why, why_mixed);
    }
    if (!part.launches)
        return NULL;
    if (partial)
        cut_down(whole_ns, part, why_mixed, &kernel);
    narrow->kernels[narrow->kernel_count] = kernel;
    return &narrow->kernels[narrow->kernel_count++];
}

/* Which of a row's stacks a range holds is not recorded, so it keeps them only if they agree. */
static void forget_callers(struct profile_kernel *kernel)
{
    for (size_t i = 1; i < kernel->stack_count; i++) {
        if (call_sites_compare(kernel->stacks[0].frame, kernel->stacks[i].frame, CALL_BY_SITE) != 0)
            kernel->stack_count = 0;
    }
}

struct profile *scope_ranges(const struct profile *whole, const bool *chosen, const char *title)
{
    struct profile *narrow = borrow(whole, title);
    bool *wanted = copy_of(narrow, chosen, whole->range_count, sizeof *chosen);
    struct job_share *parts = sum_chosen(whole, wanted);

    for (size_t i = 0; i < whole->kernel_count; i++) {
        struct profile_kernel row = whole->kernels[i];

        if (!whole->ranges_hold_untraced)
            drop_untraced(whole, &row);

        struct profile_kernel *kept = add_part(narrow, job_ranged_kernel_ns(whole), row, parts[i],
                                               "it covers launches outside the range too");
        if (kept && kept->launches < row.launches)
            forget_callers(kept);
    }
    narrow->by_range = true;
    finish(narrow, wanted, NULL);
    free(parts);
    return narrow;
}

struct profile *scope_caller(const struct profile *whole, enum callers_order order, uint64_t id,
                             const char *title)
{
    struct profile *narrow = borrow(whole, title);
    struct callers callers;

    callers_init(&callers, whole, order);

    size_t index = callers_find(&callers, id);
    for (size_t i = 0; i < whole->kernel_count; i++) {
        struct profile_kernel row = whole->kernels[i];
        struct job_share part = { 0 };
        size_t count = 0;

        row.stacks = NULL;
        row.stack_count = 0;
        call_sites_add_row(&whole->kernels[i], &row.stacks, &count);
        for (size_t k = 0; k < count; k++) {
            if (!callers_hold(&callers, index, row.stacks[k].frame))
                continue;
            part.launches += row.stacks[k].launches;
            part.total_ns += row.stacks[k].total_ns;
            row.stacks[row.stack_count++] = row.stacks[k];
        }
        profile_take(narrow, row.stacks);

        /* How many of them went untraced is not recorded by caller, so their count is no more than
         * an estimate. */
        double untraced_share =
            fmin((double)row.untraced_launches / (double)MAX(row.launches, 1), 1);
        part.untraced_launches = (uint64_t)ceil(untraced_share * (double)part.launches);
        part.untraced_ns = (uint64_t)(untraced_share * (double)part.total_ns);
        row.counted_launches = part.launches < row.launches ? 0 : row.counted_launches;
        add_part(narrow, whole->kernel_ns, row, part, "it covers other callers' launches too");
    }
    narrow->by_range = true;
    narrow->range_count = 0;
    finish(narrow, NULL, NULL);
    callers_deinit(&callers);
    return narrow;
}
