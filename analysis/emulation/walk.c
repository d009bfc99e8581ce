#include "analysis/emulation/walk.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/util/util.h"

enum {
    LONGEST_LOOP = 2048, /* in instructions, which bounds the work for each access */
    LONGEST_STEP = 1024, /* of a counter in one trip, which unrolling multiplies */
    WIDEST_SHIFT = 4,
    WIDEST_ELEMENT = 1 << WIDEST_SHIFT,
};

/* A register's value in a trip of the loop. */
struct trend {
    enum {
        TREND_FIXED,
        TREND_STEPS, /* by a small constant from trip to trip */
        TREND_OTHER,
    } kind;
    int root; /* it is this slot's value at the loop's head, plus the offset; or CODE_NONE */
    int64_t offset;
};

struct loop {
    size_t head, end;
};

/* The one whose backward branch comes first; its end is 0 if there is none. */
static struct loop loop_around(const struct program *program, size_t index)
{
    for (size_t i = index; i < MIN(program->code->instruction_count, index + LONGEST_LOOP); i++) {
        const char *cursor = NULL;
        uint32_t target;

        if (program->code->instructions[i].kind == CODE_BRANCH &&
            program_next_target(program, i, &cursor, &target) && target <= index)
            return (struct loop){ target, i - target < LONGEST_LOOP ? i : 0 };
    }
    return (struct loop){ 0 };
}

static struct trend trend_of(const struct trend *trends, const struct operand *operand)
{
    bool has_slot = operand->kind == OPERAND_REGISTER || operand->kind == OPERAND_ADDRESS ||
                    operand->kind == OPERAND_CONSTANT;

    return has_slot && operand->slot != CODE_NONE ? trends[operand->slot]
                                                  : (struct trend){ TREND_FIXED, CODE_NONE, 0 };
}

static bool is_zero(const struct operand *operand)
{
    return operand->kind == OPERAND_REGISTER && operand->slot == CODE_NONE;
}

static bool is_at_most(const struct operand *operand, int most)
{
    return operand->kind == OPERAND_NUMBER && llabs((int32_t)operand->number) <= most;
}

static struct trend sum_of(const struct trend *trends, const struct operand *first,
                           const struct operand *end)
{
    struct trend sum = { TREND_FIXED, CODE_NONE, 0 };
    int terms = 0;

    for (const struct operand *each = first; each < end; each++) {
        struct trend term = trend_of(trends, each);

        sum.kind = MAX(sum.kind, term.kind);
        if (each->kind == OPERAND_NUMBER)
            sum.offset += (int32_t)each->number;
        else if (each->kind != OPERAND_PREDICATE && !is_zero(each))
            sum = (struct trend){ sum.kind,
                                  terms++ || each->kind != OPERAND_REGISTER ? CODE_NONE : term.root,
                                  sum.offset + term.offset };
    }
    sum.offset = sum.root == CODE_NONE ? 0 : (int32_t)sum.offset;
    return sum;
}

/* Whether it multiplies an index by no more than the size of an element. Before sm_90, that size is
 * often in a register, for a wide product. */
static bool scales(const struct trend *trends, const struct step *step, const char *opcode)
{
    const struct decoded *decoded = &step->decoded;
    const struct operand *sources = decoded->operands + step->result_count;

    if (decoded->operand_count < step->result_count + 3)
        return false;
    if (strcmp(opcode, "LEA") == 0)
        return is_at_most(&decoded->operands[decoded->operand_count - 1], WIDEST_SHIFT);
    if (strcmp(opcode, "IMAD") != 0)
        return decode_has(decoded, ".L.") && is_at_most(&sources[1], WIDEST_SHIFT);
    if (sum_of(trends, sources, sources + 2).kind == TREND_FIXED)
        return true;
    return sources[1].kind == OPERAND_NUMBER ? is_at_most(&sources[1], WIDEST_ELEMENT)
                                             : decode_has(decoded, ".WIDE.");
}

/* Sums keep a trend, and so does scaling an index by the size of an element. */
static struct trend result_of(const struct trend *trends, const struct step *step, bool is_load)
{
    const char *opcode = step->decoded.opcode + (step->decoded.opcode[0] == 'U');
    const struct operand *sources = step->decoded.operands + step->result_count;
    const struct operand *end = step->decoded.operands + step->decoded.operand_count;
    struct trend sum = sum_of(trends, sources, end);
    bool multiplies = strcmp(opcode, "IMAD") == 0 && end - sources >= 3;

    if (is_load)
        return (struct trend){ TREND_OTHER, CODE_NONE, 0 };
    if (strstr(opcode, "IADD") || strcmp(opcode, "MOV") == 0 || (multiplies && is_zero(sources)))
        return sum;

    return (struct trend){ scales(trends, step, opcode) || sum.kind == TREND_FIXED ? sum.kind
                                                                                   : TREND_OTHER,
                           CODE_NONE, 0 };
}

/* An instruction under a guard may leave the earlier value. */
static struct trend either(struct trend earlier, struct trend later)
{
    return (struct trend){ MAX(earlier.kind, later.kind),
                           earlier.root == later.root ? later.root : CODE_NONE, later.offset };
}

static void follow(struct program *program, size_t first, size_t end, struct trend *trends)
{
    for (size_t index = first; index < end; index++) {
        const struct step *step = program_step(program, index);
        bool computes = step->action == ACTION_COMPUTE || step->action == ACTION_OBSCURE ||
                        program->code->instructions[index].space == CODE_CONSTANT;
        struct trend result = result_of(trends, step, !computes);

        for (size_t i = 0; i < step->result_count; i++) {
            const struct operand *operand = &step->decoded.operands[i];
            int last = MIN(operand->slot + (int)step->result_words, SLOT_COUNT);

            if (operand->kind != OPERAND_REGISTER || operand->slot == CODE_NONE)
                continue;
            for (int slot = operand->slot; slot < last; slot++)
                trends[slot] =
                    step->decoded.guard.slot == CODE_NONE ? result : either(trends[slot], result);
        }
    }
}

bool walk_is_one(struct program *program, size_t access)
{
    const struct decoded *decoded = &program_step(program, access)->decoded;
    struct loop loop = loop_around(program, access);
    struct trend trends[SLOT_COUNT];

    if (!loop.end)
        return false;

    /* One trip finds the counters, and the next takes them as far as the access. */
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        trends[slot] = (struct trend){ TREND_FIXED, slot, 0 };
    follow(program, loop.head, loop.end, trends);
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        struct trend *trend = &trends[slot];

        trend->kind = trend->root != slot || llabs(trend->offset) > LONGEST_STEP ? TREND_OTHER
                      : trend->offset                                            ? TREND_STEPS
                                                                                 : TREND_FIXED;
    }
    follow(program, loop.head, access, trends);
    for (size_t i = decoded->operand_count; i--;) {
        if (decoded->operands[i].kind == OPERAND_ADDRESS)
            return trend_of(trends, &decoded->operands[i]).kind == TREND_STEPS;
    }
    return false;
}
