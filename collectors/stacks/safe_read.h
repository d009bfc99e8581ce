/* safe_read.h: reads this process's memory through the kernel, so that an address which is wrong,
 * or was unmapped a moment ago, is an error and not a crash. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

#define SAFE_READ_BLOCK_BYTES 4096 /* no page is smaller */
#define SAFE_READ_BLOCKS      32

/* Zeroed is ready. It keeps the blocks that it has read, until safe_read_end. */
struct safe_reader {
    bool is_refused; /* a sandbox has no process_vm_readv */
    int memory_file; /* /proc/self/mem, in its place; or 0 */
    unsigned victim;
    uintptr_t starts[SAFE_READ_BLOCKS];
    uint8_t blocks[SAFE_READ_BLOCKS][SAFE_READ_BLOCK_BYTES];
};

bool safe_read(struct safe_reader *reader, uintptr_t address, void *ret, size_t size);

/* An unsigned number of at most 8 bytes; 0 if it cannot be read. */
uint64_t safe_read_number(struct safe_reader *reader, uintptr_t address, size_t size);

/* Reads the parts into one buffer, with one system call. Returns how many bytes came before the
 * first that could not be read. */
size_t safe_read_parts(struct safe_reader *reader, const struct iovec *parts, size_t count,
                       void *ret);

void safe_read_end(struct safe_reader *reader);

/* Reads on from an address. After a failure, all that it gives is 0. */
struct safe_cursor {
    struct safe_reader *reader;
    uintptr_t at;
    bool failed;
};

uint64_t safe_cursor_next(struct safe_cursor *cursor, size_t size);
