#include "collectors/hooks/modules.h"

#include <sys/param.h>
#include <utlist.h>

#define XXH_INLINE_ALL /* so that the program gets no further library */
#include <xxhash.h>

#include "collectors/record/parameters.h"
#include "collectors/record/table.h"

/* Copies of cubins that have not been launched go to disk past the first, and are not made past the
 * second, which only a full disk or a flood of loads can reach. */
#define SPILL_BYTES (32 << 20)
#define LIMIT_BYTES (512 << 20)

/* Records come within seconds, so a few of the latest are enough. */
#define LIFETIMES 16

struct loaded_cubin {
    uint64_t key; /* the CRC */
    uint64_t cupti_crc;
    uint64_t devices;
    unsigned loads;
    uint64_t unload;            /* the number of its latest; 0 once that no longer matters */
    uint64_t unload_generation; /* just after it */
    bool has_moved;
    unsigned lifetime_count;
    struct lifetime {
        uint64_t from, until;
    } lifetimes[LIFETIMES];
    struct definition *definitions;
    uint8_t *copy;
    size_t size;
    bool launched;
    struct loaded_cubin *next_copied;
    UT_hash_handle hh;
};

struct module {
    uint32_t key; /* CUPTI's id */
    struct loaded_cubin *cubin;
    UT_hash_handle hh;
};

struct kernel_name {
    struct definition {
        struct loaded_cubin *cubin;
        struct cubin_resources resources;
        size_t bucket; /* of the name */
        struct kernel_name *name;
        struct definition *next, *next_in_cubin;
    } * definitions;
    struct module_parameters *parameters; /* or NULL */
    UT_hash_handle hh;
    char text[];
};

void modules_init(struct modules *modules)
{
    pthread_mutex_init(&modules->mutex, NULL);
    modules->latest_time = UINT64_C(1) << 32;
}

/* With the mutex held: a recent correlation id, as a time that does not wrap. */
static uint64_t time_of(struct modules *modules, uint32_t correlation)
{
    return modules->latest_time +
           (uint64_t)(int64_t)(int32_t)(correlation - (uint32_t)modules->latest_time);
}

static uint64_t advance_to(struct modules *modules, uint32_t correlation)
{
    uint64_t time = time_of(modules, correlation);

    modules->latest_time = MAX(modules->latest_time, time);
    return time;
}

void modules_note_correlation(struct modules *modules, uint32_t correlation)
{
    pthread_mutex_lock(&modules->mutex);
    advance_to(modules, correlation);
    pthread_mutex_unlock(&modules->mutex);
}

static uint64_t hash_name(const char *name)
{
    return XXH3_64bits(name, strlen(name));
}

static void define_parameters(struct kernel_name *name, const struct cubin_section *code)
{
    struct cubin_parameter items[RECORD_MAX_PARAMETER_BYTES];
    size_t count = cubin_section_parameters(code, RECORD_MAX_PARAMETER_BYTES, items);
    struct module_parameters *kept = name->parameters;

    if (kept) {
        uint32_t same = 0;

        while (same < MIN(count, kept->count) &&
               memcmp(&items[same], &kept->items[same], sizeof *items) == 0)
            same++;
        kept->count = same;
    } else if (!name->definitions && (kept = malloc(sizeof *kept + count * sizeof *items))) {
        kept->count = (uint32_t)count;
        memcpy(kept->items, items, count * sizeof *items);
        name->parameters = kept;
    }
}

static void define(struct modules *modules, struct loaded_cubin *cubin, const char *text,
                   const struct cubin_section *code)
{
    size_t length = strlen(text);
    struct kernel_name *name;

    HASH_FIND(hh, modules->names, text, length, name);
    if (!name)
        TABLE_NEW_TEXT(modules->names, text, length, name);
    if (name)
        define_parameters(name, code);

    struct definition *definition = name ? malloc(sizeof *definition) : NULL;
    if (definition) {
        *definition = (struct definition){ .cubin = cubin,
                                           .resources = code->resources,
                                           .name = name,
                                           .bucket = hash_name(text) % MODULES_NAME_BUCKETS };
        LL_PREPEND(name->definitions, definition);
        LL_PREPEND2(cubin->definitions, definition, next_in_cubin);
    }
}

static struct loaded_cubin *add_cubin(struct modules *modules, const struct module_load *load)
{
    struct loaded_cubin *cubin;
    struct cubin_symbol symbol;
    struct cubin_file file;

