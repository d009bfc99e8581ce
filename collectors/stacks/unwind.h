/* unwind.h: the calling thread's native frames. Unlike libgcc's unwinder it takes no lock, ends the
 * stack at a frame that it cannot read, and remembers each return address's rule. */
#pragma once

#include "collectors/stacks/cfi.h"
#include "collectors/stacks/objects.h"

#define UNWIND_RULE_SLOTS (1 << 14)

/* Zeroed is ready. One thread may use it at a time. */
struct unwinder {
    struct objects objects;
    struct unwind_rule {
        uintptr_t pc;
        struct cfi_rule cfi;
        uint32_t object;  /* or 0 */
        uint32_t unloads; /* as the objects counted them when it was found */
    } rules[UNWIND_RULE_SLOTS];
};

/* Innermost first, from the driver's caller to the last frame before the object whose code holds
 * stop, which may be 0. Returns how many. */
size_t unwind(struct unwinder *unwinder, struct safe_reader *reader, uintptr_t stop,
              struct record_frame ret[RECORD_MAX_STACK_DEPTH]);
