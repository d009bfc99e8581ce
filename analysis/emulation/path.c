#include "analysis/emulation/path.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/util/memory.h"

/* Weights are numbers modulo this prime, so that no product of them is 0. */
#define PRIME 4294967291U

static uint32_t times(uint32_t a, uint32_t b)
{
    return (uint32_t)((uint64_t)a * b % PRIME);
}

static uint32_t plus(uint32_t a, uint32_t b)
{
    return (uint32_t)(((uint64_t)a + b) % PRIME);
}

static size_t bytes_of(size_t slot_count)
{
    return sizeof(struct path) + slot_count * sizeof(const struct vector *);
}

/* Whether the weights are in the same ratio for all these lanes. Without b, whether they are equal.
 */
static bool is_even(const struct weights *a, const struct weights *b, enum weight_set set,
                    uint32_t lanes)
{
    unsigned first = (unsigned)__builtin_ctz(lanes);

    FOR_LANES(lane, lanes) {
        if (b ? times(a->of[set][lane], b->of[set][first]) !=
                    times(a->of[set][first], b->of[set][lane])
              : a->of[set][lane] != a->of[set][first])
            return false;
    }
    return true;
}

static enum access_doubt doubt_between(const struct weights *a, const struct weights *b,
                                       uint32_t lanes)
{
    return is_even(a, b, WEIGHTS_BY_ANY, lanes)    ? ACCESS_SURE
           : is_even(a, b, WEIGHTS_BY_DATA, lanes) ? ACCESS_GUARDED
                                                   : ACCESS_UNSURE;
}

static void set_weights(struct path *path, uint32_t lanes, uint32_t weight)
{
    for (enum weight_set set = 0; set < WEIGHT_SETS; set++) {
        FOR_LANES(lane, lanes)
            path->weights.of[set][lane] = weight;
    }
}

static void weigh(struct path *path)
{
    path->doubt = doubt_between(&path->weights, NULL, path->lanes);
    path->is_exclusive = path->is_exclusive && path->doubt != ACCESS_SURE &&
                         !is_even(&path->weights, NULL, WEIGHTS_BY_EXCLUSIVE, path->lanes);
    path->is_certain = path->doubt == ACCESS_SURE &&
                       path->weights.of[WEIGHTS_BY_ANY][__builtin_ctz(path->lanes)] == 1;
}

struct path *path_create(size_t slot_count, uint32_t lanes, const struct vector *unset)
{
    struct path *path = memory_array(1, bytes_of(slot_count));

    path->lanes = lanes;
    path->wild = VALUE_WIDENED;
    path->slot_count = slot_count;
    for (size_t slot = 0; slot < slot_count; slot++)
        path->slots[slot] = unset;
    set_weights(path, lanes, 1);
    weigh(path);
    return path;
}

struct path *path_copy(const struct path *path)
{
    size_t bytes = bytes_of(path->slot_count);

    return memcpy(memory_check(malloc(bytes)), path, bytes);
}

struct path *path_split(struct path *path, const struct condition *condition,
                        struct vector_pool *pool)
{
    uint64_t seed = vector_new_symbol(pool, 0).symbolic;
    const bool tells_apart[WEIGHT_SETS] = {
        [WEIGHTS_BY_ANY] = condition->doubt > ACCESS_SURE,
        [WEIGHTS_BY_DATA] = condition->doubt > ACCESS_GUARDED,
        [WEIGHTS_BY_EXCLUSIVE] = condition->is_exclusive[false] || condition->is_exclusive[true],
    };

    if (condition->doubt == ACCESS_UNSURE)
        path->wild = condition->wild;

    struct path *taken = path_copy(path);
    for (enum weight_set set = 0; set < WEIGHT_SETS; set++) {
        FOR_LANES(lane, condition->can_hold & condition->can_fail) {
            uint32_t *weight = &path->weights.of[set][lane];
            uint64_t share = value_hash(seed, tells_apart[set] ? lane : 0) % PRIME;

            taken->weights.of[set][lane] = times(*weight, (uint32_t)share);
            *weight = plus(*weight, PRIME - taken->weights.of[set][lane]);
        }
    }
    taken->is_exclusive |= condition->is_exclusive[true];
    path->is_exclusive |= condition->is_exclusive[false];
    taken->lanes = condition->can_hold;
    path->lanes = condition->can_fail;
    weigh(taken);
    weigh(path);
    return taken;
}

void path_absorb(struct path *path, const struct path *other)
{
    for (enum weight_set set = 0; set < WEIGHT_SETS; set++) {
        FOR_LANES(lane, path->lanes & other->lanes)
            path->weights.of[set][lane] =
                plus(path->weights.of[set][lane], other->weights.of[set][lane]);
    }
    weigh(path);
}

void path_merge(struct path *path, const struct path *other, struct vector_pool *pool)
{
    uint32_t both = path->lanes & other->lanes;
    struct condition came_this_way = {
        .can_hold = path->lanes,
        .can_fail = other->lanes,
        .doubt = both ? doubt_between(&path->weights, &other->weights, both) : ACCESS_SURE,
        .wild = value_wild(path->wild, other->wild),
    };

    for (size_t slot = 0; slot < path->slot_count; slot++) {
        if (path->slots[slot] != other->slots[slot])
            path->slots[slot] =
                vector_choose(pool, &came_this_way, path->slots[slot], other->slots[slot]);
    }
    for (size_t barrier = 0; barrier < PATH_BARRIERS; barrier++)
        path->awaited[barrier] =
            (path->awaited[barrier] & path->lanes) | (other->awaited[barrier] & other->lanes);
    set_weights(path, other->lanes & ~both, 0);
    path->lanes |= other->lanes;
    path->is_exclusive &= other->is_exclusive;
    path->is_abridged |= other->is_abridged;
    path->wild = came_this_way.wild;
    path->split_step = MAX(path->split_step, other->split_step);
    path_absorb(path, other);
}

bool path_weighs_the_same(const struct path *path, const struct path *other)
{
    FOR_LANES(lane, path->lanes) {
        if (path->weights.of[WEIGHTS_BY_ANY][lane] != other->weights.of[WEIGHTS_BY_ANY][lane])
            return false;
    }
    return true;
}

int path_compare(const struct path *a, const struct path *b)
{
    for (size_t i = 0; i <= MIN(a->depth, b->depth); i++) {
        if (a->at[i] != b->at[i])
            return ORDER(a->at[i], b->at[i]);
    }
    return ORDER(a->depth, b->depth);
}
