/* host_rules.h: the rules about what the program's threads do while its GPU is idle. They are part
 * of program_rules_apply. */
#pragma once

#include "analysis/findings/finding.h"

/* Appends to a list that APPEND makes. Returns, by process, the idle time that the findings put
 * down to waits and allocation. The caller frees it. */
double *host_rules_apply(struct profile *profile, struct finding **list, size_t *count);

enum host_rules_work {
    HOST_RULES_LAUNCHES,
    HOST_RULES_COPIES,
};

/* Points a finding to the line of a process whose launches or copies cost most, if that is known.
 */
void host_rules_place(struct profile *profile, size_t process, enum host_rules_work work,
                      struct finding *finding);
