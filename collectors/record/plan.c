#include "collectors/record/plan.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL /* so that the program gets no further library */
#include <xxhash.h>

uint64_t plan_hash_name(const char *mangled, uint32_t device)
{
    return XXH3_64bits_withSeed(mangled, strlen(mangled), device);
}

uint64_t plan_key(uint64_t name_hash, const struct record_shape *shape, enum plan_fold fold)
{
    uint32_t words[7] = { 0 };

    if (fold == PLAN_ONE_SHAPE)
        memcpy(words, shape->grid, sizeof shape->grid);
    if (fold != PLAN_ANY_SHAPE) {
        memcpy(words + 3, shape->block, sizeof shape->block);
        words[6] = shape->dynamic_shared_bytes;
    }
    return XXH3_64bits_withSeed(words, sizeof words, name_hash) | 1;
}

static int compare_key(const void *key, const void *target)
{
    uint64_t a = *(const uint64_t *)key, b = ((const struct plan_target *)target)->key;

    return (a > b) - (a < b);
}

const struct plan_target *plan_find(const struct run_plan *plan, uint64_t key)
{
    return bsearch(&key, plan->targets, plan->count, sizeof *plan->targets, compare_key);
}

uint64_t plan_wanted_launches(const struct run_plan *plan)
{
    uint64_t count = 0;

    for (uint64_t i = 0; i < plan->count; i++)
        count += plan->targets[i].wanted_count;
    return count;
}
