#include "collectors/stacks/stacks.h"

#include <sys/param.h>

#include "collectors/record/clock.h"
#include "collectors/stacks/mix.h"

/* A budget starts with its credit, and earns one part in so many of wall time. Past that, each
 * HALVING_NS more that it owes halves the rate of samples. */
#define NEW_CREDIT_NS   (400 * CLOCK_MS)
#define KNOWN_CREDIT_NS (20 * CLOCK_MS)
#define EARNS_ONE_IN    1200
#define HALVING_NS      (CLOCK_MS / 2)
#define SLOWEST_PACE    24

/* The gaps between a signature's samples are about this part of its calls since its stack last
 * changed, up to a limit. */
#define DENSE_CALLS 16
#define LONGEST_GAP 1024
/* One whose stack does not vary gets 2^this times fewer. A sample takes as long as a brief
 * kernel, so more would show in the program's timers. */
#define SETTLED_PACE 3

#define PROBES          4
#define LONGEST_WAIT_NS (250 * CLOCK_MS)
#define GOLDEN_RATIO    UINT32_C(0x9e3779b9)

/* 16 bits for each of the thread's last four launches. */
static _Thread_local uint64_t history;

static void charge(struct stacks_budget *budget, uint64_t credit_ns, uint64_t now_ns,
                   uint64_t spent_ns)
{
    budget->paid_until_ns = MAX(budget->paid_until_ns, now_ns) + spent_ns * EARNS_ONE_IN;

    uint64_t used_ns = (budget->paid_until_ns - now_ns) / EARNS_ONE_IN;
    budget->pace = (unsigned)MIN((used_ns - MIN(used_ns, credit_ns)) / HALVING_NS, SLOWEST_PACE);
}

static void charge_both(struct stacks *stacks, uint64_t new_ns, uint64_t known_ns)
{
    uint64_t now_ns = clock_steady_ns();

    charge(&stacks->for_new, NEW_CREDIT_NS, now_ns, new_ns);
    charge(&stacks->for_known, KNOWN_CREDIT_NS, now_ns, known_ns);
}

void stacks_tick(struct stacks *stacks)
{
    if (!stacks->is_on || pthread_mutex_trylock(&stacks->mutex) != 0)
        return;
    charge_both(stacks, 0, 0);
    pthread_mutex_unlock(&stacks->mutex);
}

void stacks_log_cost(const struct stacks *stacks, const struct log *log)
{
    log_debug(log, "took %llu stacks, of which %u differ, in %llu us",
              (unsigned long long)stacks->taken, stacks->table.stack_count,
              (unsigned long long)(stacks->spent_ns / CLOCK_US));
}

/* With the mutex held. The interpreter's own native frames say nothing that its Python ones do not.
 */
static uint32_t read_stack(struct stacks *stacks)
{
    struct stack_table *table = &stacks->table;
    size_t count = python_frames(&stacks->python, &stacks->reader, table, stacks->frames);
    uint32_t python = stack_table_frames(table, stacks->frames, count);
    uintptr_t stop = python ? (uintptr_t)stacks->python.this_thread : 0;

    count = unwind(&stacks->unwinder, &stacks->reader, stop, stacks->frames);
    safe_read_end(&stacks->reader);
    return stack_table_stack(table, python, stack_table_frames(table, stacks->frames, count));
}

/* Threads may race for a signature, so the places may be anywhere. */
static uint32_t hash_returns(const struct stacks_signature *signature, uintptr_t frame)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < UNWIND_RETURNS; i++) {
        uintptr_t words = atomic_load_explicit(&signature->returns[i], memory_order_relaxed);

        hash = words ? mix(hash, unwind_peek(frame + words * sizeof frame)) : hash;
    }
    return (uint32_t)hash;
}

/* With the mutex held, after a stack has been read. */
static void note_returns(const struct stacks *stacks, const struct stacks_guess *guess)
{
    for (size_t i = 0; i < UNWIND_RETURNS; i++) {
        uintptr_t words = (stacks->unwinder.returns[i] - guess->frame) / sizeof guess->frame;

        guess->signature->returns[i] = words <= UINT16_MAX ? (uint16_t)words : 0;
    }
    guess->signature->returns_hash = hash_returns(guess->signature, guess->frame);
}

