#include "collectors/cupti/gpm.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "collectors/record/clock.h"

/* As in NVIDIA's nvml.h. */
#define NVML_GPM_SUPPORT_VERSION     1
#define NVML_GPM_METRICS_GET_VERSION 1
#define NVML_GPM_METRIC_ROOM         1024 /* NVML_GPM_METRIC_MAX grows under one version: 98, 210 */

#define MIB 1048576.0
/* A little over 100% is the error of NVML's refresh; far over it, a counter has wrapped. */
#define MOST_CREDIBLE_PCT 150

struct nvml_gpm_support {
    unsigned version, is_supported;
};

struct nvml_gpm_request {
    unsigned version, count;
    void *earlier, *later;
    struct nvml_gpm_metric {
        unsigned id;
        int status;
        double value;
        const char *short_name, *long_name, *unit;
    } metrics[NVML_GPM_METRIC_ROOM];
};

static const unsigned metric_ids[GPM_METRIC_COUNT] = {
    [GPM_SMS_ACTIVE] = 2,  /* SM_UTIL */
    [GPM_WARPS] = 3,       /* SM_OCCUPANCY */
    [GPM_DRAM] = 10,       /* DRAM_BW_UTIL */
    [GPM_INTEGER] = 4,     /* INTEGER_UTIL */
    [GPM_FP16] = 13,       /* FP16_UTIL */
    [GPM_FP32] = 12,       /* FP32_UTIL */
    [GPM_FP64] = 11,       /* FP64_UTIL */
    [GPM_TENSOR] = 5,      /* ANY_TENSOR_UTIL */
    [GPM_PCIE_IN] = 21,    /* PCIE_RX_PER_SEC; this and the rest are in MiB/s */
    [GPM_PCIE_OUT] = 20,   /* PCIE_TX_PER_SEC */
    [GPM_NVLINK_IN] = 60,  /* NVLINK_TOTAL_RX_PER_SEC */
    [GPM_NVLINK_OUT] = 61, /* NVLINK_TOTAL_TX_PER_SEC */
};

struct gpm {
    const struct nvml *nvml;
    void *device;
    void *samples[2];
    int latest; /* of the samples */
    bool has_latest;
    uint64_t read_ns, read_steady_ns;
    struct nvml_gpm_request request;
};

static void take_sample(struct gpm *gpm)
{
    gpm->latest = !gpm->latest;
    gpm->has_latest = gpm->nvml->gpm_sample(gpm->device, gpm->samples[gpm->latest]) == 0;
    gpm->read_ns = clock_wall_ns();
    gpm->read_steady_ns = clock_steady_ns();
}

struct gpm *gpm_create(const struct nvml *nvml, void *device)
{
    struct nvml_gpm_support support = { .version = NVML_GPM_SUPPORT_VERSION };

    if (!device || !nvml->gpm_support || !nvml->gpm_allocate || !nvml->gpm_free ||
        !nvml->gpm_sample || !nvml->gpm_metrics || nvml->gpm_support(device, &support) != 0 ||
        !support.is_supported)
        return NULL;

    struct gpm *gpm = calloc(1, sizeof *gpm);
    if (!gpm)
        return NULL;
    gpm->device = device;
    gpm->nvml = nvml;
    if (nvml->gpm_allocate(&gpm->samples[0]) == 0 && nvml->gpm_allocate(&gpm->samples[1]) == 0) {
        take_sample(gpm);
        return gpm;
    }
    gpm_destroy(gpm);
    return NULL;
}

void gpm_destroy(struct gpm *gpm)
{
    for (int i = 0; gpm && i < 2; i++) {
        if (gpm->samples[i])
            gpm->nvml->gpm_free(gpm->samples[i]);
    }
    free(gpm);
}

static struct gpm_values between_samples(struct gpm *gpm)
{
    struct nvml_gpm_request *request = &gpm->request;
    struct gpm_values values = { 0 };

    request->version = NVML_GPM_METRICS_GET_VERSION;
    request->count = GPM_METRIC_COUNT;
    request->earlier = gpm->samples[!gpm->latest];
    request->later = gpm->samples[gpm->latest];
    for (int i = 0; i < GPM_METRIC_COUNT; i++)
        request->metrics[i] = (struct nvml_gpm_metric){ .id = metric_ids[i], .value = NAN };
    if (gpm->nvml->gpm_metrics(request) != 0)
        return values;

    for (int i = 0; i < GPM_METRIC_COUNT; i++) {
        double value = request->metrics[i].value;
        bool is_rate = i >= GPM_FIRST_RATE;

        if (request->metrics[i].status != 0 || !isfinite(value) || value < 0 ||
            (!is_rate && value > MOST_CREDIBLE_PCT))
            continue;
        values.known |= 1U << i;
        values.of[i] = (float)(is_rate ? value * MIB : MIN(value, 100));
    }
    return values;
}

bool gpm_read(struct gpm *gpm, struct gpm_span *ret)
{
    struct gpm_span span = { .start_ns = gpm->read_ns };
    bool had_sample = gpm->has_latest;

    if (clock_steady_ns() - gpm->read_steady_ns < GPM_LEAST_SPAN_MS * CLOCK_MS)
        return false;
    take_sample(gpm);
    span.end_ns = gpm->read_ns;
    if (had_sample && gpm->has_latest)
        span.values = between_samples(gpm);
    *ret = span;
    return true;
}
