#include "collectors/hooks/parameters.h"

#include <string.h>
#include <sys/param.h>

#define XXH_INLINE_ALL /* so that the program gets no further library */
#include <xxhash.h>

#define MAX_PROBES      32
#define MAX_SHAPES      (2 * RECORD_MAX_SHAPES) /* of one name */
#define MAX_EXTRA_PAIRS 4
#define COMPARED_BITS   4 /* one later launch in 16 */

/* Of one name and shape, or of a name in all of its shapes. */
struct parameter_entry {
    uint64_t key;
    const struct module_parameters *layout; /* or NULL */
    atomic_uint shapes;
    atomic_uint version;
    uint32_t size;
    uint8_t bytes[]; /* the first launch's, and then as many again with the bits that vary */
};

/* As cuLaunchKernel takes them: one or the other. */
struct arguments {
    void **list, **extra;
};

/* One launch's. Those from known on could not be read. */
struct values {
    uint32_t size, known;
    uint8_t bytes[RECORD_MAX_PARAMETER_BYTES];
};

/* By a hash, so that no loop of launches keeps in step with it. */
bool parameters_are_due(const struct launch_table *table, const struct launch_key *key,
                        uint32_t correlation)
{
    uint32_t calls =
        __atomic_load_n(&table->counts->calls[launch_table_slot(table, key)], __ATOMIC_RELAXED);

    return calls <= RECORD_COMPARED_LAUNCHES ||
           XXH3_64bits(&correlation, sizeof correlation) >> (64 - COMPARED_BITS) == 0;
}

static uint64_t key_of_name(const char *name)
{
    return XXH3_64bits(name, strlen(name));
}

static uint64_t key_of_shape(uint64_t name_key, const struct record_shape *shape)
{
    return XXH3_64bits_withSeed(shape, offsetof(struct record_shape, cluster), name_key);
}

/* With a new entry, it takes the first free slot, unless another thread was sooner. */
static struct parameter_entry *find(struct parameters *parameters, uint64_t key,
                                    struct parameter_entry *new_entry)
{
    for (unsigned step = 0; step < MAX_PROBES; step++) {
        _Atomic(struct parameter_entry *) *slot =
            &parameters->slots[(key + step) % PARAMETERS_SLOTS];
        struct parameter_entry *found = *slot;

        if (!found && (!new_entry || atomic_compare_exchange_strong(slot, &found, new_entry)))
            return new_entry;
        if (found->key == key)
            return found;
    }
    return NULL;
}

static void mark_differences(struct parameter_entry *entry, const struct values *values)
{
    uint8_t *varying = entry->bytes + entry->size;
    bool has_changed = false;

    if (values->known >= entry->size && memcmp(entry->bytes, values->bytes, entry->size) == 0)
        return;
    for (uint32_t i = 0; i < entry->size; i++) {
        uint8_t bits = i < values->known ? entry->bytes[i] ^ values->bytes[i] : UINT8_MAX;

        if (bits & ~__atomic_load_n(&varying[i], __ATOMIC_RELAXED)) {
            __atomic_fetch_or(&varying[i], bits, __ATOMIC_RELAXED);
            has_changed = true;
        }
    }
    if (has_changed)
        entry->version++;
}

/* After one failure it adds no more, or an entry could lack its first launches. */
static struct parameter_entry *add(struct parameters *parameters, uint64_t key,
                                   const struct module_parameters *layout,
                                   const struct values *values)
{
    size_t bytes = roundup(sizeof(struct parameter_entry) + 2 * (size_t)values->size,
                           _Alignof(struct parameter_entry));
    size_t at = atomic_fetch_add(&parameters->used_bytes, bytes);
    struct parameter_entry *entry = NULL;

    if (at + bytes <= PARAMETERS_ARENA_BYTES) {
        entry = (void *)(parameters->arena + at);
        entry->key = key;
        entry->layout = layout;
        entry->version = 1;
        entry->size = values->size;
        memcpy(entry->bytes, values->bytes, values->known);
        mark_differences(entry, values);
        entry = find(parameters, key, entry);
    }
    if (!entry)
        parameters->is_full = true;
    return entry;
}

