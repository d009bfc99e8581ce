#include "analysis/code/host_object.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/util/memory.h"

#define MOST_NESTING 64

struct symbol {
    uint64_t start;
    uint32_t size, name;
};

struct host_object {
    Elf *elf, *debug_elf; /* the second is NULL unless its lines are in a file of their own */
    Dwarf *dwarf;         /* or NULL */
    Elf *symbols_elf;
    size_t names_section;
    struct symbol *symbols; /* by address */
    size_t symbol_count;
    char *files[HOST_OBJECT_MOST_INLINED];
};

/* A recording names the path, so it may be anything. */
static Elf *open_elf(const char *path, struct stat *ret)
{
    int fd = stat(path, ret) == 0 && S_ISREG(ret->st_mode)
                 ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
                 : -1;

    if (fd < 0)
        return NULL;
    elf_version(EV_CURRENT);

    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD) != 0) {
        elf_end(elf);
        elf = NULL;
    }
    close(fd);
    return elf;
}

static bool has_build_id(Elf *elf, const struct record_object *recorded)
{
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &id);

    return size > 0 && MIN((size_t)size, sizeof recorded->build_id) == recorded->build_id_bytes &&
           memcmp(id, recorded->build_id, recorded->build_id_bytes) == 0;
}

static bool is_recorded(Elf *elf, const struct stat *file, const struct record_object *recorded)
{
    uint64_t modified_ns =
        (uint64_t)file->st_mtim.tv_sec * 1000000000 + (uint64_t)file->st_mtim.tv_nsec;

    if (recorded->build_id_bytes)
        return has_build_id(elf, recorded);
    return (uint64_t)file->st_size == recorded->file_bytes && modified_ns == recorded->modified_ns;
}

/* What objcopy --add-gnu-debuglink names, in the same folder. */
static Elf *open_debug_file(Elf *elf, const char *path, const struct record_object *recorded)
{
    const char *name = dwelf_elf_gnu_debuglink(elf, &(GElf_Word){ 0 });
    char *beside = memory_printf("%.*s%s", (int)(basename(path) - path), path, name ? name : "");
    Elf *debug = name ? open_elf(beside, &(struct stat){ 0 }) : NULL;

    free(beside);
    if (debug && has_build_id(debug, recorded))
        return debug;
    elf_end(debug);
    return NULL;
}

static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left;
    const struct symbol *b = right;

    return THEN(ORDER(a->start, b->start), ORDER(a->name, b->name));
}

/* Sorted once, because libdwfl reads the whole table for each address. */
static bool read_symbols(struct host_object *object, Elf *elf, GElf_Word type)
{
    GElf_Shdr header;
    GElf_Sym symbol;

    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != type)
            continue;

        Elf_Data *data = elf_getdata(section, NULL);
        for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
            if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx && symbol.st_size)
                APPEND(
                    object->symbols, object->symbol_count,
                    (struct symbol){ symbol.st_value, (uint32_t)symbol.st_size, symbol.st_name });
        }
        if (object->symbols)
            qsort(object->symbols, object->symbol_count, sizeof *object->symbols, compare_symbols);
        object->symbols_elf = elf;
        object->names_section = header.sh_link;
        return true;
    }
    return false;
}

struct host_object *host_object_open(const char *path, const struct record_object *recorded,
                                     bool with_lines)
{
    struct stat file;
    Elf *elf = open_elf(path, &file);

    if (!elf || !is_recorded(elf, &file, recorded)) {
        elf_end(elf);
        return NULL;
    }

    struct host_object *object = memory_array(1, sizeof *object);
    object->elf = elf;
    object->debug_elf = open_debug_file(elf, path, recorded);
    if (with_lines)
        object->dwarf =
            dwarf_begin_elf(object->debug_elf ? object->debug_elf : elf, DWARF_C_READ, NULL);
    if (!read_symbols(object, elf, SHT_SYMTAB) &&
        !read_symbols(object, object->debug_elf, SHT_SYMTAB))
        read_symbols(object, elf, SHT_DYNSYM);
    return object;
}

