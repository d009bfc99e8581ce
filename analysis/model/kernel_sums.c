#include "analysis/model/kernel_sums.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/model/function_groups.h"
#include "analysis/model/job.h"
#include "analysis/util/memory.h"

static int compare_launches(const struct profile *profile, size_t left, size_t right)
{
    const struct profile_kernel *a = &profile->kernels[left];
    const struct profile_kernel *b = &profile->kernels[right];
    int code =
        ORDER(profile->functions[a->function].cubin_crc, profile->functions[b->function].cubin_crc);
    int room = THEN(ORDER(a->folded, b->folded), ORDER(a->green_sm_count, b->green_sm_count));

    return THEN(code, THEN(room, memcmp(&a->shape, &b->shape, sizeof a->shape)));
}

static int compare_rows(const void *left, const void *right, void *profile)
{
    size_t a = *(const size_t *)left;
    size_t b = *(const size_t *)right;
    int order = compare_launches(profile, a, b);

    return THEN(order, ORDER(a, b));
}

static int compare_sums(const void *left, const void *right)
{
    const struct kernel_sum *a = left;
    const struct kernel_sum *b = right;

    return THEN(ORDER(b->total_ns, a->total_ns), ORDER(a->rows[0], b->rows[0]));
}

/* A row with no times is left out of the mean, as its launches are left out of a row's. */
static struct reading mean_of(const struct kernel_sum *sum, const struct profile *profile)
{
    struct reading mean = sum->lead->metrics[METRIC_MEAN_NS];
    double launches = 0;
    double total_ns = 0;

    for (size_t i = 0; i < sum->row_count && sum->row_count > 1; i++) {
        const struct profile_kernel *kernel = &profile->kernels[sum->rows[i]];
        const struct reading *own = &kernel->metrics[METRIC_MEAN_NS];

        if (own->source == READING_UNKNOWN || !kernel->timed_launches)
            continue;
        if (mean.source == READING_UNKNOWN || own->source == READING_MIXED)
            mean = *own;

        double own_launches = (double)kernel->timed_launches + (double)kernel->untraced_launches;
        launches += own_launches;
        total_ns += own_launches * own->value;
        mean.value = total_ns / launches;
    }
    return mean;
}

static void add_up(struct kernel_sum *sum, const struct profile *profile)
{
    for (size_t i = 0; i < sum->row_count; i++) {
        const struct profile_kernel *kernel = &profile->kernels[sum->rows[i]];

        sum->launches += kernel->launches;
        sum->total_ns += kernel->total_ns;
        sum->undercounted |= job_undercount(profile, kernel) != NULL;
        sum->estimated |= kernel->untraced_launches > 0;
        sum->count_is_estimated |= job_count_is_estimated(kernel);
        if (sum->time_pct.source == READING_UNKNOWN)
            sum->time_pct = kernel->metrics[METRIC_TIME_PCT];
        else
            sum->time_pct.value += kernel->metrics[METRIC_TIME_PCT].value;
    }
    sum->mean_ns = mean_of(sum, profile);
}

/* Of processes that share a GPU, only one gets its counters. */
static const struct profile_kernel *find_lead(const struct kernel_sum *sum,
                                              const struct profile *profile)
{
    for (size_t i = 0; i < sum->row_count; i++) {
        if (profile->kernels[sum->rows[i]].metrics[METRIC_ISSUE_PCT].source != READING_UNKNOWN)
            return &profile->kernels[sum->rows[i]];
    }
    return &profile->kernels[sum->rows[0]];
}

static void add_shapes(struct kernel_sums *sums, const struct profile *profile,
                       struct function_group *group)
{
    qsort_r(group->rows, group->row_count, sizeof *group->rows, compare_rows, (void *)profile);
    for (size_t end = 0; end < group->row_count;) {
        struct kernel_sum *shape = &sums->shapes[sums->shape_count++];

        do {
            APPEND(shape->rows, shape->row_count, group->rows[end]);
            end++;
        } while (end < group->row_count &&
                 !compare_launches(profile, shape->rows[0], group->rows[end]));
        shape->shape_count = 1;
        shape->lead = find_lead(shape, profile);
        add_up(shape, profile);
    }
}

