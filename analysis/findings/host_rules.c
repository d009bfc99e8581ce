#include "analysis/findings/host_rules.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/findings/rules.h"
#include "analysis/model/job.h"

/* Of the steady time. */
#define HOST_GAP_PCT 10
#define LEAST_PCT    2
/* Of the time that the GPU is busy or idle for that reason, so that a worse fault hides none. */
#define FETCH_PCT 5
#define SYNC_PCT  15 /* a wait that fetches nothing is often a benchmark's, which needs it */
#define ALLOC_PCT 5

#define LEAST_NS    5e6 /* less is within the noise of a run */
#define RANGE_CHARS 40

enum {
    MOST_OF_A_RULE = 3,
    NAMED_SITES = 2,
};

#define TIME_THE_LOOP "The GPU should be idle for less of the time. Time the loop, without warptop."

/* One process, over all its GPUs. */
struct subject {
    struct profile *profile;
    size_t process;
    struct job_activity steady; /* traced; its span leaves out start-up and warptop's costs */
    uint64_t whole_kernel_ns;   /* with the estimate for untraced launches */
    double fetches;             /* copies to the host */
    double untimed_ns;          /* in kernels with no times, which look like gaps */
    const struct host_function *functions;
    size_t function_count;
};

/* Call sites by place, whatever their function, with the heaviest first. */
struct sites {
    struct host_site *list;
    size_t count;
    struct host_site sum;
};

/* weigh returns false to leave a site out, and may set its idle_ns. The caller frees the list. */
static struct sites gather(const struct subject *subject,
                           bool (*weigh)(const struct host_function *, struct host_site *))
{
    struct sites sites = { 0 };
    size_t kept = 0;

    for (size_t i = 0; i < subject->function_count; i++) {
        for (size_t k = 0; k < subject->functions[i].site_count; k++) {
            struct host_site site = subject->functions[i].sites[k];

            if (!weigh(&subject->functions[i], &site))
                continue;
            site.cause = RECORD_CAUSE_HOST;
            APPEND(sites.list, sites.count, site);
        }
    }
    if (!sites.list)
        return sites;
    sites.count = host_sites_merge(sites.list, sites.count);
    for (size_t i = 0; i < sites.count; i++) {
        if (!host_is_in_loop(sites.list[i].calls, sites.list[i].reach, subject->whole_kernel_ns))
            continue;
        host_site_add(&sites.sum, &sites.list[i]);
        sites.list[kept++] = sites.list[i];
    }
    sites.count = kept;
    return sites;
}

static bool weigh_wait(const struct host_function *function, struct host_site *site)
{
    (void)function;
    site->idle_ns = site->exposed_ns;
    return site->cause == RECORD_CAUSE_SYNC || site->cause == RECORD_CAUSE_COPY;
}

static bool weigh_allocation(const struct host_function *function, struct host_site *site)
{
    return site->cause == RECORD_CAUSE_ALLOC && !function->frees;
}

static bool weigh_free(const struct host_function *function, struct host_site *site)
{
    site->idle_ns = host_sum(site->idle_ns, site->exposed_ns);
    return site->cause == RECORD_CAUSE_ALLOC && function->frees;
}

static bool weigh_launch(const struct host_function *function, struct host_site *site)
{
    site->idle_ns = host_sum(site->idle_ns, site->host_gaps ? 0 : site->host_ns);
    return strstr(function->name, "Launch");
}

static bool weigh_copy(const struct host_function *function, struct host_site *site)
{
    (void)function;
    site->idle_ns = site->copy_ns;
    return site->copy_ns;
}

static struct phrase duration(double ns)
{
    return text_figure(ns, METRIC_UNIT_NS);
}

/* " at train.py:22", " in main()", or nothing. */
static struct phrase at(const struct host_place *place)
{
    struct phrase text = host_place_text(place);

    return *text.text ? phrase_printf(" %s %s", place->file ? "at" : "in", text.text) : text;
}

static void set_place(struct finding *finding, const struct host_place *place)
{
    finding->file = place->file;
    finding->line = place->line;
}

static bool is_python(const struct host_place *place)
{
    const char *suffix = place->file ? strrchr(place->file, '.') : NULL;

    return suffix && strcmp(suffix, ".py") == 0;
}

static double steady_pct(const struct subject *subject, double ns)
{
    return 100 * ns / (double)subject->steady.span_ns;
}

