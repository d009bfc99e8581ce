#include "analysis/findings/findings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/findings/caller.h"
#include "analysis/findings/headroom.h"
#include "analysis/findings/rules.h"
#include "analysis/findings/traffic.h"
#include "analysis/model/profile_code.h"

#define WHERE_FILE_CHARS 32
#define JUDGED_RANKS     16

/* Shapes are judged until they hold this part of the time, but no more than a screen can wait for.
 */
#define RANKED_PART      0.999
#define MOST_RANKED_ROWS 2000

/* A mend that changes results ranks as if it saved this much of what it does. */
#define INEXACT_WEIGHT 0.8

/* Long enough that idle SMs and exposed latency are not just the start and the end. */
#define STEADY_NS 30e3

const char *const findings_bound_names[FINDINGS_BOUND_COUNT] = {
    [FINDINGS_UNKNOWN] = "unknown",
    [FINDINGS_BANDWIDTH] = "bandwidth",
    [FINDINGS_LATENCY] = "latency",
    [FINDINGS_PIPE] = "pipe",
    [FINDINGS_TOO_LITTLE_WORK] = "too_little_work",
    [FINDINGS_COMMUNICATION] = "communication",
    [FINDINGS_DEBUG_BUILD] = "debug_build",
    [FINDINGS_AUTOTUNING] = "autotuning",
    [FINDINGS_MEMORY] = "memory",
};

const char *const roofline_precision_names[ROOFLINE_PRECISION_COUNT] = {
    "FP16", "FP32", "FP64", "tensor FP8", "tensor FP16", "tensor TF32", "tensor FP64",
};

const char *roofline_type_name(enum roofline_precision precision)
{
    return roofline_precision_names[precision] +
           (roofline_is_tensor(precision) ? strlen("tensor ") : 0);
}

const struct rule *const rule_tables[] = { launch_rules,  memory_rules,  access_rules,
                                           gather_rules,  compute_rules, traffic_rules,
                                           product_rules, latency_rules, roof_rules,
                                           NULL };

/* Each result, beside the state of the machine code that it was worked out from. */
struct findings_cache {
    struct cached_row {
        const struct findings *findings;
        const struct code *code;
        bool had_facts;
    } * rows;
    const struct findings *program, *all;
    size_t store_version; /* of those two */
};

static bool is_of_dropped(const struct finding *finding)
{
    return finding->kernel && finding->kernel->dropped;
}

static double rank_of(const struct finding *finding)
{
    return (double)findings_weight_ns(finding) *
           (finding->rule && finding->rule->changes_results ? INEXACT_WEIGHT : 1);
}

static bool outranks(const struct finding *a, const struct finding *b)
{
    if (is_of_dropped(a) != is_of_dropped(b))
        return is_of_dropped(b);
    return a->is_problem != b->is_problem ? a->is_problem : rank_of(a) > rank_of(b);
}

/* Ranks a list that APPEND made, ties in their order, and gives it to the profile. */
static struct findings *keep(struct profile *profile, struct findings found)
{
    struct findings *kept =
        profile_array(profile, 1, sizeof *kept + found.count * sizeof *found.list);

    *kept = found;
    kept->list = (struct finding *)(kept + 1);
    for (size_t i = 0; i < found.count; i++) {
        size_t at = i;

        for (; at > 0 && outranks(&found.list[i], &kept->list[at - 1]); at--)
            kept->list[at] = kept->list[at - 1];
        kept->list[at] = found.list[i];
    }
    free(found.list);
    return kept;
}

bool findings_have(const struct findings *findings, const char *id)
{
    for (size_t i = 0; i < findings->count; i++) {
        if (strcmp(findings->list[i].id, id) == 0)
            return true;
    }
    return false;
}

static bool applies(const struct rule *rule, const struct evidence *evidence,
                    const struct findings *found)
{
    for (size_t i = 0; i < COUNT(rule->symptom_of) && rule->symptom_of[i]; i++) {
        if (findings_have(found, rule->symptom_of[i]))
            return false;
    }
    if (evidence->communication || evidence->autotuners ||
        (found->count && found->list[0].rule->role == RULE_FIRST) ||
        (evidence->library && !rule->library_advice && !rule->suits_any_language))
        return false;
    if (rule->role != RULE_PROBLEM)
        return !found->count;
    return evidence->value[METRIC_MEAN_NS] >=
           (rule->needs_steady_state ? STEADY_NS : EVIDENCE_TINY_NS);
}

static void add_evidence(const struct evidence *evidence, struct finding *finding, const char *more)
{
    finding->evidence = rule_printf(evidence, "%s %s", finding->evidence, more);
}

static bool lacks_its_rate(const struct rule *rule, const struct evidence *evidence)
{
    return rule->rests_on_issue && evidence->is_issue_inferred;
}

static void qualify(const struct rule *rule, const struct evidence *evidence,
                    struct finding *finding)
{
    const struct code *code = evidence->code;
    const char *own_advice =
        evidence->library ? rule->library_advice : language_advice(evidence->language, rule->id);

