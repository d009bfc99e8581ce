/* program.h: a function's instructions, with what emulation must do for each and which registers it
 * writes. Each is worked out when it is first reached. */
#pragma once

#include "analysis/emulation/alu_form.h"

enum action {
    ACTION_NOTHING,
    ACTION_COMPUTE, /* alu_form.h knows how */
    ACTION_OBSCURE, /* its results depend on its sources alone, in a way that is not followed */
    ACTION_CLOBBER, /* its results could be anything */
    ACTION_UNKNOWN, /* and could be in any register that it names, or those after it */
    ACTION_MEMORY,
    ACTION_SHUFFLE,
    ACTION_VOTE,
    ACTION_PACK_PREDICATES,
    ACTION_UNPACK_PREDICATES,
    ACTION_BRANCH, /* from here on, they steer the warp */
    ACTION_CALL,
    ACTION_RETURN,
    ACTION_EXIT,
    ACTION_EXPECT, /* BSSY: these lanes are to meet again */
    ACTION_LEAVE,  /* BREAK: without these */
    ACTION_MEET,   /* BSYNC, and what else makes a warp's lanes wait for one another */
};

struct step {
    enum action action;
    struct decoded decoded;
    size_t result_count;   /* its first so many operands */
    unsigned result_words; /* of each register among them */
    struct alu_form form;
};

struct program {
    const struct code *code;
    struct step **steps;
    bool *is_loop_head;
    size_t slot_count;
};

/* The code must outlast it. */
void program_init(struct program *program, const struct code *code);
void program_deinit(struct program *program);

const struct step *program_step(struct program *program, size_t index);

/* Where a branch or call can go: sets *ret to its next target after *cursor, which starts as NULL.
 * False if there is no other. */
bool program_next_target(const struct program *program, size_t index, const char **cursor,
                         uint32_t *ret);
