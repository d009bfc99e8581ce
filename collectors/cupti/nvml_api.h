/* nvml_api.h: NVML's calls, loaded at run time. The types and numbers are those of NVIDIA's nvml.h,
 * API version 13, which not every toolkit has. Every call returns 0 on success, and may block. */
#pragma once

#include <dlfcn.h>
#include <stdbool.h>

#define NVML_CLOCK_SM            1
#define NVML_MIG_ENABLE          1
#define NVML_ERROR_NOT_SUPPORTED 3

struct nvml_process_info {
    unsigned pid;
    unsigned long long used_memory;
    unsigned gpu_instance, compute_instance;
};

struct nvml_memory;
struct nvml_utilization;
struct nvml_gpm_support;
struct nvml_gpm_request;

/* clang-format off */
#define NVML_CALLS(X) \
    X(init, Init_v2, void) \
    X(shutdown, Shutdown, void) \
    X(driver, SystemGetDriverVersion, char *text, unsigned bytes) \
    X(count, DeviceGetCount_v2, unsigned *count) \
    X(by_index, DeviceGetHandleByIndex_v2, unsigned index, void **device) \
    X(by_uuid, DeviceGetHandleByUUID, const char *uuid, void **device) \
    X(by_bus_id, DeviceGetHandleByPciBusId_v2, const char *bus_id, void **device) \
    X(index, DeviceGetIndex, void *device, unsigned *index) \
    X(uuid, DeviceGetUUID, void *device, char *text, unsigned bytes) \
    X(name, DeviceGetName, void *device, char *text, unsigned bytes) \
    X(capability, DeviceGetCudaComputeCapability, void *device, int *major, int *minor) \
    X(mig_mode, DeviceGetMigMode, void *device, unsigned *current, unsigned *pending) \
    X(clock, DeviceGetClockInfo, void *device, int type, unsigned *mhz) \
    X(clock_events, DeviceGetCurrentClocksEventReasons, void *device, unsigned long long *mask) \
    X(power, DeviceGetPowerUsage, void *device, unsigned *mw) \
    X(power_limit, DeviceGetEnforcedPowerLimit, void *device, unsigned *mw) \
    X(temperature, DeviceGetTemperature, void *device, int sensor, unsigned *celsius) \
    X(memory, DeviceGetMemoryInfo_v2, void *device, struct nvml_memory *memory) \
    X(utilization, DeviceGetUtilizationRates, void *device, struct nvml_utilization *rates) \
    X(processes, DeviceGetComputeRunningProcesses_v3, void *device, unsigned *count, \
      struct nvml_process_info *infos) \
    X(graphics_processes, DeviceGetGraphicsRunningProcesses_v3, void *device, unsigned *count, \
      struct nvml_process_info *infos) \
    X(gpm_support, GpmQueryDeviceSupport, void *device, struct nvml_gpm_support *support) \
    X(gpm_allocate, GpmSampleAlloc, void **sample) \
    X(gpm_free, GpmSampleFree, void *sample) \
    X(gpm_sample, GpmSampleGet, void *device, void *sample) \
    X(gpm_metrics, GpmMetricsGet, struct nvml_gpm_request *request)
/* clang-format on */

#define NVML_MEMBER(member, call, ...) int (*(member))(__VA_ARGS__);
#define NVML_FIND(member, call, ...)   nvml->member = dlsym(library, "nvml" #call);

/* A call that the driver lacks is NULL, but for init, shutdown and by_uuid. */
struct nvml {
    NVML_CALLS(NVML_MEMBER)
};

/* It is never unloaded: the program may use it too, and it may leave threads behind. */
static inline bool nvml_load(struct nvml *nvml)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);

    if (!library)
        return false;
    NVML_CALLS(NVML_FIND)
    return nvml->init && nvml->shutdown && nvml->by_uuid;
}
