#include "analysis/emulation/reuse.h"

#include <stdlib.h>

#include "analysis/util/memory.h"

#define SLOTS (1 << 16)

struct reuse_slot {
    uint32_t name; /* 0 if it is free */
    bool is_loaded;
};

void reuse_deinit(struct reuse *reuse)
{
    free(reuse->slots);
}

/* Warps are run one after another, so one never sees another's stores in time. Shared memory is
 * taken to be written afresh at each barrier. */
static struct reuse_slot *find(struct reuse *reuse, enum code_space space, struct value address)
{
    uint64_t phase = space == CODE_SHARED ? reuse->barriers + 1 : 0;
    uint64_t hash = value_hash(address.symbolic, phase << 32 | address.number);
    uint32_t name = (uint32_t)(hash >> 32) | 1;

    while (reuse->slots[hash % SLOTS].name && reuse->slots[hash % SLOTS].name != name)
        hash++;
    reuse->count += !reuse->slots[hash % SLOTS].name;
    reuse->slots[hash % SLOTS].name = name;
    return &reuse->slots[hash % SLOTS];
}

unsigned reuse_note(struct reuse *reuse, const struct request *request, bool is_load)
{
    unsigned repeats = 0;

    if (!reuse->slots)
        reuse->slots = memory_array(SLOTS, sizeof *reuse->slots);
    FOR_LANES(lane, request->lanes) {
        struct reuse_slot *slot = find(reuse, request->space, request->addresses[lane]);

        repeats += is_load && slot->is_loaded;
        slot->is_loaded = is_load;
    }
    reuse->is_closed = reuse->count > SLOTS / 2;
    return repeats;
}
