#include "analysis/emulation/alu_form.h"

#include <string.h>

#include "analysis/emulation/alu.h"
#include "analysis/util/hash.h"
#include "analysis/util/util.h"

static const struct {
    const char *modifier;
    unsigned flags;
} flag_names[] = {
    { ".U32.", UNSIGNED },
    { ".U64.", UNSIGNED | BITS_64 },
    { ".U16.", UNSIGNED | BITS_16 },
    { ".S64.", BITS_64 },
    { ".64.", BITS_64 },
    { ".HI.", HIGH },
    { ".WIDE.", WIDE },
    { ".X.", EXTENDED },
    { ".EX.", EXTENDED },
    { ".SX32.", SIGN_EXTENDED },
    { ".L.", LEFT },
    { ".W.", WRAP },
    { ".LT.", IF_LESS },
    { ".LE.", IF_LESS | IF_EQUAL },
    { ".EQ.", IF_EQUAL },
    { ".NE.", IF_LESS | IF_GREATER },
    { ".GE.", IF_GREATER | IF_EQUAL },
    { ".GEU.", IF_GREATER | IF_EQUAL },
    { ".GT.", IF_GREATER },
    { ".OR.", OR },
    { ".XOR.", XOR },
    { ".RP.", ROUND_UP },
    { ".RZ.", ROUND_TO_ZERO },
    { ".SH.", SHIFT_AMOUNT },
};

static bool takes(const struct alu_opcode *opcode, const struct decoded *decoded,
                  const struct alu_form *form)
{
    if (!decode_has_only(decoded, opcode->modifiers) ||
        form->source_count < opcode->least_sources || form->source_count > opcode->most_sources)
        return false;
    if (opcode->traits & LOADS_HALVES)
        return strncmp(form->sources[0].text, "-RZ, RZ, ", 9) == 0 &&
               form->sources[2].kind == OPERAND_FLOAT && form->sources[3].kind == OPERAND_FLOAT;
    if (opcode->traits & TRUNCATES && !decode_has(decoded, ".TRUNC."))
        return false;
    for (const struct operand *source = form->sources; source < form->sources + form->source_count;
         source++) {
        if (source->altered || (source->kind == OPERAND_FLOAT && !(opcode->traits & FLOATS)) ||
            (source->absolute && !(opcode->traits & MAGNITUDES)) ||
            (source->negated && !(opcode->traits & NEGATES)))
            return false;
    }
    return true;
}

static enum alu_equality find_equality(const struct decoded *decoded, const struct alu_form *form)
{
    const struct operand *with = &form->sources[2];
    bool is_and = decode_has(decoded, ".AND.");
    bool is_alone = is_and && with->slot == CODE_NONE && !with->inverted;

    if (decode_has(decoded, ".EQ.") && is_and)
        return ALU_EQUAL_IF_TRUE;
    if (decode_has(decoded, ".NE.") && (is_alone || decode_has(decoded, ".OR.")))
        return ALU_EQUAL_IF_FALSE;
    return decode_has(decoded, ".EQ.") || decode_has(decoded, ".NE.") ? ALU_EQUAL_OR_NOT
                                                                      : ALU_SAYS_NOTHING;
}

bool alu_form_find(const struct decoded *decoded, size_t result_count, struct alu_form *ret)
{
    const char *name = decoded->opcode + (decoded->opcode[0] == 'U');
    const struct alu_opcode *opcode = alu_opcode(name);

    if (!opcode)
        return false;

    struct alu_form form = {
        .compute = opcode->compute,
        .sources = decoded->operands + result_count,
        .source_count = decoded->operand_count - result_count,
    };
    if (!takes(opcode, decoded, &form))
        return false;
    for (size_t i = 0; i < COUNT(flag_names); i++)
        form.flags |= decode_has(decoded, flag_names[i].modifier) ? flag_names[i].flags : 0;
    if (strcmp(name, "CS2R") == 0 && !decode_has(decoded, ".32."))
        form.flags |= BITS_64;

    for (const struct operand *result = decoded->operands; result < form.sources; result++)
        form.sets_predicates |= result->kind == OPERAND_PREDICATE && result->slot != CODE_NONE;

    if (opcode->traits & COMPARES)
        form.equality = find_equality(decoded, &form);
    else if (opcode->traits & TESTS_BITS)
        form.equality = ALU_TESTS_BITS;

    bool is_64 = form.flags & BITS_64;
    form.name = hash_bytes(form.flags, name, strlen(name));
    form.result_words = form.flags & WIDE || (is_64 && opcode->traits & WIDE_RESULT) ? 2 : 1;
    for (size_t i = 0; i < form.source_count; i++) {
        bool is_addend = opcode->traits & WIDE_ADDEND && i == 2 && form.flags & (WIDE | HIGH);

        form.name = value_hash(form.name, form.sources[i].negated << 1 | form.sources[i].absolute);
        if (form.sources[i].kind != OPERAND_PREDICATE &&
            (is_addend || (is_64 && opcode->traits & WIDE_SOURCES)))
            form.wide_sources |= 1U << i;
    }
    *ret = form;
    return true;
}