    TABLE_NEW(modules->cubins, &load->crc, cubin);
    if (!cubin)
        return NULL;
    cubin->cupti_crc = load->cupti_crc;
    cubin_file_init(&file, load->bytes, load->size);
    for (size_t i = 0; i < file.symbol_count; i++)
        if (cubin_file_symbol(&file, i, &symbol) && symbol.is_kernel && symbol.name &&
            symbol.section)
            define(modules, cubin, symbol.name, symbol.section);
    cubin_file_deinit(&file);
    if (modules->copied_bytes + load->size <= LIMIT_BYTES && (cubin->copy = malloc(load->size))) {
        memcpy(cubin->copy, load->bytes, load->size);
        cubin->size = load->size;
        modules->copied_bytes += load->size;
        LL_PREPEND2(modules->copied, cubin, next_copied);
    }
    return cubin;
}

/* Code that comes back with nothing else loaded or gone meanwhile gets its own addresses again. */
static bool may_move(struct modules *modules, const struct loaded_cubin *returning)
{
    if (returning->loads || !returning->unload)
        return false;
    TABLE_EACH(other, modules->cubins)
        if (other != returning && other->loads == 0 && other->unload)
            return true;
    return returning->unload_generation != modules->generation;
}

void modules_loaded(struct modules *modules, const struct module_load *load)
{
    struct loaded_cubin *cubin;
    struct module *module;

    pthread_mutex_lock(&modules->mutex);
    TABLE_FIND(modules->by_id, &load->id, module);
    TABLE_FIND(modules->cubins, &load->crc, cubin);
    if (!(module && load->is_earlier) && (cubin || (cubin = add_cubin(modules, load)))) {
        cubin->has_moved = cubin->has_moved || may_move(modules, cubin);
        cubin->devices |= UINT64_C(1) << load->device % 64;
        if (cubin->loads++ == 0)
            cubin->lifetimes[cubin->lifetime_count++ % LIFETIMES] =
                (struct lifetime){ load->is_earlier ? 0 : advance_to(modules, load->correlation),
                                   UINT64_MAX };
        TABLE_NEW(modules->by_id, &load->id, module);
        if (module)
            module->cubin = cubin;
    }
    modules->generation++;
    pthread_mutex_unlock(&modules->mutex);
}

bool modules_is_known(struct modules *modules, uint32_t id)
{
    struct module *module;

    pthread_mutex_lock(&modules->mutex);
    TABLE_FIND(modules->by_id, &id, module);
    pthread_mutex_unlock(&modules->mutex);
    return module != NULL;
}

void modules_unloaded(struct modules *modules, uint32_t id, uint32_t correlation)
{
    struct module *module;

    pthread_mutex_lock(&modules->mutex);
    TABLE_FIND(modules->by_id, &id, module);
    if (module) {
        struct loaded_cubin *cubin = module->cubin;

        if (--cubin->loads == 0)
            cubin->lifetimes[(cubin->lifetime_count - 1) % LIFETIMES].until =
                advance_to(modules, correlation);
        for (struct definition *d = cubin->definitions; d; d = d->next_in_cubin) {
            modules->unloads_by_name[d->bucket]++;
            if (d->name->parameters)
                d->name->parameters->count = 0;
        }
        cubin->unload = ++modules->unloads;
        cubin->unload_generation = modules->generation;
        HASH_DELETE(hh, modules->by_id, module);
        free(module);
    }
    pthread_mutex_unlock(&modules->mutex);
}

static bool was_loaded(struct modules *modules, const struct loaded_cubin *cubin,
                       uint32_t correlation)
{
    /* Kernels in the body of a conditional node have the id 0. */
    uint64_t time = correlation ? time_of(modules, correlation) : modules->latest_time;

    for (unsigned i = 0; i < MIN(cubin->lifetime_count, LIFETIMES); i++)
        if (cubin->lifetimes[i].from <= time && time <= cubin->lifetimes[i].until)
            return true;
    return false;
}

/* The tests that tell definitions apart, each applied only if those before leave several. */
enum criterion {
    BY_DEVICE,
    BY_LIFETIME,
    BY_REGISTERS,
};

struct launch {
    uint32_t device, registers, correlation;
};

static size_t count_matches(struct modules *modules, const struct kernel_name *name,
                            struct launch launch, enum criterion criterion, struct definition **ret)
{
    size_t count = 0;

    for (struct definition *d = name->definitions; d; d = d->next) {
        if ((d->cubin->devices >> launch.device % 64 & 1) &&
            (criterion < BY_LIFETIME || was_loaded(modules, d->cubin, launch.correlation)) &&
            (criterion < BY_REGISTERS || MAX(d->resources.registers, MODULES_MIN_REGISTERS) ==
                                             MAX(launch.registers, MODULES_MIN_REGISTERS))) {
            *ret = d;
            count++;
        }
    }
    return count;
}

static bool any_has_stack(const struct kernel_name *name)
{
    for (const struct definition *d = name->definitions; d; d = d->next)
        if (d->resources.stack_bytes > 0 || d->resources.unbounded_stack)
            return true;
    return false;
}

