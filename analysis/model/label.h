/* label.h: what the screen and the reports call each function. Matching between runs and
 * Prometheus series keep to its name. */
#pragma once

#include <regex.h>

#include "analysis/model/profile.h"

/* Sets each function's label and form. Functions have one label only if they have one name. */
void label_functions(struct profile *profile);

/* The label that the kernel would have, were it the only one. The caller frees it. */
char *label_alone(const char *mangled);

/* Whether a --kernel pattern, compiled as regex, picks a function: it matches the symbol, the label
 * or the short name, or is one of those as a table prints it. The answer depends on the symbol
 * alone, so that both runs of a diff keep the same functions. */
bool label_matches(const regex_t *regex, const char *pattern, const char *mangled);

/* The same for a label that comes from an operator, which no symbol says. */
bool label_matches_operator(const regex_t *regex, const char *pattern,
                            const struct profile_function *function);
