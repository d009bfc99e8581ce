#include "analysis/emulation/vector.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/util/memory.h"

#define CHUNK_BYTES (128 << 10)

struct pool_chunk {
    struct pool_chunk *next;
    _Alignas(struct vector) char bytes[CHUNK_BYTES];
};

void vector_pool_empty(struct vector_pool *pool)
{
    pool->current = NULL;
}

void vector_pool_deinit(struct vector_pool *pool)
{
    for (struct pool_chunk *chunk = pool->first, *next; chunk; chunk = next) {
        next = chunk->next;
        free(chunk);
    }
}

static struct vector *allocate(struct vector_pool *pool, bool is_uniform, bool is_assumed)
{
    size_t bytes = sizeof(struct vector) + (is_uniform ? 1 : VECTOR_LANES) * sizeof(struct value);

    if (!pool->current || pool->used_bytes + bytes > CHUNK_BYTES) {
        struct pool_chunk **next = pool->current ? &pool->current->next : &pool->first;

        if (!*next)
            *next = memory_array(1, sizeof **next);
        pool->current = *next;
        pool->used_bytes = 0;
    }

    struct vector *vector = (void *)(pool->current->bytes + pool->used_bytes);
    pool->used_bytes += bytes;
    pool->vectors++;
    *vector = (struct vector){ .is_uniform = is_uniform, .is_assumed = is_assumed };
    return vector;
}

struct value vector_new_symbol(struct vector_pool *pool, unsigned zeros)
{
    return value_shift_left(value_symbol(value_hash(0, ++pool->symbols), UINT32_MAX), zeros);
}

struct vector *vector_uniform(struct vector_pool *pool, struct value value, bool is_assumed)
{
    struct vector *vector = allocate(pool, true, is_assumed && !value_is_known(value));

    vector->values[0] = value;
    return vector;
}

struct vector *vector_make(struct vector_pool *pool, const struct value values[VECTOR_LANES],
                           uint32_t lanes, bool is_assumed)
{
    struct value first = values[__builtin_ctz(lanes)];
    bool is_uniform = true, is_known = true;

    FOR_LANES(lane, lanes) {
        is_uniform &= value_matches(values[lane], first);
        is_known &= value_is_known(values[lane]);
    }
    if (is_uniform)
        return vector_uniform(pool, first, is_assumed);

    struct vector *vector = allocate(pool, false, is_assumed && !is_known);
    for (unsigned lane = 0; lane < VECTOR_LANES; lane++)
        vector->values[lane] = lanes >> lane & 1 ? values[lane] : VALUE_OPAQUE;
    return vector;
}

struct condition vector_condition(const struct vector *predicate, bool inverted, uint32_t lanes)
{
    struct condition condition = { .wild = VALUE_WIDENED };

    FOR_LANES(lane, predicate->is_uniform ? 1 : lanes) {
        struct value value = predicate->values[lane];
        uint32_t these = predicate->is_uniform ? lanes : 1U << lane;
        bool is_known = value_is_known(value), holds = (value.number != 0) != inverted;

        condition.can_hold |= !is_known || holds ? these : 0;
        condition.can_fail |= !is_known || !holds ? these : 0;
        if (value_is_wild(value)) {
            condition.doubt = ACCESS_UNSURE;
            condition.wild = value_wild(condition.wild, value);
        } else if (!is_known && (!predicate->is_uniform || predicate->is_assumed)) {
            condition.doubt = MAX(condition.doubt, ACCESS_GUARDED);
        }
    }
    if (condition.can_hold & condition.can_fail) {
        condition.is_exclusive[false] = predicate->is_exclusive[inverted];
        condition.is_exclusive[true] = predicate->is_exclusive[!inverted];
    }
    return condition;
}

int vector_distance_zeros(const struct vector *a, const struct vector *b, uint32_t lanes)
{
    struct value first = value_of(0);
    bool has_first = false;

    FOR_LANES(lane, a->is_uniform && b->is_uniform ? 1 : lanes) {
        struct value left = vector_at(a, lane), right = vector_at(b, lane);
        struct value distance = value_subtract(left, right);

        if (value_is_wild(left) && value_is_wild(right))
            continue;
        if (value_is_wild(distance) || (has_first && !value_matches(distance, first)))
            return -1;
        first = distance;
        has_first = true;
    }
    return (int)value_zeros(first);
}

struct vector *vector_choose(struct vector_pool *pool, const struct condition *condition,
                             const struct vector *if_holds, const struct vector *if_fails)
{
    uint32_t undecided = condition->can_hold & condition->can_fail;
    uint32_t lanes = condition->can_hold | condition->can_fail;
    int zeros = undecided ? vector_distance_zeros(if_holds, if_fails, undecided) : 32;
    struct value symbol = vector_new_symbol(pool, (unsigned)MAX(zeros, 0));
    bool is_assumed = (condition->can_hold && if_holds->is_assumed) ||
                      (condition->can_fail && if_fails->is_assumed) ||
                      (zeros < 32 && condition->doubt == ACCESS_GUARDED);
    struct value values[VECTOR_LANES];

    if (if_holds->is_uniform && if_fails->is_uniform && undecided == lanes)
        lanes = undecided = 1;
    FOR_LANES(lane, lanes) {
        struct value a = vector_at(if_holds, lane), b = vector_at(if_fails, lane);

        if (!(undecided >> lane & 1))
            values[lane] = condition->can_hold >> lane & 1 ? a : b;
        else if (value_is_wild(a) || value_is_wild(b))
            values[lane] = value_wild(a, b);
        else if (zeros < 32 && condition->doubt == ACCESS_UNSURE)
            values[lane] = condition->wild;
        else
            values[lane] = zeros < 0 ? value_select(symbol, a, b) : value_add(b, symbol);
    }

    struct vector *choice = vector_make(pool, values, lanes, is_assumed);
    choice->is_optional = if_holds->is_optional || if_fails->is_optional ||
                          (undecided && condition->doubt == ACCESS_SURE);
    for (int side = false; side <= true; side++)
        choice->is_exclusive[side] = if_holds->is_exclusive[side] || if_fails->is_exclusive[side];
    return choice;
}
