#include "collectors/policy/coverage.h"

#include <sys/param.h>

#define STALL_SAMPLES_PLENTY 2000
#define STALL_TIME_NS        CLOCK_MS
#define STALL_LAUNCHES_MAX   10
/* One launch this long is a measurement by itself; of shorter ones, the first may run cold. */
#define LONG_KERNEL_NS (5 * CLOCK_MS)

uint32_t coverage_launches_wanted(int instrument, uint64_t kernel_ns)
{
    if (kernel_ns == 0 || kernel_ns >= LONG_KERNEL_NS)
        return 1;
    if (instrument != INSTRUMENT_PC)
        return 2;
    if (kernel_ns >= STALL_TIME_NS)
        return 2;
    /* Three, so that the shorter kernels that it alternates with get enough in the same slice. */
    return (uint32_t)MAX(MIN(STALL_TIME_NS / kernel_ns + 1, STALL_LAUNCHES_MAX), 3);
}

uint32_t coverage_launches_missing(const struct coverage *coverage, int instrument)
{
    uint32_t wanted = coverage_launches_wanted(instrument, coverage->kernel_ns);
    uint64_t seen =
        coverage->instruments[instrument].launches + coverage->instruments[instrument].mixed;

    /* PC samples arrive some milliseconds late, so launches vouch for those still on their way. */
    if (instrument == INSTRUMENT_PC && coverage->stall_samples >= STALL_SAMPLES_PLENTY)
        return 0;
    return seen < wanted ? wanted - (uint32_t)seen : 0;
}

bool coverage_is_poor(const struct coverage *coverage, int instrument, uint64_t now_ns,
                      bool is_selected)
{
    /* A slice of PC sampling holds the program. */
    uint64_t old_ns =
        is_selected && instrument != INSTRUMENT_PC ? COVERAGE_RECENT_NS : COVERAGE_OLD_NS;

    if (coverage->instruments[instrument].seen_ns + old_ns < now_ns)
        return true;
    if (instrument == INSTRUMENT_PC)
        return coverage->stall_samples < STALL_SAMPLES_PLENTY;
    return coverage_launches_missing(coverage, instrument) > 0;
}
