/* An item is a mask of the words that differ from the last item's, and then the step of each. */
#include "analysis/util/packed.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/util/memory.h"

enum {
    MOST_WORDS = 16,
    MOST_STEP_BYTES = 5,
};

struct packed packed_from(const void *items, size_t count, size_t item_bytes)
{
    size_t words = item_bytes / sizeof(uint32_t);
    uint32_t last[MOST_WORDS] = { 0 }, item[MOST_WORDS];
    uint8_t *room = memory_check(reallocarray(NULL, count + 1, (words + 1) * MOST_STEP_BYTES));
    uint8_t *next = room;

    for (size_t i = 0; i < count; i++) {
        unsigned changed = 0;

        memcpy(item, (const char *)items + i * item_bytes, item_bytes);
        for (size_t word = 0; word < words; word++)
            changed |= (unsigned)(item[word] != last[word]) << word;
        for (next = packed_put(next, changed); changed; changed &= changed - 1) {
            int word = __builtin_ctz(changed);

            next = packed_put(next, packed_step(last[word], item[word]));
            last[word] = item[word];
        }
    }

    size_t size = (size_t)(next - room);
    struct packed packed = { memcpy(memory_array(size, 1), room, size), count };
    free(room);
    return packed;
}

void *packed_items(const struct packed *packed, size_t item_bytes)
{
    char *items = memory_array(packed->count, item_bytes);
    const uint8_t *next = packed->bytes;
    uint32_t item[MOST_WORDS] = { 0 };

    for (size_t i = 0; i < packed->count; i++) {
        for (uint64_t changed = packed_take(&next); changed; changed &= changed - 1) {
            uint32_t *word = &item[__builtin_ctzll(changed)];

            *word = packed_after(*word, (uint32_t)packed_take(&next));
        }
        memcpy(items + i * item_bytes, item, item_bytes);
    }
    return items;
}
