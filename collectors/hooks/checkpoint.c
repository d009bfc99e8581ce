#include "collectors/hooks/checkpoint.h"

#include <sys/param.h>

#include "collectors/record/clock.h"

/* One is due when more than this part of all launches is unwritten, so they grow ever rarer, and
 * end after a few seconds, when the worker's own writing is enough. */
#define UNWRITTEN_DIVISOR 16
#define SHORTEST_GAP_NS   (10 * CLOCK_MS)
/* A bound for programs whose launch shapes never stop changing. */
#define MAX_FOR_NEW_KERNELS 256

/* A checkpoint takes well under a millisecond, unless the worker is busy with a sampler. */
#define SHORTEST_WAIT_NS CLOCK_MS
#define LONGEST_WAIT_NS  (250 * CLOCK_MS)
#define POLL_NS          (20 * CLOCK_US)

void checkpoint_note_new_kernel(struct checkpoint *checkpoint)
{
    if (checkpoint->for_new_kernels < MAX_FOR_NEW_KERNELS)
        checkpoint->has_new_kernel = true;
}

static uint64_t ask(struct checkpoint *checkpoint, struct gate *gate)
{
    uint64_t request = ++checkpoint->requests;

    gate_interrupt(gate);
    return request;
}

void checkpoint_await(struct checkpoint *checkpoint, struct gate *gate, uint64_t timeout_ns)
{
    uint64_t began_ns = clock_steady_ns();
    uint64_t request = ask(checkpoint, gate);
    int cancel_state;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    while (checkpoint->met < request && clock_steady_ns() < began_ns + timeout_ns)
        clock_sleep_ns(POLL_NS);
    pthread_setcancelstate(cancel_state, NULL);
    gate_add_hold(gate, MIN(clock_steady_ns() - began_ns, timeout_ns));
}

void checkpoint_after_wait(struct checkpoint *checkpoint, struct gate *gate, uint64_t launches,
                           bool may_hold)
{
    uint64_t unwritten =
        launches - MIN(MAX(checkpoint->written_launches, checkpoint->requested_launches), launches);
    bool is_for_new_kernel =
        checkpoint->has_new_kernel && atomic_exchange(&checkpoint->has_new_kernel, false);

    if (unwritten == 0 || (!is_for_new_kernel && unwritten * UNWRITTEN_DIVISOR < launches))
        return;

    uint64_t last_ns = checkpoint->requested_ns;
    uint64_t gap_ns = clock_steady_ns() - last_ns;
    if (!is_for_new_kernel && gap_ns < SHORTEST_GAP_NS)
        return;
    checkpoint->for_new_kernels += is_for_new_kernel;
    checkpoint->requested_launches = launches;
    checkpoint->requested_ns = last_ns + gap_ns;

    /* Half of the time since the last, if all the process's launches are at stake. */
    uint64_t timeout_ns = gap_ns / 2 / (launches / unwritten);
    if (may_hold)
        checkpoint_await(checkpoint, gate, MIN(MAX(timeout_ns, SHORTEST_WAIT_NS), LONGEST_WAIT_NS));
    else
        ask(checkpoint, gate);
}
