#include "collectors/totals/functions.h"

#include <sys/param.h>

#define MAX_FUNCTIONS (1 << 16)

/* A function is marked while its stale samples exceed its own divided by this. */
#define DOUBT_DIVISOR 10

static uint32_t flags_of(const struct symbol *symbol, const struct module_match *match)
{
    return (match->outcome == MODULE_FOUND
                ? RECORD_FUNCTION_HAS_CUBIN | RECORD_FUNCTION_EXACT_RESOURCES
                : 0) |
           (match->outcome == MODULE_AMBIGUOUS ? RECORD_FUNCTION_AMBIGUOUS : 0) |
           (match->resources.unbounded_stack ? RECORD_FUNCTION_UNBOUNDED_STACK : 0) |
           (match->has_no_stack ? RECORD_FUNCTION_NO_STACK : 0) |
           (symbol->filtered ? RECORD_FUNCTION_FILTERED : 0);
}

/* The stack size comes from the cubin: the record's localMemoryPerThread reads 0 for any stack. */
static void describe(struct function *function, uint32_t id, const struct function_key *key,
                     const struct cubin_resources *cubin)
{
    bool may_have_fewer = key->registers == MODULES_MIN_REGISTERS && cubin->registers;

    function->changed = true;
    function->record = (struct record_function){
        .id = id,
        .device = key->device,
        .cubin_crc = key->cubin_crc,
        .flags = key->flags,
        .registers = may_have_fewer ? MIN(cubin->registers, key->registers) : key->registers,
        .static_shared_bytes = key->static_shared_bytes,
        .stack_bytes = cubin->stack_bytes,
        .barriers = cubin->barriers,
    };
}

/* After a late start, a function has rows before its cubin is found. It keeps its first key. */
static struct function *find_earlier(struct functions *functions, const struct function_key *key,
                                     const struct cubin_resources *cubin)
{
    struct function_key bare = *key;
    struct function *function;

    if (!functions->modules->is_partial || !(key->flags & RECORD_FUNCTION_HAS_CUBIN))
        return NULL;
    bare.cubin_crc = 0;
    bare.flags &= RECORD_FUNCTION_FILTERED;
    TABLE_FIND(functions->table, &bare, function);
    if (function && !(function->record.flags & RECORD_FUNCTION_HAS_CUBIN))
        describe(function, function->record.id, key, cubin);
    return function && function->record.cubin_crc == key->cubin_crc ? function : NULL;
}

static struct function *find_or_add(struct functions *functions, const struct function_key *key,
                                    const struct cubin_resources *cubin)
{
    uint32_t id = HASH_COUNT(functions->table);
    struct function *function;

    TABLE_FIND(functions->table, key, function);
    if (function || (function = find_earlier(functions, key, cubin)) || id == MAX_FUNCTIONS)
        return function;
    TABLE_NEW(functions->table, key, function);
    if (!function)
        return NULL;
    function->unloads_before = functions->modules->unloads;
    describe(function, id, key, cubin);
    return function;
}

static bool fits(const struct function *function, const trace_kernel *kernel, const char *name)
{
    return function && function->key.device == kernel->deviceId &&
           function->key.registers == kernel->registersPerThread &&
           function->key.static_shared_bytes == (uint32_t)kernel->staticSharedMemory &&
           strcmp(function->key.symbol->text, name) == 0;
}

struct function *functions_for(struct functions *functions, const trace_kernel *kernel)
{
    const char *name = kernel->name ? kernel->name : "(unnamed)";
    struct function_memo *memo =
        &functions->memos[((uintptr_t)name / 16 + kernel->deviceId) % FUNCTIONS_MEMO_SLOTS];
    uint64_t generation = functions->modules->generation;

    if (memo->generation == generation && fits(memo->function, kernel, name))
        return memo->function;

    struct symbol *symbol = symbols_intern(functions->stalls->symbols, name);
    if (!symbol)
        return NULL;

    struct module_match match = modules_match(functions->modules, name, kernel->deviceId,
                                              kernel->registersPerThread, kernel->correlationId);
    struct function_key key = {
        .symbol = symbol,
        .cubin_crc = match.crc,
        .device = kernel->deviceId,
        .flags = flags_of(symbol, &match),
        .registers = kernel->registersPerThread,
        .static_shared_bytes = (uint32_t)kernel->staticSharedMemory,
    };
    struct function *function = find_or_add(functions, &key, &match.resources);

    if (function && match.has_moved && !function->has_moved) {
        function->has_moved = true;
        functions_mark(functions, function);
    }
    if (match.is_stable)
        *memo = (struct function_memo){ function, generation };
    return function;
}

struct function_samples functions_samples(struct functions *functions,
                                          const struct function *function)
{
    const struct function_key *key = &function->key;

    if (!(function->record.flags & RECORD_FUNCTION_HAS_CUBIN))
        return (struct function_samples){ key->symbol->stall_samples, key->symbol->stalls_seen_ns };

    const struct stalls *stalls =
        stalls_find(functions->stalls, key->symbol, key->device, function->record.cubin_crc);
    return stalls ? (struct function_samples){ stalls->samples, stalls->record.sampled_ns }
                  : (struct function_samples){ 0 };
}

void functions_mark(struct functions *functions, struct function *function)
{
    uint32_t flags = function->record.flags & ~(uint32_t)RECORD_FUNCTION_SHADOWED;

    if (function->has_moved ||
        function->stale_samples > functions_samples(functions, function).count / DOUBT_DIVISOR)
        flags |= RECORD_FUNCTION_SHADOWED;
    function->changed |= flags != function->record.flags;
    function->record.flags = flags;
}
