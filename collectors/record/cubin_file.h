/* cubin_file.h: a cubin's sections and symbols, and the resources that each function needs. The
 * collector and the viewer share it, so it uses libc alone. The bytes are untrusted. */
#pragma once

#include <elf.h>

#include "collectors/record/nvinfo.h"

/* From this architecture on, an instruction has 128 bits. */
#define CUBIN_FIRST_WIDE_SM     70
#define CUBIN_INSTRUCTION_BYTES 16
#define CUBIN_OLD_ABI           7 /* CUDA 12 and before, up to sm_90 */

struct cubin_resources {
    uint32_t registers;
    uint32_t shared_bytes;
    uint32_t stack_bytes;
    uint32_t barriers;
    uint32_t max_threads; /* from a launch bound; 0 without one */
    bool unbounded_stack;
};

struct cubin_section {
    const char *name;
    Elf64_Shdr header;
    const uint8_t *bytes; /* NULL if it takes no room in the file */
    size_t size;

    /* Of the function whose code starts it. */
    size_t owner; /* its symbol, or 0 */
    bool is_kernel;
    bool calls_driver; /* as malloc and printf do, whose stack ptxas does not know */
    struct cubin_resources resources;
    const struct cubin_section *attributes; /* or NULL */
    size_t register_offsets[2]; /* of the bytes in the file that hold its register count; or 0 */
};

/* It points into the bytes that it was read from. */
struct cubin_file {
    const uint8_t *bytes;
    size_t size;
    Elf64_Ehdr header;
    unsigned sm; /* 90 */
    struct cubin_section *sections;
    size_t section_count;
    const struct cubin_section *symbols, *far_indexes;
    size_t symbol_count;
};

/* The first part that could not be read. What came before it is there. */
enum cubin_damage {
    CUBIN_SOUND,
    CUBIN_BAD_SECTIONS, /* or there is no memory */
    CUBIN_BAD_SYMBOLS,
    CUBIN_BAD_ATTRIBUTES,
};

/* Call cubin_file_deinit whatever it returns. */
enum cubin_damage cubin_file_init(struct cubin_file *file, const void *bytes, size_t size);
void cubin_file_deinit(struct cubin_file *file);

/* NULL if there is none. */
const struct cubin_section *cubin_file_find(const struct cubin_file *file, const char *name);

bool cubin_section_is_nvinfo(const struct cubin_section *section);

/* The code section that a section such as .nv.info.FUNCTION is about, or NULL. */
struct cubin_section *cubin_file_subject(const struct cubin_file *file,
                                         const struct cubin_section *section);

struct cubin_symbol {
    const char *name;              /* NULL if it is damaged */
    struct cubin_section *section; /* likewise */
    uint64_t offset, size;
    bool is_kernel;
};

/* Whether the symbol is a function that this cubin defines. *ret gets its name in any case. */
bool cubin_file_symbol(const struct cubin_file *file, size_t index, struct cubin_symbol *ret);

struct cubin_parameter {
    uint16_t offset, size;
};

/* The kernel's first parameters, in order: those that start below most_bytes. ret has room for that
 * many. A kernel with over 4 KiB of them lists them in another way, and gets none. */
size_t cubin_section_parameters(const struct cubin_section *code, size_t most_bytes,
                                struct cubin_parameter *ret);

/* Whether a 128-bit instruction loads from local memory, or stores to it. */
bool cubin_is_local_access(const uint8_t *instruction);
