#include "analysis/model/callers.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/model/call_sites.h"
#include "analysis/model/function_groups.h"
#include "analysis/util/hash.h"
#include "analysis/util/memory.h"
#include "analysis/util/text.h"

#define NAME_CHARS 120

/* A frame of the new tree, while its time is summed. */
struct tally {
    struct caller caller;
    const struct function_group *group; /* the latest to have launched within it */
    uint64_t group_ns, top_ns;
    size_t size; /* with those within it */
    size_t next; /* where its next child goes in the list */
};

struct builder {
    struct call_tree *tree;
    enum callers_order order;
    struct tally *tallies; /* by the frame's id */
    size_t count;
    const struct call_frame **ends; /* as by_stack */
};

static size_t slot_of(const struct call_frame *stack)
{
    return stack ? (size_t)stack->id + 1 : 0;
}

static uint64_t hash_text(uint64_t seed, const char *text)
{
    return text ? hash_bytes(seed, text, strlen(text) + 1) : seed;
}

static const struct call_frame *add(struct builder *builder, const struct call_frame *outer,
                                    struct call_frame frame, int kind)
{
    frame.caller = outer;

    const struct call_frame *added = call_tree_add(builder->tree, frame);
    if (builder->count == builder->tree->count)
        return added;

    uint64_t id = outer ? builder->tallies[outer->id].caller.id : builder->order;
    id = hash_text(hash_bytes(id, &frame.line, sizeof frame.line), frame.function);
    APPEND(builder->tallies, builder->count,
           (struct tally){ .caller = { added, hash_text(id, frame.file) | 1, .kind = kind } });
    return added;
}

static const struct call_frame *add_words(struct builder *builder, const struct call_frame *outer,
                                          const char *words, int kind)
{
    return add(builder, outer, (struct call_frame){ .kind = CALL_LIBRARY, .function = words },
               kind);
}

/* A line may hold a lambda or a comprehension, which is a function of its own. */
static const struct call_frame *add_line(struct builder *builder, const struct call_frame *outer,
                                         const struct call_frame *stack)
{
    const struct call_frame *line = stack->user ? stack->user : stack->package;

    if (!line)
        return add_words(builder, outer, "(no line of the program's own)", CALLER_UNKNOWN);
    while (line->file && line->caller && line->caller->line == line->line && line->caller->file &&
           strcmp(line->caller->file, line->file) == 0)
        line = line->caller;
    return add(builder, outer, *line, CALLER_CODE);
}

static const struct call_frame *add_operator(struct builder *builder,
                                             const struct call_frame *outer,
                                             const struct call_frame *stack)
{
    const struct call_frame frame = {
        .kind = stack->operator_name ? CALL_OPERATOR : CALL_BACKWARD,
        .function = stack->operator_name ? stack->operator_name : stack->backward,
    };

    if (frame.function)
        return add(builder, outer, frame, CALLER_CODE);
    return outer ? outer : add_words(builder, NULL, "(no operator)", CALLER_UNKNOWN);
}

/* Installed Python has several of these between any two calls that a reader would know. */
static bool is_wrapper(const struct call_frame *frame)
{
    static const char names[] = "?(*.)@(_*|<*|wrapper|wrapped*|inner|decorate_*)?(.*)";

    return (frame->kind == CALL_LIBRARY || frame->kind == CALL_PACKAGE) && frame->file &&
           !strstr(frame->function, "::") && fnmatch(names, frame->function, FNM_EXTMATCH) == 0;
}

static const struct call_frame *add_stack(struct builder *builder, const struct call_frame *stack)
{
    const struct call_frame *frames[CALL_TREE_MOST_DEPTH], *end = NULL;
    size_t count = 0;

    for (const struct call_frame *frame = stack; frame; frame = frame->caller) {
        if (frame == stack->package || !is_wrapper(frame))
            frames[count++] = frame;
    }
    while (count-- > 0)
        end = add(builder, end, *frames[count], CALLER_CODE);
    return end;
}

static const struct call_frame *end_of(struct builder *builder, const struct call_frame *stack)
{
    const struct call_frame **end = &builder->ends[slot_of(stack)];

    if (*end || !stack)
        return *end ? *end : builder->ends[0];
    if (builder->order == CALLERS_BY_LINE)
        *end = add_operator(builder, add_line(builder, NULL, stack), stack);
    else if (builder->order == CALLERS_BY_OPERATOR)
        *end = add_line(builder, add_operator(builder, NULL, stack), stack);
    else
        *end = add_stack(builder, stack);
    return *end = *end ? *end : builder->ends[0];
}

