/* An entry is two numbers: the step from the last entry's instruction, with the reason in its low
 * bits, and the samples. */
#include "analysis/code/pc_samples.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/util/memory.h"
#include "analysis/util/packed.h"

enum {
    REASON_BITS = 5,
    ALIGNED_BITS = 4, /* of an instruction's offset, which are 0 */
    MOST_ENTRY_BYTES = 2 * PACKED_MOST_NUMBER_BYTES,
};
static_assert(RECORD_STALL_COUNT <= 1 << REASON_BITS, "a reason fits its bits");

struct pc_block {
    size_t holders;
    uint8_t bytes[];
};

static uint64_t key_of(const struct record_pc *pc)
{
    return (uint64_t)pc->offset << REASON_BITS | pc->reason;
}

static uint32_t rotated(uint32_t word, unsigned right)
{
    return word >> right | word << (32 - right);
}

struct pc_samples pc_samples_share(const struct pc_samples *samples)
{
    if (samples->block)
        samples->block->holders++;
    return *samples;
}

void pc_samples_release(struct pc_samples *samples)
{
    if (samples->block && --samples->block->holders == 0)
        free(samples->block);
    *samples = (struct pc_samples){ .as_recorded = samples->as_recorded };
}

static void append(struct pc_samples *samples, const uint8_t *bytes, size_t size)
{
    struct pc_block *old = samples->block;
    bool is_shared = old && old->holders > 1;

    samples->block =
        memory_check(realloc(is_shared ? NULL : old, sizeof *old + samples->size + size));
    samples->block->holders = 1;
    if (is_shared) {
        memcpy(samples->block->bytes, old->bytes, samples->size);
        old->holders--;
    }
    memcpy(samples->block->bytes + samples->size, bytes, size);
    samples->size += size;
}

void pc_samples_add(struct pc_samples *samples, const void *pcs, size_t count)
{
    if (!count)
        return;

    uint8_t *room = memory_check(reallocarray(NULL, count, MOST_ENTRY_BYTES)), *next = room;
    for (size_t i = 0; i < count; i++) {
        struct record_pc pc;

        memcpy(&pc, (const char *)pcs + i * sizeof pc, sizeof pc);

        uint64_t step = packed_step(rotated(samples->last_offset, ALIGNED_BITS),
                                    rotated(pc.offset, ALIGNED_BITS));
        next =
            packed_put(next, step << REASON_BITS |
                                 (pc.reason < RECORD_STALL_COUNT ? pc.reason : RECORD_STALL_OTHER));
        next = packed_put(next, pc.samples);
        samples->last_offset = pc.offset;
    }
    samples->count += count;
    append(samples, room, (size_t)(next - room));
    free(room);
}

/* A radix sort, a byte of the key at a time: with qsort, it is a sixth of saving a large job. */
void pc_samples_sort(struct record_pc *pcs, size_t count)
{
    struct record_pc *before = memory_array(count, sizeof *before);
    uint64_t bits = 0;

    for (size_t i = 0; i < count; i++)
        bits |= key_of(&pcs[i]);
    for (unsigned shift = 0; bits >> shift; shift += 8) {
        size_t starts[UINT8_MAX + 2] = { 0 };

        memcpy(before, pcs, count * sizeof *pcs);
        for (size_t i = 0; i < count; i++)
            starts[(uint8_t)(key_of(&before[i]) >> shift) + 1]++;
        for (size_t digit = 1; digit <= UINT8_MAX; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            pcs[starts[(uint8_t)(key_of(&before[i]) >> shift)]++] = before[i];
    }
    free(before);
}

/* Totals only grow, so a key's newest entry is its largest. */
static size_t keep_newest(struct record_pc *pcs, size_t count)
{
    size_t kept = 0;

    pc_samples_sort(pcs, count);
    for (size_t i = 0; i < count; i++) {
        if (!kept || key_of(&pcs[i]) != key_of(&pcs[kept - 1]))
            pcs[kept++] = pcs[i];
        else
            pcs[kept - 1].samples = MAX(pcs[kept - 1].samples, pcs[i].samples);
    }
    return kept;
}

struct record_pc *pc_samples_unpack(const struct pc_samples *samples, size_t *ret)
{
    struct record_pc *pcs = memory_array(samples->count, sizeof *pcs);
    const uint8_t *next = samples->block ? samples->block->bytes : NULL;
    uint32_t place = 0;

    for (size_t i = 0; next && i < samples->count; i++) {
        uint64_t key = packed_take(&next);

        place = packed_after(place, (uint32_t)(key >> REASON_BITS));
        pcs[i] = (struct record_pc){ rotated(place, 32 - ALIGNED_BITS),
                                     key & ((1U << REASON_BITS) - 1), packed_take(&next) };
    }
    *ret = samples->as_recorded ? keep_newest(pcs, samples->count) : samples->count;
    return pcs;
}
