#include "analysis/output/text/overview_print.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/diff/totals.h"
#include "analysis/model/job.h"
#include "analysis/model/name.h"
#include "analysis/output/text/columns.h"
#include "analysis/output/text/job_phrases.h"
#include "analysis/util/memory.h"

enum {
    LISTED_KINDS = 8,
    LISTED_BOUNDS = 6,
    NAME_CHARS = 48,
};
#define NOTABLE_IDLE_PCT 30

static struct phrase duration(uint64_t ns)
{
    return phrase_printf("%s", ns ? text_figure((double)ns, METRIC_UNIT_NS).text : "0 s");
}

/* The first of each kind among so many items, and how many it stands for. */
struct kinds {
    size_t first[LISTED_KINDS];
    size_t members[LISTED_KINDS];
    size_t count;
    size_t left_out;
};

static struct kinds sort_into_kinds(const struct profile *profile, size_t count,
                                    bool (*alike)(const struct profile *, size_t, size_t))
{
    struct kinds kinds = { 0 };

    for (size_t i = 0; i < count; i++) {
        size_t at = count > JOB_PHRASE_LISTED_SINGLY ? 0 : kinds.count;

        while (at < kinds.count && !alike(profile, kinds.first[at], i))
            at++;
        if (at == LISTED_KINDS)
            kinds.left_out++;
        else if (!kinds.members[at]++)
            kinds.first[kinds.count++] = i;
    }
    return kinds;
}

/* Launchers give each rank arguments of its own. */
static bool same_program(const struct profile *profile, size_t left, size_t right)
{
    const struct profile_process *a = &profile->processes[left];
    const struct profile_process *b = &profile->processes[right];

    return a->state == b->state &&
           (strcmp(a->command, b->command) == 0 ||
            (a->rank >= 0 && b->rank >= 0 &&
             strncmp(a->command, b->command, strcspn(a->command, " ") + 1) == 0));
}

static bool same_model(const struct profile *profile, size_t left, size_t right)
{
    const struct profile_device *a = &profile->devices[left];
    const struct profile_device *b = &profile->devices[right];

    return strcmp(a->name, b->name) == 0 && a->limits.sm_count == b->limits.sm_count;
}

static void add_process(struct doc *doc, const struct profile_process *process, size_t members)
{
    doc_begin(doc, DOC_ITEM, "");
    job_add_command(doc, process);
    doc_add(doc, "%s(%s", doc->posted ? " " : "  ", process->label);
    if (members > 1)
        doc_add(doc, " and %s more", text_count(members - 1).text);
    else if (!doc->posted && process->rank >= 0 && !strstr(process->label, "pid"))
        doc_add(doc, ", %s%spid %d", process->host ? process->host : "", process->host ? " " : "",
                process->pid);
    doc_add(doc, ", %s)",
            process->state == PROFILE_CUT_SHORT ? "cut short"
                                                : profile_state_names[process->state]);
}

void overview_add_subject(struct doc *doc, const struct profile *profile)
{
    struct kinds programs = sort_into_kinds(profile, profile->process_count, same_program);
    struct kinds models = sort_into_kinds(profile, profile->device_count, same_model);

    for (size_t i = 0; i < programs.count; i++)
        add_process(doc, &profile->processes[programs.first[i]], programs.members[i]);
    if (programs.left_out)
        doc_block(doc, DOC_ITEM, "and %s",
                  phrase_counted(programs.left_out, "more process", "more processes").text);
    for (size_t i = 0; i < models.count; i++) {
        const struct profile_device *device = &profile->devices[models.first[i]];
        struct phrase many = phrase_counted(models.members[i], "GPU", "GPUs");

        doc_block(doc, DOC_ITEM, "%s: %s, %s, %u SMs",
                  models.members[i] > 1 ? many.text : device->label, device->name, device->arch,
                  device->limits.sm_count);
    }
    if (models.left_out)
        doc_block(doc, DOC_ITEM, "and %s",
                  phrase_counted(models.left_out, "more GPU", "more GPUs").text);
}