struct module_match modules_match(struct modules *modules, const char *name, uint32_t device,
                                  uint32_t registers, uint32_t correlation)
{
    struct module_match match = { .outcome = MODULE_UNKNOWN, .is_stable = true };
    struct launch launch = { device, registers, correlation };
    struct definition *found = NULL;
    struct kernel_name *entry;

    pthread_mutex_lock(&modules->mutex);
    HASH_FIND(hh, modules->names, name, strlen(name), entry);

    size_t count = entry ? count_matches(modules, entry, launch, BY_DEVICE, &found) : 0;
    if (count > 1) {
        match = (struct module_match){ .outcome = MODULE_AMBIGUOUS };
        count = count_matches(modules, entry, launch, BY_LIFETIME, &found);
    }
    if ((count > 1 || (count && modules->is_partial)) && registers)
        count = count_matches(modules, entry, launch, BY_REGISTERS, &found);
    if (count == 1) {
        found->cubin->launched = true;
        match.outcome = MODULE_FOUND;
        match.crc = found->cubin->key;
        match.resources = found->resources;
        match.has_moved = found->cubin->has_moved;
    } else if (count > 1) {
        match.has_no_stack = !any_has_stack(entry);
    }
    pthread_mutex_unlock(&modules->mutex);
    return match;
}

static bool defines(const struct loaded_cubin *cubin, const struct kernel_name *name)
{
    for (const struct definition *d = name->definitions; d; d = d->next)
        if (d->cubin == cubin)
            return true;
    return false;
}

uint64_t modules_crc_of_samples(struct modules *modules, uint64_t cupti_crc, const char *function)
{
    struct kernel_name *kernel; /* none for a function that kernels call */
    uint64_t crc = 0;
    size_t count = 0;

    if (!modules->is_partial)
        return cupti_crc;
    pthread_mutex_lock(&modules->mutex);
    HASH_FIND(hh, modules->names, function, strlen(function), kernel);
    TABLE_EACH(cubin, modules->cubins) {
        if (cubin->cupti_crc == cupti_crc && (!kernel || defines(cubin, kernel))) {
            crc = cubin->key;
            count++;
        }
    }
    pthread_mutex_unlock(&modules->mutex);
    return count == 1 ? crc : cupti_crc;
}

const struct module_parameters *modules_parameters(struct modules *modules, const char *name)
{
    struct kernel_name *entry;

    pthread_mutex_lock(&modules->mutex);
    HASH_FIND(hh, modules->names, name, strlen(name), entry);

    const struct module_parameters *parameters = entry ? entry->parameters : NULL;
    pthread_mutex_unlock(&modules->mutex);
    return parameters;
}

uint64_t modules_identity(struct modules *modules, const char *name)
{
    if (!name)
        return modules->unloads;

    uint64_t hash = hash_name(name);
    return hash + modules->unloads_by_name[hash % MODULES_NAME_BUCKETS];
}

void modules_forget_addresses(struct modules *modules, uint32_t device)
{
    pthread_mutex_lock(&modules->mutex);
    TABLE_EACH(cubin, modules->cubins)
        if (cubin->devices == UINT64_C(1) << device % 64)
            cubin->unload = 0;
    pthread_mutex_unlock(&modules->mutex);
}

void modules_note_sampling(struct modules *modules)
{
    modules->unloads_before_sampling = modules->unloads;
}

uint64_t modules_unsampled_unload(struct modules *modules, uint64_t crc)
{
    struct loaded_cubin *cubin;

    /* It is asked for every sampled instruction, and most programs unload nothing. */
    if (modules->unloads_before_sampling == 0)
        return 0;
    pthread_mutex_lock(&modules->mutex);
    TABLE_FIND(modules->cubins, &crc, cubin);

    uint64_t unload = cubin && cubin->loads == 0 ? cubin->unload : 0;
    pthread_mutex_unlock(&modules->mutex);
    return unload <= modules->unloads_before_sampling ? unload : 0;
}

void modules_store(struct modules *modules,
                   bool (*store)(void *context, uint64_t crc, const uint8_t *bytes, size_t size),
                   void *context)
{
    for (bool stored = true; stored;) {
        pthread_mutex_lock(&modules->mutex);
        struct loaded_cubin *cubin = modules->copied;
        while (cubin && !cubin->launched && modules->copied_bytes <= SPILL_BYTES)
            cubin = cubin->next_copied;
        pthread_mutex_unlock(&modules->mutex);

        /* Written without the mutex, so that a slow disk does not hold up the program's loads. */
        stored = cubin && store(context, cubin->key, cubin->copy, cubin->size);
        if (stored) {
            pthread_mutex_lock(&modules->mutex);
            LL_DELETE2(modules->copied, cubin, next_copied);
            modules->copied_bytes -= cubin->size;
            pthread_mutex_unlock(&modules->mutex);
            free(cubin->copy);
        }
    }
}
