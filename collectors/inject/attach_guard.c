#include "collectors/inject/attach_guard.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "collectors/record/clock.h"

#define TIMEOUT_NS (3 * CLOCK_S)

/* Fork and exit handlers are handed no pointer of ours. */
static struct {
    bool has_fork_handlers;
    atomic_bool is_attaching, is_exiting;
    atomic_uint forking;
} guard;

static void await_late_start(void)
{
    uint64_t deadline_ns = clock_steady_ns() + TIMEOUT_NS;
    int host_errno = errno, cancel_state;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    while (guard.is_attaching && clock_steady_ns() < deadline_ns)
        clock_sleep_ns(CLOCK_MS);
    pthread_setcancelstate(cancel_state, NULL);
    errno = host_errno;
}

/* It counts itself before it looks, and a late start does the same, so one sees the other. */
static void before_fork(void)
{
    guard.forking++;
    await_late_start();
}

static void in_parent(void)
{
    guard.forking--;
}

static void in_child(void)
{
    guard.forking = 0;
    guard.is_attaching = false;
}

static void at_exit(void)
{
    guard.is_exiting = true;
    await_late_start();
}

void attach_guard_enter(void)
{
    if (!guard.has_fork_handlers)
        guard.has_fork_handlers = pthread_atfork(before_fork, in_parent, in_child) == 0;
    for (guard.is_attaching = true; guard.forking; guard.is_attaching = true) {
        guard.is_attaching = false;
        clock_sleep_ns(CLOCK_MS);
    }
}

void attach_guard_leave(void)
{
    guard.is_attaching = false;
}

bool attach_guard_precede_exit(void)
{
    return atexit(at_exit) == 0 && !guard.is_exiting;
}
