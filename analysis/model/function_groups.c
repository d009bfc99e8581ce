#include "analysis/model/function_groups.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/model/job.h"
#include "analysis/util/memory.h"

typedef int comparator(const void *left, const void *right);

static int compare_labels(const void *left, const void *right)
{
    const struct profile_function *a = left;
    const struct profile_function *b = right;

    return strcmp(a->label, b->label);
}

/* For each function, the index of the first that is equal to it. The caller frees it. */
static size_t *find_leaders(const struct profile *profile, comparator *compare)
{
    size_t count = profile->function_count;
    size_t *leaders = memory_array(count, sizeof *leaders);
    const struct profile_function **sorted =
        memory_sorted(profile->functions, count, sizeof **sorted, compare);

    for (size_t i = 0, first = 0; i < count; i++) {
        if (compare(sorted[first], sorted[i]) != 0)
            first = i;
        leaders[sorted[i] - profile->functions] = (size_t)(sorted[first] - profile->functions);
    }
    free(sorted);
    return leaders;
}

static void pool(struct profile_stalls *sum, const struct profile_stalls *more)
{
    double total = (double)sum->samples + (double)more->samples;

    if (more->source == READING_UNKNOWN || total <= 0)
        return;
    if (sum->source == READING_UNKNOWN) {
        *sum = *more;
        return;
    }
    for (size_t reason = 0; reason < RECORD_STALL_COUNT; reason++)
        sum->pct[reason] += (more->pct[reason] - sum->pct[reason]) * (double)more->samples / total;
    sum->samples += more->samples;
    sum->thin &= more->thin;
    sum->stale |= more->stale;
    if (more->source == READING_MIXED) {
        sum->source = READING_MIXED;
        sum->why = more->why;
    }
}

struct function_group function_group_of_row(const struct profile *profile,
                                            const struct profile_kernel *kernel)
{
    return (struct function_group){
        .row_count = 1,
        .undercounted = job_undercount(profile, kernel),
        .estimated = kernel->untraced_launches > 0,
        .count_is_estimated = job_count_is_estimated(kernel),
        .time_pct = kernel->metrics[METRIC_TIME_PCT],
        .total_ns = kernel->total_ns,
        .launches = kernel->launches,
    };
}

static void add_row(struct function_group *group, const struct profile *profile, size_t index)
{
    struct function_group row = function_group_of_row(profile, &profile->kernels[index]);

    APPEND(group->rows, group->row_count, index);

    const struct profile_kernel *first = &profile->kernels[group->rows[0]];
    const struct profile_kernel *kernel = &profile->kernels[index];
    group->spread |= kernel->process != first->process || kernel->device != first->device;
    group->has_forms |=
        profile->functions[kernel->function].form != profile->functions[first->function].form;
    group->undercounted |= row.undercounted;
    group->estimated |= row.estimated;
    group->count_is_estimated |= row.count_is_estimated;
    if (group->row_count == 1)
        group->time_pct = row.time_pct;
    else
        group->time_pct.value += row.time_pct.value;
    group->total_ns += row.total_ns;
    group->launches += row.launches;
}

static void gather(struct function_groups *groups, const struct profile *profile,
                   comparator *compare)
{
    size_t *leaders = find_leaders(profile, compare);
    struct function_group **of_leader = memory_array(profile->function_count, sizeof(void *));

    *groups =
        (struct function_groups){ memory_array(profile->function_count, sizeof *groups->list), 0 };
    for (size_t i = 0; i < profile->kernel_count; i++) {
        size_t leader = leaders[profile->kernels[i].function];

        if (!of_leader[leader]) {
            of_leader[leader] = &groups->list[groups->count++];
            of_leader[leader]->id = profile->functions[leader].id;
            of_leader[leader]->stalls = profile->functions[leader].stalls;
        }
        add_row(of_leader[leader], profile, i);
    }
    for (size_t i = 0; i < profile->function_count; i++) {
        if (leaders[i] != i && of_leader[leaders[i]])
            pool(&of_leader[leaders[i]]->stalls, &profile->functions[i].stalls);
    }
    free(of_leader);
    free(leaders);
}

void function_groups_init(struct function_groups *groups, const struct profile *profile)
{
    gather(groups, profile, profile_compare_code);
}

void function_groups_init_by_name(struct function_groups *groups, const struct profile *profile)
{
    gather(groups, profile, compare_labels);
}

void function_groups_deinit(struct function_groups *groups)
{
    for (size_t i = 0; i < groups->count; i++)
        free(groups->list[i].rows);
    free(groups->list);
    *groups = (struct function_groups){ 0 };
}