    if (own_advice && !rule->suits_any_language)
        finding->advice = own_advice;
    if (finding->suspected && lacks_its_rate(rule, evidence))
        finding->check =
            "Counters would settle it, and --complete fetches them. " RULE_TIME_DECIDES;
    if (finding->is_problem && evidence->kernel->dropped)
        add_evidence(evidence, finding,
                     "This form stopped early while another ran on, as after autotuning, so it may "
                     "not matter.");
    if (evidence->mixed_stalls && rule->reads_stalls)
        add_evidence(evidence, finding, "Those shares are of all its launch shapes together.");
    caller_point_to(evidence, finding);

    size_t facts_bytes = strlen(finding->evidence);
    if (rule->reads_stalls && !code->instruction_count && !evidence->library &&
        (!code->has_facts || code->facts.has_line_info))
        add_evidence(evidence, finding, "Without a disassembly, the line is not known.");
    if (finding->is_problem && !finding->file && code->place_count)
        add_evidence(evidence, finding,
                     "Finding the line takes stall samples, which --complete fetches.");
    if (finding->is_problem && !evidence->library && code->has_facts && !code->facts.has_line_info)
        add_evidence(evidence, finding,
                     evidence->language == LANGUAGE_NUMBA
                         ? "To see the line, give cuda.jit lineinfo=True."
                         : "To see the line, rebuild with -lineinfo.");
    finding->hint = finding->evidence[facts_bytes] ? finding->evidence + facts_bytes : NULL;
}

/* In whole percent, which is as exact as the evidence. The nudge keeps a half from tipping either
 * way as a snapshot rounds its figures. */
static uint64_t stake_of(const struct profile_kernel *kernel, double pct)
{
    uint64_t total_ns = MIN(kernel->total_ns, INT64_MAX); /* as saved */

    return total_ns / 100 * (uint64_t)fmin(fmax(round(pct + 1e-6), 1), 100);
}

static void try_rule(const struct rule *rule, const struct evidence *evidence,
                     struct findings *found)
{
    struct finding finding = { rule->id, evidence->kernel, rule,
                               .is_problem = rule->role != RULE_ALL_CLEAR,
                               .suspected = lacks_its_rate(rule, evidence) };
    double pct = applies(rule, evidence, found) ? rule->test(evidence, &finding) : 0;

    if (!finding.title)
        return;
    finding.stake_ns = finding.is_problem ? stake_of(evidence->kernel, pct) : 0;
    if (rule->role == RULE_PROBLEM)
        speedup_of_kernel(evidence, &rule->mend, pct, &finding);
    if (finding.speedup > 0 && finding.speedup < SPEEDUP_LEAST)
        return;
    qualify(rule, evidence, &finding);
    APPEND(found->list, found->count, finding);
}

static const struct findings *judge_kernel(struct profile *profile,
                                           const struct profile_kernel *kernel)
{
    struct findings found = { 0 };
    struct evidence evidence;

    evidence_init(&evidence, profile, kernel);
    traffic_infer_dram(&evidence);
    for (size_t i = 0; rule_tables[i]; i++) {
        for (const struct rule *rule = rule_tables[i]; rule->id; rule++)
            try_rule(rule, &evidence, &found);
    }

    struct findings *kept = keep(profile, found);
    kept->verdict = verdict_reach(&evidence, kept->count ? kept->list : NULL);
    kept->headroom = headroom_find(&evidence);
    kept->roofline = roofline_place(&evidence);
    evidence_deinit(&evidence);
    return kept;
}

/* Filling the cache changes nothing that the profile's readers can see. */
static struct profile *with_cache(const struct profile *readers)
{
    struct profile *profile = (struct profile *)readers;
    size_t version = store_version(profile->store);

    if (!profile->findings) {
        profile->findings = profile_array(profile, 1, sizeof *profile->findings);
        profile->findings->rows =
            profile_array(profile, profile->kernel_count, sizeof(struct cached_row));
    }
    if (profile->findings->store_version != version)
        *profile->findings =
            (struct findings_cache){ profile->findings->rows, .store_version = version };
    return profile;
}

const struct findings *findings_of_kernel(const struct profile *profile,
                                          const struct profile_kernel *kernel)
{
    struct profile *owner = with_cache(profile);
    struct cached_row *row = &owner->findings->rows[kernel - profile->kernels];
    const struct code *code = profile_code_get(profile, &profile->functions[kernel->function]);

    if (row->code != code || row->had_facts != code->has_facts)
        *row = (struct cached_row){ judge_kernel(owner, kernel), code, code->has_facts };
    return row->findings;
}

const struct findings *findings_of_program(const struct profile *profile)
{
    struct profile *owner = with_cache(profile);
    struct findings found = { 0 };

    if (!owner->findings->program) {
        program_rules_apply(owner, &found.list, &found.count);
        owner->findings->program = keep(owner, found);
    }
    return owner->findings->program;
}

