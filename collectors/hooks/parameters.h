/* parameters.h: the bytes that launches pass to their kernels, for the viewer's emulation. It keeps
 * the first launch's for each name and shape, and marks the bits that differ in later ones. Entries
 * come from a fixed arena and are never freed, so only a name's first launch takes a lock. */
#pragma once

#include "collectors/cupti/api.h"
#include "collectors/hooks/launch_table.h"
#include "collectors/hooks/modules.h"
#include "collectors/record/parameters.h"

#define PARAMETERS_SLOTS       (1 << 15)
#define PARAMETERS_ARENA_BYTES (8 << 20)

/* Zeroed is empty. */
struct parameters {
    /* Work was given parameters by a call that does not name its kernel. */
    atomic_bool has_unread_launches, has_unread_nodes;
    atomic_bool is_full;
    atomic_size_t used_bytes;
    _Atomic(struct parameter_entry *) slots[PARAMETERS_SLOTS];
    _Alignas(uint64_t) uint8_t arena[PARAMETERS_ARENA_BYTES];
};

/* Whether to look at a launch that has been counted: its key's first ones, and a few of the rest.
 */
bool parameters_are_due(const struct launch_table *table, const struct launch_key *key,
                        uint32_t correlation);

/* Both are for a call that has succeeded and not yet returned: its module is loaded by then, and
 * the driver has read all that these read. */
void parameters_note_launch(struct parameters *parameters, struct modules *modules,
                            const CUpti_CallbackData *data, const struct record_shape *shape);
void parameters_note_configured(struct parameters *parameters, struct modules *modules,
                                const CUpti_CallbackData *data, const struct record_shape *shape);

/* A row's, as the tail of a record_parameters. */
struct parameters_copy {
    uint32_t version; /* changes whenever the tail does; 0 if that is empty */
    size_t tail_bytes;
    uint8_t tail[2 * RECORD_MAX_PARAMETER_BYTES];
};

void parameters_of_row(struct parameters *parameters, const char *name,
                       const struct record_row *row, struct parameters_copy *ret);
