#include "analysis/model/host.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/model/call_tree.h"
#include "analysis/util/text.h"
#include "analysis/util/util.h"

#define LOOP_COUNT 8
#define LOOP_PCT   10 /* of the process's kernel time */
#define NAME_CHARS 32

const char *const host_cause_names[RECORD_CAUSE_COUNT] = {
    [RECORD_CAUSE_SYNC] = "sync",     [RECORD_CAUSE_COPY] = "copy", [RECORD_CAUSE_ALLOC] = "alloc",
    [RECORD_CAUSE_LAUNCH] = "launch", [RECORD_CAUSE_LOAD] = "load", [RECORD_CAUSE_HOST] = "host",
    [RECORD_CAUSE_QUEUED] = "queued",
};

const char *const host_cause_titles[RECORD_CAUSE_COUNT] = {
    [RECORD_CAUSE_SYNC] = "synchronising",           [RECORD_CAUSE_COPY] = "blocking copies",
    [RECORD_CAUSE_ALLOC] = "allocating and freeing", [RECORD_CAUSE_LAUNCH] = "launching",
    [RECORD_CAUSE_LOAD] = "loading and compiling",   [RECORD_CAUSE_HOST] = "host code",
    [RECORD_CAUSE_QUEUED] = "queued work waiting",
};

uint64_t host_sum(uint64_t a, uint64_t b)
{
    return MIN(MIN(a, INT64_MAX) + MIN(b, INT64_MAX), INT64_MAX);
}

static int compare_texts(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) : !a - !b;
}

int host_place_compare(const struct host_place *a, const struct host_place *b)
{
    int order = THEN(ORDER(a->line, b->line), compare_texts(a->file, b->file));

    /* A line may hold a lambda or a comprehension, which is a function of its own. */
    return order || a->file ? order : compare_texts(a->function, b->function);
}

struct phrase host_place_text(const struct host_place *place)
{
    if (!place->file && !place->function)
        return (struct phrase){ "" };
    return call_frame_place(&(struct call_frame){
        .function = place->function, .file = place->file, .line = place->line });
}

struct phrase host_gap_end_text(const struct host_gap_end *end)
{
    struct phrase text = host_place_text(&end->place);

    if (*text.text || !end->call)
        return text;
    return phrase_printf("%.*s", (int)text_prefix_bytes(end->call, NAME_CHARS), end->call);
}

void host_reach_add(struct record_reach *sum, struct record_reach more)
{
    if (!sum->first_kernel_ns ||
        (more.first_kernel_ns && more.first_kernel_ns < sum->first_kernel_ns))
        sum->first_kernel_ns = more.first_kernel_ns;
    sum->last_kernel_ns = MAX(sum->last_kernel_ns, more.last_kernel_ns);
}

void host_site_add(struct host_site *sum, const struct host_site *more)
{
    sum->calls = host_sum(sum->calls, more->calls);
    sum->total_ns = host_sum(sum->total_ns, more->total_ns);
    sum->idle_ns = host_sum(sum->idle_ns, more->idle_ns);
    sum->host_ns = host_sum(sum->host_ns, more->host_ns);
    sum->host_gaps = host_sum(sum->host_gaps, more->host_gaps);
    sum->queued_ns = host_sum(sum->queued_ns, more->queued_ns);
    sum->exposed_ns = host_sum(sum->exposed_ns, more->exposed_ns);
    sum->copy_ns = host_sum(sum->copy_ns, more->copy_ns);
    host_reach_add(&sum->reach, more->reach);
}

static int compare_sites(const void *left, const void *right)
{
    const struct host_site *a = left;
    const struct host_site *b = right;

    return THEN(ORDER(a->cause, b->cause), host_place_compare(&a->place, &b->place));
}

static int compare_idle(const void *left, const void *right)
{
    const struct host_site *a = left;
    const struct host_site *b = right;

    return THEN(ORDER(b->idle_ns, a->idle_ns), compare_sites(a, b));
}

size_t host_sites_merge(struct host_site *sites, size_t count)
{
    size_t kept = 0;

    if (!count)
        return 0;
    qsort(sites, count, sizeof *sites, compare_sites);
    for (size_t i = 1; i < count; i++) {
        if (compare_sites(&sites[kept], &sites[i]) == 0)
            host_site_add(&sites[kept], &sites[i]);
        else
            sites[++kept] = sites[i];
    }
    qsort(sites, kept + 1, sizeof *sites, compare_idle);
    return kept + 1;
}

bool host_is_in_loop(uint64_t count, struct record_reach reach, uint64_t process_kernel_ns)
{
    double within_ns = (double)reach.last_kernel_ns - (double)reach.first_kernel_ns;

    return count >= LOOP_COUNT && 100 * within_ns >= LOOP_PCT * (double)process_kernel_ns;
}

uint64_t host_gap_steady_ns(const struct host_gap *gap, uint64_t process_kernel_ns)
{
    uint64_t others_ns = gap->idle_ns - MIN(gap->longest_ns, gap->idle_ns);

    if (gap->ends_in_load || !host_is_in_loop(gap->count, gap->reach, process_kernel_ns))
        return 0;
    return MIN(others_ns + others_ns / (gap->count - 1), gap->idle_ns);
}
