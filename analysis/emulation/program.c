#include "analysis/emulation/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/util/memory.h"

/* Each name has a space on both sides. Others are left to alu_form.h, and then to their kind. */
static const struct {
    enum action action;
    const char *names;
} actions[] = {
    { ACTION_NOTHING,
      " ACQBULK ARRIVES CCTL CGAERRBAR DEPBAR ENDCOLLECTIVE ERRBAR FENCE LDGDEPBAR MEMBAR "
      "NANOSLEEP "
      "NOP PREEXIT UBLKCP UBLKPF UBLKRED UCGABAR_ARV UCGABAR_WAIT UTCBAR UTCCP UTCHMMA UTCIMMA "
      "UTCOMMA UTCQMMA UTCSHIFT UTMACCTL UTMACMDFLUSH UTMALDG UTMAPF UTMAREDG UTMASTG STTM SURED "
      "SUST WARPGROUP WARPGROUPSET YIELD " },
    { ACTION_CLOBBER, " B2R BMOV CREDUX CS2R CS2UR ELECT FSWZADD LEPC MATCH MOVM QSPC REDUX SYNCS "
                      "ULEPC USETMAXREG " },
    { ACTION_SHUFFLE, " SHFL " },
    { ACTION_VOTE, " VOTE VOTEU " },
    { ACTION_PACK_PREDICATES, " P2R UP2UR " },
    { ACTION_UNPACK_PREDICATES, " R2P UR2UP " },
    { ACTION_BRANCH, " BRA BRX BRXU JMP JMX JMXU " },
    { ACTION_CALL, " CALL " },
    { ACTION_RETURN, " RET " },
    { ACTION_EXIT, " BPT EXIT KILL " },
    { ACTION_EXPECT, " BSSY " },
    { ACTION_LEAVE, " BREAK " },
    { ACTION_MEET, " BAR BSYNC WARPSYNC " },
};

static bool is_among(const struct decoded *decoded, const char *names)
{
    char word[sizeof decoded->opcode + 2];

    snprintf(word, sizeof word, " %s ", decoded->opcode);
    return strstr(names, word) != NULL;
}

/* Results come first: any predicates, a register, and any predicates that take its carries. */
static size_t count_results(const struct decoded *decoded)
{
    const struct operand *operands = decoded->operands;
    size_t count = 0;

    if (strstr(decoded->opcode, "SETP") || strstr(decoded->opcode, "PLOP3"))
        return MIN(2, decoded->operand_count);
    if (decode_has(decoded, ".256.") && operands[0].kind == OPERAND_REGISTER)
        return MIN(2, decoded->operand_count); /* of four words each */
    if (is_among(decoded, " FCHK R2P UR2UP "))
        return MIN(1, decoded->operand_count);
    if (is_among(decoded, " VOTE VOTEU "))
        return MAX(1, decoded->operand_count) - 1;
    while (count < decoded->operand_count && operands[count].kind == OPERAND_PREDICATE)
        count++;
    if (count == decoded->operand_count || operands[count].kind != OPERAND_REGISTER)
        return count;
    do
        count++;
    while (count < decoded->operand_count && operands[count].kind == OPERAND_PREDICATE);
    return count;
}

/* Of a matrix product, from its shape: ".16816.", ".16864.", ".884." or ".64x128x16.". */
static unsigned count_accumulators(const struct decoded *decoded)
{
    const char *shape = strstr(decoded->modifiers, ".64x");
    bool is_double = decoded->opcode[0] == 'D';
    bool is_half = strstr(decoded->modifiers, ".F16.") && !decode_has(decoded, ".F32.");

    if (shape)
        return (unsigned)MIN(strtoul(shape + 4, NULL, 10), 256) / (is_half ? 4 : 2);
    return is_double ? 8 : is_half ? 2 : 4;
}

