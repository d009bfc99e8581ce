#include "analysis/emulation/warp.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/util/memory.h"

/* Where the driver puts a launch in constant bank 0. */
static const struct constant_layout {
    unsigned first_sm, last_sm;
    uint32_t block, grid, parameters;
} layouts[] = {
    { 75, 89, 0, 0xc, 0x160 },
    { 90, 90, 0, 0xc, 0x210 },
    { 100, 121, 0x360, 0x370, 0x380 },
};

void warp_init(struct warp *warp, const struct code *code, const struct emulate_launch *launch)
{
    const char *arch = code->facts.arch;
    unsigned long sm = strtoul(arch + strcspn(arch, "0123456789"), NULL, 10);

    *warp = (struct warp){
        .launch = launch,
        .tallies = memory_array(code->instruction_count, sizeof *warp->tallies),
    };
    for (size_t i = 0; i < COUNT(layouts); i++) {
        if (sm >= layouts[i].first_sm && sm <= layouts[i].last_sm)
            warp->layout = &layouts[i];
    }
    program_init(&warp->program, code);
}

void warp_deinit(struct warp *warp)
{
    program_deinit(&warp->program);
    vector_pool_deinit(&warp->pool);
    reuse_deinit(&warp->reuse);
    free(warp->tallies);
}

struct issue warp_issue(struct warp *warp, struct path *path)
{
    struct issue issue = { warp, path, .index = path->at[path->depth] };

    issue.step = program_step(&warp->program, issue.index);

    const struct operand *guard = &issue.step->decoded.guard;
    if (guard->kind != OPERAND_PREDICATE)
        issue.guard = vector_uniform(&warp->pool, VALUE_OPAQUE, false);
    else if (guard->slot != CODE_NONE)
        issue.guard = path->slots[guard->slot];

    if (issue.guard)
        issue.condition = vector_condition(issue.guard, guard->inverted, path->lanes);
    else if (guard->inverted)
        issue.condition.can_fail = path->lanes;
    else
        issue.condition.can_hold = path->lanes;
    return issue;
}

enum tally_count warp_count(const struct issue *issue)
{
    return issue->path->is_abridged  ? TALLY_ABRIDGED
           : issue->path->is_certain ? TALLY_ONCE
                                     : TALLY_PERHAPS;
}

static const struct vector *uniform(const struct issue *issue, struct value value)
{
    return vector_uniform(&issue->warp->pool, value, false);
}

/* What a register holds where this instruction's guard holds, or where it fails. */
static const struct vector *under_guard(const struct issue *issue, int slot, bool holds)
{
    const struct vector *vector = issue->path->slots[slot];
    bool inverted = issue->step->decoded.guard.inverted == holds;

    return issue->guard && vector->guard == issue->guard && vector->guard_inverted == inverted
               ? vector->if_guard
               : vector;
}

const struct vector *warp_read_slot(const struct issue *issue, int slot)
{
    if (slot == CODE_NONE)
        return uniform(issue, value_of(0));
    return (size_t)slot < issue->path->slot_count ? under_guard(issue, slot, true)
                                                  : uniform(issue, VALUE_OPAQUE);
}

const struct vector *warp_read_address(const struct issue *issue, const struct operand *operand)
{
    const struct vector *own = warp_read_slot(issue, operand->slot);
    const struct vector *shared = warp_read_slot(issue, operand->uniform_slot);
    uint32_t lanes = own->is_uniform && shared->is_uniform ? 1 : issue->condition.can_hold;
    struct value values[VECTOR_LANES];

    FOR_LANES(lane, lanes)
        values[lane] =
            value_add(value_multiply(vector_at(own, lane), value_of(operand->scale)),
                      value_add(vector_at(shared, lane), value_of((uint32_t)operand->number)));
    return vector_make(&issue->warp->pool, values, lanes, own->is_assumed || shared->is_assumed);
}

/* How many of the lowest bits the launch gives, of the word at an offset in bank 0. Those of a
 * pointer that changes still give its alignment. */
static unsigned read_launch(const struct warp *warp, uint32_t offset, uint32_t *ret)
{
    const struct emulate_launch *launch = warp->launch;
    const struct constant_layout *layout = warp->layout;

    if (!layout)
        return 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (offset == layout->block + 4 * axis || offset == layout->grid + 4 * axis) {
            *ret = offset < layout->grid ? launch->block[axis] : launch->grid[axis];
            return *ret ? 32 : 0;
        }
    }

    size_t at = offset - layout->parameters;
    if (offset < layout->parameters || at >= launch->parameter_bytes)
        return 0;

    size_t bytes = MIN(launch->parameter_bytes - at, sizeof *ret);
    uint64_t varying = UINT64_MAX << 8 * bytes;
    memcpy(ret, launch->parameters + at, bytes);
    if (launch->varying_bits)
        memcpy(&varying, launch->varying_bits + at, bytes);
    return (unsigned)__builtin_ctzll(varying);
}

static const struct vector *read_constant(const struct issue *issue, const struct operand *operand,
                                          unsigned word)
{
    const struct vector *place = warp_read_address(issue, operand);
    struct value offset = value_add(place->values[0], value_of(4 * word));
    uint32_t number = 0;

    if (!place->is_uniform || value_is_wild(offset))
        return uniform(issue, VALUE_LOADED);

    unsigned bits = operand->bank == 0 && value_is_known(offset)
                        ? read_launch(issue->warp, offset.number, &number)
                        : 0;
    struct value rest = value_shift_left(value_function(0, value_of(operand->bank), offset), bits);
    number &= (uint32_t)((1ULL << bits) - 1);
    return vector_uniform(&issue->warp->pool, value_add(rest, value_of(number)), place->is_assumed);
}

