#include "analysis/completion/needs.h"

#include <stdlib.h>

#include "analysis/util/memory.h"
#include "collectors/record/symbol.h"

/* With fewer, one sample moves a share by over five points. */
#define FEWEST_STALL_SAMPLES 20

/* Another process of the same job may have had the counters, and one instrument may have failed. */
static bool has_counters(const struct profile_device *device)
{
    return !device->problem || device->limits.access == RECORD_ACCESS_OTHER_WARPTOP ||
           device->limits.access == RECORD_ACCESS_FAILED;
}

/* The worst among the counted figures that the GPU has. */
static enum reading_quality counters_quality(const struct profile_device *device,
                                             const struct profile_kernel *kernel)
{
    static const struct {
        enum metric_id metric;
        enum record_counter counter;
    } figures[] = {
        { METRIC_OCCUPANCY_PCT, RECORD_COUNTER_WARPS },
        { METRIC_ISSUE_PCT, RECORD_COUNTER_ISSUE },
        { METRIC_DRAM_BYTES_PER_S, RECORD_COUNTER_DRAM },
        { METRIC_LOCAL_LOAD_BYTES, RECORD_COUNTER_LOCAL_LOAD },
    };
    enum reading_quality worst = QUALITY_EXACT;

    for (size_t i = 0; i < COUNT(figures); i++) {
        if (!(device->limits.lacks_counters >> figures[i].counter & 1))
            worst = MAX(worst, reading_quality(kernel->metrics[figures[i].metric]));
    }
    return worst;
}

static bool can_run_alone(const struct profile *profile, const struct profile_kernel *kernel)
{
    return kernel->launches > kernel->graph_launches && !kernel->green_sm_count &&
           !symbol_may_communicate(profile->functions[kernel->function].mangled);
}

bool needs_instrument(const struct profile *profile, const struct profile_kernel *kernel,
                      enum settings_instrument instrument)
{
    const struct profile_device *device = &profile->devices[kernel->device];
    enum reading_quality quality = counters_quality(device, kernel);

    if (!has_counters(device))
        return false;
    switch (instrument) {
    case SETTINGS_PC:
        return profile->functions[kernel->function].stalls.samples < FEWEST_STALL_SAMPLES;
    case SETTINGS_PM:
        return quality == QUALITY_UNKNOWN;
    case SETTINGS_RANGE:
        return quality > QUALITY_SAMPLED && quality != QUALITY_STALE &&
               can_run_alone(profile, kernel);
    case SETTINGS_REPLAY:
        return kernel->capture.state != PROFILE_CAPTURE_DONE && can_run_alone(profile, kernel);
    default:
        return false;
    }
}

double *needs_shares(const struct profile *profile)
{
    double *shares = memory_array(profile->kernel_count, sizeof *shares);
    double total_ns = 0, longest_ns = 1;

    for (size_t i = 0; i < profile->kernel_count; i++)
        longest_ns = MAX(longest_ns, (double)profile->kernels[i].total_ns);
    /* One that never got a time may be the heaviest of all. */
    for (size_t i = 0; i < profile->kernel_count; i++) {
        shares[i] =
            profile->kernels[i].total_ns ? (double)profile->kernels[i].total_ns : longest_ns;
        total_ns += shares[i];
    }
    for (size_t i = 0; i < profile->kernel_count; i++)
        shares[i] /= total_ns;
    return shares;
}

double needs_missing_share(const struct profile *profile)
{
    double *shares = needs_shares(profile);
    double counters = 0, stalls = 0, either = 0;

    for (size_t i = 0; i < profile->kernel_count; i++) {
        const struct profile_kernel *kernel = &profile->kernels[i];
        bool lacks_counters = needs_instrument(profile, kernel, SETTINGS_RANGE) ||
                              needs_instrument(profile, kernel, SETTINGS_PM);
        bool lacks_stalls = needs_instrument(profile, kernel, SETTINGS_PC);

        counters += lacks_counters ? shares[i] : 0;
        stalls += lacks_stalls ? shares[i] : 0;
        either += lacks_counters || lacks_stalls ? shares[i] : 0;
    }
    free(shares);
    return MAX(counters, stalls) >= NEEDS_LEAST_SHARE ? MIN(either, 1) : 0;
}
