/* A stand-in for libnvidia-ml.so.1, with made-up figures. The GPU whose UUID is all 01 is held back
 * by its power cap; the one that is all 02 cannot report power. With $FAKE_NVML_STUCK set, reading
 * the clock creates that file and never returns.
 *
 * It lists the GPUs whose UUIDs $FAKE_NVML_GPUS has, with a comma between them. The first has the
 * processes $FAKE_NVML_PID and 4194305, which is past the largest pid. $FAKE_NVML_MIG turns MIG on.
 * Any PCI bus id leads to the one at index $FAKE_NVML_AT_BUS. With $FAKE_NVML_NEVER_STARTS set,
 * starting it never returns.
 *
 * The GPUs that $FAKE_NVML_GPM names have GPM: it is "all", or a UUID. Its readings are refused
 * while the file ./gpm-refused exists, and have no NVLink and some impossible values with
 * ./gpm-odd. With $FAKE_NVML_LONE set, a GPU that would list no process lists one. The file that
 * $FAKE_NVML_GPM_MARK names is created at the sixth reading.
 */
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum {
    SUCCESS = 0,
    INVALID_ARGUMENT = 2,
    NOT_SUPPORTED = 3,
    NO_PERMISSION = 4,
    NOT_FOUND = 6
};

struct memory {
    unsigned version;
    unsigned long long total, reserved, free, used;
};

struct process {
    unsigned pid;
    unsigned long long memory;
    unsigned gpu_instance, compute_instance;
};

struct gpm_request {
    unsigned version, count;
    const double *earlier_s, *later_s; /* a sample holds only its time */
    struct {
        unsigned id;
        int status;
        double value;
        const char *names[3];
    } metrics[210];
};

#define UUID_CHARS 40

static char capped, powerless;

int nvmlInit_v2(void)
{
    while (getenv("FAKE_NVML_NEVER_STARTS"))
        pause();
    return SUCCESS;
}

int nvmlShutdown(void)
{
    return SUCCESS;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, void **device)
{
    if (getenv("FAKE_NVML_GPUS"))
        *device = strstr(getenv("FAKE_NVML_GPUS"), uuid);
    else if (strcmp(uuid, "GPU-01010101-0101-0101-0101-010101010101") == 0)
        *device = &capped;
    else if (strcmp(uuid, "GPU-02020202-0202-0202-0202-020202020202") == 0)
        *device = &powerless;
    else
        return NOT_FOUND;
    return SUCCESS;
}

int nvmlDeviceGetClockInfo(void *device, int type, unsigned *mhz)
{
    const char *mark = getenv("FAKE_NVML_STUCK");

    if (mark)
        close(creat(mark, 0600));
    while (mark)
        pause();
    *mhz = 1755;
    return device && type == 1 ? SUCCESS : INVALID_ARGUMENT;
}

