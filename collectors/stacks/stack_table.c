#include "collectors/stacks/stack_table.h"

#include <string.h>

#include "collectors/stacks/mix.h"

/* An index is never more than half full, so a search ends at a free slot. */
#define SLOT(index, hash) (&(index)[(hash) % (sizeof(index) / sizeof *(index))])

uint32_t stack_table_code(struct stack_table *table, const char *text, size_t bytes)
{
    uint32_t id = table->code_count + 1, *slot;
    uint64_t hash = 0;

    for (size_t i = 0; i < bytes; i++)
        hash = mix(hash, (uint8_t)text[i]);
    for (; *(slot = SLOT(table->code_index, hash)); hash++) {
        if (table->codes[*slot].bytes == bytes &&
            memcmp(table->codes[*slot].text, text, bytes) == 0)
            return *slot;
    }
    if (id == RECORD_MAX_CODES || table->text_bytes + bytes >= sizeof table->text)
        return 0;
    table->codes[id] =
        (struct stack_code){ memcpy(table->text + table->text_bytes, text, bytes), bytes };
    table->text_bytes += bytes + 1;
    table->code_count = *slot = id;
    return id;
}

static uint32_t add_frame(struct stack_table *table, struct record_frame frame)
{
    uint64_t hash = mix(
        mix(frame.caller, (uint64_t)frame.object << 48 | (uint64_t)frame.code << 32), frame.place);
    uint32_t id = table->frame_count + 1, *slot;

    for (; *(slot = SLOT(table->frame_index, hash)); hash++) {
        if (memcmp(&table->frames[*slot], &frame, sizeof frame) == 0)
            return *slot;
    }
    if (id == RECORD_MAX_FRAMES)
        return 0;
    table->frames[id] = frame;
    table->frame_count = *slot = id;
    return id;
}

uint32_t stack_table_frames(struct stack_table *table, const struct record_frame *frames,
                            size_t count)
{
    uint32_t id = 0;

    while (count-- > 0) {
        struct record_frame frame = frames[count];

        frame.caller = id;
        if (!(id = add_frame(table, frame)))
            break;
    }
    return id;
}

uint32_t stack_table_stack(struct stack_table *table, uint32_t python, uint32_t native)
{
    uint64_t hash = mix(0, (uint64_t)python << 32 | native);
    uint32_t id = table->stack_count + 1, *slot;

    for (; *(slot = SLOT(table->stack_index, hash)); hash++) {
        if (table->stacks[*slot].python == python && table->stacks[*slot].native == native)
            return *slot;
    }
    if (id == RECORD_MAX_STACKS || (!python && !native))
        return 0;
    table->stacks[id] = (struct record_stack){ .id = id, .python = python, .native = native };
    table->stack_count = *slot = id;
    return id;
}
