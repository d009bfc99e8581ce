/* vector.h: what a warp holds in a register: a value for each lane. A vector never changes once it
 * is made, and lasts until its pool is emptied. */
#pragma once

#include <stddef.h>

#include "analysis/emulation/access.h"
#include "analysis/emulation/value.h"

#define VECTOR_LANES 32

/* Visits each lane of a mask. */
#define FOR_LANES(lane, lanes)                                                                     \
    for (uint32_t rest_ = (lanes), (lane); rest_ && ((lane) = (uint32_t)__builtin_ctz(rest_), 1);  \
         rest_ &= rest_ - 1)

struct vector {
    bool is_uniform;      /* values[0] serves for every lane */
    bool is_assumed;      /* it holds only if tests of parameters sent all lanes the same way */
    bool is_exclusive[2]; /* of a predicate: only some lanes may be false, or be true */
    bool is_optional;     /* likewise: a test that all lanes share has a part in it */

    /* For one that was written under an unknown guard: what it is where that guard held. */
    bool guard_inverted;
    const struct vector *guard, *if_guard;

    struct value values[];
};

struct vector_pool {
    struct pool_chunk *first, *current;
    size_t used_bytes; /* of the current chunk */
    size_t vectors;    /* these two count all that it has ever made */
    uint64_t symbols;
};

/* Zeroed is empty. Emptying keeps the memory for the next warp. */
void vector_pool_empty(struct vector_pool *pool);
void vector_pool_deinit(struct vector_pool *pool);

/* A symbol that nothing else has, with so many low bits 0. */
struct value vector_new_symbol(struct vector_pool *pool, unsigned zeros);

static inline struct value vector_at(const struct vector *vector, unsigned lane)
{
    return vector->values[vector->is_uniform ? 0 : lane];
}

/* Whether a predicate can be one way for all lanes, by a flag or the like that is not known. */
static inline bool vector_is_optional(const struct vector *predicate)
{
    return predicate->is_optional ||
           (predicate->is_uniform && !value_is_known(predicate->values[0]));
}

struct vector *vector_uniform(struct vector_pool *pool, struct value value, bool is_assumed);

/* Only the given lanes, of which there must be one, are read. */
struct vector *vector_make(struct vector_pool *pool, const struct value values[VECTOR_LANES],
                           uint32_t lanes, bool is_assumed);

/* How a predicate divides some lanes. */
struct condition {
    uint32_t can_hold, can_fail; /* a lane that is in both is undecided */
    enum access_doubt doubt;     /* whether the undecided lanes all go the same way */
    bool is_exclusive[2];        /* only some may fail, or hold, as with lane == n */
    struct value wild;           /* if nothing says that they do, what a choice by it gives */
};

struct condition vector_condition(const struct vector *predicate, bool inverted, uint32_t lanes);

/* If a is the same distance from b in all these lanes, how many low bits of that are 0; otherwise
 * -1. Two wild values are at no distance. */
int vector_distance_zeros(const struct vector *a, const struct vector *b, uint32_t lanes);

/* The one where the condition holds, and the other where it fails. */
struct vector *vector_choose(struct vector_pool *pool, const struct condition *condition,
                             const struct vector *if_holds, const struct vector *if_fails);