/* A sample that has a guess to fall back on does not wait for another thread's. */
static uint32_t take(struct stacks *stacks, const struct stacks_guess *guess)
{
    bool is_new = guess->is_new;
    struct timespec deadline = clock_timespec(is_new ? clock_wall_ns() + LONGEST_WAIT_NS : 0);
    int cancel_state;

    if (pthread_mutex_timedlock(&stacks->mutex, &deadline) != 0) {
        /* Its holder may have left by a signal's handler. No more wait until it is free again. */
        if (is_new)
            stacks->for_new.pace = SLOWEST_PACE;
        return STACK_NONE;
    }
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);

    uint64_t began_ns = clock_steady_ns();
    uint32_t stack = read_stack(stacks);
    uint64_t took_ns = clock_steady_ns() - began_ns;
    note_returns(stacks, guess);
    stacks->taken++;
    stacks->spent_ns += took_ns;
    /* A long one met a new library, or its thread was descheduled. */
    charge_both(stacks, is_new ? took_ns : 0, is_new ? 0 : MIN(took_ns, HALVING_NS));
    pthread_mutex_unlock(&stacks->mutex);
    pthread_setcancelstate(cancel_state, NULL);
    return stack;
}

void stacks_start(struct stacks *stacks)
{
    pthread_mutex_init(&stacks->mutex, NULL);
    python_init(&stacks->python);
    /* Finds the first libraries now, and not between a launch and the program's timer. */
    unwind(&stacks->unwinder, &stacks->reader, 0, stacks->frames);
    safe_read_end(&stacks->reader);
    stacks->is_on = true;
}

/* Threads may race for a slot; the worst of that is one wrong guess. */
static struct stacks_signature *find(struct stacks *stacks, uint64_t hash, bool may_add)
{
    struct stacks_signature *least_used = NULL;
    uint32_t wanted = (uint32_t)(hash >> 32) | 1;

    for (unsigned probe = 0; probe < PROBES; probe++) {
        struct stacks_signature *slot =
            &stacks->signatures[(hash + probe) % STACKS_SIGNATURE_SLOTS];

        if (slot->hash == wanted)
            return slot;
        if (!least_used || slot->calls < least_used->calls)
            least_used = slot;
    }
    if (!may_add)
        return NULL;
    least_used->stack = STACK_NONE;
    least_used->calls = 0;
    least_used->changed_at = 0;
    least_used->varies = false;
    least_used->hash = wanted;
    return least_used;
}

/* Multiples of the golden ratio spread evenly over any period that the program's loops have. */
static bool is_one_in(uint32_t call, uint32_t phase, uint64_t gap)
{
    return (uint32_t)(call * GOLDEN_RATIO + phase) * gap >> 32 == 0;
}

struct stacks_guess stacks_predict(struct stacks *stacks, uint64_t what, uint64_t detail)
{
    if (!stacks->is_on)
        return (struct stacks_guess){ 0 };

    /* A program that never repeats itself gets signatures that say less. */
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    uint64_t coarse = mix(mix(0, what), frame);
    unsigned new_pace = stacks->for_new.pace, pace = stacks->for_known.pace;
    struct stacks_signature *signature = find(stacks, mix(mix(coarse, detail), history), !new_pace);
    if (!signature)
        signature = find(stacks, coarse, true);

    uint32_t call = atomic_load_explicit(&signature->calls, memory_order_relaxed);
    uint32_t stack = signature->stack;
    unsigned settled_pace = signature->varies ? 0 : SETTLED_PACE;
    uint32_t changed_at = signature->changed_at;
    uint64_t steady_calls = call - MIN(changed_at, call);
    uint64_t gap = MIN((steady_calls << settled_pace) / DENSE_CALLS + 1, LONGEST_GAP);
    atomic_store_explicit(&signature->calls, call + 1, memory_order_relaxed);
    if (stack == STACK_NONE)
        gap = UINT64_C(1) << MAX(new_pace, SETTLED_PACE) >> SETTLED_PACE;
    else if (signature->returns_hash != hash_returns(signature, frame))
        gap = UINT64_C(1) << pace;
    else if (pace)
        gap = MAX(gap, UINT64_C(1) << (pace + settled_pace));
    return (struct stacks_guess){ stack, is_one_in(call, signature->hash, gap), !stack, signature,
                                  frame };
}

bool stacks_insist(const struct stacks *stacks, struct stacks_guess *guess)
{
    if (guess->signature && !stacks->for_new.pace)
        guess->is_due = guess->is_new = true;
    return guess->is_due;
}

bool stacks_sample(struct stacks *stacks, struct stacks_guess *guess)
{
    uint32_t stack = take(stacks, guess);

    if (stack == STACK_NONE)
        return false;
    if (guess->stack && stack != guess->stack) {
        guess->signature->varies = guess->signature->changed_at != 0;
        guess->signature->changed_at = guess->signature->calls;
    }
    guess->signature->stack = guess->stack = stack;
    return true;
}

uint32_t stacks_guess(struct stacks *stacks, uint64_t what)
{
    struct stacks_guess guess = stacks_predict(stacks, what, 0);

    if (guess.is_due)
        stacks_sample(stacks, &guess);
    return guess.stack;
}

void stacks_note_launch(uint64_t function)
{
    history = history << 16 | (uint16_t)mix(0, function);
}
