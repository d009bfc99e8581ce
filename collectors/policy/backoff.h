/* backoff.h: the wait before trying again whatever has failed. */
#pragma once

#include <stdint.h>
#include <sys/param.h>

#include "collectors/record/clock.h"

#define BACKOFF_FIRST_NS  (250 * CLOCK_MS)
#define BACKOFF_DOUBLINGS 7

/* After so many failures in a row. */
static inline uint64_t backoff_ns(unsigned failures)
{
    return failures ? BACKOFF_FIRST_NS << MIN(failures - 1, BACKOFF_DOUBLINGS) : 0;
}
