#include "analysis/findings/peeled.h"

#include <stdlib.h>

#include "analysis/emulation/program.h"
#include "analysis/util/memory.h"

/* The first and the last of the loads that a value is worked out from, such as a row's start and
 * its end. Each is 1 + an instruction, or 0 if there is none. */
struct origin {
    size_t first, last;
};

static struct origin joined(struct origin a, struct origin b)
{
    return !a.first   ? b
           : !b.first ? a
                      : (struct origin){ MIN(a.first, b.first), MAX(a.last, b.last) };
}

/* Of a computation's sources, or of an access's address. */
static struct origin sources_of(const struct origin *slots, const struct step *step, bool is_access)
{
    struct origin origin = { 0 };

    for (size_t i = step->result_count; i < step->decoded.operand_count; i++) {
        const struct operand *operand = &step->decoded.operands[i];

        if (operand->kind == (is_access ? OPERAND_ADDRESS : OPERAND_REGISTER) &&
            operand->slot != CODE_NONE)
            origin = joined(origin, slots[operand->slot]);
    }
    return origin;
}

/* An instruction under a guard may leave the earlier value. */
static void write_results(struct origin *slots, const struct step *step, struct origin origin)
{
    for (size_t i = 0; i < step->result_count; i++) {
        const struct operand *operand = &step->decoded.operands[i];
        int end = MIN(operand->slot + (int)step->result_words, SLOT_COUNT);

        if (operand->kind != OPERAND_REGISTER || operand->slot == CODE_NONE)
            continue;
        for (int slot = operand->slot; slot < end; slot++)
            slots[slot] =
                step->decoded.guard.slot == CODE_NONE ? origin : joined(slots[slot], origin);
    }
}

/* Of each access's address, in one pass through the code that takes no branch. */
static struct origin *find_origins(const struct code *code)
{
    struct origin *origins = memory_array(code->instruction_count, sizeof *origins);
    struct origin slots[SLOT_COUNT] = { 0 };
    struct program program;

    program_init(&program, code);
    for (size_t i = 0; i < code->instruction_count; i++) {
        const struct step *step = program_step(&program, i);
        enum code_space space = code->instructions[i].space;
        bool is_access = space != CODE_NO_SPACE && space != CODE_CONSTANT;

        origins[i] = sources_of(slots, step, is_access);
        write_results(slots, step, is_access ? (struct origin){ i + 1, i + 1 } : origins[i]);
    }
    program_deinit(&program);
    return origins;
}

static bool is_among(size_t load, struct origin origin)
{
    return load && (load == origin.first || load == origin.last);
}

/* Without line information, two accesses that are alike in all else may be of one line. */
static bool may_be_copy(struct pattern_site copy, const struct pattern_site *walk)
{
    copy.access.pattern = ACCESS_WALK;
    copy.instruction = walk->instruction;
    return patterns_are_alike(&copy, walk);
}

/* A peeled trip takes its address from the loads that its walk starts from. A gather has a load of
 * its own. */
bool *peeled_with_walks(const struct code *code, const struct patterns *patterns)
{
    bool *is_walk = memory_array(code->instruction_count, sizeof *is_walk);
    struct origin *origins = NULL;

    for (size_t i = 0; i < code->instruction_count; i++) {
        if (patterns->by_instruction[i].pattern != ACCESS_WALK)
            continue;

        struct pattern_site walk = patterns_of_instruction(patterns, code, i);
        origins = origins ? origins : find_origins(code);
        is_walk[i] = true;
        for (size_t k = 0; k < code->instruction_count; k++) {
            if (!is_walk[k] && patterns->by_instruction[k].pattern == ACCESS_LOADED &&
                is_among(origins[k].first, origins[i]) && is_among(origins[k].last, origins[i]))
                is_walk[k] = may_be_copy(patterns_of_instruction(patterns, code, k), &walk);
        }
    }
    free(origins);
    return is_walk;
}