/* What is sure to be idle, of so much; or 0 if that is too little beside the GPU's work. */
static double at_stake(const struct subject *subject, uint64_t idle_ns, double least_pct)
{
    double ns = (double)idle_ns - subject->untimed_ns;
    double busy_ns = (double)subject->steady.kernel_ns + (double)subject->steady.copy_only_ns;

    return ns >= LEAST_NS && 100 * ns >= least_pct * (busy_ns + ns) &&
                   steady_pct(subject, ns) >= LEAST_PCT
               ? ns
               : 0;
}

static bool is_same_place(const struct finding *a, const struct finding *b)
{
    return a->line == b->line &&
           (a->file && b->file ? strcmp(a->file, b->file) == 0 : a->file == b->file);
}

/* Gaps are seen only while the trace is on. Untraced launches are taken to have had as many. */
static void extrapolate(const struct subject *subject, double stake_ns, struct finding *finding)
{
    double times = (double)subject->whole_kernel_ns / (double)subject->steady.kernel_ns;
    struct job_activity whole = {
        .span_ns = (uint64_t)fmin(times * (double)subject->steady.span_ns, 0x1p62),
        .kernel_ns = subject->whole_kernel_ns,
    };

    finding->stake_ns = (uint64_t)fmin(times * stake_ns, 0x1p62);
    speedup_of_program(&whole, times * stake_ns, finding);
    if (subject->whole_kernel_ns > subject->steady.kernel_ns)
        finding->evidence =
            rule_printf(subject, "%s Gaps are of the traced time only.", finding->evidence);
}

/* The ranks of a job do much the same, so for each line the one with most at stake speaks for all.
 */
static void report(const struct subject *subject, struct finding *finding, double stake_ns,
                   struct finding **list, size_t *count)
{
    struct finding *same = NULL, *least = NULL;
    size_t alike = 0;

    finding->is_problem = true;
    finding->check = TIME_THE_LOOP;
    extrapolate(subject, stake_ns, finding);
    for (size_t i = 0; i < *count; i++) {
        struct finding *each = &(*list)[i];

        if (strcmp(each->id, finding->id) != 0)
            continue;
        alike++;
        same = is_same_place(each, finding) ? each : same;
        least = !least || each->stake_ns < least->stake_ns ? each : least;
    }

    struct finding *rival = same ? same : alike >= MOST_OF_A_RULE ? least : NULL;
    if (!rival)
        APPEND(*list, *count, *finding);
    else if (finding->stake_ns > rival->stake_ns)
        *rival = *finding;
}

/* " between a.py:24 and a.py:19", with as much as is known. */
static const char *between(const struct subject *subject, const struct host_gap *gap)
{
    struct phrase before = host_gap_end_text(&gap->before), after = host_gap_end_text(&gap->after);

    if (*before.text && *after.text && strcmp(before.text, after.text) != 0)
        return rule_printf(subject, " between %s and %s", before.text, after.text);
    return *after.text ? rule_printf(subject, " before %s", after.text) : "";
}

static void host_gap(const struct subject *subject, const struct host_gap *gap,
                     struct finding **list, size_t *count)
{
    double ns = at_stake(subject, host_gap_steady_ns(gap, subject->whole_kernel_ns), 0);
    struct finding finding = { "host-gap", .title = "The GPU waits for the program's own code." };

    if (!(steady_pct(subject, ns) >= HOST_GAP_PCT))
        return;

    const char *range =
        gap->range ? rule_printf(subject, ", in the range %.*s",
                                 (int)text_prefix_bytes(gap->range, RANGE_CHARS), gap->range)
                   : "";
    set_place(&finding, &gap->after.place);
    finding.evidence = rule_printf(
        subject,
        "%s times, it is idle for about %s while the host works%s%s. That is %s of the time, "
        "start-up apart.",
        text_count(gap->count).text, duration(ns / (double)gap->count).text, between(subject, gap),
        range, rule_pct(steady_pct(subject, ns)).text);
    finding.advice =
        is_python(&gap->after.place)
            ? "Shorten that work, or do it while the GPU is busy: prepare the next input ahead, as "
              "a DataLoader does with num_workers, and leave results to another thread."
            : "Shorten that work, or do it while the GPU is busy: queue the next launches before "
              "it, or give it to another thread.";
    report(subject, &finding, ns, list, count);
}

