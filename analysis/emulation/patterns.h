/* patterns.h: a kernel's access patterns for one launch shape, by instruction and by source line.
 * They are worked out from its listing when first asked for, and the store keeps them. */
#pragma once

#include "analysis/code/store.h"
#include "analysis/emulation/access.h"
#include "analysis/emulation/launch.h"

/* The accesses of one line that are alike, as those of an unrolled loop are. */
struct pattern_site {
    size_t instruction;            /* the first */
    const struct code_place *home; /* NULL without line information: then each has its own site */
    enum code_kind kind;
    enum code_space space;
    struct access access; /* requests and sure_excess are sums, and the rest means */
};

struct patterns {
    uint32_t block[3], grid[3];
    struct access *by_instruction;
    struct pattern_site *sites; /* by file and line, and within one, most wasteful first */
    size_t site_count;
};

/* NULL until the kernel has been disassembled, and for a device function. The result lasts as long
 * as the store. */
const struct patterns *patterns_get(struct store *store, struct store_key key,
                                    const struct emulate_launch *launch);

/* The same with no parameters. The grid may be NULL, if it is not known. */
const struct patterns *patterns_of_shape(struct store *store, struct store_key key,
                                         const uint32_t block[3], const uint32_t grid[3]);

/* Results by instruction that were found elsewhere, with parameters; they are copied. Looking for a
 * shape that has none gives NULL. */
void patterns_put(struct store *store, struct store_key key, const uint32_t block[3],
                  const uint32_t grid[3], const struct access *accesses);
const struct patterns *patterns_find(struct store *store, struct store_key key,
                                     const uint32_t block[3], const uint32_t grid[3]);

struct pattern_sites {
    const struct pattern_site *first, *end;
};

/* Empty if patterns is NULL. */
struct pattern_sites patterns_of_line(const struct patterns *patterns, uint32_t file,
                                      uint32_t line);

/* An instruction's, or one with the pattern ACCESS_NONE; patterns may be NULL. */
struct pattern_site patterns_of_instruction(const struct patterns *patterns,
                                            const struct code *code, size_t instruction);

/* Of the site that an instruction's own belongs to, or the nearest like it. */
size_t patterns_site_index(const struct patterns *patterns, const struct pattern_site *own);

/* Those of some sites that are in one space, or in any for CODE_NO_SPACE, as one. */
struct access patterns_mean(struct pattern_sites sites, enum code_space space);

bool patterns_are_equal(const struct access *a, const struct access *b);

/* Whether they belong to one site. */
bool patterns_are_alike(const struct pattern_site *a, const struct pattern_site *b);

/* Whether it costs about twice the ideal or more, whatever the parameters are. */
bool patterns_is_wasteful(const struct access *access, enum code_space space);
