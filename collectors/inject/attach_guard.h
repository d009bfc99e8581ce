/* attach_guard.h: keeps the program's forks and its exit apart from a late start. A child would
 * inherit the loader's locks, and exit handlers would take CUDA away. Each waits, for a while. */
#pragma once

#include <stdbool.h>

/* Around a late start, on one thread at a time. */
void attach_guard_enter(void);
void attach_guard_leave(void);

/* Has an exit wait before it runs any handler that is there so far. False if it has begun. */
bool attach_guard_precede_exit(void);
