/* pattern_json.h: access patterns in a snapshot, and in what `warptop inspect` prints. They are
 * never read back: the listing gives them again. */
#pragma once

#include <jansson.h>

#include "analysis/emulation/patterns.h"

/* Returns the line's object, with their keys added if there are any sites. */
json_t *pattern_json_add(json_t *line, struct pattern_sites sites);

extern const char *const pattern_json_names[ACCESS_PATTERN_COUNT];
extern const char *const pattern_json_doubts[ACCESS_UNSURE + 1];
