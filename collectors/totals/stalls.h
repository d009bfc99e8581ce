/* stalls.h: running totals of PC samples, by function and by instruction. The worker's own. */
#pragma once

#include "collectors/cupti/pc.h"
#include "collectors/totals/symbols.h"

struct stalls {
    struct stalls_key {
        struct symbol *symbol;
        uint64_t cubin_crc;
        uint64_t device;
    } key;
    struct record_stalls record;
    uint64_t samples;
    /* For row_stalls.h. One batch fills while the other waits for the trace to catch up with it. */
    struct stall_batch {
        uint64_t from_ns, until_ns; /* its samples were taken between these; 0 while it is empty */
        uint64_t samples[RECORD_STALL_COUNT];
    } filling, waiting;
    struct stalls_pc {
        uint64_t key;
        struct record_pc record;
        bool changed;
        UT_hash_handle hh;
    } * pcs;
    bool changed;
    bool pcs_changed;
    UT_hash_handle hh;
};

struct stall_totals {
    struct symbols *symbols;
    struct stalls *table;
    struct stalls *last; /* samples come function by function */
    size_t pc_count;
    uint64_t added;   /* samples */
    uint64_t dropped; /* samples; others add to it too */
};

/* They were taken no earlier than from_ns. */
void stalls_add(struct stall_totals *totals, uint32_t device, const struct pc_samples *samples,
                uint64_t from_ns);

/* Forgets every sample. */
void stalls_zero(struct stall_totals *totals);

/* NULL if there have been no samples. */
struct stalls *stalls_find(struct stall_totals *totals, struct symbol *symbol, uint32_t device,
                           uint64_t cubin_crc);
