/* stacks.h: the call stacks of the program's threads, each as a small id that is equal for equal
 * stacks. Taking one costs microseconds, so most calls get a guess: the latest stack that was taken
 * for the same signature. A signature is what the thread asks for, how deep its stack is, and which
 * kernels it launched last; in a loop, that nearly always means the same call site. A look at
 * where the last stack's first return addresses lay catches most of the rest. */
#pragma once

#include <pthread.h>

#include "collectors/record/log.h"
#include "collectors/stacks/python.h"
#include "collectors/stacks/unwind.h"

#define STACK_NONE             0
#define STACKS_SIGNATURE_SLOTS (1 << 15)

/* Time that taking stacks may use. */
struct stacks_budget {
    uint64_t paid_until_ns; /* steady clock: when the program will have earned all that was used */
    _Atomic unsigned pace;  /* one call in 2^pace is sampled */
};

struct stacks {
    bool is_on;
    struct stacks_budget for_new, for_known; /* signatures */
    struct stacks_signature {
        _Atomic uint32_t hash, calls, stack;
        _Atomic uint32_t changed_at; /* its calls when its stack last changed; or 0 */
        atomic_bool varies; /* more than once, and so not as from a warm-up to its timed loop */
        _Atomic uint16_t returns[UNWIND_RETURNS]; /* in words above its frame; or 0 */
        _Atomic uint32_t returns_hash;
    } signatures[STACKS_SIGNATURE_SLOTS];

    pthread_mutex_t mutex; /* held while a stack is taken; guards the rest, and paid_until_ns */
    _Atomic uint64_t taken, spent_ns;
    struct stack_table table;
    struct unwinder unwinder;
    struct python python;
    struct safe_reader reader;
    struct record_frame frames[RECORD_MAX_STACK_DEPTH]; /* scratch */
};

/* In zeroed storage, as CUDA starts. Without it, every stack is STACK_NONE. */
void stacks_start(struct stacks *stacks);

/* For the worker, so that sampling speeds up again when calls slow down. */
void stacks_tick(struct stacks *stacks);

void stacks_log_cost(const struct stacks *stacks, const struct log *log);

/* The rest are for the program's threads. They may change errno. */

struct stacks_guess {
    uint32_t stack;
    bool is_due; /* for a sample */
    bool is_new; /* that is charged to the budget for new signatures */
    struct stacks_signature *signature;
    uintptr_t frame; /* the signature's: where the stack stood */
};

/* With no lock, allocation or system call. what is a function or a kind of call, and detail tells
 * its uses apart, as a launch's shape does. */
struct stacks_guess stacks_predict(struct stacks *stacks, uint64_t what, uint64_t detail);

/* Makes a guess due, as a new signature is, if their budget allows. Returns whether it is due. */
bool stacks_insist(const struct stacks *stacks, struct stacks_guess *guess);

/* Takes the stack that a guess was due for. False if it stays a guess. */
bool stacks_sample(struct stacks *stacks, struct stacks_guess *guess);

/* Predicts, and samples if that is due. */
uint32_t stacks_guess(struct stacks *stacks, uint64_t what);

/* Makes a launch part of this thread's next signatures. */
void stacks_note_launch(uint64_t function);