/* A sentence for each other place that matters. */
static const char *name_sites(const struct subject *subject, const struct sites *sites)
{
    struct strbuf text = { 0 };

    for (size_t i = 1; i < MIN(sites->count, 1 + NAMED_SITES); i++) {
        const struct host_site *site = &sites->list[i];
        double pct = 100 * (double)site->idle_ns / (double)sites->sum.idle_ns;

        if (pct >= 10 && *at(&site->place).text)
            strbuf_printf(&text, " Waits%s cause %s of that.", at(&site->place).text,
                          rule_pct(pct).text);
    }
    return profile_take(subject->profile, strbuf_take(&text));
}

/* Tracing widens short gaps, and those that follow a wait are exposed by it. Its cost is taken out
 * of the other short gaps first. */
static uint64_t exposed_ns_of(const struct subject *subject, const struct sites *waits)
{
    uint64_t exposed_ns = waits->sum.idle_ns;
    uint64_t tracing_ns = job_tracing_ns(subject->profile, subject->process);
    uint64_t others_ns =
        subject->steady.short_gap_ns - MIN(exposed_ns, subject->steady.short_gap_ns);

    return exposed_ns - MIN(tracing_ns - MIN(others_ns, tracing_ns), exposed_ns);
}

/* This and the next return the traced time at stake. */
static double sync_in_loop(const struct subject *subject, struct finding **list, size_t *count)
{
    struct sites waits = gather(subject, weigh_wait);
    bool fetches = subject->fetches >= (double)waits.sum.calls / 2;
    double ns = at_stake(subject, exposed_ns_of(subject, &waits), fetches ? FETCH_PCT : SYNC_PCT);
    struct finding finding = { "sync-in-loop", .title = "A loop keeps waiting for the GPU." };

    /* Otherwise the copies themselves are the fault. */
    if (waits.count && ns > (double)waits.sum.copy_ns) {
        const struct host_place *place = &waits.list->place;

        set_place(&finding, place);
        finding.evidence = rule_printf(
            subject,
            "It waits %s times%s. Each wait empties the queue, and the GPU is idle until more work "
            "comes: %s in all, or %s of the time, start-up apart.%s",
            text_count(waits.list->calls).text, at(place).text, duration(ns).text,
            rule_pct(steady_pct(subject, ns)).text, name_sites(subject, &waits));
        finding.advice =
            !fetches ? "Wait once, after the loop: a stream keeps its work in order without that. "
                       "To time launches, record events and read them at the end."
            : is_python(place)
                ? "Keep the values on the GPU, and fetch them together or less often. Each "
                  ".item(), .cpu(), float() or test of a GPU value waits."
                : "Keep the values on the GPU, and fetch them together or less often; or copy them "
                  "with cudaMemcpyAsync to pinned memory, and read them a step later.";
        report(subject, &finding, ns, list, count);
    }
    free(waits.list);
    return finding.is_problem ? ns : 0;
}

/* A caching allocator that is still growing frees nothing. */
static double alloc_in_loop(const struct subject *subject, struct finding **list, size_t *count)
{
    struct sites allocations = gather(subject, weigh_allocation);
    struct sites frees = gather(subject, weigh_free);
    double ns = at_stake(subject, host_sum(allocations.sum.idle_ns, frees.sum.idle_ns), ALLOC_PCT);
    struct finding finding = { "alloc-in-loop", .title = "A loop allocates and frees memory." };

    if (allocations.count && frees.count && ns > 0) {
        const struct host_place *place = &allocations.list->place;

        set_place(&finding, place);
        finding.evidence = rule_printf(
            subject,
            "It allocates %s times%s and frees %s times%s. The GPU is idle for %s because of "
            "%s, or %s of the time, start-up apart.",
            text_count(allocations.list->calls).text, at(place).text,
            text_count(frees.list->calls).text, at(&frees.list->place).text, duration(ns).text,
            allocations.count + frees.count > 2 ? "those and others like them" : "that",
            rule_pct(steady_pct(subject, ns)).text);
        finding.advice =
            is_python(place)
                ? "Let the framework's pool keep its memory: do not empty it in the loop, as "
                  "empty_cache() does. If it frees by itself, it is short of memory."
                : "Allocate once, before the loop, and use the buffer again. If its size varies, "
                  "use cudaMallocAsync, with a pool whose release threshold keeps the memory.";
        report(subject, &finding, ns, list, count);
    }
    free(allocations.list);
    free(frees.list);
    return finding.is_problem ? ns : 0;
}

