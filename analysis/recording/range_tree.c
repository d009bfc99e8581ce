#include "analysis/recording/range_tree.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "analysis/model/job.h"
#include "analysis/recording/skipped_launches.h"
#include "analysis/util/memory.h"

struct node {
    struct job_range range;
    struct node *parent, *children, *next;
    bool is_listed;
    uint64_t wall_ns;
    UT_hash_handle hh;
};

struct range_tree {
    struct node root;
    struct node *by_id; /* in the order of adding, so parents come first */
};

static struct node *child_of(struct range_tree *tree, struct node *parent,
                             const struct range_log_range *source)
{
    const char *name = source->record.folded ? JOB_FOLDED_RANGES : source->name;
    uint64_t id = job_range_id(parent->range.id, name, source->domain);
    struct node *node;

    HASH_FIND(hh, tree->by_id, &id, sizeof id, node);
    if (node || HASH_COUNT(tree->by_id) >= PROFILE_MAX_ROWS)
        return node ? node : parent;
    node = memory_array(1, sizeof *node);
    node->range = (struct job_range){
        .id = id,
        .name = name,
        .domain = source->domain,
        .folded = source->record.folded,
        .depth = parent == &tree->root ? 0 : parent->range.depth + 1,
    };
    node->parent = parent;
    LL_PREPEND(parent->children, node);
    HASH_ADD(hh, tree->by_id, range.id, sizeof id, node);
    return node;
}

static void add_share(struct node *node, struct job_share share)
{
    APPEND(node->range.kernels, node->range.kernel_count, share);
    for (; node; node = node->parent) {
        node->is_listed = true;
        node->range.launches += share.launches;
        node->range.total_ns += share.total_ns;
        node->range.untraced_ns += share.untraced_ns;
    }
}

/* scale is that of skipped_launches.h. */
static struct job_share share_of(uint64_t kernel, struct record_range_row totals, double scale)
{
    uint64_t estimated_ns = MIN(totals.untraced_ns, MIN(totals.total_ns, INT64_MAX));
    uint64_t excess_ns = MIN((uint64_t)((double)estimated_ns * (1 - scale)), estimated_ns);

    return (struct job_share){ kernel, totals.launches, totals.total_ns - excess_ns,
                               totals.untraced_launches, estimated_ns - excess_ns };
}

static void add_time(struct node *node, size_t process, struct record_range_time time)
{
    if (!time.calls && !time.wall_ns)
        return;
    APPEND(node->range.times, node->range.time_count,
           (struct job_range_time){ process, time.calls, time.summed_ns, time.wall_ns, time.idle_ns,
                                    time.held_ns, time.unseen_ns });
    node->wall_ns += time.wall_ns;
    for (; node; node = node->parent)
        node->is_listed = true;
}

static void add_process(struct range_tree *tree, const struct process_state *state, size_t process,
                        uint64_t id_base, bool recent)
{
    const struct range_log *log = &state->ranges;
    struct node **nodes = memory_array(log->count, sizeof(void *));
    double scale = skipped_launches_scale(state);

    for (size_t id = 0; id < log->count; id++) {
        const struct range_log_range *range = &log->ranges[id];
        struct node *parent =
            range->record.parent == RECORD_NO_RANGE ? &tree->root : nodes[range->record.parent];

        nodes[id] = child_of(tree, parent, range);
        if (nodes[id] != parent)
            add_time(nodes[id], process,
                     recent ? range_log_recent_time(range, &state->recent) : range->time);
    }
    for (const struct range_log_row *row = log->rows; row; row = row->hh.next) {
        struct record_range_row totals =
            recent ? range_log_recent(row, &state->recent) : row->record;

        if (totals.launches)
            add_share(nodes[totals.range],
                      share_of(id_base | state->rows[totals.row].lead, totals, scale));
    }
    free(nodes);
}

static int compare_nodes(const struct node *a, const struct node *b)
{
    return THEN(ORDER(b->range.total_ns, a->range.total_ns),
                THEN(ORDER(b->wall_ns, a->wall_ns), strcmp(a->range.name, b->range.name)));
}

static int compare_shares(const void *left, const void *right)
{
    const struct job_share *a = left;
    const struct job_share *b = right;

    return THEN(ORDER(b->total_ns, a->total_ns), ORDER(a->kernel, b->kernel));
}

static int compare_rows(const void *left, const void *right)
{
    return ORDER(((const struct job_share *)left)->kernel,
                 ((const struct job_share *)right)->kernel);
}

/* Rows that have joined one have one share. */
static void sort_shares(struct job_range *range)
{
    struct job_share *shares = range->kernels;
    size_t kept = 0;

    qsort(shares, range->kernel_count, sizeof *shares, compare_rows);
    for (size_t i = 1; i < range->kernel_count; i++) {
        if (shares[i].kernel == shares[kept].kernel)
            job_share_add(&shares[kept], &shares[i]);
        else
            shares[++kept] = shares[i];
    }
    range->kernel_count = kept + 1;
    qsort(shares, range->kernel_count, sizeof *shares, compare_shares);
}

static void list_children(struct node *parent, struct profile *profile)
{
    LL_SORT(parent->children, compare_nodes);
    for (struct node *node = parent->children; node; node = node->next) {
        if (!node->is_listed)
            continue;

        struct job_range *range = &profile->ranges[profile->range_count++];
        *range = node->range;
        range->name = profile_text(profile, range->name);
        range->domain = range->domain ? profile_text(profile, range->domain) : NULL;
        if (range->kernels)
            sort_shares(range);
        list_children(node, profile);
    }
}

void range_tree_fill(const struct recording *recording, bool recent, uint64_t since_ns,
                     struct profile *profile)
{
    struct range_tree tree = { 0 };

    for (size_t i = 0, process = 0; i < recording->count; i++) {
        const struct process_state *state = &recording->files[i]->state;

        if (process_state_now_ns(state) >= since_ns)
            add_process(&tree, state, process, (uint64_t)i << 32, recent);
        process += state->started;
    }
    profile->ranges = profile_array(profile, HASH_COUNT(tree.by_id), sizeof *profile->ranges);
    list_children(&tree.root, profile);
    for (struct node *node = tree.by_id; node; node = node->hh.next) {
        profile_take(profile, node->range.kernels);
        profile_take(profile, node->range.times);
    }
    HASH_DESTROY(tree.by_id, free);
    free(tree.root.range.kernels);
}
