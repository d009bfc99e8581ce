/* program_rules.c: the rules about the time in which no kernel runs. */
#include <math.h>
#include <stdlib.h>

#include "analysis/findings/host_rules.h"
#include "analysis/findings/rules.h"
#include "analysis/model/job.h"

#define GAP_PCT          30 /* of the time that the GPU is busy or between launches */
#define COPY_PCT         30
#define MANY_LAUNCHES    1000
#define SHORT_KERNEL_NS  20e3
#define MANY_COPIES      8 /* fewer are the program's input and output */
#define SMALL_COPY_BYTES 64e3

struct tally {
    struct profile *profile;
    const struct job_activity *activity;
    struct job_activity whole; /* that, extrapolated */
    double active_ns;  /* of the whole; long gaps are the program's other work, or warptop's */
    double tracing_ns; /* as measured, or nominal */
    double exposed_ns; /* the idle time that a finding puts down to waits or allocation */
    double launches;
    double graph_launches;
    double kernel_ns;
    const struct profile_kernel *most_launched;
};

static void place_at(struct profile *profile, const struct profile_kernel *kernel,
                     struct finding *finding)
{
    struct evidence evidence;

    evidence_init(&evidence, profile, kernel);
    rule_place_kernel(&evidence, finding);
    evidence_deinit(&evidence);
}

static double active_ns(const struct job_activity *activity)
{
    return (double)activity->kernel_ns + (double)activity->copy_only_ns +
           (double)activity->short_gap_ns;
}

static uint64_t launch_bound(const struct tally *tally, struct finding *finding)
{
    const struct job_activity *traced = tally->activity;
    bool is_measured = tally->profile->processes[traced->process].tracing_measured;
    /* All of the trace's cost is taken to be in the gaps, though some is in the kernels. */
    double gap_ns = (double)traced->short_gap_ns - tally->tracing_ns - tally->exposed_ns;
    double gap_pct = 100 * gap_ns / fmax(active_ns(traced) - tally->tracing_ns, 1);
    double mean_ns = tally->kernel_ns / tally->launches;

    if (!(gap_pct >= GAP_PCT && tally->launches >= MANY_LAUNCHES && mean_ns < SHORT_KERNEL_NS))
        return 0;
    place_at(tally->profile, tally->most_launched, finding);
    finding->title = "The GPU waits between short launches.";
    finding->evidence = rule_printf(
        tally,
        "Kernels average %s, and the gaps between them are %s of the active time%s. The most "
        "launched is %s, %s times.",
        text_figure(mean_ns, METRIC_UNIT_NS).text, rule_pct(gap_pct).text,
        is_measured ? ", without the measured cost of tracing"
                    : "; tracing widens them, by an amount that was not measured",
        tally->profile->functions[tally->most_launched->function].label,
        text_count(tally->most_launched->launches).text);
    finding->advice =
        tally->graph_launches > tally->launches / 2
            ? "They are in a graph already, so give each launch more work: batch, or fuse kernels."
            : "Give each launch more work, by batching or by fusing kernels, or replay the "
              "sequence as a CUDA graph.";
    finding->check = "The GPU should be busy for more of the time. Time the whole "
                     "program, without warptop.";
    host_rules_place(tally->profile, tally->activity->process, HOST_RULES_LAUNCHES, finding);

    double stake_ns = gap_ns * ((double)tally->whole.kernel_ns / (double)MAX(traced->kernel_ns, 1));
    /* On some machines the true cost is twice the nominal one, which must not pass for a gain. */
    double doubt_ns = is_measured ? 0 : tally->tracing_ns;
    struct job_activity bare = tally->whole;

    bare.span_ns -= (uint64_t)fmin(doubt_ns, (double)bare.span_ns);
    if (stake_ns > doubt_ns)
        speedup_of_program(&bare, stake_ns - doubt_ns, finding);
    return (uint64_t)fmin(stake_ns, 0x1p62);
}

