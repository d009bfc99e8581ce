#include "collectors/hooks/gate.h"

#include <sys/param.h>

#include "collectors/record/clock.h"
#include "collectors/record/thread.h"

#define POLL_NS (50 * CLOCK_US)
/* A waiting thread wakes this often. */
#define RECHECK_NS (100 * CLOCK_MS)

struct wait {
    uint64_t deadline_ns;
    int cancel_state;
    sigset_t signals;
};

void gate_init(struct gate *gate, uint64_t longest_wait_ns)
{
    gate->longest_wait_ns = longest_wait_ns;
    pthread_mutex_init(&gate->mutex, NULL);
    thread_cond_init(&gate->program_may_go);
    thread_cond_init(&gate->worker_is_wanted);
}

static void add_hold(struct gate_holds *holds, uint64_t hold_ns)
{
    holds->total_ns += hold_ns;
    holds->longest_ns = MAX(holds->longest_ns, hold_ns);
}

/* With the mutex held. */
static void end_hold(struct gate *gate, uint64_t hold_ns)
{
    uint64_t now_ns = clock_wall_ns();

    add_hold(&gate->holds, hold_ns);
    gate->latest_hold_ns = now_ns;
    gate->recent[gate->recent_count++ % GATE_RECENT_HOLDS] =
        (struct gate_hold){ now_ns - hold_ns, now_ns };
}

/* With the mutex held. A step much longer than RECHECK_NS means that the whole process was stopped,
 * by Ctrl-Z or a debugger, which is neither held time nor a worker that is stuck. */
static uint64_t waited_ns(struct gate *gate)
{
    uint64_t now_ns = clock_steady_ns();

    if (gate->waiters)
        gate->waited_ns += MIN(now_ns - gate->advanced_ns, 2 * RECHECK_NS);
    gate->advanced_ns = now_ns;
    return gate->waited_ns;
}

/* A driver call is no cancellation point, so neither is waiting for one. Signals wait too: a
 * handler that calls exit or longjmp would leave the mutex and the condition in use for good. */
static struct wait wait_begin(struct gate *gate)
{
    struct wait wait = { .signals = thread_block_signals() };

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &wait.cancel_state);
    pthread_mutex_lock(&gate->mutex);

    uint64_t now_ns = waited_ns(gate);
    if (gate->waiters++ == 0)
        gate->waiting_since_ns = now_ns;
    wait.deadline_ns = now_ns + gate->longest_wait_ns;
    return wait;
}

static void wait_more(struct gate *gate, const struct wait *wait)
{
    struct timespec recheck = clock_timespec(clock_steady_ns() + RECHECK_NS);

    if (waited_ns(gate) < wait->deadline_ns) {
        pthread_cond_timedwait(&gate->program_may_go, &gate->mutex, &recheck);
    } else {
        gate->abandoned = true;
        pthread_cond_broadcast(&gate->program_may_go);
    }
}

static void wait_end(struct gate *gate, const struct wait *wait)
{
    uint64_t now_ns = waited_ns(gate);

    if (--gate->waiters == 0)
        end_hold(gate, now_ns - gate->waiting_since_ns);
    pthread_mutex_unlock(&gate->mutex);
    pthread_setcancelstate(wait->cancel_state, NULL);
    pthread_sigmask(SIG_SETMASK, &wait->signals, NULL);
}

static bool blocks(struct gate *gate, bool work)
{
    enum gate_level now = gate->level;

    return now != GATE_OPEN && !gate->abandoned &&
           (now == GATE_CLOSED || (work && gate->captures == 0));
}

void gate_enter(struct gate *gate, bool work)
{
    for (gate->inside++; blocks(gate, work); gate->inside++) {
        gate->inside--;

        struct wait wait = wait_begin(gate);
        while (blocks(gate, work))
            wait_more(gate, &wait);
        wait_end(gate, &wait);
    }
}

void gate_leave(struct gate *gate)
{
    gate->inside--;
}

bool gate_park(struct gate *gate, struct sync_point point)
{
    struct wait wait = wait_begin(gate);
    uint64_t give_up_ns = wait.deadline_ns - gate->longest_wait_ns / 2;
    bool admitted = false;

    /* Behind many others, a launch skips its sync point rather than wait for long. */
    while (gate->parked != gate->released && !gate->abandoned && waited_ns(gate) < give_up_ns)
        wait_more(gate, &wait);
    if (gate->parked == gate->released && !gate->abandoned) {
        uint64_t number = ++gate->parked;

        wait.deadline_ns = waited_ns(gate) + gate->longest_wait_ns;
        gate->point = point;
        gate->admitted = &admitted;
        pthread_cond_signal(&gate->worker_is_wanted);
        while (gate->released < number && !gate->abandoned)
            wait_more(gate, &wait);
        if (gate->parked == number)
            gate->admitted = NULL;
    }
    wait_end(gate, &wait);
    return admitted;
}

static void lower_to(struct gate *gate, enum gate_level next)
{
    pthread_mutex_lock(&gate->mutex);
    gate->level = next;
    pthread_cond_broadcast(&gate->program_may_go);
    pthread_mutex_unlock(&gate->mutex);
}

void gate_hold_work(struct gate *gate)
{
    lower_to(gate, GATE_HOLDING_WORK);
}

bool gate_close(struct gate *gate, unsigned own, uint64_t timeout_ns)
{
    uint64_t deadline_ns = clock_steady_ns() + timeout_ns;

    gate->level = GATE_CLOSED;
    while (gate->inside > own || gate->abandoned) {
        if (gate->abandoned || clock_steady_ns() >= deadline_ns) {
            gate_hold_work(gate);
            return false;
        }
        clock_sleep_ns(POLL_NS);
    }
    return true;
}

