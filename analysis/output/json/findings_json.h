/* findings_json.h: verdicts and findings in a snapshot. They are only written: a reader works them
 * out. */
#pragma once

#include "analysis/output/json/schema.h"

/* Of a struct profile_kernel: "verdict", "headroom", "findings" and "roofline". */
json_t *findings_json_verdict(struct schema_slot slot);
json_t *findings_json_headroom(struct schema_slot slot);
json_t *findings_json_kernel(struct schema_slot slot);
json_t *findings_json_roofline(struct schema_slot slot);

/* Of a struct profile: "findings". */
json_t *findings_json_program(struct schema_slot slot);
