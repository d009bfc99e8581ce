/* dram_peak.h: the most that a GPU's memory can move. */
#pragma once

#include "collectors/record/format.h"

/* 0 if the device's attributes do not say. */
static inline double dram_peak_bytes_per_s(const struct record_device *device)
{
    unsigned sm = 10 * device->compute_major + device->compute_minor;

    /* Jetsons and GB10 share the system's memory, which these two attributes do not describe. */
    if (sm == 87 || sm == 101 || sm == 110 || sm == 121)
        return 0;
    /* Two transfers a clock. */
    return 2 * 1e3 * device->memory_clock_khz * device->memory_bus_bits / 8;
}
