/* packed.h: lists that a job of many ranks holds for each rank and seldom reads, such as events.
 * Each item is stored as its difference from the one before, in about a quarter of the room. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Zeroed is empty. Its owner frees the bytes. */
struct packed {
    uint8_t *bytes;
    size_t count;
};

/* An item is up to 16 words of 32 bits, with no padding. The items need not be aligned. */
struct packed packed_from(const void *items, size_t count, size_t item_bytes);

/* The caller frees them. */
void *packed_items(const struct packed *packed, size_t item_bytes);

#define PACKED_MOST_NUMBER_BYTES 10

/* In LEB128. Returns the byte after it. */
static inline uint8_t *packed_put(uint8_t *next, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *next++ = (uint8_t)(number | 0x80);
    *next++ = (uint8_t)number;
    return next;
}

static inline uint64_t packed_take(const uint8_t **next)
{
    uint64_t number = 0;

    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = *(*next)++;

        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
}

/* A step between two words, as a number that is small if the step is, whichever way it goes. */
static inline uint32_t packed_step(uint32_t from, uint32_t to)
{
    return (to - from) << 1 ^ (0 - ((to - from) >> 31));
}

static inline uint32_t packed_after(uint32_t from, uint32_t step)
{
    return from + (step >> 1 ^ (0 - (step & 1)));
}
