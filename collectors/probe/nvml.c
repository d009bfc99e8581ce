#include "collectors/probe/nvml.h"

/* As in NVIDIA's nvml.h. */
#define NVML_TEMPERATURE_GPU 0

#define NVML_NOT_AVAILABLE (~0ULL)
#define NVML_MEMORY_V2     ((unsigned)sizeof(struct nvml_memory) | 2U << 24)

struct nvml_memory {
    unsigned version;
    unsigned long long total, reserved, free, used;
};

struct nvml_utilization {
    unsigned gpu, memory;
};

/* The most telling first. An idle GPU (0x1) is not being held back. */
static const struct {
    unsigned long long mask;
    const char *words;
} throttles[] = {
    { 0x20 | 0x40, "heat" }, { 0x80, "power brake" }, { 0x08, "hardware" },
    { 0x04, "power cap" },   { 0x10, "sync boost" },  { 0x02 | 0x100, "clock setting" },
};

bool nvml_start(struct nvml *nvml)
{
    return nvml_load(nvml) && nvml->init() == 0;
}

void *nvml_device(const struct nvml *nvml, const char *uuid)
{
    void *device = NULL;

    return nvml->by_uuid(uuid, &device) == 0 ? device : NULL;
}

static const char *throttle_words(const struct nvml *nvml, void *device)
{
    unsigned long long reasons = 0;

    if (!nvml->clock_events || nvml->clock_events(device, &reasons) != 0)
        return NULL;
    for (size_t i = 0; i < sizeof throttles / sizeof *throttles; i++) {
        if (reasons & throttles[i].mask)
            return throttles[i].words;
    }
    return NULL;
}

struct telemetry_sample nvml_sample(const struct nvml *nvml, const char *uuid)
{
    struct telemetry_sample now = { 0 };
    struct nvml_memory memory = { .version = NVML_MEMORY_V2 };
    void *device = nvml_device(nvml, uuid);

    if (!device)
        return now;

    now.has_clock = nvml->clock && nvml->clock(device, NVML_CLOCK_SM, &now.clock_mhz) == 0;
    now.has_power = nvml->power && nvml->power(device, &now.power_mw) == 0;
    now.has_power_limit = nvml->power_limit && nvml->power_limit(device, &now.power_limit_mw) == 0;
    now.has_temperature = nvml->temperature &&
                          nvml->temperature(device, NVML_TEMPERATURE_GPU, &now.temperature_c) == 0;
    now.has_memory = nvml->memory && nvml->memory(device, &memory) == 0;
    now.memory_used_bytes = memory.used;
    now.memory_total_bytes = memory.total;
    now.throttle = throttle_words(nvml, device);
    return now;
}

unsigned nvml_count(const struct nvml *nvml)
{
    unsigned count = 0;

    return nvml->count && nvml->by_index && nvml->uuid && nvml->count(&count) == 0 ? count : 0;
}

bool nvml_describe(const struct nvml *nvml, unsigned index, struct nvml_gpu *ret)
{
    struct nvml_gpu gpu = { 0 };
    struct nvml_utilization utilization = { 0 };
    unsigned mode = 0;
    unsigned pending_mode;
    void *device = NULL;

    if (nvml->by_index(index, &device) != 0 || nvml->uuid(device, gpu.uuid, sizeof gpu.uuid) != 0)
        return false;
    if (!nvml->name || nvml->name(device, gpu.name, sizeof gpu.name) != 0)
        gpu.name[0] = '\0';
    if (!nvml->driver || nvml->driver(gpu.driver, sizeof gpu.driver) != 0)
        gpu.driver[0] = '\0';
    if (!nvml->capability || nvml->capability(device, &gpu.compute_major, &gpu.compute_minor) != 0)
        gpu.compute_major = gpu.compute_minor = 0;
    gpu.in_mig_mode = nvml->mig_mode && nvml->mig_mode(device, &mode, &pending_mode) == 0 &&
                      mode == NVML_MIG_ENABLE;
    gpu.has_busy = nvml->utilization && nvml->utilization(device, &utilization) == 0;
    gpu.busy_pct = utilization.gpu;
    *ret = gpu;
    return true;
}

size_t nvml_processes(const struct nvml *nvml, const char *uuid,
                      struct nvml_process ret[NVML_MOST_PROCESSES])
{
    struct nvml_process_info infos[NVML_MOST_PROCESSES];
    unsigned count = NVML_MOST_PROCESSES;
    void *device = nvml_device(nvml, uuid);

    if (!nvml->processes || !device || nvml->processes(device, &count, infos) != 0)
        return 0;
    for (unsigned i = 0; i < count; i++) {
        bool known = infos[i].used_memory != NVML_NOT_AVAILABLE;

        ret[i] = (struct nvml_process){ infos[i].pid, known, known ? infos[i].used_memory : 0 };
    }
    return count;
}
