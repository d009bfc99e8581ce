#include "collectors/hooks/smi_index.h"

#include <stdio.h>
#include <string.h>

#include "collectors/cupti/api.h"
#include "collectors/hooks/nvml_guard.h"
#include "collectors/record/thread.h"

/* A sandbox may make up bus ids. Under MIG, CUDA's UUID is the instance's and cannot confirm one.
 */
static bool is_same_gpu(const struct nvml *nvml, void *device, const struct smi_lookup *lookup)
{
    char uuid[96];
    unsigned mode, pending_mode;

    return (nvml->uuid(device, uuid, sizeof uuid) == 0 && strcmp(uuid, lookup->uuid.text) == 0) ||
           (nvml->mig_mode(device, &mode, &pending_mode) == 0 && mode == NVML_MIG_ENABLE);
}

/* By bus id first: a search by UUID may start GPUs that the program does not use. */
static bool find_index(const struct nvml *nvml, struct smi_lookup *lookup)
{
    void *device;
    bool found = nvml->by_bus_id(lookup->bus_id, &device) == 0 && is_same_gpu(nvml, device, lookup);

    return (found || nvml->by_uuid(lookup->uuid.text, &device) == 0) &&
           nvml->index(device, &lookup->index) == 0;
}

/* NVML counts its users, so shutting it down leaves the program's own use alone. */
static void *look_up(void *argument)
{
    struct smi_lookup *lookup = argument;
    struct nvml nvml;

    if (nvml_guard_load(&nvml) && nvml.by_bus_id && nvml.uuid && nvml.mig_mode && nvml.index &&
        nvml.init() == 0) {
        lookup->found = find_index(&nvml, lookup);
        nvml.shutdown();
    }
    nvml_guard_leave();
    return NULL;
}

static void read_bus_id(uint32_t ordinal, struct smi_lookup *lookup)
{
    CUdevice handle;
    int domain, bus, slot;

    if (!api.cuDeviceGet(&handle, (int)ordinal) &&
        !api.cuDeviceGetAttribute(&domain, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, handle) &&
        !api.cuDeviceGetAttribute(&bus, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, handle) &&
        !api.cuDeviceGetAttribute(&slot, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, handle))
        snprintf(lookup->bus_id, sizeof lookup->bus_id, "%08X:%02X:%02X.0", (unsigned)domain,
                 (unsigned)bus, (unsigned)slot);
}

void smi_index_ask(struct smi_index *smi, const struct record_device *device)
{
    struct smi_lookup *lookup = &smi->lookups[device->ordinal];

    lookup->uuid = uuid_text(device->uuid);
    read_bus_id(device->ordinal, lookup);
    nvml_guard_init(smi->gate);
    if (nvml_guard_enter() && !thread_start(look_up, lookup, NULL))
        nvml_guard_leave();
}

void smi_index_fill(struct smi_index *smi, struct record_device *device)
{
    const struct smi_lookup *lookup = &smi->lookups[device->ordinal];

    device->has_smi_index = lookup->found;
    device->smi_index = device->has_smi_index ? lookup->index : 0;
}
