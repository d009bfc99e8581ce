#include "collectors/inject/serialize_stacks.h"

#include <sys/param.h>
#include <sys/stat.h>

#include "collectors/record/clock.h"

#define FRAMES_PER_RECORD 4096

static struct record_object examine(const struct object *object)
{
    struct record_object record = object->record;
    struct stat file;

    if (!record.build_id_bytes && stat(object->path, &file) == 0) {
        record.file_bytes = (uint64_t)file.st_size;
        record.modified_ns =
            (uint64_t)file.st_mtim.tv_sec * CLOCK_S + (uint64_t)file.st_mtim.tv_nsec;
    }
    return record;
}

static void add_objects(struct recorder *recorder, struct written_stacks *written,
                        const struct objects *objects, uint32_t count)
{
    while (written->objects < count) {
        uint32_t id = ++written->objects;
        const struct object *object = &objects->by_id[id];

        if (id > written->examined)
            written->examined_objects[written->examined = id] = examine(object);
        recorder_add(recorder, RECORD_OBJECT, &written->examined_objects[id], sizeof object->record,
                     object->path, strlen(object->path));
    }
}

void serialize_stacks(struct recorder *recorder, struct written_stacks *written,
                      const struct stacks *stacks, struct stack_totals *totals)
{
    const struct stack_table *table = &stacks->table;
    /* In this order, so that whatever one of them names is among the next. */
    uint32_t stack_count = table->stack_count;
    uint32_t frame_count = table->frame_count;
    uint32_t code_count = table->code_count;

    if (recorder->rewriting)
        written->objects = written->codes = written->frames = written->stacks = 0;
    add_objects(recorder, written, &stacks->unwinder.objects, stacks->unwinder.objects.count);
    while (written->codes < code_count) {
        struct record_code code = { .id = ++written->codes };

        recorder_add(recorder, RECORD_CODE, &code, sizeof code, table->codes[code.id].text,
                     table->codes[code.id].bytes);
    }
    while (written->frames < frame_count) {
        struct record_frames frames = { .first = written->frames + 1 };
        uint32_t count = MIN(frame_count - written->frames, FRAMES_PER_RECORD);

        recorder_add(recorder, RECORD_FRAMES, &frames, sizeof frames, &table->frames[frames.first],
                     count * sizeof *table->frames);
        written->frames += count;
    }
    while (written->stacks < stack_count)
        recorder_add(recorder, RECORD_STACK, &table->stacks[++written->stacks],
                     sizeof *table->stacks, NULL, 0);
    TABLE_EACH(total, totals->table) {
        if (total->changed || recorder->rewriting)
            recorder_add(recorder, RECORD_STACK_ROW, &total->record, sizeof total->record, NULL, 0);
        total->changed = false;
    }
}