static struct kernel_sum *add_line(struct kernel_sums *sums, const struct profile *profile,
                                   const struct kernel_sum *shapes, size_t count)
{
    struct kernel_sum *line = &sums->lines[sums->line_count++];

    *line = (struct kernel_sum){ .shape_count = count, .lead = shapes->lead };
    for (const struct kernel_sum *shape = shapes; shape < shapes + count; shape++) {
        for (size_t i = 0; i < shape->row_count; i++)
            APPEND(line->rows, line->row_count, shape->rows[i]);
    }
    add_up(line, profile);
    return line;
}

/* Ranks may each keep another form. */
static bool is_dropped(const struct profile *profile, const struct function_group *group)
{
    for (size_t i = 0; i < group->row_count; i++) {
        if (!profile->kernels[group->rows[i]].dropped)
            return false;
    }
    return true;
}

static const struct profile_function *function_of(const struct profile *profile,
                                                  const struct kernel_sum *sum)
{
    return &profile->functions[sum->lead->function];
}

static int compare_dropped(const void *left, const void *right, void *profile)
{
    int order = strcmp(function_of(profile, left)->label, function_of(profile, right)->label);

    return THEN(order, compare_sums(left, right));
}

/* One line for each name. Of each form's shapes, one has a dropped_forms of 1. */
static void add_dropped_lines(struct kernel_sums *sums, const struct profile *profile,
                              struct kernel_sum *shapes, size_t count)
{
    if (count)
        qsort_r(shapes, count, sizeof *shapes, compare_dropped, (void *)profile);
    for (size_t start = 0, end = 0; start < count; start = end) {
        const char *label = function_of(profile, &shapes[start])->label;
        size_t forms = 0;

        while (end < count && strcmp(function_of(profile, &shapes[end])->label, label) == 0)
            forms += shapes[end++].dropped_forms;
        add_line(sums, profile, &shapes[start], end - start)->dropped_forms = forms;
    }
}

void kernel_sums_init(struct kernel_sums *sums, const struct profile *profile)
{
    struct function_groups groups;
    struct kernel_sum *dropped = NULL;
    size_t dropped_count = 0;

    *sums = (struct kernel_sums){
        .shapes = memory_array(profile->kernel_count, sizeof *sums->shapes),
        .lines = memory_array(profile->kernel_count, sizeof *sums->lines),
    };
    function_groups_init(&groups, profile);
    for (struct function_group *group = groups.list; group < groups.list + groups.count; group++) {
        struct kernel_sum *shapes = &sums->shapes[sums->shape_count];

        add_shapes(sums, profile, group);

        size_t count = (size_t)(&sums->shapes[sums->shape_count] - shapes);
        size_t per_line = count > KERNEL_SUMS_MOST_SHAPES ? count : 1;
        qsort(shapes, count, sizeof *shapes, compare_sums);
        if (is_dropped(profile, group)) {
            for (size_t i = 0; i < count; i++) {
                APPEND(dropped, dropped_count, shapes[i]);
                dropped[dropped_count - 1].dropped_forms = i == 0;
            }
            continue;
        }
        for (size_t i = 0; i < count; i += per_line)
            add_line(sums, profile, &shapes[i], per_line);
    }
    add_dropped_lines(sums, profile, dropped, dropped_count);
    free(dropped);
    function_groups_deinit(&groups);
    qsort(sums->shapes, sums->shape_count, sizeof *sums->shapes, compare_sums);
    qsort(sums->lines, sums->line_count, sizeof *sums->lines, compare_sums);
}

void kernel_sums_deinit(struct kernel_sums *sums)
{
    for (size_t i = 0; i < sums->shape_count; i++)
        free(sums->shapes[i].rows);
    for (size_t i = 0; i < sums->line_count; i++)
        free(sums->lines[i].rows);
    free(sums->shapes);
    free(sums->lines);
}
