/* warp.h: the warp that is being emulated, and what its instructions read and write: registers,
 * special registers and constants. */
#pragma once

#include "analysis/emulation/launch.h"
#include "analysis/emulation/path.h"
#include "analysis/emulation/program.h"
#include "analysis/emulation/reuse.h"
#include "analysis/emulation/tally.h"

struct warp {
    const struct emulate_launch *launch;
    const struct constant_layout *layout; /* NULL if the architecture's is not known */
    struct program program;
    struct vector_pool pool;
    struct tally *tallies; /* by instruction; these two go on from warp to warp */
    size_t steps;
    struct reuse reuse; /* of the first block */

    struct value block[3];
    uint32_t first_thread;
    struct value spill_addresses[SLOT_R - SLOT_SPILL];
    size_t spill_count;
};

void warp_init(struct warp *warp, const struct code *code, const struct emulate_launch *launch);
void warp_deinit(struct warp *warp);

/* One instruction, as one path runs it. */
struct issue {
    struct warp *warp;
    struct path *path;
    size_t index;
    const struct step *step;
    const struct vector *guard; /* NULL if it has none */
    struct condition condition; /* the guard's */
};

struct issue warp_issue(struct warp *warp, struct path *path);

/* How often the launch runs it, for this once that it is emulated. */
enum tally_count warp_count(const struct issue *issue);

/* A word of an operand, with ~ and ! applied. It is valid for the lanes that the guard lets by. */
const struct vector *warp_read(const struct issue *issue, const struct operand *operand,
                               unsigned word);
const struct vector *warp_read_slot(const struct issue *issue, int slot);

/* The low word of an address, or of a place in a constant bank. */
const struct vector *warp_read_address(const struct issue *issue, const struct operand *operand);

/* Writes the lanes that the guard lets by. CODE_NONE takes anything, as RZ does. */
void warp_write(const struct issue *issue, int slot, const struct vector *vector);

/* Gives every result of the instruction a wild value, or if wild is known, each a new symbol. */
void warp_write_unknown(const struct issue *issue, struct value wild, bool is_assumed);
