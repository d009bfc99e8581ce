/* profile_code.h: the machine code of a profile's functions, from the store that came with it. */
#pragma once

#include "analysis/code/lines.h"
#include "analysis/emulation/patterns.h"
#include "analysis/model/profile.h"

#define PROFILE_CODE_MOST_CUBINS       32 /* each costs two starts of nvdisasm */
#define PROFILE_CODE_MOST_FUNCTIONS    128
#define PROFILE_CODE_MOST_INSTRUCTIONS 150000
#define PROFILE_CODE_MOST_GRIDS        4 /* a function with more rows is emulated once for each block */
#define PREFETCH_INSTRUCTIONS          300000
#define PROFILE_CODE_TIMEOUT_MS        30000

/* Disassembles the functions with most GPU time, within those limits, and waits for them. */
void profile_code_load(const struct profile *profile);

/* Starts what profile_code_load would wait for; returns how many functions are still under way. */
size_t profile_code_start(const struct profile *profile);

/* The same at a low priority, before anyone needs it. The heaviest functions may keep changing, so
 * it starts nothing once the store has had its fill. */
size_t profile_code_prefetch(const struct profile *profile);
bool profile_code_can_prefetch(const struct profile *profile);

struct store_key profile_code_key(const struct profile_function *function);

/* The index of the first function with the same key as the one at this index. Each rank has a
 * function of its own for a kernel that they all run. */
size_t profile_code_first(const struct profile *profile, size_t function);

/* Of that function's rows that have one block size, the one with most GPU time; or NULL. */
const struct profile_kernel *profile_code_heaviest_row(const struct profile *profile,
                                                       size_t function);

/* What is known now. Never NULL; it lasts as long as the profile. */
const struct code *profile_code_get(const struct profile *profile,
                                    const struct profile_function *function);

/* For a row's launch shape. NULL without a listing, and for a row of unlike blocks. */
const struct patterns *profile_code_patterns(const struct profile *profile,
                                             const struct profile_kernel *kernel);

/* The same, if they were found with the parameters of its launches; otherwise NULL. */
const struct patterns *profile_code_launched_patterns(const struct profile *profile,
                                                      const struct profile_kernel *kernel);

/* As lines_init, with the samples of a function, which may be NULL. */
void profile_code_lines(struct lines *lines, const struct code *code,
                        const struct profile_function *function);

/* Whether it was built with -G, as far as is known. */
bool profile_code_is_debug(const struct profile *profile, const struct profile_function *function);

/* The code's own problem, or that profile_code_load left it out; NULL if it is all there. */
const char *profile_code_problem(const struct code *code);

/* As describe_rebuild, but only code that its user compiles gets nvcc's options. The function may
 * be NULL. */
const char *profile_code_rebuild(const struct profile_function *function, const struct code *code);
