/* emulation_json.h: what emulation found with a recording's parameters. A snapshot never holds
 * those, so it keeps these results in their place. */
#pragma once

#include "analysis/output/json/schema.h"

/* For each launch shape of the function's code that has such results; NULL if none has. */
json_t *emulation_json_write(const struct profile *profile, size_t function);

/* Gives them to the profile's store, which must have the code already. They are in that object. */
bool emulation_json_read(struct schema_reader *reader, const struct profile_function *function,
                         json_t *code);
