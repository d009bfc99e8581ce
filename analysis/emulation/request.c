#include "analysis/emulation/request.h"

#include <stdlib.h>

#include "analysis/util/util.h"

enum {
    BANKS = 32,
    BANK_BYTES = 4,
};

/* Lanes whose addresses have the same unknown part, and so are known distances apart. */
struct group {
    uint32_t offsets[VECTOR_LANES]; /* ascending, each once */
    size_t count;
    uint32_t mask; /* of that unknown part */
};

struct bounds {
    unsigned least, most;
    unsigned addresses; /* if no two groups share one */
};

/* Takes the first of the lanes, and those that go with it. */
static void take_group(const struct request *request, uint32_t *lanes, struct group *ret)
{
    struct value first = request->addresses[__builtin_ctz(*lanes)];

    ret->count = 0;
    ret->mask = first.mask;
    FOR_LANES(lane, *lanes) {
        /* The bias keeps a small negative offset beside a small positive one. */
        uint32_t offset = request->addresses[lane].number + (1U << 31);
        size_t at = ret->count;

        if (request->addresses[lane].symbolic != first.symbolic)
            continue;
        *lanes &= ~(1U << lane);
        while (at && ret->offsets[at - 1] > offset)
            at--;
        if (at && ret->offsets[at - 1] == offset)
            continue;
        for (size_t i = ret->count++; i > at; i--)
            ret->offsets[i] = ret->offsets[i - 1];
        ret->offsets[at] = offset;
    }
}

static unsigned count_sectors(const struct group *group, uint32_t base)
{
    unsigned sectors = 1;

    for (size_t i = 1; i < group->count; i++)
        sectors += (base + group->offsets[i]) / ACCESS_SECTOR_BYTES !=
                   (base + group->offsets[i - 1]) / ACCESS_SECTOR_BYTES;
    return sectors;
}

/* A wide access is aligned, so its later words conflict just as its first does. */
static unsigned count_wavefronts(const struct group *group, uint32_t base)
{
    unsigned words[BANKS] = { 0 }, most = 0;

    for (size_t i = 0; i < group->count; i++) {
        uint32_t word = (base + group->offsets[i]) / BANK_BYTES;

        if (!i || word != (base + group->offsets[i - 1]) / BANK_BYTES)
            words[word % BANKS]++;
        most = MAX(most, words[word % BANKS]);
    }
    return most;
}

/* Over every alignment that the unknown part can have, given that the access itself is aligned. */
static struct bounds bound_group(const struct request *request, const struct group *group)
{
    bool is_shared = request->space == CODE_SHARED;
    unsigned count = (unsigned)group->count, width = request->width_bytes;
    struct bounds bounds = { count, 1, count };

    if (request->space == CODE_CONSTANT)
        return (struct bounds){ count, count, count };
    for (uint32_t base = -group->offsets[0] % width;
         base < (is_shared ? MAX(width, BANK_BYTES) : ACCESS_SECTOR_BYTES); base += width) {
        if (base >= width && (base & ~group->mask))
            continue;

        unsigned cost = is_shared ? count_wavefronts(group, base) : count_sectors(group, base);
        bounds.least = MIN(bounds.least, cost);
        bounds.most = MAX(bounds.most, cost);
    }
    return bounds;
}

/* Groups may coincide, or have nothing in common. */
static struct bounds bound_lanes(const struct request *request, uint32_t lanes)
{
    struct bounds all = { 0 };
    struct group group;

    while (lanes) {
        take_group(request, &lanes, &group);

        struct bounds one = bound_group(request, &group);
        all = (struct bounds){ MAX(all.least, one.least), all.most + one.most,
                               all.addresses + one.addresses };
    }
    return all;
}

static struct access serve_in_phases(const struct request *request, unsigned phase_lanes)
{
    struct access access = { 0 };

    for (unsigned first = 0; first < VECTOR_LANES; first += phase_lanes) {
        uint32_t lanes = request->lanes & UINT32_MAX >> (VECTOR_LANES - phase_lanes) << first;
        struct bounds bounds = bound_lanes(request, lanes);

        access.cost += bounds.least;
        access.most_cost += bounds.most;
        access.ideal_cost += lanes != 0;
    }
    return access;
}

