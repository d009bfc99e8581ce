#include "analysis/emulation/execute.h"

#include <string.h>

#include "analysis/emulation/exchange.h"
#include "analysis/emulation/selectivity.h"
#include "analysis/emulation/transfer.h"
#include "analysis/util/util.h"

#define PREDICATES 7

enum result {
    LOW,
    HIGH,
    FIRST_PREDICATE,
    SECOND_PREDICATE,
    RESULT_COUNT,
};

static void compute(const struct issue *issue)
{
    const struct step *step = issue->step;
    const struct alu_form *form = &step->form;
    const struct vector *low[ALU_MOST_SOURCES], *high[ALU_MOST_SOURCES];
    struct value results[RESULT_COUNT][VECTOR_LANES];
    size_t sources = form->source_count;
    bool is_uniform = true, is_assumed = false;

    for (size_t i = 0; i < sources; i++) {
        low[i] = warp_read(issue, &form->sources[i], 0);
        high[i] = form->wide_sources >> i & 1 ? warp_read(issue, &form->sources[i], 1) : NULL;
        is_uniform &= low[i]->is_uniform && (!high[i] || high[i]->is_uniform);
        is_assumed |= low[i]->is_assumed || (high[i] && high[i]->is_assumed);
    }

    uint32_t lanes = is_uniform ? 1 : issue->condition.can_hold;
    struct alu_lane alu = { .form = form };
    FOR_LANES(lane, lanes) {
        for (size_t i = 0; i < sources; i++) {
            alu.low[i] = vector_at(low[i], lane);
            alu.high[i] = high[i] ? vector_at(high[i], lane) : value_of(0);
        }
        alu.result[0] = alu.result[1] = alu.predicates[0] = alu.predicates[1] = VALUE_OPAQUE;
        form->compute(&alu);
        results[LOW][lane] = alu.result[0];
        results[HIGH][lane] = alu.result[1];
        results[FIRST_PREDICATE][lane] = alu.predicates[0];
        results[SECOND_PREDICATE][lane] = alu.predicates[1];
    }

    size_t predicate = FIRST_PREDICATE;
    for (const struct operand *result = step->decoded.operands; result < form->sources; result++) {
        bool is_register = result->kind == OPERAND_REGISTER;
        size_t first = is_register ? LOW : MIN(predicate, SECOND_PREDICATE);
        size_t words = result->slot == CODE_NONE ? 0 : is_register ? form->result_words : 1;

        predicate += !is_register;
        for (size_t word = 0; word < words; word++) {
            struct vector *vector =
                vector_make(&issue->warp->pool, results[first + word], lanes, is_assumed);

            if (first == FIRST_PREDICATE)
                selectivity_mark(issue, lanes, results[LOW], vector);
            warp_write(issue, result->slot + (int)word, vector);
        }
    }
}

/* Lanes that give it the same get the same, whatever it does. */
static void obscure(const struct issue *issue)
{
    const struct decoded *decoded = &issue->step->decoded;
    bool may_be_wide = issue->step->result_words > 1 || decoded->opcode[0] == 'D' ||
                       strstr(decoded->modifiers, "64") || decode_has(decoded, ".HI.");
    struct value wild = value_of(0);
    bool is_assumed = false;

    for (size_t i = issue->step->result_count; i < decoded->operand_count; i++) {
        for (unsigned word = 0; word <= may_be_wide; word++) {
            const struct vector *source = warp_read(issue, &decoded->operands[i], word);
            struct value value =
                vector_at(source, (unsigned)__builtin_ctz(issue->condition.can_hold));

            if (!source->is_uniform || value_is_wild(value))
                wild = value_wild(value_is_wild(wild) ? wild : VALUE_OPAQUE, value);
            is_assumed |= source->is_assumed;
        }
    }
    warp_write_unknown(issue, wild, is_assumed);
}

/* A run of registers starts at a multiple of its length, or of 4 if it is longer. */
static void clobber_all_named(const struct issue *issue)
{
    const struct decoded *decoded = &issue->step->decoded;
    bool is_texture = issue->warp->program.code->instructions[issue->index].space == CODE_TEXTURE;

    for (size_t i = 0; i < decoded->operand_count; i++) {
        const struct operand *operand = &decoded->operands[i];
        int slot = operand->slot, end = slot + 1;

        if (slot == CODE_NONE || operand->kind == OPERAND_ADDRESS ||
            operand->kind == OPERAND_CONSTANT)
            continue;
        if (operand->kind == OPERAND_REGISTER && slot % 2 == 0)
            end = slot % 4        ? slot + 2
                  : is_texture    ? slot + 4
                  : slot < SLOT_R ? SLOT_SPILL
                                  : SLOT_COUNT;
        for (; slot < end; slot++)
            warp_write(issue, slot,
                       vector_uniform(&issue->warp->pool, is_texture ? VALUE_LOADED : VALUE_OPAQUE,
                                      false));
    }
}

