/* blame.h: a function's PC samples, moved from the instruction that waited to the one that it
 * waited for, and summed by what that one does. The rules read their shares and places here. */
#pragma once

#include "analysis/code/code.h"
#include "analysis/findings/finding.h"

enum blame_cause {
    BLAME_OTHER,
    BLAME_ARRAY, /* local memory that is not a spill */
    BLAME_SPILL,
    BLAME_LOAD, /* from global or texture memory */
    BLAME_STORE,
    BLAME_SHARED,
    BLAME_ATOMIC,
    BLAME_BARRIER,
    BLAME_FP64,
    BLAME_WIDENING,  /* float to double */
    BLAME_NARROWING, /* double to float */
    BLAME_SLOW_MATH, /* exact division and roots, powers and trigonometry */
    BLAME_SLOW_FP64, /* the FP64 arithmetic within those */
    BLAME_SPECIAL,   /* the special-function unit, outside those */
    BLAME_TENSOR,
    BLAME_CAUSE_COUNT,
};

#define BLAME_BIT(cause) (1U << (cause))
#define BLAME_GLOBAL     (BLAME_BIT(BLAME_LOAD) | BLAME_BIT(BLAME_STORE))
#define BLAME_ANY        (BLAME_BIT(BLAME_CAUSE_COUNT) - 1)

struct blame {
    const struct code *code;
    struct record_pc *pcs;
    size_t pc_count;
    int32_t *routine; /* by instruction: the one that shows it to be slow maths, or CODE_NONE */
    struct blame_instruction {
        double caused;   /* the samples that it brought about, those at barriers aside */
        double issued;   /* those that caught a warp issuing it */
        double executed; /* likewise, as the mean of its run */
        int32_t retries; /* 1 + the compare-and-swap whose loop it is in; or 0 */
        bool starts_run; /* of instructions with no branch into or out of them */
    } * by_instruction;  /* and one past the last, which starts a run */
    double samples;
    double ready;             /* the samples of warps to spare, which no cause has */
    double issued;            /* the samples that caught a warp issuing */
    double issued_arithmetic; /* of those, additions and multiplications */
    double issued_flops[ROOFLINE_SCALAR_COUNT]; /* each times the FLOPs that a thread does */
    struct {
        double samples;
        double issued;
        double
            issued_words; /* those of it issuing, each times the 4-byte words that a thread moves */
        /* Per instruction of the straight run that has most of the samples; 0 if none has. */
        double hot_words;
    } causes[BLAME_CAUSE_COUNT];
};

/* The code must have its instructions. It must outlast the result. Unless own is NULL, the samples
 * are weighted so that each reason has the share that it has there. */
void blame_init(struct blame *blame, const struct code *code,
                const struct profile_function *function, const struct profile_stalls *own);
void blame_deinit(struct blame *blame);

struct blame_place {
    int32_t cause;  /* CODE_NONE if no sample has any of the causes */
    int32_t waiter; /* where its samples fell */
    double pct;     /* of all samples, those that the cause's line brought about */
};

/* The line, or without lines the instruction, that brings about most of these causes' samples. */
struct blame_place blame_locate(const struct blame *blame, unsigned causes);

/* Likewise, the line with most of a figure that each instruction has. Its pct is of their sum. */
struct blame_place blame_heaviest_line(const struct code *code, const double *by_instruction);

/* The 4-byte words that a thread moves in an access. */
double blame_words_moved(const struct code_instruction *instruction);

/* With no samples to go by: an access with this cause, if all of that kind are on one line; or
 * CODE_NONE. */
int32_t blame_only_access(const struct code *code, enum blame_cause cause, enum code_kind kind);

/* Whether an instruction is arithmetic on halves. The compiler also loads constants, and widens
 * halves, with the same opcodes. */
bool blame_is_half_arithmetic(const struct code_instruction *instruction);