void host_object_close(struct host_object *object)
{
    if (!object)
        return;
    for (size_t i = 0; i < COUNT(object->files); i++)
        free(object->files[i]);
    free(object->symbols);
    dwarf_end(object->dwarf);
    elf_end(object->debug_elf);
    elf_end(object->elf);
    free(object);
}

static const char *symbol_at(const struct host_object *object, uint64_t address)
{
    size_t low = 0;

    for (size_t high = object->symbol_count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (object->symbols[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }

    const struct symbol *symbol = low ? &object->symbols[low - 1] : NULL;
    return symbol && address - symbol->start < symbol->size
               ? elf_strptr(object->symbols_elf, object->names_section, symbol->name)
               : NULL;
}

/* Clang writes no index of addresses. */
static bool find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *ret)
{
    if (dwarf_addrdie(dwarf, address, ret) && dwarf_haspc(ret, address) > 0)
        return true;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, ret, NULL) == 0;) {
        if (dwarf_haspc(ret, address) > 0)
            return true;
    }
    return false;
}

static bool has_code(Dwarf_Die *die)
{
    return dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
}

/* The nearest function below parent that holds the address. A lambda's is within the function that
 * defines it, which does not hold that address, so dwarf_getscopes misses it. */
static bool find_function(Dwarf_Die *parent, uint64_t address, int nesting, Dwarf_Die *ret)
{
    Dwarf_Die die;

    if (nesting == MOST_NESTING || dwarf_child(parent, &die) != 0)
        return false;
    do {
        int tag = dwarf_tag(&die);
        bool is_inlined = tag == DW_TAG_inlined_subroutine;

        if ((is_inlined || tag == DW_TAG_subprogram) && has_code(&die) &&
            dwarf_haspc(&die, address) > 0) {
            *ret = die;
            return true;
        }
        if (!is_inlined && find_function(&die, address, nesting + 1, ret))
            return true;
    } while (dwarf_siblingof(&die, &die) == 0);
    return false;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    return dwarf_formstring(dwarf_attr_integrate(die, name, &(Dwarf_Attribute){ 0 }));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Word number = 0;

    dwarf_formudata(dwarf_attr(die, name, &(Dwarf_Attribute){ 0 }), &number);
    return number;
}

static void set_line(char **storage, Dwarf_Die *unit, const char *file, Dwarf_Word line,
                     struct host_place *place)
{
    const char *folder = text_of(unit, DW_AT_comp_dir);

    if (!file || !line)
        return;
    free(*storage);
    *storage = *file != '/' && folder && *folder == '/' ? memory_printf("%s/%s", folder, file)
                                                        : memory_strdup(file);
    place->file = *storage;
    place->line = (uint32_t)line;
}

size_t host_object_find(struct host_object *object, uint64_t address,
                        struct host_place ret[HOST_OBJECT_MOST_INLINED])
{
    Dwarf_Files *files = NULL;
    Dwarf_Die unit, die;
    size_t last = 0;
    int number = 0;

    ret[0] = (struct host_place){ .symbol = symbol_at(object, address) };
    if (!object->dwarf || !find_unit(object->dwarf, address, &unit))
        return 1;
    dwarf_getsrcfiles(&unit, &files, NULL);
    for (die = unit;
         last + 1 < HOST_OBJECT_MOST_INLINED && find_function(&die, address, 0, &die);) {
        const char *linked = text_of(&die, DW_AT_linkage_name);

        if (dwarf_tag(&die) != DW_TAG_inlined_subroutine)
            continue;
        set_line(&object->files[last], &unit,
                 dwarf_filesrc(files, number_of(&die, DW_AT_call_file), NULL, NULL),
                 number_of(&die, DW_AT_call_line), &ret[last]);
        ret[++last] = (struct host_place){ .symbol = linked ? linked : text_of(&die, DW_AT_name) };
    }

    Dwarf_Line *line = dwarf_getsrc_die(&unit, address);
    if (line && dwarf_lineno(line, &number) == 0)
        set_line(&object->files[last], &unit, dwarf_linesrc(line, NULL, NULL), (Dwarf_Word)number,
                 &ret[last]);
    return last + 1;
}
