/* operator_label.h: a library kernel's label, improved by the operator that launches it. */
#pragma once

#include "analysis/model/profile.h"

/* By function: the operator under which all its known launches were made; NULL if none is known,
 * and "" if there is no one such. The caller frees the list. */
const char **operator_label_find(const struct profile *profile);

/* What two of those have in common. */
const char *operator_label_join(const char *a, const char *b);

/* label is from library_describe, or else the short name. The caller frees the result, which is
 * NULL if the operator adds nothing. */
char *operator_label_apply(const char *operator_name, const char *name, const char *label);
