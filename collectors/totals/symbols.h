/* symbols.h: kernel names, each kept once. The worker's own. */
#pragma once

#include <regex.h>
#include <stdbool.h>
#include <stdint.h>

#include "collectors/record/table.h"

struct symbol {
    bool filtered;          /* --kernel leaves it out */
    uint64_t keyed_devices; /* bit n: a sync point has met it on device n */
    uint64_t stall_samples; /* of all code with this name */
    uint64_t stalls_seen_ns;
    UT_hash_handle hh;
    char text[];
};

/* Zeroed is empty. */
struct symbols {
    struct symbol *table;
    regex_t filter;
    bool has_filter;
};

/* False if the pattern is not a regular expression. */
bool symbols_filter(struct symbols *symbols, const char *pattern);

/* It lives for ever. NULL if there is no memory. */
struct symbol *symbols_intern(struct symbols *symbols, const char *name);
