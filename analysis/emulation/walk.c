#include "analysis/emulation/walk.h"

#include "analysis/util/util.h"

#define LONGEST_LOOP 2048 /* in instructions, which bounds the work for each access */

enum origin {
    ORIGIN_OUTSIDE, /* the loop has not written it */
    ORIGIN_COMPUTED,
    ORIGIN_LOADED, /* or it comes from anything else that is not followed */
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

static enum origin origin_of(const enum origin *origins, const struct operand *operand)
{
    bool is_in_slot = operand->kind == OPERAND_REGISTER || operand->kind == OPERAND_PREDICATE ||
                      operand->kind == OPERAND_ADDRESS || operand->kind == OPERAND_CONSTANT;

    return is_in_slot && operand->slot != CODE_NONE ? origins[operand->slot] : ORIGIN_OUTSIDE;
}

static void follow(const struct step *step, const struct code_instruction *instruction,
                   enum origin *origins)
{
    const struct operand *operands = step->decoded.operands;
    bool computes = step->action == ACTION_COMPUTE || step->action == ACTION_OBSCURE ||
                    instruction->space == CODE_CONSTANT;
    enum origin origin = computes ? ORIGIN_COMPUTED : ORIGIN_LOADED;

    for (size_t i = step->result_count; i < step->decoded.operand_count; i++)
        origin = MAX(origin, origin_of(origins, &operands[i]));
    for (size_t i = 0; i < step->result_count; i++) {
        int first = operands[i].slot;
        int words = operands[i].kind == OPERAND_REGISTER ? (int)step->result_words : 1;

        for (int slot = first; first != CODE_NONE && slot < MIN(first + words, SLOT_COUNT); slot++)
            origins[slot] =
                step->decoded.guard.slot == CODE_NONE ? origin : MAX(origin, origins[slot]);
    }
}

bool walk_is_one(struct program *program, size_t access)
{
    const struct code_instruction *instructions = program->code->instructions;
    const struct decoded *decoded = &program_step(program, access)->decoded;
    struct loop loop = loop_around(program, access);
    enum origin origins[SLOT_COUNT] = { 0 };

    if (!loop.end)
        return false;

    /* A whole trip, and the next as far as the access. */
    for (size_t i = loop.head; i < loop.end; i++)
        follow(program_step(program, i), &instructions[i], origins);
    for (size_t i = loop.head; i < access; i++)
        follow(program_step(program, i), &instructions[i], origins);
    for (size_t i = decoded->operand_count; i--;) {
        if (decoded->operands[i].kind == OPERAND_ADDRESS)
            return origin_of(origins, &decoded->operands[i]) == ORIGIN_COMPUTED;
    }
    return false;
}
