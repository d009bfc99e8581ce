#include "collectors/stacks/python.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>

#include "collectors/stacks/mix.h"
#include "collectors/stacks/python_lines.h"

#define AUTOGRAD_THREAD "pt_autograd"
#define AUTOGRAD_FOLDER "/torch/autograd/"

#define TAG_BITS      3 /* of a frame's reference to its code, from 3.14 */
#define UNIT_BYTES    2 /* of bytecode */
#define STRING_PACKED 3 /* bits of a string's state, counted from the first of its kind */
#define STRING_ASCII  4

/* Offsets of fields; an optional one is 0 in a version that lacks it. */
struct python_layout {
    uint8_t minor, is_free_threaded;
    uint8_t frame_copy, code_copies, copies_entries; /* where each thread has its own bytecode */
    uint8_t thread_cframe, thread_frame;
    uint8_t frame_caller, frame_code, frame_instruction, frame_owner, last_python_owner;
    uint8_t code_name, code_file, code_first_line, code_line_table, code_version;
    uint8_t code_first_traceable, code_instructions;
    uint8_t type, length, bytes_data, string_state, string_kind_bit, ascii_data, compact_data;
};

static const struct python_layout layouts[] = {
#include "collectors/stacks/python_layouts.h"
};

/* One call's surroundings. */
struct reading {
    struct python *python;
    const struct python_layout *layout;
    struct safe_reader *reader;
    struct stack_table *table;
};

void python_init(struct python *python)
{
    const char *(*get_version)(void) = (const char *(*)(void))dlsym(RTLD_DEFAULT, "Py_GetVersion");
    const char *version = get_version ? get_version() : "";
    unsigned long minor = strncmp(version, "3.", 2) == 0 ? strtoul(version + 2, NULL, 10) : 0;
    bool is_free_threaded = strstr(version, "free-threading") != NULL;

    python->is_initialized = (int (*)(void))dlsym(RTLD_DEFAULT, "Py_IsInitialized");
    python->this_thread = (void *(*)(void))dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState");
    python->code_type = (uintptr_t)dlsym(RTLD_DEFAULT, "PyCode_Type");
    python->string_type = (uintptr_t)dlsym(RTLD_DEFAULT, "PyUnicode_Type");
    dlerror(); /* so that the program does not take it for its own */
    if (!python->is_initialized || !python->this_thread || !python->code_type)
        return;
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++)
        if (layouts[i].minor == minor && layouts[i].is_free_threaded == is_free_threaded)
            python->layout = &layouts[i];
}

static uintptr_t pointer_at(const struct reading *in, uintptr_t object, size_t offset)
{
    return safe_read_number(in->reader, object + offset, sizeof(void *));
}

static uint64_t field_of(const uint8_t *copy, size_t offset, size_t size)
{
    uint64_t value = 0;

    memcpy(&value, copy + offset, size);
    return value;
}

/* Up to its last field that is read, because the object may end a mapping. */
static size_t code_bytes(const struct python_layout *layout)
{
    return MAX(layout->code_instructions, layout->code_line_table + sizeof(void *));
}

static const uint8_t *code_copy(const struct reading *in, size_t index)
{
    return in->python->code_copies + index * code_bytes(in->layout);
}

/* A byte that a path could not decode stands as a lone surrogate, and is given back. */
static char *put_utf8(char *out, uint32_t point)
{
    static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
    bool is_byte = point < 0x80 || (point >= 0xdc80 && point <= 0xdcff);
    int more = is_byte ? 0 : 1 + (point >= 0x800) + (point >= 0x10000);

    *out++ = (char)(leads[more] | point >> 6 * more);
    while (more-- > 0)
        *out++ = (char)(0x80 | (point >> 6 * more & 0x3f));
    return out;
}

/* Returns where its NUL is; or NULL. */
static char *read_string(const struct reading *in, uintptr_t string, char *out)
{
    const struct python_layout *layout = in->layout;
    uint64_t state =
        safe_read_number(in->reader, string + layout->string_state, 2) >> layout->string_kind_bit;
    uint64_t length = pointer_at(in, string, layout->length), width = state & 7;
    struct safe_cursor data = {
        .reader = in->reader,
        .at = string + (state >> STRING_ASCII & 1 ? layout->ascii_data : layout->compact_data),
    };

    if (pointer_at(in, string, layout->type) != in->python->string_type ||
        !(state >> STRING_PACKED & 1))
        return NULL;
    for (size_t i = 0; i < MIN(length, PYTHON_MOST_CHARS); i++)
        out = put_utf8(out, (uint32_t)safe_cursor_next(&data, width));
    *out = '\0';
    return data.failed ? NULL : out;
}

static struct record_frame describe(const struct reading *in, const uint8_t *code, uint64_t unit)
{
    const struct python_layout *layout = in->layout;
    char *text = in->python->text;
    char *end = read_string(in, field_of(code, layout->code_name, sizeof(void *)), text);
    uintptr_t table = field_of(code, layout->code_line_table, sizeof(void *));
    struct python_lines lines = {
        .cursor = { .reader = in->reader, .at = table + layout->bytes_data },
        .bytes = pointer_at(in, table, layout->length),
        .first_line = (int32_t)field_of(code, layout->code_first_line, sizeof(int)),
    };

