#include "collectors/record/cubin_file.h"

#include <stdlib.h>
#include <string.h>

/* None of this is documented. The tests hold it to what ptxas -v and nvdisasm print. */
enum {
    SYMBOL_IS_KERNEL = 0x10, /* in st_other */
    FIRST_SM_TO_COUNT_RESERVED_SHARED = 90,
    RESERVED_SHARED_BYTES = 1024,
    OPCODE_MASK = 0x1ff,
    OPCODE_LOCAL_LOAD = 0x183,
    OPCODE_LOCAL_STORE = 0x187,
};

static bool holds(const struct cubin_file *file, uint64_t offset, uint64_t size)
{
    return offset <= file->size && size <= file->size - offset;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool cubin_section_is_nvinfo(const struct cubin_section *section)
{
    return starts_with(section->name, ".nv.info");
}

static const char *string_at(const struct cubin_file *file, size_t table, size_t offset)
{
    const struct cubin_section *strings =
        table < file->section_count ? &file->sections[table] : NULL;

    if (!strings || offset >= strings->size ||
        !memchr(strings->bytes + offset, 0, strings->size - offset))
        return NULL;
    return (const char *)strings->bytes + offset;
}

static bool read_sections(struct cubin_file *file)
{
    const Elf64_Ehdr *elf = &file->header;
    Elf64_Shdr first;

    if (memcmp(elf->e_ident, ELFMAG, SELFMAG) != 0 || elf->e_ident[EI_CLASS] != ELFCLASS64 ||
        elf->e_shentsize != sizeof first || !holds(file, elf->e_shoff, sizeof first))
        return false;

    /* Numbers too large for the file's header are in the first section's. */
    memcpy(&first, file->bytes + elf->e_shoff, sizeof first);
    size_t count = elf->e_shnum ? elf->e_shnum : first.sh_size;
    size_t names = elf->e_shstrndx == SHN_XINDEX ? first.sh_link : elf->e_shstrndx;
    if (count == 0 || count > (file->size - elf->e_shoff) / sizeof first ||
        !(file->sections = calloc(count, sizeof *file->sections)))
        return false;

    file->section_count = count;
    for (size_t i = 0; i < count; i++) {
        struct cubin_section *section = &file->sections[i];
        Elf64_Shdr *header = &section->header;

        memcpy(header, file->bytes + elf->e_shoff + i * sizeof first, sizeof first);
        /* NVIDIA's own section types may, like SHT_NOBITS, have a size but no bytes. */
        if (header->sh_type != SHT_NOBITS && holds(file, header->sh_offset, header->sh_size)) {
            section->bytes = file->bytes + header->sh_offset;
            section->size = header->sh_size;
        }
    }
    for (size_t i = 0; i < count; i++)
        if (!(file->sections[i].name = string_at(file, names, file->sections[i].header.sh_name)))
            return false;
    return true;
}

const struct cubin_section *cubin_file_find(const struct cubin_file *file, const char *name)
{
    for (size_t i = 0; i < file->section_count; i++)
        if (strcmp(file->sections[i].name, name) == 0)
            return &file->sections[i];
    return NULL;
}

struct cubin_section *cubin_file_subject(const struct cubin_file *file,
                                         const struct cubin_section *section)
{
    size_t index = section->header.sh_info;

    return index < file->section_count && file->sections[index].owner ? &file->sections[index]
                                                                      : NULL;
}

bool cubin_file_symbol(const struct cubin_file *file, size_t index, struct cubin_symbol *ret)
{
    Elf64_Sym symbol;

    *ret = (struct cubin_symbol){ 0 };
    if (index >= file->symbol_count)
        return false;
    memcpy(&symbol, file->symbols->bytes + index * sizeof symbol, sizeof symbol);

    Elf32_Word home = symbol.st_shndx;
    if (home == SHN_XINDEX && file->far_indexes && index < file->far_indexes->size / sizeof home)
        memcpy(&home, file->far_indexes->bytes + index * sizeof home, sizeof home);
    *ret = (struct cubin_symbol){
        .name = string_at(file, file->symbols->header.sh_link, symbol.st_name),
        .section = home < file->section_count ? &file->sections[home] : NULL,
        .offset = symbol.st_value,
        .size = symbol.st_size,
        .is_kernel = symbol.st_other & SYMBOL_IS_KERNEL,
    };
    return index > 0 && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF;
}

static bool read_symbols(struct cubin_file *file)
{
    struct cubin_symbol symbol;

    file->symbols = cubin_file_find(file, ".symtab");
    file->far_indexes = cubin_file_find(file, ".symtab_shndx");
    if (!file->symbols || file->symbols->header.sh_type != SHT_SYMTAB || !file->symbols->bytes)
        return false;
    file->symbol_count = file->symbols->size / sizeof(Elf64_Sym);
    for (size_t i = 0; i < file->symbol_count; i++) {
        if (!cubin_file_symbol(file, i, &symbol) || !symbol.section || symbol.offset ||
            symbol.section->owner)
            continue;

        struct cubin_section *code = symbol.section;
        code->owner = i;
        code->is_kernel = symbol.is_kernel;
        code->resources.barriers = NVINFO_BARRIERS_IN_FLAGS(code->header.sh_flags);
        code->resources.registers = NVINFO_REGISTERS_IN_INFO(code->header.sh_info);
        if (code->resources.registers)
            code->register_offsets[1] = file->header.e_shoff +
                                        (size_t)(code - file->sections) * sizeof(Elf64_Shdr) +
                                        offsetof(Elf64_Shdr, sh_info) + 3;
    }
    return true;
}

/* The attributes that name their function. */
static void read_shared_attribute(struct cubin_file *file, const struct nvinfo_attribute *attribute)
{
    uint32_t index = nvinfo_word(attribute, 0), value = nvinfo_word(attribute, 1);
    bool is_stack = attribute->id == NVINFO_FRAME_SIZE || attribute->id == NVINFO_MIN_STACK_SIZE;
    struct cubin_symbol symbol;

    if ((!is_stack && attribute->id != NVINFO_REGCOUNT) ||
        !cubin_file_symbol(file, index, &symbol) || !symbol.section ||
        symbol.section->owner != index)
        return;

    struct cubin_resources *resources = &symbol.section->resources;
    if (!is_stack && value) {
        resources->registers = value;
        symbol.section->register_offsets[0] =
            (size_t)(attribute->data - file->bytes) + sizeof index;
    } else if (value == NVINFO_UNBOUNDED_STACK) {
        resources->unbounded_stack = true;
    } else if (value > resources->stack_bytes) {
        resources->stack_bytes = value;
    }
}

/* A failed assertion ends the kernel, so that call adds nothing to a launch that finishes. */
static bool calls_driver(const struct cubin_file *file, const struct nvinfo_attribute *externs)
{
    for (size_t i = 0; i < externs->data_bytes / sizeof(uint32_t); i++) {
        struct cubin_symbol callee;

        cubin_file_symbol(file, nvinfo_word(externs, i), &callee);
        if (!callee.name || strcmp(callee.name, "__assertfail") != 0)
            return true;
    }
    return false;
}

static void read_own_attribute(const struct cubin_file *file, struct cubin_section *code,
                               const struct nvinfo_attribute *attribute)
{
    if (attribute->id == NVINFO_MAX_THREADS)
        code->resources.max_threads = nvinfo_threads(attribute);
    else if (attribute->id == NVINFO_NUM_BARRIERS)
        code->resources.barriers = attribute->value;
    /* Before linking, the program's own functions are listed too. */
    else if (attribute->id == NVINFO_EXTERNS && file->header.e_type != ET_REL)
        code->calls_driver = calls_driver(file, attribute);
}

/* From sm_90, a linked kernel's section starts with the part that the driver reserves. */
static uint32_t shared_bytes(const struct cubin_file *file, const struct cubin_section *section)
{
    uint32_t bytes = (uint32_t)section->header.sh_size;
    bool has_reserved = file->sm >= FIRST_SM_TO_COUNT_RESERVED_SHARED &&
                        file->header.e_type != ET_REL && bytes >= RESERVED_SHARED_BYTES;

    return bytes - (has_reserved ? RESERVED_SHARED_BYTES : 0);
}

static bool read_attributes(struct cubin_file *file)
{
    bool is_whole = true;

    for (size_t i = 0; i < file->section_count; i++) {
        const struct cubin_section *section = &file->sections[i];
        struct cubin_section *code = cubin_file_subject(file, section);
        struct nvinfo_cursor cursor = { section->bytes, section->size };

        if (code && starts_with(section->name, ".nv.shared."))
            code->resources.shared_bytes = shared_bytes(file, section);
        if (!cubin_section_is_nvinfo(section))
            continue;
        for (struct nvinfo_attribute attribute; nvinfo_next(&cursor, &attribute);) {
            read_shared_attribute(file, &attribute);
            if (code)
                read_own_attribute(file, code, &attribute);
        }
        if (code && !cursor.left)
            code->attributes = section;
        is_whole &= section->bytes && !cursor.left;
    }
    return is_whole;
}

size_t cubin_section_parameters(const struct cubin_section *code, size_t most_bytes,
                                struct cubin_parameter *ret)
{
    size_t count = 0, end = 0;

    if (!code->attributes)
        return 0;

    struct nvinfo_cursor cursor = { code->attributes->bytes, code->attributes->size };
    memset(ret, 0, most_bytes * sizeof *ret);
    for (struct nvinfo_attribute attribute; nvinfo_next(&cursor, &attribute);) {
        uint32_t place = nvinfo_word(&attribute, 1), ordinal = place & UINT16_MAX;

        if (attribute.id == NVINFO_PARAMETER && ordinal < most_bytes)
            ret[ordinal] = (struct cubin_parameter){ (uint16_t)(place >> 16),
                                                     (uint16_t)(nvinfo_word(&attribute, 2) >> 18) };
    }
    for (; end < most_bytes; count++) {
        if (!ret[count].size || ret[count].offset < end || ret[count].offset >= most_bytes)
            break;
        end = (size_t)ret[count].offset + ret[count].size;
    }
    return count;
}

bool cubin_is_local_access(const uint8_t *instruction)
{
    unsigned opcode = (instruction[0] | instruction[1] << 8) & OPCODE_MASK;

    return opcode == OPCODE_LOCAL_LOAD || opcode == OPCODE_LOCAL_STORE;
}

/* ptxas counts nothing for alloca, nor for recursion outside separate compilation. */
static bool has_uncounted_stack(const struct cubin_file *file, const struct cubin_section *code)
{
    if (!code->is_kernel || code->resources.stack_bytes || file->sm < CUBIN_FIRST_WIDE_SM)
        return false;
    for (size_t i = 0; i < code->size / CUBIN_INSTRUCTION_BYTES; i++)
        if (cubin_is_local_access(code->bytes + i * CUBIN_INSTRUCTION_BYTES))
            return true;
    return code->calls_driver;
}

enum cubin_damage cubin_file_init(struct cubin_file *file, const void *bytes, size_t size)
{
    *file = (struct cubin_file){ .bytes = bytes, .size = size };
    if (size >= sizeof file->header)
        memcpy(&file->header, bytes, sizeof file->header);
    if (!read_sections(file))
        return CUBIN_BAD_SECTIONS;
    file->sm =
        file->header.e_flags >> (file->header.e_ident[EI_ABIVERSION] > CUBIN_OLD_ABI ? 8 : 0) &
        0xff;
    if (!read_symbols(file))
        return CUBIN_BAD_SYMBOLS;

    bool is_whole = read_attributes(file);
    for (size_t i = 0; i < file->section_count; i++)
        file->sections[i].resources.unbounded_stack |=
            has_uncounted_stack(file, &file->sections[i]);
    return is_whole ? CUBIN_SOUND : CUBIN_BAD_ATTRIBUTES;
}

void cubin_file_deinit(struct cubin_file *file)
{
    free(file->sections);
}
