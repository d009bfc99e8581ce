/* alu_lane.h: what an integer instruction is given for one thread, and what it gives back. */
#pragma once

#include "analysis/emulation/decode.h"
#include "analysis/emulation/value.h"

#define ALU_MOST_SOURCES 6

struct alu_lane {
    const struct alu_form *form;
    /* In the order of the operands, with ~ and ! applied but not -. Absent ones are 0. */
    struct value low[ALU_MOST_SOURCES];
    struct value high[ALU_MOST_SOURCES]; /* of those that are 64 bits wide */
    struct value result[2];              /* low and high; these four start out opaque */
    struct value predicates[2];
};

/* What its first predicate says of its first two sources. */
enum alu_equality {
    ALU_SAYS_NOTHING,
    ALU_EQUAL_IF_TRUE,
    ALU_EQUAL_IF_FALSE,
    ALU_EQUAL_OR_NOT, /* it tests that, among other things */
    ALU_TESTS_BITS,   /* that a function of them is not 0 */
};

/* An opcode, as one instruction's modifiers and operands shape it. */
struct alu_form {
    void (*compute)(struct alu_lane *lane);
    const struct operand *sources;
    size_t source_count;
    unsigned wide_sources; /* a bit for each */
    unsigned result_words;
    bool sets_predicates;
    enum alu_equality equality;
    unsigned flags; /* the modifiers */
    uint64_t name;  /* of the function that it computes */
};
