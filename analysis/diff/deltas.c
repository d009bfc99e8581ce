#include "analysis/diff/deltas.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "analysis/code/describe.h"
#include "analysis/code/occupancy.h"
#include "analysis/diff/pairing.h"
#include "analysis/findings/findings.h"
#include "analysis/model/profile_code.h"
#include "analysis/util/text.h"
#include "analysis/util/util.h"
#include "collectors/record/stall.h"

/* The least change that counts. Sampled shares of two runs of one kernel are up to 3 points apart,
 * rates 5%, and bytes per launch 17%. */
#define LEAST_POINTS       4
#define LEAST_STALL_POINTS 5
#define LEAST_RATIO        0.1
#define LEAST_OF_PEAK      0.02
#define LEAST_BYTES_RATIO  0.2
#define LEAST_BYTES        1000

#define EXCERPT_CHARS 36

struct side {
    const struct profile_kernel *kernel;
    const struct profile_function *function;
    const struct code *code;
    struct summary summary;
};

static struct delta *add(struct deltas *deltas, const char *id, const char *title,
                         struct phrase old, struct phrase new)
{
    struct delta *delta = &deltas->items[deltas->count];

    deltas->count += deltas->count + 1 < DELTAS_MOST;
    *delta = (struct delta){ .title = title, .old = old, .new = new };
    snprintf(delta->id, sizeof delta->id, "%s", id);
    return delta;
}

static void set_values(struct delta *delta, double old, double new)
{
    delta->is_number = true;
    delta->old_value = old;
    delta->new_value = new;
}

/* Returns the delta, or NULL if they are the same. Empty words are unknown. */
static struct delta *compare_words(struct deltas *deltas, const char *id, const char *title,
                                   struct phrase old, struct phrase new)
{
    return *old.text && *new.text &&strcmp(old.text, new.text) != 0
               ? add(deltas, id, title, old, new)
               : NULL;
}

/* A negative count is unknown. */
static void compare_counts(struct deltas *deltas, const char *id, const char *title,
                           const char *unit, int64_t old, int64_t new)
{
    if (old >= 0 && new >= 0 && old != new)
        set_values(add(deltas, id, title,
                       phrase_printf("%s%s", text_count((uint64_t)old).text, unit),
                       phrase_printf("%s%s", text_count((uint64_t) new).text, unit)),
                   (double)old, (double)new);
}

/* Long names often differ only far from their start. */
static struct phrase excerpt(const char *name, size_t from)
{
    int size = (int)text_prefix_bytes(name + from, EXCERPT_CHARS);

    return phrase_printf("%s%.*s%s", from ? ".." : "", size, name + from,
                         name[from + (size_t)size] ? ".." : "");
}

static void compare_names(struct deltas *deltas, const char *old, const char *new)
{
    size_t shared = 0;

    while (old[shared] && old[shared] == new[shared])
        shared++;
    if (old[shared] == new[shared])
        return;

    size_t from = shared < EXCERPT_CHARS - 4 ? 0 : shared - EXCERPT_CHARS / 2;
    while (from > 0 && (old[from] & 0xc0) == 0x80)
        from--;
    add(deltas, "name", "Name", excerpt(old, from), excerpt(new, from));
}

static struct phrase build_of(const struct side *side)
{
    struct phrase build = describe_build(&side->code->facts);

    return *build.text || !side->code->has_facts ? build : phrase_printf("plain");
}

static struct phrase ceiling_of(const struct side *side)
{
    const struct reading *occupancy = &side->kernel->metrics[METRIC_OCCUPANCY_PCT];
    struct phrase limit = text_figure(occupancy->limit, METRIC_UNIT_PCT);

    if (!occupancy->has_limit)
        return (struct phrase){ "" };
    if (!side->kernel->limiters || occupancy->limit >= 100)
        return limit;
    return phrase_printf("%s (%s)", limit.text,
                         occupancy_limiters[__builtin_ctz(side->kernel->limiters)].plain);
}