static void add_row(struct builder *builder, const struct profile *profile,
                    const struct function_group *group, const struct profile_kernel *kernel)
{
    struct call_share *shares = NULL;
    size_t count = 0;

    call_sites_add_row(kernel, &shares, &count);
    for (const struct call_share *share = shares; share < shares + count; share++) {
        const struct call_frame *frame = end_of(builder, share->frame);

        if (builder->order == CALLERS_TO_KERNELS)
            frame = add_words(builder, frame, profile->functions[kernel->function].label,
                              CALLER_KERNEL);
        for (; frame; frame = frame->caller) {
            struct tally *tally = &builder->tallies[frame->id];

            tally->caller.launches += share->launches;
            tally->caller.total_ns += share->total_ns;
            tally->group_ns = share->total_ns + (tally->group == group ? tally->group_ns : 0);
            tally->group = group;
            if (tally->caller.top && tally->group_ns <= tally->top_ns)
                continue;
            tally->top_ns = tally->group_ns;
            tally->caller.top = &profile->kernels[group->rows[0]];
        }
    }
    free(shares);
}

static int compare_tallies(const void *left, const void *right)
{
    const struct caller *a = &((const struct tally *)left)->caller;
    const struct caller *b = &((const struct tally *)right)->caller;

    int order = THEN(ORDER(a->frame->depth, b->frame->depth), ORDER(b->total_ns, a->total_ns));

    order = THEN(order, strcmp(a->frame->function, b->frame->function));
    return THEN(order, ORDER(a->frame->line, b->frame->line));
}

/* Leaves out those that launched nothing. Returns 1 + each one's index, which the caller frees. */
static size_t *list_in_order(struct callers *callers, struct builder *builder)
{
    struct tally *tallies = builder->tallies;
    struct tally **sorted =
        memory_sorted(tallies, builder->count, sizeof *tallies, compare_tallies);
    size_t *places = memory_array(builder->count, sizeof *places);

    for (size_t i = builder->count; i-- > 0;) {
        const struct call_frame *outer = tallies[i].caller.frame->caller;

        tallies[i].size += tallies[i].caller.top != NULL;
        if (outer)
            tallies[outer->id].size += tallies[i].size;
    }
    callers->list = memory_array(builder->count, sizeof *callers->list);
    for (size_t i = 0; i < builder->count; i++) {
        struct tally *tally = sorted[i];
        const struct call_frame *frame = tally->caller.frame;
        size_t *next = frame->caller ? &tallies[frame->caller->id].next : &callers->count;

        if (!tally->size)
            continue;
        tally->caller.end = *next + tally->size;
        callers->list[*next] = tally->caller;
        places[frame->id] = tally->next = *next + 1;
        *next = tally->caller.end;
    }
    free((void *)sorted);
    return places;
}

void callers_init(struct callers *callers, const struct profile *profile, enum callers_order order)
{
    size_t slots = profile->frame_count + 1;
    struct builder builder = { &callers->tree, order, .ends = memory_array(slots, sizeof(void *)) };
    struct function_groups groups;

    *callers = (struct callers){ .by_stack = memory_array(slots, sizeof *callers->by_stack) };
    builder.tallies = memory_array(1, sizeof *builder.tallies);
    builder.ends[0] = add_words(&builder, NULL, "(caller not known)", CALLER_UNKNOWN);
    function_groups_init_by_name(&groups, profile);
    for (struct function_group *group = groups.list; group < groups.list + groups.count; group++) {
        for (size_t i = 0; i < group->row_count; i++)
            add_row(&builder, profile, group, &profile->kernels[group->rows[i]]);
    }

    size_t *places = list_in_order(callers, &builder);
    for (size_t i = 0; i < slots; i++)
        callers->by_stack[i] = builder.ends[i] ? places[builder.ends[i]->id] : 0;
    function_groups_deinit(&groups);
    free(places);
    free((void *)builder.ends);
    free(builder.tallies);
}

void callers_deinit(struct callers *callers)
{
    call_tree_deinit(&callers->tree);
    free(callers->list);
    free(callers->by_stack);
    *callers = (struct callers){ 0 };
}

bool callers_are_known(const struct profile *profile)
{
    return profile->frame_count > 0;
}

bool callers_have_operators(const struct profile *profile)
{
    for (size_t i = 0; i < profile->frame_count; i++) {
        if (profile->frames[i]->operator_name)
            return true;
    }
    return false;
}

bool callers_lack_lines(const struct profile *profile)
{
    bool has_any = false;

    for (size_t i = 0; i < profile->frame_count; i++) {
        if (profile->frames[i]->kind == CALL_USER && !profile->frames[i]->file)
            return true;
        has_any |= profile->frames[i]->file != NULL;
    }
    return !has_any;
}

size_t callers_find(const struct callers *callers, uint64_t id)
{
    size_t index = 0;

    while (index < callers->count && callers->list[index].id != id)
        index++;
    return index;
}

bool callers_hold(const struct callers *callers, size_t index, const struct call_frame *stack)
{
    size_t place = callers->by_stack[slot_of(stack)];

    return index < callers->count && place > index && place <= callers->list[index].end;
}

struct phrase caller_name(const struct caller *caller)
{
    const char *function = caller->frame->function;

    if (caller->frame->file)
        return call_frame_place(caller->frame);
    return phrase_printf("%.*s", (int)text_prefix_bytes(function, NAME_CHARS), function);
}

const char *caller_detail(const struct caller *caller)
{
    return caller->frame->file ? caller->frame->function : "";
}
