/* common_parameters.h: the parameters that a kernel's launches in one shape have in common, in all
 * the processes of a recording. */
#pragma once

#include <uthash.h>

#include "collectors/record/format.h"

struct common_parameters {
    struct common_parameters_key {
        uint64_t cubin_crc;
        uint64_t size;
        uint32_t grid[3], block[3];
    } key;
    UT_hash_handle hh;
    uint8_t bytes[]; /* size of them, and as many again with the bits that vary */
};

/* Merges a record_parameters' tail, which has size bytes twice, into a table of one kernel name. */
const struct common_parameters *common_parameters_add(struct common_parameters **table,
                                                      uint64_t cubin_crc,
                                                      const struct record_shape *shape,
                                                      const uint8_t *tail, size_t size);

/* Marks the bits in which other parameters, of their own size, vary or differ from these. */
void common_parameters_merge(uint8_t *bytes, size_t size, const uint8_t *other, size_t other_size);
