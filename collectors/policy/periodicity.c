#include "collectors/policy/periodicity.h"

#include <sys/param.h>

#include "collectors/policy/slice.h"

/* Periods that agree within one part in this many are averaged, over as many. */
#define STEADY_PARTS 8

static void note_period(struct periodicity *periodicity, uint64_t period_ns)
{
    uint64_t known_ns = periodicity->period_ns;

    periodicity->is_steady =
        MAX(period_ns, known_ns) - MIN(period_ns, known_ns) <= known_ns / STEADY_PARTS;
    periodicity->period_ns = periodicity->is_steady
                                 ? (known_ns * (STEADY_PARTS - 1) + period_ns) / STEADY_PARTS
                                 : period_ns;
}

void periodicity_note(struct periodicity *periodicity, uint64_t start_ns, uint64_t end_ns)
{
    /* The usual burst meets a kernel that is never away for longer, whenever it starts. */
    if (start_ns > periodicity->end_ns + slice_window_ns(slice_interval_ns(0))) {
        if (periodicity->returned_ns)
            note_period(periodicity, start_ns - periodicity->returned_ns);
        periodicity->returned_ns = start_ns;
    }
    periodicity->end_ns = MAX(periodicity->end_ns, end_ns);
}

uint64_t periodicity_wait_ns(const struct periodicity *periodicity, uint64_t now_ns,
                             uint64_t lead_ns)
{
    uint64_t since_ns = now_ns + lead_ns - periodicity->returned_ns;
    /* Other kernels go without bursts meanwhile, and one that is this late has stopped. */
    uint64_t longest_ns = 2 * SLICE_NS;

    if (!periodicity->is_steady || periodicity->period_ns > longest_ns ||
        since_ns > periodicity->period_ns + longest_ns)
        return 0;
    return periodicity->period_ns - since_ns % periodicity->period_ns;
}
