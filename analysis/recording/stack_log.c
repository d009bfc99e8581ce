#include "analysis/recording/stack_log.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/model/profile.h"
#include "analysis/recording/frame_names.h"
#include "analysis/util/memory.h"
#include "analysis/util/text.h"

#define KEY_BYTES offsetof(struct record_stack_row, launches)

void stack_log_deinit(struct stack_log *log)
{
    HASH_DESTROY(log->rows, free);
    for (size_t i = 0; i < log->object_count; i++)
        free(log->objects[i].path);
    for (size_t i = 0; i < log->code_count; i++) {
        free(log->codes[i].function);
        free(log->codes[i].file);
    }
    free(log->objects);
    free(log->codes);
    free(log->frames);
    free(log->stacks);
}

/* A compacted file gives the earlier ones again. */
static bool is_known(uint64_t id, size_t count)
{
    return id > 0 && id <= count;
}

static bool is_next(uint64_t id, size_t count, size_t limit)
{
    return id == count + 1 && id < limit;
}

bool stack_log_add_object(struct stack_log *log, const struct record_object *object,
                          const char *tail, size_t tail_bytes)
{
    if (!is_next(object->id, log->object_count, RECORD_MAX_OBJECTS) ||
        object->build_id_bytes > sizeof object->build_id)
        return is_known(object->id, log->object_count);
    APPEND(log->objects, log->object_count,
           (struct stack_log_object){ *object, .path = memory_check(strndup(tail, tail_bytes)) });
    return true;
}

bool stack_log_add_code(struct stack_log *log, const struct record_code *code, const char *tail,
                        size_t tail_bytes)
{
    size_t name_bytes = strnlen(tail, tail_bytes);

    if (!is_next(code->id, log->code_count, RECORD_MAX_CODES) || name_bytes == tail_bytes)
        return is_known(code->id, log->code_count);

    char *file = text_valid(tail + name_bytes + 1, tail_bytes - name_bytes - 1);
    APPEND(log->codes, log->code_count,
           (struct stack_log_code){ text_valid(tail, name_bytes), file,
                                    frame_names_python_kind(file) });
    return true;
}

/* Whether it is none, or a frame of that language. */
static bool leads_to(const struct stack_log *log, uint32_t id, bool is_python)
{
    return !id || (id <= log->frame_count && (log->frames[id - 1].record.code != 0) == is_python);
}

bool stack_log_add_frames(struct stack_log *log, const struct record_frames *frames,
                          const char *tail, size_t tail_bytes)
{
    struct record_frame frame;

    for (size_t i = 0; i < tail_bytes / sizeof frame; i++) {
        memcpy(&frame, tail + i * sizeof frame, sizeof frame);
        if (is_known(frames->first + i, log->frame_count))
            continue;
        if (!is_next(frames->first + i, log->frame_count, RECORD_MAX_FRAMES) ||
            !leads_to(log, frame.caller, frame.code != 0) ||
            !(frame.code ? is_known(frame.code, log->code_count)
                         : is_known(frame.object, log->object_count)))
            return false;
        APPEND(log->frames, log->frame_count, (struct stack_log_frame){ .record = frame });
    }
    return tail_bytes % sizeof frame == 0;
}

bool stack_log_add_stack(struct stack_log *log, const struct record_stack *stack)
{
    if (!is_next(stack->id, log->stack_count, RECORD_MAX_STACKS) ||
        !leads_to(log, stack->python, true) || !leads_to(log, stack->native, false))
        return is_known(stack->id, log->stack_count);
    APPEND(log->stacks, log->stack_count, (struct stack_log_stack){ .record = *stack });
    return true;
}

bool stack_log_update(struct stack_log *log, const struct record_stack_row *totals)
{
    struct stack_log_row *row;

    if (totals->stack > log->stack_count || (totals->launches | totals->total_ns) > INT64_MAX ||
        totals->sampled_launches > totals->launches)
        return false;
    HASH_FIND(hh, log->rows, totals, KEY_BYTES, row);
    if (!row && HASH_COUNT(log->rows) >= RECORD_MAX_STACK_ROWS + PROFILE_MAX_ROWS)
        return false;
    if (!row) {
        row = memory_array(1, sizeof *row);
        row->record = *totals;
        HASH_ADD(hh, log->rows, record, KEY_BYTES, row);
    }
    row->record = *totals;
    return true;
}
