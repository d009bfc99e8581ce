/* findings_print.h: verdicts and findings, for the reports and the screen. */
#pragma once

#include "analysis/findings/overview.h"
#include "analysis/output/document/document.h"

/* The run's problems, most time saved first: the first so many in full, or a line for each of
 * the first few. */
void findings_add_all(struct doc *doc, const struct overview *overview, size_t most);
void findings_add_brief(struct doc *doc, const struct profile *profile);

/* For a row's details: its verdict, and a line for each finding. */
void findings_add_kernel(struct doc *doc, const struct findings *findings);
void findings_add_verdict(struct doc *doc, const struct findings *findings);

/* Its evidence, advice and check. */
void findings_add_body(struct doc *doc, const struct finding *finding, bool with_title);

/* Ends the last block with the speed-up to expect, if there is an estimate. */
void findings_add_estimate(struct doc *doc, const struct finding *finding);

/* The heavy kernels that have no problem finding, and yet are far from their roofs. */
void findings_add_headroom(struct doc *doc, const struct profile *profile);
