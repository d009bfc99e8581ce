#include "collectors/stacks/unwind.h"

#include <pthread.h>
#include <string.h>
#include <sys/param.h>

#include "collectors/stacks/mix.h"

#define PROBES 4

/* Under `ulimit -s unlimited` the main stack's bounds take in other mappings, such as a coroutine's
 * stack, and the holes between them. The kernel keeps more than this free below the stack's top. */
#define MOST_USED_BYTES (64 << 20)

/* Arm may sign a return address, in the bits above these. */
#ifdef __aarch64__
#define ADDRESS_MASK ((UINT64_C(1) << 48) - 1)
#else
#define ADDRESS_MASK UINTPTR_MAX
#endif

struct walk {
    struct safe_reader *reader;
    uintptr_t pc, sp, fp;
    uintptr_t pc_at; /* where pc was read from; or 0 */
};

static _Thread_local struct {
    bool is_asked;
    uintptr_t low, high; /* where its stack's words may be */
} own;

static void ask_for_bounds(void)
{
    pthread_attr_t attributes;
    void *start;
    size_t size;

    own.is_asked = true;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    if (pthread_attr_getstack(&attributes, &start, &size) == 0) {
        own.high = (uintptr_t)start + size;
        own.low = own.high - MIN(size, MOST_USED_BYTES);
    }
    pthread_attr_destroy(&attributes);
}

/* A coroutine runs on a stack of its own, whose bounds are not known. */
static bool is_in_use(uintptr_t address)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);

    return own.low <= here && here < address && address < own.high && address % sizeof address == 0;
}

__attribute__((no_sanitize_address)) uintptr_t unwind_peek(uintptr_t address)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return is_in_use(address) ? *(const uintptr_t *)address : 0;
}

/* 0 if it cannot be read. */
static uintptr_t word_at(struct walk *walk, uintptr_t address)
{
    if (is_in_use(address))
        return unwind_peek(address);
    return safe_read_number(walk->reader, address, sizeof(uintptr_t));
}

/* 0 if it is not known. */
static uintptr_t evaluate(struct walk *walk, struct cfi_address address, uintptr_t cfa)
{
    uintptr_t bases[] = { [CFI_FROM_CFA] = cfa,
                          [CFI_FROM_SP] = walk->sp,
                          [CFI_FROM_FP] = walk->fp,
                          [CFI_THROUGH_FP] = walk->fp };
    uintptr_t at = bases[address.base] ? bases[address.base] + (uintptr_t)address.offset : 0;

    return address.base == CFI_THROUGH_FP ? word_at(walk, at) : at;
}

static bool step(struct walk *walk, const struct cfi_rule *rule)
{
    uintptr_t cfa = evaluate(walk, rule->cfa, 0);

    if (cfa <= walk->sp)
        return false;
    walk->pc_at = evaluate(walk, rule->return_address, cfa);
    walk->pc = word_at(walk, walk->pc_at) & ADDRESS_MASK;
    if (rule->frame_pointer.base != CFI_UNCHANGED)
        walk->fp = word_at(walk, evaluate(walk, rule->frame_pointer, cfa));
    walk->sp = cfa;
    return walk->pc != 0;
}

static const struct unwind_rule *rule_at(struct unwinder *unwinder, const struct walk *walk)
{
    struct unwind_rule *rule = NULL;

    for (uint64_t probe = 0, hash = mix(0, walk->pc); probe < PROBES; probe++) {
        rule = &unwinder->rules[(hash + probe) % UNWIND_RULE_SLOTS];
        if (!rule->pc || rule->unloads != unwinder->objects.unloads)
            break;
        if (rule->pc == walk->pc)
            return rule;
    }

    /* A call may be its function's last instruction. */
    uintptr_t call = walk->pc - 1;
    const struct object *object = objects_find(&unwinder->objects, walk->reader, call);
    *rule = (struct unwind_rule){
        .pc = walk->pc,
        .cfi = cfi_find(walk->reader, object ? object->eh_frame_hdr : 0, call),
        .object = object ? object->record.id : 0,
        .unloads = unwinder->objects.unloads,
    };
    return rule;
}

__attribute__((noinline, no_sanitize_address)) size_t
unwind(struct unwinder *unwinder, struct safe_reader *reader, uintptr_t stop,
       struct record_frame ret[RECORD_MAX_STACK_DEPTH])
{
    struct walk walk = { .reader = reader,
                         .pc = (uintptr_t)__builtin_return_address(0) & ADDRESS_MASK,
                         .sp = (uintptr_t)__builtin_dwarf_cfa(),
                         .fp = *(const uintptr_t *)__builtin_frame_address(0) };
    size_t count = 0;

    if (!own.is_asked)
        ask_for_bounds();
    memset(unwinder->returns, 0, sizeof unwinder->returns);
    for (size_t steps = 0; steps < RECORD_MAX_STACK_DEPTH; steps++) {
        const struct unwind_rule *rule = rule_at(unwinder, &walk);
        const struct object *object = &unwinder->objects.by_id[rule->object];

        if (!rule->object || (object->start <= stop && stop < object->end))
            break;
        if (!object->is_plumbing && count < UNWIND_RETURNS)
            unwinder->returns[count] = walk.pc_at;
        if (!object->is_plumbing)
            ret[count++] = (struct record_frame){ .object = (uint16_t)rule->object,
                                                  .place = walk.pc - object->bias };
        if (!step(&walk, &rule->cfi))
            break;
    }
    return count;
}
