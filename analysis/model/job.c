#include "analysis/model/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/util/hash.h"
#include "analysis/util/memory.h"
#include "analysis/util/text.h"

/* Parts of a range's wall time. */
#define LEAST_SEEN      0.1
#define NEARLY_ALL_SEEN 0.99

#define SHORT_UUID_CHARS (sizeof "GPU-5f2c81aa" - 1)

const char *const job_kind_names[JOB_KIND_COUNT] = {
    [RECORD_COPY_TO_DEVICE] = "to_device",
    [RECORD_COPY_TO_HOST] = "to_host",
    [RECORD_COPY_ON_DEVICE] = "on_device",
    [RECORD_COPY_BETWEEN_DEVICES] = "between_devices",
    [RECORD_COPY_MEMSET] = "memset",
    [JOB_KERNEL] = "kernel",
    [JOB_RANGE] = "range",
    [JOB_WAIT] = "wait",
    [JOB_HOLD] = "hold",
    [JOB_PAUSE] = "untraced",
};

const char *const job_kind_titles[JOB_KIND_COUNT] = {
    [RECORD_COPY_TO_DEVICE] = "copy to GPU",
    [RECORD_COPY_TO_HOST] = "copy to host",
    [RECORD_COPY_ON_DEVICE] = "copy within GPU",
    [RECORD_COPY_BETWEEN_DEVICES] = "copy between GPUs",
    [RECORD_COPY_MEMSET] = "memset",
    [JOB_KERNEL] = "kernel",
    [JOB_RANGE] = "ranges",
    [JOB_WAIT] = "waiting",
    [JOB_HOLD] = "held",
    [JOB_PAUSE] = "untraced",
};

struct job_tracing job_tracing(const struct profile *profile)
{
    struct job_tracing tracing = { 0 };

    for (size_t i = 0; i < profile->process_count; i++) {
        const struct profile_process *process = &profile->processes[i];
        double pct = 100 * (double)process->tracing_ns / (double)MAX(process->elapsed_ns, 1);

        if (process->tracing_measured && pct < 100) {
            tracing.is_measured = true;
            tracing.time_pct = MAX(tracing.time_pct, pct);
        } else {
            tracing.may_be_notable |= pct > JOB_NOTABLE_TRACING_PCT;
        }
    }
    tracing.slowdown_pct = 100 * tracing.time_pct / (100 - tracing.time_pct);
    return tracing;
}

uint64_t job_tracing_ns(const struct profile *profile, size_t process)
{
    return process < profile->process_count ? profile->processes[process].tracing_ns : 0;
}

bool job_is_partly_traced(const struct profile *profile)
{
    return job_traced_pct(profile) < 100;
}

double job_traced_pct(const struct profile *profile)
{
    double most = 0;

    for (size_t i = 0; i < profile->process_count; i++) {
        const struct profile_process *process = &profile->processes[i];

        most = MAX(most, (double)process->untraced_ns / (double)MAX(process->elapsed_ns, 1));
    }
    return 100 * (1 - MIN(most, 1));
}

bool job_ranges_are_traced_only(const struct profile *profile)
{
    return job_is_partly_traced(profile) && !profile->ranges_hold_untraced;
}

uint64_t job_ranged_kernel_ns(const struct profile *profile)
{
    uint64_t lacking_ns = profile->ranges_hold_untraced ? 0 : profile->untraced_kernel_ns;

    return profile->kernel_ns - MIN(lacking_ns, profile->kernel_ns);
}

static void move_time(uint64_t *from_ns, uint64_t *to_ns, double wanted_ns)
{
    uint64_t ns = wanted_ns < (double)*from_ns ? (uint64_t)wanted_ns : *from_ns;

    *from_ns -= ns;
    *to_ns += ns;
}

/* The traced time holds all of start-up, so it is no fair sample of the rest. Counted launches are:
 * they bring their kernels' time and their gaps, less what tracing added to those, and what is left
 * was idle. */
struct job_activity job_activity_extrapolated(const struct profile *profile,
                                              const struct job_activity *activity)
{
    struct job_activity whole = *activity;
    double kernel_ns = (double)activity->untraced_kernel_ns;
    double copy_ns = (double)activity->untraced_copy_ns;
    uint64_t gap_ns = activity->short_gap_ns;

    if (activity->untraced_kernel_ns) {
        gap_ns -= MIN(job_tracing_ns(profile, activity->process), gap_ns);
    } else {
        double traced_ns = (double)activity->span_ns - (double)activity->untraced_ns;
        double times = (double)activity->untraced_ns / MAX(traced_ns, 1);

        kernel_ns = times * (double)activity->kernel_ns;
        copy_ns = times * (double)activity->copy_only_ns;
    }
    move_time(&whole.untraced_ns, &whole.kernel_ns, kernel_ns);
    move_time(&whole.untraced_ns, &whole.copy_only_ns, copy_ns);
    move_time(&whole.untraced_ns, &whole.short_gap_ns,
              (double)gap_ns * kernel_ns / (double)MAX(activity->kernel_ns, 1));
    whole.long_gap_ns += whole.untraced_ns;
    whole.untraced_ns = whole.untraced_kernel_ns = whole.untraced_copy_ns = 0;
    return whole;
}

