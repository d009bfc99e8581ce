/* device.c: the stand-in's GPUs. Their limits are those of compute capability 9.0; their size and
 * clocks are round numbers that no GPU has. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/collectors/standin/call.h"

#define ATTRIBUTE(name) [CU_DEVICE_ATTRIBUTE_##name]

static const int attributes[CU_DEVICE_ATTRIBUTE_MAX] = {
    ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR) = 9,
    ATTRIBUTE(MULTIPROCESSOR_COUNT) = 100,
    ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR) = 2048,
    ATTRIBUTE(MAX_THREADS_PER_BLOCK) = 1024,
    ATTRIBUTE(MAX_BLOCKS_PER_MULTIPROCESSOR) = 32,
    ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR) = 65536,
    ATTRIBUTE(MAX_REGISTERS_PER_BLOCK) = 65536,
    ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) = 228 << 10,
    ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK) = 48 << 10,
    ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) = 227 << 10,
    ATTRIBUTE(RESERVED_SHARED_MEMORY_PER_BLOCK) = 1 << 10,
    ATTRIBUTE(L2_CACHE_SIZE) = 1 << 20,
    ATTRIBUTE(CLOCK_RATE) = 1000000,
    ATTRIBUTE(MEMORY_CLOCK_RATE) = 62500, /* with the width, a byte a nanosecond */
    ATTRIBUTE(GLOBAL_MEMORY_BUS_WIDTH) = 64,
};

CUresult cuDriverGetVersion(int *version)
{
    DRIVER_CALL(cuDriverGetVersion);
    *version = (int)standin_setting("STANDIN_DRIVER", 13000);
    return DONE;
}

CUresult cuGetErrorString(CUresult error, const char **text)
{
    DRIVER_CALL(cuGetErrorString);
    *text = error == CUDA_ERROR_NO_DEVICE ? "no stand-in device" : "a stand-in error";
    return DONE;
}

CUresult cuDeviceGetCount(int *count)
{
    DRIVER_CALL(cuDeviceGetCount);
    if (!standin_has_started())
        return call_leave(&call, CUDA_ERROR_NOT_INITIALIZED);
    *count = (int)standin_setting("STANDIN_GPUS", 1);
    return DONE;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    DRIVER_CALL(cuDeviceGet);
    if (ordinal < 0 || ordinal >= standin_setting("STANDIN_GPUS", 1))
        return call_leave(&call, CUDA_ERROR_INVALID_DEVICE);
    *device = ordinal;
    return DONE;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    DRIVER_CALL(cuDeviceGetName);
    snprintf(name, (size_t)size, "Stand-in %d (not a GPU)", device);
    return DONE;
}

/* Each process has GPUs of its own by default, so that tests do not meet at the counters' lock. */
CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device)
{
    DRIVER_CALL(cuDeviceGetUuid);
    *uuid = (CUuuid){ 0 };
    snprintf(uuid->bytes, sizeof uuid->bytes, "fake%ld-%ld",
             device + standin_setting("CUDA_VISIBLE_DEVICES", 0),
             standin_setting("STANDIN_MACHINE", getpid()));
    return DONE;
}

/* Any context stands for the primary one. */
CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active)
{
    DRIVER_CALL(cuDevicePrimaryCtxGetState);
    *flags = 0;
    *active = false;
    for (CUcontext context = standin.contexts; context; context = context->next)
        *active |= context->device == (uint32_t)device && !context->is_gone;
    return DONE;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device)
{
    DRIVER_CALL(cuDeviceTotalMem);
    *bytes = 1 << 30;
    return DONE;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    DRIVER_CALL(cuDeviceGetAttribute);
    *value = attribute == CU_DEVICE_ATTRIBUTE_MPS_ENABLED ? (int)standin_setting("STANDIN_MPS", 0)
                                                          : attributes[attribute];
    return DONE;
}
