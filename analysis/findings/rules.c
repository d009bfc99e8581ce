#include "analysis/findings/rules.h"

#include <math.h>

#include "analysis/code/describe.h"
#include "analysis/emulation/pattern_phrases.h"

struct phrase rule_pct(double pct)
{
    return text_figure(pct < 10 ? pct : round(pct + 1e-6), METRIC_UNIT_PCT);
}

struct phrase rule_waiting_share(const struct evidence *evidence, double pct)
{
    return phrase_printf("%s%s",
                         isnan(evidence->stall[RECORD_STALL_LG_THROTTLE]) ? "at least " : "",
                         rule_pct(pct).text);
}

struct phrase rule_value(const struct evidence *evidence, enum metric_id id)
{
    if (metric_table[id].unit == METRIC_UNIT_PCT)
        return rule_pct(evidence->value[id]);
    return text_figure(evidence->value[id], metric_table[id].unit);
}

static void set_place(const struct code *code, const struct code_place *place,
                      struct finding *finding)
{
    if (place) {
        finding->file = code->files[place->file].path;
        finding->line = place->line;
    }
}

void rule_place(const struct evidence *evidence, int32_t instruction, struct finding *finding)
{
    if (instruction != CODE_NONE)
        set_place(evidence->code, code_home(evidence->code, (size_t)instruction), finding);
}

struct blame_place rule_locate(const struct evidence *evidence, unsigned causes)
{
    return evidence->has_blame ? blame_locate(&evidence->blame, causes)
                               : (struct blame_place){ CODE_NONE, CODE_NONE, 0 };
}

static struct phrase place_by_code(const struct evidence *evidence, enum blame_cause cause,
                                   struct finding *finding)
{
    int32_t access =
        blame_only_access(evidence->code, cause, cause == BLAME_STORE ? CODE_STORE : CODE_LOAD);

    if (access == CODE_NONE)
        return (struct phrase){ "" };
    rule_place(evidence, access, finding);
    return phrase_printf("; the only such %s is at %s", cause == BLAME_STORE ? "store" : "load",
                         describe_where(evidence->code, (size_t)access).text);
}

struct phrase rule_place_cause(const struct evidence *evidence, unsigned causes,
                               struct finding *finding)
{
    struct blame_place place = rule_locate(evidence, causes);
    double all_pct = 0;

    if (place.cause == CODE_NONE)
        return place_by_code(evidence, (enum blame_cause)__builtin_ctz(causes), finding);
    rule_place(evidence, place.cause, finding);
    for (size_t cause = 0; cause < BLAME_CAUSE_COUNT; cause++)
        all_pct += causes & BLAME_BIT(cause) ? evidence->cause[cause] : 0;

    struct phrase where = describe_where(evidence->code, (size_t)place.cause);
    return round(place.pct) >= round(all_pct)
               ? phrase_printf(", at %s", where.text)
               : phrase_printf(", %s at %s", rule_pct(place.pct).text, where.text);
}

const char *rule_pattern(const struct evidence *evidence, const struct pattern_site *site)
{
    struct phrase cost = pattern_cost(site);

    return rule_printf(evidence, "In the %s, %s%s%s.",
                       describe_cause(evidence->code, site->instruction).text,
                       pattern_spacing(&site->access).text, *cost.text ? ": " : "", cost.text);
}

void rule_place_kernel(const struct evidence *evidence, struct finding *finding)
{
    const struct code *code = evidence->code;
    int32_t hottest = rule_locate(evidence, BLAME_ANY).cause;
    const struct code_place *place = NULL;

    if (code->instruction_count)
        place = code_home(code, hottest == CODE_NONE ? 0 : (size_t)hottest);
    while (place && place->caller != CODE_NONE)
        place = &code->places[place->caller];
    set_place(code, place, finding);
}

/* Without replay, each pass of a capture takes a launch. */
#define LAUNCHES_FOR_PASSES 20

const char *rule_capture(const struct evidence *evidence, const char *purpose)
{
    const struct profile_kernel *kernel = evidence->kernel;

    if (kernel->capture.why)
        return rule_printf(evidence, "%s takes exact figures, but %s.", purpose,
                           kernel->capture.why);
    if (kernel->graph_launches < kernel->launches &&
        kernel->launches - kernel->graph_launches < LAUNCHES_FOR_PASSES)
        return rule_printf(evidence, "%s, use `warptop record --complete --exact`.", purpose);
    return rule_printf(
        evidence, "%s, %suse " METRIC_EXACT_COMMAND ".", purpose,
        kernel->graph_launches == kernel->launches ? "launch it outside a graph, and " : "");
}