static void compare_launches(struct deltas *deltas, const struct side *old, const struct side *new)
{
    compare_names(deltas, old->function->name, new->function->name);
    compare_words(deltas, "shape", "Launch", phrase_shape(old->kernel), phrase_shape(new->kernel));
    compare_counts(deltas, "threads", "Threads", "", (int64_t)pairing_threads(old->kernel),
                   (int64_t)pairing_threads(new->kernel));
    compare_words(deltas, "build", "Build", build_of(old), build_of(new));
    compare_counts(deltas, "registers", "Registers", "", old->function->registers,
                   new->function->registers);
    compare_counts(deltas, "shared_bytes", "Shared memory", " B", old->summary.shared_bytes,
                   new->summary.shared_bytes);
    compare_counts(deltas, "stack_bytes", "Stack", " B", old->function->stack_bytes,
                   new->function->stack_bytes);
    compare_counts(deltas, "spill_instructions", "Spill instructions", "",
                   old->summary.spill_instructions, new->summary.spill_instructions);

    struct delta *ceiling = compare_words(deltas, "occupancy_limit_pct", "Occupancy limit",
                                          ceiling_of(old), ceiling_of(new));
    if (ceiling)
        set_values(ceiling, old->kernel->metrics[METRIC_OCCUPANCY_PCT].limit,
                   new->kernel->metrics[METRIC_OCCUPANCY_PCT].limit);
}

static bool has_moved(const struct reading *old, const struct reading *new, enum metric_unit unit)
{
    double change = fabs(new->value - old->value);

    if (old->source == READING_UNKNOWN || new->source == READING_UNKNOWN || old->thin || new->thin)
        return false;
    if (unit == METRIC_UNIT_PCT)
        return change >= LEAST_POINTS;
    if (unit == METRIC_UNIT_BYTES)
        return change >= LEAST_BYTES && change > LEAST_BYTES_RATIO * fmax(old->value, new->value);
    if (unit == METRIC_UNIT_BYTES_PER_S && new->has_limit && change < LEAST_OF_PEAK *new->limit)
        return false;
    return change > LEAST_RATIO * fmax(old->value, new->value);
}

static void compare_metrics(struct deltas *deltas, const struct side *old, const struct side *new)
{
    static const enum metric_id compared[] = {
        METRIC_OCCUPANCY_PCT,    METRIC_LOCAL_LOAD_BYTES, METRIC_LOCAL_STORE_BYTES,
        METRIC_DRAM_BYTES_PER_S, METRIC_L2_BYTES_PER_S,   METRIC_ISSUE_PCT,
        METRIC_FMA_PCT,          METRIC_ALU_PCT,          METRIC_FP64_PCT,
        METRIC_TENSOR_PCT,
    };

    for (size_t i = 0; i < COUNT(compared); i++) {
        const struct metric *metric = &metric_table[compared[i]];
        const struct reading *was = &old->kernel->metrics[compared[i]];
        const struct reading *now = &new->kernel->metrics[compared[i]];

        if (has_moved(was, now, metric->unit))
            set_values(add(deltas, metric->name, metric->title, phrase_value(was, metric->unit),
                           phrase_value(now, metric->unit)),
                       was->value, now->value);
    }
}

static bool is_firm(const struct profile_stalls *stalls)
{
    return stalls->source != READING_UNKNOWN && !stalls->thin && stalls->samples;
}

static struct phrase share_of(const struct profile_stalls *stalls, enum record_stall reason)
{
    struct reading share = profile_stall(stalls, reason);

    return phrase_value(&share, METRIC_UNIT_PCT);
}

/* The binomial variance of a share, in points squared. */
static double variance(const struct profile_stalls *stalls, enum record_stall reason)
{
    return stalls->pct[reason] * (100 - stalls->pct[reason]) / (double)stalls->samples;
}

static struct phrase hottest_line_of(const struct side *side)
{
    struct phrase words = { "" };
    struct lines lines;

    profile_code_lines(&lines, side->code, side->function);
    if (lines.hottest_count) {
        const struct line *line = lines.hottest[0];

        words = phrase_printf("%s, %s %s", describe_line(side->code, line->file, line->number).text,
                              text_figure(lines_pct(&lines, line->own.count), METRIC_UNIT_PCT).text,
                              metric_stalls[lines_top_stall(&line->own)].label);
    }
    lines_deinit(&lines);
    return words;
}