void overview_add_totals(struct doc *doc, const struct profile *profile)
{
    const char *about = profile->untraced_kernel_ns ? "about " : "";
    uint64_t launches = 0;

    for (size_t i = 0; i < profile->kernel_count; i++)
        launches += profile->kernels[i].launches;
    doc_block(doc, DOC_ITEM, "%s recorded, %s%s in kernels, %s%s%s",
              duration(profile->elapsed_ns).text, about, duration(profile->kernel_ns).text,
              job_any_count_is_estimated(profile) ? "about " : "",
              phrase_counted(launches, "launch", "launches").text,
              profile->hidden_kernels || profile->scope ? " shown" : "");
    doc_block(doc, DOC_ITEM, "warptop held the program for %s", duration(profile->held_ns).text);
    if (profile->held_ns && profile->process_count > 1)
        doc_add(doc, " over all processes");
    if (profile->longest_hold_ns)
        doc_add(doc, " (at most %s at once; its host clocks include that)",
                duration(profile->longest_hold_ns).text);
    doc_add(doc, " and lost %s", phrase_counted(profile->lost_records, "record", "records").text);
}

/* The activity may be the sum of so many. */
static void add_span(struct doc *doc, const char *owner, const struct job_activity *activity,
                     size_t count, bool is_extrapolated, bool is_unknown)
{
    doc_block(doc, DOC_ITEM, "%s%s", owner, *owner ? ": " : "");
    if (!activity->span_ns) {
        doc_add(doc, "%s", is_unknown ? "not known" : "no kernel was timed");
        return;
    }
    doc_add(doc, "%s from first kernel to last", duration(activity->span_ns / count).text);
    for (size_t i = 0; i < JOB_PHRASE_PARTS; i++) {
        struct job_phrase_part part = job_phrase_part(activity, i);

        if (i == 0 || part.pct >= 0.5)
            doc_add(doc, "%s %s %.0f%%", i ? "," : ":", part.title, part.pct);
    }
    if (is_extrapolated)
        doc_add(doc, " (extrapolated)");
}

static void add_copies(struct doc *doc, const struct job_activity *activity, const char *scope)
{
    for (size_t kind = 0; kind < RECORD_COPY_KIND_COUNT; kind++) {
        const struct record_copies *copies = &activity->copies[kind];

        if (copies->count)
            doc_block(doc, DOC_SUBITEM, "%s x %s%s: %s", text_count(copies->count).text,
                      job_kind_titles[kind], scope, job_phrase_copies(copies).text);
    }
}

void overview_add_spans(struct doc *doc, const struct overview *overview, bool with_copies)
{
    const struct profile *profile = overview->profile;
    const struct profile_kernel *straggler = overview->ranks.straggler;
    bool singly = profile->activity_count <= JOB_PHRASE_LISTED_SINGLY;

    if (!singly) {
        add_span(
            doc,
            phrase_printf("Mean of %s", phrase_counted(overview->span_count, "rank", "ranks").text)
                .text,
            &overview->activity, overview->span_count, overview->untraced_ns, false);
        if (with_copies)
            add_copies(doc, &overview->activity, " in all");
    }
    for (size_t i = 0; i < profile->activity_count; i++) {
        const struct job_activity *activity = &profile->activities[i];
        const struct job_activity whole = job_activity_extrapolated(profile, activity);
        bool straggles = straggler && straggler->process == activity->process &&
                         straggler->device == activity->device;

        if (singly ? activity->span_ns || with_copies : straggles)
            add_span(doc, doc_keep(doc, job_phrase_owner(profile, activity)), &whole, 1,
                     activity->untraced_ns, job_span_is_unknown(profile, activity));
        if (singly && with_copies)
            add_copies(doc, activity, "");
    }
}

/* Then ranks are compared by only a part of their work. */
static bool hides_kernels(const struct profile *profile)
{
    return profile->hidden_kernels || profile->by_range;
}

char *overview_explain_straggler(const struct profile *profile, const struct ranks *ranks)
{
    struct phrase work = phrase_printf("%s take %s more than the median rank's",
                                       hides_kernels(profile) ? "The kernels shown" : "Its kernels",
                                       duration(ranks->more_work_ns).text);
    struct phrase wait = duration(ranks->less_wait_ns);

    if (!ranks->less_wait_ns)
        return memory_printf("%s.", work.text);
    if (ranks_blame_kernels(ranks))
        return memory_printf("%s, which waits %s longer in communication.", work.text, wait.text);
    return memory_printf(
        "The median rank waits %s longer in communication. %s", wait.text,
        hides_kernels(profile)
            ? "The kernels shown do not explain that."
            : "Its kernels do not explain that, so look at its host code and copies.");
}

