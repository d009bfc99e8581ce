/* launch.h: what is known of the launch that is emulated. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct emulate_launch {
    uint32_t block[3];
    uint32_t grid[3];            /* zeroes if it is not known */
    const uint8_t *parameters;   /* as the kernel gets them; those past the end are not known */
    const uint8_t *varying_bits; /* of those, the ones that differ between launches; or NULL */
    size_t parameter_bytes;
};
