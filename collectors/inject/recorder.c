#include "collectors/inject/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "collectors/record/descriptor.h"
#include "collectors/record/folder.h"
#include "collectors/record/log.h"

/* The file is rewritten once it is this many times as large as it need be, and past a floor. */
#define COMPACT_RATIO       4
#define COMPACT_FLOOR_BYTES (2 << 20)

struct file_name {
    char text[64];
};

static struct file_name name_with(const struct recorder *recorder, const char *suffix)
{
    struct file_name name;

    snprintf(name.text, sizeof name.text, "%s%s", recorder->stem, suffix);
    return name;
}

bool recorder_open(struct recorder *recorder, const char *folder)
{
    char made[PATH_MAX];
    uint32_t unique = 0;

    recorder->file = -1;
    recorder->folder = folder || folder_create(made) ? folder_open(folder ? folder : made) : -1;
    recorder->folder = descriptor_above_streams(recorder->folder);
    if (recorder->folder < 0) {
        log_stderr("warptop: not recording process %d: cannot use the folder %s: %m\n",
                   (int)getpid(),
                   folder ? "named by " RECORD_ENV_FOLDER
                          : "for recordings; set " RECORD_ENV_ROOT " to one of your own");
        return false;
    }
    if (!folder)
        log_stderr("warptop: recording to %s; watch with `warptop attach %d`\n", made,
                   (int)getpid());

    /* Hosts that share a folder can have the same pid, and so can a process after an exec. */
    if (getrandom(&unique, sizeof unique, GRND_NONBLOCK) < 0)
        unique = (uint32_t)syscall(SYS_gettid);
    snprintf(recorder->stem, sizeof recorder->stem, "%d-%06x", (int)getpid(), unique & 0xffffff);
    snprintf(recorder->draft, sizeof recorder->draft, ".%s.draft", recorder->stem);
    recorder->must_rewrite = true;
    return true;
}

bool recorder_is_removed(const struct recorder *recorder)
{
    return faccessat(recorder->folder, name_with(recorder, RECORD_FILE_SUFFIX).text, F_OK, 0) != 0;
}

bool recorder_move(struct recorder *recorder, const char *folder)
{
    int fd = descriptor_above_streams(folder_open(folder));

    if (fd < 0)
        return false;
    close(recorder->folder);
    recorder->folder = fd;
    recorder->requests_bytes = 0;
    recorder->must_rewrite = true;
    return true;
}

static bool write_all(struct recorder *recorder, int fd, const void *bytes, size_t size,
                      size_t *written)
{
    while (*written < size) {
        ssize_t count = write(fd, (const char *)bytes + *written, size - *written);

        if (count < 0) {
            recorder->error = errno;
            return false;
        }
        *written += (size_t)count;
    }
    return true;
}

