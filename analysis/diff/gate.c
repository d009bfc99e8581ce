#include "analysis/diff/gate.h"

#include <math.h>
#include <string.h>

#include "analysis/diff/pairing.h"

/* A row with less of the time than this cannot fail the gate by itself. */
#define LEAST_SHARE 0.01

const char *const gate_outcome_names[] = {
    [GATE_FLAWED] = "incomplete_run",
    [GATE_EMPTY] = "no_kernels",
    [GATE_REFUSED] = "refused_launches",
    [GATE_UNLIKE] = "unlike_work",
    [GATE_STOPPED_EARLY] = "stopped_early",
    [GATE_BUSIER] = "run_slower",
    [GATE_KERNEL_SLOWER] = "kernel_slower",
    [GATE_NOISY] = "noisy",
    [GATE_PASSED] = "passed",
};

static bool rose(const struct timing_change *time, double limit_pct)
{
    return time->verdict == TIMING_SLOWER && time->pct > limit_pct;
}

/* A job's ranks each have a row for one kernel, so the share is of one process's time. */
static bool has_weight(const struct diff *diff, double total_ns)
{
    return total_ns * fmax((double)diff->new->process_count, 1) >=
           LEAST_SHARE * diff->new_totals.kernel_ns;
}

/* Within the noise, but past the limit by more than any two runs differ; or so much could hide in
 * the untraced launches of a row that matters. */
static bool is_undecided(const struct diff *diff, const struct diff_row *row, double limit_pct)
{
    const struct timing_change *time = &row->time;
    struct timing exact = { .launches = 1, .mean_ns = time->old.mean_ns };

    if (time->verdict != TIMING_SAME)
        return false;

    double unseen_pct = has_weight(diff, (double)row->new->total_ns) ? timing_unseen_pct(time) : 0;
    return fmax(time->pct, unseen_pct) > fmax(limit_pct, timing_judge(exact, exact).noise_pct);
}

/* A small row counts if its function has the weight, and rose as a whole. */
static bool can_fail(const struct diff *diff, const struct diff_row *row, double limit_pct)
{
    return has_weight(diff, (double)row->new->total_ns) ||
           (has_weight(diff, row->function.total_ns) &&
            100 * row->function.net_ns > limit_pct * row->function.old_ns);
}

/* Slower launches of the same size count too, lest a run for a fixed time hide them in its total.
 */
static bool row_rose(const struct diff *diff, const struct diff_row *row, double limit_pct)
{
    if (!row->old || !row->new || !can_fail(diff, row, limit_pct))
        return false;
    return rose(&row->total, limit_pct) ||
           (diff->overall.by == OVERALL_BY_EVIDENCE && rose(&row->time, limit_pct) &&
            pairing_threads(row->old) == pairing_threads(row->new));
}

static bool whole_fell(const struct diff *diff, double limit_pct)
{
    return diff->overall.busy.verdict == TIMING_FASTER && diff->overall.busy.pct < -limit_pct;
}

bool gate_fails_row(const struct gate *gate, const struct diff *diff, const struct diff_row *row)
{
    return row_rose(diff, row, gate->limit_pct) && !whole_fell(diff, gate->limit_pct);
}

static bool refuses(const struct profile *profile, const char *name)
{
    for (size_t i = 0; i < profile->failure_count; i++) {
        if (strcmp(profile->failures[i].name, name) == 0)
            return true;
    }
    return false;
}

static bool refuses_more(const struct diff *diff)
{
    for (size_t i = 0; i < diff->new->failure_count; i++) {
        if (!refuses(diff->old, diff->new->failures[i].name))
            return true;
    }
    return diff->new->failure_count > diff->old->failure_count;
}

static enum gate_outcome decide(const struct gate *gate, const struct diff *diff,
                                double undecided_share)
{
    const struct overall *overall = &diff->overall;

    if (diff->old_totals.flaw || diff->new_totals.flaw)
        return GATE_FLAWED;
    if (diff->old_totals.kernel_ns <= 0 || diff->new_totals.kernel_ns <= 0)
        return GATE_EMPTY;
    if (refuses_more(diff))
        return GATE_REFUSED;
    if (overall->busy.verdict == TIMING_UNKNOWN)
        return GATE_UNLIKE;
    if (diff_may_have_stopped(diff))
        return GATE_STOPPED_EARLY;
    if (rose(&overall->busy, gate->limit_pct))
        return GATE_BUSIER;
    if (gate->slower)
        return GATE_KERNEL_SLOWER;
    return undecided_share > 0.5 && overall->busy.pct > gate->limit_pct ? GATE_NOISY : GATE_PASSED;
}

struct gate gate_judge(const struct diff *diff, double limit_pct)
{
    struct gate gate = { .limit_pct = limit_pct };
    double all_ns = 0;
    double judged_ns = 0;
    double undecided_ns = 0;

    for (const struct diff_row *row = diff->rows; row < diff->rows + diff->row_count; row++) {
        double old_ns = row->old ? (double)row->old->total_ns : 0;

        all_ns += old_ns;
        if (gate_fails_row(&gate, diff, row))
            gate.slower++;
        else
            gate.outweighed += row_rose(diff, row, limit_pct);
        if (is_undecided(diff, row, limit_pct)) {
            gate.undecided++;
            undecided_ns += old_ns;
        } else if (row->time.verdict != TIMING_UNKNOWN) {
            gate.judged++;
            judged_ns += old_ns;
        }
    }
    gate.judged_pct = 100 * judged_ns / fmax(all_ns, 1);
    gate.outcome = decide(&gate, diff, undecided_ns / fmax(all_ns, 1));
    return gate;
}