static uint64_t copy_bound(const struct tally *tally, struct finding *finding)
{
    const struct job_activity *activity = &tally->whole;
    const struct record_copies *up = &activity->copies[RECORD_COPY_TO_DEVICE];
    const struct record_copies *down = &activity->copies[RECORD_COPY_TO_HOST];
    double count = (double)up->count + (double)down->count;
    double bytes = (double)up->bytes + (double)down->bytes;
    double all_ns = 0;

    for (size_t kind = 0; kind < RECORD_COPY_KIND_COUNT; kind++)
        all_ns += (double)activity->copies[kind].total_ns;

    /* Copies within the GPU, and memsets, are work like a kernel's. */
    double host_ns = (double)up->total_ns + (double)down->total_ns;
    double exposed_ns = (double)activity->copy_only_ns - (all_ns - host_ns);
    double pct = 100 * exposed_ns / tally->active_ns;
    if (!(pct >= COPY_PCT && count >= MANY_COPIES))
        return 0;

    bool pageable = (double)up->pageable_bytes + (double)down->pageable_bytes > bytes / 2;
    finding->title = "The GPU waits for copies to and from the host.";
    finding->evidence = rule_printf(
        tally,
        "They run with no kernel beside them for %s of the active time: %s went to the GPU and %s "
        "came back, in %s%s.",
        rule_pct(pct).text, text_figure((double)up->bytes, METRIC_UNIT_BYTES).text,
        text_figure((double)down->bytes, METRIC_UNIT_BYTES).text,
        phrase_counted((uint64_t)fmin(count, 1e18), "copy", "copies").text,
        pageable ? ", mostly of pageable memory" : "");
    finding->advice = rule_printf(
        tally, "Keep data on the GPU between launches. For what must move, %s.",
        bytes / count < SMALL_COPY_BYTES ? "gather the small copies into large ones"
        : pageable ? "use pinned memory (cudaMallocHost) and cudaMemcpyAsync on a second stream"
                   : "use cudaMemcpyAsync on a second stream, so that it overlaps the kernels");
    finding->check = "The time with only copies running should fall. Time the whole program.";
    host_rules_place(tally->profile, activity->process, HOST_RULES_COPIES, finding);
    speedup_of_program(activity, exposed_ns, finding);
    return (uint64_t)fmin(exposed_ns, 0x1p62);
}

static const struct {
    const char *id;
    uint64_t (*test)(const struct tally *tally,
                     struct finding *finding); /* returns the time at stake, or 0 */
} program_rules[] = {
    { "launch-bound", launch_bound },
    { "copy-bound", copy_bound },
};

static int compare_owners(const void *left, const void *right)
{
    const struct job_activity *a = ((const struct tally *)left)->activity;
    const struct job_activity *b = ((const struct tally *)right)->activity;

    return THEN(ORDER(a->process, b->process), ORDER(a->device, b->device));
}

/* One for each activity. The caller frees them. */
static struct tally *count_launches(struct profile *profile)
{
    size_t count = profile->activity_count;
    struct tally *tallies = memory_array(count, sizeof *tallies);

    for (size_t i = 0; i < count; i++) {
        const struct job_activity *activity = &profile->activities[i];
        struct job_activity whole = job_activity_extrapolated(profile, activity);
        uint64_t tracing_ns = job_tracing_ns(profile, activity->process);

        whole.span_ns -= MIN(tracing_ns, whole.span_ns);
        tallies[i] = (struct tally){ profile, activity, whole, active_ns(&whole),
                                     .tracing_ns = (double)tracing_ns };
    }
    qsort(tallies, count, sizeof *tallies, compare_owners);
    for (size_t i = 0; i < profile->kernel_count; i++) {
        const struct profile_kernel *kernel = &profile->kernels[i];
        const struct job_activity owner = { kernel->process, .device = kernel->device };
        struct tally *tally = bsearch(&(struct tally){ .activity = &owner }, tallies, count,
                                      sizeof *tallies, compare_owners);

        if (!tally)
            continue;
        tally->launches += (double)kernel->launches;
        tally->graph_launches += (double)kernel->graph_launches;
        tally->kernel_ns += (double)kernel->total_ns;
        if (!tally->most_launched || kernel->launches > tally->most_launched->launches)
            tally->most_launched = kernel;
    }
    return tallies;
}

/* The ranks of a job do much the same, so the one with most at stake speaks for all. */
void program_rules_apply(struct profile *profile, struct finding **list, size_t *count)
{
    if (profile->by_range)
        return;

    struct tally *tallies = count_launches(profile);
    double *exposed_ns = host_rules_apply(profile, list, count);
    for (size_t i = 0; i < profile->activity_count; i++)
        tallies[i].exposed_ns = exposed_ns[tallies[i].activity->process];
    free(exposed_ns);
    for (size_t rule = 0; rule < COUNT(program_rules); rule++) {
        struct finding worst = { 0 };

        for (size_t i = 0; i < profile->activity_count; i++) {
            struct finding finding = { .id = program_rules[rule].id, .is_problem = true };

            finding.stake_ns = program_rules[rule].test(&tallies[i], &finding);
            if (finding.stake_ns > worst.stake_ns)
                worst = finding;
        }
        if (worst.title)
            APPEND(*list, *count, worst);
    }
    free(tallies);
}
