#include "analysis/completion/amend.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* A process that was killed may have left half a record, which the first new one replaces. */
static bool find_end(const struct tail *file, int fd, off_t *ret)
{
    struct stat now;

    if (fstat(fd, &now) != 0)
        return false;

    bool is_as_read = now.st_size == file->seen.st_size &&
                      memcmp(&now.st_mtim, &file->seen.st_mtim, sizeof now.st_mtim) == 0;
    *ret = is_as_read ? file->whole_bytes : now.st_size;
    return *ret == now.st_size || ftruncate(fd, *ret) == 0;
}

bool amend_add(const struct tail *file, enum record_type type, const void *fixed,
               size_t fixed_bytes, const void *tail, size_t tail_bytes)
{
    struct record_header header = { (uint16_t)type, (uint16_t)fixed_bytes, (uint32_t)tail_bytes };
    struct iovec parts[] = { { &header, sizeof header },
                             { (void *)fixed, fixed_bytes },
                             { (void *)tail, tail_bytes } };
    off_t end = 0;

    /* What could not be read is not ours to drop. */
    if (!file->whole_bytes || file->state.damage || file->state.too_large || *file->refusal.text) {
        errno = EBADMSG;
        return false;
    }

    int fd = open(file->path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    ssize_t written = fd >= 0 && find_end(file, fd, &end) ? pwritev(fd, parts, 3, end) : -1;
    bool is_whole = written == (ssize_t)(sizeof header + fixed_bytes + tail_bytes);
    int error = written < 0 ? errno : ENOSPC;

    if (written > 0 && !is_whole)
        (void)!ftruncate(fd, end);
    if (fd >= 0)
        close(fd);
    errno = error;
    return is_whole;
}
