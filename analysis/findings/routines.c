#include "analysis/findings/routines.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/code/opcode.h"
#include "analysis/util/memory.h"

#define ROUTINE_REACH 12 /* how far an inlined routine spreads around its sign, without lines */

#define CHANGES_RESULTS " That changes the last bits of the results."
#define WHOLE_DIVISION                                                                             \
    "Make the divisor a compile-time constant or a power of two, keep it to 32 bits, or "          \
    "step the quotient and remainder instead of dividing."
#define POWERS "Multiply for small whole powers, or use __powf." CHANGES_RESULTS
#define EXPONENTS                                                                                  \
    "Use __expf and __logf, or work the value out once outside the loop." CHANGES_RESULTS

/* An inlined routine is known by what only it contains: a constant, a call to its slow path, or the
 * conversion that starts an integer division. The longest come first, and speak for their line. */
static const struct routine {
    enum code_kind kind;
    const char *words;
    const char *cheaper_form;
} routines[] = {
    { CODE_CALL, "pow", POWERS },
    { CODE_FLOAT, ", 0.1202245876", POWERS }, /* in its logarithm */
    { CODE_FLOAT, ", 0.0096188392", POWERS }, /* and in its exponential */
    { CODE_CALL, "trig",
      "Use sinpi and cospi for multiples of pi, or sincos for both at once." CHANGES_RESULTS },
    { CODE_CALL, "f64",
      "Use rsqrt for 1/sqrt, or multiply by a reciprocal that is worked out "
      "once." CHANGES_RESULTS },
    { CODE_CALL, "64)", WHOLE_DIVISION },
    { CODE_FLOAT, ", 105615,",
      "Use sinpif and cospif for multiples of pi, sincosf for both at once, or "
      "__sinf and __cosf for small angles." CHANGES_RESULTS },
    { CODE_INTEGER, "-0x3f2aaaab", EXPONENTS },
    { CODE_INTEGER, "0xc0d55555", EXPONENTS }, /* the same number, as VIADD has it */
    { CODE_FLOAT, ", 0.1716887056",
      "Use __log2f, or work the value out once outside the loop." CHANGES_RESULTS },
    { CODE_CALL, "16)", WHOLE_DIVISION },
    { CODE_CONVERSION, ".RP ", WHOLE_DIVISION },
    { CODE_FLOAT, ", 9.0109138488",
      "Use __tanhf, or tanh.approx.f32 in PTX. That leaves about 11 bits of the result." },
    { CODE_FLOAT, ", -12583039", EXPONENTS },
    { CODE_CALL, "",
      "Use rsqrtf for 1/sqrtf, multiply by a reciprocal that is worked out once, or use "
      "__fdividef." CHANGES_RESULTS },
};

/* NULL if the instruction is no sign. */
static const struct routine *routine_of(const struct code *code, size_t index)
{
    const struct code_instruction *instruction = &code->instructions[index];

    if ((instruction->kind == CODE_CALL && !(instruction->marks & CODE_MARK_SLOW_MATH)) ||
        (instruction->kind == CODE_CONVERSION && !opcode_is(instruction->text, "I2F")))
        return NULL;
    for (const struct routine *each = routines; each < routines + COUNT(routines); each++) {
        if (each->kind == instruction->kind && strstr(instruction->text, each->words))
            return each;
    }
    return NULL;
}

static void mark_around(const struct code *code, size_t sign, int32_t *signs)
{
    for (size_t i = sign > ROUTINE_REACH ? sign - ROUTINE_REACH : 0;
         i < code->instruction_count && i <= sign + ROUTINE_REACH; i++)
        signs[i] = (int32_t)sign;
}

/* Slow paths follow the kernel's last exit. They count for the first call to one. */
static void mark_slow_paths(const struct code *code, int32_t *signs)
{
    int32_t first_call = CODE_NONE;

    for (size_t i = code->instruction_count; i--;) {
        if (code->instructions[i].kind != CODE_CALL)
            continue;
        if (!routine_of(code, i))
            return; /* the user's own functions lie among them */
        first_call = (int32_t)i;
    }
    for (size_t i = code->instruction_count;
         first_call != CODE_NONE && i-- && !opcode_is(code->instructions[i].text, "EXIT");)
        signs[i] = first_call;
}

void routines_mark(const struct code *code, int32_t *signs)
{
    size_t *by_place = memory_array(code->place_count, sizeof *by_place); /* 1 + its sign */

    for (size_t i = 0; i < code->instruction_count; i++)
        signs[i] = CODE_NONE;
    for (size_t i = 0; i < code->instruction_count; i++) {
        const struct routine *routine = routine_of(code, i);
        int32_t place = code->instructions[i].place;

        if (!routine)
            continue;
        if (place == CODE_NONE)
            mark_around(code, i, signs);
        else if (!by_place[place] || routine < routine_of(code, by_place[place] - 1))
            by_place[place] = i + 1;
    }
    for (size_t i = 0; i < code->instruction_count; i++) {
        int32_t place = code->instructions[i].place;

        if (place != CODE_NONE && by_place[place])
            signs[i] = (int32_t)by_place[place] - 1;
    }
    mark_slow_paths(code, signs);
    free(by_place);
}

const char *routines_cheaper_form(const struct code *code, size_t sign)
{
    return routine_of(code, sign)->cheaper_form;
}
