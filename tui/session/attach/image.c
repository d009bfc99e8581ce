#include "tui/session/attach/image.h"

#include <elf.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define MOST_SEGMENTS  32
#define MOST_DYNAMIC   512
#define LONGEST_CHAIN  4096
#define CODE_ALIGNMENT 16

struct object {
    const struct target *target;
    uint64_t bias; /* from its addresses to the process's */
    size_t segment_count;
    Elf64_Phdr segments[MOST_SEGMENTS];
};

static uint64_t page_of(uint64_t address)
{
    return address - address % (uint64_t)sysconf(_SC_PAGESIZE);
}

/* The loader maps an object's header first, and then its code. A file that is only mapped for
 * reading has no code. */
static bool starts_object(const struct target *target, size_t index, const char *pattern)
{
    const struct target_mapping *first = &target->mappings[index];

    if (first->offset != 0 || *first->path != '/' || !target_mapping_is(first, pattern))
        return false;
    for (const struct target_mapping *each = first;
         each < target->mappings + target->mapping_count && (each == first || each->offset != 0) &&
         strcmp(each->path, first->path) == 0;
         each++)
        if (each->is_code)
            return true;
    return false;
}

/* Reads the next from mapping *at on. */
static bool next_object(const struct target *target, const char *pattern, size_t *at,
                        struct object *ret)
{
    while (*at < target->mapping_count) {
        uint64_t start = target->mappings[*at].start;
        Elf64_Ehdr header;

        if (!starts_object(target, (*at)++, pattern) ||
            !target_read(target, start, &header, sizeof header) ||
            memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_machine != EM_X86_64 ||
            header.e_phnum > MOST_SEGMENTS ||
            !target_read(target, start + header.e_phoff, ret->segments,
                         header.e_phnum * sizeof *ret->segments))
            continue;
        ret->target = target;
        ret->segment_count = header.e_phnum;
        for (size_t i = 0; i < ret->segment_count; i++) {
            if (ret->segments[i].p_type == PT_LOAD) {
                ret->bias = start - page_of(ret->segments[i].p_vaddr);
                return true;
            }
        }
    }
    return false;
}

size_t image_count(const struct target *target, const char *pattern)
{
    size_t count = 0;

    for (size_t i = 0; i < target->mapping_count; i++)
        count += starts_object(target, i, pattern);
    return count;
}

struct tables {
    uint64_t symbols, names, hash;
};

/* The loader makes these absolute, unless the dynamic section is read-only. */
static struct tables find_tables(const struct object *object)
{
    struct tables tables = { 0 };
    Elf64_Dyn entries[MOST_DYNAMIC];

    for (size_t i = 0; i < object->segment_count; i++) {
        const Elf64_Phdr *segment = &object->segments[i];
        size_t count = MIN(segment->p_memsz / sizeof *entries, MOST_DYNAMIC);

        if (segment->p_type != PT_DYNAMIC ||
            !target_read(object->target, object->bias + segment->p_vaddr, entries,
                         count * sizeof *entries))
            continue;
        for (const Elf64_Dyn *entry = entries; entry < entries + count && entry->d_tag; entry++) {
            uint64_t address = entry->d_un.d_ptr;

            address += address < object->bias ? object->bias : 0;
            if (entry->d_tag == DT_SYMTAB)
                tables.symbols = address;
            else if (entry->d_tag == DT_STRTAB)
                tables.names = address;
            else if (entry->d_tag == DT_GNU_HASH)
                tables.hash = address;
        }
    }
    return tables;
}

static uint32_t gnu_hash(const char *name)
{
    uint32_t hash = 5381;

    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    return hash;
}

static uint64_t function_at(const struct object *object, const struct tables *tables,
                            uint64_t index, const char *name)
{
    size_t size = strlen(name) + 1;
    Elf64_Sym symbol;
    char text[64];
    bool is_it = size <= sizeof text &&
                 target_read(object->target, tables->symbols + index * sizeof symbol, &symbol,
                             sizeof symbol) &&
                 ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
                 target_read(object->target, tables->names + symbol.st_name, text, size) &&
                 memcmp(text, name, size) == 0;

    return is_it ? object->bias + symbol.st_value : 0;
}

/* The table is a header, a Bloom filter, buckets, and chains whose last word is odd. */
static uint64_t find_function(const struct object *object, const char *name)
{
    struct tables tables = find_tables(object);
    struct {
        uint32_t bucket_count, first_symbol, filter_words, filter_shift;
    } header;
    uint32_t first, word = 0;
    uint64_t found = 0;

    if (!tables.hash || !target_read(object->target, tables.hash, &header, sizeof header) ||
        header.bucket_count == 0)
        return 0;

    uint64_t buckets = tables.hash + sizeof header + header.filter_words * sizeof(uint64_t);
    uint64_t chains = buckets + header.bucket_count * sizeof word;
    if (!target_read(object->target, buckets + gnu_hash(name) % header.bucket_count * sizeof first,
                     &first, sizeof first) ||
        first < header.first_symbol)
        return 0;
    for (uint64_t index = first; !found && word % 2 == 0 && index - first < LONGEST_CHAIN;
         index++) {
        if (!target_read(object->target, chains + (index - header.first_symbol) * sizeof word,
                         &word, sizeof word))
            break;
        found = function_at(object, &tables, index, name);
    }
    return found;
}

uint64_t image_find_function(const struct target *target, const char *pattern, const char *name)
{
    struct object object;
    uint64_t found = 0;

    for (size_t at = 0; !found && next_object(target, pattern, &at, &object);)
        found = find_function(&object, name);
    return found;
}

/* A later segment that began in the same page would have taken that page from the code. */
static uint64_t find_padding(const struct object *object, size_t size)
{
    for (size_t i = 0; i < object->segment_count; i++) {
        const Elf64_Phdr *segment = &object->segments[i];
        uint64_t end = object->bias + segment->p_vaddr + segment->p_memsz;
        uint64_t start = roundup(end, CODE_ALIGNMENT);
        const struct target_mapping *mapping = target_mapping_at(object->target, start);

        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            page_of(start + size - 1) == page_of(end - 1) && mapping && mapping->is_code &&
            mapping->end == page_of(start) + (uint64_t)sysconf(_SC_PAGESIZE))
            return start;
    }
    return 0;
}

uint64_t image_find_padding(const struct target *target, const char *pattern, size_t size)
{
    struct object object;
    uint64_t found = 0;

    for (size_t at = 0; !found && next_object(target, pattern, &at, &object);)
        found = find_padding(&object, size);
    return found;
}
