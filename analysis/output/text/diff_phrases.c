#include "analysis/output/text/diff_phrases.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/model/job.h"
#include "analysis/model/name.h"
#include "analysis/output/text/columns.h"
#include "analysis/util/memory.h"
#include "analysis/util/text.h"

#define DOUBLING_PCT 100 /* noise that could hide a doubling is no ground for "no change" */

static struct phrase percent(double pct)
{
    return text_figure(round(fabs(pct) * 10) / 10, METRIC_UNIT_PCT);
}

struct phrase diff_phrase_pct(double pct)
{
    if (pct >= 900)
        return phrase_printf("x%s", text_figure(1 + pct / 100, METRIC_UNIT_NUMBER).text);
    return phrase_printf("%s%s", pct < 0 ? "-" : "+",
                         percent(fabs(pct) < 10 ? pct : round(pct)).text);
}

struct phrase diff_phrase_change(const struct timing_change *time)
{
    if (time->verdict == TIMING_UNKNOWN)
        return phrase_printf("n/a");
    if (time->verdict == TIMING_SAME)
        return phrase_printf("%s", time->noise_pct < DOUBLING_PCT ? "no change" : "too noisy");

    double factor =
        fmax(time->new.mean_ns, time->old.mean_ns) / fmin(time->new.mean_ns, time->old.mean_ns);
    if (factor >= 2)
        return phrase_printf("%sx %s", text_figure(factor, METRIC_UNIT_NUMBER).text,
                             timing_verdict_names[time->verdict]);
    return phrase_printf("%s %s", percent(time->pct).text, timing_verdict_names[time->verdict]);
}

struct phrase diff_phrase_verdict(const struct diff_row *row)
{
    if (!row->old || !row->new)
        return phrase_printf("%s", diff_status(row));
    return phrase_printf("%s%s", diff_phrase_change(&row->total).text,
                         row->by_count ? " in all" : "");
}

struct phrase diff_phrase_time(const struct timing *timing)
{
    return timing->launches ? text_figure(timing->mean_ns, METRIC_UNIT_NS) : phrase_printf("n/a");
}

struct phrase diff_phrase_spread(const struct timing *timing)
{
    if (timing->launches < 2)
        return phrase_printf("n/a");
    return text_figure(100 * timing->stddev_ns / timing->mean_ns, METRIC_UNIT_PCT);
}

struct phrase diff_phrase_launches(const struct timing *timing)
{
    struct phrase count = text_count(timing->launches);

    return timing->outliers ? phrase_printf("%s-%u", count.text, timing->outliers) : count;
}

struct phrase diff_phrase_tally(const struct diff *diff)
{
    static const char *const kinds[][2] = {
        { "slower", "slower" }, { "faster", "faster" },     { "same", "unchanged" },
        { "new", "new" },       { "vanished", "vanished" }, { "unknown", "not timed" },
    };
    struct phrase tally = { "" };

    for (size_t kind = 0; kind < COUNT(kinds); kind++) {
        size_t count = 0;

        for (size_t i = 0; i < diff->row_count; i++)
            count += strcmp(diff_total_status(&diff->rows[i]), kinds[kind][0]) == 0;
        if (count)
            phrase_join(&tally, ", ", phrase_counted(count, kinds[kind][1], kinds[kind][1]).text);
    }
    return *tally.text ? tally : phrase_printf("no kernels");
}

const char *diff_phrase_busy_title(const struct overall *overall)
{
    if (overall->basis == OVERALL_ROUND)
        return overall->rows_only ? "GPU kernel time per round" : "GPU busy time per round";
    return overall->rows_only ? "GPU kernel time" : "GPU busy time";
}

struct phrase diff_phrase_span(const struct timing *span, double doubt_ns)
{
    if (!span->launches)
        return phrase_printf("n/a");
    if (doubt_ns <= span->mean_ns / 200)
        return text_figure(span->mean_ns, METRIC_UNIT_NS);
    return phrase_printf("%s to %s",
                         text_figure(fmax(span->mean_ns - doubt_ns, 0), METRIC_UNIT_NS).text,
                         text_figure(span->mean_ns + doubt_ns, METRIC_UNIT_NS).text);
}

struct phrase diff_phrase_net(const struct diff *diff, const struct diff_row *row)
{
    if (diff->overall.basis == OVERALL_NONE || row->total.verdict == TIMING_SAME || !row->net_ns)
        return (struct phrase){ "" };
    return phrase_printf("%s%s", row->net_ns < 0 ? "-" : "+",
                         text_figure(fabs(row->net_ns), METRIC_UNIT_NS).text);
}

static char *name_flaw(const struct diff *diff, const char *before, const char *after)
{
    const char *flaw = diff->new_totals.flaw;

    return memory_printf("%sthe %s run %s%s", before, flaw ? "new" : "old",
                         flaw ? flaw : diff->old_totals.flaw, after);
}

