/* idle_print.h: why the GPU was idle, for reports and the screen. */
#pragma once

#include "analysis/model/profile.h"
#include "analysis/output/document/document.h"

/* The main causes and gaps, under a heading; nothing unless the GPU was idle for a notable time. */
void idle_print_section(struct doc *doc, const struct profile *profile);

/* All the causes, and more of their lines and of the gaps; then the driver's calls. */
void idle_print_page(struct doc *doc, const struct profile *profile);

/* A block with one sentence, if the GPU was mostly idle. Returns whether it was. */
bool idle_print_headline(struct doc *doc, enum doc_role role, const struct profile *profile);