void gate_open(struct gate *gate)
{
    lower_to(gate, GATE_OPEN);
}

bool gate_close_patiently(struct gate *gate, uint64_t held_ns, bool (*goes_on)(void *context),
                          void *context)
{
    uint64_t deadline_ns = clock_steady_ns() + CLOCK_S;
    uint64_t most_held_ns = gate_holds(gate).total_ns + held_ns;

    while (!gate_close(gate, 0, GATE_CLOSING_NS))
        if (gate_holds(gate).total_ns > most_held_ns || clock_steady_ns() >= deadline_ns ||
            gate->abandoned || !goes_on(context))
            return false;
    return true;
}

void gate_abandon(struct gate *gate)
{
    gate->abandoned = true;
    gate_open(gate);
}

bool gate_await_sync_point(struct gate *gate, uint64_t deadline_ns, struct sync_point *ret)
{
    struct timespec deadline = clock_timespec(deadline_ns);

    pthread_mutex_lock(&gate->mutex);
    while (gate->parked == gate->released && !gate->interrupted &&
           pthread_cond_timedwait(&gate->worker_is_wanted, &gate->mutex, &deadline) == 0) {
    }

    bool has_parked = gate->parked != gate->released;
    if (has_parked)
        *ret = gate->point;
    gate->taken = gate->parked;
    gate->interrupted = false;
    pthread_mutex_unlock(&gate->mutex);
    return has_parked;
}

/* A second release does nothing, even if another launch has parked since. */
static void release(struct gate *gate, bool admit)
{
    pthread_mutex_lock(&gate->mutex);
    if (admit && gate->released < gate->taken && gate->admitted) {
        *gate->admitted = true;
        gate->inside++;
    }
    gate->released = gate->taken;
    pthread_cond_broadcast(&gate->program_may_go);
    pthread_mutex_unlock(&gate->mutex);
}

void gate_release(struct gate *gate)
{
    release(gate, false);
}

void gate_admit(struct gate *gate)
{
    release(gate, true);
}

/* A signal's handler may exit, which comes here again. */
void gate_interrupt(struct gate *gate)
{
    sigset_t before = thread_block_signals();

    pthread_mutex_lock(&gate->mutex);
    gate->interrupted = true;
    pthread_cond_signal(&gate->worker_is_wanted);
    pthread_mutex_unlock(&gate->mutex);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

struct gate_holds gate_holds(struct gate *gate)
{
    pthread_mutex_lock(&gate->mutex);
    struct gate_holds holds = gate->holds;
    if (gate->waiters)
        add_hold(&holds, waited_ns(gate) - gate->waiting_since_ns);
    pthread_mutex_unlock(&gate->mutex);
    return holds;
}

void gate_forget_longest(struct gate *gate)
{
    pthread_mutex_lock(&gate->mutex);
    gate->holds.longest_ns = 0;
    pthread_mutex_unlock(&gate->mutex);
}

/* Takes the hold's part of the time, and leaves until_ns before it, since holds can overlap. */
static uint64_t take_overlap(struct gate_hold hold, uint64_t from_ns, uint64_t *until_ns)
{
    uint64_t start_ns = MAX(hold.from_ns, from_ns), end_ns = MIN(hold.until_ns, *until_ns);

    *until_ns = MIN(*until_ns, start_ns);
    return end_ns > start_ns ? end_ns - start_ns : 0;
}

uint64_t gate_held_between(struct gate *gate, uint64_t from_ns, uint64_t until_ns)
{
    uint64_t held_ns = 0;

    pthread_mutex_lock(&gate->mutex);
    if (gate->waiters) {
        uint64_t since_ns = clock_wall_ns() - (waited_ns(gate) - gate->waiting_since_ns);

        held_ns = take_overlap((struct gate_hold){ since_ns, UINT64_MAX }, from_ns, &until_ns);
    }
    for (uint64_t age = 1; age <= MIN(gate->recent_count, GATE_RECENT_HOLDS); age++) {
        struct gate_hold hold = gate->recent[(gate->recent_count - age) % GATE_RECENT_HOLDS];

        if (hold.until_ns <= from_ns)
            break;
        held_ns += take_overlap(hold, from_ns, &until_ns);
    }
    pthread_mutex_unlock(&gate->mutex);
    return held_ns;
}

uint64_t gate_released_ns(struct gate *gate, uint64_t by_ns)
{
    uint64_t released_ns = 0;

    pthread_mutex_lock(&gate->mutex);
    for (uint64_t age = 1; !released_ns && age <= MIN(gate->recent_count, GATE_RECENT_HOLDS);
         age++) {
        uint64_t until_ns = gate->recent[(gate->recent_count - age) % GATE_RECENT_HOLDS].until_ns;

        released_ns = until_ns <= by_ns ? until_ns : 0;
    }
    pthread_mutex_unlock(&gate->mutex);
    return released_ns;
}

bool gate_next_hold(struct gate *gate, uint64_t *next, struct gate_hold *ret)
{
    pthread_mutex_lock(&gate->mutex);
    *next = MAX(*next, gate->recent_count - MIN(gate->recent_count, GATE_RECENT_HOLDS));

    bool has_more = *next < gate->recent_count;
    if (has_more)
        *ret = gate->recent[(*next)++ % GATE_RECENT_HOLDS];
    pthread_mutex_unlock(&gate->mutex);
    return has_more;
}

void gate_add_hold(struct gate *gate, uint64_t hold_ns)
{
    struct wait wait = wait_begin(gate);

    end_hold(gate, hold_ns);
    wait_end(gate, &wait);
}
