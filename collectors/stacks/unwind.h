/* unwind.h: the calling thread's native frames. Unlike libgcc's unwinder it takes no lock, ends the
 * stack at a frame that it cannot read, and remembers each return address's rule. */
#pragma once

#include "collectors/stacks/cfi.h"
#include "collectors/stacks/objects.h"

#define UNWIND_RULE_SLOTS (1 << 14)
#define UNWIND_RETURNS    8 /* enough to get past the runtime and nvcc's stubs */

/* Zeroed is ready. One thread may use it at a time. */
struct unwinder {
    struct objects objects;
    struct unwind_rule {
        uintptr_t pc;
        struct cfi_rule cfi;
        uint32_t object;  /* or 0 */
        uint32_t unloads; /* as the objects counted them when it was found */
    } rules[UNWIND_RULE_SLOTS];
    uintptr_t
        returns[UNWIND_RETURNS]; /* where the latest stack's first return addresses lie; or 0 */
};

/* Innermost first, from the driver's caller to the last frame before the object whose code holds
 * stop, which may be 0. Returns how many. */
size_t unwind(struct unwinder *unwinder, struct safe_reader *reader, uintptr_t stop,
              struct record_frame ret[RECORD_MAX_STACK_DEPTH]);

/* The word at that address if it lies in a frame of the caller's, on the thread's own stack;
 * otherwise 0, as before the thread's first unwind. Any thread may call it at any time. */
uintptr_t unwind_peek(uintptr_t address);