/* One for each process. The caller frees them. */
static struct subject *make_subjects(struct profile *profile)
{
    struct subject *subjects = memory_array(MAX(profile->process_count, 1), sizeof *subjects);

    for (size_t i = 0; i < profile->activity_count; i++) {
        const struct job_activity *activity = &profile->activities[i];
        struct subject *subject = &subjects[activity->process];
        uint64_t unknown_ns = host_sum(activity->untraced_ns, (uint64_t)MAX(activity->held_ns, 0));

        subject->steady.span_ns = host_sum(subject->steady.span_ns,
                                           activity->span_ns - MIN(unknown_ns, activity->span_ns));
        subject->steady.kernel_ns = host_sum(subject->steady.kernel_ns, activity->kernel_ns);
        subject->steady.copy_only_ns =
            host_sum(subject->steady.copy_only_ns, activity->copy_only_ns);
        subject->steady.short_gap_ns =
            host_sum(subject->steady.short_gap_ns, activity->short_gap_ns);
        subject->whole_kernel_ns = host_sum(subject->whole_kernel_ns,
                                            job_activity_extrapolated(profile, activity).kernel_ns);
        subject->fetches += (double)activity->copies[RECORD_COPY_TO_HOST].count;
    }
    for (size_t i = 0; i < profile->kernel_count; i++) {
        const struct profile_kernel *kernel = &profile->kernels[i];
        double untimed = (double)kernel->launches - (double)kernel->timed_launches -
                         (double)kernel->untraced_launches - (double)kernel->capture.launches;

        if (untimed > 0)
            subjects[kernel->process].untimed_ns += untimed * (double)kernel->max_ns;
    }
    for (size_t i = 0; i < profile->host_function_count; i++) {
        struct subject *subject = &subjects[profile->host_functions[i].process];

        if (!subject->functions)
            subject->functions = &profile->host_functions[i];
        subject->function_count +=
            subject->functions + subject->function_count == &profile->host_functions[i];
    }
    for (size_t i = 0; i < profile->process_count; i++) {
        struct job_activity *steady = &subjects[i].steady;

        subjects[i].profile = profile;
        subjects[i].process = i;
        steady->span_ns -= MIN(profile->processes[i].startup_ns, steady->span_ns);
        steady->span_ns -= MIN(job_tracing_ns(profile, i), steady->span_ns);
        steady->span_ns = MAX(steady->span_ns, steady->kernel_ns);
    }
    return subjects;
}

/* Work that has no record looks like a gap. */
static bool can_judge(const struct subject *subject)
{
    const struct profile *profile = subject->profile;

    return subject->steady.kernel_ns && !profile->device_launched_count &&
           !profile->processes[subject->process].lost_records;
}

double *host_rules_apply(struct profile *profile, struct finding **list, size_t *count)
{
    struct subject *subjects = make_subjects(profile);
    double *exposed_ns = memory_array(MAX(profile->process_count, 1), sizeof *exposed_ns);

    for (size_t i = 0; i < profile->process_count; i++) {
        if (!can_judge(&subjects[i]))
            continue;
        exposed_ns[i] = sync_in_loop(&subjects[i], list, count);
        exposed_ns[i] += alloc_in_loop(&subjects[i], list, count);
    }
    for (size_t i = 0; i < profile->host_gap_count; i++) {
        const struct host_gap *gap = &profile->host_gaps[i];

        if (can_judge(&subjects[gap->process]))
            host_gap(&subjects[gap->process], gap, list, count);
    }
    free(subjects);
    return exposed_ns;
}

void host_rules_place(struct profile *profile, size_t process, enum host_rules_work work,
                      struct finding *finding)
{
    struct subject *subjects = make_subjects(profile);
    struct sites sites =
        gather(&subjects[process], work == HOST_RULES_COPIES ? weigh_copy : weigh_launch);

    if (sites.count && *at(&sites.list->place).text) {
        if (sites.list->place.file)
            set_place(finding, &sites.list->place);
        finding->evidence = rule_printf(
            &subjects[process], "%s The %s%s cost most.", finding->evidence,
            work == HOST_RULES_COPIES ? "copies" : "launches", at(&sites.list->place).text);
    }
    free(sites.list);
    free(subjects);
}
