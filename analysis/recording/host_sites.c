#include "analysis/recording/host_sites.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/recording/skipped_launches.h"
#include "analysis/recording/stack_names.h"
#include "analysis/util/memory.h"

struct source {
    const struct process_state *state;
    size_t process;
    struct profile *profile;
    uint64_t kernel_ns;
    struct host_site *sites; /* by the id of a call */
};

static struct host_place place_of(const struct process_state *state, uint32_t stack)
{
    const struct call_frame *frame = stack_log_frame(&state->stacks, stack);
    const struct call_frame *user = frame ? frame->user : NULL;

    return user ? (struct host_place){ user->file, user->line, user->function }
                : (struct host_place){ 0 };
}

/* The caller frees them. */
static struct host_site *make_sites(const struct process_state *state)
{
    const struct host_log *log = &state->host;
    struct host_site *sites = memory_array(log->call_count, sizeof *sites);

    for (size_t id = 0; id < log->call_count; id++) {
        const struct record_host_call *call = &log->calls[id].record;

        sites[id] = (struct host_site){
            .place = place_of(state, call->stack),
            .cause = call->cause,
            .calls = call->calls,
            .total_ns = call->total_ns,
            .idle_ns = call->idle_ns,
            .host_ns = call->host_ns,
            .queued_ns = call->queued_ns,
            .exposed_ns = call->exposed_ns,
            .copy_ns = call->copy_ns,
            .reach = call->reach,
        };
    }
    for (const struct record_host_gap *gap = log->gaps; gap < log->gaps + log->gap_count; gap++)
        sites[gap->after].host_gaps = host_sum(sites[gap->after].host_gaps, gap->count);
    return sites;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct host_log_call *)left)->name,
                  ((const struct host_log_call *)right)->name);
}

/* A call from the warm-up has a record only so that a gap can name it. A cause that this build does
 * not know leaves its time unexplained. */
static bool is_shown(const struct host_site *site)
{
    return site->cause < RECORD_CAUSE_HOST &&
           (site->calls || site->idle_ns || site->host_ns || site->queued_ns);
}

/* From calls that have one name. */
static void add_function(const struct source *source, const struct host_log_call **calls,
                         size_t count)
{
    struct profile *profile = source->profile;
    struct host_site *sites = profile_array(profile, count, sizeof *sites);
    struct host_site sum = { 0 };
    size_t shown = 0;

    for (size_t i = 0; i < count; i++) {
        const struct host_site *site = &source->sites[calls[i]->record.id];

        if (is_shown(site)) {
            sites[shown++] = *site;
            host_site_add(&sum, site);
        }
    }
    if (shown)
        profile->host_functions[profile->host_function_count++] = (struct host_function){
            .process = source->process,
            .name = profile_text(profile, calls[0]->name),
            .frees = calls[0]->record.frees,
            .calls = sum.calls,
            .total_ns = sum.total_ns,
            .idle_ns = sum.idle_ns,
            .sites = sites,
            .site_count = host_sites_merge(sites, shown),
        };
}

static int compare_functions(const void *left, const void *right)
{
    const struct host_function *a = left;
    const struct host_function *b = right;

    return THEN(ORDER(b->total_ns, a->total_ns), strcmp(a->name, b->name));
}

static void add_functions(const struct source *source)
{
    const struct host_log *log = &source->state->host;
    const struct host_log_call **calls =
        memory_sorted(log->calls, log->call_count, sizeof *log->calls, compare_names);
    struct profile *profile = source->profile;
    size_t before = profile->host_function_count;

    for (size_t first = 0, end = 0; first < log->call_count; first = end) {
        while (end < log->call_count && compare_names(calls[first], calls[end]) == 0)
            end++;
        add_function(source, calls + first, end - first);
    }
    qsort(profile->host_functions + before, profile->host_function_count - before,
          sizeof *profile->host_functions, compare_functions);
    free((void *)calls);
}

static struct host_gap_end end_of(const struct source *source, uint32_t call)
{
    if (call == RECORD_NO_HOST_CALL)
        return (struct host_gap_end){ 0 };
    return (struct host_gap_end){ source->state->host.calls[call].name, source->sites[call].place };
}

/* A call that only looks a kernel up counts as loading whenever it is slow, as it is on a thread
 * that has just slept. No compiler need have run before it. */
static bool is_given_code(const struct host_log_call *call)
{
    return call->record.cause == RECORD_CAUSE_LOAD &&
           fnmatch("cu@(Func*|Kernel*|Occupancy*|*Get*|*Retain*)", call->name, FNM_EXTMATCH) != 0;
}

static struct host_gap gap_of(const struct source *source, const struct record_host_gap *record)
{
    const struct range_log *ranges = &source->state->ranges;
    bool has_range = record->range < ranges->count && !ranges->ranges[record->range].record.folded;

