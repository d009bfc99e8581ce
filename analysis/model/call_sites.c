#include "analysis/model/call_sites.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/util/memory.h"

static int compare_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) : ORDER(b != NULL, a != NULL);
}

static int compare_lines(const struct call_frame *a, const struct call_frame *b)
{
    if (!a || !b || a == b)
        return ORDER(b != NULL, a != NULL);

    int order = compare_text(a->file, b->file);
    if (order || a->line != b->line)
        return THEN(order, ORDER(a->line, b->line));
    return a->file ? 0 : strcmp(a->function, b->function);
}

static const char *operator_of(const struct call_frame *stack)
{
    return stack->operator_name ? stack->operator_name : stack->backward;
}

int call_sites_compare(const struct call_frame *a, const struct call_frame *b,
                       enum call_grouping grouping)
{
    static const struct call_frame none = { .id = UINT32_MAX };

    a = a ? a : &none;
    b = b ? b : &none;
    if (grouping == CALL_BY_STACK)
        return ORDER(a->id, b->id);
    if (grouping == CALL_BY_OPERATOR)
        return compare_text(operator_of(a), operator_of(b));

    int order = compare_lines(a->user, b->user);
    if (order || grouping == CALL_BY_LINE)
        return order;
    order = THEN(compare_lines(a->package, b->package),
                 compare_text(a->operator_name, b->operator_name));
    return THEN(order, compare_text(a->backward, b->backward));
}

static int compare_weights(const void *left, const void *right)
{
    const struct call_share *a = left;
    const struct call_share *b = right;
    int order = THEN(ORDER(b->total_ns, a->total_ns), ORDER(b->launches, a->launches));

    return THEN(order, call_sites_compare(a->frame, b->frame, CALL_BY_STACK));
}

static int compare_groups(const void *left, const void *right, void *grouping)
{
    int order = call_sites_compare(((const struct call_share *)left)->frame,
                                   ((const struct call_share *)right)->frame,
                                   *(const enum call_grouping *)grouping);

    return THEN(order, compare_weights(left, right));
}

size_t call_sites_merge(struct call_share *shares, size_t count, enum call_grouping grouping)
{
    size_t last = 0;

    if (count < 2)
        return count;
    qsort_r(shares, count, sizeof *shares, compare_groups, &grouping);
    for (size_t i = 1; i < count; i++) {
        if (call_sites_compare(shares[i].frame, shares[last].frame, grouping) != 0) {
            shares[++last] = shares[i];
            continue;
        }
        shares[last].launches += shares[i].launches;
        shares[last].total_ns += shares[i].total_ns;
        shares[last].sampled_launches += shares[i].sampled_launches;
    }
    qsort(shares, last + 1, sizeof *shares, compare_weights);
    return last + 1;
}

static uint64_t part_of(uint64_t whole, double before, double share, double sum)
{
    /* As a difference of roundings, so that the parts add up. */
    return (uint64_t)((long double)whole * (before + share) / sum + 0.5L) -
           (uint64_t)((long double)whole * before / sum + 0.5L);
}

void call_sites_add_row(const struct profile_kernel *kernel, struct call_share **list,
                        size_t *count)
{
    double launches = 0, total_ns = 0, launches_before = 0, ns_before = 0;

    for (size_t i = 0; i < kernel->stack_count; i++) {
        launches += (double)kernel->stacks[i].launches;
        total_ns += (double)kernel->stacks[i].total_ns;
    }
    if (launches == 0) {
        APPEND(*list, *count,
               (struct call_share){ .launches = kernel->launches, .total_ns = kernel->total_ns });
        return;
    }
    for (size_t i = 0; i < kernel->stack_count; i++) {
        struct call_share share = kernel->stacks[i];
        double own_launches = (double)share.launches;
        double own_ns = total_ns > 0 ? (double)share.total_ns : own_launches;

        share.launches = part_of(kernel->launches, launches_before, own_launches, launches);
        share.total_ns =
            part_of(kernel->total_ns, ns_before, own_ns, total_ns > 0 ? total_ns : launches);
        share.sampled_launches = MIN(share.sampled_launches, share.launches);
        launches_before += own_launches;
        ns_before += own_ns;
        if (share.launches || share.total_ns)
            APPEND(*list, *count, share);
    }
}

size_t call_sites_of(const struct profile_kernel *kernel, enum call_grouping grouping,
                     struct call_share **ret)
{
    size_t count = 0;

    *ret = NULL;
    call_sites_add_row(kernel, ret, &count);
    return call_sites_merge(*ret, count, grouping);
}

struct call_share call_sites_heaviest(const struct profile_kernel *kernel, size_t *ret_count)
{
    struct call_share heaviest = { 0 }, *sites;
    size_t known = 0;

    for (size_t i = call_sites_of(kernel, CALL_BY_SITE, &sites); i-- > 0;) {
        if (call_sites_compare(sites[i].frame, NULL, CALL_BY_SITE) != 0) {
            heaviest = sites[i];
            known++;
        }
    }
    if (ret_count)
        *ret_count = known;
    free(sites);
    return heaviest;
}
