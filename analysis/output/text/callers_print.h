/* callers_print.h: where kernels were launched from, in a document. Each adds nothing for a profile
 * that has no stacks. */
#pragma once

#include "analysis/model/profile.h"
#include "analysis/output/document/document.h"

/* GPU time by line and by operator, at most so many of each; and a flame graph, if it is drawn. */
void callers_print_section(struct doc *doc, const struct profile *profile, size_t most);

/* A field for each of a row's heaviest call sites. */
void callers_print_sites(struct doc *doc, const struct profile_kernel *kernel, size_t most);