static bool reads_in_pairs(const struct request *request, unsigned partner_bit)
{
    FOR_LANES(lane, request->lanes) {
        if (request->lanes >> (lane ^ partner_bit) & 1 &&
            !value_matches(request->addresses[lane], request->addresses[lane ^ partner_bit]))
            return false;
    }
    return true;
}

/* Shared memory serves 128 bytes at a time: a half warp of 8-byte accesses, or a quarter of 16-byte
 * ones. Twice as many threads are served together if they load in pairs from the same address. */
static struct access cost_shared(const struct request *request)
{
    unsigned phase_lanes = BANKS * BANK_BYTES / MAX(request->width_bytes, BANK_BYTES);
    struct access access = serve_in_phases(request, phase_lanes);

    if (phase_lanes < VECTOR_LANES && request->is_plain_load &&
        (reads_in_pairs(request, 1) || reads_in_pairs(request, 2))) {
        struct access paired = serve_in_phases(request, 2 * phase_lanes);

        access.cost = paired.cost;
        access.most_cost = paired.most_cost;
        access.ideal_cost = MIN(access.ideal_cost, paired.cost);
    }
    return access;
}

static struct access cost_global(const struct request *request)
{
    struct bounds bounds = bound_lanes(request, request->lanes);
    unsigned ideal = howmany(bounds.addresses * request->width_bytes, ACCESS_SECTOR_BYTES);

    return (struct access){
        .cost = MAX(bounds.least, ideal),
        .most_cost = bounds.most,
        .ideal_cost = ideal,
    };
}

static struct access cost_constant(const struct request *request)
{
    struct bounds bounds = bound_lanes(request, request->lanes);

    return (struct access){ .cost = bounds.least, .most_cost = bounds.most, .ideal_cost = 1 };
}

static enum access_pattern find_pattern(const struct request *request, uint32_t *stride_bytes)
{
    const struct value *addresses = request->addresses;
    uint32_t before = VECTOR_LANES;
    struct value first = addresses[__builtin_ctz(request->lanes)];
    struct value step = value_of(0), wild = value_of(0);
    int steps = 0, known_steps = 0;
    bool is_even = true, is_one_group = true;

    if (__builtin_popcount(request->lanes) == 1)
        return ACCESS_ONE_THREAD;
    FOR_LANES(lane, request->lanes) {
        wild = value_is_wild(addresses[lane]) ? value_wild(wild, addresses[lane]) : wild;
        is_one_group &= addresses[lane].symbolic == first.symbolic;
    }
    if (value_is_wild(wild))
        return value_matches(wild, VALUE_LOADED)   ? ACCESS_LOADED
               : value_matches(wild, VALUE_OPAQUE) ? ACCESS_UNKNOWN
                                                   : ACCESS_RUN_TIME;
    /* A thread's neighbour is the one before it in its row that takes part. */
    FOR_LANES(lane, request->lanes) {
        if (before < lane && !((request->row_starts & UINT32_MAX >> (31 - lane)) >> (before + 1))) {
            struct value next = value_subtract(addresses[lane], addresses[before]);

            is_even &= !steps++ || value_matches(next, step);
            known_steps += value_is_known(next);
            step = next;
        }
        before = lane;
    }
    *stride_bytes = (uint32_t)labs((int32_t)step.number);
    if (is_even && known_steps) /* past this, low words no longer tell the addresses apart */
        return *stride_bytes <= UINT32_MAX / VECTOR_LANES ? ACCESS_STRIDED : ACCESS_UNKNOWN;
    /* Runs of threads that each read along a row have bounds that are worth giving. */
    if (is_one_group || 2 * known_steps > steps)
        return ACCESS_IRREGULAR;
    return is_even && steps > 1 ? ACCESS_RUN_TIME_STRIDE : ACCESS_RUN_TIME;
}

struct access request_measure(const struct request *request)
{
    uint32_t stride_bytes = 0;
    enum access_pattern pattern = find_pattern(request, &stride_bytes);
    struct access access = !access_is_resolved(pattern)      ? (struct access){ 0 }
                           : request->space == CODE_GLOBAL   ? cost_global(request)
                           : request->space == CODE_SHARED   ? cost_shared(request)
                           : request->space == CODE_CONSTANT ? cost_constant(request)
                                                             : (struct access){ 0 };

    access.pattern = pattern;
    access.width_bytes = request->width_bytes;
    access.least_stride_bytes = access.most_stride_bytes = stride_bytes;
    access.lanes = __builtin_popcount(request->lanes);
    return access;
}