/* If it cannot be told, too many. */
static unsigned count_words(const struct decoded *decoded,
                            const struct code_instruction *instruction)
{
    const char *modifiers = decoded->modifiers;

    if (instruction->kind == CODE_TENSOR)
        return count_accumulators(decoded);
    if (is_among(decoded, " LDSM "))
        return decode_has(decoded, ".4.") ? 4 : decode_has(decoded, ".2.") ? 2 : 1;
    if (is_among(decoded, " DADD DFMA DMUL FADD2 FFMA2 FMUL2 CS2R CS2UR LEPC ULEPC SYNCS "))
        return 2;
    if (is_among(decoded, " F2F UF2F "))
        return strstr(modifiers, ".F64.F") || strstr(modifiers, ".F64.BF") ? 2 : 1;
    if (is_among(decoded, " I2F UI2F "))
        return decode_has(decoded, ".F64.") ? 2 : 1;
    if (is_among(decoded, " F2I UF2I "))
        return decode_has(decoded, ".U64.") || decode_has(decoded, ".S64.") ? 2 : 1;
    return decode_has(decoded, ".WIDE.") ? 2 : MIN(howmany(decode_width(decoded), 4), 4);
}

static enum action action_of_kind(const struct decoded *decoded,
                                  const struct code_instruction *instruction)
{
    switch (instruction->kind) {
    case CODE_INTEGER:
    case CODE_FLOAT:
    case CODE_HALF:
    case CODE_DOUBLE:
    case CODE_CONVERSION:
    case CODE_SPECIAL:
    case CODE_MOVE:
        return ACTION_OBSCURE;
    case CODE_TENSOR:
        return strstr(decoded->opcode, "MMA") ? ACTION_CLOBBER : ACTION_UNKNOWN;
    case CODE_LOAD:
    case CODE_STORE:
    case CODE_ATOMIC:
    case CODE_COPY:
        return instruction->space == CODE_TEXTURE ? ACTION_UNKNOWN : ACTION_MEMORY;
    default:
        return ACTION_UNKNOWN;
    }
}

static void prepare(struct step *step, const struct code_instruction *instruction)
{
    const struct decoded *decoded = &step->decoded;

    decode(instruction->text, &step->decoded);
    step->result_count = count_results(decoded);
    if (alu_form_find(decoded, step->result_count, &step->form)) {
        step->action = ACTION_COMPUTE;
        step->result_words = step->form.result_words;
        return;
    }
    step->result_words = count_words(decoded, instruction);
    step->action = action_of_kind(decoded, instruction);
    for (size_t i = 0; i < COUNT(actions); i++) {
        if (is_among(decoded, actions[i].names))
            step->action = actions[i].action;
    }
}

const struct step *program_step(struct program *program, size_t index)
{
    if (!program->steps[index]) {
        program->steps[index] = memory_array(1, sizeof(struct step));
        prepare(program->steps[index], &program->code->instructions[index]);
    }
    return program->steps[index];
}

/* "BRA 0x150", and of a jump through a table, 'BRX R4 -0x90 (*"BRANCH_TARGETS 0x150,0x1a0"*)' */
bool program_next_target(const struct program *program, size_t index, const char **cursor,
                         uint32_t *ret)
{
    const struct code_instruction *instruction = &program->code->instructions[index];
    const char *text = instruction->text;
    bool is_indirect = strstr(text, "BRX") || strstr(text, "JMX");
    const char *from = *cursor ? *cursor : is_indirect ? strstr(text, "BRANCH_TARGETS") : text;
    const char *number = from ? strstr(from, "0x") : NULL;
    char *end;

    if (!number || (number != text && !strchr(" ,", number[-1])))
        return false;

    unsigned long long target = strtoull(number, &end, 16) / CODE_INSTRUCTION_BYTES;
    *cursor = end;
    *ret = (uint32_t)MIN(target, program->code->instruction_count);
    return true;
}

void program_init(struct program *program, const struct code *code)
{
    size_t count = code->instruction_count;
    size_t registers = code->facts.unlinked ? CODE_MAX_REGISTERS : code->facts.registers;

    *program = (struct program){
        .code = code,
        .steps = memory_array(count, sizeof(struct step *)),
        .is_loop_head = memory_array(count + 1, sizeof(bool)),
        .slot_count = SLOT_R + MIN(registers, CODE_MAX_REGISTERS),
    };
    for (size_t i = 0; i < count; i++) {
        enum code_kind kind = code->instructions[i].kind;
        const char *cursor = NULL;

        for (uint32_t target; (kind == CODE_BRANCH || kind == CODE_CALL) &&
                              program_next_target(program, i, &cursor, &target);)
            program->is_loop_head[target] |= target <= i;
    }
}

void program_deinit(struct program *program)
{
    for (size_t i = 0; i < program->code->instruction_count; i++)
        free(program->steps[i]);
    free(program->steps);
    free(program->is_loop_head);
}
