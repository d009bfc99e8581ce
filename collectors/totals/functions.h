/* functions.h: the functions that have been launched: a name on a device, with the code that it
 * had. The worker's own. */
#pragma once

#include "collectors/hooks/modules.h"
#include "collectors/hooks/trace.h"
#include "collectors/record/format.h"
#include "collectors/totals/stalls.h"

struct function {
    struct function_key {
        struct symbol *symbol;
        uint64_t cubin_crc;
        uint32_t device;
        uint32_t flags;
        uint32_t registers;
        uint32_t static_shared_bytes;
    } key;
    struct record_function record;
    uint32_t shapes;
    struct row *newest_row;
    uint64_t unloads_before; /* the count of unloads, as its first launch was traced */
    uint64_t stale_samples;  /* those that may have been its own */
    uint64_t charged_ns;     /* the time of the latest */
    bool has_moved;          /* so nothing says whose samples it has */
    bool changed;
    UT_hash_handle hh;
};

#define FUNCTIONS_MEMO_SLOTS 4096

struct functions {
    struct modules *modules;
    struct stall_totals *stalls;
    struct function *table;
    /* Saves hashing a long name for each launch. CUPTI shares one string between a kernel's
     * records, so its address picks the slot. */
    struct function_memo {
        struct function *function;
        uint64_t generation;
    } memos[FUNCTIONS_MEMO_SLOTS];
};

/* NULL if there is no room for another. */
struct function *functions_for(struct functions *functions, const trace_kernel *kernel);

/* PC samples belong to the function, and without its cubin, to whatever has its name. */
struct function_samples {
    uint64_t count;
    uint64_t seen_ns; /* wall clock */
} functions_samples(struct functions *functions, const struct function *function);

/* Sets or clears its SHADOWED flag, from has_moved and stale_samples. */
void functions_mark(struct functions *functions, struct function *function);
