/* callers_json.h: frames, stacks and call sites in a snapshot. */
#pragma once

#include "analysis/output/json/schema.h"

/* The profile's frames, which must be read before anything that names one. */
extern const struct schema_codec schema_frames;

/* A pointer to a frame, as its index; left out when NULL. */
extern const struct schema_codec schema_frame;

/* A row's stacks, and what is derived from them; both are left out of a row that has none. */
extern const struct schema_codec schema_stacks;
json_t *callers_json_sites(struct schema_slot slot);

/* A new object with a stack's file, line, function and operator, each null if it is not known. The
 * stack may be NULL. */
json_t *callers_json_site(const struct call_frame *stack);
