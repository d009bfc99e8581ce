#include "collectors/policy/slice.h"

#include <sys/param.h>

/* Any finer, and a burst would overflow before a sleeping thread could be sure to stop it. */
#define FINEST_NS (2 * CLOCK_US)
/* Changing the interval takes a tenth of a second, so one is shared by the usual range of kernels.
 */
#define USUAL_NS (6 * CLOCK_US)

/* Between these two there is none: a burst would be too long for the hardware's buffer, and its
 * samples too many to read while it runs. */
#define BUFFERED_NS (30 * CLOCK_US)
#define STREAMED_NS CLOCK_MS

/* In a launch. Half as many still resolve its ends. */
#define SAMPLES_WANTED 24

#define DENSEST_PERIOD 10
#define LONGEST_PERIOD 31 /* that CUPTI takes */
/* For a launch to give 150 samples at 1.7 GHz, the period in cycles is its SM time over this. */
#define SM_NS_PER_CYCLE 88

unsigned slice_period(uint64_t sm_ns)
{
    unsigned period = DENSEST_PERIOD;

    while (period < SLICE_LASTING_PERIOD && (sm_ns == 0 || sm_ns / SM_NS_PER_CYCLE >> (period + 1)))
        period++;
    return period;
}

unsigned slice_sparser_period(unsigned period, unsigned overflows)
{
    return MIN(period + SLICE_PERIOD_SLACK * MIN(overflows, LONGEST_PERIOD), LONGEST_PERIOD);
}

uint64_t slice_window_ns(uint64_t interval_ns)
{
    return interval_ns * BURST_MAX_SAMPLES;
}

uint64_t slice_interval_ns(uint64_t kernel_ns)
{
    if (kernel_ns == 0)
        return USUAL_NS;
    if (2 * kernel_ns > slice_window_ns(BUFFERED_NS))
        return STREAMED_NS;
    if (2 * kernel_ns > slice_window_ns(USUAL_NS))
        return MIN(4 * kernel_ns / BURST_MAX_SAMPLES, BUFFERED_NS);
    return MAX(MIN(kernel_ns / SAMPLES_WANTED, USUAL_NS), FINEST_NS);
}

uint64_t slice_sparse_interval_ns(uint64_t kernel_ns)
{
    return MAX(MIN(kernel_ns / SAMPLES_WANTED, BUFFERED_NS), slice_interval_ns(kernel_ns));
}

bool slice_interval_suits(uint64_t interval_ns, uint64_t kernel_ns)
{
    bool resolves = interval_ns * SAMPLES_WANTED / 2 <= kernel_ns || interval_ns <= FINEST_NS;
    bool holds = slice_window_ns(interval_ns) >= 2 * kernel_ns || interval_ns >= STREAMED_NS;

    return kernel_ns == 0 || (resolves && holds);
}
