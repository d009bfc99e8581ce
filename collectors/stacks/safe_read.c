#include "collectors/stacks/safe_read.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "collectors/record/descriptor.h"

static size_t read_memory_file(struct safe_reader *reader, const struct iovec *parts, size_t count,
                               char *ret)
{
    size_t total = 0;

    if (!reader->memory_file)
        reader->memory_file =
            descriptor_above_streams(open("/proc/self/mem", O_RDONLY | O_CLOEXEC));
    for (const struct iovec *part = parts; part < parts + count; part++) {
        if (pread(reader->memory_file, ret + total, part->iov_len, (off_t)part->iov_base) !=
            (ssize_t)part->iov_len)
            break;
        total += part->iov_len;
    }
    return total;
}

size_t safe_read_parts(struct safe_reader *reader, const struct iovec *parts, size_t count,
                       void *ret)
{
    struct iovec whole = { ret, 0 };

    for (size_t i = 0; i < count; i++)
        whole.iov_len += parts[i].iov_len;
    if (!reader->is_refused) {
        ssize_t size = process_vm_readv(getpid(), &whole, 1, parts, count, 0);

        if (size >= 0 || errno == EFAULT)
            return (size_t)MAX(size, 0);
        reader->is_refused = true;
    }
    return read_memory_file(reader, parts, count, ret);
}

static const uint8_t *block_at(struct safe_reader *reader, uintptr_t start)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    struct iovec block = { (void *)start, SAFE_READ_BLOCK_BYTES };

    if (!start)
        return NULL;
    for (unsigned age = 0; age < SAFE_READ_BLOCKS; age++) {
        unsigned slot = (reader->victim - age) % SAFE_READ_BLOCKS;

        if (reader->starts[slot] == start)
            return reader->blocks[slot];
    }

    unsigned slot = ++reader->victim % SAFE_READ_BLOCKS;
    bool is_read = safe_read_parts(reader, &block, 1, reader->blocks[slot]) == block.iov_len;
    reader->starts[slot] = is_read ? start : 0;
    return is_read ? reader->blocks[slot] : NULL;
}

bool safe_read(struct safe_reader *reader, uintptr_t address, void *ret, size_t size)
{
    for (size_t done = 0; done < size;) {
        size_t offset = (address + done) % SAFE_READ_BLOCK_BYTES;
        size_t part = MIN(size - done, SAFE_READ_BLOCK_BYTES - offset);
        const uint8_t *block = block_at(reader, address + done - offset);

        if (!block)
            return false;
        memcpy((char *)ret + done, block + offset, part);
        done += part;
    }
    return true;
}

uint64_t safe_read_number(struct safe_reader *reader, uintptr_t address, size_t size)
{
    return safe_cursor_next(&(struct safe_cursor){ .reader = reader, .at = address }, size);
}

void safe_read_end(struct safe_reader *reader)
{
    memset(reader->starts, 0, sizeof reader->starts);
    if (reader->memory_file > 0)
        close(reader->memory_file);
    reader->memory_file = 0;
}

uint64_t safe_cursor_next(struct safe_cursor *cursor, size_t size)
{
    uint64_t number = 0;

    cursor->failed = cursor->failed || !safe_read(cursor->reader, cursor->at, &number, size);
    cursor->at += size;
    return cursor->failed ? 0 : number;
}