bool job_count_is_estimated(const struct profile_kernel *kernel)
{
    return kernel->untraced_launches > kernel->counted_launches;
}

bool job_any_count_is_estimated(const struct profile *profile)
{
    for (size_t i = 0; i < profile->kernel_count; i++)
        if (job_count_is_estimated(&profile->kernels[i]))
            return true;
    return false;
}

const struct job_activity *job_activity_of(const struct profile *profile,
                                           const struct profile_kernel *kernel)
{
    for (size_t i = 0; i < profile->activity_count; i++) {
        const struct job_activity *activity = &profile->activities[i];

        if (activity->process == kernel->process && activity->device == kernel->device)
            return activity;
    }
    return NULL;
}

const char *job_undercount(const struct profile *profile, const struct profile_kernel *kernel)
{
    if (kernel->process >= profile->process_count)
        return NULL;

    const struct profile_process *process = &profile->processes[kernel->process];
    if (process->stopped)
        return "collection stopped before its process ended, so its last launches may be missing";
    if (process->state == PROFILE_CUT_SHORT)
        return "its process ended without warning, so its last launches may be missing";
    return process->lost_records ? "its process lost records, which may have been of this kernel"
                                 : NULL;
}

const char *job_launches_mark(bool undercounted, bool estimated)
{
    return undercounted ? JOB_UNDERCOUNT_MARK : estimated ? JOB_ESTIMATE_MARK : "";
}

const char *job_cupti_note(const struct profile *profile)
{
    for (size_t i = 0; i < profile->process_count; i++)
        if (profile->processes[i].cupti_note)
            return profile->processes[i].cupti_note;
    return NULL;
}

bool job_was_attached(const struct profile *profile)
{
    for (size_t i = 0; i < profile->process_count; i++)
        if (profile->processes[i].attached)
            return true;
    return false;
}

bool job_span_is_unknown(const struct profile *profile, const struct job_activity *activity)
{
    return !activity->span_ns && profile->processes[activity->process].attached &&
           profile->kernel_count;
}

bool job_leaves_out_warmup(const struct profile *profile)
{
    for (size_t i = 0; i < profile->process_count; i++)
        if (profile->processes[i].warmup.elapsed_ns)
            return true;
    return false;
}

const char *job_problem(const struct profile *profile)
{
    for (size_t i = 0; i < profile->process_count; i++) {
        if (profile->processes[i].problem)
            return profile->processes[i].problem;
    }
    return NULL;
}

uint64_t job_untimed(const struct profile_kernel *kernel)
{
    uint64_t accounted =
        kernel->timed_launches + kernel->capture.launches + kernel->untraced_launches;

    return kernel->launches > accounted ? kernel->launches - accounted : 0;
}

void job_share_add(struct job_share *sum, const struct job_share *more)
{
    sum->launches += more->launches;
    sum->total_ns += more->total_ns;
    sum->untraced_launches += more->untraced_launches;
    sum->untraced_ns += more->untraced_ns;
}

size_t job_range_end(const struct profile *profile, size_t range)
{
    size_t end = range + 1;

    while (end < profile->range_count && profile->ranges[end].depth > profile->ranges[range].depth)
        end++;
    return end;
}

char *job_range_path(const struct profile *profile, size_t range)
{
    char *path = memory_strdup(profile->ranges[range].name);

    for (uint32_t depth = profile->ranges[range].depth; depth > 0;) {
        if (profile->ranges[--range].depth >= depth)
            continue;

        char *longer = memory_printf("%s/%s", profile->ranges[range].name, path);
        free(path);
        path = longer;
        depth--;
    }
    return path;
}

uint64_t job_range_id(uint64_t parent, const char *name, const char *domain)
{
    uint64_t id = hash_bytes(parent, name, strlen(name));

    return domain ? hash_bytes(~id, domain, strlen(domain)) : id;
}

/* A snapshot stores no more than INT64_MAX. */
static void add_capped(uint64_t *sum, uint64_t more)
{
    *sum += MIN(more, INT64_MAX - *sum);
}

struct job_range_time job_range_time(const struct job_range *range)
{
    struct job_range_time sum = { 0 };

    for (size_t i = 0; i < range->time_count; i++) {
        const struct job_range_time *time = &range->times[i];

        add_capped(&sum.calls, time->calls);
        add_capped(&sum.summed_ns, time->summed_ns);
        add_capped(&sum.wall_ns, time->wall_ns);
        add_capped(&sum.idle_ns, time->idle_ns);
        add_capped(&sum.held_ns, time->held_ns);
        add_capped(&sum.unseen_ns, time->unseen_ns);
    }
    return sum;
}

bool job_ranges_are_timed(const struct profile *profile)
{
    for (size_t i = 0; i < profile->range_count; i++) {
        if (profile->ranges[i].time_count)
            return true;
    }
    return false;
}

