#include "analysis/output/text/notices.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/model/job.h"
#include "analysis/model/phrases.h"
#include "analysis/output/text/job_phrases.h"
#include "analysis/util/memory.h"

#define STUCK_NS       5e9 /* setting a capture up can take a second or two */
#define STUCK_LAUNCHES 3   /* times the kernel's longest launch, on top */

enum {
    MOST_FAILURES = 4,
    MOST_DEVICE_LAUNCHED = 3,
    MOST_CUT_SHORT = 8,
};

static void add_problem(struct doc *doc, const char *part, const char *problem)
{
    if (problem)
        doc_labelled(doc, DOC_NOTICE, part, "%s", problem);
}

static void add_stuck_capture(struct doc *doc, const struct profile *profile)
{
    for (size_t i = 0; i < profile->kernel_count; i++) {
        const struct profile_kernel *kernel = &profile->kernels[i];
        double waited_ns = (double)kernel->capture.unreturned_ns;

        if (waited_ns < STUCK_NS + STUCK_LAUNCHES * (double)kernel->max_ns)
            continue;
        doc_block(
            doc, DOC_NOTICE,
            "The exact capture of %s has not returned for %s. A captured kernel runs alone, "
            "so one that waits for another kernel or for the host never ends. If it does "
            "that, stop the program, and do not capture it: --kernel picks others for --exact.",
            profile->functions[kernel->function].label,
            text_figure(waited_ns, METRIC_UNIT_NS).text);
        return;
    }
}

static void add_failures(struct doc *doc, const struct profile *profile)
{
    for (size_t i = 0; i < MIN(profile->failure_count, MOST_FAILURES); i++) {
        const struct job_failure *failure = &profile->failures[i];

        doc_block(doc, DOC_NOTICE, "The driver refused %s of %s %s",
                  phrase_counted(failure->count, "launch", "launches").text,
                  *failure->name ? failure->name : "a kernel",
                  phrase_shape(&(struct profile_kernel){ .shape = failure->shape }).text);
        if (profile->process_count > 1)
            doc_add(doc, " in %s", profile->processes[failure->process].label);
        doc_add(doc, ". %s", failure->why);
    }
    if (profile->failure_count > MOST_FAILURES)
        doc_add(doc, " (And %s; the JSON report has them all.)",
                phrase_counted(profile->failure_count - MOST_FAILURES, "more shape", "more shapes")
                    .text);
}

static void add_device_launched(struct doc *doc, const struct profile *profile)
{
    const char *named[MOST_DEVICE_LAUNCHED + 1];
    size_t count = 0;

    doc_block(doc, DOC_NOTICE, "Seen in stall samples but never traced: ");
    for (size_t i = 0; i < profile->device_launched_count && count <= MOST_DEVICE_LAUNCHED; i++) {
        size_t at = 0;

        named[count] = profile->device_launched[i].name;
        while (strcmp(named[at], named[count]) != 0)
            at++;
        if (at == count)
            doc_add_listed(doc, &count, MOST_DEVICE_LAUNCHED, named[at]);
    }
    doc_add(doc,
            "%s. Kernels launched from the GPU have no row, so launches and GPU time are "
            "undercounted, and their work may show in the figures of others.",
            count > MOST_DEVICE_LAUNCHED ? " and more" : "");
}

static void add_missing_launches(struct doc *doc, const struct profile *profile)
{
    uint64_t untimed = 0;

    add_problem(doc, "", doc_keep(doc, job_phrase_left_out(profile)));
    add_failures(doc, profile);
    if (profile->device_launched_count)
        add_device_launched(doc, profile);
    for (size_t i = 0; i < profile->kernel_count; i++)
        untimed += job_untimed(&profile->kernels[i]);
    if (untimed)
        doc_block(doc, DOC_NOTICE, "%s came without times, so GPU time is undercounted.",
                  phrase_counted(untimed, "launch", "launches").text);
}

static void add_cut_short(struct doc *doc, const struct profile *profile)
{
    size_t count = 0;

    for (size_t i = 0; i < profile->process_count; i++) {
        if (profile->processes[i].state != PROFILE_CUT_SHORT)
            continue;
        if (!count)
            doc_begin(doc, DOC_NOTICE, "");
        doc_add_listed(doc, &count, MOST_CUT_SHORT, profile->processes[i].label);
    }
    doc_end_listed(doc, count, MOST_CUT_SHORT);
    if (count)
        doc_add(doc, " ended without warning, so %s last launches may be missing",
                count > 1 ? "their" : "its");
}

