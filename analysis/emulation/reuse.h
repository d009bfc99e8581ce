/* reuse.h: the addresses that one block has loaded so far, which tell a value that it loads again
 * from a new one. */
#pragma once

#include "analysis/emulation/request.h"

/* Zeroed is empty. */
struct reuse {
    struct reuse_slot *slots;
    size_t count;
    bool is_closed;    /* it is full, or its block has ended */
    uint32_t barriers; /* that the present warp has passed */
};

void reuse_deinit(struct reuse *reuse);

/* Takes a request whose addresses are resolved. For a load, returns how many of its lanes load what
 * is there already. */
unsigned reuse_note(struct reuse *reuse, const struct request *request, bool is_load);