    end = end ? read_string(in, field_of(code, layout->code_file, sizeof(void *)), end + 1) : NULL;
    if (!end)
        return (struct record_frame){ 0 };
    return (struct record_frame){
        .code = (uint16_t)stack_table_code(in->table, text, (size_t)(end - text)),
        .place = layout->minor == 10 ? python_lines_find_310(lines, unit * UNIT_BYTES)
                                     : python_lines_find(lines, unit),
    };
}

/* A code object may have been freed and its address used again, so the key holds more than that. */
static struct record_frame frame_of(const struct reading *in, size_t index)
{
    const struct python_layout *layout = in->layout;
    const uint8_t *code = code_copy(in, index);
    uintptr_t address = (uintptr_t)in->python->code_objects[index].iov_base;
    uint64_t unit = in->python->instructions[index];
    const uint8_t pointers[] = { layout->code_name, layout->code_file, layout->code_line_table };
    uint64_t key = mix(mix(address, 0), unit);

    if (layout->code_instructions)
        unit = (unit - address - layout->code_instructions) / UNIT_BYTES;
    /* It is still being set up, or is the interpreter's own. */
    if ((int32_t)unit < 0 || (layout->code_first_traceable &&
                              unit < field_of(code, layout->code_first_traceable, sizeof(int))))
        return (struct record_frame){ 0 };
    for (size_t i = 0; i < sizeof pointers; i++)
        key = mix(key, field_of(code, pointers[i], sizeof(void *)));
    key = mix(key, field_of(code, layout->code_first_line, sizeof(int)));
    if (layout->code_version)
        key = mix(key, field_of(code, layout->code_version, sizeof(uint32_t)));

    struct python_line *line = &in->python->lines[key % PYTHON_LINE_SLOTS];
    if (line->key != key)
        *line = (struct python_line){ key, describe(in, code, (uint32_t)unit) };
    return line->frame;
}

/* Its index, in 3.10; and then its address, as if the thread ran the code object's own bytecode. */
static uint64_t instruction_of(const struct reading *in, uintptr_t frame, uintptr_t code)
{
    const struct python_layout *layout = in->layout;
    uint64_t instruction =
        safe_read_number(in->reader, frame + layout->frame_instruction,
                         layout->code_instructions ? sizeof(void *) : sizeof(int));
    uint64_t copy = layout->frame_copy
                        ? safe_read_number(in->reader, frame + layout->frame_copy, sizeof(int))
                        : 0;

    if (!copy)
        return instruction;
    return instruction + code + layout->code_instructions -
           pointer_at(in, pointer_at(in, code, layout->code_copies),
                      layout->copies_entries + copy * sizeof(void *));
}

/* Notes each frame's code object and instruction. */
static size_t walk(const struct reading *in, uintptr_t thread, size_t most)
{
    const struct python_layout *layout = in->layout;
    uintptr_t holder =
        layout->thread_cframe ? pointer_at(in, thread, layout->thread_cframe) : thread;
    uintptr_t frame = pointer_at(in, holder, layout->thread_frame);
    size_t count = 0;

    for (size_t steps = 0; frame && count < most && steps < 2 * most; steps++) {
        bool is_shim =
            layout->frame_owner && safe_read_number(in->reader, frame + layout->frame_owner, 1) >
                                       layout->last_python_owner;
        uintptr_t code = pointer_at(in, frame, layout->frame_code) & ~(uintptr_t)TAG_BITS;

        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        in->python->code_objects[count] = (struct iovec){ (void *)code, code_bytes(layout) };
        in->python->instructions[count] = instruction_of(in, frame, code);
        count += !is_shim;
        frame = pointer_at(in, frame, layout->frame_caller);
    }
    return count;
}

static size_t read_thread(const struct reading *in, uintptr_t thread, struct record_frame *ret,
                          size_t most)
{
    struct python *python = in->python;
    size_t found = thread ? walk(in, thread, most) : 0, count = 0;

    if (found)
        found = safe_read_parts(in->reader, python->code_objects, found, python->code_copies) /
                code_bytes(in->layout);
    for (size_t i = 0; i < found; i++) {
        if (field_of(code_copy(in, i), in->layout->type, sizeof(void *)) != python->code_type)
            break;
        ret[count] = frame_of(in, i);
        count += ret[count].code != 0;
    }
    return count;
}

static bool is_autograd_thread(void)
{
    char name[16] = "";

    prctl(PR_GET_NAME, name);
    return strncmp(name, AUTOGRAD_THREAD, strlen(AUTOGRAD_THREAD)) == 0;
}

size_t python_frames(struct python *python, struct safe_reader *reader, struct stack_table *table,
                     struct record_frame ret[RECORD_MAX_STACK_DEPTH])
{
    const struct reading in = { python, python->layout, reader, table };

    if (!python->layout || !python->is_initialized())
        return 0;

    uintptr_t thread = (uintptr_t)python->this_thread();
    size_t own = read_thread(&in, thread, ret, RECORD_MAX_STACK_DEPTH);
    if (!is_autograd_thread()) {
        python->latest_thread = own ? thread : python->latest_thread;
        return own;
    }

    size_t more = read_thread(&in, python->latest_thread, ret + own, RECORD_MAX_STACK_DEPTH - own);
    const char *name = more ? table->codes[ret[own].code].text : NULL;
    return name && strstr(name + strlen(name) + 1, AUTOGRAD_FOLDER) ? own + more : own;
}