/* The processes of a job, and the GPUs of a machine, mostly share their problem. */
struct problems {
    bool singly;
    struct problem {
        const char *text;
        const char *first; /* the label of the first that has it */
        size_t others;
    } * list;
    size_t count;
};

static void note_problem(struct problems *problems, const char *label, const char *text)
{
    size_t at = problems->singly ? problems->count : 0;

    if (!text)
        return;
    while (at < problems->count && strcmp(problems->list[at].text, text) != 0)
        at++;
    if (at < problems->count)
        problems->list[at].others++;
    else
        APPEND(problems->list, problems->count, (struct problem){ text, label, 0 });
}

/* Frees the list. */
static void add_noted(struct doc *doc, const char *lead, struct problems *problems)
{
    for (size_t i = 0; i < problems->count; i++) {
        const struct problem *problem = &problems->list[i];
        struct phrase others = phrase_printf(" and %s more", text_count(problem->others).text);

        add_problem(
            doc,
            phrase_printf("%s%s%s", lead, problem->first, problem->others ? others.text : "").text,
            problem->text);
    }
    free(problems->list);
}

/* Of the processes that have launched anything in one. */
struct warmups {
    size_t count;
    uint64_t shortest_ns, longest_ns, launches, kernel_ns;
    uint64_t remaining_ns; /* the most, of those that are running */
    size_t ended_within;
};

static struct warmups sum_warmups(const struct profile *profile)
{
    struct warmups sum = { .shortest_ns = UINT64_MAX };

    for (size_t i = 0; i < profile->process_count; i++) {
        const struct record_warmup *warmup = &profile->processes[i].warmup;

        if (!warmup->elapsed_ns)
            continue;
        sum.count++;
        sum.shortest_ns = MIN(sum.shortest_ns, warmup->elapsed_ns);
        sum.longest_ns = MAX(sum.longest_ns, warmup->elapsed_ns);
        sum.launches += warmup->launches;
        sum.kernel_ns += warmup->kernel_ns;
        if (profile->processes[i].state == PROFILE_RUNNING)
            sum.remaining_ns = MAX(sum.remaining_ns, warmup->remaining_ns);
        else
            sum.ended_within += warmup->remaining_ns > 0;
    }
    return sum;
}

static void add_warmup(struct doc *doc, const struct profile *profile)
{
    struct warmups sum = sum_warmups(profile);
    struct phrase shortest = text_figure((double)sum.shortest_ns, METRIC_UNIT_NS);
    struct phrase longest = text_figure((double)sum.longest_ns, METRIC_UNIT_NS);

    if (!sum.count)
        return;
    doc_block(doc, DOC_NOTICE, "Left out as warm-up: the first %s", shortest.text);
    if (strcmp(shortest.text, longest.text) != 0)
        doc_add(doc, " to %s", longest.text);
    if (profile->process_count > 1)
        doc_add(doc, " of %s", phrase_counted(sum.count, "process", "processes").text);
    doc_add(doc, ", with %s", phrase_counted(sum.launches, "launch", "launches").text);
    if (sum.kernel_ns)
        doc_add(doc, " and %s in kernels", text_figure((double)sum.kernel_ns, METRIC_UNIT_NS).text);
    doc_add(doc, ".");
    if (sum.remaining_ns)
        doc_add(doc, " --skip has %s to go.",
                text_figure((double)sum.remaining_ns, METRIC_UNIT_NS).text);
    if (sum.ended_within)
        doc_add(doc, " %s ended before --skip ran out; give it fewer seconds.",
                profile->process_count > 1
                    ? phrase_counted(sum.ended_within, "process", "processes").text
                    : "The program");
}

static bool may_hide_earlier_work(const struct profile *profile)
{
    for (size_t i = 0; i < profile->activity_count; i++)
        if (job_span_is_unknown(profile, &profile->activities[i]))
            return true;
    return false;
}

