#include "analysis/recording/common_parameters.h"

#include <string.h>

#include "analysis/util/memory.h"

void common_parameters_merge(uint8_t *bytes, size_t size, const uint8_t *other, size_t other_size)
{
    for (size_t i = 0; i < size; i++)
        bytes[size + i] |= (other[i] ^ bytes[i]) | other[other_size + i];
}

const struct common_parameters *common_parameters_add(struct common_parameters **table,
                                                      uint64_t cubin_crc,
                                                      const struct record_shape *shape,
                                                      const uint8_t *tail, size_t size)
{
    struct common_parameters_key key = { .cubin_crc = cubin_crc, .size = size };
    struct common_parameters *common;

    memcpy(key.grid, shape->grid, sizeof key.grid);
    memcpy(key.block, shape->block, sizeof key.block);
    HASH_FIND(hh, *table, &key, sizeof key, common);
    if (!common) {
        common = memory_array(1, sizeof *common + 2 * size);
        common->key = key;
        memcpy(common->bytes, tail, size);
        HASH_ADD(hh, *table, key, sizeof key, common);
    }
    common_parameters_merge(common->bytes, size, tail, size);
    return common;
}
