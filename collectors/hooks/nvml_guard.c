#include "collectors/hooks/nvml_guard.h"

#include <errno.h>
#include <stdlib.h>

#include "collectors/record/clock.h"

#define TIMEOUT_NS CLOCK_S

/* Fork and exit handlers are handed no pointer of ours. */
static struct {
    struct gate *gate;
    atomic_uint under_way, forking;
    atomic_bool is_loaded, is_exiting;
    _Atomic uint64_t deadline_ns;
} guard;

static bool is_under_way(void)
{
    return guard.under_way && clock_steady_ns() < guard.deadline_ns;
}

void nvml_guard_wait(void)
{
    while (is_under_way())
        clock_sleep_ns(CLOCK_MS);
}

static void hold_program(void)
{
    if (!is_under_way())
        return;

    int host_errno = errno;
    uint64_t began_ns = clock_steady_ns();
    nvml_guard_wait();
    gate_add_hold(guard.gate, clock_steady_ns() - began_ns);
    errno = host_errno;
}

static void before_fork(void)
{
    guard.forking++;
    hold_program();
}

static void in_parent(void)
{
    guard.forking--;
}

/* It has none of the collector's threads. */
static void in_child(void)
{
    guard.under_way = 0;
}

static void at_exit(void)
{
    guard.is_exiting = true;
    hold_program();
}

void nvml_guard_init(struct gate *gate)
{
    if (guard.gate)
        return;
    guard.gate = gate;
    pthread_atfork(before_fork, in_parent, in_child);
}

/* It counts itself before it looks, and the handlers do the same, so one sees the other. */
bool nvml_guard_enter(void)
{
    for (;;) {
        guard.deadline_ns = clock_steady_ns() + TIMEOUT_NS;
        guard.under_way++;
        if (!guard.forking && !guard.is_exiting)
            return true;
        guard.under_way--;
        if (guard.is_exiting)
            return false;
        while (guard.forking)
            clock_sleep_ns(CLOCK_MS);
    }
}

void nvml_guard_leave(void)
{
    guard.under_way--;
}

bool nvml_guard_load(struct nvml *nvml)
{
    bool is_usable = nvml_load(nvml);

    /* After its own handlers, and so to run before them. */
    if (is_usable && !atomic_exchange(&guard.is_loaded, true))
        atexit(at_exit);
    return is_usable;
}
