/* smi_index.h: a GPU's number in nvidia-smi, which only NVML knows. NVML can take seconds to start,
 * and launches wait for the worker, so each GPU is looked up on a short-lived thread. Only the
 * worker calls these; nvml_guard_wait waits for a look-up under way. */
#pragma once

#include "collectors/hooks/gate.h"
#include "collectors/record/format.h"
#include "collectors/record/uuid.h"

struct smi_index {
    struct gate *gate;
    struct smi_lookup {
        struct uuid_text uuid;
        char bus_id[32]; /* empty if the driver does not say */
        unsigned index;
        atomic_bool found;
    } lookups[RECORD_MAX_DEVICES];
};

/* Starts the look-up, once for each GPU. */
void smi_index_ask(struct smi_index *smi, const struct record_device *device);

/* Sets the device's number if it has come. */
void smi_index_fill(struct smi_index *smi, struct record_device *device);
