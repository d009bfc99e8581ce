#include "analysis/recording/stack_names.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/recording/process_state.h"
#include "analysis/util/memory.h"

#define NO_FILE "<string>"

/* How far a stack's native frames have been followed inwards. */
struct descent {
    struct stack_names *names;
    bool has_python;
    const struct call_frame *frame;
    const struct symbol_file *file; /* of the last frame, kept or not */
    bool was_user;
    bool is_past_user; /* it has entered NVIDIA's code, which calls none of the user's */
};

struct stack_names *stack_names_create(struct process_name **kernels)
{
    struct stack_names *names = memory_array(1, sizeof *names);

    names->kernels = kernels;
    return names;
}

void stack_names_destroy(struct stack_names *names)
{
    HASH_DESTROY(names->files, symbol_file_destroy);
    call_tree_deinit(&names->tree);
    free(names);
}

void stack_names_attach(struct stack_names *names, struct stack_log *log, const char *path)
{
    log->names = names;
    log->path = path;
}

/* From the innermost, up to one that has been named. Returns how many. */
static size_t list_frames(const struct stack_log *log, uint32_t id,
                          struct stack_log_frame *ret[RECORD_MAX_STACK_DEPTH])
{
    size_t count = 0;

    for (; id && count < RECORD_MAX_STACK_DEPTH; id = ret[count++]->record.caller) {
        ret[count] = &log->frames[id - 1];
        if (ret[count]->named)
            return count + 1;
    }
    return count;
}

/* Libraries run code that they write, as Inductor does its launchers. Such code has the file name
 * of `python -c`'s, which is the user's only as long as no file of theirs is above it. */
static enum call_kind kind_of(const struct stack_log_code *code, const struct call_frame *caller)
{
    bool is_generated = strcmp(code->file, NO_FILE) == 0 && caller && caller->user &&
                        strcmp(caller->user->file, NO_FILE) != 0;

    return is_generated ? CALL_LIBRARY : code->kind;
}

static const struct call_frame *name_python(const struct stack_log *log, uint32_t id)
{
    struct stack_log_frame *frames[RECORD_MAX_STACK_DEPTH];
    const struct call_frame *caller = NULL;

    for (size_t i = list_frames(log, id, frames); i-- > 0; caller = frames[i]->named) {
        const struct stack_log_code *code = &log->codes[frames[i]->record.code - 1];

        if (!frames[i]->named)
            frames[i]->named = call_tree_add(
                &log->names->tree,
                (struct call_frame){ caller, kind_of(code, caller), code->function, code->file,
                                     .line = (uint32_t)frames[i]->record.place });
    }
    return caller;
}

static struct symbol_file *symbols_of(const struct stack_log *log, uint32_t id)
{
    struct stack_log_object *object = &log->objects[id - 1];

    if (!object->symbols) {
        char *path = memory_strdup(log->path);

        object->symbols =
            symbol_files_get(&log->names->files, &object->record, object->path, dirname(path));
        free(path);
    }
    return object->symbols;
}

/* nvcc gives a kernel's name to the host function that launches it. A template's is static, so once
 * inlined it has no mangled name; but the stub that it calls is named after it. */
static bool is_kernel(const struct descent *descent, const struct symbol_place *place,
                      const struct symbol_place *callee)
{
    struct process_name *kernel = NULL;

    if (!place->symbol)
        return false;
    HASH_FIND_STR(*descent->names->kernels, place->symbol, kernel);
    return kernel ||
           (callee && callee->symbol && frame_names_is_stub_of(callee->symbol, place->symbol));
}

/* Under Python, code with no lines is taken for a package's. */
static bool is_users(const struct descent *descent, const struct symbol_file *file,
                     const struct symbol_place *place)
{
    if (file->is_library || descent->is_past_user)
        return false;
    if (place->file)
        return !place->is_library_file && place->role != FRAME_LIBRARY;
    return place->symbol && place->role == FRAME_PLAIN && !descent->has_python;
}

static void add(struct descent *descent, enum call_kind kind, const struct symbol_place *place)
{
    descent->frame = call_tree_add(
        &descent->names->tree,
        (struct call_frame){ descent->frame, kind, place->name, place->file, .line = place->line });
}

static void descend(struct descent *descent, const struct symbol_file *file,
                    const struct symbol_place *place, const struct symbol_place *callee)
{
    const struct call_frame *outer = descent->frame;
    bool is_launcher = place->role == FRAME_LAUNCHER || is_kernel(descent, place, callee);
    bool is_user = !is_launcher && is_users(descent, file, place);
    bool is_entry = descent->was_user || file != descent->file;

    if (place->role == FRAME_STARTUP)
        return;
    if (place->role == FRAME_OPERATOR) {
        /* The dispatcher passes a call on several times. */
        if (!outer || outer->kind != CALL_OPERATOR || strcmp(outer->function, place->name) != 0)
            add(descent, CALL_OPERATOR, &(struct symbol_place){ .name = place->name });
    } else if (place->role == FRAME_BACKWARD) {
        add(descent, CALL_BACKWARD, &(struct symbol_place){ .name = place->name });
    } else if (is_user) {
        add(descent, CALL_USER, place);
    } else if (is_entry && !is_launcher && !file->is_plumbing && !descent->is_past_user &&
               (place->symbol || !file->is_library)) {
        add(descent, CALL_LIBRARY, place);
    }
    descent->is_past_user |= is_launcher || (place->role == FRAME_ENTRY && !is_user);
    descent->was_user = is_user;
    descent->file = file;
}

static const struct call_frame *name_stack(const struct stack_log *log,
                                           const struct record_stack *stack)
{
    struct descent descent = { .names = log->names,
                               .has_python = stack->python != 0,
                               .frame = name_python(log, stack->python) };
    struct stack_log_frame *frames[RECORD_MAX_STACK_DEPTH];

    for (size_t i = list_frames(log, stack->native, frames); i-- > 0 && !descent.is_past_user;) {
        struct symbol_file *file = symbols_of(log, frames[i]->record.object);
        const struct symbol_address *address = symbol_file_find(file, frames[i]->record.place);

        /* A stub is in its kernel's object. */
        const struct symbol_place *inner =
            i && frames[i - 1]->record.object == frames[i]->record.object
                ? symbol_file_find(file, frames[i - 1]->record.place)->places
                : NULL;
        for (size_t k = 0; k < address->count; k++)
            descend(&descent, file, &address->places[k],
                    k + 1 < address->count ? &address->places[k + 1] : inner);
    }
    return descent.frame;
}

const struct call_frame *stack_log_frame(const struct stack_log *log, uint32_t id)
{
    struct stack_log_stack *stack = id && id <= log->stack_count ? &log->stacks[id - 1] : NULL;

    if (!stack)
        return NULL;

    /* A stack may come before its kernel, whose host function then passed for the user's. */
    size_t kernels = HASH_COUNT(*log->names->kernels);
    if (!stack->is_named ||
        (stack->kernels_known != kernels && stack->named && stack->named->kind == CALL_USER))
        stack->named = name_stack(log, &stack->record);
    stack->kernels_known = kernels;
    stack->is_named = true;
    return stack->named;
}