static void compare_stalls(struct deltas *deltas, const struct side *old, const struct side *new)
{
    const struct profile_stalls *was = &old->summary.stalls;
    const struct profile_stalls *now = &new->summary.stalls;
    size_t before = deltas->count;

    if (!is_firm(was) || !is_firm(now))
        return;
    for (enum record_stall reason = 0; reason < RECORD_STALL_COUNT; reason++) {
        double change = fabs(now->pct[reason] - was->pct[reason]);

        if (reason == RECORD_STALL_SELECTED || change < LEAST_STALL_POINTS ||
            change < 3 * sqrt(variance(was, reason) + variance(now, reason)))
            continue;
        set_values(add(deltas, phrase_printf("stall_%s_pct", stall_name(reason)).text,
                       metric_stalls[reason].title, share_of(was, reason), share_of(now, reason)),
                   was->pct[reason], now->pct[reason]);
    }
    if (deltas->count > before)
        compare_words(deltas, "hottest_line", "Hottest line", hottest_line_of(old),
                      hottest_line_of(new));
}

/* Adds the problems of one run that the other does not have. */
static void add_findings(struct deltas *deltas, const struct findings *own,
                         const struct findings *other, bool is_new)
{
    const struct phrase none = { "none" };

    for (size_t i = 0; i < own->count; i++) {
        const struct finding *finding = &own->list[i];
        struct phrase id = phrase_printf("%s", finding->id);

        if (finding->is_problem && !findings_have(other, finding->id))
            add(deltas, is_new ? "finding_gained" : "finding_lost",
                is_new ? "Finding gained" : "Finding lost", is_new ? none : id, is_new ? id : none);
    }
}

/* Otherwise it has not been seen well enough to say that a finding is absent. */
static bool is_judged(const struct findings *findings)
{
    return findings->verdict.bound != FINDINGS_UNKNOWN && !findings->verdict.is_from_stalls;
}

static void compare_findings(struct deltas *deltas, const struct findings *old,
                             const struct findings *new)
{
    if (!is_judged(old) || !is_judged(new))
        return;
    compare_words(deltas, "bound_by", "Bound by", phrase_printf("%s", old->verdict.label),
                  phrase_printf("%s", new->verdict.label));
    add_findings(deltas, old, new, false);
    add_findings(deltas, new, old, true);
}

struct summary summary_of(const struct profile *profile, const struct profile_kernel *kernel)
{
    const struct profile_function *function = &profile->functions[kernel->function];
    const struct code *code = profile_code_get(profile, function);

    return (struct summary){
        .name = function->name,
        .registers = function->registers,
        .shared_bytes = (int64_t)function->static_shared_bytes + kernel->shape.dynamic_shared_bytes,
        .stack_bytes = function->stack_bytes,
        .spill_instructions = code->has_facts ? code->facts.spill_instructions : -1,
        .debug = code->has_facts ? code->facts.debug : -1,
        .stalls = profile_kernel_stalls(profile, kernel),
    };
}

static struct side side_of(const struct profile *profile, const struct profile_kernel *kernel)
{
    const struct profile_function *function = &profile->functions[kernel->function];

    return (struct side){ kernel, function, profile_code_get(profile, function),
                          summary_of(profile, kernel) };
}

void deltas_find(const struct diff *diff, const struct diff_row *row, struct deltas *deltas)
{
    deltas->count = 0;
    if (!row->old || !row->new)
        return;

    const struct side old = side_of(diff->old, row->old);
    const struct side new = side_of(diff->new, row->new);
    compare_launches(deltas, &old, &new);
    compare_metrics(deltas, &old, &new);
    compare_stalls(deltas, &old, &new);

    /* A figure that sits at a rule's threshold, or that only an exact capture has, is no change. */
    if ((deltas->count || row->time.verdict != TIMING_SAME) &&
        !row->old->capture.launches == !row->new->capture.launches)
        compare_findings(deltas, findings_of_kernel(diff->old, row->old),
                         findings_of_kernel(diff->new, row->new));
}
