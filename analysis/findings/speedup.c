#include "analysis/findings/speedup.h"

#include <math.h>

#include "analysis/findings/traffic.h"
#include "analysis/util/util.h"

/* Of a unit's peak: what well-tuned kernels reach, and what a kernel reaches that has come from far
 * below it, since something else usually stops it first. */
#define REACHABLE_PCT     92
#define FAR_REACHABLE_PCT 60
/* What a launch takes however little it does. */
#define LAUNCH_NS 2e3
/* Of warps' time: all that they spend waiting, and the part of it that a cause has for its own. */
#define QUEUED_PCT     75
#define OWN_QUEUED_PCT 60
/* Samples cannot tell 97% of the time from 99%, which would promise three times as much. */
#define MOST_SAVED 0.97

/* The enum speedup_unit bit of the unit that a metric measures, if a mend can relieve it. */
static unsigned bit_of(enum metric_id metric)
{
    switch (metric) {
    case METRIC_DRAM_BYTES_PER_S:
        return SPEEDUP_DRAM;
    case METRIC_L2_PCT:
        return SPEEDUP_L2;
    case METRIC_L1_PCT:
    case METRIC_SHARED_PCT:
        return SPEEDUP_L1;
    case METRIC_FMA_PCT:
    case METRIC_ALU_PCT:
        return SPEEDUP_PIPES;
    case METRIC_FP64_PCT:
        return SPEEDUP_FP64;
    case METRIC_TENSOR_PCT:
        return SPEEDUP_TENSOR;
    case METRIC_ISSUE_PCT:
        return SPEEDUP_ISSUE;
    default:
        return 0;
    }
}

static double removed_share(const struct evidence *evidence, const struct speedup_mend *mend)
{
    const struct blame *blame = &evidence->blame;
    double issued = 0;

    for (size_t cause = 0; evidence->has_blame && cause < BLAME_CAUSE_COUNT; cause++)
        issued += mend->removes & BLAME_BIT(cause) ? blame->causes[cause].issued : 0;
    return issued > 0 ? (1 - mend->keeps) * issued / blame->issued : 0;
}

/* How busy a unit would be with the mended kernel's work, spread over today's time; or NAN. */
static double mended_pct(const struct evidence *evidence, const struct speedup_mend *mend,
                         enum metric_id metric)
{
    const unsigned through_l1 = BLAME_GLOBAL | BLAME_BIT(BLAME_SHARED);
    double pct = evidence_unit_pct(evidence, metric);
    bool is_relieved = mend->relieves & bit_of(metric);

    /* Compute is the busiest of the SMs' other units, whichever that is. */
    if (metric == METRIC_COMPUTE_PCT && mend->relieves)
        return NAN;
    if (metric == METRIC_L1_PCT)
        return fmax(is_relieved ? NAN : pct,
                    evidence_demand_pct(evidence, through_l1 & ~mend->removes));
    if (metric == METRIC_DRAM_BYTES_PER_S) {
        double now_pct = traffic_dram_pct(evidence);
        double needed_pct = is_relieved ? traffic_needed_dram_pct(evidence) : now_pct;

        return needed_pct > now_pct ? now_pct : needed_pct;
    }
    if (is_relieved)
        return NAN;
    return metric == METRIC_ISSUE_PCT ? evidence->issue_pct * (1 - removed_share(evidence, mend))
                                      : pct;
}

/* How much faster a kernel can run before a unit that is so busy stops it. */
static double room_of(double pct)
{
    return fmin(FAR_REACHABLE_PCT * (1 + pct / 100), REACHABLE_PCT) / pct;
}

void speedup_if_queued(const struct evidence *evidence, double own_pct, double wasted_share,
                       struct finding *finding)
{
    if (evidence_waiting_pct(evidence) >= QUEUED_PCT &&
        (own_pct >= OWN_QUEUED_PCT || traffic_is_stalled(evidence)))
        finding->speedup = 1 / (1 - wasted_share);
}

/* The nudge keeps a half from tipping either way as a snapshot rounds its figures. */
double speedup_rounded(double times)
{
    double scale = times < 1.095 ? 100 : times < 10 ? 10 : 1;

    return round(scale * (times + 1e-6)) / scale;
}

struct phrase speedup_text(double times)
{
    return phrase_printf("%.*fx", times > 1 && times < 1.095 ? 2 : times < 10, times);
}

static void set_speedup(struct finding *finding, uint64_t whole_ns, double speedup)
{
    finding->whole_ns = MIN(whole_ns, INT64_MAX); /* as saved */
    finding->speedup = speedup >= 1 ? speedup_rounded(speedup) : 0;
    finding->saved_ns =
        finding->speedup > 0
            ? (uint64_t)fmin(round((double)finding->whole_ns * (1 - 1 / finding->speedup)), 0x1p62)
            : 0;
}

void speedup_of_kernel(const struct evidence *evidence, const struct speedup_mend *mend, double pct,
                       struct finding *finding)
{
    double mean_ns = evidence->value[METRIC_MEAN_NS];
    double speedup = finding->speedup > 0
                         ? finding->speedup
                         : 1 / (1 - fmin(pct / 100 * (1 - mend->keeps), MOST_SAVED));

    /* Nothing says how near the next roof is. */
    if (isnan(evidence->busiest.pct) && !evidence->is_issue_inferred) {
        set_speedup(finding, evidence->kernel->total_ns, NAN);
        return;
    }
    for (const struct evidence_unit *unit = evidence_units; unit->name; unit++) {
        double cap = room_of(mended_pct(evidence, mend, unit->metric));

        if (cap < speedup) {
            speedup = cap;
            finding->next_roof = unit->name;
        }
    }
    speedup = fmax(mean_ns / (LAUNCH_NS + (mean_ns - LAUNCH_NS) / speedup), 1);

    /* An inferred rate can be too high, so it is no reason to drop a finding. */
    if (evidence->is_issue_inferred && speedup < SPEEDUP_LEAST) {
        speedup = NAN;
        finding->next_roof = NULL;
    }
    set_speedup(finding, evidence->kernel->total_ns, speedup);
}

void speedup_of_program(const struct job_activity *activity, double saved_ns,
                        struct finding *finding)
{
    uint64_t held_ns = (uint64_t)MAX(activity->held_ns, 0);
    uint64_t span_ns = activity->span_ns - MIN(held_ns, activity->span_ns);
    /* The kernels take as long as before. Copies before the first of them are not in the span. */
    double left_ns = fmax((double)span_ns - saved_ns, (double)activity->kernel_ns);

    set_speedup(finding, span_ns, (double)span_ns / fmax(left_ns, 1));
}

void speedup_add(struct finding *sum, const struct finding *more)
{
    if (more->speedup == 0 && sum->speedup > 0)
        return;
    if (sum->speedup == 0) {
        sum->whole_ns = sum->saved_ns = 0;
        sum->next_roof = more->next_roof;
    }
    sum->whole_ns += more->whole_ns;
    sum->saved_ns += more->saved_ns;
    if (more->speedup > 0 && sum->whole_ns > sum->saved_ns)
        sum->speedup =
            speedup_rounded((double)sum->whole_ns / (double)(sum->whole_ns - sum->saved_ns));
}
