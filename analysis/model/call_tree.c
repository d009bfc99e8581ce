#include "analysis/model/call_tree.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "analysis/util/hash.h"
#include "analysis/util/memory.h"
#include "analysis/util/text.h"

/* So that the line and what follows it still fit a phrase. */
#define NAME_CHARS     36
#define OPERATOR_CHARS 60

const char *const call_kind_names[CALL_KIND_COUNT] = { "user", "library", "operator", "backward",
                                                       "package" };

struct call_node {
    uint64_t key;
    struct call_frame frame;
    UT_hash_handle hh;
    char text[];
};

void call_frame_link(struct call_frame *frame, uint32_t id)
{
    const struct call_frame *outer = frame->caller ? frame->caller : &(struct call_frame){ 0 };
    bool is_backward = frame->kind == CALL_BACKWARD;

    frame->id = id;
    frame->depth = frame->caller ? outer->depth + 1 : 0;
    frame->user = frame->kind == CALL_USER ? frame : outer->user;
    frame->package = frame->kind == CALL_PACKAGE ? frame
                     : frame->kind == CALL_USER  ? NULL
                                                 : outer->package;
    frame->backward = is_backward ? frame->function : outer->backward;
    frame->operator_name = frame->kind == CALL_OPERATOR ? frame->function
                           : is_backward                ? NULL
                                                        : outer->operator_name;
}

static struct phrase cut(const char *name, size_t chars)
{
    size_t bytes = text_prefix_bytes(name, chars);

    return phrase_printf("%.*s%s", (int)bytes, name, name[bytes] ? ".." : "");
}

struct phrase call_frame_place(const struct call_frame *frame)
{
    if (!frame->file)
        return cut(frame->function, NAME_CHARS);
    return frame->line
               ? phrase_printf("%s:%u", cut(basename(frame->file), NAME_CHARS).text, frame->line)
               : cut(basename(frame->file), NAME_CHARS);
}

struct phrase call_site_place(const struct call_frame *stack)
{
    return stack && stack->user ? call_frame_place(stack->user) : (struct phrase){ "" };
}

struct phrase call_site_operator(const struct call_frame *stack)
{
    struct phrase name = { "" };

    if (stack && stack->operator_name)
        name = cut(stack->operator_name, OPERATOR_CHARS);
    if (stack && stack->backward)
        phrase_join(&name, " in ", cut(stack->backward, OPERATOR_CHARS).text);
    return name;
}

struct phrase call_site_text(const struct call_frame *stack)
{
    struct phrase text = call_site_place(stack), operation = call_site_operator(stack);

    if (stack && stack->package)
        phrase_join(&text, " > ", call_frame_place(stack->package).text);
    if (*operation.text)
        phrase_join(&text, " > ", operation.text);
    return text;
}

void call_tree_deinit(struct call_tree *tree)
{
    HASH_DESTROY(tree->nodes, free);
    free((void *)tree->frames);
}

const struct call_frame *call_tree_add(struct call_tree *tree, struct call_frame frame)
{
    const uint32_t numbers[] = { frame.caller ? frame.caller->id + 1 : 0, frame.kind, frame.line };
    size_t function_bytes = strlen(frame.function) + 1;
    size_t file_bytes = frame.file ? strlen(frame.file) + 1 : 0;
    uint64_t key =
        hash_bytes(hash_bytes(0, numbers, sizeof numbers), frame.function, function_bytes);
    struct call_node *node;

    key = frame.file ? hash_bytes(key, frame.file, file_bytes) : key;
    HASH_FIND(hh, tree->nodes, &key, sizeof key, node);
    if (node)
        return &node->frame;
    if (tree->count == CALL_TREE_MOST_FRAMES ||
        (frame.caller && frame.caller->depth + 1 == CALL_TREE_MOST_DEPTH))
        return frame.caller;

    node = memory_array(1, sizeof *node + function_bytes + file_bytes);
    node->key = key;
    node->frame = frame;
    node->frame.function = memcpy(node->text, frame.function, function_bytes);
    if (frame.file)
        node->frame.file = memcpy(node->text + function_bytes, frame.file, file_bytes);
    call_frame_link(&node->frame, (uint32_t)tree->count);
    HASH_ADD(hh, tree->nodes, key, sizeof key, node);
    APPEND(tree->frames, tree->count, &node->frame);
    return &node->frame;
}
