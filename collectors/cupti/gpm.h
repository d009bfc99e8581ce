/* gpm.h: a whole GPU's activity, of all processes together, from NVML's GPU Performance Monitoring
 * (Hopper and later). GPM has counters of its own, so it runs beside CUPTI and Nsight. Any call may
 * block. */
#pragma once

#include <stdint.h>

#include "collectors/cupti/nvml_api.h"

enum gpm_metric {
    /* In percent of the peak, idle time included. */
    GPM_SMS_ACTIVE,
    GPM_WARPS,
    GPM_DRAM,
    GPM_INTEGER,
    GPM_FP16,
    GPM_FP32,
    GPM_FP64,
    GPM_TENSOR,
    /* In bytes a second, into and out of the GPU. */
    GPM_PCIE_IN,
    GPM_PCIE_OUT,
    GPM_NVLINK_IN,
    GPM_NVLINK_OUT,
    GPM_METRIC_COUNT,
};

#define GPM_FIRST_RATE GPM_PCIE_IN

/* NVML refreshes its counts every 100 ms, so a shorter span would mostly measure that. */
#define GPM_LEAST_SPAN_MS 200

struct gpm_values {
    uint32_t known; /* bit n: enum gpm_metric n */
    float of[GPM_METRIC_COUNT];
};

/* The means between two readings. */
struct gpm_span {
    uint64_t start_ns, end_ns; /* CLOCK_REALTIME, like a recording's */
    struct gpm_values values;
};

struct gpm;

/* NULL if device is, or if the GPU or the driver has no GPM. It takes the first reading. nvml must
 * outlast it. */
struct gpm *gpm_create(const struct nvml *nvml, void *device);
void gpm_destroy(struct gpm *gpm);

/* The span since the last reading. False, with no reading taken, if that would be too short. */
bool gpm_read(struct gpm *gpm, struct gpm_span *ret);
