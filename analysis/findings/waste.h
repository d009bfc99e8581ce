/* waste.h: what emulation finds wasteful in a kernel, weighed by its stall samples. */
#pragma once

#include "analysis/emulation/patterns.h"
#include "analysis/findings/evidence.h"

enum waste_certainty {
    WASTE_CERTAIN,  /* whatever the parameters and the data are */
    WASTE_POSSIBLE, /* unless a run-time stride is small, or the access is tentative */
};

struct waste {
    struct pattern_site site; /* the costliest; its pattern is ACCESS_NONE if there is no waste */
    /* The share of warps' time in that space's accesses, in the straight runs of code that waste
     * much of their cost; NAN without samples by instruction. */
    double pct;
    double share; /* of that cost, from 0 to 1 */
};

/* NULL for a library's kernel: nobody can change its accesses, and emulating all would take long.
 */
const struct patterns *waste_patterns(const struct evidence *evidence);

/* For global, shared or constant memory. Without samples, the whole kernel counts as one run. */
struct waste waste_find(const struct evidence *evidence, enum code_space space,
                        enum waste_certainty certainty);

/* An access of either space, or of constant memory, that is certainly wasteful and is not known to
 * be too cold to matter; or one whose pattern is ACCESS_NONE. */
struct pattern_site waste_find_any(const struct evidence *evidence);

/* Whether every access in a space that has samples was emulated, and none can be wasteful. */
bool waste_is_ruled_out(const struct evidence *evidence, enum code_space space);

/* The least share of a launch's cycles that a space's waste fills, at one cycle for each unit of
 * cost, as in shared memory. */
double waste_cycles_pct(const struct evidence *evidence, enum code_space space);

struct waste_threads {
    /* The most that an instruction serves, over those that samples caught issuing, or without
     * samples over those that emulation ran; NAN from too few. */
    double mean;
    bool is_exact;    /* for nearly all of them */
    double issue_pct; /* the least share of a launch's issue slots that idle threads take */
    int32_t idlest;   /* the instruction that leaves most of them idle, or CODE_NONE */
};

struct waste_threads waste_active_threads(const struct evidence *evidence);

/* An instruction's pattern, which is ACCESS_NONE for CODE_NONE and if it was not emulated. */
struct pattern_site waste_site(const struct evidence *evidence, int32_t instruction);