    return (struct host_gap){
        .process = source->process,
        .before = end_of(source, record->before),
        .after = end_of(source, record->after),
        .ends_in_load = is_given_code(&source->state->host.calls[record->after]),
        .range = has_range ? ranges->ranges[record->range].name : NULL,
        .count = record->count,
        .idle_ns = record->idle_ns,
        .longest_ns = record->longest_ns,
        .reach = record->reach,
    };
}

/* With no line, the call's name is all that tells places apart. */
static int compare_ends(const struct host_gap_end *a, const struct host_gap_end *b)
{
    int order = host_place_compare(&a->place, &b->place);

    return order || a->place.file ? order : strcmp(a->call ? a->call : "", b->call ? b->call : "");
}

static int compare_places(const struct host_gap *a, const struct host_gap *b)
{
    int order = THEN(ORDER(a->ends_in_load, b->ends_in_load), compare_ends(&a->after, &b->after));

    return order ? order : compare_ends(&a->before, &b->before);
}

static int compare_idle(const void *left, const void *right)
{
    const struct host_gap *a = left;
    const struct host_gap *b = right;

    return THEN(ORDER(b->idle_ns, a->idle_ns), compare_places(a, b));
}

static int compare_gaps(const void *left, const void *right)
{
    int order = compare_places(left, right);

    return order ? order : compare_idle(left, right);
}

/* Of gaps between the same places, the heaviest first. */
static struct host_gap sum_gaps(const struct host_gap *gaps, size_t count)
{
    struct host_gap sum = gaps[0];
    uint64_t in_range_ns = sum.idle_ns;

    for (const struct host_gap *gap = gaps + 1; gap < gaps + count; gap++) {
        sum.count = host_sum(sum.count, gap->count);
        sum.idle_ns = host_sum(sum.idle_ns, gap->idle_ns);
        sum.longest_ns = MAX(sum.longest_ns, gap->longest_ns);
        host_reach_add(&sum.reach, gap->reach);
        if (sum.range && gap->range && strcmp(sum.range, gap->range) == 0)
            in_range_ns = host_sum(in_range_ns, gap->idle_ns);
    }
    if (in_range_ns <= sum.idle_ns / 2)
        sum.range = NULL;
    return sum;
}

/* Returns the part of their idle time that is start-up. */
static uint64_t add_gaps(const struct source *source)
{
    const struct host_log *log = &source->state->host;
    struct host_gap *gaps = memory_array(log->gap_count, sizeof *gaps);
    struct profile *profile = source->profile;
    uint64_t startup_ns = 0;
    size_t count = 0;

    for (size_t id = 0; id < log->gap_count; id++)
        gaps[id] = gap_of(source, &log->gaps[id]);
    qsort(gaps, log->gap_count, sizeof *gaps, compare_gaps);
    for (size_t first = 0, end = 0; first < log->gap_count; first = end) {
        while (end < log->gap_count && compare_places(&gaps[first], &gaps[end]) == 0)
            end++;

        struct host_gap sum = sum_gaps(gaps + first, end - first);
        startup_ns =
            host_sum(startup_ns, sum.idle_ns - host_gap_steady_ns(&sum, source->kernel_ns));
        gaps[count++] = sum;
    }
    qsort(gaps, count, sizeof *gaps, compare_idle);
    for (struct host_gap *gap = gaps; gap < gaps + MIN(count, HOST_SITES_GAPS_KEPT); gap++) {
        gap->before.call = profile_text(profile, gap->before.call);
        gap->after.call = profile_text(profile, gap->after.call);
        gap->range = profile_text(profile, gap->range);
        profile->host_gaps[profile->host_gap_count++] = *gap;
    }
    free(gaps);
    return startup_ns;
}

/* Loading, and any call outside a loop. */
static uint64_t startup_in_calls(const struct source *source, size_t first_function)
{
    const struct profile *profile = source->profile;
    uint64_t startup_ns = 0;

    for (size_t i = first_function; i < profile->host_function_count; i++) {
        for (size_t k = 0; k < profile->host_functions[i].site_count; k++) {
            const struct host_site *site = &profile->host_functions[i].sites[k];

            if (site->cause == RECORD_CAUSE_LOAD ||
                !host_is_in_loop(site->calls, site->reach, source->kernel_ns))
                startup_ns = host_sum(startup_ns, site->idle_ns);
        }
    }
    return startup_ns;
}

void host_sites_add(const struct process_state *state, size_t process, struct profile *profile)
{
    struct source source = { state, process, profile, .sites = make_sites(state) };
    size_t first_function = profile->host_function_count;

    for (size_t ordinal = 0; ordinal < RECORD_MAX_DEVICES; ordinal++) {
        const struct process_device *device = state->devices[ordinal];

        if (device)
            source.kernel_ns = host_sum(source.kernel_ns, device->activity.kernel_ns);
        if (device && device->activity.untraced_ns)
            source.kernel_ns = host_sum(source.kernel_ns, skipped_launches_busy_ns(state, ordinal));
    }
    add_functions(&source);
    profile->processes[process].startup_ns =
        host_sum(add_gaps(&source), startup_in_calls(&source, first_function));
    free(source.sites);
}
