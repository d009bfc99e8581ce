#include "collectors/policy/newcomers.h"

#include <sys/param.h>

#define MANY     12
#define FAMILIAR 3
/* Launches between two newcomers that show them to come one at a time. */
#define SPACED_CALLS  8
#define SETTLED_CALLS 1000

void newcomers_add(struct newcomers *newcomers, uint64_t calls, uint32_t rows, bool last_was_seen)
{
    newcomers->familiar = rows == newcomers->rows ? newcomers->familiar + last_was_seen : 0;
    newcomers->count++;
    newcomers->calls = calls;
    newcomers->rows = rows;
}

bool newcomers_are_many(const struct newcomers *newcomers)
{
    return newcomers->count > MANY;
}

bool newcomers_are_familiar(const struct newcomers *newcomers)
{
    return newcomers->familiar >= FAMILIAR;
}

bool newcomers_are_crowding(const struct newcomers *newcomers, uint64_t calls, uint32_t launches,
                            bool is_newest)
{
    uint64_t since = calls - newcomers->calls;

    if (!newcomers_are_many(newcomers))
        return false;
    if (launches == 0)
        return since < SPACED_CALLS;
    /* One that has had the program to itself since it came may be gone before things settle. */
    if (is_newest && since == launches)
        return false;
    return since < MIN(2 * (uint64_t)newcomers->count, SETTLED_CALLS);
}