struct reading job_range_idle_ns(const struct job_range *range)
{
    struct job_range_time time = job_range_time(range);
    double wall_ns = (double)time.wall_ns;
    double seen_ns = wall_ns - (double)MIN(time.unseen_ns, time.wall_ns);
    double idle_ns = MIN((double)time.idle_ns, seen_ns);

    if (!range->time_count || seen_ns < LEAST_SEEN * wall_ns)
        return (struct reading){ .why = "the trace missed most of the time in this range" };
    if (seen_ns >= NEARLY_ALL_SEEN * wall_ns)
        return (struct reading){ .source = READING_EXACT, .value = idle_ns };
    return (struct reading){ .source = READING_SAMPLED, .value = idle_ns * wall_ns / seen_ns };
}

static int compare_labels(const void *a, const void *b)
{
    return strcmp(((const struct profile_process *)a)->label,
                  ((const struct profile_process *)b)->label);
}

static char *by_pid(const struct profile_process *process, bool with_host)
{
    return with_host && process->host ? memory_printf("%s pid %d", process->host, process->pid)
                                      : memory_printf("pid %d", process->pid);
}

/* A rank's children inherit it, a restarted job repeats it, and containers repeat pids. */
static void tell_apart(struct profile *profile, bool with_host, bool by_number)
{
    size_t count = profile->process_count;
    struct profile_process **sorted =
        memory_sorted(profile->processes, count, sizeof **sorted, compare_labels);

    for (size_t first = 0, end; first < count; first = end) {
        const char *shared = sorted[first]->label;

        for (end = first + 1; end < count && strcmp(sorted[end]->label, shared) == 0;)
            end++;
        for (size_t i = first; i < end && end - first > 1; i++) {
            char *pid = by_pid(sorted[i], with_host);

            if (by_number)
                sorted[i]->label =
                    profile_take(profile, memory_printf("%s #%zu", shared, i - first + 1));
            else if (sorted[i]->rank >= 0)
                sorted[i]->label = profile_take(profile, memory_printf("%s %s", shared, pid));
            free(pid);
        }
    }
    free(sorted);
}

void job_label_processes(struct profile *profile)
{
    const char *host = NULL;
    bool with_host = false;

    for (size_t i = 0; i < profile->process_count; i++) {
        const char *its = profile->processes[i].host;

        with_host |= host && its && strcmp(host, its) != 0;
        host = its ? its : host;
    }
    for (size_t i = 0; i < profile->process_count; i++) {
        struct profile_process *process = &profile->processes[i];

        process->label =
            profile_take(profile, process->rank >= 0 ? memory_printf("rank %d", process->rank)
                                                     : by_pid(process, with_host));
    }
    tell_apart(profile, with_host, false);
    tell_apart(profile, with_host, true);
}

static int compare_hosts(const struct profile_device *a, const struct profile_device *b)
{
    return strcmp(a->host ? a->host : "", b->host ? b->host : "");
}

bool job_spans_hosts(const struct profile *profile)
{
    for (size_t i = 1; i < profile->device_count; i++) {
        if (compare_hosts(&profile->devices[0], &profile->devices[i]) != 0)
            return true;
    }
    return false;
}

char *job_device_label(int32_t smi_index, const char *uuid)
{
    if (smi_index >= 0)
        return memory_printf("GPU %d", smi_index);
    return memory_printf("%.*s", (int)text_prefix_bytes(*uuid ? uuid : "GPU", SHORT_UUID_CHARS),
                         *uuid ? uuid : "GPU");
}

static int compare_numbers(const void *left, const void *right)
{
    const struct profile_device *a = left;
    const struct profile_device *b = right;

    return THEN(compare_hosts(a, b), ORDER(a->smi_index, b->smi_index));
}

/* MIG instances share their GPU's number, and containers with one host name each count from 0. */
void job_label_devices(struct profile *profile)
{
    size_t count = profile->device_count;
    struct profile_device **sorted =
        memory_sorted(profile->devices, count, sizeof **sorted, compare_numbers);
    bool with_hosts = job_spans_hosts(profile);

    for (size_t i = 0; i < count; i++) {
        struct profile_device *device = sorted[i];
        bool shared = (i > 0 && compare_numbers(sorted[i - 1], device) == 0) ||
                      (i + 1 < count && compare_numbers(device, sorted[i + 1]) == 0);
        struct strbuf label = { 0 };

        device->is_numbered = device->smi_index >= 0 && !shared;
        if (with_hosts && device->host)
            strbuf_printf(&label, "%s ", device->host);
        strbuf_add(&label,
                   profile_take(profile, job_device_label(device->smi_index, device->uuid)));
        if (device->smi_index >= 0 && shared)
            strbuf_printf(&label, " (%s)",
                          (char *)profile_take(profile, job_device_label(-1, device->uuid)));
        device->label = profile_take(profile, label.text);
    }
    free(sorted);
}

bool job_has_process(const struct profile *profile, enum profile_state state)
{
    for (size_t i = 0; i < profile->process_count; i++) {
        if (profile->processes[i].state == state)
            return true;
    }
    return false;
}
