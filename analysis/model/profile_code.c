#include "analysis/model/profile_code.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/code/describe.h"
#include "analysis/model/library.h"
#include "analysis/util/memory.h"

/* What would otherwise take a search through every rank, for each function. */
struct code_links {
    size_t first;
    const struct profile_kernel *heaviest_row;
};

struct share {
    uint64_t total_ns;
    bool wanted;
};

struct store_key profile_code_key(const struct profile_function *function)
{
    return (struct store_key){ function->cubin_crc, function->mangled };
}

const struct code *profile_code_get(const struct profile *profile,
                                    const struct profile_function *function)
{
    return store_get(profile->store, profile_code_key(function));
}

const struct patterns *profile_code_launched_patterns(const struct profile *profile,
                                                      const struct profile_kernel *kernel)
{
    struct store_key key = profile_code_key(&profile->functions[kernel->function]);

    return kernel->launch
               ? patterns_get(profile->store, key, kernel->launch)
               : patterns_find(profile->store, key, kernel->shape.block, kernel->shape.grid);
}

const struct patterns *profile_code_patterns(const struct profile *profile,
                                             const struct profile_kernel *kernel)
{
    const struct profile_function *function = &profile->functions[kernel->function];
    const struct patterns *launched = profile_code_launched_patterns(profile, kernel);
    bool has_grid = !kernel->folded && function->kernel_count <= PROFILE_CODE_MOST_GRIDS;

    if (launched)
        return launched;
    return patterns_of_shape(profile->store, profile_code_key(function), kernel->shape.block,
                             has_grid ? kernel->shape.grid : NULL);
}

void profile_code_lines(struct lines *lines, const struct code *code,
                        const struct profile_function *function)
{
    size_t count = 0;
    struct record_pc *pcs = function ? pc_samples_unpack(&function->pcs, &count) : NULL;

    lines_init(lines, code, pcs, count);
    free(pcs);
}

bool profile_code_is_debug(const struct profile *profile, const struct profile_function *function)
{
    return profile_code_get(profile, function)->facts.debug;
}

const char *profile_code_problem(const struct code *code)
{
    if (code->problem || code->instruction_count)
        return code->problem;
    return "Its machine code was left out, in favour of functions with more GPU time. "
           "Record again with --kernel to include it.";
}

static int compare_code(const void *left, const void *right)
{
    const struct profile_function *a = left;
    const struct profile_function *b = right;

    if (a->cubin_crc != b->cubin_crc)
        return ORDER(a->cubin_crc, b->cubin_crc);
    return a->mangled == b->mangled ? 0 : strcmp(a->mangled, b->mangled);
}

static struct code_links *find_links(const struct profile *profile)
{
    size_t count = profile->function_count;
    const struct profile_function **sorted =
        memory_sorted(profile->functions, count, sizeof **sorted, compare_code);
    struct code_links *links = memory_array(count, sizeof *links);

    for (size_t i = 0, first = 0; i < count; i++) {
        if (compare_code(sorted[first], sorted[i]) != 0)
            first = i;
        links[sorted[i] - profile->functions].first = (size_t)(sorted[first] - profile->functions);
    }
    for (size_t i = profile->kernel_count; i-- > 0;) {
        if (profile->kernels[i].shape.block[0])
            links[profile->kernels[i].function].heaviest_row = &profile->kernels[i];
    }
    free(sorted);
    return links;
}

static const struct code_links *links_of(const struct profile *profile, size_t function)
{
    /* Keeping them changes nothing that the profile's readers can see. */
    struct profile *owner = (struct profile *)profile;

    if (!owner->code_links)
        owner->code_links = profile_take(owner, find_links(profile));
    return &profile->code_links[function];
}

size_t profile_code_first(const struct profile *profile, size_t function)
{
    return links_of(profile, function)->first;
}

const struct profile_kernel *profile_code_heaviest_row(const struct profile *profile,
                                                       size_t function)
{
    return links_of(profile, function)->heaviest_row;
}

static int compare_shares(const void *a, const void *b)
{
    return ORDER(((const struct share *)b)->total_ns, ((const struct share *)a)->total_ns);
}

static bool has_cubin(const struct store_key *keys, size_t count, uint64_t cubin)
{
    while (count && keys[count - 1].cubin != cubin)
        count--;
    return count;
}

/* Returns how many. */
static size_t choose(const struct profile *profile,
                     struct store_key keys[PROFILE_CODE_MOST_FUNCTIONS])
{
    struct share *shares = memory_array(profile->function_count, sizeof *shares);
    size_t count = 0;
    size_t cubins = 0;
    size_t instructions = 0;

    for (size_t i = 0; i < profile->kernel_count; i++) {
        struct share *share = &shares[profile_code_first(profile, profile->kernels[i].function)];

        share->total_ns += profile->kernels[i].total_ns;
        share->wanted = true;
    }

    const struct share **sorted =
        memory_sorted(shares, profile->function_count, sizeof *shares, compare_shares);
    for (size_t i = 0; i < profile->function_count && count < PROFILE_CODE_MOST_FUNCTIONS; i++) {
        struct store_key key = profile_code_key(&profile->functions[sorted[i] - shares]);
        bool new_cubin = !has_cubin(keys, count, key.cubin);
        if (!sorted[i]->wanted || cubins + new_cubin > PROFILE_CODE_MOST_CUBINS)
            continue;

        const struct code *code = store_get(profile->store, key);
        if (code->has_facts &&
            code->facts.instructions <= PROFILE_CODE_MOST_INSTRUCTIONS - instructions) {
            keys[count++] = key;
            cubins += new_cubin;
            instructions += code->facts.instructions;
        }
    }
    free(sorted);
    free(shares);
    return count;
}

void profile_code_load(const struct profile *profile)
{
    struct store_key keys[PROFILE_CODE_MOST_FUNCTIONS];

    store_complete(profile->store, keys, choose(profile, keys), PROFILE_CODE_TIMEOUT_MS);
}

size_t profile_code_start(const struct profile *profile)
{
    struct store_key keys[PROFILE_CODE_MOST_FUNCTIONS];

    return store_start(profile->store, keys, choose(profile, keys), true);
}

size_t profile_code_prefetch(const struct profile *profile)
{
    struct store_key keys[PROFILE_CODE_MOST_FUNCTIONS];

    if (!profile_code_can_prefetch(profile))
        return 0;
    return store_start(profile->store, keys, choose(profile, keys), false);
}

bool profile_code_can_prefetch(const struct profile *profile)
{
    return store_requested_instructions(profile->store) < PREFETCH_INSTRUCTIONS;
}

const char *profile_code_rebuild(const struct profile_function *function, const struct code *code)
{
    const char *rebuild = describe_rebuild(code);

    if (!rebuild || !function)
        return rebuild;
    if (library_is_numba(function->name))
        return "For source lines at full speed, give cuda.jit lineinfo=True, and no debug=True.";
    return !code->facts.debug && library_owns(function->name, false)
               ? "Its library gives no source lines."
               : rebuild;
}
