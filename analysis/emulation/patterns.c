#include "analysis/emulation/patterns.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/emulation/emulate.h"
#include "analysis/util/hash.h"
#include "analysis/util/memory.h"

#define WASTEFUL_RATIO 1.9 /* misalignment alone gives 1.25 */
#define LEAST_SECTORS  3   /* one more for a thread or two is no pattern to change */

bool patterns_is_wasteful(const struct access *access, enum code_space space)
{
    return access->cost >= (space == CODE_GLOBAL ? LEAST_SECTORS : 1) &&
           access->cost >= WASTEFUL_RATIO * access->ideal_cost;
}

static void combine(struct access *all, const struct access *more)
{
    double share = more->requests / (all->requests + more->requests);

    if (all->requests == 0) {
        *all = *more;
        return;
    }
    all->pattern = MAX(all->pattern, more->pattern);
    all->doubt = MAX(all->doubt, more->doubt);
    all->is_exact &= more->is_exact;
    all->has_exact_lanes &= more->has_exact_lanes;
    all->is_partial |= more->is_partial;
    all->is_optional |= more->is_optional;
    all->is_repeated |= more->is_repeated;
    all->requests += more->requests;
    all->sure_excess += more->sure_excess;
    all->lanes += share * (more->lanes - all->lanes);
    all->reloaded += share * (more->reloaded - all->reloaded);
    all->cost += share * (more->cost - all->cost);
    all->most_cost += share * (more->most_cost - all->most_cost);
    all->ideal_cost += share * (more->ideal_cost - all->ideal_cost);
}

struct access patterns_mean(struct pattern_sites sites, enum code_space space)
{
    struct access all = { 0 };

    for (const struct pattern_site *site = sites.first; site != sites.end; site++) {
        if (space == CODE_NO_SPACE || site->space == space)
            combine(&all, &site->access);
    }
    return all;
}

static struct pattern_site site_of(const struct code *code, size_t index, struct access access)
{
    const struct code_instruction *instruction = &code->instructions[index];

    return (struct pattern_site){ index, code_home(code, index), instruction->kind,
                                  instruction->space, access };
}

struct pattern_site patterns_of_instruction(const struct patterns *patterns,
                                            const struct code *code, size_t instruction)
{
    return site_of(code, instruction,
                   patterns ? patterns->by_instruction[instruction] : (struct access){ 0 });
}

static uint64_t line_key(uint32_t file, uint32_t line)
{
    return ((uint64_t)file + 1) << 32 | line;
}

static uint64_t key_of(const struct pattern_site *site)
{
    return site->home ? line_key(site->home->file, site->home->line) : site->instruction;
}

static int compare_likeness(const struct pattern_site *a, const struct pattern_site *b)
{
    const struct pattern_site *sites[] = { a, b };
    uint64_t keys[2][7];

    for (size_t i = 0; i < 2; i++) {
        const struct access *access = &sites[i]->access;
        const uint64_t key[] = {
            key_of(sites[i]),
            sites[i]->space,
            sites[i]->kind,
            access->pattern,
            access->width_bytes,
            (uint64_t)access->least_stride_bytes << 32 | access->most_stride_bytes,
            patterns_is_wasteful(access, sites[i]->space),
        };

        memcpy(keys[i], key, sizeof key);
    }
    return memcmp(keys[0], keys[1], sizeof keys[0]);
}

bool patterns_are_alike(const struct pattern_site *a, const struct pattern_site *b)
{
    return compare_likeness(a, b) == 0;
}

bool patterns_are_equal(const struct access *a, const struct access *b)
{
    return a->pattern == b->pattern && a->doubt == b->doubt && a->is_exact == b->is_exact &&
           a->has_exact_lanes == b->has_exact_lanes && a->is_repeated == b->is_repeated &&
           a->is_partial == b->is_partial && a->is_optional == b->is_optional &&
           a->width_bytes == b->width_bytes && a->least_stride_bytes == b->least_stride_bytes &&
           a->most_stride_bytes == b->most_stride_bytes && a->requests == b->requests &&
           a->lanes == b->lanes && a->cost == b->cost && a->most_cost == b->most_cost &&
           a->ideal_cost == b->ideal_cost && a->reloaded == b->reloaded &&
           a->sure_excess == b->sure_excess;
}

static int compare_alike(const void *a, const void *b)
{
    const struct pattern_site *left = a, *right = b;

    return THEN(compare_likeness(left, right), ORDER(left->instruction, right->instruction));
}

/* A pattern that may be wasteful ranks between those that are and those that are not. */
static double waste_of(const struct pattern_site *site)
{
    const struct access *access = &site->access;

    if (patterns_is_wasteful(access, site->space))
        return access->cost / access->ideal_cost;
    return access_is_by_data(access->pattern) || access->pattern == ACCESS_RUN_TIME_STRIDE;
}