void overview_add_ranks(struct doc *doc, const struct overview *overview)
{
    const struct ranks *ranks = &overview->ranks;
    const struct profile_kernel *straggler = ranks->straggler;
    bool partial = hides_kernels(overview->profile);

    if (ranks->work.count < 2)
        return;
    doc_block(doc, DOC_ITEM, "Each of %s ranks has %s to %s in %s%s, median %s",
              text_count(ranks->work.count).text, duration(ranks->work.least_ns).text,
              duration(ranks->work.most_ns).text, partial ? "the kernels shown" : "kernels",
              ranks->communicate ? " that do not communicate" : "",
              duration(ranks->work.median_ns).text);
    if (!straggler && ranks->compared > 1 && !partial) {
        /* Only waits in communication show a rank that its host holds up. */
        doc_add(doc, "; no straggler%s", ranks->communicate ? "" : " in kernel time");
        if (ranks->compared < ranks->work.count)
            doc_add(doc, " among the %s that can be compared", text_count(ranks->compared).text);
    }
    if (!straggler)
        return;

    const struct job_activity owner = { straggler->process, .device = straggler->device };
    doc_block(doc, DOC_ITEM, "Straggler: ");
    doc_span(doc, DOC_STRONG, "%s", doc_keep(doc, job_phrase_owner(overview->profile, &owner)));
    doc_add(doc, ". %s", doc_keep(doc, overview_explain_straggler(overview->profile, ranks)));
}

static void add_bounds(struct doc *doc, const struct overview *overview)
{
    static const struct doc_column columns[] = {
        { "Time", DOC_NUMBER }, { "Bound by", DOC_PLAIN }, { "Heaviest kernel", DOC_NAME }, { 0 }
    };
    const struct profile *profile = overview->profile;

    doc_block(doc, DOC_ITEM, "What bounds the kernels, as shares of %s:",
              profile->hidden_kernels || profile->scope ? "the whole run's GPU time"
                                                        : "their time");
    doc_table(doc, DOC_LIST, columns);
    for (size_t i = 0; i < MIN(overview->bound_count, LISTED_BOUNDS); i++) {
        const struct overview_bound *bound = &overview->bounds[i];
        const char *name = profile->functions[bound->heaviest->function].label;

        doc_cell(doc, text_figure(bound->time_pct, METRIC_UNIT_PCT).text);
        doc_bar(doc, bound->time_pct, 100);
        doc_cell(doc, "");
        if (bound->verdict->bound == FINDINGS_UNKNOWN && !bound->verdict->is_of_dropped)
            doc_add(doc, "no verdict");
        else
            columns_add_verdict(doc, findings_of_kernel(profile, bound->heaviest));
        doc_cell(doc, doc_keep(doc, name_fit_among(profile, name, NAME_CHARS)));
        doc_subject(doc, bound->heaviest);
        if (bound->kernel_count > 1)
            doc_add(doc, " and %s more", text_count(bound->kernel_count - 1).text);
    }
}

/* Kernels that were not timed look like gaps. */
static bool gaps_are_idle(const struct profile *profile)
{
    struct totals totals;

    totals_init(&totals, profile);

    bool complete = !totals.lacks_times && !profile->device_launched_count;
    totals_deinit(&totals);
    return complete;
}

/* One of several GPUs may be idle because it waits for the kernels of another. */
static void add_idle(struct doc *doc, const struct overview *overview, double idle_pct)
{
    bool alone = overview->span_count == 1;
    bool is_least = overview->activity.held_ns < 0 && overview->profile->held_ns;
    const char *about = overview->untraced_ns ? "about " : "";

    doc_block(doc, DOC_ITEM, "%s nothing to run for %s%.0f%% of that time%s.",
              alone ? "The program gave the GPU" : "Ranks had", is_least ? "at least " : about,
              idle_pct, alone ? ", which faster kernels cannot shorten" : "");
}

void overview_add_time(struct doc *doc, const struct overview *overview)
{
    double idle_pct = overview_idle_pct(overview);

    if (!overview->profile->activity_count && overview->judged_pct <= 0 &&
        overview->ranks.work.count < 2)
        return;
    doc_block(doc, DOC_HEADING, "Where the time went");
    overview_add_spans(doc, overview, true);
    if (idle_pct >= NOTABLE_IDLE_PCT && gaps_are_idle(overview->profile))
        add_idle(doc, overview, idle_pct);
    overview_add_ranks(doc, overview);
    if (overview->judged_pct > 0)
        add_bounds(doc, overview);
}