void notices_add_problems(struct doc *doc, const struct profile *profile,
                          const struct profile_device *device)
{
    struct problems processes = { .singly = profile->process_count <= JOB_PHRASE_LISTED_SINGLY };
    struct problems devices = { .singly = profile->device_count <= JOB_PHRASE_LISTED_SINGLY };

    if (job_was_attached(profile))
        doc_block(doc, DOC_NOTICE,
                  "Attached while running: earlier launches, NVTX ranges, kernels' arguments and "
                  "earlier graphs' code are unknown.");
    if (may_hide_earlier_work(profile))
        doc_block(doc, DOC_NOTICE,
                  "Idle time is unknown: a kernel from before attaching may still be running, and "
                  "no figure counts it.");
    add_warmup(doc, profile);
    add_stuck_capture(doc, profile);
    add_missing_launches(doc, profile);
    for (size_t i = 0; i < profile->process_count; i++)
        note_problem(&processes, profile->processes[i].label, profile->processes[i].problem);
    add_noted(doc, "", &processes);
    for (size_t i = 0; i < profile->device_count; i++) {
        if (!device || device == &profile->devices[i])
            note_problem(&devices, profile->devices[i].label, profile->devices[i].problem);
    }
    add_noted(doc, "no counters on ", &devices);
    add_problem(doc, "", job_cupti_note(profile));
    add_problem(doc, "", profile->later_runs_problem);
    add_cut_short(doc, profile);
}

void notices_add_wait(struct doc *doc, const struct profile *profile)
{
    doc_block(doc, DOC_NOTICE, "unfinished GPU work has kept records back for %s",
              text_figure((double)profile->waiting_ns, METRIC_UNIT_NS).text);
}

static void add_tracing(struct doc *doc, const struct profile *profile)
{
    struct job_tracing tracing = job_tracing(profile);

    if (job_is_partly_traced(profile))
        doc_block(doc, DOC_NOTICE,
                  "the trace ran for %s of the time, so GPU times and their shares are "
                  "extrapolated%s%s; --overhead 100 traces every launch",
                  text_figure(job_traced_pct(profile), METRIC_UNIT_PCT).text,
                  job_any_count_is_estimated(profile)
                      ? ", as are launches marked " JOB_ESTIMATE_MARK
                      : "",
                  profile->range_count && job_ranges_are_traced_only(profile)
                      ? "; NVTX ranges hold traced launches only"
                      : "");
    if (tracing.is_measured)
        doc_block(doc, DOC_NOTICE,
                  "tracing slowed the program by %.1f%%, by its rate with the trace on and off; "
                  "launch calls are also slowed throughout, which that cannot show",
                  tracing.slowdown_pct);
    if (tracing.may_be_notable)
        doc_block(doc, DOC_NOTICE,
                  "tracing so many launches slows the program, and widens the gaps between them; "
                  "how much is measured only once --overhead has paused a steady run's trace a few "
                  "times");
}

static void add_count(struct doc *doc, const char *what, uint64_t count)
{
    if (count)
        doc_block(doc, DOC_NOTICE, "%s: %s", what, text_count(count).text);
}

void notices_add_all(struct doc *doc, const struct profile *profile)
{
    if (profile->scope)
        doc_block(doc, DOC_NOTICE, "the rows are only those of %s", profile->scope);
    notices_add_problems(doc, profile, NULL);
    add_tracing(doc, profile);
    if (profile->waiting_ns)
        notices_add_wait(doc, profile);
    add_count(doc, "rows that --kernel leaves out", profile->hidden_kernels);
    add_count(doc, "stall samples dropped", profile->dropped_samples);
    add_count(doc, "stall samples outside any traced kernel", profile->unclaimed_samples);
    if (profile->kernel_count || profile->hidden_kernels || profile->failure_count ||
        profile->left_out_count || job_problem(profile))
        return;
    if (!profile->process_count)
        doc_block(doc, DOC_NOTICE, "no process used CUDA");
    else if (job_leaves_out_warmup(profile))
        doc_block(doc, DOC_NOTICE, "no kernel was launched after the warm-up");
    else if (job_was_attached(profile))
        doc_block(doc, DOC_NOTICE,
                  "no launch was seen since attaching; an earlier kernel may still be running");
    else
        doc_block(doc, DOC_NOTICE, "no kernel was launched%s",
                  profile->processes[0].warmup.remaining_ns ? ", so --skip leaves out every copy"
                                                            : "");
}