/* Returns how many of the wanted bytes it has. */
static uint32_t read_buffer(void **extra, uint32_t wanted, uint8_t *ret)
{
    const void *buffer = NULL;
    const size_t *size = NULL;

    for (size_t pair = 0; extra[2 * pair] != CU_LAUNCH_PARAM_END; pair++) {
        if (pair < MAX_EXTRA_PAIRS && extra[2 * pair] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            buffer = extra[2 * pair + 1];
        else if (pair < MAX_EXTRA_PAIRS && extra[2 * pair] == CU_LAUNCH_PARAM_BUFFER_SIZE)
            size = extra[2 * pair + 1];
        else
            return 0;
    }
    if (!buffer || !size)
        return 0;
    memcpy(ret, buffer, MIN(wanted, *size));
    return (uint32_t)MIN(wanted, *size);
}

static uint32_t end_of(struct cubin_parameter parameter)
{
    return MIN((uint32_t)parameter.offset + parameter.size, RECORD_MAX_PARAMETER_BYTES);
}

static void read_values(const struct module_parameters *layout, struct arguments arguments,
                        struct values *ret)
{
    uint32_t count = layout ? layout->count : 0;

    ret->size = count ? end_of(layout->items[count - 1]) : 0;
    ret->known = 0;
    if (count && !arguments.list && arguments.extra)
        ret->known = read_buffer(arguments.extra, ret->size, ret->bytes);
    for (uint32_t i = 0; i < count && arguments.list && arguments.list[i]; i++) {
        struct cubin_parameter parameter = layout->items[i];

        memset(ret->bytes + ret->known, 0, parameter.offset - ret->known);
        ret->known = end_of(parameter);
        memcpy(ret->bytes + parameter.offset, arguments.list[i], ret->known - parameter.offset);
    }
}

static void note(struct parameters *parameters, struct modules *modules, const char *name,
                 const struct record_shape *shape, struct arguments arguments)
{
    struct values values;

    if (!name) {
        parameters->has_unread_launches = true;
        return;
    }

    uint64_t key = key_of_name(name);
    struct parameter_entry *all = find(parameters, key, NULL);
    if (!all && parameters->is_full)
        return;

    const struct module_parameters *layout = all ? all->layout : modules_parameters(modules, name);
    read_values(layout, arguments, &values);
    if ((!all && !(all = add(parameters, key, layout, &values))) || !all->size)
        return;
    mark_differences(all, &values);

    key = key_of_shape(key, shape);

    struct parameter_entry *own = find(parameters, key, NULL);
    if (!own && !parameters->is_full && all->shapes < MAX_SHAPES) {
        all->shapes++;
        own = add(parameters, key, layout, &values);
    }
    if (own)
        mark_differences(own, &values);
}

void parameters_note_launch(struct parameters *parameters, struct modules *modules,
                            const CUpti_CallbackData *data, const struct record_shape *shape)
{
    /* The arguments of cuLaunchKernel begin alike, and have one more. */
    const cuLaunchCooperativeKernel_params *cooperative = data->functionParams;
    struct arguments arguments = { .list = cooperative->kernelParams };

    if (!arguments.list && !strstr(data->functionName, "Cooperative"))
        arguments.extra = ((const cuLaunchKernel_params *)data->functionParams)->extra;
    note(parameters, modules, data->symbolName, shape, arguments);
}

void parameters_note_configured(struct parameters *parameters, struct modules *modules,
                                const CUpti_CallbackData *data, const struct record_shape *shape)
{
    const cuLaunchKernelEx_params *call = data->functionParams;

    /* A kernel can change the parameters of such a node, out of any callback's sight. */
    for (unsigned i = 0; call->config && call->config->attrs && i < call->config->numAttrs; i++)
        if (call->config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE)
            parameters->has_unread_nodes = true;
    note(parameters, modules, data->symbolName, shape,
         (struct arguments){ call->kernelParams, call->extra });
}

void parameters_of_row(struct parameters *parameters, const char *name,
                       const struct record_row *row, struct parameters_copy *ret)
{
    uint64_t key = key_of_name(name);
    const struct parameter_entry *entry =
        find(parameters, row->folded ? key : key_of_shape(key, &row->shape), NULL);

    ret->version = 0;
    ret->tail_bytes = 0;
    if (!entry || !entry->size || parameters->has_unread_launches ||
        (parameters->has_unread_nodes && (row->graph_launches || row->untraced_graph_launches)))
        return;
    ret->version = entry->version;
    ret->tail_bytes = 2 * (size_t)entry->size;
    for (size_t i = 0; i < ret->tail_bytes; i++)
        ret->tail[i] = __atomic_load_n(&entry->bytes[i], __ATOMIC_RELAXED);
}