/* The bits of a register that P2R and R2P move: those of the mask, in the byte that they name. */
static bool find_predicate_bits(const struct decoded *decoded, const struct operand *word,
                                uint32_t *mask, unsigned *shift)
{
    const struct operand *last = &decoded->operands[MAX(decoded->operand_count, 1) - 1];
    const char *byte = word->altered ? strstr(word->text, ".B") : strstr(decoded->modifiers, ".B");

    *mask = (uint32_t)last->number;
    *shift = byte ? 8 * (unsigned)(byte[2] & 3) : 0;
    return last->kind == OPERAND_NUMBER && *mask < 1U << PREDICATES &&
           decode_has_only(decoded, ".B0.B1.B2.B3.");
}

/* "P2R R3, PR, RZ, 0x5" */
static void pack_predicates(const struct issue *issue)
{
    const struct decoded *decoded = &issue->step->decoded;
    int first = decoded->opcode[0] == 'U' ? SLOT_UP : SLOT_P;
    const struct vector *rest = warp_read(issue, &decoded->operands[2], 0);
    struct value values[VECTOR_LANES];
    bool is_assumed = rest->is_assumed;
    uint32_t mask;
    unsigned shift;

    if (!find_predicate_bits(decoded, &decoded->operands[0], &mask, &shift)) {
        warp_write_unknown(issue, VALUE_OPAQUE, false);
        return;
    }
    FOR_LANES(lane, issue->condition.can_hold) {
        values[lane] = value_and(vector_at(rest, lane), ~(mask << shift));
        for (unsigned bit = 0; mask >> bit; bit++) {
            const struct vector *predicate = warp_read_slot(issue, first + (int)bit);
            struct value set = value_and(vector_at(predicate, lane), mask >> bit & 1);

            values[lane] = value_add(values[lane], value_shift_left(set, shift + bit));
            is_assumed |= predicate->is_assumed && mask >> bit & 1;
        }
    }
    warp_write(issue, decoded->operands[0].slot,
               vector_make(&issue->warp->pool, values, issue->condition.can_hold, is_assumed));
}

/* "R2P PR, R20.B1, 0x3e" */
static void unpack_predicates(const struct issue *issue)
{
    const struct decoded *decoded = &issue->step->decoded;
    int first = decoded->opcode[0] == 'U' ? SLOT_UP : SLOT_P;
    const struct vector *word = warp_read(issue, &decoded->operands[1], 0);
    struct value values[VECTOR_LANES];
    uint32_t mask;
    unsigned shift;
    bool is_understood = find_predicate_bits(decoded, &decoded->operands[1], &mask, &shift);

    for (unsigned bit = 0; bit < PREDICATES; bit++) {
        if (is_understood && !(mask >> bit & 1))
            continue;
        FOR_LANES(lane, issue->condition.can_hold)
            values[lane] =
                is_understood
                    ? value_and(value_shift_right(vector_at(word, lane), shift + bit, false), 1)
                    : VALUE_OPAQUE;

        struct vector *predicate =
            vector_make(&issue->warp->pool, values, issue->condition.can_hold, word->is_assumed);
        predicate->is_exclusive[false] = predicate->is_exclusive[true] = !predicate->is_uniform;
        warp_write(issue, first + (int)bit, predicate);
    }
}

void execute(const struct issue *issue)
{
    if (!issue->condition.can_hold)
        return;
    switch (issue->step->action) {
    case ACTION_COMPUTE:
        compute(issue);
        break;
    case ACTION_OBSCURE:
        obscure(issue);
        break;
    case ACTION_CLOBBER:
        warp_write_unknown(issue, VALUE_OPAQUE, false);
        break;
    case ACTION_UNKNOWN:
        clobber_all_named(issue);
        break;
    case ACTION_MEMORY:
        transfer(issue);
        break;
    case ACTION_SHUFFLE:
        exchange_shuffle(issue);
        break;
    case ACTION_VOTE:
        exchange_vote(issue);
        break;
    case ACTION_PACK_PREDICATES:
        pack_predicates(issue);
        break;
    case ACTION_UNPACK_PREDICATES:
        unpack_predicates(issue);
        break;
    default:
        break;
    }
}