char *diff_phrase_basis(const struct diff *diff)
{
    const struct overall *overall = &diff->overall;
    const struct rounds *rounds = &overall->rounds;
    struct phrase counts = phrase_printf(
        "%s, then %s", phrase_counted((uint64_t)rounds->old_count, "round", "rounds").text,
        text_count((uint64_t)round(rounds->old_count * rounds->ratio)).text);
    bool chosen = overall->by != OVERALL_BY_EVIDENCE;
    bool flawed = diff->old_totals.flaw || diff->new_totals.flaw;

    if (flawed && overall->basis == OVERALL_NONE)
        return name_flaw(diff, "The totals are not compared, because ", ".");
    if (flawed && overall->basis == OVERALL_ROUND && !chosen)
        return name_flaw(diff, "Compared per round, because ", ".");
    if (!diff->old->kernel_count || !diff->new->kernel_count)
        return NULL;
    if (overall->basis == OVERALL_NONE)
        return memory_strdup("The totals are not compared: the runs last alike but launch other "
                             "work, as if for a fixed time. Give the program fixed work, or choose "
                             "with --by total or --by launch.");
    if (overall->basis == OVERALL_LAUNCH)
        return memory_strdup("The new run's times are scaled to the old one's launch counts.");
    if (overall->basis == OVERALL_ROUND && !chosen &&
        (diff->old_totals.lacks_warmup || diff->new_totals.lacks_warmup))
        return memory_printf("Compared per round (%s), because warm-up is left out.", counts.text);
    if (overall->basis == OVERALL_ROUND)
        return memory_printf("Compared per round (%s)%s.", counts.text,
                             chosen ? ""
                                    : ": the runs last alike and their launch counts scale alike, "
                                      "as in a program that runs for a fixed time. --by total "
                                      "compares totals");
    if (diff_may_have_stopped(diff))
        return memory_strdup("The new run made under half of the old one's launches. Check that it "
                             "did all of its work.");
    if (chosen || rounds->kind != ROUNDS_SCALED)
        return NULL;
    return memory_printf("Compared in total, though launch counts scale alike (%s). "
                         "--by launch compares per round.",
                         counts.text);
}

char *diff_phrase_kernel(const struct diff *diff, const struct diff_row *row, size_t width)
{
    const struct profile *profile = row->new ? diff->new : diff->old;
    const struct profile_kernel *kernel = row->new ? row->new : row->old;
    char *fitted = name_fit(diff_function(diff, row)->label, width);
    char *name = memory_printf("%s%s", fitted, columns_qualifier(profile, kernel).text);

    free(fitted);
    return name;
}

static char *explain_pass(const struct gate *gate, const struct diff *diff, const char *limit)
{
    const char *title = diff_phrase_busy_title(&diff->overall);
    const struct timing_change *busy = &diff->overall.busy;

    if (gate->outweighed)
        return memory_printf(
            "%s fell by more than %s, which outweighs %s", title, limit,
            phrase_counted(gate->outweighed, "slower kernel", "slower kernels").text);
    if (busy->pct > gate->limit_pct)
        return memory_printf("%s is %s, but that is within its noise", title,
                             diff_phrase_pct(busy->pct).text);
    return memory_printf("neither %s nor a kernel with 1%% of it is more than %s slower", title,
                         limit);
}

static char *explain(const struct gate *gate, const struct diff *diff, const char *limit)
{
    switch (gate->outcome) {
    case GATE_FLAWED:
        return name_flaw(diff, "", "");
    case GATE_EMPTY:
        return memory_printf("no kernel could be compared, because the %s run has none",
                             diff->old_totals.kernel_ns > 0 ? "new" : "old");
    case GATE_REFUSED:
        return memory_strdup("the driver refused launches of the new run");
    case GATE_UNLIKE:
        return memory_strdup("the runs' work could not be compared");
    case GATE_STOPPED_EARLY:
        return memory_strdup("the new run may have stopped early. If it is meant to do less, "
                             "give --by total, or record a new baseline");
    case GATE_BUSIER:
        return memory_printf("%s is %s, past the limit of %s",
                             diff_phrase_busy_title(&diff->overall),
                             diff_phrase_change(&diff->overall.busy).text, limit);
    case GATE_KERNEL_SLOWER:
        return memory_printf("%s more than %s slower",
                             phrase_counted(gate->slower, "kernel is", "kernels are").text, limit);
    case GATE_NOISY:
        return memory_printf("only %s of the old run's GPU time could be compared",
                             text_figure(gate->judged_pct, METRIC_UNIT_PCT).text);
    case GATE_PASSED:
        break;
    }
    return explain_pass(gate, diff, limit);
}

char *gate_explain(const struct gate *gate, const struct diff *diff)
{
    char *why = explain(gate, diff, phrase_printf("%s%%", text_number(gate->limit_pct).text).text);
    bool is_partly_traced = job_is_partly_traced(diff->old) || job_is_partly_traced(diff->new);
    struct phrase noisy =
        phrase_printf(" The noise is too large to judge %s; %s.",
                      phrase_counted(gate->undecided, "kernel", "kernels").text,
                      is_partly_traced ? "record with --overhead 100" : "run more launches");
    char *text =
        memory_printf("The gate %s: %s.%s", gate->outcome == GATE_PASSED ? "passed" : "failed", why,
                      gate->undecided ? noisy.text : "");

    free(why);
    return text;
}