static int compare_sites(const void *a, const void *b)
{
    const struct pattern_site *left = a, *right = b;

    return THEN(
        ORDER(key_of(left), key_of(right)),
        THEN(ORDER(waste_of(right), waste_of(left)), ORDER(left->instruction, right->instruction)));
}

static void gather_sites(struct patterns *patterns, const struct code *code)
{
    struct pattern_site *sites = patterns->sites;
    size_t count = 0;

    for (size_t i = 0; i < code->instruction_count; i++) {
        if (patterns->by_instruction[i].pattern != ACCESS_NONE)
            sites[count++] = patterns_of_instruction(patterns, code, i);
    }
    qsort(sites, count, sizeof *sites, compare_alike);
    for (size_t first = 0, end; first < count; first = end) {
        struct pattern_site site = sites[first];

        for (end = first + 1; end < count && patterns_are_alike(&sites[first], &sites[end]); end++)
            combine(&site.access, &sites[end].access);
        sites[patterns->site_count++] = site;
    }
    qsort(sites, patterns->site_count, sizeof *sites, compare_sites);
}

/* One allocation. */
static struct patterns *create(const struct code *code, const uint32_t block[3],
                               const uint32_t grid[3], const struct access *accesses)
{
    size_t bytes = code->instruction_count * sizeof *accesses, reached = 0;

    for (size_t i = 0; i < code->instruction_count; i++)
        reached += accesses[i].pattern != ACCESS_NONE;

    struct patterns *patterns =
        memory_array(1, sizeof *patterns + bytes + reached * sizeof *patterns->sites);
    memcpy(patterns->block, block, sizeof patterns->block);
    memcpy(patterns->grid, grid, sizeof patterns->grid);
    patterns->by_instruction = memcpy(patterns + 1, accesses, bytes);
    patterns->sites = (void *)(patterns->by_instruction + code->instruction_count);
    gather_sites(patterns, code);
    return patterns;
}

static uint64_t tag_of_shape(uint64_t seed, const uint32_t block[3], const uint32_t grid[3])
{
    return hash_bytes(hash_bytes(seed, block, 3 * sizeof *block), grid, 3 * sizeof *grid);
}

const struct patterns *patterns_get(struct store *store, struct store_key key,
                                    const struct emulate_launch *launch)
{
    const struct code *code = store_get(store, key);
    uint64_t tag = tag_of_shape(0, launch->block, launch->grid);

    if (!code->instruction_count)
        return NULL;
    if (launch->parameters)
        tag = hash_bytes(tag, launch->parameters, launch->parameter_bytes);
    if (launch->varying_bits)
        tag = hash_bytes(tag, launch->varying_bits, launch->parameter_bytes);

    void **kept = store_memo(store, key, tag);
    struct access *accesses = *kept ? NULL : emulate(code, launch);
    if (accesses)
        *kept = create(code, launch->block, launch->grid, accesses);
    free(accesses);
    return *kept;
}

const struct patterns *patterns_of_shape(struct store *store, struct store_key key,
                                         const uint32_t block[3], const uint32_t grid[3])
{
    struct emulate_launch launch = { 0 };

    memcpy(launch.block, block, sizeof launch.block);
    if (grid)
        memcpy(launch.grid, grid, sizeof launch.grid);
    return patterns_get(store, key, &launch);
}

/* A snapshot could list one function twice, with other code. */
static void **slot_for_put(struct store *store, struct store_key key, const uint32_t block[3],
                           const uint32_t grid[3])
{
    return store_memo(store, key, tag_of_shape((uintptr_t)store_get(store, key), block, grid));
}

void patterns_put(struct store *store, struct store_key key, const uint32_t block[3],
                  const uint32_t grid[3], const struct access *accesses)
{
    const struct code *code = store_get(store, key);
    void **kept = slot_for_put(store, key, block, grid);

    if (!*kept)
        *kept = create(code, block, grid, accesses);
}

const struct patterns *patterns_find(struct store *store, struct store_key key,
                                     const uint32_t block[3], const uint32_t grid[3])
{
    return store_get(store, key)->instruction_count ? *slot_for_put(store, key, block, grid) : NULL;
}

struct pattern_sites patterns_of_line(const struct patterns *patterns, uint32_t file, uint32_t line)
{
    if (!patterns)
        return (struct pattern_sites){ 0 };

    const struct pattern_site *first = patterns->sites, *last = first + patterns->site_count;
    while (first < last && key_of(first) != line_key(file, line))
        first++;

    const struct pattern_site *end = first;
    while (end < last && key_of(end) == key_of(first))
        end++;
    return (struct pattern_sites){ first, end };
}

size_t patterns_site_index(const struct patterns *patterns, const struct pattern_site *own)
{
    struct pattern_sites sites = { patterns->sites, patterns->sites + patterns->site_count };

    if (own->home)
        sites = patterns_of_line(patterns, own->home->file, own->home->line);
    while (sites.first + 1 < sites.end && !patterns_are_alike(sites.first, own))
        sites.first++;
    return (size_t)(sites.first - patterns->sites);
}
