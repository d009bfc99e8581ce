/* routines.h: the slow maths routines that the compiler inlines: exact division and roots, powers,
 * logarithms and trigonometry. */
#pragma once

#include "analysis/code/code.h"

/* Gives each instruction its sign: the one that shows its line to use such a routine, or CODE_NONE.
 */
void routines_mark(const struct code *code, int32_t *signs);

/* Advice, for the routine that a sign shows. */
const char *routines_cheaper_form(const struct code *code, size_t sign);