static bool is_same_cause(const struct profile *profile, const struct finding *a,
                          const struct finding *b)
{
    return a->kernel && b->kernel && a->rule == b->rule &&
           a->kernel->dropped == b->kernel->dropped &&
           profile_compare_code(&profile->functions[a->kernel->function],
                                &profile->functions[b->kernel->function]) == 0;
}

static void add_problem(struct findings *all, const struct profile *profile, struct finding more)
{
    for (size_t i = 0; i < all->count; i++) {
        struct finding *same = &all->list[i];

        if (!is_same_cause(profile, same, &more))
            continue;
        /* A row that is sure of the cause speaks for those that suspect it. */
        if (same->suspected && !more.suspected) {
            struct finding earlier = *same;

            *same = more;
            more = earlier;
        }
        same->stake_ns += more.stake_ns;
        speedup_add(same, &more);
        same->across_ranks |= more.across_ranks || same->kernel->process != more.kernel->process ||
                              same->kernel->device != more.kernel->device;
        same->across_shapes |=
            more.across_shapes ||
            memcmp(&same->kernel->shape, &more.kernel->shape, sizeof more.kernel->shape) != 0;
        return;
    }
    APPEND(all->list, all->count, more);
}

/* Ranks run the same code, so of many only some are judged: the heaviest, the lead, and others at
 * even steps. Each stands for those that were passed over before it. */
static void add_problems(struct findings *all, const struct profile *profile,
                         const struct kernel_sum *sum)
{
    size_t step = (sum->row_count + JUDGED_RANKS - 1) / JUDGED_RANKS;
    double passed_ns = 0;

    for (size_t i = 0; i < sum->row_count; i++) {
        const struct profile_kernel *row = &profile->kernels[sum->rows[i]];

        if (i % step && i + 1 < sum->row_count && row != sum->lead) {
            passed_ns += (double)row->total_ns;
            continue;
        }

        const struct findings *own = findings_of_kernel(profile, row);
        for (size_t k = 0; k < own->count && own->list[k].is_problem; k++) {
            struct finding finding = own->list[k];
            double times = passed_ns / (double)MAX(row->total_ns, 1);

            finding.stake_ns += (uint64_t)fmin(times * (double)finding.stake_ns, 0x1p62);
            finding.saved_ns += (uint64_t)fmin(times * (double)finding.saved_ns, 0x1p62);
            finding.whole_ns += (uint64_t)fmin(passed_ns, 0x1p62);
            finding.across_ranks = passed_ns > 0;
            add_problem(all, profile, finding);
        }
        passed_ns = 0;
    }
}

size_t findings_ranked_count(const struct kernel_sums *sums)
{
    size_t count = MIN(sums->shape_count, FINDINGS_RANKED_ROWS);
    double all_ns = 0, ranked_ns = 0;

    for (size_t i = 0; i < sums->shape_count; i++) {
        all_ns += (double)sums->shapes[i].total_ns;
        ranked_ns = i < count ? all_ns : ranked_ns;
    }
    while (count < MIN(sums->shape_count, MOST_RANKED_ROWS) && ranked_ns < RANKED_PART * all_ns)
        ranked_ns += (double)sums->shapes[count++].total_ns;
    return count;
}

const struct findings *findings_of_all(const struct profile *profile)
{
    struct profile *owner = with_cache(profile);
    size_t version = owner->findings->store_version;
    struct findings all = { 0 };
    struct kernel_sums sums;

    if (owner->findings->all)
        return owner->findings->all;

    const struct findings *program = findings_of_program(profile);
    for (size_t i = 0; i < program->count; i++)
        add_problem(&all, profile, program->list[i]);
    kernel_sums_init(&sums, profile);
    for (size_t i = 0, count = findings_ranked_count(&sums); i < count; i++)
        add_problems(&all, profile, &sums.shapes[i]);
    kernel_sums_deinit(&sums);
    owner->findings->store_version = version; /* a disassembly may have ended meanwhile */
    return owner->findings->all = keep(owner, all);
}

uint64_t findings_weight_ns(const struct finding *finding)
{
    return finding->speedup > 0 ? finding->saved_ns : finding->stake_ns;
}

struct phrase findings_speedup(const struct finding *finding)
{
    return finding->speedup > 0 ? speedup_text(finding->speedup) : (struct phrase){ "" };
}

char *findings_text(const struct finding *finding)
{
    return memory_printf("%s %s %s %s", finding->title, finding->evidence, finding->advice,
                         finding->check);
}

struct phrase findings_label(const struct findings_verdict *verdict)
{
    if (verdict->bound == FINDINGS_UNKNOWN)
        return phrase_printf("%s", verdict->is_of_dropped ? "dropped" : "n/a");
    return phrase_printf("%s%s", verdict->label, verdict->suspected ? "?" : "");
}

struct phrase findings_where(const struct finding *finding)
{
    if (!finding->file)
        return (struct phrase){ "" };

    const char *slash = strrchr(finding->file, '/');
    const char *name = slash ? slash + 1 : finding->file;
    return phrase_printf("%.*s:%u", (int)text_prefix_bytes(name, WHERE_FILE_CHARS), name,
                         finding->line);
}
