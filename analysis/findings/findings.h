/* findings.h: what limits each kernel, and what to do about it; docs/findings.md lists the rules.
 *
 * Findings are worked out when first asked for, so a snapshot gets this build's rules, and are then
 * kept with the profile, which owns them. They are worked out again only if the machine code that
 * they rest on has since been disassembled. Earlier results stay valid. */
#pragma once

#include "analysis/findings/finding.h"
#include "analysis/model/kernel_sums.h"

extern const char *const findings_bound_names[FINDINGS_BOUND_COUNT];         /* as in JSON */
extern const char *const roofline_precision_names[ROOFLINE_PRECISION_COUNT]; /* "FP32" */

/* Without the word "tensor". */
const char *roofline_type_name(enum roofline_precision precision);

/* Problems come first, by findings_weight_ns; but those of dropped forms follow the others. */
struct findings {
    struct findings_verdict verdict; /* these three are only of a kernel */
    struct findings_headroom headroom;
    struct roofline_point roofline;
    struct finding *list;
    size_t count;
};

/* The kernel must be one of this profile's rows. */
const struct findings *findings_of_kernel(const struct profile *profile,
                                          const struct profile_kernel *kernel);

/* Those that are about launches and copies, and no one kernel. */
const struct findings *findings_of_program(const struct profile *profile);

/* How many of the heaviest shapes are judged: FINDINGS_RANKED_ROWS, and more if the time is spread
 * thin. */
#define FINDINGS_RANKED_ROWS 200
size_t findings_ranked_count(const struct kernel_sums *sums);

/* The problems of the program and of those shapes. One cause in several shapes or ranks of a
 * function is one finding. */
const struct findings *findings_of_all(const struct profile *profile);

bool findings_have(const struct findings *findings, const char *id);

/* The time that its mend should save; with no estimate, the time at stake. */
uint64_t findings_weight_ns(const struct finding *finding);

/* "4.0x"; empty with no estimate. */
struct phrase findings_speedup(const struct finding *finding);

/* All four texts as one. The caller frees it. */
char *findings_text(const struct finding *finding);

/* "local memory", "wasted sectors?" for a suspicion, or "n/a". */
struct phrase findings_label(const struct findings_verdict *verdict);

/* "nbody.cu:57"; empty without a line. */
struct phrase findings_where(const struct finding *finding);