int nvmlDeviceGetPowerUsage(void *device, unsigned *mw)
{
    *mw = 312000;
    return device == &capped ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetEnforcedPowerLimit(void *device, unsigned *mw)
{
    *mw = 700000;
    return device == &capped ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetTemperature(void *device, int sensor, unsigned *celsius)
{
    *celsius = 54;
    return device && sensor == 0 ? SUCCESS : INVALID_ARGUMENT;
}

int nvmlDeviceGetMemoryInfo_v2(void *device, struct memory *memory)
{
    memory->total = 80000000000;
    memory->used = 1200000000;
    return device && memory->version == 0x02000028 ? SUCCESS : INVALID_ARGUMENT;
}

int nvmlDeviceGetCurrentClocksEventReasons(void *device, unsigned long long *reasons)
{
    *reasons = device == &capped ? 0x4 : 0x1; /* the power cap, or merely idle */
    return SUCCESS;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    const char *uuids = getenv("FAKE_NVML_GPUS");

    *count = uuids ? (unsigned)(strlen(uuids) + 1) / (UUID_CHARS + 1) : 0;
    return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device)
{
    char *uuids = getenv("FAKE_NVML_GPUS");

    *device = uuids ? uuids + (size_t)index * (UUID_CHARS + 1) : NULL;
    return SUCCESS;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *bus_id, void **device)
{
    const char *index = getenv("FAKE_NVML_AT_BUS");

    if (!strchr(bus_id, ':'))
        return INVALID_ARGUMENT;
    return index ? nvmlDeviceGetHandleByIndex_v2((unsigned)strtoul(index, NULL, 10), device)
                 : NOT_FOUND;
}

int nvmlDeviceGetIndex(void *device, unsigned *index)
{
    const char *uuids = getenv("FAKE_NVML_GPUS");

    if (!uuids || !device)
        return INVALID_ARGUMENT;
    *index = (unsigned)((const char *)device - uuids) / (UUID_CHARS + 1);
    return SUCCESS;
}

int nvmlDeviceGetUUID(void *device, char *uuid, unsigned bytes)
{
    snprintf(uuid, bytes, "%.*s", UUID_CHARS, (const char *)device);
    return SUCCESS;
}

int nvmlDeviceGetName(void *device, char *name, unsigned bytes)
{
    snprintf(name, bytes, "Made-up GPU");
    return device ? SUCCESS : INVALID_ARGUMENT;
}

int nvmlSystemGetDriverVersion(char *version, unsigned bytes)
{
    snprintf(version, bytes, "999.1");
    return SUCCESS;
}

int nvmlDeviceGetMigMode(void *device, unsigned *current, unsigned *pending)
{
    *current = *pending = 1;
    return device && getenv("FAKE_NVML_MIG") ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetUtilizationRates(void *device, unsigned rates[2])
{
    rates[0] = 37;
    rates[1] = 11;
    return device ? SUCCESS : INVALID_ARGUMENT;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void *device, unsigned *count, struct process *list)
{
    const char *pid = getenv("FAKE_NVML_PID");

    *count = pid && device == getenv("FAKE_NVML_GPUS") ? 2 : getenv("FAKE_NVML_LONE") != NULL;
    list[0] = (struct process){ .pid = 4194305, .memory = ~0ULL };
    list[1] =
        (struct process){ .pid = pid ? (unsigned)strtol(pid, NULL, 10) : 0, .memory = 900000000 };
    return SUCCESS;
}

int nvmlDeviceGetCudaComputeCapability(void *device, int *major, int *minor)
{
    *major = 9;
    *minor = 0;
    return device && getenv("FAKE_NVML_GPM") ? SUCCESS : NOT_SUPPORTED;
}

int nvmlGpmQueryDeviceSupport(void *device, unsigned support[2])
{
    const char *which = getenv("FAKE_NVML_GPM");

    support[1] = which && (strcmp(which, "all") == 0 || strncmp(which, device, UUID_CHARS) == 0);
    return support[0] == 1 ? SUCCESS : INVALID_ARGUMENT;
}

int nvmlGpmSampleAlloc(void **sample)
{
    *sample = calloc(1, sizeof(double));
    return SUCCESS;
}

int nvmlGpmSampleFree(void *sample)
{
    free(sample);
    return SUCCESS;
}

int nvmlGpmSampleGet(void *device, double *sample_s)
{
    struct timespec now;

    if (!device || access("gpm-refused", F_OK) == 0)
        return NO_PERMISSION;
    clock_gettime(CLOCK_MONOTONIC, &now);
    *sample_s = (double)now.tv_sec + (double)now.tv_nsec / 1e9;
    return SUCCESS;
}

/* By nvmlGpmMetricId_t. Rates are in MiB/s; 0 stands for a metric that is not supported. */
int nvmlGpmMetricsGet(struct gpm_request *request)
{
    static const double usual[64] = {
        [2] = 96,  [3] = 75,  [4] = 14,   [5] = 61,     [10] = 82,   [11] = 11,
        [12] = 32, [13] = 16, [20] = 100, [21] = 10000, [60] = 2000, [61] = 3000
    };
    static const double odd[64] = { [2] = 101,  [3] = 75,  [4] = NAN,  [10] = 82,   [11] = -1,
                                    [12] = 4e9, [13] = 16, [20] = 100, [21] = 10000 };
    const double *values = access("gpm-odd", F_OK) == 0 ? odd : usual;
    static int readings;
    const char *mark = getenv("FAKE_NVML_GPM_MARK");

    if (mark && ++readings == 6)
        close(creat(mark, 0600));
    if (request->version != 1 || *request->earlier_s == 0 ||
        *request->later_s - *request->earlier_s <= 0.1)
        return INVALID_ARGUMENT;
    for (unsigned i = 0; i < request->count; i++) {
        request->metrics[i].value = values[request->metrics[i].id];
        request->metrics[i].status = request->metrics[i].value == 0 ? NOT_SUPPORTED : SUCCESS;
    }
    return SUCCESS;
}
