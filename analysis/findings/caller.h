/* caller.h: for a kernel that its user cannot edit, the line that can be: the one that launches it.
 */
#pragma once

#include "analysis/findings/evidence.h"
#include "analysis/findings/finding.h"

/* Adds where a library's or a compiler's kernel is launched from to the finding's evidence. That is
 * also the finding's line, unless it has one in the kernel's source. */
void caller_point_to(const struct evidence *evidence, struct finding *finding);
