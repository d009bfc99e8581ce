/* alu.h: what the integer instructions compute, for one thread. NVIDIA does not document machine
 * code; the tests check these against kernels whose addresses follow from their source. */
#pragma once

#include "analysis/emulation/alu_lane.h"

/* What a form's modifiers ask for. */
enum alu_flag {
    UNSIGNED = 1 << 0,
    BITS_64 = 1 << 1,
    BITS_16 = 1 << 2,
    HIGH = 1 << 3,
    WIDE = 1 << 4,
    EXTENDED = 1 << 5, /* it continues an instruction on the low words */
    SIGN_EXTENDED = 1 << 6,
    LEFT = 1 << 7,
    WRAP = 1 << 8,
    IF_LESS = 1 << 9,
    IF_EQUAL = 1 << 10,
    IF_GREATER = 1 << 11,
    OR = 1 << 12,
    XOR = 1 << 13,
    ROUND_UP = 1 << 14,
    ROUND_TO_ZERO = 1 << 15,
    SHIFT_AMOUNT = 1 << 16,
};

enum alu_trait {
    NEGATES = 1 << 0,      /* its sources can be negated */
    WIDE_SOURCES = 1 << 1, /* with a 64-bit modifier */
    WIDE_RESULT = 1 << 2,
    FLOATS = 1 << 3,       /* its sources can be floating-point numbers */
    MAGNITUDES = 1 << 4,   /* and can be written |R0| */
    WIDE_ADDEND = 1 << 5,  /* its third source is 64 bits wide with .WIDE or .HI */
    COMPARES = 1 << 6,     /* two integers */
    TRUNCATES = 1 << 7,    /* it is known only with .TRUNC */
    LOADS_HALVES = 1 << 8, /* it is known only as a way to load a number */
    TESTS_BITS = 1 << 9,   /* its predicate says whether its result has any set */
    WIDE_BOTH = WIDE_SOURCES | WIDE_RESULT,
};

struct alu_opcode {
    const char *name; /* that of the uniform form starts with a U */
    void (*compute)(struct alu_lane *lane);
    const char *modifiers;
    size_t least_sources, most_sources;
    unsigned traits;
};

/* NULL for one that is not known here. */
const struct alu_opcode *alu_opcode(const char *name);
