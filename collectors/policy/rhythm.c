#include "collectors/policy/rhythm.h"

#include <sys/param.h>

#include "collectors/gpu/clock.h"

/* The usual burst. It meets a kernel that is never away for longer, whenever it starts. */
#define ABSENCE_NS (6 * CLOCK_MS)
/* Other kernels go without bursts while one is waited for. */
#define LONGEST_PERIOD_NS CLOCK_S
/* A return older than this and a period is not just late in the trace: the kernel has stopped. */
#define LONGEST_LAG_NS (500 * CLOCK_MS)
/* Periods that agree within one part in this many are averaged, over as many. */
#define STEADY_PARTS 8

static void note_period(struct rhythm *rhythm, uint64_t period_ns)
{
    uint64_t known_ns = rhythm->period_ns;

    rhythm->is_steady =
        MAX(period_ns, known_ns) - MIN(period_ns, known_ns) <= known_ns / STEADY_PARTS;
    rhythm->period_ns =
        rhythm->is_steady ? (known_ns * (STEADY_PARTS - 1) + period_ns) / STEADY_PARTS : period_ns;
}

void rhythm_note(struct rhythm *rhythm, uint64_t start_ns, uint64_t end_ns)
{
    if (start_ns > rhythm->end_ns + ABSENCE_NS) {
        if (rhythm->returned_ns)
            note_period(rhythm, start_ns - rhythm->returned_ns);
        rhythm->returned_ns = start_ns;
    }
    rhythm->end_ns = MAX(rhythm->end_ns, end_ns);
}

uint64_t rhythm_wait_ns(const struct rhythm *rhythm, uint64_t now_ns, uint64_t lead_ns)
{
    uint64_t since_ns = now_ns + lead_ns - rhythm->returned_ns;

    if (!rhythm->is_steady || rhythm->period_ns > LONGEST_PERIOD_NS ||
        since_ns > rhythm->period_ns + LONGEST_LAG_NS)
        return 0;
    return rhythm->period_ns - since_ns % rhythm->period_ns;
}
