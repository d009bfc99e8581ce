/* rules.h: what a rule is, and what rules are written with. Only this folder uses it.
 *
 * To add one, write its test in the file of its topic, give it a row in that file's table, and
 * describe it in docs/findings.md. */
#pragma once

#include "analysis/findings/speedup.h"
#include "analysis/findings/waste.h"
#include "analysis/model/phrases.h"
#include "analysis/util/memory.h"

struct rule {
    const char *id; /* NULL ends a table */
    /* Returns the share of the kernel's time that is at stake, in percent, having set the finding's
     * texts and place; or 0, having set nothing. */
    double (*test)(const struct evidence *evidence, struct finding *finding);
    enum findings_bound bound; /* the verdict, when this is the first finding */
    const char *label;
    struct speedup_mend mend;
    bool changes_results;       /* so it ranks behind a mend that gains nearly as much */
    bool needs_steady_state;    /* it is tried only on kernels that are not mostly ramp and tail */
    const char *symptom_of[16]; /* the ids of earlier rules that explain what this one would see */
    const char *library_advice; /* in place of its own; NULL: it is not tried on library kernels */
    bool suits_any_language;    /* or it is, with its own advice, as on Triton's */
    bool reads_stalls;          /* its evidence quotes shares of the samples */
    /* Where the issue rate is inferred, its test gets a finding that is already suspected. If it
     * stays so, its check is to fetch counters. */
    bool rests_on_issue;
    enum {
        RULE_PROBLEM,   /* not tried on tiny kernels */
        RULE_FIRST,     /* a problem of any kernel that makes the other rules moot */
        RULE_ALL_CLEAR, /* no problem, and tried only if there is none */
    } role;
};

/* Text that the profile keeps. */
#define rule_printf(evidence, ...) profile_take((evidence)->profile, memory_printf(__VA_ARGS__))

/* A sentence that starts with the purpose, and says how to get exact figures or why there are none.
 */
const char *rule_capture(const struct evidence *evidence, const char *purpose);
#define RULE_TIME_DECIDES "Keep the change only if the mean time falls."

/* "41%" */
struct phrase rule_pct(double pct);

/* The same of a share of warps' time, with "at least" if exact capture alone gave it: that counts
 * the waits for data, and not those for a full queue. */
struct phrase rule_waiting_share(const struct evidence *evidence, double pct);

/* A metric's value in its unit. */
struct phrase rule_value(const struct evidence *evidence, enum metric_id id);

/* Sets the finding's file and line from an instruction, which may be CODE_NONE. */
void rule_place(const struct evidence *evidence, int32_t instruction, struct finding *finding);

/* Where these causes' samples come from; without samples by instruction, nowhere. */
struct blame_place rule_locate(const struct evidence *evidence, unsigned causes);

/* Places the finding there, and returns ", 71% at nbody.cu:57", or nothing. Without samples, it
 * finds the place only where a single line could be the first of the causes. */
struct phrase rule_place_cause(const struct evidence *evidence, unsigned causes,
                               struct finding *finding);

/* "In the global load at a.cu:9, neighbouring threads are 128 bytes apart: 32 sectors where 4 would
 * do." */
const char *rule_pattern(const struct evidence *evidence, const struct pattern_site *site);

/* Places the finding in the kernel's own body, at the line that most samples fall within. */
void rule_place_kernel(const struct evidence *evidence, struct finding *finding);

extern const struct rule launch_rules[], memory_rules[], access_rules[], gather_rules[],
    traffic_rules[], compute_rules[], product_rules[], latency_rules[], roof_rules[];

/* In the order in which they are tried, and then NULL: causes come before their symptoms. */
extern const struct rule *const rule_tables[];

/* Appends the findings about the whole program to a list that APPEND makes. */
void program_rules_apply(struct profile *profile, struct finding **list, size_t *count);

/* From the finding that ranks first; if that is NULL, from the evidence alone. */
struct findings_verdict verdict_reach(const struct evidence *evidence, const struct finding *first);

struct roofline_point roofline_place(const struct evidence *evidence);

/* In FLOP/s, on the SMs that the kernel can use; NAN if it is not known. */
double roofline_peak(const struct evidence *evidence, enum roofline_precision precision);