static bool is_named(const struct operand *operand, const char *name)
{
    return strcmp(operand->text, name) == 0;
}

static struct value special_value(const struct warp *warp, const struct operand *operand,
                                  uint32_t lane)
{
    static const char *const threads[] = { "SR_TID.X", "SR_TID.Y", "SR_TID.Z" };
    static const char *const blocks[] = { "SR_CTAID.X", "SR_CTAID.Y", "SR_CTAID.Z" };
    uint32_t thread = warp->first_thread + lane, own = 1U << lane;
    const struct {
        const char *name;
        uint32_t number;
    } others[] = {
        { "SR_LANEID", lane },
        { "SR_EQMASK", own },
        { "SR_LTMASK", own - 1 },
        { "SR_LEMASK", own | (own - 1) },
        { "SR_GTMASK", ~(own | (own - 1)) },
        { "SR_GEMASK", ~(own - 1) },
    };

    for (size_t axis = 0; axis < 3; thread /= warp->launch->block[axis++]) {
        if (is_named(operand, threads[axis]))
            return value_of(thread % warp->launch->block[axis]);
        if (is_named(operand, blocks[axis]))
            return warp->block[axis];
    }
    for (size_t i = 0; i < COUNT(others); i++) {
        if (is_named(operand, others[i].name))
            return value_of(others[i].number);
    }
    /* A block's place in its cluster, and where its shared memory appears among all addresses. */
    if (is_named(operand, "SR_CgaCtaId") || is_named(operand, "SR_SWINHI"))
        return value_symbol(value_hash(1, (uint8_t)operand->text[3]), UINT32_MAX);
    return VALUE_OPAQUE;
}

static const struct vector *read_plain(const struct issue *issue, const struct operand *operand,
                                       unsigned word)
{
    struct value values[VECTOR_LANES];

    switch (operand->kind) {
    case OPERAND_PREDICATE:
        return operand->slot == CODE_NONE ? uniform(issue, value_of(1))
                                          : warp_read_slot(issue, operand->slot);
    case OPERAND_REGISTER:
        return warp_read_slot(issue, operand->slot + (operand->slot == CODE_NONE ? 0 : (int)word));
    case OPERAND_NUMBER:
    case OPERAND_FLOAT:
        return uniform(issue, value_of((uint32_t)(word ? operand->number >> 32 : operand->number)));
    case OPERAND_CONSTANT:
        return read_constant(issue, operand, word);
    case OPERAND_SPECIAL:
        FOR_LANES(lane, issue->condition.can_hold)
            values[lane] = word ? VALUE_OPAQUE : special_value(issue->warp, operand, lane);
        return vector_make(&issue->warp->pool, values, issue->condition.can_hold, false);
    default:
        return uniform(issue, VALUE_OPAQUE);
    }
}

const struct vector *warp_read(const struct issue *issue, const struct operand *operand,
                               unsigned word)
{
    const struct vector *plain = read_plain(issue, operand, word);
    uint32_t lanes = plain->is_uniform ? 1 : issue->condition.can_hold;
    struct value values[VECTOR_LANES];

    if (!operand->inverted)
        return plain;
    FOR_LANES(lane, lanes)
        values[lane] = operand->kind == OPERAND_PREDICATE
                           ? value_not(plain->values[lane])
                           : value_subtract(value_of(UINT32_MAX), plain->values[lane]);
    return vector_make(&issue->warp->pool, values, lanes, plain->is_assumed);
}

void warp_write(const struct issue *issue, int slot, const struct vector *vector)
{
    struct vector_pool *pool = &issue->warp->pool;
    const struct condition *condition = &issue->condition;

    if (slot == CODE_NONE || (size_t)slot >= issue->path->slot_count)
        return;
    /* Whatever a uniform register is given, every lane reads the same from it. */
    if (slot >= SLOT_UP && slot < SLOT_SPILL &&
        (!vector->is_uniform || value_is_wild(vector->values[0])))
        vector = uniform(issue, vector_new_symbol(pool, 0));
    if (condition->can_fail) {
        struct vector *blend =
            vector_choose(pool, condition, vector, under_guard(issue, slot, false));

        blend->guard = issue->guard;
        blend->guard_inverted = issue->step->decoded.guard.inverted;
        blend->if_guard = vector;
        vector = blend;
    }
    issue->path->slots[slot] = vector;
}

void warp_write_unknown(const struct issue *issue, struct value wild, bool is_assumed)
{
    struct vector_pool *pool = &issue->warp->pool;

    for (size_t i = 0; i < issue->step->result_count; i++) {
        const struct operand *result = &issue->step->decoded.operands[i];
        int words = result->kind == OPERAND_REGISTER ? (int)issue->step->result_words : 1;

        for (int word = 0; result->slot != CODE_NONE && word < words; word++)
            warp_write(issue, result->slot + word,
                       vector_uniform(pool, value_is_wild(wild) ? wild : vector_new_symbol(pool, 0),
                                      is_assumed));
    }
}
