/* host_json.h: the driver's calls, the gaps between them and idle time by cause, in JSON. */
#pragma once

#include "analysis/output/json/schema.h"

extern const struct schema_field host_json_function[], host_json_gap[];

/* A snapshot's list of causes; NULL if the profile has no host calls. */
json_t *host_json_causes(struct schema_slot slot);

/* The same for the brief: an object of shares of the span, or null. */
json_t *host_json_brief(const struct profile *profile);
