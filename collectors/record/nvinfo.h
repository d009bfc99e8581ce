/* nvinfo.h: walks the attributes in a cubin's .nv.info and .nv.info.FUNCTION sections. NVIDIA does
 * not document them; the numbers here are those that `cuobjdump -elf` names. The bytes are
 * untrusted. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Those without a symbol index are in the function's own section. */
enum nvinfo_id {
    NVINFO_MAX_THREADS = 0x05,      /* words: x, y, z of the launch bound */
    NVINFO_EXTERNS = 0x0f,          /* words: symbol index of each undefined callee, however deep */
    NVINFO_REQUIRED_THREADS = 0x10, /* words: x, y, z of the only block that may launch */
    NVINFO_FRAME_SIZE = 0x11,       /* words: symbol index, bytes */
    NVINFO_MIN_STACK_SIZE = 0x12,   /* words: symbol index, bytes with callees; not until linked */
    NVINFO_PARAMETER = 0x17,        /* words: 0, offset << 16 | ordinal, size << 18 | flags */
    NVINFO_MAX_REGISTERS = 0x1b,    /* value: the cap, or 255 */
    NVINFO_REGCOUNT = 0x2f,         /* words: symbol index, registers */
    NVINFO_TOOLKIT = 0x37,          /* words: 126 for CUDA 12.6 */
    NVINFO_NUM_BARRIERS = 0x4c,     /* value */
    NVINFO_ANNOTATIONS = 0x55,      /* words, in pairs: kind, an instruction's offset */
};

/* NVINFO_MIN_STACK_SIZE of a kernel whose stack has no static bound. */
#define NVINFO_UNBOUNDED_STACK UINT32_MAX

/* Cubins without NVINFO_NUM_BARRIERS keep the count in the flags of the .text.FUNCTION section. */
#define NVINFO_BARRIERS_IN_FLAGS(sh_flags) ((uint32_t)((sh_flags) >> 20) & 0x7f)

/* Before sm_90 that section's header has the register count too. Some of cuBLAS's kernels have no
 * NVINFO_REGCOUNT, and only this. */
#define NVINFO_REGISTERS_IN_INFO(sh_info) ((uint32_t)(sh_info) >> 24)

struct nvinfo_cursor {
    const uint8_t *next;
    size_t left;
};

struct nvinfo_attribute {
    uint8_t id;
    uint16_t value;      /* of an attribute without data */
    const uint8_t *data; /* points into the section */
    size_t data_bytes;
};

/* False at the end of the section, or at an attribute that runs past it (left is then not 0). */
bool nvinfo_next(struct nvinfo_cursor *cursor, struct nvinfo_attribute *ret);

/* The index-th 32-bit word of the data, or 0 past its end. */
uint32_t nvinfo_word(const struct nvinfo_attribute *attribute, size_t index);

/* The size of the block in NVINFO_MAX_THREADS or NVINFO_REQUIRED_THREADS. */
static inline uint32_t nvinfo_threads(const struct nvinfo_attribute *attribute)
{
    return nvinfo_word(attribute, 0) * nvinfo_word(attribute, 1) * nvinfo_word(attribute, 2);
}
