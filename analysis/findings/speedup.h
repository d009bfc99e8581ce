/* speedup.h: how much faster a kernel or a program should run once a finding is mended. The model
 * is Amdahl's law on the time at stake, capped by the next roof; docs/findings.md states it. */
#pragma once

#include "analysis/findings/evidence.h"

/* A kernel that has less to gain is at another roof, whatever else is wrong with it. */
#define SPEEDUP_LEAST 1.1

enum speedup_unit {
    SPEEDUP_DRAM = 1 << 0, /* down to the bytes that global accesses ask for */
    SPEEDUP_L2 = 1 << 1,
    SPEEDUP_L1 = 1 << 2, /* and shared memory: down to what ideal accesses would take */
    SPEEDUP_ISSUE = 1 << 3,
    SPEEDUP_PIPES = 1 << 4, /* FMA and ALU */
    SPEEDUP_FP64 = 1 << 5,
    SPEEDUP_TENSOR = 1 << 6,
};
#define SPEEDUP_MEMORY (SPEEDUP_DRAM | SPEEDUP_L2 | SPEEDUP_L1)

/* What following a rule's advice does. All zero: the same work is done, with less waiting. */
struct speedup_mend {
    unsigned relieves; /* enum speedup_unit bits: those that then have less to do, so set no cap */
    unsigned removes;  /* BLAME_BITs: the instructions that are then no longer issued */
    double keeps;      /* the share of those, and of the time at stake, that stays all the same */
};

/* For a cause that clogs a queue, given its share of warps' time and the share of its work that is
 * waste. If warps do little but wait, and other waits are short or behind it, the kernel runs at
 * the pace of that work, so this sets the finding's own speedup. */
void speedup_if_queued(const struct evidence *evidence, double own_pct, double wasted_share,
                       struct finding *finding);

/* Completes a kernel's finding, given the share of its time at stake. If the rule has set a speedup
 * by a model of its own, that is only capped. */
void speedup_of_kernel(const struct evidence *evidence, const struct speedup_mend *mend, double pct,
                       struct finding *finding);

/* Completes a finding about the whole program, given the time that its mend would take out of an
 * activity's span. The activity has no untraced time. */
void speedup_of_program(const struct job_activity *activity, double saved_ns,
                        struct finding *finding);

/* To the digits that an estimate is good for, and as text: "1.04x", "4.0x", "22x". */
double speedup_rounded(double times);
struct phrase speedup_text(double times);

/* Adds the times of the same finding in another row. */
void speedup_add(struct finding *sum, const struct finding *more);
