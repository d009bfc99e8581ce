#include "analysis/emulation/selectivity.h"

/* lane == n holds for one lane at most, and lane % n == 0 for some. A test of one bit, which
 * differs from lane to lane, is that of a mask: either side may have few lanes. */
static void mark_equality(const struct issue *issue, uint32_t lanes, const struct value *results,
                          struct vector *predicate)
{
    const struct alu_form *form = &issue->step->form;
    const struct vector *a = warp_read(issue, &form->sources[0], 0);
    const struct vector *b = warp_read(issue, &form->sources[1], 0);
    bool tests_result = form->equality == ALU_TESTS_BITS, differs = false, is_one_bit = true;
    struct value first = value_of(0);

    FOR_LANES(lane, lanes) {
        struct value left = tests_result ? results[lane] : vector_at(a, lane);
        struct value right = tests_result ? value_of(0) : vector_at(b, lane);

        if (lane == (unsigned)__builtin_ctz(lanes))
            first = value_subtract(left, right);
        differs |= !value_matches(value_subtract(left, right), first);
        is_one_bit &= __builtin_popcount(left.mask | right.mask) <= 1;
    }
    predicate->is_exclusive[true] = differs && (is_one_bit || form->equality == ALU_EQUAL_IF_TRUE);
    predicate->is_exclusive[false] =
        differs && (is_one_bit || tests_result || form->equality == ALU_EQUAL_IF_FALSE);
}

/* What the instruction gives if that source, as it reads it, is true or false and all else unknown.
 */
static struct value given(const struct alu_form *form, size_t source, bool holds)
{
    struct alu_lane alu = { .form = form, .predicates = { VALUE_OPAQUE } };

    for (size_t i = 0; i < form->source_count; i++) {
        const struct operand *operand = &form->sources[i];

        alu.high[i] = VALUE_OPAQUE;
        alu.low[i] = i == source                          ? value_of(holds)
                     : operand->kind == OPERAND_NUMBER    ? value_of((uint32_t)operand->number)
                     : operand->kind != OPERAND_PREDICATE ? VALUE_OPAQUE
                     : operand->slot == CODE_NONE         ? value_of(!operand->inverted)
                                                          : value_symbol(value_hash(i, 0), 1);
    }
    form->compute(&alu);
    return alu.predicates[0];
}

/* In a && b, the lanes are at most those of a. */
static void inherit(const struct issue *issue, size_t index, struct vector *predicate)
{
    const struct alu_form *form = &issue->step->form;
    const struct vector *source = warp_read_slot(issue, form->sources[index].slot);

    predicate->is_optional |= vector_is_optional(source);
    for (int side = false; side <= true; side++) {
        if (!source->is_exclusive[side != form->sources[index].inverted])
            continue;

        struct value otherwise = given(form, index, !side);
        if (source->is_exclusive[false] && source->is_exclusive[true])
            predicate->is_exclusive[side] = true;
        else if (value_is_known(otherwise))
            predicate->is_exclusive[!otherwise.number] = true;
    }
}

/* Whether it tests an unknown that all lanes share, and joins that to another predicate. */
static bool joins_a_flag(const struct issue *issue)
{
    const struct alu_form *form = &issue->step->form;
    bool is_unknown = false;

    for (const struct operand *source = form->sources; source < form->sources + form->source_count;
         source++) {
        if (source->kind == OPERAND_PREDICATE)
            return is_unknown && source->slot != CODE_NONE;

        const struct vector *vector = warp_read(issue, source, 0);
        if (!vector->is_uniform)
            return false;
        is_unknown |= !value_is_known(vector->values[0]);
    }
    return false;
}

void selectivity_mark(const struct issue *issue, uint32_t lanes, const struct value *results,
                      struct vector *predicate)
{
    const struct alu_form *form = &issue->step->form;

    if (predicate->is_uniform)
        return;
    predicate->is_optional = joins_a_flag(issue);
    if (form->equality != ALU_SAYS_NOTHING)
        mark_equality(issue, lanes, results, predicate);
    for (size_t i = 0; i < form->source_count; i++) {
        if (form->sources[i].kind == OPERAND_PREDICATE && form->sources[i].slot != CODE_NONE)
            inherit(issue, i, predicate);
    }
}