/* The file appears whole and locked, or not at all. It returns the open file, or -1. */
static int put_file(struct recorder *recorder, const char *name, const void *bytes, size_t size)
{
    int fd = descriptor_above_streams(
        openat(recorder->folder, recorder->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    struct flock lock = { .l_type = F_WRLCK };
    size_t written = 0;

    if (fd >= 0 && write_all(recorder, fd, bytes, size, &written)) {
        fcntl(fd, F_SETLK, &lock);
        if (renameat(recorder->folder, recorder->draft, recorder->folder, name) == 0)
            return fd;
    }
    recorder->error = errno;
    if (fd >= 0)
        close(fd);
    unlinkat(recorder->folder, recorder->draft, 0);
    return -1;
}

static void drop_batch(struct recorder *recorder)
{
    free(recorder->batch);
    recorder->batch = NULL;
    recorder->batch_bytes = recorder->written_bytes = 0;
}

/* What does not fit stays for the next try: a reader may already have taken the part that did. A
 * file at its size limit will never take the rest, but a compacted one may fit. */
static bool append_batch(struct recorder *recorder)
{
    if (!write_all(recorder, recorder->file, recorder->batch, recorder->batch_bytes,
                   &recorder->written_bytes)) {
        if (recorder->error == EFBIG) {
            recorder->must_rewrite = true;
            drop_batch(recorder);
        }
        return false;
    }
    recorder->file_bytes += recorder->batch_bytes;
    drop_batch(recorder);
    return true;
}

static void replace_with_batch(struct recorder *recorder)
{
    int fd = put_file(recorder, name_with(recorder, RECORD_FILE_SUFFIX).text, recorder->batch,
                      recorder->batch_bytes);

    recorder->must_rewrite = fd < 0;
    if (fd >= 0) {
        if (recorder->file >= 0)
            close(recorder->file);
        recorder->file = fd;
        recorder->file_bytes = recorder->whole_bytes = recorder->batch_bytes;
    }
    drop_batch(recorder);
}

bool recorder_begin(struct recorder *recorder)
{
    if (!append_batch(recorder) ||
        !(recorder->stream = open_memstream(&recorder->batch, &recorder->batch_bytes)))
        return false;
    recorder->rewriting =
        recorder->must_rewrite || recorder->file_bytes > MAX(COMPACT_RATIO * recorder->whole_bytes,
                                                             (size_t)COMPACT_FLOOR_BYTES);
    if (recorder->rewriting) {
        struct record_file_header header = { .version = RECORD_VERSION };

        memcpy(header.magic, RECORD_MAGIC, sizeof header.magic);
        fwrite(&header, sizeof header, 1, recorder->stream);
    }

    return true;
}

void recorder_add(struct recorder *recorder, enum record_type type, const void *fixed,
                  size_t fixed_bytes, const void *tail, size_t tail_bytes)
{
    struct record_header header = { (uint16_t)type, (uint16_t)fixed_bytes,
                                    (uint32_t)MIN(tail_bytes, RECORD_MAX_TAIL_BYTES) };

    fwrite(&header, sizeof header, 1, recorder->stream);
    fwrite(fixed, fixed_bytes, 1, recorder->stream);
    if (header.tail_bytes)
        fwrite(tail, header.tail_bytes, 1, recorder->stream);
}

void recorder_commit(struct recorder *recorder)
{
    bool complete = !ferror(recorder->stream);

    recorder->error = 0;
    if (fclose(recorder->stream) != 0 || !complete) {
        /* Its changes are no longer marked, so only a rewrite can make up for it. */
        recorder->must_rewrite = true;
        recorder->error = ENOMEM;
        drop_batch(recorder);
    } else if (recorder->rewriting) {
        replace_with_batch(recorder);
    } else {
        append_batch(recorder);
    }
}

bool recorder_store(struct recorder *recorder, const char *name, const void *bytes, size_t size)
{
    int fd = put_file(recorder, name, bytes, size);

    if (fd < 0)
        errno = recorder->error;
    return fd >= 0 && close(fd) == 0;
}

bool recorder_store_cubin(void *context, uint64_t crc, const uint8_t *bytes, size_t size)
{
    struct recorder *recorder = context;
    char name[32];

    snprintf(name, sizeof name, RECORD_CUBIN_FORMAT, (unsigned long long)crc);
    return faccessat(recorder->folder, name, F_OK, 0) == 0 ||
           recorder_store(recorder, name, bytes, size);
}

size_t recorder_take_requests(struct recorder *recorder, struct record_request *ret, size_t most)
{
    int fd = openat(recorder->folder, name_with(recorder, RECORD_REQUEST_SUFFIX).text,
                    O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat info;

    if (fd < 0)
        return 0;

    bool is_ours = fstat(fd, &info) == 0 && S_ISREG(info.st_mode) && info.st_uid == geteuid() &&
                   !(info.st_mode & (S_IWGRP | S_IWOTH));
    ssize_t size = is_ours ? pread(fd, ret, most * sizeof *ret, recorder->requests_bytes) : 0;
    size_t count = (size_t)MAX(size, 0) / sizeof *ret;

    close(fd);
    recorder->requests_bytes += (off_t)(count * sizeof *ret);
    return count;
}

/* Each holds a shared lock on the folder, which ends with it however it ends. */
bool recorder_has_viewer(const struct recorder *recorder)
{
    if (flock(recorder->folder, LOCK_EX | LOCK_NB) != 0)
        return true;
    flock(recorder->folder, LOCK_UN);
    return false;
}

/* Where a file is copied on write, or is on another host, a store to its mapping can raise SIGBUS.
 * Going past the size limit raises SIGXFSZ. */
static bool can_map_safely(struct recorder *recorder, size_t size)
{
    struct statfs disk;
    struct rlimit limit;

    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= size &&
           fstatfs(recorder->folder, &disk) == 0 &&
           (disk.f_type == EXT4_SUPER_MAGIC || disk.f_type == XFS_SUPER_MAGIC ||
            disk.f_type == TMPFS_MAGIC || disk.f_type == OVERLAYFS_SUPER_MAGIC);
}

struct record_launch_counts *recorder_map_launch_counts(struct recorder *recorder)
{
    const size_t size = sizeof(struct record_launch_counts);
    void *counts = MAP_FAILED;
    int fd = can_map_safely(recorder, size)
                 ? openat(recorder->folder, name_with(recorder, RECORD_LAUNCH_COUNTS_SUFFIX).text,
                          O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
                 : -1;

    if (fd < 0)
        return NULL;
    if (fallocate(fd, 0, 0, (off_t)size) == 0)
        counts = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (counts != MAP_FAILED)
        return counts;
    recorder_remove_launch_counts(recorder);
    return NULL;
}

void recorder_remove_launch_counts(struct recorder *recorder)
{
    unlinkat(recorder->folder, name_with(recorder, RECORD_LAUNCH_COUNTS_SUFFIX).text, 0);
}
